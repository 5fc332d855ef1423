"""A company in which things happen, and the totals that should result, summed without SQL."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from ffctk.event import merge
from ffctk.pricing import Rates
from tests.support.events import new_device, new_event, store
from tests.support.web import new_person
from tokenhouse_api.events.held import release
from tokenhouse_api.events.store import erase_person
from tokenhouse_api.prices.cards import add_override
from tokenhouse_api.prices.overrides import PriceOverride
from tokenhouse_api.prices.repricing import reprice
from tokenhouse_ops.warehouse.archive import archive_days

ZONE = "America/New_York"
# Two month ends, each with a change of the clocks close behind it.
DAYS = [
    *(date(2024, 2, 29), date(2024, 3, 1), date(2024, 3, 10), date(2024, 3, 11)),
    *(date(2024, 10, 31), date(2024, 11, 1), date(2024, 11, 3), date(2024, 11, 4)),
]
# Midnight in New York is at 04:00 or 05:00 UTC.
INSTANTS = [
    datetime(day.year, day.month, day.day, 4, tzinfo=UTC) + timedelta(seconds=seconds)
    for day in DAYS
    for seconds in (-1, 0, 3599, 3600, 3640)
]
MODELS = ("synthetic-large", "synthetic-small")
PEOPLE = 3


class Company:
    def __init__(self, db):
        self.db = db
        self.people = [new_person(db) for _ in range(PEOPLE)]
        self.devices = [new_device(db, person) for person in self.people]
        self.stored, self.held, self.retired, self.prices = {}, {}, set(), {}
        self.archived = []

    def upload(self, who, number, ts, output, model, estimate, too_old):
        """Sending a number again grows its event, or moves it to an earlier day."""
        event = new_event(
            raw_message_id=f"{who}-{number}",
            ts=ts,
            output_tokens=output,
            model=model,
            estimated_cost_usd=estimate,
            session_id=f"session-{number % 2}",
            repository="example.com/acme/app" if number % 3 else None,
            git_branch="main" if number % 2 else None,
            tool_names=("Bash", "Read", "Bash")[: number % 4],
            tool_use_count=number % 4,
            sidechain=number == 5,
        )
        store(self.db, self.people[who], [event], max_age_days=1 if too_old else 36500)
        key = (who, number)
        event = merge(self.held.pop(key), event) if key in self.held else event
        if key in self.stored:
            self.stored[key] = merge(self.stored[key], event)
        elif key not in self.retired:
            (self.held if too_old else self.stored)[key] = event

    def release(self, who):
        with self.db.transaction():
            release(self.db, self.people[who].id, "too_old", None)
        self.stored |= {key: self.held.pop(key) for key in list(self.held) if key[0] == who}

    def reprice(self, model, rate, since):
        with self.db.transaction():
            add_override(self.db, PriceOverride(model, Rates(*[Decimal(rate)] * 5), since))
        reprice(self.db)
        self.prices.setdefault(model, {})[since or date.min] = Decimal(rate)

    def erase(self, who):
        with self.db.transaction():
            erase_person(self.db, self.people[who].id)
        for events in (self.stored, self.held):
            for key in [key for key in events if key[0] == who]:
                self.retired.add(key)
                del events[key]
        self.archived = [line for line in self.archived if line[0][0] != self.people[who].id]

    def archive(self, before):
        archive_days(self.db, before, batch_events=2)
        for key in [key for key, event in self.stored.items() if day_of(event) < before]:
            self.archived.append(self._line(key[0], self.stored.pop(key)))
            self.retired.add(key)

    def _line(self, who, event):
        dated = self.prices.get(event.model, {})
        since = max((since for since in dated if since <= event.ts.date()), default=None)
        cost = dated[since] * event.total_tokens / 10**6 if since else event.estimated_cost_usd
        key = (self.people[who].id, day_of(event), event.model, event.repository or event.project_path)
        return key, (1, event.total_tokens, cost or 0, cost is None)

    def assert_marts_are_right(self):
        usage = defaultdict(lambda: (0, 0, 0, 0))
        for key, amounts in self.archived + [self._line(key[0], each) for key, each in self.stored.items()]:
            usage[key] = tuple(a + b for a, b in zip(usage[key], amounts, strict=True))
        rows = self.db.execute("""
            select person_id, day, model, project, sum(events) as events, sum(total_tokens) as tokens,
                sum(cost_usd) as cost, sum(unpriced_events) as unpriced
            from marts.usage_daily group by 1, 2, 3, 4
        """)
        assert {row[:4]: row[4:] for row in rows} == usage

        by_month = Counter()
        for (person_id, day, model, _), (_, tokens, _, _) in usage.items():
            by_month[person_id, day.month, model] += tokens
        rows = self.db.execute("""
            select person_id, extract(month from day), model, sum(total_tokens) from sums.usage_sums
            where layer in ('month by model', 'change') group by 1, 2, 3 having sum(events) <> 0
        """)
        assert {row[:3]: row[3] for row in rows} == by_month

        calls, sessions = Counter(), Counter()
        for (who, _), event in self.stored.items():
            calls.update((self.people[who].id, day_of(event), name) for name in event.tool_names)
            sessions[self.people[who].id, event.session_id] += not event.sidechain
        rows = self.db.execute("select person_id, day, tool_name, calls from marts.tool_calls_daily")
        assert sorted(rows) == sorted((*key, count) for key, count in calls.items())
        rows = self.db.execute("select person_id, session_id, turns from marts.sessions")
        assert sorted(rows) == sorted((*key, turns) for key, turns in sessions.items())


def day_of(event):
    return event.ts.astimezone(ZoneInfo(ZONE)).date()
