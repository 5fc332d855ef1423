"""Saving what was read. Each event is kept once, merged with every later sighting of it."""

import os
import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec

from ffctk.database import transaction
from ffctk.pages import PAGE_RECORDS, Binder, Group, Page, group_of, key_of, keys_of, unpack
from ffctk.record import Completion, Findings, Record, completed, distinct, merge_records
from ffctk.tail import Cursor

# The few events of a live session join its last page, so that pages stay large and few.
_FEW_RECORDS = 32
_FEW_BYTES = 2**20


class Piece(msgspec.Struct, array_like=True, gc=False):
    """A stretch of one log, ready to be saved. Its records are in its pages."""

    tool: str
    path: bytes
    cursor: Cursor
    size: int
    pages: list[Page]
    findings: Findings


class OpenPage:
    def __init__(self, number: int, group: Group, records: list[Record], pending: bytes | None) -> None:
        self.number, self.group = number, group
        self.records = {record.raw_message_id: record for record in records}
        positions = range(len(records)) if pending is None else msgspec.msgpack.decode(pending)
        self.unsent = {records[position].raw_message_id for position in positions}

    def put(self, record: Record) -> None:
        self.records[record.raw_message_id] = record
        self.unsent.add(record.raw_message_id)

    def pending(self) -> tuple[int, bytes]:
        """How many records wait to be sent, and their packed positions."""
        positions = [
            position
            for position, (event_id, record) in enumerate(self.records.items())
            if event_id in self.unsent and record.total_tokens
        ]
        return len(positions), msgspec.msgpack.encode(positions)


def open_page(db: sqlite3.Connection, number: int) -> OpenPage | None:
    row = db.execute(
        "select tool, session, project, inherits, packed, pending"
        " from pages join contents on page = id where id = ?",
        (number,),
    ).fetchone()
    return row and OpenPage(number, Group(row[0], row[1], row[2], bool(row[3])), unpack(row[4]), row[5])


