"""Uploads that the service holds back, sent through the real ingestion."""

from datetime import UTC, datetime, timedelta

import msgspec

from ffctk.event import Event
from tokenhouse_api.database import Connection
from tokenhouse_api.events.decode import as_if_uploaded
from tokenhouse_api.events.ingest import ingest
from tokenhouse_ops.demo.enrolment import Enrolled
from tokenhouse_ops.demo.staff import HELD_HISTORY, LATE_UPLOADS, REPOSITORY_PREFIX

MAX_AGE_DAYS = 30


def upload_doubtful_events(db: Connection, everyone: list[Enrolled]) -> None:
    by_email = {person.member.email: person for person in everyone}
    newcomer, traveller, now = by_email[HELD_HISTORY.email], by_email[LATE_UPLOADS.email], datetime.now(UTC)
    long_ago = now - timedelta(MAX_AGE_DAYS + 1)
    earlier_history = [_event(newcomer, turn, long_ago - timedelta(turn // 20, turn)) for turn in range(240)]
    wrong_clock = [_event(traveller, turn, now + timedelta(365, turn)) for turn in range(12)]
    damaged = [
        msgspec.structs.replace(_event(traveller, 20 + turn, now), output_tokens=-1) for turn in range(3)
    ]
    for person, events in ((newcomer, earlier_history), (traveller, wrong_clock + damaged)):
        ingest(db, person.person_id, person.device_ids[0], as_if_uploaded(events), MAX_AGE_DAYS)


def _event(person: Enrolled, turn: int, ts: datetime) -> Event:
    project = person.member.team.projects[0]
    return Event(
        raw_message_id=f"synthetic-held-{person.person_id}-{turn}",
        tool="claude-code",
        session_id=f"synthetic-held-{person.person_id}-{turn // 20}",
        project_path=person.member.machines[0].home + project,
        repository=REPOSITORY_PREFIX + project,
        model="claude-sonnet-4-6",
        ts=ts,
        input_tokens=12,
        output_tokens=300 + turn * 37 % 1500,
        cache_creation_tokens=1000 + turn * 311 % 6000,
        cache_read_tokens=20_000 + turn % 20 * 4000,
    )
