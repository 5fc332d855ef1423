"""Codex rollouts. docs/agent.md gives the counting rules and their reasons."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import filterfalse
from typing import Annotated

import msgspec
from msgspec import Raw, Struct

from ffctk.event import MAX_COUNT, Instant
from ffctk.git import repository_name
from ffctk.readers.base import DECODE_ERRORS, WHOLE_LINE, Reader, Tokens
from ffctk.record import Record, Response, Run, basename, is_within

_KINDS = ("session_meta", "turn_context", "token_usage_record", "event_msg")
Running = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT**2)] | None


class Usage(Struct, gc=False):
    input_tokens: Tokens = 0
    cached_input_tokens: Tokens = 0
    cache_write_input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    reasoning_output_tokens: Tokens = 0


class Total(Struct, gc=False):
    input_tokens: Running = 0
    cached_input_tokens: Running = 0
    output_tokens: Running = 0
    reasoning_output_tokens: Running = 0


class Info(Struct, gc=False):
    total_token_usage: Total | None = None
    last_token_usage: Usage | None = None


class Settings(Struct, gc=False):
    service_tier: str | None = None


class Payload(Struct, gc=False):
    type: str | None = None
    info: Info | None = None
    name: str | None = None
    turn_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    cwd: str | None = None
    role: str | None = None
    thread_settings: Settings | None = None


class Line(Struct, gc=False):
    timestamp: Instant | None = None
    type: str | None = None
    payload: Payload | None = None


class Git(Struct, gc=False):
    branch: str | None = None
    repository_url: str | None = None


class Meta(Struct, gc=False):
    id: str | None = None
    session_id: str | None = None
    cli_version: str | None = None
    forked_from_id: str | None = None
    history_base: Raw = Raw(b"null")
    source: Raw = Raw()
    git: Git | None = None


class MetaLine(Struct, gc=False):
    payload: Meta


class State(Struct, array_like=True):
    session: str | None = None
    root: str = ""
    version: str | None = None
    branch: str | None = None
    repository: str | None = None
    first_cwd: str = ""
    cwd: str = ""
    subagent: bool = False
    # A derived file may start with its ancestors' token counts, until it has shown a turn and output.
    awaits_turn: bool = False
    awaits_output: bool = False
    turn: str | None = None
    turn_has_context: bool = False
    model: str | None = None
    tier: str | None = None
    total: Total | None = None
    last_record: Usage | None = None
    tools: list[str] = []


_decode = msgspec.json.Decoder(Line).decode
_decode_meta = msgspec.json.Decoder(MetaLine).decode
_is_uuid = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}").fullmatch
# Lines whose start shows that they hold neither usage, a turn, settings nor a tool call. `re` is slow to
# spell things out, so this leaps to the payload and looks back at how the line's type ends: event_msg,
# response_item, compacted or world_state.
_is_other = re.compile(
    rb'\{"t(?s:.{61})[^{]*+(?:(?<=(?:_msg|item)","payload":)\{"type":"'
    rb'(?!token_count"|task_started"|thread_settings_applied")[^"]*+(?<!_call)'
    rb'|(?<=(?:mpacted|d_state)","payload":))' + WHOLE_LINE
).match


class CodexReader(Reader[State]):
    tool = "codex"
    home_variable = "CODEX_HOME"
    home_name = ".codex"
    log_folders = ("sessions", "archived_sessions")
    state_type = State

    _run_context: tuple[str | None, ...] = ()

    @staticmethod
    def wants(path: str) -> bool:
        return path.endswith((".jsonl", ".jsonl.zst"))

    def feed(self, lines: list[bytes]) -> None:
        state, unread = self.state, iter(lines)
        # Until a fork shows output of its own, messages and reasoning matter too.
        while (state.session is None or state.awaits_output) and (raw := next(unread, None)):
            self._read([raw])
        self._read(filterfalse(_is_other, unread))

    def _read(self, lines: Iterable[bytes]) -> None:
        state = self.state
        for raw in lines:
            try:
                line = _decode(raw)
            except DECODE_ERRORS:
                line = self.salvage(raw, _decode, _KINDS) or Line()
            kind, payload = line.type, line.payload
            if payload is None:
                continue
            if kind == "event_msg":
                if payload.info is not None and payload.type == "token_count":
                    self._read_token_count(line.timestamp, payload.info)
                elif payload.type == "task_started" and self._enter_turn(payload.turn_id):
                    state.awaits_turn = False
                elif payload.type == "thread_settings_applied":
                    state.tier = (payload.thread_settings or Settings()).service_tier or "default"
            elif kind == "response_item":
                item = payload.type or ""
                if item.endswith("_call"):
                    state.tools.append(payload.name or item.removesuffix("_call"))
                    state.awaits_output = False
                elif item == "reasoning" or (item == "message" and payload.role == "assistant"):
                    state.awaits_output = False
            elif kind == "token_usage_record" and payload.usage is not None:
                state.turn = state.turn or payload.turn_id
                state.last_record = payload.usage
                self._add(line.timestamp, payload.usage, payload.model)
            elif kind == "turn_context":
                if payload.turn_id != state.turn:
                    self._enter_turn(payload.turn_id)
                state.awaits_turn, state.turn_has_context = False, True
                state.model, state.cwd = payload.model or state.model, payload.cwd or state.cwd
            elif kind == "session_meta":
                self._read_meta(raw, payload.cwd or "")

    def _read_meta(self, raw: bytes, cwd: str) -> None:
        line: MetaLine | None
        try:
            line = _decode_meta(raw)
        except DECODE_ERRORS:
            line = self.salvage(raw, _decode_meta, ("session_meta",))
            if line is None:
                return
        meta, state = line.payload, self.state
        state.root = meta.forked_from_id or meta.id or ""
        if state.session is not None:
            return  # A copy from an ancestor.
        state.session, state.version = meta.session_id or meta.id or "", meta.cli_version
        state.first_cwd = state.cwd = cwd
        state.subagent = state.session != meta.id or b'"subagent"' in bytes(meta.source)
        derived = bool(meta.forked_from_id) or bytes(meta.history_base) != b"null"
        state.awaits_turn = state.awaits_output = derived
        if meta.git:
            state.branch, state.repository = meta.git.branch or None, repository_name(meta.git.repository_url)

    def _enter_turn(self, turn: str | None) -> bool:
        """Whether the id is a real turn's: migration invents ids such as `rollout-3`."""
        state = self.state
        if turn is None or not _is_uuid(turn):
            return False
        if turn != state.turn:
            state.turn, state.turn_has_context, state.tools = turn, False, []
        return True

    def _read_token_count(self, ts: datetime | None, info: Info) -> None:
        state, usage = self.state, info.last_token_usage
        previous, state.total = state.total, info.total_token_usage
        is_repeat = previous is not None and previous == state.total
        if usage is None or is_repeat or state.awaits_turn or state.awaits_output:
            return
        recorded, state.last_record = state.last_record, None
        if recorded is None or (usage != recorded and _numbers(usage) != _numbers(recorded)):
            self._add(ts, usage, None)

    def _add(self, ts: datetime | None, usage: Usage, named_model: str | None) -> None:
        state, runs = self.state, self.found.runs
        numbers: tuple[int, ...] = _numbers(usage)
        prompt, read, output, _ = numbers
        if not prompt and not output:
            return
        if ts is None or not 1 < ts.year < 9999:
            self.bad_lines += 1
            return
        # A compaction at a model switch runs on the old model, though its record names the new one.
        model = (state.turn_has_context and named_model) or state.model or named_model or "unknown"
        context = model, state.cwd, state.tier, state.session
        if context != self._run_context or not runs:
            self._run_context = context
            runs.append(Run(self._shared_record(model, ts), []))
        if not state.turn:
            numbers += _numbers(state.total or Total())
        written, tools = usage.cache_write_input_tokens or 0, tuple(state.tools)
        plain = prompt - read - written if prompt > read + written else 0
        state.tools.clear()
        runs[-1].responses.append(
            Response(state.turn or state.root, numbers, ts, plain, output, written, read, tools)
        )

    def _shared_record(self, model: str, ts: datetime) -> Record:
        state, cwd = self.state, self.state.cwd
        is_in_repository = cwd == state.first_cwd or is_within(cwd, state.first_cwd)
        return Record(
            *("", "codex", state.session or "", cwd, model, ts, 0, 0, 0, 0),
            service_tier=state.tier,
            repository=state.repository if is_in_repository else None,
            git_branch=state.branch,
            cwd_basename=basename(cwd),
            agent_version_event=state.version,
            sidechain=state.subagent,
        )


def _numbers(usage: Usage | Total) -> tuple[int, int, int, int]:
    """The four numbers that identify a response, as they were written."""
    return (
        usage.input_tokens or 0,
        usage.cached_input_tokens or 0,
        usage.output_tokens or 0,
        usage.reasoning_output_tokens or 0,
    )
