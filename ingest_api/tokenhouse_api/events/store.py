"""Changing a person's stored events.

Whoever does so holds `lock_person` and calls `touch_days` in the same transaction. The lock orders
uploads, releases, repricing, archival and erasure; the day's version tells the marts what to rebuild.
"""

from collections.abc import Collection, Iterable
from datetime import date

from ffctk.event import merge
from tokenhouse_api.database import Connection
from tokenhouse_api.events.rows import EVENT_COLUMNS, Sighting, event_key, event_of, key_array, write_rows
from tokenhouse_api.instance import read_instance
from tokenhouse_api.prices.current import current_pricer

__all__ = ["erase_person", "event_key", "lock_person", "reprice_person", "touch_days"]

PERSON_LOCKS = 1
REPRICE_CHUNK = 20_000


def lock_person(db: Connection, person_id: int) -> None:
    db.execute("select pg_advisory_xact_lock(%s, %s)", (PERSON_LOCKS, person_id))


def touch_days(db: Connection, person_id: int, days: Iterable[date]) -> None:
    db.execute(
        """
        insert into raw.day_versions (person_id, day) select %s, unnest(%s::date[])
        on conflict (person_id, day) do update set version = excluded.version
        """,
        (person_id, sorted(set(days))),
    )


def combine(first: Sighting, second: Sighting) -> Sighting:
    """The merged event, on the device that had the original."""
    a, b = first.event, second.event
    device_id = second.device_id if (b.copied, b.ts) < (a.copied, a.ts) else first.device_id
    return Sighting(merge(a, b), device_id, min(first.received_at, second.received_at))


def known_keys(db: Connection, keys: Iterable[str]) -> set[str]:
    """Those that are stored, for anybody, or that were archived or erased."""
    # Not prepared: a plan made while the table was small would go on scanning all of it.
    rows = db.execute(
        """
        with asked as materialized (select %s::uuid[] as keys)
        select encode(uuid_send(event_key), 'hex') from (
            select event_key from raw.events where event_key = any((select keys from asked)::uuid[])
            union all
            select event_key from raw.retired_events where event_key = any((select keys from asked)::uuid[])
        ) as found
        """,
        (key_array(keys),),
        prepare=False,
    )
    return {key for (key,) in rows.fetchall()}


def any_retired(db: Connection, keys: Iterable[str]) -> bool:
    found = db.execute(
        "select from raw.retired_events where event_key = any((select %s::text::uuid[])::uuid[]) limit 1",
        (key_array(keys),),
        prepare=False,
    )
    return found.rowcount > 0


def save(db: Connection, person_id: int, new: dict[str, Sighting], seen_again: dict[str, Sighting]) -> None:
    """Insert the new events, and let this person's own known ones grow."""
    grown, days = {}, set()
    if seen_again:
        stored = db.execute(
            f"""
            select person_id, day, device_id, received_at, {EVENT_COLUMNS}
            from raw.events where event_key = any((select %s::uuid[])::uuid[])
            """,
            (key_array(seen_again),),
            prepare=False,
        )
        for row in stored.fetchall():
            key, before = (
                event_key(row.raw_message_id),
                Sighting(event_of(row), row.device_id, row.received_at),
            )
            if (
                row.person_id == person_id
                and (after := combine(before, seen_again[key])).event != before.event
            ):
                grown[key] = after
                days.add(row.day)
    if grown:
        db.execute(
            "delete from raw.events where event_key = any(%s::uuid[])", (key_array(grown),), prepare=False
        )
    if new or grown:
        # Prices and the zone are read under the lock, so a change of either misses no event.
        days |= write_rows(db, person_id, new | grown, current_pricer(db), read_instance(db).zone)
        touch_days(db, person_id, days)


def reprice_person(db: Connection, person_id: int, models: Collection[str] | None = None) -> int:
    """Price the stored events again, or only those of `models`. Returns how many changed."""
    lock_person(db, person_id)
    pricer, changed = current_pricer(db), 0
    with db.cursor(name="reprice") as stored:
        stored.execute(
            f"""
            select event_key::text, day, list_cost_usd, cache_savings_usd, {EVENT_COLUMNS} from raw.events
            where person_id = %(person)s and (%(models)s::text[] is null or model = any(%(models)s))
            """,
            {"person": person_id, "models": None if models is None else list(models)},
        )
        while rows := stored.fetchmany(REPRICE_CHUNK):
            updates, days = [], set()
            for row in rows:
                price = pricer.price(event_of(row))
                amounts = (price.cost_usd, price.cache_savings_usd) if price else (None, None)
                if amounts != (row.list_cost_usd, row.cache_savings_usd):
                    updates.append((row.event_key, *("null" if a is None else str(a) for a in amounts)))
                    days.add(row.day)
            if updates:
                db.execute(
                    """
                    update raw.events e set list_cost_usd = u.cost, cache_savings_usd = u.savings
                    from unnest(%s::uuid[], %s::numeric[], %s::numeric[]) as u (event_key, cost, savings)
                    where e.event_key = u.event_key
                    """,
                    [key_array(column) for column in zip(*updates, strict=True)],
                    prepare=False,
                )
                touch_days(db, person_id, days)
                changed += len(updates)
    return changed


def erase_person(db: Connection, person_id: int) -> int:
    """Remove the person's stored, held and archived usage for good. Returns how many events went."""
    lock_person(db, person_id)
    row = db.execute(
        """
        with stored as (delete from raw.events where person_id = %(person)s returning event_key, day),
        held as (delete from raw.held_events where person_id = %(person)s returning event_key),
        archived as (delete from raw.archived_usage where person_id = %(person)s returning day, events),
        retired as (
            insert into raw.retired_events
            select event_key from stored union select event_key from held order by 1
            on conflict do nothing
        )
        select
            array(select day from stored union select day from archived) as days,
            (select count(*) from stored) + (select count(*) from held)
                + (select coalesce(sum(events), 0) from archived) as events
        """,
        {"person": person_id},
    ).fetchall()[0]
    touch_days(db, person_id, row.days)
    return int(row.events)
