"""Connections to PostgreSQL. Whoever opens a transaction owns it; nothing that it calls can commit it."""

import asyncio
import select
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import anyio
import psycopg
from psycopg.abc import Params, QueryNoTemplate
from psycopg.rows import namedtuple_row
from psycopg_pool import ConnectionPool

P = ParamSpec("P")
T = TypeVar("T")

Connection = psycopg.Connection[Any]
POOL_SIZE = 12

# Compiling a query costs more than any of ours takes to run.
SESSION_OPTIONS = "-c timezone=UTC -c jit=off"


def _arguments(role: str | None = None) -> dict[str, Any]:
    return {
        "autocommit": True,
        "row_factory": namedtuple_row,
        "connect_timeout": 5,
        "client_encoding": "utf8",
        "options": SESSION_OPTIONS + (f" -c role={role}" if role else ""),
    }


def connect(url: str) -> Connection:
    """A connection in autocommit mode whose rows are named tuples."""
    return psycopg.connect(url, **_arguments())


def one(db: Connection, query: QueryNoTemplate, params: Params | None = None) -> Any:
    """The row of a query that always has one."""
    (row,) = db.execute(query, params).fetchall()
    return row


def scalar(db: Connection, query: QueryNoTemplate, params: Params | None = None) -> Any:
    """The first value of the first row, or None if there is no row."""
    row = db.execute(query, params).fetchone()
    return None if row is None else row[0]


def role_name(db: Connection, kind: Literal["analyst", "points"]) -> str:
    """Roles belong to the whole server, so each database names its own."""
    return f"{db.info.dbname}_{kind}"


class Database:
    """The web service's pool. It fails within seconds while PostgreSQL is away, and recovers by itself."""

    def __init__(self, url: str, role: str | None = None) -> None:
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            kwargs=_arguments(role),
            min_size=1,
            max_size=POOL_SIZE,
            timeout=2,
            reconnect_timeout=2,
            check=self._check,
            open=True,
        )
        # Requests queue here, not in the pool: threads that waited for a connection would starve
        # the requests that hold one.
        self._slots = asyncio.Semaphore(POOL_SIZE)

    def _check(self, db: Connection) -> None:
        # A server that has gone leaves its last words, or the end of the stream, in the socket.
        idle = select.poll()
        idle.register(db, select.POLLIN)
        try:
            if idle.poll(0):
                ConnectionPool.check_connection(db)
        except psycopg.OperationalError:
            self._pool.drain()  # one dead connection means a restart, so the rest are dead too
            raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._pool.connection() as db, db.transaction():
            yield db

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(10):
                await self._slots.acquire()
        except TimeoutError:
            raise psycopg.OperationalError("every database connection is busy") from None
        try:
            yield
        finally:
            self._slots.release()

    async def run(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` in a thread and in one transaction, committed on return."""

        def in_transaction(db: Connection) -> T:
            with db.transaction():
                return work(db, *args, **kwargs)

        return await self.run_in_autocommit(in_transaction)

    async def run_in_autocommit(self, work: Callable[[Connection], T]) -> T:
        """For work that mostly reads, and opens a transaction itself when it writes."""

        def connected() -> T:
            with self._pool.connection() as db:
                return work(db)

        async with self.slot():
            return await anyio.to_thread.run_sync(connected)

    def close(self) -> None:
        self._pool.close()
