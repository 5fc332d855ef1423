"""Sums of the live usage view: in all, by a dimension and over time."""

from collections.abc import Iterator
from datetime import date
from typing import Any, Literal, NamedTuple

from tokenhouse_api.usage.schemas import By, Grain, Point, Summary
from tokenhouse_api.usage.selection import Selection

Sort = Literal["cost", "tokens", "events", "name"]
Measure = Literal["cost", "tokens"]

MEASURES = tuple(Summary.model_fields)
_TREND_MEASURES = ("events", "total_tokens", "cost_usd", "unpriced_events")
_HAS_USAGE = "having sum(events) > 0"
_SORT_COLUMNS = {"cost": "cost_usd", "tokens": "total_tokens", "events": "events", "name": "lower(label)"}


class Dimension(NamedTuple):
    """SQL that groups `source` by `columns`, and then names each group `g`."""

    columns: str
    key: str
    label: str
    detail: str = "''"
    names: str = ""
    source: str = "selected"


_PEOPLE = "join app.people p on p.id = g.person_id"
_WITH_TEAMS = """(
    select s.*, m.team_id from selected s
    left join app.team_memberships m
        on m.person_id = s.person_id and s.day between m.first_day and coalesce(m.last_day, 'infinity')
) with_teams"""
DIMENSIONS: dict[By, Dimension] = {
    "user": Dimension("person_id", "g.person_id::text", "p.name", "p.email", _PEOPLE),
    "project": Dimension("project", "g.project", "g.project"),
    "tool": Dimension("tool", "g.tool", "g.tool"),
    "model": Dimension("model", "g.model", "g.model"),
    "team": Dimension(
        "team_id",
        "g.team_id::text",
        "coalesce(t.name, '')",
        "coalesce(t.cost_centre, '')",
        "left join app.teams t on t.id = g.team_id",
        _WITH_TEAMS,
    ),
    "path": Dimension("project, project_path, person_id", "g.project", "g.project_path", "p.email", _PEOPLE),
}


def _sums(measures: tuple[str, ...]) -> str:
    return ", ".join(
        f"coalesce(sum({name}), 0){'' if name == 'cost_usd' else '::bigint'} as {name}" for name in measures
    )


def summary(selection: Selection) -> Summary:
    (row,) = selection.sums("usage_sums", f"select {_sums(MEASURES)} from selected")
    return Summary.model_validate(row)


def first_and_last_day(selection: Selection) -> list[date]:
    """Empty if there is no usage."""
    (row,) = selection.sums(
        "usage_sums",
        f"select min(day), max(day) from (select day from selected group by day {_HAS_USAGE}) days",
        longest="day",
    )
    return [day for day in row if day]


def breakdown(
    selection: Selection,
    by: By,
    *,
    sort: Sort = "cost",
    descending: bool = True,
    limit: int | None = None,
    offset: int = 0,
) -> list[Any]:
    """Rows with the fields of a `Share`, and `total_items`. Here `q` looks only at the rows' own names."""
    columns, key, label, detail, names, source = DIMENSIONS[by]
    return selection.narrowed(q=None).sums(
        "usage_sums",
        f"""
        , parts as (
            -- Summing by device first leaves few rows to count people and devices in.
            select {columns}, person_id as user_id, device_id, {_sums(MEASURES)}
            from {source} group by {columns}, person_id, device_id {_HAS_USAGE}
        ), groups as (
            select {columns}, count(distinct user_id) as people, count(distinct device_id) as devices,
                {_sums(MEASURES)}
            from parts group by {columns}
        ), named as (
            select {key} as key, {label} as label, {detail} as detail, g.* from groups g {names}
        )
        select *, count(*) over () as total_items from named
        where strpos(lower(label), lower(%(sought)s)) > 0 or strpos(lower(detail), lower(%(sought)s)) > 0
            or (%(by_path)s and strpos(lower(key), lower(%(sought)s)) > 0)
        order by {_SORT_COLUMNS[sort]} {"desc" if descending else "asc"},
            total_tokens desc, label, detail, key
        limit %(limit)s offset %(offset)s
        """,
        [*columns.split(", "), "person_id", "device_id"],
        sought=selection.filters.q or "",
        by_path=by == "path",
        limit=limit,
        offset=offset,
    )


def person_by_project(selection: Selection) -> list[Any]:
    """A row for each person and project; two, if the person changed teams in between."""
    return selection.sums(
        "usage_sums",
        f"""
        select p.email, p.name, t.name as team, t.cost_centre, g.*
        from (
            select person_id, team_id, project, {_sums(MEASURES)}
            from {_WITH_TEAMS} group by person_id, team_id, project {_HAS_USAGE}
        ) g {_PEOPLE} left join app.teams t on t.id = g.team_id
        order by p.email, g.project, t.name
        """,
        ("team_id", "project"),
    )


def trend(selection: Selection, grain: Grain, by: By | None, top: int, measure: Measure) -> list[Point]:
    """Periods without usage are left out. Series beyond the `top` largest by `measure` become one."""
    series = _largest_series(selection, by, top, measure) if by else []
    columns, *_, source = DIMENSIONS[by] if by else Dimension("", "", "")
    tests = (
        f"when {' and '.join(_matches(columns, rank, row))} then {rank}" for rank, row in enumerate(series, 1)
    )
    rank = f"case {' '.join(tests)} else {top + 1} end" if series else "1"
    rows = selection.sums(
        "usage_sums",
        f"""
        select date_trunc(%(grain)s, day::timestamp)::date as period, rank, {_sums(_TREND_MEASURES)}
        from (select day, {rank} as rank, {_sums(_TREND_MEASURES)} from {source} group by 1, 2) days
        group by 1, 2 {_HAS_USAGE} order by 1, 2
        """,
        columns.split(", ") if by else (),
        "month" if grain == "month" else "day",
        grain=grain,
        **{
            f"{name}_{rank}": value
            for rank, row in enumerate(series, 1)
            for name, value in row._asdict().items()
        },
    )
    names = {rank: {"key": row.key, "label": row.label} for rank, row in enumerate(series, 1)}
    return [Point(**row._asdict(), **names.get(row.rank, {"key": None, "label": ""})) for row in rows]


def _largest_series(selection: Selection, by: By, top: int, measure: Measure) -> list[Any]:
    columns, key, label, _, names, source = DIMENSIONS[by]
    order = f"order by weight desc, {columns}"
    return selection.sums(
        "usage_sums",
        f"""
        select {key} as key, {label} as label, {columns} from (
            select {columns}, sum({_SORT_COLUMNS[measure]}) as weight from {source}
            group by {columns} {_HAS_USAGE} {order} limit %(top)s
        ) g {names} {order}
        """,
        columns.split(", "),
        top=top,
    )


def _matches(columns: str, rank: int, series: Any) -> Iterator[str]:
    for name in columns.split(", "):
        yield f"{name} is null" if getattr(series, name) is None else f"{name} = %({name}_{rank})s"
