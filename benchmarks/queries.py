"""How long each usage route, export and page takes over HTTP, at the large and the small size.

The baseline is one plain sum over the raw events, which is what an answer would cost without marts.
"""

import argparse
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import NamedTuple

import httpx

from benchmarks import data, support
from tokenhouse_api.database import Connection, connect, scalar
from tokenhouse_api.identity.sessions import start_session
from tokenhouse_api.instance import read_instance
from tokenhouse_api.settings import Settings

API = "/api/v1/ai-usage"
TARGET_MS = 100
SAMPLES = int(os.environ.get("BENCH_SAMPLES", 20))
ROUTES = (
    *("summary?", "summary?q=check&"),
    *(f"breakdown?by={by}&" for by in ("user", "project", "tool", "model", "team", "path")),
    *("trend?", "trend?by=model&", "trend?by=user&grain=week&", "sessions?"),
    *(
        f"insights/{name}?"
        for name in ("tools", "sessions", "gaps", "tiers", "stop-reasons", "branches", "cache")
    ),
    *("export.csv?by=user&", "export.csv?by=path&"),
)
# The heaviest user, the manager of the largest team, and finance.
CALLERS = {
    "me": "select person_id from marts.usage_daily group by 1 order by sum(events) desc limit 1",
    "team": "select id from app.people where email = 'manager@example.com'",
    "company": "select id from app.people where email = 'finance@example.com'",
}


class Timing(NamedTuple):
    scope: str
    route: str
    recent: float
    all_time: float
    busiest: float


def requests_of(scope: str, today: date) -> Iterator[tuple[str, str, str]]:
    """A name, the address for the last 30 days, and the address for all time."""
    prefix = API if scope == "company" else f"{API}/{scope}"
    for route in ROUTES:
        yield route[:-1], f"{prefix}/{route}from={today - timedelta(29)}", f"{prefix}/{route}"
    last_month = f"{prefix}/monthly.csv?month={today.replace(day=1) - timedelta(1):%Y-%m}"
    yield "monthly.csv", last_month, last_month
    if scope != "company":
        yield "page", f"/{scope}/ai-usage", f"/{scope}/ai-usage?range=all"


def p95_ms(client: httpx.Client, address: str) -> float:
    client.get(address).raise_for_status()
    return support.p95([client.get(address).elapsed.total_seconds() * 1000 for _ in range(SAMPLES)])


@contextmanager
def at_the_busiest(db: Connection) -> Iterator[None]:
    """As if everyone had uploaded since the last refresh: a whole day of theirs is summed on the spot."""
    latest = "(person_id, day) in (select person_id, max(day) from raw.day_versions group by 1)"
    db.execute(f"update raw.day_versions set settled_version = -settled_version where {latest}")
    try:
        yield
    finally:
        db.execute("update raw.day_versions set settled_version = -settled_version where settled_version < 0")


def measure(settings: Settings, only: str) -> Iterator[Timing]:
    with connect(settings.database_url) as db, support.api(settings) as url:
        instance = read_instance(db)
        for scope, caller in CALLERS.items():
            cookies = {f"tokenhouse_{instance.id[:8]}": start_session(db, scalar(db, caller), days=1)}
            chosen = [each for each in requests_of(scope, instance.today()) if only in f"{scope} {each[0]}"]
            with httpx.Client(base_url=url, cookies=cookies, timeout=120, verify=False) as client:
                with at_the_busiest(db):
                    busy = {name: p95_ms(client, whole) for name, _, whole in chosen}
                for name, recent, whole in chosen:
                    yield Timing(scope, name, p95_ms(client, recent), p95_ms(client, whole), busy[name])


def raw_sum_ms(db: Connection) -> float:
    def once() -> float:
        started = time.perf_counter()
        db.execute(
            "select count(*), sum(input_tokens + output_tokens) as tokens, sum(list_cost_usd) from raw.events"
        )
        return (time.perf_counter() - started) * 1000

    return statistics.median(once() for _ in range(3))


def _row(timing: Timing, baseline: float) -> tuple[str, ...]:
    is_json = timing.route != "page" and ".csv" not in timing.route
    cells = (f"{ms:.0f}{' (over)' if is_json and ms >= TARGET_MS else ''}" for ms in timing[2:])
    return timing.scope, timing.route, *cells, f"{baseline / timing.all_time:.0f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help='part of a row\'s name, such as "company trend"')
    arguments = parser.parse_args()
    with support.postgres() as server_url:
        for events in (data.LARGE, data.SMALL):
            settings = data.company(server_url, events)
            with connect(settings.database_url) as db:
                baseline = raw_sum_ms(db)
            rows = [_row(timing, baseline) for timing in measure(settings, arguments.only)]
            support.print_table(
                f"P95 in ms at {events:,} events; a plain sum of the raw table takes {baseline:.0f}",
                ("Scope", "Route", "30 days", "All time", "All time, busiest", "Sum / all time"),
                rows,
            )


if __name__ == "__main__":
    main()
