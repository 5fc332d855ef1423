"""From uploaded bytes to events. Each event is judged apart, so a bad one never blocks its batch."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from ffctk.event import MAX_BATCH_EVENTS, Event
from tokenhouse_api.errors import N_, Problem, TooLarge

YEARS = range(1970, 9999)


class Malformed(NamedTuple):
    """What may be kept of an invalid event: its allowed fields that are in order, and what was not."""

    fields: dict[str, Any]
    fault: str


def _batch_of(item: type) -> msgspec.json.Decoder[Any]:
    """A list would be decoded whole before its length was checked. Slots stop at the first event too many."""
    fields = [(f"event_{n}", item, None) for n in range(MAX_BATCH_EVENTS)]
    slots = msgspec.defstruct("Events", fields, array_like=True, forbid_unknown_fields=True)
    return msgspec.json.Decoder(msgspec.defstruct("Batch", [("events", slots)]))


_valid_batch, _batch = _batch_of(Event), _batch_of(Raw)
_event = msgspec.json.Decoder(Event)
_FIELDS = msgspec.structs.fields(Event)
_allowed = msgspec.json.Decoder(msgspec.defstruct("Allowed", [(f.encode_name, Raw, Raw()) for f in _FIELDS]))
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
# From zero to under a million dollars, as Python prints a decimal.
_AMOUNT = re.compile(r"\d{1,6}(\.\d{1,40})?(E-\d\d?|E\+[1-5])?")


def decode_batch(body: bytes) -> Sequence[Event | Malformed]:
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        events = _filled(_valid_batch.decode(body))
        # The search for one byte is many times quicker, and usually enough.
        if all(map(_is_sound, events)) and not (b"\\" in body and rb"\u0000" in body):
            return events
    return [_decode_event(raw) for raw in _split_batch(body)]


def as_if_uploaded(events: Sequence[object]) -> Sequence[Event | Malformed]:
    return decode_batch(msgspec.json.encode({"events": events}))


def _filled(batch: Any) -> list[Any]:
    return [item for item in msgspec.structs.astuple(batch.events) if item is not None]


def _split_batch(body: bytes) -> list[Raw]:
    try:
        try:
            batch = _batch.decode(body)
        except msgspec.DecodeError:
            # One lone surrogate makes the whole text unreadable. As a NUL it spoils its own event at most.
            batch = _batch.decode(_ESCAPE.sub(lambda escape: rb"\u0000" if escape[1] else escape[0], body))
    except RecursionError:
        raise Problem(N_("The body is nested too deeply."), code="malformed_body") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if "at most length" in str(error):
            raise TooLarge(N_("A batch holds at most %(limit)s events."), limit=MAX_BATCH_EVENTS) from None
        message = N_("The body must be a JSON object with a list named events.")
        raise Problem(message, code="malformed_body") from None
    return _filled(batch)


def _decode_event(raw: Raw) -> Event | Malformed:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        event = _event.decode(raw)
        if _is_sound(event) and not any(map(_holds_nul, msgspec.structs.astuple(event))):
            return event
    return _salvage(raw)


def _is_sound(event: Event) -> bool:
    return (
        event.ts.year in YEARS
        and event.cache_creation_1h_tokens <= event.cache_creation_tokens
        and _is_amount(event.estimated_cost_usd)
    )


def _is_amount(estimate: Decimal | None) -> bool:
    return estimate is None or _AMOUNT.fullmatch(str(estimate)) is not None


def _holds_nul(value: object) -> bool:
    return "\0" in value if isinstance(value, str) else isinstance(value, tuple) and "\0" in "".join(value)


def _salvage(raw: Raw) -> Malformed:
    """A faulty value is named but never kept: an overlong one could be anybody's text."""
    try:
        offered = _allowed.decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Malformed({}, "not an object")
    kept, faulty = {}, []
    for field in _FIELDS:
        name = field.encode_name
        if not getattr(offered, name) and not field.required:
            continue
        try:
            value = msgspec.json.decode(getattr(offered, name), type=field.type)
        except (msgspec.DecodeError, UnicodeDecodeError):
            faulty.append(name)
            continue
        if (
            _holds_nul(value)
            or (name == "ts" and value.year not in YEARS)
            or (name == "estimatedCostUsd" and not _is_amount(value))
        ):
            faulty.append(name)
        else:
            kept[name] = value
    return Malformed(msgspec.to_builtins(kept), ", ".join(faulty) or "cacheCreation1hTokens")
