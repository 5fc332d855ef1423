"""Recognising the device behind an upload."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from tokenhouse_api import audit
from tokenhouse_api.database import Connection, scalar
from tokenhouse_api.errors import N_, Forbidden
from tokenhouse_api.identity.names import printable
from tokenhouse_api.tokens.store import Bearer

SILENT_DAYS = 14
MAX_NAME_LENGTH = 255
MAX_VERSION_LENGTH = 64


@dataclass(frozen=True)
class Device:
    id: int
    uuid: UUID


def lock_devices(db: Connection) -> None:
    """Held by whoever adds, merges, blocks or erases a device.

    An upload locks its token first and this second, so revoke tokens before taking it.
    """
    db.execute("select pg_advisory_xact_lock(hashtext('tokenhouse.devices'))")


def register(
    db: Connection, bearer: Bearer, uuid: UUID, hostname: str, os_user: str, agent_version: str | None
) -> Device:
    """The device that calls itself `uuid`. Usually this is one read: last seen is kept to the minute."""
    upload = {
        "uuid": uuid,
        "token_id": bearer.token_id,
        "person_id": bearer.person_id,
        "hostname": printable(hostname)[:MAX_NAME_LENGTH],
        "os_user": printable(os_user)[:MAX_NAME_LENGTH],
        "agent_version": printable(agent_version or "")[:MAX_VERSION_LENGTH] or None,
    }
    device = _find(db, upload)
    if device is None or not device.knows_token:
        with db.transaction():
            _introduce(db, upload)
        device = _find(db, upload)
    if device.has_news:
        _note_sighting(db, device.id, upload)
    if device.blocked_at:
        raise Forbidden(
            N_("An admin has blocked this device: %(reason)s"),
            code="device_blocked",
            reason=device.blocked_reason,
        )
    return Device(device.id, device.uuid)


def _find(db: Connection, upload: dict[str, Any]) -> Any:
    return db.execute(
        """
        select d.id, d.uuid, d.blocked_at, d.blocked_reason,
            exists (
                select from app.device_uses u where u.device_id = d.id and u.token_id = %(token_id)s
            ) as knows_token,
            d.last_seen_at < now() - interval '1 minute'
                or d.agent_version is distinct from coalesce(%(agent_version)s, d.agent_version) as has_news
        from app.device_ids i join app.devices d on d.id = i.device_id
        where i.uuid = %(uuid)s
        """,
        upload,
    ).fetchone()


def _introduce(db: Connection, upload: dict[str, Any]) -> None:
    """Record an id that is new, or a token that is new to its device."""
    lock_devices(db)
    device_id = scalar(db, "select device_id from app.device_ids where uuid = %(uuid)s", upload)
    if device_id is None:
        device_id = _earlier_install(db, upload) or _add_device(db, upload)
        db.execute("insert into app.device_ids values (%s, %s)", (upload["uuid"], device_id))
    db.execute(
        "insert into app.device_uses (device_id, token_id) values (%s, %s) on conflict do nothing",
        (device_id, upload["token_id"]),
    )
    # A block outlives its owner's erasure, and the device then passes to whoever uses it next.
    db.execute(
        """
        update app.devices d set owner_id = %(person_id)s, hostname = %(hostname)s, os_user = %(os_user)s
        from app.people p
        where d.id = %(device_id)s and p.id = d.owner_id and p.erased_at is not null
        """,
        upload | {"device_id": device_id},
    )


def _earlier_install(db: Connection, upload: dict[str, Any]) -> int | None:
    device_id: int | None = scalar(
        db,
        """
        select survivor.id
        from app.devices d join app.devices survivor on survivor.id = coalesce(d.merged_into, d.id)
        where d.hostname = %(hostname)s and d.os_user = %(os_user)s and d.hostname <> ''
            and exists (
                select from app.device_uses u join app.tokens t on t.id = u.token_id
                where u.device_id = survivor.id and t.person_id = %(person_id)s
            )
        order by survivor.blocked_at is null, survivor.last_seen_at desc
        limit 1
        """,
        upload,
    )
    return device_id


def _add_device(db: Connection, upload: dict[str, Any]) -> int:
    device_id: int = scalar(
        db,
        """
        insert into app.devices (uuid, owner_id, hostname, os_user, agent_version)
        values (%(uuid)s, %(person_id)s, %(hostname)s, %(os_user)s, %(agent_version)s)
        returning id
        """,
        upload,
    )
    person_id = upload["person_id"]
    audit.record(
        db,
        "device.first_seen",
        actor_id=person_id,
        person_id=person_id,
        device_id=device_id,
        token_id=upload["token_id"],
    )
    return device_id


def _note_sighting(db: Connection, device_id: int, upload: dict[str, Any]) -> None:
    """Only its owner renames a device. If the row is busy, the next upload will do this."""
    db.execute(
        """
        update app.devices set
            last_seen_at = now(),
            agent_version = coalesce(%(agent_version)s, agent_version),
            hostname = case when owner_id = %(person_id)s and %(hostname)s <> ''
                then %(hostname)s else hostname end,
            os_user = case when owner_id = %(person_id)s and %(os_user)s <> ''
                then %(os_user)s else os_user end
        where id = (select id from app.devices where id = %(device_id)s for no key update skip locked)
        """,
        upload | {"device_id": device_id},
    )
