"""Refreshing and archiving: `python -m benchmarks.warehouse [refresh] [full] [archive]`."""

import statistics
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime

from benchmarks import data, support
from ffctk.event import Event
from tokenhouse_api.database import Connection, connect, scalar
from tokenhouse_api.events.ingest import ingest
from tokenhouse_api.events.store import lock_person, touch_days
from tokenhouse_api.settings import Settings
from tokenhouse_ops.warehouse.archive import archive
from tokenhouse_ops.warehouse.checks import run_checks
from tokenhouse_ops.warehouse.dbt import warehouse_lock
from tokenhouse_ops.warehouse.marts import build_bundled

ROUNDS = 3
EVENTS_A_PERSON = 20
ARCHIVED_EVENTS = 1_000_000
SESSION = "warehouse-benchmark"
TOTALS = "select (sum(events), sum(total_tokens), sum(cost_usd))::text from marts.usage_daily"

Row = tuple[str, str, str]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def build(settings: Settings, full: bool = False) -> None:
    with warehouse_lock(settings) as db:
        results = build_bundled(settings, db, full)
    assert not results.cause, results.cause
    assert not results.failed_checks, results.failed_checks


def everyone_uploads(db: Connection) -> None:
    """The worst ordinary case: every person has a changed day."""
    # The ingestion benchmark leaves a thousand people of its own behind, in the large data set only.
    owners = "select owner_id, min(id) from app.devices where owner_id <= %s group by 1"
    for person_id, device_id in db.execute(owners, (data.PEOPLE,)).fetchall():
        events = [
            Event(
                uuid.uuid4().hex,
                "claude-code",
                SESSION,
                "/app",
                "claude-sonnet-4-6",
                datetime.now(UTC),
                9,
                9,
                9,
                9,
            )
            for _ in range(EVENTS_A_PERSON)
        ]
        with db.transaction():
            ingest(db, person_id, device_id, events, 30)


def remove_uploads(db: Connection) -> None:
    for (person_id,) in db.execute("select id from app.people").fetchall():
        with db.transaction():
            lock_person(db, person_id)
            days = db.execute(
                "delete from raw.events where person_id = %s and day >= current_date - 2 and session_id = %s"
                " returning day",
                (person_id, SESSION),
            )
            touch_days(db, person_id, [day for (day,) in days])


def time_refreshes(server_url: str) -> list[Row]:
    """The two sizes take turns, so that a busy machine slows both alike."""
    companies = [data.company(server_url, size) for size in (data.SMALL, data.LARGE)]
    times: list[list[float]] = [[], []]
    for settings in companies:
        build(settings)
    for _ in range(ROUNDS):
        for settings, samples in zip(companies, times, strict=True):
            with connect(settings.database_url) as db:
                everyone_uploads(db)
                samples.append(seconds(lambda settings=settings: build(settings)))
    for settings in companies:
        with connect(settings.database_url) as db:
            remove_uploads(db)
        build(settings)
    small, large = map(statistics.median, times)
    return [
        (f"Incremental build, {data.SMALL:,} events", f"{small:.1f} s", ""),
        ("Incremental build", f"{large:.1f} s", f"{large / small:.2f}x that; target 1.5x"),
    ]


def time_full_work(server_url: str) -> list[Row]:
    settings = data.company(server_url, data.LARGE)
    full = seconds(lambda: build(settings, full=True))
    checks = seconds(lambda: run_checks(settings).raise_if_failed())
    return [
        ("Full build", f"{full:.0f} s", ""),
        ("Nightly checks", f"{checks:.0f} s", ""),
    ]


def time_archival(server_url: str) -> list[Row]:
    with data.copy_of_company(server_url) as settings:
        return _archive_a_million(settings)


def _archive_a_million(settings: Settings) -> list[Row]:
    with connect(settings.database_url) as db:
        before = scalar(
            db,
            """
            select min(day) + 1
            from (
                select day, sum(sum(events)) over (order by day) as so_far from marts.usage_daily group by day
            ) as days
            where so_far >= %s
            """,
            (ARCHIVED_EVENTS,),
        )
        totals, started = scalar(db, TOTALS), time.perf_counter()
        done = archive(settings, before)
        took = time.perf_counter() - started
        assert scalar(db, TOTALS) == totals
        # The least that any archival must do, to the same number of the next oldest events.
        with db.transaction(force_rollback=True):
            least = seconds(
                lambda: db.execute(
                    """
                    with gone as (
                        delete from raw.events where ctid = any(array(select ctid from raw.events limit %s))
                        returning event_key
                    )
                    insert into raw.retired_events select event_key from gone order by 1
                    """,
                    (done.events,),
                )
            )
    note = f"{took / least:.1f}x a bare delete that keeps the keys; target 30 s"
    return [(f"Archiving {done.events:,} events", f"{took:.1f} s", note)]


PARTS = {"refresh": time_refreshes, "full": time_full_work, "archive": time_archival}


def main() -> None:
    asked = [name for name in PARTS if name in sys.argv[1:]] or list(PARTS)
    with support.postgres() as server_url:
        rows = [row for name in asked for row in PARTS[name](server_url)]
    support.print_table(f"The warehouse at {data.LARGE:,} events", ("What", "Time", "Compared"), rows)


if __name__ == "__main__":
    main()
