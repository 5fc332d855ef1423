"""An event as the agent keeps it, and what a reader finds in a stretch of log."""

import re
import sys
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from ffctk.event import Event, merge


class Record(Event, array_like=True, gc=False):
    """An event, plus what only this machine needs. The order of the fields is part of the state's format."""

    # These keep their places but lose the wire's limits, to which they are cut on the way out.
    raw_message_id: str
    session_id: str
    project_path: str
    model: str
    speed: str | None = None
    inference_geo: str | None = None
    service_tier: str | None = None
    repository: str | None = None
    git_branch: str | None = None
    worktree_label: str | None = None
    cwd_basename: str | None = None
    agent_version_event: str | None = None
    tool_names: tuple[str, ...] = ()
    stop_reason: str | None = None

    cwd: str = ""
    tool_ids: tuple[str, ...] = ()


class Response(msgspec.Struct, array_like=True, gc=False):
    """What sets one record of a run apart. Its turn and numbers identify it."""

    turn: str
    numbers: tuple[int, ...]
    ts: datetime
    input_tokens: int
    output_tokens: int
    cache_creation_tokens: int
    cache_read_tokens: int
    tool_names: tuple[str, ...]


class Run(msgspec.Struct, array_like=True, gc=False):
    """Responses with one place and model. A report adds them up without making a record or an id for each."""

    shared: Record
    responses: list[Response]

    def record(self, response: Response) -> Record:
        identity = response.turn + ":%d" * len(response.numbers) % response.numbers
        return replace(
            self.shared,
            raw_message_id=f"{self.shared.tool}:{sha256(identity.encode()).hexdigest()}",
            ts=response.ts,
            input_tokens=response.input_tokens,
            output_tokens=response.output_tokens,
            cache_creation_tokens=response.cache_creation_tokens,
            cache_read_tokens=response.cache_read_tokens,
            tool_use_count=len(response.tool_names),
            tool_names=response.tool_names,
        )


def records_in(runs: list[Run]) -> list[Record]:
    return [run.record(response) for run in runs for response in run.responses]


class Completion(msgspec.Struct, array_like=True, gc=False):
    """The final usage of a subagent's response, from its parent's log.

    Each part has its id's suffix for an id, and no model if the response's own model applies.
    """

    signature: str
    parts: list[Record]


class Findings(msgspec.Struct, array_like=True, gc=False):
    records: list[Record] = []
    completions: list[Completion] = []
    # The signature and id of each response that a completion could finish.
    unfinished: list[tuple[str, str]] = []
    # The session, start and project of each session's main file.
    projects: list[tuple[str, datetime, str]] = []
    runs: list[Run] = []


_USAGE = (
    *("input_tokens", "output_tokens", "cache_creation_tokens", "cache_read_tokens"),
    *("cache_creation_1h_tokens", "speed", "inference_geo", "service_tier"),
)
_billing = attrgetter(*_USAGE, "model", "stop_reason", "tool_names", "tool_ids")


def merge_records(a: Record, b: Record) -> Record:
    if (a.copied, a.ts) < (b.copied, b.ts) and _billing(a) == _billing(b):
        return a  # The usual case, a fork's copy, needs none of the work below.
    merged = merge(a, b)
    assert isinstance(merged, Record)
    original = a if (merged.ts, merged.cwd_basename) == (a.ts, a.cwd_basename) else b
    merged = replace(merged, cwd=original.cwd)
    if not (a.tool_ids or b.tool_ids) or (a.tool_ids, a.tool_names) == (b.tool_ids, b.tool_names):
        return merged
    first, second = (b, a) if set(a.tool_ids) < set(b.tool_ids) else (a, b)
    calls = dict(zip(first.tool_ids + second.tool_ids, first.tool_names + second.tool_names, strict=False))
    return replace(merged, tool_ids=tuple(calls), tool_names=tuple(calls.values()), tool_use_count=len(calls))


def distinct(records: list[Record]) -> list[Record]:
    by_id = {record.raw_message_id: record for record in records}
    if len(by_id) < len(records):
        for record in records:
            by_id[record.raw_message_id] = merge_records(record, by_id[record.raw_message_id])
    return list(by_id.values())


def completed(record: Record, completion: Completion) -> list[Record]:
    """The record with its final usage, and the side calls in that usage; nothing if it was final already."""
    if record.stop_reason is not None or record.output_tokens >= completion.parts[0].output_tokens:
        return []
    no_tools = replace(record, tool_ids=(), tool_names=(), tool_use_count=0)
    return [
        replace(
            no_tools if part.raw_message_id else record,
            raw_message_id=record.raw_message_id + part.raw_message_id,
            model=part.model or record.model,
            **{name: getattr(part, name) for name in _USAGE},
        )
        for part in completion.parts
    ]


@lru_cache(maxsize=1024)
def basename(path: str) -> str | None:
    """The last name in a path from any operating system."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] or None


def is_within(path: str, folder: str) -> bool:
    path, folder = (_comparable(text) for text in (path, folder))
    return path.startswith(folder)


def _comparable(path: str) -> str:
    # Windows and macOS ignore case, so an exclusion typed in another case must still hold.
    if "\\" in path or path[1:2] == ":" or sys.platform == "darwin":
        path = path.replace("\\", "/").lower()
    return path.rstrip("/") + "/"
