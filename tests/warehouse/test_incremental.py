"""An incremental run equals a full refresh, and both equal an independent sum."""

import random
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.support.events import new_event, store
from tests.support.servers import new_instance
from tests.support.warehouse import build
from tests.support.web import new_person
from tests.warehouse.oracle import DAYS, INSTANTS, MODELS, PEOPLE, ZONE, Company
from tokenhouse_api.database import connect, one, scalar
from tokenhouse_api.events.store import touch_days
from tokenhouse_api.prices.cards import ensure_card
from tokenhouse_ops.warehouse.dbt import run_dbt, warehouse_lock
from tokenhouse_ops.warehouse.marts import build_bundled, pending_days, settle
from tokenhouse_ops.warehouse.project import workspace


@pytest.fixture(scope="module")
def instance(postgres, warehouse_template, tmp_path_factory):
    """One database for the module, so that dbt parses the project once."""
    home = tmp_path_factory.mktemp("incremental")
    with new_instance(postgres, home, warehouse_template, timezone=ZONE) as settings:
        yield settings


@pytest.fixture
def db(instance):
    with connect(instance.database_url) as connection:
        start_over(connection)
        yield connection


def rollups(db):
    query = "select table_name from information_schema.columns where column_name = 'day_version'"
    return [name for (name,) in db.execute(query)]


def start_over(db):
    raw = ("events", "held_events", "archived_usage", "retired_events", "day_versions")
    tables = [*(f"raw.{name}" for name in raw), *(f"rollups.{name}" for name in rollups(db))]
    for table in (*tables, "intermediate.int_stored_sessions", "app.rate_cards"):
        db.execute(f"delete from {table}")
    ensure_card(db)


def stored_rows(db, *others):
    tables = [*(f"rollups.{name}" for name in rollups(db)), *others]
    return {table: Counter(db.execute(f"select * from {table}")) for table in tables}


def statements_run(instance, db):
    """The SQL that dbt has just run for each rollup. Replaying it takes milliseconds, not seconds."""
    folder = workspace(instance) / "target" / "run"
    return [next(folder.rglob(f"{name}.sql")).read_text() for name in sorted(rollups(db))]


def test_any_history_gives_the_same_totals_however_it_is_built(instance, db):
    with warehouse_lock(instance) as lock:
        run_dbt(instance, lock, "run", "--full-refresh", "--select", "config.materialized:rollup")
    full = statements_run(instance, db)
    build(instance)
    incremental = statements_run(instance, db)
    anyone = st.integers(0, PEOPLE - 1)
    upload = st.tuples(
        anyone,
        st.integers(0, 7),
        st.sampled_from(INSTANTS),
        st.integers(0, 3),
        st.sampled_from(MODELS),
        st.sampled_from([None, Decimal("0.0000001")]),
        st.sampled_from([False, False, True]),
    )

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            start_over(db)
            self.company, self.steps = Company(db), []

        @rule(uploads=st.lists(upload, min_size=1, max_size=5))
        def send(self, uploads):
            for each in uploads:
                self.company.upload(*each)

        @rule(who=anyone, erase=st.sampled_from([False, False, True]))
        def release_or_erase(self, who, erase):
            (self.company.erase if erase else self.company.release)(who)

        @rule(model=st.sampled_from(MODELS), rate=st.integers(0, 9), since=st.sampled_from([None, *DAYS]))
        def reprice(self, model, rate, since):
            self.company.reprice(model, rate, since)

        @rule(before=st.sampled_from(DAYS))
        def archive(self, before):
            self.company.archive(before)

        @rule(count=st.integers(1, 12), dies=st.sampled_from([False, False, False, True]))
        def refresh_a_little(self, count, dies):
            """Anything may happen between two steps of a refresh, and it may die at any of them."""
            if not self.steps:
                pending = pending_days(db)
                self.steps = [*(lambda sql=sql: db.execute(sql) for sql in incremental)]
                self.steps.append(lambda: settle(db, pending))
            for step in self.steps[:count]:
                step()
            self.steps = [] if dies else self.steps[count:]

        @invariant()
        def readers_see_the_independent_sum(self):
            self.company.assert_marts_are_right()

        def teardown(self):
            self.steps = []
            self.refresh_a_little(count=99, dies=False)
            assert scalar(db, "select count(*) from raw.day_versions where is_pending") == 0
            self.company.assert_marts_are_right()
            built_in_steps = stored_rows(db)
            for sql in full:
                db.execute(sql)
            assert stored_rows(db) == built_in_steps

    run_state_machine_as_test(History, settings=hypothesis_settings(max_examples=20, stateful_step_count=25))


