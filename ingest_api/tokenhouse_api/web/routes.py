"""Routes that belong to no subject: health, metrics and static files."""

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, RedirectResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tokenhouse_api.database import Connection
from tokenhouse_api.errors import N_, NotFound, WarehouseNotBuilt
from tokenhouse_api.identity.service_keys import check_service_key
from tokenhouse_api.web.context import Db, bearer_of, context_of
from tokenhouse_api.web.pages import STATIC

router = APIRouter(tags=["Service"])
STATIC_FILES = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.is_file()}


def _probe(db: Connection) -> None:
    db.execute("select 1")


@router.get("/healthz")
async def health(request: Request) -> dict[str, str]:
    """200 while ingestion and the JSON routes work."""
    context = context_of(request)
    await context.database.run(_probe)
    if not context.marts_are_built():
        raise WarehouseNotBuilt
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request, db: Db) -> Response:
    """Prometheus metrics of this process, for a service key of scope `metrics`."""
    check_service_key(db, bearer_of(request), "metrics")
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@router.get("/", include_in_schema=False)
async def front_door() -> RedirectResponse:
    return RedirectResponse("/me/ai-usage", 303)


@router.get("/static/{name:path}", include_in_schema=False)
async def static_file(name: str, v: str = "") -> FileResponse:
    if name not in STATIC_FILES:
        raise NotFound(N_("There is nothing at this address."))
    keep = "public, max-age=31536000, immutable" if v else "no-cache"
    return FileResponse(STATIC_FILES[name], headers={"Cache-Control": keep})
