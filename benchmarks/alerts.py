"""What a check for alerts costs, and how fast Cursor's export is imported."""

import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

from benchmarks import data, support
from ffctk.event import MAX_BATCH_EVENTS
from tokenhouse_api.alerts import budgets, watch
from tokenhouse_api.cursor.export import TOKEN_COLUMNS, read_export
from tokenhouse_api.cursor.imports import import_export
from tokenhouse_api.cursor.records import events_by_address
from tokenhouse_api.database import Connection, connect, scalar
from tokenhouse_api.events.decode import as_if_uploaded
from tokenhouse_api.events.ingest import ingest
from tokenhouse_api.identity.people import add_person
from tokenhouse_api.instance import read_instance

CURSOR_PEOPLE = 100


def median_ms(work: Callable[[], object], runs: int = 7) -> float:
    samples = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        samples.append((time.perf_counter() - started) * 1000)
    return statistics.median(samples)


def time_checks(db: Connection) -> list[str]:
    """With a budget for the company, every team and every person. Nothing is kept."""
    if not budgets.spending_is_readable(db):
        raise SystemExit("The marts are out of date. Run `python -m benchmarks.data` first.")
    today = read_instance(db).today()

    def after_an_upload() -> None:
        db.execute("delete from alerts.watch")
        watch.judge(db, today)

    with db.transaction(force_rollback=True):
        budgets.set_budget(db, "company", "", Decimal(10_000), [80, 100], None)
        for team in db.execute("select name from app.teams").fetchall():
            budgets.set_budget(db, "team", team.name, Decimal(1000), [80, 100], None)
        for person in db.execute("select email from app.people where erased_at is null").fetchall():
            budgets.set_budget(db, "person", person.email, Decimal(100), [80, 100], None)
        query = "select day, person_id, sum(cost_usd) from marts.usage_daily where day >= %s group by 1, 2"
        baseline = median_ms(lambda: db.execute(query, (budgets.earliest_day_needed(today),)).fetchall())
        busy, idle = median_ms(after_an_upload), median_ms(lambda: watch.judge(db, today))
    return [f"{idle:.0f}", f"{busy:.0f}", f"{baseline:.0f}", f"{busy / baseline:.1f}x"]


def cursor_export(rows: int, seed: int) -> bytes:
    random, now = Random(seed), datetime.now(UTC)
    lines = [",".join(["Date", "User", "Kind", "Model", *TOKEN_COLUMNS, "Total Tokens", "Cost"])]
    for _ in range(rows):
        moment = (now - timedelta(days=random.uniform(0, 30))).isoformat(timespec="milliseconds")
        counts = [random.randrange(most) for most in (4000, 2000, 9000, 150_000)]
        who = f"person{random.randrange(CURSOR_PEOPLE)}@example.com,On-Demand,claude-4.6-sonnet"
        lines.append(f"{moment},{who},{','.join(map(str, counts))},{sum(counts)},{random.random():.2f}")
    return "\n".join(lines).encode()


def time_import(url: str, rows: int) -> list[str]:
    """The baseline is ingestion alone, of as many events that are already parsed and encoded."""
    with connect(support.database(url, "bench_cursor", fresh=True).database_url) as db:
        people = {f"person{n}@example.com": 0 for n in range(CURSOR_PEOPLE)}
        people = {email: add_person(db, email).id for email in people}
        export = cursor_export(rows, seed=1)
        first, again = (median_ms(lambda: import_export(db, export), runs=1) for _ in range(2))
        others = {
            people[address]: events
            for address, events in events_by_address(read_export(cursor_export(rows, seed=2))).items()
        }
        device_id = scalar(db, "select min(id) from app.devices")

        def ingest_alone() -> None:
            for person_id, events in others.items():
                with db.transaction():
                    for start in range(0, len(events), MAX_BATCH_EVENTS):
                        ingest(
                            db,
                            person_id,
                            device_id,
                            as_if_uploaded(events[start : start + MAX_BATCH_EVENTS]),
                            60,
                        )

        baseline = median_ms(ingest_alone, runs=1)
    with connect(url) as admin:
        admin.execute("drop database bench_cursor")
    return [*(f"{rows / ms * 1000:,.0f}" for ms in (first, again, baseline)), f"{first / baseline:.1f}x"]


def main() -> None:
    with support.postgres() as url:
        checks = []
        for size in (data.SMALL, data.LARGE):
            with connect(data.company(url, size).database_url) as db:
                checks.append([f"{size:,}", *time_checks(db)])
        header = ["Events", "Idle", "After an upload", "One scan of the month", "Ratio"]
        support.print_table("A check for alerts, median ms", header, checks)
        imports = [[f"{rows:,}", *time_import(url, rows)] for rows in (10_000, 200_000)]
        header = ["Rows", "New", "Repeated", "Ingestion alone", "Ratio of times"]
        support.print_table("Importing Cursor's export, rows a second", header, imports)


if __name__ == "__main__":
    main()