def test_real_dbt_runs_agree_and_polling_readers_see_only_whole_totals(instance, db):
    company, chance = Company(db), random.Random(5)

    def send(count):
        for _ in range(count):
            who, number, ts = chance.randrange(PEOPLE), chance.randrange(40), chance.choice(INSTANTS)
            company.upload(who, number, ts, chance.randrange(9), chance.choice(MODELS), None, number > 35)

    company.reprice(MODELS[0], 3, None)
    send(80)
    build(instance)
    send(30)
    company.release(0)
    company.erase(1)
    company.archive(DAYS[3])
    company.reprice(MODELS[1], 7, DAYS[5])
    with Readers(instance, db):
        build(instance)
        company.assert_marts_are_right()
    built_in_steps = stored_rows(db, "marts.session_lengths_daily")
    assert all(built_in_steps.values())
    with Readers(instance, db, "(select sum(sessions) from marts.session_lengths_daily)"):
        build(instance, full=True)
    company.assert_marts_are_right()
    assert stored_rows(db, "marts.session_lengths_daily") == built_in_steps


def test_sessions_that_span_days_are_measured_again_when_their_last_day_changes(instance, db):
    def event(session, days_ago):
        return new_event(session_id=session, ts=datetime.now(UTC) - timedelta(days=days_ago))

    resumed, shortened = new_person(db), new_person(db)
    store(db, resumed, [event("older", 12), event("older", 9), event("long", 10), event("short", 5)])
    store(db, shortened, [event("older", 12), event("long", 10), last := event("long", 1)])
    build(instance)
    store(db, resumed, [event("long", 0), event("new", 0)])
    with db.transaction():
        gone = "delete from raw.events where raw_message_id = %s returning day"
        touch_days(db, shortened.id, db.execute(gone, (last.raw_message_id,)).fetchone())
    build(instance)
    figures = "select person_id, day, turns, duration_seconds from marts.{} order by 1, 2"
    sessions = db.execute(figures.format("sessions")).fetchall()
    assert len(sessions) == 6
    assert db.execute(figures.format("session_lengths_daily")).fetchall() == sessions


class Readers:
    """Two that poll the totals, one of them in long snapshots as exports and publishing do."""

    def __init__(self, instance, db, *more):
        totals = [
            "(select (sum(events), sum(cost_usd))::text from marts.usage_daily)",
            "(select sum(calls) from marts.tool_calls_daily)",
            "(select sum(turns) from marts.sessions)",
            *more,
        ]
        self.query = f"select concat_ws(' ', {', '.join(totals)})"
        self.expected, self.seen, self.stop = scalar(db, self.query), Counter(), threading.Event()
        self.threads = [
            threading.Thread(target=self._poll, args=(instance, level))
            for level in ("read committed", "repeatable read")
        ]

    def _poll(self, instance, level):
        with connect(instance.database_url) as db:
            while not self.stop.is_set():
                try:
                    with db.transaction():
                        db.execute(f"set transaction isolation level {level}; select 1")
                        self.stop.wait(0.04)
                        self.seen[scalar(db, self.query)] += 1
                except Exception as error:
                    self.seen[repr(error)] += 1

    def __enter__(self):
        for thread in self.threads:
            thread.start()

    def __exit__(self, *_):
        self.stop.set()
        for thread in self.threads:
            thread.join()
        assert list(self.seen) == [self.expected]
        assert self.seen.total() > 10


def test_an_upload_that_commits_after_a_later_one_was_built_is_not_lost(instance, db):
    slow, quick = Company(db).people[:2]
    store(db, slow, [new_event()])
    with connect(instance.database_url) as other, other.transaction():
        store(other, slow, [new_event()])
        store(db, quick, [new_event()])
        build(instance)
        assert scalar(db, "select sum(events) from marts.usage_daily") == 2
    assert scalar(db, "select sum(events) from marts.usage_daily") == 3
    assert one(db, "select person_id from raw.day_versions where is_pending") == (slow.id,)


def test_days_that_fail_their_check_are_not_trusted(instance, db):
    person = Company(db).people[0]
    store(db, person, [new_event()])
    db.execute("""
        insert into rollups.int_usage_rollup
        select summed.*, false, version from intermediate.int_summed_events as summed, raw.day_versions;
        update rollups.int_usage_rollup set cost_usd = 99
    """)
    with warehouse_lock(instance) as lock:
        assert build_bundled(instance, lock).failed_checks == ["changed_days_add_up"]
    assert scalar(db, "select cost_usd from marts.usage_daily") == Decimal("0.024")
