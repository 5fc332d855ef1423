"""Builders for events, and two ways to get them stored."""

import uuid
from datetime import UTC, datetime, timedelta

import msgspec

from ffctk.event import Event
from tokenhouse_api.database import scalar
from tokenhouse_api.events.decode import as_if_uploaded
from tokenhouse_api.events.ingest import ingest

ANY_AGE = 36500


def new_event(**changes):
    """An event of a minute ago that costs $0.024 at list price."""
    values = {
        "raw_message_id": f"claude-code:msg_{uuid.uuid4().hex}",
        "tool": "claude-code",
        "session_id": "session-1",
        "project_path": "/home/dev/app",
        "model": "claude-sonnet-4-6",
        "ts": datetime.now(UTC) - timedelta(minutes=1),
        "input_tokens": 1000,
        "output_tokens": 500,
        "cache_creation_tokens": 2000,
        "cache_read_tokens": 20000,
    }
    return Event(**values | changes)


def new_device(db, person, hostname="laptop"):
    """Returns the device's id."""
    device_uuid = uuid.uuid4()
    device_id = scalar(
        db,
        "insert into app.devices (uuid, owner_id, hostname, os_user) values (%s, %s, %s, 'dev') returning id",
        (device_uuid, person.id, hostname),
    )
    db.execute("insert into app.device_ids (uuid, device_id) values (%s, %s)", (device_uuid, device_id))
    return device_id


def store(db, person, events, device=None, max_age_days=ANY_AGE):
    """Ingest without HTTP, on the person's first device unless told, however old the events are."""
    device = device or scalar(db, "select min(id) from app.devices where owner_id = %s", (person.id,))
    with db.transaction():
        return ingest(db, person.id, device or new_device(db, person), as_if_uploaded(events), max_age_days)


def agent_headers(token, device=None, hostname="laptop", os_user="dev"):
    return {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "X-Device-Id": str(device or uuid.uuid5(uuid.NAMESPACE_DNS, f"{token}{hostname}")),
        "X-Hostname": hostname,
        "X-Os-User": os_user,
    }


def upload(client, token, events, **device):
    """POST a batch as an agent would."""
    body = msgspec.json.encode({"events": events})
    return client.post("/api/v1/ai-usage/events", content=body, headers=agent_headers(token, **device))
