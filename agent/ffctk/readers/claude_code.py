"""Claude Code transcripts. docs/agent.md gives the counting rules and their reasons."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from ffctk.event import Instant
from ffctk.readers.base import DECODE_ERRORS, WHOLE_LINE, Reader, Tokens
from ffctk.record import Completion, Findings, Record, basename

_SHORTEST_REAL_ID = 20
# Up to this length, searching a line is quicker than judging it by its start.
_LONG_LINE = 4096
_OPEN = ord("{")
_CALLS_FILE = "calls.jsonl.record"
_DESKTOP_FOLDER = "local-agent-mode-sessions"


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Tokens = 0


class Counts(Struct, gc=False):
    input_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens = 0
    cache_read_input_tokens: Tokens = 0
    cache_creation: CacheWrites | None = None
    output_tokens: Tokens = 0

    def prompt(self) -> tuple[int, int, int]:
        return (
            self.input_tokens or 0,
            self.cache_creation_input_tokens or 0,
            self.cache_read_input_tokens or 0,
        )


class Iteration(Counts, gc=False):
    type: str | None = None
    model: str | None = None


class Usage(Counts, gc=False):
    service_tier: str | None = None
    inference_geo: str | None = None
    iterations: list[Iteration] | None = None
    speed: str | None = None


class Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None


class BareMessage(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class Message(BareMessage, gc=False):
    content: list[Block] | None = None


class Call(Struct, rename={"request_id": "requestId"}, gc=False):
    model: str | None = None
    request_id: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class Attachment(Struct, gc=False):
    type: str | None = None
    sent: Call | None = None
    came: Call | None = None


class SubagentResult(Struct, rename="camel", gc=False):
    agent_id: str
    usage: Usage


class BareLine(Struct, rename="camel", gc=False):
    """A line whose message content is plain text, which is never decoded."""

    is_sidechain: bool | None = None
    agent_id: str | None = None
    message: BareMessage | None = None
    request_id: str | None = None
    type: str | None = None
    uuid: str | None = None
    timestamp: Instant | None = None
    cwd: str | None = None
    session_id: str | None = None
    version: str | None = None
    git_branch: str | None = None
    request_session_id: str | None = None
    attachment: Attachment | None = None
    tool_use_result: Raw = Raw()

    def precedence(self) -> tuple[bool, Any, bool]:
        """Whether it is a copy, its time, and whether it is a subagent's. The least is the original."""
        copied = self.request_session_id != self.session_id if self.request_session_id else False
        return copied, self.timestamp, self.is_sidechain is True


class Line(BareLine, rename="camel", gc=False):
    message: Message | None = None


class Response:
    """The lines of one response: the fullest one's usage, the original one's place, and every tool call."""

    __slots__ = ("agent", "model", "origin", "precedence", "stop_reason", "tools", "usage")

    def __init__(self, line: BareLine, model: str | None, stop_reason: str | None, usage: Usage) -> None:
        self.origin, self.model, self.stop_reason, self.usage = line, model, stop_reason, usage
        self.agent, self.precedence = line.agent_id, line.precedence()
        self.tools: dict[str, str] = {}

    def add(self, line: BareLine, model: str | None, stop_reason: str | None, usage: Usage) -> None:
        output, kept_output = usage.output_tokens or 0, self.usage.output_tokens or 0
        if output > kept_output or (
            output == kept_output
            and (stop_reason != self.stop_reason or usage != self.usage)
            and (stop_reason is not None, sum(usage.prompt()))
            > (self.stop_reason is not None, sum(self.usage.prompt()))
        ):
            self.model, self.stop_reason, self.usage = model, stop_reason, usage
        if (precedence := line.precedence()) < self.precedence:
            self.origin, self.precedence = line, precedence
        self.agent = self.agent or line.agent_id


class State(Struct, array_like=True):
    first_cwd: str | None = None
    # The run of lines that share a relay's constant id, and the identity given to it.
    run: str = ""
    run_identity: str = ""
    call_model: str | None = None


_decode = msgspec.json.Decoder(Line).decode
_decode_bare = msgspec.json.Decoder(BareLine, strict=False).decode
_decode_result = msgspec.json.Decoder(SubagentResult).decode
# Lines whose leading top-level fields show that they are neither a response nor a tool result.
_is_other = re.compile(
    rb'\{(?:"(?!type")[^"]*+(?<!\\)":(?:"[^"]*+(?<!\\)"|[a-z]++),)*+(?:"type":"(?!assistant"|user")|"attachment":)'
    + WHOLE_LINE
).match