class Store:
    def __init__(self, db: sqlite3.Connection, binder: Binder) -> None:
        self.db, self.binder = db, binder
        self._has_unindexed_turns = db.execute(
            "select 1 from facts where name = 'unindexed_turns'"
        ).fetchone()

    def stamps(self, paths: Iterable[str] | None = None) -> dict[bytes, str]:
        """What each known file looked like when it was last read to its end."""
        if paths is None:
            return dict(self.db.execute("select path, stamp from files"))
        query = "select path, stamp from files where path = ?"
        return dict(row for path in paths for row in self.db.execute(query, (os.fsencode(path),)))

    def cursor(self, path: bytes) -> Cursor:
        row = self.db.execute("select cursor from files where path = ?", (path,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=Cursor) if row else Cursor()

    def forget_files(self, paths: list[bytes]) -> None:
        """Their events stay."""
        if paths:
            with transaction(self.db):
                self.db.executemany("delete from files where path = ?", [(path,) for path in paths])

    def save(self, pieces: list[Piece]) -> None:
        """Events and read positions go in one transaction. Saving a piece twice changes nothing."""
        if not pieces:
            return
        with transaction(self.db):
            for piece in pieces:
                is_addition = piece.size < min(piece.cursor.offset, _FEW_BYTES)
                for page in piece.pages:
                    self._add(page, stands_alone=not is_addition or page.count >= _FEW_RECORDS)
            self.db.executemany(
                "insert or replace into files values (?, ?, ?, ?)",
                [(p.path, p.tool, p.cursor.stamp, msgspec.msgpack.encode(p.cursor)) for p in pieces],
            )
            self.db.executemany(
                "insert into projects values (?, ?, ?) on conflict do update"
                " set started = excluded.started, project = excluded.project"
                " where (excluded.started, excluded.project) < (started, project)",
                [
                    (session, ts.timestamp(), path)
                    for p in pieces
                    for session, ts, path in p.findings.projects
                ],
            )
            self._complete_subagents([piece.findings for piece in pieces])

    def refresh_subtotals(self) -> None:
        """Add up again the pages that were totalled with other prices or in another time zone."""
        stale = "select id from pages where basis != ? limit 200"
        while numbers := self.db.execute(stale, (self.binder.basis,)).fetchall():
            with transaction(self.db):
                for (number,) in numbers:
                    if page := open_page(self.db, number):
                        self._write_subtotals(number, self.binder.adder.of_records(page.records.values()))
                    self.db.execute("update pages set basis = ? where id = ?", (self.binder.basis, number))

    def _add(self, page: Page, stands_alone: bool) -> None:
        number = self._next_number()
        is_new = self._claim(page.keys, number) == page.key_count
        if page.has_runs and (page.may_repeat or self._has_unindexed_turns):
            is_new = False
        if is_new and stands_alone:
            self._write(number, page, sum(subtotal.events for subtotal in page.subtotals), None)
        elif page.has_runs:
            # Whatever else is stored of these turns has so far been indexed by its turn alone.
            opened = self._find(msgspec.json.decode(page.keys), {})[1]
            for other in opened.values():
                self._claim(keys_of(other.records), other.number)
            self._merge(distinct(unpack(page.packed)), opened=opened)
        else:
            self._merge(unpack(page.packed), msgspec.json.decode(page.keys))

    def _claim(self, keys: str, number: int) -> int:
        """Point the keys that are new at that page. Returns how many were."""
        claim = "insert or ignore into keys select value, ? from json_each(?)"
        return self.db.execute(claim, (number, keys)).rowcount

    def _merge(
        self, records: list[Record], keys: list[int] | None = None, opened: dict[int, OpenPage] | None = None
    ) -> None:
        keys = keys or [key_of(record.raw_message_id) for record in records]
        homes, pages = self._find(keys, opened or {})
        changed: set[OpenPage] = set()
        homeless: list[tuple[int, Record]] = []
        for key, record in zip(keys, records, strict=True):
            page = pages.get(homes.get(key, 0))
            known = page and page.records.get(record.raw_message_id)
            if page and known:
                record = merge_records(known, record)
                if record == known:
                    continue
                changed.add(page)
                if group_of(record) == page.group:
                    page.put(record)
                    continue
                del page.records[record.raw_message_id]
            homeless.append((key, record))
        last: dict[Group, OpenPage] = {}
        number, moved = self._next_number(), []
        for key, record in homeless:
            group = Group(*group_of(record))
            page = last.get(group) or self._last_page(group, pages)
            if page is None or len(page.records) >= PAGE_RECORDS:
                page, number = OpenPage(number, group, [], None), number + 1
            last[group] = page
            page.put(record)
            changed.add(page)
            moved.append((key, page.number))
        self.db.executemany("insert or replace into keys values (?, ?)", moved)
        for page in changed:
            bound = self.binder.page(page.group, list(page.records.values()), with_keys=False)
            self._write(page.number, bound, *page.pending())

    def _find(
        self, keys: list[int], opened: dict[int, OpenPage]
    ) -> tuple[dict[int, int], dict[int, OpenPage]]:
        """The page number of each known key, and those pages."""
        query = "select key, page from keys where key in (select value from json_each(?))"
        homes = dict(self.db.execute(query, (msgspec.json.encode(keys).decode(),)))
        numbers = set(homes.values()).difference(opened)
        return homes, opened | {number: page for number in numbers if (page := open_page(self.db, number))}

    def _last_page(self, group: Group, opened: dict[int, OpenPage]) -> OpenPage | None:
        query = "select max(id) from pages where tool = ? and session = ? and project = ? and inherits = ?"
        (number,) = self.db.execute(query, group).fetchone()
        return number and (opened.get(number) or open_page(self.db, number))

    def _next_number(self) -> int:
        return int(self.db.execute("select coalesce(max(id), 0) + 1 from pages").fetchone()[0])

    def _write(self, number: int, page: Page, unsent: int, pending: bytes | None) -> None:
        row = (number, *page.group, page.count, page.size, self.binder.basis, unsent, pending)
        self.db.execute("insert or replace into pages values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self.db.execute("insert or replace into contents values (?, ?)", (number, page.packed))
        self._write_subtotals(number, page.subtotals)

    def _write_subtotals(self, number: int, subtotals: Iterable[tuple[Any, ...]]) -> None:
        self.db.execute("delete from subtotals where page = ?", (number,))
        rows = [(number, *subtotal) for subtotal in subtotals]
        self.db.executemany("insert into subtotals values (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _complete_subagents(self, found: list[Findings]) -> None:
        """Join unfinished responses with their final usage, whichever of the two was read first."""
        unfinished = [pair for findings in found for pair in findings.unfinished]
        completions = [completion for findings in found for completion in findings.completions]
        self.db.executemany("insert or ignore into unfinished values (?, ?)", unfinished)
        self.db.executemany(
            "insert into completions values (?, ?, ?) on conflict do update"
            " set output = excluded.output, packed = excluded.packed where excluded.output > output",
            [(c.signature, c.parts[0].output_tokens, msgspec.msgpack.encode(c)) for c in completions],
        )
        signatures = [signature for signature, _ in unfinished] + [c.signature for c in completions]
        matches = self.db.execute(
            "select event_id, packed from unfinished join completions using (signature)"
            " where signature in (select value from json_each(?))",
            (msgspec.json.encode(signatures).decode(),),
        ).fetchall()
        for event_id, packed in matches:
            for page in self._find([key_of(event_id)], {})[1].values():
                if record := page.records.get(event_id):
                    self._merge(completed(record, msgspec.msgpack.decode(packed, type=Completion)))
