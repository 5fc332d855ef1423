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

_BY_MODEL = {"person_id", "device_id", "tool", "model"}
_BY_PROJECT = {"person_id", "device_id", "project", "project_path"}
# As the model `int_usage_sums` defines them, smallest first. A layer named for its period alone has all.
_NARROW_LAYERS: dict[tuple[str, Period], dict[str, set[str]]] = {
    ("usage_sums", "year"): {"year by model": _BY_MODEL, "year by project": _BY_PROJECT},
    ("usage_sums", "month"): {"month by model": _BY_MODEL, "month by project": _BY_PROJECT},
    ("usage_sums", "day"): {"day by model": {"tool", "model"}, "day by person": {"person_id"}},
}


class Span(NamedTuple):
    period: Period
    first_day: date
    last_day: date


def layer_with(mart: str, period: Period, columns: set[str]) -> str:
    narrow = _NARROW_LAYERS.get((mart, period), {})
    return next((layer for layer, kept in narrow.items() if columns <= kept), period)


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
