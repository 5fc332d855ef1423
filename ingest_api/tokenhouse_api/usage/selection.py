"""A scope narrowed by dates and filters, and the one place where it becomes SQL."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Self

import msgspec
import psycopg
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from ffctk.event import MAX_NAME_LENGTH, MAX_PATH_LENGTH
from tokenhouse_api.database import Connection
from tokenhouse_api.errors import N_, Invalid, WarehouseNotBuilt
from tokenhouse_api.usage.layers import Period, cover, layer_with
from tokenhouse_api.usage.scope import Scope

RowId = Annotated[int, Field(ge=1, lt=2**31)]


class Parameters(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: dict[str, object]) -> dict[str, object]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value != ""}


class Filters(Parameters):
    first_day: date | None = Field(None, alias="from", description="Inclusive, in the company's time zone")
    last_day: date | None = Field(None, alias="to", description="Inclusive, in the company's time zone")
    user_id: RowId | None = None
    team_id: RowId | None = Field(None, description="Members' days count while they were in the team")
    project: str | None = Field(None, max_length=MAX_PATH_LENGTH, description="A repository, else a path")
    tool: str | None = Field(None, max_length=MAX_NAME_LENGTH)
    model: str | None = Field(None, max_length=MAX_NAME_LENGTH)
    q: str | None = Field(None, max_length=MAX_PATH_LENGTH, description="Part of a name, in any letter case")

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise Invalid(N_("The first day is after the last."), code="dates_reversed")
        return self


_IN_TEAM = """
    u.person_id = any(%({0}_members)s::integer[])
    and exists (
        select from app.team_memberships m
        where m.team_id = %({0})s and m.person_id = u.person_id
            and u.day between m.first_day and coalesce(m.last_day, 'infinity')
    )
"""
_IS_SOUGHT = """(
    u.person_id = any(array(
        select id from app.people
        where strpos(lower(name), lower(%(q)s)) > 0 or strpos(email, lower(%(q)s)) > 0
    ))
    or strpos(lower(u.project), lower(%(q)s)) > 0
    or strpos(lower(u.tool), lower(%(q)s)) > 0
    or strpos(lower(u.model), lower(%(q)s)) > 0
)"""
_CONDITIONS = {
    "own_id": "u.person_id = %(own_id)s",
    "own_team_id": _IN_TEAM.format("own_team_id"),
    "first_day": "u.day >= %(first_day)s",
    "last_day": "u.day <= %(last_day)s",
    "user_id": "u.person_id = %(user_id)s",
    "team_id": _IN_TEAM.format("team_id"),
    "project": "u.project = %(project)s",
    "tool": "u.tool = %(tool)s",
    "model": "u.model = %(model)s",
    "q": _IS_SOUGHT,
}
_COLUMNS_READ = {
    **dict.fromkeys(("own_id", "user_id"), ("person_id",)),
    **dict.fromkeys(("own_team_id", "team_id"), ("team_id",)),
    **{name: (name,) for name in ("project", "tool", "model")},
    "q": ("person_id", "project", "tool", "model"),
}
_OF_PEOPLE = {
    **{name: _CONDITIONS[name] for name in ("own_id", "user_id")},
    **{team: f"u.person_id = any(%({team}_members)s::integer[])" for team in ("own_team_id", "team_id")},
}
# What must hold of a whole session if any of its days is selected.
_OF_WHOLE_SESSIONS = _OF_PEOPLE | {
    "tool": _CONDITIONS["tool"],
    "first_day": "u.last_day >= %(first_day)s",
    "last_day": "u.first_day <= %(last_day)s",
}
# Someone who changed teams needs shorter periods around that day.
_MOVERS_APART = """
    and person_id <> all(%(movers)s::integer[])
    union all
    select part.* from jsonb_array_elements(%(movers_parts)s::jsonb) as span
    cross join lateral (
        select * from sums.{mart}
        where layer <> 'change' and person_id = (span->0)::integer and layer = span->>1
            and day between (span->>2)::date and (span->>3)::date
        offset 0
    ) as part
