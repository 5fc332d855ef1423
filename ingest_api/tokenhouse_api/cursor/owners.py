"""Whose a Cursor address is, and storing events for that person."""

from collections.abc import Sequence
from datetime import timedelta

from ffctk.event import MAX_BATCH_EVENTS, Event
from tokenhouse_api.database import Connection, scalar
from tokenhouse_api.events.decode import as_if_uploaded
from tokenhouse_api.events.ingest import Outcome, ingest
from tokenhouse_api.events.store import lock_person

# An admin asked for this history, so it is not held back for its age as an agent's would be.
ANY_AGE_DAYS = 36500


def owners_of(db: Connection, addresses: Sequence[str]) -> dict[str, int]:
    """Deactivated people count: what a leaver spent is still the company's cost."""
    rows = db.execute(
        """
        select asked.address, p.id
        from unnest(%s::text[]) as asked (address)
        left join cursor.addresses given using (address)
        left join app.people same on same.email = asked.address
        join app.people p on p.id = coalesce(given.person_id, same.id) and p.erased_at is null
        """,
        (list(addresses),),
    )
    return {row.address: row.id for row in rows}


def store_for(db: Connection, person_id: int, events: Sequence[Event]) -> Outcome:
    """Through the same validation and merge as an agent's upload."""
    lock_person(db, person_id)
    device_id = _import_device(db, person_id)
    _match_rounded_times(db, person_id, events)
    outcomes = [
        ingest(
            db, person_id, device_id, as_if_uploaded(events[start : start + MAX_BATCH_EVENTS]), ANY_AGE_DAYS
        )
        for start in range(0, len(events), MAX_BATCH_EVENTS)
    ]
    return Outcome(*map(sum, zip(*outcomes, strict=True)))


def _import_device(db: Connection, person_id: int) -> int:
    device_id: int = scalar(
        db,
        "update app.devices set last_seen_at = now()"
        " where owner_id = %s and kind = 'import' and hostname = 'Cursor' returning id",
        (person_id,),
    ) or scalar(
        db,
        "insert into app.devices (uuid, owner_id, kind, hostname, os_user)"
        " values (gen_random_uuid(), %s, 'import', 'Cursor', '') returning id",
        (person_id,),
    )
    return device_id


def _match_rounded_times(db: Connection, person_id: int, events: Sequence[Event]) -> None:
    """A spreadsheet can drop the milliseconds. Such a copy and its original must still share an id."""
    days = [event.ts.date() for event in events]
    stored = db.execute(
        """
        select raw_message_id, ts, model, output_tokens,
            input_tokens::bigint + output_tokens + cache_creation_tokens + cache_read_tokens as total_tokens
        from raw.events
        where person_id = %s and day between %s and %s and tool = 'cursor'
            and (ts = date_trunc('second', ts)
                or date_trunc('second', ts) in (select unnest(%s::timestamptz[])))
        """,
        (
            person_id,
            min(days) - timedelta(1),
            max(days) + timedelta(1),
            [event.ts for event in events if not event.ts.microsecond],
        ),
        prepare=False,
    )
    by_second = {(r.ts.replace(microsecond=0), r.model, r.output_tokens, r.total_tokens): r for r in stored}
    for event in events if by_second else ():
        twin = by_second.get(
            (event.ts.replace(microsecond=0), event.model, event.output_tokens, event.total_tokens)
        )
        if twin and not (twin.ts.microsecond and event.ts.microsecond):
            event.raw_message_id = twin.raw_message_id
