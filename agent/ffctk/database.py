"""The state's SQLite file: opening it, its tables, and starting again when it is damaged."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from ffctk.compat import zstd
from ffctk.errors import written_by_newer_version
from ffctk.settings import make_private, state_folder

STATE_VERSION = 2
Result = TypeVar("Result")

_SCHEMA = """
create table facts (name text primary key, value blob not null) without rowid;
create table files (path blob primary key, tool text not null, stamp text not null, cursor blob not null);
create table pages (
    id integer primary key, tool text not null, session text not null, project text not null,
    inherits integer not null, count integer not null, size integer not null, basis integer not null,
    unsent integer not null,
    pending blob -- the positions of the unsent records, or null for all of them
);
create index pages_by_session on pages (session, tool);
create index unsent_pages on pages (id) where unsent > 0;
create table contents (page integer primary key, packed blob not null);
create table subtotals (
    page integer not null, day text not null, model text not null, events integer not null,
    input_tokens integer not null, output_tokens integer not null,
    cache_creation_tokens integer not null, cache_read_tokens integer not null, cost_usd text
);
create index subtotals_by_page on subtotals (page);
create table keys (key integer primary key, page integer not null);
create table projects (session text primary key, started real not null, project text not null) without rowid;
create table unfinished (signature text, event_id text, primary key (signature, event_id)) without rowid;
create table completions (signature text primary key, output integer not null, packed blob not null);
create view placed_pages as
    select pages.*, coalesce(projects.project, pages.project) as final_project
    from pages left join projects on pages.inherits and projects.session = pages.session
"""
# What takes each version to the next. Version 1 kept no turns, so its events are found by their ids alone.
_UPGRADES = {1: "insert into facts values ('unindexed_turns', 'true')"}


def state_path() -> Path:
    return state_folder() / "state.db"


def open_state() -> sqlite3.Connection:
    make_private(state_folder())
    db = sqlite3.connect(state_path(), timeout=60, isolation_level=None)
    try:
        if _version(db) > STATE_VERSION:
            raise written_by_newer_version(state_path())
        # A power cut may undo the last commits, but whole: the lines are then read, and sent, again.
        db.executescript("pragma synchronous = normal; pragma cache_size = -4000; pragma temp_store = memory")
        if _version(db) == 0:
            _create(db)
        while _version(db) < STATE_VERSION:
            _upgrade(db)
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("pragma user_version").fetchone()[0])


def _create(db: sqlite3.Connection) -> None:
    db.execute("pragma page_size = 16384")  # A first scan then makes a quarter of the writes.
    for attempts_left in reversed(range(100)):
        try:
            db.execute("pragma journal_mode = wal")
            break
        except sqlite3.OperationalError as error:  # This pragma does not wait for another process's lock.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.05)
    with transaction(db):
        if _version(db) == 0:
            for statement in [*_SCHEMA.split(";"), f"pragma user_version = {STATE_VERSION}"]:
                db.execute(statement)


def _upgrade(db: sqlite3.Connection) -> None:
    with transaction(db):
        if (version := _version(db)) < STATE_VERSION:
            db.execute(_UPGRADES[version])
            db.execute(f"pragma user_version = {version + 1}")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("begin immediate")
    with db:
        yield


def is_damage(error: BaseException) -> bool:
    """Whether the state is corrupt, as opposed to busy or out of room."""
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error)
    return isinstance(error, zstd.ZstdError | msgspec.DecodeError)


def discard_state() -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{state_path()}{suffix}").unlink(missing_ok=True)


def with_state(work: Callable[[sqlite3.Connection], Result]) -> Result:
    """Do the work. If the state turns out damaged, do it again on an empty one: the logs refill it."""
    try:
        with closing(open_state()) as db:
            return work(db)
    except Exception as error:
        if not is_damage(error):
            raise
    discard_state()
    with closing(open_state()) as db:
        return work(db)