"""


@dataclass(frozen=True)
class Selection:
    """A filter can only narrow the scope: asking for someone outside it selects nothing."""

    db: Connection
    scope: Scope
    filters: Filters

    def narrowed(self, **changes: object) -> "Selection":
        return replace(self, filters=self.filters.model_copy(update=changes))

    def rows(self, mart: str, query: str, /, **values: object) -> list[Any]:
        """Run `query`, in which `selected` stands for the selected rows of `mart`.

        A query with steps of its own starts with a comma, as it continues a `with` list.
        """
        return self._run(f"marts.{mart}", query, values)

    def sums(
        self,
        mart: str,
        query: str,
        /,
        columns: Iterable[str] = (),
        longest: Period = "year",
        **values: object,
    ) -> list[Any]:
        """As `rows`, for a query that only adds up, and names only `columns` (or `team_id`) beside `day`.

        A row can stand for a whole period, up to the `longest`, or take back another. So a group whose
        count comes to zero does not exist, and the query must leave it out.
        """
        needed = {*columns, *(column for name in self._given() for column in _COLUMNS_READ.get(name, ()))}
        days = self.filters.first_day or date.min, self.filters.last_day or date.max
        cuts = self._team_changes(*days) if "team_id" in needed and longest != "day" else {}
        needed = {"person_id" if column == "team_id" else column for column in needed}
        spans = " or ".join(
            f"layer = '{layer_with(mart, period, needed)}' and day between '{first_day}' and '{last_day}'"
            for period, first_day, last_day in cover(*days, longest)
        )
        source = f"select * from sums.{mart} where layer = 'change' or ({spans})"
        if cuts:
            source += _MOVERS_APART.format(mart=mart)
            parts = [
                (person_id, layer_with(mart, span.period, needed), span.first_day, span.last_day)
                for person_id, own_cuts in cuts.items()
                for span in cover(*days, longest, own_cuts)
            ]
            values |= {"movers": list(cuts), "movers_parts": msgspec.json.encode(parts).decode()}
        return self._run(f"({source})", query, values)

    def ceilings(self, most: int) -> list[Any]:
        """The sessions that may be selected, by what they can have cost at most, dearest first."""
        given = self._given()
        conditions = [condition for name, condition in _OF_WHOLE_SESSIONS.items() if name in given]
        query = f"""
            select person_id, session_id, cost_usd from sums.session_ceilings u
            where {" and ".join(conditions) or "true"} order by cost_usd desc limit %(most)s
        """
        return self._fetch(query, given | {"most": most})

    def _run(self, source: str, query: str, values: dict[str, object]) -> list[Any]:
        given = self._given()
        conditions = [condition for name, condition in _CONDITIONS.items() if name in given]
        selected = f"select * from {source} u where {' and '.join(conditions) or 'true'}"
        return self._fetch(f"with selected as not materialized ({selected}) {query}", given | values)

    def _fetch(self, statement: str, values: dict[str, object]) -> list[Any]:
        try:
            # The best plan depends on the dates, so none is kept.
            return self.db.execute(statement, values, prepare=False).fetchall()
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            raise WarehouseNotBuilt from None

    def _given(self) -> dict[str, object]:
        values = {name: getattr(self.filters, name) for name in Filters.model_fields}
        values["own_id"] = self.scope.viewer_id if self.scope.kind == "me" else None
        values["own_team_id"] = self.scope.team_id
        return {name: value for name, value in (values | self._members).items() if value is not None}

    @cached_property
    def _members(self) -> dict[str, list[int]]:
        """Everybody who was ever in the teams. Only a constant list lets live views skip others' days."""
        query = "select distinct person_id from app.team_memberships where team_id = %s"
        return {
            f"{name}_members": [row.person_id for row in self.db.execute(query, (team_id,))]
            for name, team_id in (("team_id", self.filters.team_id), ("own_team_id", self.scope.team_id))
            if team_id
        }

    def _team_changes(self, first_day: date, last_day: date) -> dict[int, list[date]]:
        """The days on which people joined or left a team, where they have usage on both sides."""
        given = self._given()
        of_people = [condition for name, condition in _OF_PEOPLE.items() if name in given]
        rows = self.db.execute(
            f"""
            select u.person_id, array_agg(cut) as cuts
            from app.team_memberships u, unnest(array[u.first_day, u.last_day + 1]) as cut
            where {" and ".join(of_people) or "true"} and cut > %(after)s and cut <= %(until)s
                and cut > (select min(day) from raw.day_versions where person_id = u.person_id)
                and cut <= (select max(day) from raw.day_versions where person_id = u.person_id)
            group by u.person_id
            """,
            given | {"after": first_day, "until": last_day},
            prepare=False,
        )
        return dict(rows.fetchall())

    def refuse(self, *names: str) -> None:
        """For marts without these columns: ignoring a filter would give a wrong figure."""
        for name in names:
            if getattr(self.filters, name) is not None:
                alias = Filters.model_fields[name].alias
                raise Invalid(
                    N_("This cannot be filtered by %(name)s."), code="unsupported_filter", name=alias
                )
