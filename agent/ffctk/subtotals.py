"""A page's totals and cost, by local day and model."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from operator import add, attrgetter
from typing import NamedTuple

from ffctk.pricing import Pricer, Tariff
from ffctk.record import Record, Run

# What has one price: a local day, a model and a tariff.
_Kind = tuple[str, str, Tariff | None]
# Events; input and output; cache writes, those of them that last an hour, and cache reads.
_Counts = tuple[int, int, int, int, int, int]
_amounts = attrgetter("ts", "input_tokens", "output_tokens", "cache_creation_tokens", "cache_read_tokens")


class Subtotal(NamedTuple):
    day: str
    model: str
    events: int
    input_tokens: int
    output_tokens: int
    cache_creation_tokens: int
    cache_read_tokens: int
    cost_usd: str | None


class Adder:
    def __init__(self, pricer: Pricer) -> None:
        self._tariff = pricer.tariff
        self._day: tuple[str, datetime, datetime] | None = None

    def of_records(self, records: Iterable[Record]) -> list[Subtotal]:
        return _priced(self._count_records(records))

    def of_runs(self, runs: list[Run]) -> list[Subtotal]:
        return _priced(self._count_runs(runs))

    def _count_records(self, records: Iterable[Record]) -> Iterator[tuple[_Kind, _Counts]]:
        for record in records:
            ts, plain, output, written, read = _amounts(record)
            if (prompt := plain + written + read) or output:
                counts = 1, plain, output, written, record.cache_creation_1h_tokens, read
                yield self._kind(record, ts, prompt), counts

    def _count_runs(self, runs: list[Run]) -> Iterator[tuple[_Kind, _Counts]]:
        for run in runs:
            amounts = list(map(_amounts, run.responses))
            times, plain, output, written, read = zip(*amounts, strict=True)
            prompts = list(map(add, plain, map(add, written, read)))
            extremes = [
                (ts, prompt) for ts in (min(times), max(times)) for prompt in (min(prompts), max(prompts))
            ]
            first, *others = (self._kind(run.shared, ts, prompt) for ts, prompt in extremes)
            if others.count(first) == len(others):
                yield first, (len(times), sum(plain), sum(output), sum(written), 0, sum(read))
                continue
            for prompt, (ts, *counts) in zip(prompts, amounts, strict=True):
                yield self._kind(run.shared, ts, prompt), (1, counts[0], counts[1], counts[2], 0, counts[3])

    def _kind(self, record: Record, ts: datetime, prompt: int) -> _Kind:
        day, model = self._day, record.model
        if day is None or not day[1] <= ts < day[2]:
            day = self._day = _local_day(ts)
        return (
            day[0],
            model,
            self._tariff(model, record.speed, record.service_tier, record.inference_geo, ts, prompt),
        )


def _priced(counted: Iterable[tuple[_Kind, _Counts]]) -> list[Subtotal]:
    by_kind: dict[_Kind, list[_Counts]] = {}
    for kind, counts in counted:
        by_kind.setdefault(kind, []).append(counts)
    subtotals = []
    for (day, model, tariff), rows in by_kind.items():
        events, plain, output, written, written_1h, read = map(sum, zip(*rows, strict=True))
        cost = str(tariff.price(plain, output, written, written_1h, read).cost_usd) if tariff else None
        subtotals.append(Subtotal(day, model, events, plain, output, written, read, cost))
    return subtotals


def _local_day(ts: datetime) -> tuple[str, datetime, datetime]:
    """The local date, and when it starts and ends, in the zone of `ts` because that compares fastest."""
    try:
        day = ts.astimezone().date()
        midnight = datetime.combine(day, datetime.min.time())
        start, end = midnight.astimezone(ts.tzinfo), (midnight + timedelta(days=1)).astimezone(ts.tzinfo)
    except (OverflowError, OSError, ValueError):  # A wrong clock, beyond what the system's calendar covers.
        return ts.date().isoformat(), ts, ts
    return day.isoformat(), start, end
