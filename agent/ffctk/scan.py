"""Reading what is new in the logs into the store."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import closing, suppress

from ffctk.folders import Folder, list_logs
from ffctk.reading import Job, helpers_for, read, read_in_parallel
from ffctk.store import Piece, Store
from ffctk.tail import Cursor, stamp_of

_RECORDS_PER_COMMIT = 20_000
_SECONDS_PER_COMMIT = 1


def find_jobs(store: Store, folders: list[Folder]) -> list[Job]:
    """The logs that changed since they were read, in name order, which puts Codex originals before forks."""
    stamps, jobs = store.stamps(), []
    for folder in folders:
        for path, status in list_logs(folder, []):
            known = stamps.pop(os.fsencode(path), None)
            if known != stamp_of(status):
                jobs.append(_job(store, folder.tool, path, status, known is not None))
    store.forget_files([path for path in stamps if not os.path.exists(path)])
    return sorted(jobs, key=lambda job: job.path)


def jobs_among(store: Store, tools_by_path: dict[str, str]) -> list[Job]:
    stamps, jobs = store.stamps(tools_by_path), []
    for path, tool in sorted(tools_by_path.items()):
        with suppress(OSError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode) and stamps.get(os.fsencode(path)) != stamp_of(status):
                jobs.append(_job(store, tool, path, status, True))
    return jobs


def _job(store: Store, tool: str, path: str, status: os.stat_result, known: bool) -> Job:
    cursor = store.cursor(os.fsencode(path)) if known else Cursor()
    return Job(path, tool, cursor, status.st_size - (cursor.offset if cursor.offset <= status.st_size else 0))


def scan(
    store: Store,
    jobs: list[Job],
    parallel: bool = False,
    should_pause: Callable[[], bool] = lambda: False,
    on_progress: Callable[[int], None] = lambda size: None,
) -> bool:
    """Read and save the jobs. Returns False if `should_pause` stopped it before the end."""
    if jobs and should_pause():
        return False
    # Once it has freed a block this large, glibc stops handing each chunk's memory back to the system.
    bytes(4 * 2**20)
    helpers = helpers_for(jobs) if parallel else 0
    pieces = read_in_parallel(jobs, store.binder, helpers) if helpers else read(jobs, store.binder)
    batch: list[Piece] = []
    records, due = 0, time.monotonic() + _SECONDS_PER_COMMIT
    with closing(pieces):
        for piece in pieces:
            if piece:
                batch.append(piece)
                records += sum(page.count for page in piece.pages)
                on_progress(piece.size)
            if not piece or records >= _RECORDS_PER_COMMIT or time.monotonic() >= due:
                store.save(batch)
                batch, records, due = [], 0, time.monotonic() + _SECONDS_PER_COMMIT
                if should_pause():
                    return False
    store.save(batch)
    return True
