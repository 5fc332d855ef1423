"""The costliest sessions. A session can span days, and is ranked by what it cost within the selected ones."""

from typing import Any

from tokenhouse_api.usage.schemas import CostlySession
from tokenhouse_api.usage.selection import Selection

CANDIDATES_PER_PLACE = 4


def costliest_sessions(selection: Selection, limit: int) -> list[CostlySession]:
    """Summing every session is slow, so those that cost most in all are tried first.

    If one that was left out could still have cost more, as under a narrow filter, all are summed after all.
    """
    most = limit * CANDIDATES_PER_PLACE
    dearest = selection.ceilings(most)
    found = _rank(selection, dearest, limit)
    if len(dearest) < most or (len(found) == limit and found[-1].cost_usd > dearest[-1].cost_usd):
        return found
    costliest = selection.rows(
        "sessions_daily",
        """
        select person_id, session_id from selected group by person_id, tool, session_id
        order by sum(cost_usd) desc, person_id, tool, session_id limit %(limit)s
        """,
        limit=limit,
    )
    return _rank(selection, costliest, limit)


def _rank(selection: Selection, candidates: list[Any], limit: int) -> list[CostlySession]:
    rows = selection.rows(
        "sessions_daily",
        """
        , costliest as (
            select person_id, tool, session_id, min(day) as first_day, max(day) as last_day,
                (array_agg(project order by cost_usd desc, day))[1] as project,
                (array_agg(model order by cost_usd desc, day))[1] as model,
                sum(cost_usd) as cost_usd, sum(total_tokens)::bigint as total_tokens,
                sum(unpriced_events)::bigint as unpriced_events,
                min(started_at) filter (where person_id = %(viewer_id)s) as started_at,
                max(ended_at) filter (where person_id = %(viewer_id)s) as ended_at,
                (sum(turns) filter (where person_id = %(viewer_id)s))::bigint as turns
            from selected
            where person_id = any(%(people)s::integer[]) and session_id = any(%(sessions)s::text[])
            group by person_id, tool, session_id
            order by cost_usd desc, person_id, tool, session_id limit %(limit)s
        )
        select c.*, c.person_id as user_id, p.name from costliest c join app.people p on p.id = c.person_id
        order by c.cost_usd desc, c.person_id, c.tool, c.session_id
        """,
        limit=limit,
        people=sorted({row.person_id for row in candidates}),
        sessions=[row.session_id for row in candidates],
        viewer_id=selection.scope.viewer_id,
    )
    return [CostlySession.model_validate(row) for row in rows]
