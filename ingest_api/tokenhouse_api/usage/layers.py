"""Which layers of the warehouse's sums cover a range of days with the fewest rows.

Each layer holds the whole history once, by year, month or day, and some of them leave columns out.
"""

from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

Period = Literal["year", "month", "day"]
PERIODS: tuple[Period, ...] = ("year", "month", "day")
_DAY = timedelta(days=1)

_BY = {
    "model": {"person_id", "device_id", "tool", "model"},
    "project": {"person_id", "device_id", "project", "project_path"},
}
# The layers that `int_usage_sums` defines, smallest first. One named for its period alone has every column.
_NARROW_USAGE = {
    "day by model alone": {"tool", "model"},
    "day by person alone": {"person_id"},
    **{f"{period} by {name}": kept for period in PERIODS for name, kept in _BY.items()},
}


class Span(NamedTuple):
    period: Period
    first_day: date
    last_day: date


def layer_with(mart: str, period: Period, columns: set[str]) -> str:
    narrow = _NARROW_USAGE if mart == "usage_sums" else {}
    return next(
        (name for name, kept in narrow.items() if name.startswith(period) and columns <= kept), period
    )


def cover(first_day: date, last_day: date, longest: Period, cuts: Sequence[date] = ()) -> list[Span]:
    """Runs of whole periods that hold each day once. No period holds both a cut and the day before it."""
    starts = [first_day, *sorted({cut for cut in cuts if first_day < cut <= last_day})]
    stretches = [
        *((start, following - _DAY) for start, following in pairwise(starts)),
        (starts[-1], last_day),
    ]
    periods = PERIODS[PERIODS.index(longest) :]
    return [span for stretch in stretches for span in _cover(*stretch, periods)]


def _cover(first_day: date, last_day: date, periods: Sequence[Period]) -> Iterator[Span]:
    period, shorter = periods[0], periods[1:]
    (head_start, head_end), (tail_start, tail_end) = _around(first_day, period), _around(last_day, period)
    has_head, has_tail = head_start < first_day, last_day < tail_end
    if (has_head or has_tail) and head_start == tail_start:
        yield from _cover(first_day, last_day, shorter)
        return
    if has_head:
        yield from _cover(first_day, head_end, shorter)
        first_day = head_end + _DAY
    if has_tail:
        yield from _cover(tail_start, last_day, shorter)
        last_day = tail_start - _DAY
    if first_day <= last_day:
        yield Span(period, first_day, last_day)


def _around(day: date, period: Period) -> tuple[date, date]:
    if period == "year":
        return day.replace(month=1, day=1), day.replace(month=12, day=31)
    if period == "month":
        return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
    return day, day
