"""The usage event: all that leaves a laptop, and how two sightings of one event merge."""

from datetime import datetime
from decimal import Decimal
from functools import cache
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

MAX_BATCH_EVENTS = 500
MAX_BATCH_BYTES = 8 * 2**20
MAX_COUNT = 1_000_000_000
MAX_NAME_LENGTH = 256
MAX_PATH_LENGTH = 1024
MAX_TOOL_NAMES = 256

Tool = Literal["claude-code", "codex", "copilot", "cursor"]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
Identifier = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
PathText = Annotated[str, Meta(max_length=MAX_PATH_LENGTH)]
ToolNames = Annotated[tuple[Name, ...], Meta(max_length=MAX_TOOL_NAMES)]
Instant = Annotated[datetime, Meta(tz=True)]


def _means(english: str, chinese: str) -> Meta:
    return Meta(description=english, extra={"zh": chinese})


class Event(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """One billed response. The privacy notices are generated from these descriptions."""

    raw_message_id: Annotated[Identifier, _means("An id for the response", "响应的标识")]
    tool: Annotated[Tool, _means("The coding tool", "编程工具")]
    session_id: Annotated[Name, _means("An id for the session", "会话的标识")]
    project_path: Annotated[PathText, _means("The project's folder path", "项目文件夹的路径")]
    model: Annotated[Identifier, _means("The model's name", "模型名称")]
    ts: Annotated[Instant, _means("The time of the response", "响应的时间")]
    input_tokens: Annotated[Count, _means("Input tokens, cache excluded", "输入 Token 数，不含缓存")]
    output_tokens: Annotated[Count, _means("Output tokens, reasoning included", "输出 Token 数，含推理")]
    cache_creation_tokens: Annotated[Count, _means("Tokens written to the cache", "写入缓存的 Token 数")]
    cache_read_tokens: Annotated[Count, _means("Tokens read from the cache", "读取缓存的 Token 数")]
    estimated_cost_usd: Annotated[Decimal | None, _means("The estimated cost", "估算成本")] = None
    cache_creation_1h_tokens: Annotated[
        Count, _means("Cache writes that last an hour", "保留一小时的缓存写入数")
    ] = msgspec.field(default=0, name="cacheCreation1hTokens")
    speed: Annotated[Name | None, _means("Standard or fast mode", "标准或快速模式")] = None
    inference_geo: Annotated[Name | None, _means("The region that ran the model", "运行模型的地区")] = None
    service_tier: Annotated[Name | None, _means("The service tier", "服务等级")] = None
    repository: Annotated[
        PathText | None, _means("The git remote, without credentials", "git 远程仓库，不含凭据")
    ] = None
    git_branch: Annotated[Name | None, _means("The git branch's name", "git 分支名称")] = None
    worktree_label: Annotated[Name | None, _means("The worktree's name", "工作树名称")] = None
    cwd_basename: Annotated[Name | None, _means("The working folder's name", "工作文件夹的名称")] = None
    agent_version_event: Annotated[Name | None, _means("The coding tool's version", "编程工具的版本")] = None
    turn_index: Annotated[
        Count | None, _means("The response's place in its session", "响应在会话中的序号")
    ] = None
    tool_use_count: Annotated[Count, _means("How many tools were called", "工具调用的次数")] = 0
    tool_names: Annotated[ToolNames, _means("The names of those tools", "所调用工具的名称")] = ()
    stop_reason: Annotated[Name | None, _means("Why the response ended", "响应结束的原因")] = None
    copied: Annotated[bool, _means("Whether a fork copied it", "是否由分叉会话复制而来")] = False
    sidechain: Annotated[bool, _means("Whether a subagent made it", "是否由子代理产生")] = False

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_creation_tokens + self.cache_read_tokens


def collected_fields(chinese: bool = False) -> dict[str, str]:
    """Each field's name on the wire, with what it means."""
    meanings = {field.encode_name: field.type.__metadata__[-1] for field in msgspec.structs.fields(Event)}
    return {name: meta.extra["zh"] if chinese else meta.description for name, meta in meanings.items()}


_USAGE = (
    *("input_tokens", "output_tokens", "cache_creation_tokens", "cache_read_tokens"),
    *("cache_creation_1h_tokens", "speed", "inference_geo", "stop_reason"),
)
_MODEL = ("model", "service_tier", "estimated_cost_usd")
_PLACE = (
    *("copied", "ts", "sidechain", "session_id", "project_path", "repository", "git_branch"),
    *("worktree_label", "cwd_basename", "agent_version_event", "turn_index"),
)
_TOOLS = ("tool_use_count", "tool_names")
_getter = cache(attrgetter)


def merge(a: Event, b: Event) -> Event:
    """Combine two sightings of one event. Any order and any repeats give the same result."""
    if a == b:
        return a
    if a.tool != b.tool:
        return a if a.tool < b.tool else b
    # A Codex copy may lack the model, so there the model comes from the original, as the place does.
    usage, place = (_USAGE, _PLACE + _MODEL) if a.tool == "codex" else (_USAGE + _MODEL, _PLACE)
    (usage_a, usage_b), (place_a, place_b), (tools_a, tools_b) = (
        map(_getter(*names), (a, b)) for names in (usage, place, _TOOLS)
    )
    taken: dict[str, Any] = {}
    if usage_a != usage_b and _fullness(b, usage_b) > _fullness(a, usage_a):
        taken.update(zip(usage, usage_b, strict=True))
    if place_a != place_b and _known_first(place_b) < _known_first(place_a):
        taken.update(zip(place, place_b, strict=True))
    if tools_b > tools_a:
        taken.update(zip(_TOOLS, tools_b, strict=True))
    return msgspec.structs.replace(a, **taken)


def _fullness(event: Event, usage: tuple[Any, ...]) -> tuple[Any, ...]:
    ties = [(value is not None, value) for value in usage]
    return event.output_tokens, event.stop_reason is not None, event.total_tokens, ties


def _known_first(place: tuple[Any, ...]) -> list[tuple[bool, Any]]:
    return [(value is None, value) for value in place]
