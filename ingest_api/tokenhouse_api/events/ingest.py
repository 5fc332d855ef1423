"""Merging a batch into what is stored."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from psycopg.errors import UniqueViolation

from ffctk.event import Event
from tokenhouse_api.database import Connection, one
from tokenhouse_api.errors import N_, Unauthenticated
from tokenhouse_api.events import held
from tokenhouse_api.events.decode import Malformed
from tokenhouse_api.events.rows import Sighting, event_key
from tokenhouse_api.events.store import any_retired, combine, known_keys, lock_person, save

CLOCK_TOLERANCE = timedelta(minutes=5)
SAMPLED_KEYS = 20


class Outcome(NamedTuple):
    accepted: int
    deduped: int
    rejected: int


def ingest(
    db: Connection, person_id: int, device_id: int, events: Sequence[Event | Malformed], max_age_days: int
) -> Outcome:
    """The three counts add up to the batch. An event that was known counts as deduped, grown or not.

    This opens its own transaction, or a savepoint in the caller's, because it may have to start again.
    """
    if not events:
        return Outcome(0, 0, 0)
    now = datetime.now(UTC)
    earliest, latest = now - timedelta(days=max_age_days), now + CLOCK_TOLERANCE
    sightings: dict[str, Sighting] = {}
    # One sighting with a credible date vouches for its event, so the order of arrival does not matter.
    keys, credible, faults = [], set(), []
    for event in events:
        if isinstance(event, Event):
            key, sighting = event_key(event.raw_message_id), Sighting(event, device_id, now)
            sightings[key] = combine(sightings[key], sighting) if key in sightings else sighting
            keys.append(key)
            if earliest <= event.ts <= latest:
                credible.add(key)
        else:
            faults.append(event)

    # Looking a key up costs half as much as storing its event. So if a sample of the batch is new, the
    # rest is taken to be new too, and the primary key is left to find any exception.
    presumed_new = credible.difference(keys[:: len(keys) // SAMPLED_KEYS + 1])
    while True:
        with suppress(UniqueViolation), db.transaction():
            accepted, doubtful = _merge(db, person_id, dict(sightings), credible, presumed_new)
            if faults:
                held.hold_invalid(db, person_id, device_id, now, faults)
            rejected = len(faults) + (sum(key in doubtful for key in keys) if doubtful else 0)
            return Outcome(accepted, len(events) - accepted - rejected, rejected)
        presumed_new = set()  # One was known after all, or somebody else has just stored it.


def _merge(
    db: Connection, person_id: int, new: dict[str, Sighting], credible: set[str], presumed_new: set[str]
) -> tuple[int, set[str]]:
    """Returns how many events are new, and the keys of those held for their date."""
    lock_person(db, person_id)
    is_erased, has_held = one(
        db,
        """
        select erased_at is not null as is_erased,
            exists (select from raw.held_events where person_id = people.id) as has_held
        from app.people where id = %s
        """,
        (person_id,),
    )
    if is_erased:
        raise Unauthenticated(N_("The token is missing, unknown or revoked."), code="invalid_token")
    if has_held:
        for key, earlier in held.take_back(db, person_id, new).items():
            new[key] = combine(earlier, new[key])
    known = known_keys(db, new.keys() - presumed_new)
    if known and presumed_new:
        known, presumed_new = known | known_keys(db, presumed_new), set()
    seen_again = {key: new.pop(key) for key in known}
    doubtful = {key: new.pop(key) for key in new.keys() - credible}
    save(db, person_id, new, seen_again)
    # Asked after the insert, so that a key which is being retired is met in one table or the other.
    if presumed_new and any_retired(db, presumed_new):
        raise UniqueViolation
    if doubtful:
        held.hold_dated(db, person_id, doubtful)
    return len(new), set(doubtful)
