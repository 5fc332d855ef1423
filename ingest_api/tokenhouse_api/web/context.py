"""What a request can reach: the settings, the database and the rate limiter."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import contextmanager_in_threadpool

from tokenhouse_api.database import Connection, Database
from tokenhouse_api.ratelimit import RateLimiter
from tokenhouse_api.settings import Settings


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    limiter: RateLimiter
    # Browsers share cookies between the ports of a host, so each instance names its own.
    session_cookie: str
    marts_are_built: Callable[[], bool]


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


def site_url(request: Request) -> str:
    """This site's address as its users type it, with no slash at the end."""
    return context_of(request).settings.public_url or f"{request.url.scheme}://{request.url.netloc}"


def bearer_of(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


async def _transaction(request: Request) -> AsyncIterator[Connection]:
    database = context_of(request).database
    async with database.slot(), contextmanager_in_threadpool(database.transaction()) as db:
        request.state.db = db
        try:
            yield db
        finally:
            del request.state.db


# One transaction for the request. The scope makes it commit before the reply is sent.
Db = Annotated[Connection, Depends(_transaction, scope="function")]
