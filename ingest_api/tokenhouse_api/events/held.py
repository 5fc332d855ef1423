"""Events that are held back: invalid ones, and valid ones whose date needs an admin's word."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import msgspec

from ffctk.event import Event
from tokenhouse_api import audit
from tokenhouse_api.database import Connection, scalar
from tokenhouse_api.events.decode import Malformed
from tokenhouse_api.events.rows import Sighting, event_key, key_array
from tokenhouse_api.events.store import known_keys, lock_person, save

Reason = Literal["too_old", "in_future", "invalid"]
MAX_INVALID_PER_PERSON = 1000
RELEASE_CHUNK = 5000
HELD_COUNT = "select count(*) from raw.held_events where person_id = %s"

_decode = msgspec.json.Decoder(Event).decode


def held_count(db: Connection, person_id: int) -> int:
    return int(scalar(db, HELD_COUNT, (person_id,)))


def take_back(db: Connection, person_id: int, keys: Iterable[str]) -> dict[str, Sighting]:
    """Remove and return the person's held events among `keys`."""
    rows = db.execute(
        """
        delete from raw.held_events where person_id = %s and event_key = any(%s::uuid[])
        returning event_key, event::text, device_id, received_at
        """,
        (person_id, key_array(keys)),
        prepare=False,
    )
    return {row.event_key.hex: Sighting(_decode(row.event), *row[2:]) for row in rows.fetchall()}


def hold_dated(db: Connection, person_id: int, sightings: dict[str, Sighting]) -> None:
    _insert(
        db,
        person_id,
        [
            {
                "event_key": key,
                "device_id": sighting.device_id,
                "reason": "too_old" if sighting.event.ts < sighting.received_at else "in_future",
                "ts": sighting.event.ts.timestamp(),
                "event": sighting.event,
                "received_at": sighting.received_at,
            }
            for key, sighting in sightings.items()
        ],
    )


def hold_invalid(
    db: Connection, person_id: int, device_id: int, now: datetime, faults: list[Malformed]
) -> None:
    rows = [
        {
            # A key of their own, so that an invalid copy never displaces a valid event.
            "event_key": event_key(f"\0invalid {fields.get('rawMessageId') or (fields, fault)}"),
            "device_id": device_id,
            "reason": "invalid",
            "detail": fault,
            "event": fields,
            "received_at": now,
        }
        for fields, fault in faults
    ]
    _insert(db, person_id, rows)
    db.execute(
        """
        delete from raw.held_events where person_id = %(person)s and event_key in (
            select event_key from raw.held_events where person_id = %(person)s and reason = 'invalid'
            order by received_at desc offset %(kept)s
        )
        """,
        {"person": person_id, "kept": MAX_INVALID_PER_PERSON},
    )


def _insert(db: Connection, person_id: int, rows: list[dict[str, Any]]) -> None:
    db.execute(
        """
        insert into raw.held_events (person_id, event_key, device_id, reason, detail, ts, event, received_at)
        select %s, event_key, device_id, reason, detail, to_timestamp(ts), event, received_at
        from jsonb_to_recordset(%s::jsonb) as r (
            event_key uuid, device_id integer, reason text, detail text, ts float8, event jsonb,
            received_at timestamptz
        )
        on conflict do nothing
        """,
        (person_id, msgspec.json.encode(rows).decode()),
    )


def release(db: Connection, person_id: int, reason: Reason, actor_id: int | None) -> int:
    """Count the person's events that were held for their date. Invalid ones cannot be released."""
    lock_person(db, person_id)
    rows = db.execute(
        "select event_key from raw.held_events where person_id = %s and reason = %s and reason <> 'invalid'",
        (person_id, reason),
    )
    keys = sorted(key.hex for (key,) in rows.fetchall())
    for start in range(0, len(keys), RELEASE_CHUNK):
        sightings = take_back(db, person_id, keys[start : start + RELEASE_CHUNK])
        seen_again = {key: sightings.pop(key) for key in known_keys(db, sightings)}
        save(db, person_id, sightings, seen_again)
    if keys:
        audit.record(
            db, "held.release", actor_id=actor_id, person_id=person_id, reason=reason, events=len(keys)
        )
    return len(keys)


def discard(db: Connection, person_id: int, reason: Reason, actor_id: int | None) -> int:
    lock_person(db, person_id)
    count = db.execute(
        "delete from raw.held_events where person_id = %s and reason = %s", (person_id, reason)
    ).rowcount
    if count:
        audit.record(db, "held.discard", actor_id=actor_id, person_id=person_id, reason=reason, events=count)
    return count
