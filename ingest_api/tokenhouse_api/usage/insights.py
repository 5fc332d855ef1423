"""The six insights and the cache. Of all this, archived days keep only the cache figures."""

from collections import Counter
from typing import Any

from tokenhouse_api.usage.schemas import (
    BranchSpend,
    CacheUse,
    Count,
    Gaps,
    SessionShapes,
    Spend,
)
from tokenhouse_api.usage.selection import Selection

TOP_BRANCHES = 20
TOP_NAMES = 200
# Session lengths and gaps say how someone spends their day, so others see them only for a group this large.
SMALLEST_GROUP = 3

_SPEND = "sum(events)::bigint as events, sum(total_tokens)::bigint as total_tokens, sum(cost_usd) as cost_usd"


def tool_calls(selection: Selection) -> list[Count]:
    return _most_frequent(selection, "tool_calls_sums", "tool_name", "calls")


def stop_reasons(selection: Selection) -> list[Count]:
    return _most_frequent(selection, "stop_reasons_sums", "stop_reason", "events")


def service_tiers(selection: Selection) -> list[Spend]:
    selection.refuse("project", "model", "q")
    rows = selection.sums(
        "service_tiers_sums",
        f"""
        select service_tier as label, {_SPEND} from selected
        group by 1 having sum(events) > 0 order by cost_usd desc, 1 limit %(top)s
        """,
        top=TOP_NAMES,
    )
    return [Spend.model_validate(row) for row in rows]


def branches(selection: Selection) -> list[BranchSpend]:
    selection.refuse("model", "q")
    rows = selection.sums(
        "branches_sums",
        f"""
        select project, git_branch as label, {_SPEND} from selected
        group by 1, 2 having sum(events) > 0 order by cost_usd desc, 1, 2 limit %(top)s
        """,
        top=TOP_BRANCHES,
    )
    return [BranchSpend.model_validate(row) for row in rows]


def session_shapes(selection: Selection) -> SessionShapes:
    # Whole sessions are live but slow to sum over many people, so a group's come from the last refresh.
    selection.refuse("project", "model", "q")
    buckets = "length_order, length_bucket, turns_order, turns_bucket"
    if selection.scope.kind == "me":
        rows = selection.rows(
            "sessions", f"select {buckets}, count(*) as amount from selected group by {buckets}"
        )
    elif (of_a_group := _of_a_group(selection, "session_lengths_sums", buckets, "sessions")) is None:
        return SessionShapes(withheld=True)
    else:
        rows = of_a_group
    return SessionShapes(lengths=_histogram(rows, "length"), turns=_histogram(rows, "turns"))


def turn_gaps(selection: Selection) -> Gaps:
    selection.refuse("project", "model", "q")
    rows = _of_a_group(selection, "turn_gaps_sums", "gap_order, gap_bucket", "gaps")
    return Gaps(withheld=True) if rows is None else Gaps(items=_histogram(rows, "gap"))


def cache_use(selection: Selection) -> CacheUse:
    (row,) = selection.sums(
        "usage_sums",
        """
        select coalesce(sum(cache_savings_usd), 0) as savings_usd,
            (sum(cache_read_tokens) / nullif(sum(total_tokens - output_tokens), 0))::float as hit_rate
        from selected
        """,
    )
    return CacheUse.model_validate(row)


def _most_frequent(selection: Selection, mart: str, label: str, count: str) -> list[Count]:
    selection.refuse("project", "model", "q")
    rows = selection.sums(
        mart,
        f"""
        select {label}, sum({count})::bigint from selected
        group by 1 having sum({count}) > 0 order by 2 desc, 1 limit %(top)s
        """,
        top=TOP_NAMES,
    )
    return [Count(label=label, count=count) for label, count in rows]


def _of_a_group(selection: Selection, mart: str, buckets: str, count: str) -> list[Any] | None:
    """Counts by bucket, or None if they would tell the viewer about a colleague."""
    rows = selection.sums(
        mart,
        f"""
        select person_id, {buckets}, sum({count})::bigint as amount from selected
        group by grouping sets ((person_id), ({buckets})) having sum({count}) > 0
        """,
    )
    others = {row.person_id for row in rows} - {None, selection.scope.viewer_id}
    return None if 0 < len(others) < SMALLEST_GROUP else [row for row in rows if row.person_id is None]


def _histogram(rows: list[Any], kind: str) -> list[Count]:
    counts: Counter[tuple[int, str]] = Counter()
    for row in rows:
        counts[getattr(row, f"{kind}_order"), getattr(row, f"{kind}_bucket")] += row.amount
    return [Count(label=label, count=count) for (_, label), count in sorted(counts.items())]
