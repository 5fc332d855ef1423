"""Pages: a few hundred records of one session, packed together with their totals.

The state keeps pages and not a row for each event, because a first scan would spend longer inserting rows
than reading logs, and every report would add them all up again. For the same reason, a page of runs is
indexed by its turns alone until one of those turns is seen again.
"""

import time
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

import msgspec

from ffctk.compat import zstd
from ffctk.pricing import Pricer
from ffctk.record import Record, Run, distinct, records_in
from ffctk.subtotals import Adder, Subtotal

PAGE_RECORDS = 500


class Group(NamedTuple):
    """What the records of a page have in common."""

    tool: str
    session: str
    project: str
    # Subagents and copies take their project from the session's main file, once that has been read.
    inherits: bool


class Page(msgspec.Struct, array_like=True, gc=False):
    group: Group
    # A JSON array that SQLite indexes in one statement: the key of each record, or of each turn of the runs.
    keys: str
    key_count: int
    count: int
    size: int
    packed: bytes
    subtotals: list[Subtotal]
    has_runs: bool = False
    # Whether two of the runs' responses might be one.
    may_repeat: bool = False


def group_of(record: Record) -> tuple[str, str, str, bool]:
    return record.tool, record.session_id, record.project_path, record.copied or record.sidechain


def key_of(event_id: str) -> int:
    return int.from_bytes(blake2b(event_id.encode(), digest_size=8).digest()) >> 1


def keys_of(ids: Iterable[str]) -> str:
    return msgspec.json.encode(list(map(key_of, ids))).decode()


class _Runs(msgspec.Struct, gc=False):
    runs: list[Run]


def unpack(packed: bytes) -> list[Record]:
    contents = _decode(zstd.decompress(packed))
    return records_in(contents.runs) if isinstance(contents, _Runs) else contents


_decode = msgspec.msgpack.Decoder(list[Record] | _Runs).decode
_encode = msgspec.msgpack.Encoder().encode
_turn, _numbers = attrgetter("turn"), attrgetter("numbers")


class Binder:
    """Makes pages. Their totals depend on the prices and the local time zone, which `basis` identifies."""

    def __init__(self, pricer: Pricer) -> None:
        self.pricer, self.adder = pricer, Adder(pricer)
        zone = [time.localtime(moment).tm_gmtoff for moment in range(1_735_732_800, 1_900_000_000, 2_600_000)]
        self.basis = crc32(msgspec.msgpack.encode((pricer.card.models, pricer.card.aliases, zone)))
        options: dict[int, int] = {
            zstd.CompressionParameter.compression_level: -1,
            zstd.CompressionParameter.checksum_flag: 1,
        }
        self._compressor = zstd.ZstdCompressor(options=options)

    def pages(self, records: list[Record]) -> Iterator[Page]:
        groups: dict[tuple[str, str, str, bool], list[Record]] = {}
        for record in distinct(records):
            groups.setdefault(group_of(record), []).append(record)
        for group, members in groups.items():
            for start in range(0, len(members), PAGE_RECORDS):
                yield self.page(Group(*group), members[start : start + PAGE_RECORDS])

    def page(self, group: Group, records: list[Record], with_keys: bool = True) -> Page:
        ids, plain = [record.raw_message_id for record in records if with_keys], _encode(records)
        subtotals = self.adder.of_records(records)
        return Page(group, keys_of(ids), len(ids), len(records), len(plain), self._pack(plain), subtotals)

    def run_pages(self, runs: list[Run], is_whole_file: bool) -> Iterator[Page]:
        groups: dict[tuple[str, str, str, bool], list[Run]] = {}
        for run in runs:
            groups.setdefault(group_of(run.shared), []).append(run)
        for group, members in groups.items():
            turns = [turn for run in members for turn in map(_turn, run.responses)]
            for start, end in pairwise(_page_edges(turns, is_whole_file)):
                yield self._run_page(Group(*group), _cut(members, start, end), set(turns[start:end]))

    def _run_page(self, group: Group, runs: list[Run], turns: set[str]) -> Page:
        numbers = [numbers for run in runs for numbers in map(_numbers, run.responses)]
        return Page(
            group,
            keys_of(turns),
            key_count=len(turns),
            count=len(numbers),
            size=sum(len(_encode(run.record(run.responses[0]))) * len(run.responses) for run in runs),
            packed=self._pack(_encode(_Runs(runs))),
            subtotals=self.adder.of_runs(runs),
            has_runs=True,
            may_repeat=len(set(numbers)) < len(numbers),
        )

    def _pack(self, plain: bytes) -> bytes:
        return self._compressor.compress(plain, zstd.ZstdCompressor.FLUSH_FRAME)


def _page_edges(turns: list[str], is_whole_file: bool) -> list[int]:
    """Where to cut, between turns if possible: a turn in two pages makes both be merged event by event.

    The first and last turn of a part of a file may go on in another part, so they get pages of their own.
    """
    edges = {0, len(turns)}
    if not is_whole_file:
        edges |= {turns.count(turns[0]), turns.index(turns[-1])}
    start = 0
    while (end := start + PAGE_RECORDS) < len(turns):
        turn_start = turns.index(turns[end], start)
        start = turn_start if turn_start > start else end
        edges.add(start)
    return sorted(edges)


def _cut(runs: list[Run], start: int, end: int) -> list[Run]:
    """The responses from `start` to `end`, counted across the runs."""
    parts = []
    for run in runs:
        if responses := run.responses[max(start, 0) : max(end, 0)]:
            parts.append(Run(run.shared, responses))
        start, end = start - len(run.responses), end - len(run.responses)
    return parts
