"""Reading the new bytes of one log, whatever has happened to the file since the last time."""

import io
import os
from collections.abc import Iterator
from typing import Any, BinaryIO, cast
from zlib import crc32

import msgspec
from msgspec.structs import replace

from ffctk.compat import zstd
from ffctk.readers.base import Reader
from ffctk.record import Findings

MAX_LINE_BYTES = 128 * 2**20
# Small enough to stay in the processor's cache while it is split and searched.
_CHUNK_BYTES = 256 * 2**10
_PIECE_BYTES = 8 * 2**20
_FINGERPRINT_BYTES = 4096


class Cursor(msgspec.Struct, array_like=True, gc=False):
    """How far a file has been read, and what its reader knew at that point."""

    # The file's size, time and inode when it was last read to its end.
    stamp: str = ""
    inode: str = ""
    offset: int = 0
    fingerprint: int = 0
    state: bytes = b""
    modified: float = 0
    bad_lines: int = 0
    has_usage: bool = False
    lines_since_usage: int = 0
    error: str | None = None


def stamp_of(stat: os.stat_result) -> str:
    # Windows gives no inode when it lists a folder.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{0 if os.name == 'nt' else stat.st_ino}"


def read_new(kind: type[Reader[Any]], path: str, cursor: Cursor) -> Iterator[tuple[Findings, Cursor, int]]:
    """Each piece's findings, the cursor after it, and its size. An error ends up in the last cursor."""
    try:
        with open(path, "rb", buffering=_FINGERPRINT_BYTES) as file:
            for piece in _read_pieces(kind, path, file, cursor):
                cursor = piece[1]
                yield piece
    except FileNotFoundError:
        return  # Moved or deleted since it was listed.
    except (OSError, zstd.ZstdError) as error:
        reason = error.strerror if isinstance(error, OSError) else None
        yield Findings(), replace(cursor, stamp="", error=reason or type(error).__name__), 0


def _read_pieces(
    kind: type[Reader[Any]], path: str, file: BinaryIO, cursor: Cursor
) -> Iterator[tuple[Findings, Cursor, int]]:
    stat = os.fstat(file.fileno())
    compressed = path.endswith(".zst")
    if compressed or not _was_only_appended_to(file, stat, cursor):
        cursor = Cursor(inode=str(stat.st_ino))
    file.seek(cursor.offset)
    reader = kind(path, cursor.state)
    chunks = _whole_lines(cast(BinaryIO, zstd.ZstdFile(file)) if compressed else file)
    finished = False
    while not finished:
        size, count, finished = 0, 0, True
        for lines, length in chunks:
            reader.feed(lines)
            size, count = size + length, count + len(lines)
            if size >= _PIECE_BYTES:
                finished = False
                break
        found, offset = reader.take(), cursor.offset + size
        has_usage = bool(found.records or found.runs)
        cursor = Cursor(
            stamp=stamp_of(stat) if finished else "",
            inode=cursor.inode,
            offset=offset,
            fingerprint=0 if compressed else _fingerprint(file, offset),
            state=msgspec.msgpack.encode(reader.state),
            modified=stat.st_mtime,
            bad_lines=cursor.bad_lines + reader.bad_lines,
            has_usage=cursor.has_usage or has_usage,
            lines_since_usage=0 if has_usage else cursor.lines_since_usage + count,
        )
        reader.bad_lines = 0
        yield found, cursor, size


def _was_only_appended_to(file: BinaryIO, stat: os.stat_result, cursor: Cursor) -> bool:
    rewritten = cursor.stamp.startswith(f"{stat.st_size}:") and cursor.stamp != stamp_of(stat)
    return (
        cursor.inode == str(stat.st_ino)
        and not rewritten
        and cursor.offset <= stat.st_size
        and cursor.fingerprint == _fingerprint(file, cursor.offset)
    )


def _fingerprint(file: BinaryIO, offset: int) -> int:
    """A checksum of the first and last bytes read so far. Inodes get reused, so they are not enough."""
    position, length = file.tell(), min(offset, _FINGERPRINT_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(offset - length)
    checksum = crc32(file.read(length), crc32(head))
    file.seek(position)
    return checksum


def _whole_lines(file: BinaryIO) -> Iterator[tuple[list[bytes], int]]:
    """Lists of lines, with the bytes that each list took. An unfinished last line waits for later."""
    start: list[bytes] = []
    start_length = 0
    while chunk := _read_chunk(file):
        lines = io.BytesIO(chunk).readlines()
        rest = b"" if chunk.endswith(b"\n") else lines.pop()
        if lines:
            if start_length + len(lines[0]) > MAX_LINE_BYTES:
                lines[0] = b"too long\n"  # Its reader counts it as a bad line.
            elif start:
                lines[0] = b"".join([*start, lines[0]])
            yield lines, start_length + len(chunk) - len(rest)
            start, start_length = [], 0
        start_length += len(rest)
        if start_length <= MAX_LINE_BYTES:
            start.append(rest)


def _read_chunk(file: Any) -> bytes:
    try:
        chunk: bytes = file.read1(_CHUNK_BYTES)
    except EOFError:  # A compressed file that is still being written.
        return b""
    return chunk
