"""How an event is written to, and read from, a row of `raw.events`."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import astuple
from psycopg.adapt import PyFormat, Transformer

from ffctk.event import Event
from ffctk.pricing import Pricer
from tokenhouse_api.database import Connection

EVENT_COLUMNS = ", ".join(Event.__struct_fields__)
COPY_COLUMNS = (
    f"{EVENT_COLUMNS}, day, event_key, person_id, device_id, received_at, list_cost_usd, cache_savings_usd"
)
_TOOL_NAMES = Event.__struct_fields__.index("tool_names")
_TS = Event.__struct_fields__.index("ts")
# Small enough that PostgreSQL stores one part while the next is being priced.
_ROWS_A_WRITE = 72
_JSON_AS_CSV = r"format csv, escape E'\\', null 'null'"
_JSON_ESCAPE = re.compile(rb'\\(?:["\\]|(u....|.))')
_encode = msgspec.json.Encoder().encode


class Sighting(msgspec.Struct, gc=False):
    """An event, with the device that sent it and when it came."""

    event: Event
    device_id: int
    received_at: datetime


def event_key(raw_message_id: str) -> str:
    """16 bytes in hexadecimal, which PostgreSQL reads as a UUID."""
    return sha256(raw_message_id.encode()).hexdigest()[:32]


def key_array(keys: Iterable[str]) -> str:
    """An array literal: many times quicker than having psycopg convert a list."""
    return "{" + ",".join(keys) + "}"


def event_of(row: Any) -> Event:
    """The event in a row that ends with `EVENT_COLUMNS`."""
    event = Event(*row[-len(Event.__struct_fields__) :])
    event.tool_names = tuple(event.tool_names)
    return event


@lru_cache(maxsize=1024)
def _array_literal(names: tuple[str, ...]) -> str:
    as_list = list(names)
    return bytes(Transformer().get_dumper(as_list, PyFormat.TEXT).dump(as_list) or b"").decode()


def write_rows(
    db: Connection,
    person_id: int,
    sightings: dict[str, Sighting],
    pricer: Pricer,
    zone: ZoneInfo,
    table: str = "raw.events",
) -> set[date]:
    """Price and insert the events. Returns the days that they fall on."""
    # In key order, so that two people who send the same events cannot deadlock.
    keys, days = sorted(sightings), set()
    with db.cursor().copy(f"copy {table} ({COPY_COLUMNS}) from stdin ({_JSON_AS_CSV})") as copy:
        for start in range(0, len(keys), _ROWS_A_WRITE):
            rows = []
            for key in keys[start : start + _ROWS_A_WRITE]:
                sighting = sightings[key]
                event = sighting.event
                day, price = event.ts.astimezone(zone).date(), pricer.price(event)
                days.add(day)
                cost, savings = (price.cost_usd, price.cache_savings_usd) if price else (None, None)
                row = [
                    *astuple(event),
                    day,
                    key,
                    person_id,
                    sighting.device_id,
                    sighting.received_at,
                    cost,
                    savings,
                ]
                row[_TS], row[_TOOL_NAMES] = event.ts.astimezone(UTC), _array_literal(event.tool_names)
                rows.append(row)
            copy.write(_as_csv(rows))
    return days


def _as_csv(rows: list[list[Any]]) -> bytes:
    """A JSON array without its brackets is a line of CSV, and msgspec writes it several times faster.

    CSV knows only the escapes for the quote and the backslash, so control characters go back in raw.
    """
    lines = b"\n".join([_encode(row)[1:-1] for row in rows]) + b"\n"
    return _JSON_ESCAPE.sub(_unescape_control, lines)


def _unescape_control(escape: re.Match[bytes]) -> bytes:
    return escape[0] if escape[1] is None else msgspec.json.decode(b'"%s"' % escape[0], type=str).encode()
