"""The routes that the apps' back ends call."""

from functools import cache
from typing import Annotated, Any, TypeVar
from uuid import UUID

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response

from tokenhouse_api.errors import Invalid, Problem, TooLarge
from tokenhouse_api.points import reading, wire
from tokenhouse_api.points.accounts import Close, Enter, Open
from tokenhouse_api.points.ledger import Command
from tokenhouse_api.points.openapi import described
from tokenhouse_api.points.refusals import no_run
from tokenhouse_api.points.runs import Finish, Record, Settle, Start
from tokenhouse_api.points.service import Service, authorized
from tokenhouse_api.web.direct import DirectRoute

T = TypeVar("T")
AUDIT_PAGE = 1000


router = APIRouter(prefix="/api/v1/points", tags=["Points"], route_class=DirectRoute)


class _UncheckedBatch(msgspec.Struct):
    runs: list[msgspec.Raw]


class _Named(wire.Wire):
    run_id: str


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def _decode(content: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        decoded: T = _decoder(shape).decode(content)  # type: ignore[arg-type]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Invalid(f"Check the body: {error}.") from None
    return decoded


def _run_id(request: Request) -> str:
    """A run's id may hold slashes."""
    try:
        run_id: str = msgspec.convert(request.path_params["runId"], wire.RunId)
    except msgspec.ValidationError:
        raise no_run() from None
    return run_id


def _reply(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _write(service: Service, command: Command) -> Response:
    (result,) = await service.writer.submit([command])
    if isinstance(result, Problem):
        raise result
    return _reply(result)


@router.post("/runs", **described(wire.Started, wire.NewRun))
async def start_run(request: Request) -> Response:
    """Hold the run's points. 402 if too few are available."""
    service = await authorized(request)
    return await _write(service, Start(_decode(await request.body(), wire.NewRun)))


@router.post("/runs/{runId:path}/usage", **described(wire.Recorded, wire.Usage, path="runId"))
async def record_usage(request: Request) -> Response:
    """Record one message's tokens and cost. After the run's outcome, this adds a correction row."""
    service = await authorized(request)
    return await _write(service, Record(_run_id(request), _decode(await request.body(), wire.Usage)))


@router.post("/runs/{runId:path}/finish", **described(wire.Settled, wire.Ending, path="runId"))
async def finish_run(request: Request) -> Response:
    """Give the run its outcome. Only success is charged: `points`, or else all that is held."""
    service = await authorized(request)
    return await _write(service, Finish(_run_id(request), _decode(await request.body(), wire.Ending)))


@router.post("/runs/batch", **described(wire.BatchResults, wire.Batch))
async def settle_runs(request: Request) -> Response:
    """Start, record and finish up to 500 runs. Each stands or falls alone, and has its own `status`."""
    service = await authorized(request)
    sent = _decode(await request.body(), _UncheckedBatch).runs
    if len(sent) > wire.MOST_RUNS_IN_BATCH:
        raise TooLarge(f"A batch holds at most {wire.MOST_RUNS_IN_BATCH} runs.")
    checked = [_checked(run) for run in sent]
    written = iter(await service.writer.submit([run for run in checked if isinstance(run, Settle)]))
    results = [next(written) if isinstance(run, Settle) else run for run in checked]
    for place, result in enumerate(results):
        if isinstance(result, Problem):
            results[place] = wire.Refused(_name_of(sent[place]), result.status, result.code, str(result))
    return _reply(wire.BatchResults(results))


def _checked(run: msgspec.Raw) -> Settle | Problem:
    try:
        return Settle(_decode(run, wire.WholeRun))
    except Invalid as refusal:
        return refusal


def _name_of(run: msgspec.Raw) -> str | None:
    try:
        return _decode(run, _Named).run_id
    except Invalid:
        return None


@router.post("/accounts", **described(wire.Opened, wire.NewAccount))
async def open_account(request: Request) -> Response:
    """Open an account, with the sign-up bonus unless its email has had one."""
    service = await authorized(request)
    return await _write(service, Open.of(service.settings, _decode(await request.body(), wire.NewAccount)))


@router.post("/accounts/{userId}/entries", **described(wire.Entered, wire.NewEntry, path="userId"))
async def add_entry(request: Request) -> Response:
    """Grant, sell, adjust or refund points. Only `adjust` takes a negative amount."""
    service = await authorized(request)
    return await _write(service, Enter(_user_id(request), _decode(await request.body(), wire.NewEntry)))


@router.get("/accounts/{userId}", **described(wire.Balance, path="userId"))
async def read_account(request: Request) -> Response:
    """The balance, the part of it that open runs hold, and the rest."""
    service = await authorized(request)
    return _reply(await service.database.run(reading.read_balance, _user_id(request)))


@router.delete("/accounts/{userId}", **described(wire.Balance, path="userId"))
async def delete_account(request: Request) -> Response:
    """Cancel the open runs, forfeit the balance and remove the business data. Audit rows stay."""
    service = await authorized(request)
    return await _write(service, Close(_user_id(request)))


def _user_id(request: Request) -> UUID:
    try:
        return msgspec.convert(request.path_params["userId"], UUID)
    except msgspec.ValidationError:
        raise Invalid("Check userId: it must be a UUID.") from None


@router.get("/audit", **described(wire.AuditPage))
async def read_audit(
    service: Annotated[Service, Depends(authorized)],
    user_id: Annotated[UUID, Query(alias="userId")],
    cursor: Annotated[UUID | None, Query(description="The `nextCursor` of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=AUDIT_PAGE)] = AUDIT_PAGE,
) -> Response:
    """An account's audit rows, oldest first, whether or not it has been deleted."""
    return _reply(await service.database.run(reading.audit_page, user_id, cursor, limit))
