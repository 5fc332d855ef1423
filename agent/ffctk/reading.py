"""Turning logs into pieces that are ready to save, in this process alone or with helpers."""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from ffctk.errors import Problem
from ffctk.language import t
from ffctk.pages import Binder
from ffctk.pricing import Pricer, RateCard
from ffctk.readers import READERS
from ffctk.store import Piece
from ffctk.tail import Cursor, read_new

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_BYTES_PER_PROCESS = 24 * 2**20
_MAX_PROCESSES = 4
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# Work is handed out in shares of about this size, because waking a process for each small file is slow.
_SHARE_BYTES = 8 * 2**20
# Enough to keep a helper busy while this process saves.
_SHARES_AHEAD = 6


class Job(NamedTuple):
    path: str
    tool: str
    cursor: Cursor
    unread: int


def read(jobs: Iterable[Job], binder: Binder) -> Generator[Piece, None, None]:
    for job in jobs:
        for findings, cursor, size in read_new(READERS[job.tool], job.path, job.cursor):
            is_whole_file = bool(cursor.stamp) and size == cursor.offset
            pages = [*binder.pages(findings.records), *binder.run_pages(findings.runs, is_whole_file)]
            findings.records, findings.runs = [], []
            yield Piece(job.tool, os.fsencode(job.path), cursor, size, pages, findings)


def helpers_for(jobs: list[Job]) -> int:
    worthwhile = sum(job.unread for job in jobs) // _BYTES_PER_PROCESS
    return max(min(_cores(), _MAX_PROCESSES, len(jobs), worthwhile) - 1, 0)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def read_in_parallel(jobs: list[Job], binder: Binder, helpers: int) -> Generator[Piece | None, None, None]:
    """Whichever process is free takes the next share. None marks the moment to save: this one has no more."""
    import multiprocessing
    from multiprocessing.connection import wait

    context: Any = multiprocessing.get_context(_START_METHOD)
    shares = _shares(jobs)
    unclaimed = deque(range(len(shares)))
    workers: dict[Any, Any] = {}
    owed: dict[Any, deque[int]] = {}

    def hand_out(pipe: Any) -> None:
        while unclaimed and sum(owed[pipe]) < min(_SHARES_AHEAD, len(unclaimed)) * _SHARE_BYTES:
            number = unclaimed.popleft()
            owed[pipe].append(max(sum(job.unread for job in shares[number]), _SHARE_BYTES))
            pipe.send(number)

    def collect(timeout: float | None) -> Iterator[Piece]:
        while (busy := [pipe for pipe in owed if owed[pipe]]) and (ready := wait(busy, timeout)):
            pipe: Any = ready[0]
            pieces, is_last = msgspec.msgpack.decode(pipe.recv_bytes(), type=tuple[list[Piece], bool])
            if is_last:
                owed[pipe].popleft()
                hand_out(pipe)
            yield from pieces

    try:
        for _ in range(helpers):
            ours, theirs = context.Pipe()
            arguments = (shares, binder.pricer.card, theirs, [*workers, ours])
            worker = context.Process(target=_help, args=arguments, daemon=True)
            worker.start()
            theirs.close()
            workers[ours], owed[ours] = worker, deque()
            hand_out(ours)
        while unclaimed:
            for pieces, _ in _parts(shares[unclaimed.popleft()], binder):
                yield from pieces
                yield from collect(0)
        yield None
        yield from collect(None)
    except (EOFError, ConnectionError):
        raise Problem(t("A reading process died. Try again.", "读取进程意外退出。请重试。")) from None
    finally:
        for pipe, worker in workers.items():
            worker.kill()
            worker.join()
            pipe.close()


def _shares(jobs: list[Job]) -> list[list[Job]]:
    """Runs of files in name order. The largest go first, so that none is left over for the end."""
    shares: list[list[Job]] = [[]]
    size = 0
    for job in sorted(jobs, key=lambda job: -(job.unread // (4 * _SHARE_BYTES))):
        if size >= _SHARE_BYTES:
            shares.append([])
            size = 0
        shares[-1].append(job)
        size += job.unread + 20_000  # Opening a file takes about as long as reading this much.
    return shares


def _help(
    shares: list[list[Job]], card: RateCard, pipe: "Connection", parents_ends: list["Connection"]
) -> None:
    for end in parents_ends:
        end.close()  # So that the pipe breaks, and this process ends, if the parent is killed.
    binder = Binder(Pricer(card))
    with suppress(KeyboardInterrupt, ConnectionError, EOFError):
        while True:
            for part in _parts(shares[pipe.recv()], binder):
                pipe.send_bytes(msgspec.msgpack.encode(part))


def _parts(share: list[Job], binder: Binder) -> Iterator[tuple[list[Piece], bool]]:
    """The share's pieces, and whether they are its last. Only a very large file makes more than one part."""
    pieces: list[Piece] = []
    size = 0
    for piece in read(share, binder):
        if size >= 2 * _SHARE_BYTES:
            yield pieces, False
            pieces, size = [], 0
        pieces.append(piece)
        size += piece.size
    yield pieces, True
