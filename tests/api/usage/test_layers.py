"""Answers from the sums equal those from the events, whatever the range, the filters and what is pending."""

import random
from collections import Counter
from datetime import date, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tests.api.usage.helpers import event_on, get, new_team
from tests.support.events import store
from tests.support.warehouse import build
from tests.support.web import new_person
from tokenhouse_api.events.store import erase_person
from tokenhouse_api.usage.layers import PERIODS, cover

EDGES = [date(2023, 12, 31), date(2024, 1, 1), date(2024, 1, 31), date(2024, 2, 1), date(2024, 2, 14)]
EDGES += [date(2024, 2, 29), date(2024, 7, 9), date(2024, 12, 31), date(2025, 1, 1), date(2025, 3, 3)]
any_day = st.dates() | st.sampled_from([date.min, date.max, *EDGES])


@given(st.lists(any_day, min_size=2, max_size=2).map(sorted), st.sampled_from(PERIODS), st.lists(any_day))
def test_spans_hold_each_day_once_in_whole_periods_that_no_cut_divides(days, longest, cuts):
    spans = sorted(cover(*days, longest, cuts), key=lambda span: span.first_day)
    assert (spans[0].first_day, spans[-1].last_day) == tuple(days)
    assert all((b.first_day - a.last_day).days == 1 for a, b in pairwise(spans))
    for period, first_day, last_day in spans:
        assert PERIODS.index(period) >= PERIODS.index(longest)
        assert not any(first_day < cut <= last_day for cut in cuts)
        for start in (first_day, date.min if last_day == date.max else last_day + timedelta(1)):
            assert period == "day" or (start.day == 1 and (period == "month" or start.month == 1))


def test_all_time_needs_only_years():
    assert cover(date.min, date.max, "year") == [("year", date.min, date.max)]


class Firm:
    def __init__(self, db, client):
        self.db, self.chance, self.events = db, random.Random(3), {}
        self.people = [new_person(db) for _ in range(5)]
        self.finance = client(new_person(db, "finance"))
        stays, moves, leaves, joins, _ = self.people
        self.red = new_team(
            db, "Red", stays, (moves, "2000-01-01", "2024-02-13"), (joins, "2024-12-31", None)
        )
        self.blue = new_team(db, "Blue", (moves, "2024-02-14", None), (leaves, "2024-01-01", "2024-01-31"))
        self.memberships = db.execute("select * from app.team_memberships").fetchall()

    def upload(self, count):
        pick = self.chance.choice
        for _ in range(count):
            person, day = pick(self.people), pick(EDGES)
            event = event_on(
                day.isoformat(),
                model=pick(["claude-sonnet-4-5", "claude-haiku-4-5"]),
                project_path=pick(["/a", "/b", f"/of/{person.id}"]),
                session_id=f"session-{self.chance.randrange(8)}",
                output_tokens=self.chance.randrange(10**6),
                stop_reason=pick(["end_turn", f"reason of {person.id}"]),
            )
            store(self.db, person, [event])

    def rows(self, query):
        for row in self.db.execute("select * from marts.events").fetchall():
            of_then = (
                m.team_id
                for m in self.memberships
                if m.person_id == row.person_id and m.first_day <= row.day <= (m.last_day or date.max)
            )
            keys = {"userId": row.person_id, "teamId": next(of_then, None), "model": row.model}
            keys["project"] = row.project
            if query.get("from", date.min) <= row.day <= query.get("to", date.max) and all(
                query.get(name, value) == value for name, value in keys.items()
            ):
                yield row, keys

    def assert_answers_are_right(self):
        pick = self.chance.choice
        for _ in range(12):
            first_day, last_day = sorted([pick(EDGES), pick(EDGES)])
            query = pick([{}, {"from": first_day}, {"to": last_day}, {"from": first_day, "to": last_day}])
            query |= pick(
                [{}, {}, {"teamId": self.red}, {"teamId": self.blue}, {"userId": self.people[1].id}]
            )
            reasons = Counter(row.stop_reason for row, _ in self.rows(query))
            items = get(self.finance, "/insights/stop-reasons", **query)["items"]
            assert {item["label"]: item["count"] for item in items} == reasons
            query |= pick([{}, {}, {"model": "claude-haiku-4-5"}, {"project": "/a"}])
            self._assert_totals(query, list(self.rows(query)))

    def _assert_totals(self, query, rows):
        assert get(self.finance, "/summary", **query)["events"] == len(rows)
        for by, name in (("user", "userId"), ("team", "teamId"), ("model", "model"), ("project", "project")):
            whole, monthly = Counter(), Counter()
            for row, keys in rows:
                key = keys[name] and str(keys[name])
                whole[key] += row.total_tokens
                monthly[f"{row.day:%Y-%m}-01", key] += row.total_tokens
            items = get(self.finance, "/breakdown", by=by, **query)["items"]
            assert {item["key"]: item["totalTokens"] for item in items} == dict(whole)
            items = get(self.finance, "/trend", by=by, grain="month", top=20, **query)["items"]
            assert {(item["period"], item["key"]): item["totalTokens"] for item in items} == dict(monthly)
        items = get(self.finance, "/trend", **query)["items"]
        assert {item["period"]: item["events"] for item in items} == dict(
            Counter(str(r.day) for r, _ in rows)
        )
        sessions = Counter()
        for row, _ in rows:
            sessions[row.person_id, row.session_id] += row.cost_usd
        if not query.keys() & {"model", "project"}:  # those filters take a session's day whole or not at all
            items = get(self.finance, "/sessions", limit=2, **query)["items"]
            assert [(item["userId"], item["sessionId"]) for item in items] == [
                key for key, _ in sessions.most_common(2)
            ]


def test_answers_are_the_same_before_and_after_each_refresh(db, client, settings):
    firm = Firm(db, client)
    firm.upload(120)
    build(settings)
    firm.assert_answers_are_right()
    firm.upload(20)
    with db.transaction():
        erase_person(db, firm.people[0].id)
    firm.assert_answers_are_right()
    build(settings)
    firm.assert_answers_are_right()
    assert not db.execute(
        "select from rollups.int_usage_sums where person_id = %s", (firm.people[0].id,)
    ).rowcount
