"""What a reader must provide, and the decoding that all of them share."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated, ClassVar, Generic, TypeVar

import msgspec

from ffctk.event import MAX_COUNT, Tool
from ffctk.record import Findings

Tokens = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)] | None
DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# The end of a pattern that skips lines by their start. A torn line fails it, so it is decoded and counted.
WHOLE_LINE = rb"(?s:.*)\}\r?\n"

State = TypeVar("State", bound=msgspec.Struct)
Decoded = TypeVar("Decoded")


class Reader(ABC, Generic[State]):
    """Reads one file of one tool, in order. It can stop after any line and go on from its saved state.

    A reader decodes into structs that name the fields it needs, so message text is skipped unread.
    """

    tool: ClassVar[Tool]
    # The variable that moves the tool's home folder, and that folder's usual name.
    home_variable: ClassVar[str]
    home_name: ClassVar[str]
    # The folders in that home that hold logs.
    log_folders: ClassVar[tuple[str, ...]]
    state_type: type[State]

    def __init__(self, path: str, saved: bytes) -> None:
        self.path = os.fsencode(path).decode(errors="replace")
        self.state = msgspec.msgpack.decode(saved, type=self.state_type) if saved else self.state_type()
        self.bad_lines = 0
        self.found = Findings()

    @staticmethod
    def other_folders() -> list[str]:
        """Places outside the tool's home that may hold logs."""
        return []

    @staticmethod
    @abstractmethod
    def wants(path: str) -> bool:
        """Whether this file, in one of the tool's folders, is a log."""

    @abstractmethod
    def feed(self, lines: list[bytes]) -> None:
        """Read whole lines, each with its newline."""

    def take(self) -> Findings:
        """Hand over what was found since the last call."""
        found, self.found = self.found, Findings()
        # The calendar's first and last years overflow when they move to another time zone.
        records = [record for record in found.records if 1 < record.ts.year < 9999]
        self.bad_lines += len(found.records) - len(records)
        return Findings(
            records,
            [completion for completion in found.completions if 1 < completion.parts[0].ts.year < 9999],
            found.unfinished,
            [project for project in found.projects if 1 < project[1].year < 9999],
            found.runs,
        )

    def salvage(
        self, line: bytes, decode: Callable[[bytes], Decoded], kinds: tuple[str, ...]
    ) -> Decoded | None:
        """A second try at a line that did not decode. It counts as bad unless its type is not in `kinds`."""
        line = re.sub(_ESCAPES, _without_lone_surrogate, line.removeprefix(b"\xef\xbb\xbf"))
        try:
            return decode(line)
        except DECODE_ERRORS:
            pass
        try:
            self.bad_lines += msgspec.json.decode(line, type=_Typed).type in kinds
        except DECODE_ERRORS:
            self.bad_lines += not line.isspace()
        return None


class _Typed(msgspec.Struct, gc=False):
    type: str | None = None


# msgspec refuses half of a surrogate pair even in a field that it skips.
_ESCAPES = rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"


def _without_lone_surrogate(escape: re.Match[bytes]) -> bytes:
    return rb"\ufffd" if escape[1] else escape[0]
