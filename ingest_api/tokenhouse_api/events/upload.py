"""The route that agents upload to."""

from typing import Any
from urllib.parse import unquote
from uuid import UUID

import msgspec
from fastapi import APIRouter, Request, Response
from prometheus_client import Counter

from ffctk.event import MAX_BATCH_EVENTS, MAX_NAME_LENGTH, Event
from tokenhouse_api.database import Connection, one
from tokenhouse_api.devices.registry import Device, register
from tokenhouse_api.errors import N_, Invalid
from tokenhouse_api.events.decode import decode_batch
from tokenhouse_api.events.held import HELD_COUNT
from tokenhouse_api.events.ingest import ingest
from tokenhouse_api.tokens.store import Bearer, authenticate
from tokenhouse_api.web.context import bearer_of, context_of
from tokenhouse_api.web.direct import DirectRoute

router = APIRouter(tags=["Ingestion"], route_class=DirectRoute)
EVENTS = Counter("tokenhouse_events", "Uploaded events, by what became of them", ["outcome"])


class Receipt(msgspec.Struct, rename="camel"):
    accepted: int
    deduped: int
    rejected: int
    held: int
    device_id: UUID
    epoch: str


def _description() -> dict[str, Any]:
    """The route reads its own headers and body, so FastAPI cannot work them out."""
    event, receipt = (msgspec.json.schema(shape)["$defs"][shape.__name__] for shape in (Event, Receipt))
    events = {"type": "array", "maxItems": MAX_BATCH_EVENTS, "items": event}
    batch = {"type": "object", "required": ["events"], "properties": {"events": events}}
    name = {"type": "string", "description": "Percent-encoded UTF-8"}
    headers = {"X-Device-Id": {"type": "string", "format": "uuid"}, "X-Hostname": name, "X-Os-User": name}
    return {
        "parameters": [
            {"in": "header", "name": n, "required": True, "schema": s} for n, s in headers.items()
        ],
        "requestBody": {"required": True, "content": {"application/json": {"schema": batch}}},
        "responses": {
            "202": {"description": "Committed", "content": {"application/json": {"schema": receipt}}}
        },
    }


@router.post("/api/v1/ai-usage/events", status_code=202, openapi_extra=_description())
async def upload_events(request: Request) -> Response:
    """Upload a batch with `Authorization: Bearer ffai_...`. An empty batch is a heartbeat."""
    database = context_of(request).database
    # Admitted before the body is read, and with no connection held while a slow one arrives.
    admitted = await database.run_in_autocommit(lambda db: _admit(db, request))
    body = await request.body()
    receipt, pricing_version = await database.run_in_autocommit(
        lambda db: _store(db, request, *admitted, body)
    )
    for outcome in ("accepted", "deduped", "rejected"):
        EVENTS.labels(outcome).inc(getattr(receipt, outcome))
    headers = {"X-Pricing-Version": str(pricing_version)}
    return Response(msgspec.json.encode(receipt), 202, headers, "application/json")


def _admit(db: Connection, request: Request) -> tuple[Bearer, Device]:
    bearer = authenticate(db, bearer_of(request))
    try:
        uuid = UUID(request.headers.get("x-device-id", ""))
    except ValueError:
        raise Invalid(N_("The header %(name)s is missing or malformed."), name="X-Device-Id") from None
    hostname, os_user = _name(request, "X-Hostname"), _name(request, "X-Os-User")
    version = _name(request, "X-Agent-Version") if "x-agent-version" in request.headers else None
    device = register(db, bearer, uuid, hostname, os_user, version)
    context = context_of(request)
    context.limiter.hit(f"token/{bearer.token_id}", context.settings.rate_limit_per_minute)
    return bearer, device


def _name(request: Request, header: str) -> str:
    name = unquote(request.headers.get(header, "\0"))
    if "\0" in name or len(name) > MAX_NAME_LENGTH:
        raise Invalid(N_("The header %(name)s is missing or malformed."), name=header)
    return name


def _store(
    db: Connection, request: Request, bearer: Bearer, device: Device, body: bytes
) -> tuple[Receipt, int]:
    max_age_days = context_of(request).settings.max_event_age_days
    outcome = ingest(db, bearer.person_id, device.id, decode_batch(body), max_age_days)
    epoch, version, held = one(
        db,
        f"select epoch::text, (select max(version) from app.rate_cards), ({HELD_COUNT}) from app.instance",
        (bearer.person_id,),
    )
    return Receipt(*outcome, held, device.uuid, epoch), version
