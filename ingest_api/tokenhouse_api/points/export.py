"""Points and what they cost, as CSV for finance."""

from datetime import date
from typing import Annotated, Literal

import psycopg
from fastapi import APIRouter, Query

from tokenhouse_api import audit
from tokenhouse_api.csv_export import CsvResponse, csv_response
from tokenhouse_api.errors import N_, Invalid, WarehouseNotBuilt
from tokenhouse_api.identity.access import Finance
from tokenhouse_api.instance import read_instance
from tokenhouse_api.web.context import Db

router = APIRouter(tags=["Points"])

MARTS = {"day": ("points_daily", "day"), "model": ("points_cost_daily", "day, model, billed_to")}
Day = date | Literal[""]  # a form sends its empty fields too


@router.get("/api/v1/ai-usage/points.csv", response_class=CsvResponse)
def export_points(
    db: Db,
    viewer: Finance,
    first: Annotated[Day, Query(alias="from")] = "",
    last: Annotated[Day, Query(alias="to")] = "",
    by: Literal["day", "model"] = "day",
) -> CsvResponse:
    """A row for each day, or for each day, model and payer. The dates are inclusive."""
    if first and last and first > last:
        raise Invalid(N_("The first day is after the last."), code="dates_reversed")
    mart, order = MARTS[by]
    try:
        rows = db.execute(
            f"select *, %s::text as timezone from marts.{mart} where day between %s and %s order by {order}",
            (read_instance(db).zone.key, first or date.min, last or date.max),
            prepare=False,
        )
    except psycopg.errors.UndefinedTable:
        raise WarehouseNotBuilt from None
    audit.record(
        db, "points.export", actor_id=viewer.id, by=by, first_day=first or None, last_day=last or None
    )
    header = [column.name for column in rows.description or ()]
    return csv_response(f"points-by-{by}-{first or 'start'}-to-{last or 'today'}.csv", header, rows)
