"""The web service, put together from its subjects."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib import import_module, metadata

from fastapi import FastAPI

from tokenhouse_api.database import Database
from tokenhouse_api.instance import read_instance
from tokenhouse_api.ratelimit import RateLimiter
from tokenhouse_api.settings import Settings
from tokenhouse_api.web import problems
from tokenhouse_api.web.context import Context
from tokenhouse_api.web.guard import Guard

# Routes are tried in this order: the busiest first, and last the report site, which takes whatever
# is left under its address.
SUBJECTS = (
    *("events", "points", "web", "usage", "prices", "identity", "tokens", "devices", "privacy", "auditlog"),
    *("installers", "teams", "finance", "alerts", "cursor", "scim", "apidocs", "reports"),
)


def create_app(settings: Settings, marts_are_built: Callable[[], bool] = lambda: True) -> FastAPI:
    """The service for a database that `prepare` has brought up to date."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        database = Database(settings.database_url)
        instance = await database.run(read_instance)
        limiter = RateLimiter(settings.redis_url, instance.id)
        app.state.context = Context(
            settings, database, limiter, f"tokenhouse_{instance.id[:8]}", marts_are_built
        )
        try:
            yield
        finally:
            database.close()

    app = FastAPI(
        title="Tokenhouse",
        version=metadata.version("tokenhouse"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard)
    problems.install(app)
    for subject in SUBJECTS:
        app.include_router(import_module(f"tokenhouse_api.{subject}.routes").router)
    return app