def _decode_leniently(line: bytes) -> BareLine:
    try:
        return msgspec.json.decode(line, type=Line, strict=False)
    except msgspec.ValidationError:
        return _decode_bare(line)


class ClaudeCodeReader(Reader[State]):
    tool = "claude-code"
    home_variable = "CLAUDE_CONFIG_DIR"
    home_name = ".claude"
    log_folders = ("projects",)
    state_type = State

    def __init__(self, path: str, saved: bytes) -> None:
        super().__init__(path, saved)
        name = os.path.basename(self.path)
        self._holds_calls = name == _CALLS_FILE
        self._is_subagent = name.startswith("agent-") or f"{os.sep}subagents{os.sep}" in path
        self._file_session = name.removesuffix(".jsonl")
        self._responses: dict[str, Response] = {}

    @staticmethod
    def other_folders() -> list[str]:
        home = os.path.expanduser("~")
        configs = [os.path.join(home, ".config"), os.environ.get("XDG_CONFIG_HOME")]
        desktops = [*configs, os.path.join(home, "Library", "Application Support"), os.environ.get("APPDATA")]
        return [
            *(os.path.join(folder, "claude", "projects") for folder in configs if folder),
            *(os.path.join(folder, "Claude", _DESKTOP_FOLDER) for folder in desktops if folder),
        ]

    @staticmethod
    def wants(path: str) -> bool:
        # Claude Desktop keeps audit copies of its transcripts, with other field names.
        return path.endswith((".jsonl", _CALLS_FILE)) and not path.endswith(f"{os.sep}audit.jsonl")

    def feed(self, lines: list[bytes]) -> None:
        unread = iter(lines)
        while (self._holds_calls or self.state.first_cwd is None) and (first := next(unread, None)):
            self._read(first)
        for raw in unread:
            if len(raw) > _LONG_LINE and _is_other(raw):
                continue
            # Every counter's name ends so. The search only rules lines out; fields are read by position.
            if raw.rfind(b'put_tokens"') >= 0 or raw[0] != _OPEN or not raw.endswith(b"}\n"):
                self._read(raw)

    def _read(self, raw: bytes) -> None:
        line: BareLine | None
        try:
            line = _decode(raw)
        except DECODE_ERRORS:
            line = self.salvage(raw, _decode_leniently, ("assistant",))
            if line is None:
                return
        if self.state.first_cwd is None and line.cwd:
            self._begin(line, line.cwd)
        if line.type == "assistant":
            message = line.message
            if message is not None and message.usage is not None and message.model != "<synthetic>":
                self._read_block(line, message, message.usage)
        elif line.tool_use_result:
            with suppress(*DECODE_ERRORS):  # Most tools' results have another shape.
                self._read_subagent_result(line, _decode_result(line.tool_use_result))
        elif self._holds_calls and line.attachment and line.attachment.type == "model_call":
            self._read_call(line, line.attachment)

    def _begin(self, line: BareLine, cwd: str) -> None:
        self.state.first_cwd = cwd
        if not self._is_subagent and line.timestamp:
            project = _split_worktree(cwd)[0]
            self.found.projects.append((self._file_session, line.timestamp, project))

    def _read_block(self, line: BareLine, message: BareMessage, usage: Usage) -> None:
        if line.timestamp is None:
            self.bad_lines += 1
            return
        identity = message.id or ""
        if len(identity) >= _SHORTEST_REAL_ID:
            self.state.run = ""
        else:
            identity = self._relayed_identity(line, f"{identity}:{usage.prompt()}")
        response = self._responses.get(identity)
        if response is None:
            response = self._responses[identity] = Response(line, message.model, message.stop_reason, usage)
        else:
            response.add(line, message.model, message.stop_reason, usage)
        if type(message) is Message and message.content:
            for block in message.content:
                if block.type == "tool_use":
                    response.tools[block.id or f"{line.uuid}:{block.name}"] = block.name or "unknown"

    def _relayed_identity(self, line: BareLine, run: str) -> str:
        """A short id may be one that a relay gives to every response."""
        if run != self.state.run:
            self.state.run = run
            self.state.run_identity = line.uuid or f"{line.session_id}:{line.timestamp}"
        return line.request_id or self.state.run_identity

    def _read_call(self, line: BareLine, attachment: Attachment) -> None:
        if attachment.sent:
            self.state.call_model = attachment.sent.model
        came = attachment.came
        if came and came.usage:
            identity = came.request_id or line.uuid
            if identity is None or line.timestamp is None:
                self.bad_lines += 1
            elif identity in self._responses:
                self._responses[identity].add(line, self.state.call_model, came.stop_reason, came.usage)
            else:
                self._responses[identity] = Response(
                    line, self.state.call_model, came.stop_reason, came.usage
                )

    def _read_subagent_result(self, line: BareLine, result: SubagentResult) -> None:
        if line.timestamp:
            parts = self._records("", Response(line, "", None, result.usage), unknown_model="")
            self.found.completions.append(Completion(_signature(result.agent_id, result.usage), list(parts)))

    def take(self) -> Findings:
        for identity, response in self._responses.items():
            event_id = f"claude-code:{identity}"
            self.found.records += self._records(event_id, response, "unknown")
            if response.agent and response.stop_reason is None:
                self.found.unfinished.append((_signature(response.agent, response.usage), event_id))
        self._responses = {}
        return super().take()

    def _records(self, event_id: str, response: Response, unknown_model: str) -> Iterator[Record]:
        """The response, then each call in its `iterations` that its own counts leave out."""
        usage, model = response.usage, response.model or unknown_model
        if not usage.iterations:
            yield self._record(event_id, model, usage, response, response.tools)
            return
        fallbacks = [step for step in usage.iterations if step.type == "fallback_message"]
        served_by = (fallbacks and fallbacks[-1].model) or model
        yield self._record(event_id, served_by, usage, response, response.tools)
        for index, step in enumerate(usage.iterations):
            abandoned = fallbacks and step.type == "message" and step.output_tokens
            if abandoned or step.type in ("advisor_message", "compaction"):
                record = self._record(f"{event_id}:{index}", step.model or served_by, step, response, {})
                if step.type == "advisor_message":
                    record.speed = None  # Fast mode applies to the main model alone.
                yield record

    def _record(
        self, event_id: str, model: str, counts: Counts, response: Response, tools: dict[str, str]
    ) -> Record:
        line, usage, cwd = response.origin, response.usage, response.origin.cwd or ""
        assert line.timestamp is not None
        project, worktree, folder = _place(self.state.first_cwd or "", cwd)
        written = counts.cache_creation_input_tokens or 0
        written_1h = (counts.cache_creation and counts.cache_creation.ephemeral_1h_input_tokens) or 0
        return Record(
            event_id,
            "claude-code",
            line.request_session_id or line.session_id or self._file_session,
            project,
            model,
            line.timestamp,
            counts.input_tokens or 0,
            counts.output_tokens or 0,
            written,
            counts.cache_read_input_tokens or 0,
            cache_creation_1h_tokens=written_1h if written_1h < written else written,
            speed=usage.speed or None,
            inference_geo=usage.inference_geo or None,
            service_tier=usage.service_tier or None,
            git_branch=None if line.git_branch == "HEAD" else line.git_branch or None,
            worktree_label=worktree,
            cwd_basename=folder,
            agent_version_event=line.version,
            tool_use_count=len(tools),
            tool_names=tuple(tools.values()),
            stop_reason=response.stop_reason,
            copied=response.precedence[0],
            sidechain=line.is_sidechain or self._is_subagent,
            cwd=cwd,
            tool_ids=tuple(tools),
        )


def _signature(agent_id: str, usage: Usage) -> str:
    return f"{agent_id}:{usage.prompt()}"


@lru_cache(maxsize=1024)
def _place(first_cwd: str, cwd: str) -> tuple[str, str | None, str | None]:
    """A response's project, worktree and folder name."""
    project, worktree = _split_worktree(first_cwd)
    return project, worktree or _split_worktree(cwd)[1], basename(cwd)


def _split_worktree(path: str) -> tuple[str, str | None]:
    """The project that a folder belongs to, and the worktree's name if it is in one."""
    found = re.search(r"[/\\]\.claude[/\\]worktrees[/\\]([^/\\]+)", path)
    return (path[: found.start()], found[1]) if found else (path, None)
