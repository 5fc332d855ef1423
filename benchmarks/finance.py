"""How long finance's pages, imports and closes take with a year of closed months behind them.

It works on a copy of the synthetic company, since a close cannot be undone. The baseline is one plain
sum of a month's raw events by person and project, which any chargeback without marts would start from.
"""

import time
from collections.abc import Callable, Iterator
from datetime import date

import httpx

from benchmarks import data, support
from tokenhouse_api.database import Connection, connect, scalar
from tokenhouse_api.finance.months import month_after, month_before
from tokenhouse_api.identity.sessions import start_session
from tokenhouse_api.instance import read_instance
from tokenhouse_api.settings import Settings
from tokenhouse_api.teams.memberships import assign
from tokenhouse_ops.demo.company import build_marts
from tokenhouse_ops.demo.finance import populate

PAGES = "/admin/ai-usage"
SAMPLES = 15
BIG_FILE_LINES = 50_000


def once_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def timings(
    settings: Settings, db: Connection, client: httpx.Client, last: date
) -> Iterator[tuple[str, float]]:
    def get(address: str) -> float:
        client.get(address).raise_for_status()
        return support.p95([client.get(address).elapsed.total_seconds() * 1000 for _ in range(SAMPLES)])

    def post(address: str, **body: object) -> float:
        reply = client.post(address, **body)
        assert reply.status_code in (200, 303), reply.text
        return reply.elapsed.total_seconds() * 1000

    page = f"{PAGES}/chargeback?month={last:%Y-%m}"
    yield "Teams page", get(f"{PAGES}/teams")
    yield "Invoices page", get(f"{PAGES}/invoices")
    yield "Closed month's page", get(f"{PAGES}/chargeback?month={month_before(last):%Y-%m}")
    yield "Closed month's CSV", get(f"/api/v1/ai-usage/chargeback.csv?month={month_before(last):%Y-%m}")
    for by in ("team", "person", "project"):
        yield f"Open month by {by}, one closed month changed", get(f"{page}&by={by}")
    yield "Open month's CSV", get(f"/api/v1/ai-usage/chargeback.csv?month={last:%Y-%m}")

    with db.transaction():
        for (person_id,) in db.execute("select id from app.people where id % 3 = 0").fetchall():
            assign(db, person_id, "Reorganised", None)
    yield "Open month, every closed month changed, before the refresh", get(page)
    build_marts(settings)
    yield "Open month, every closed month changed, after it", get(page)
    yield "Closing that month (once)", post(f"{PAGES}/chargeback/close", data={"month": f"{last:%Y-%m}"})

    lines = (
        f"{month_after(last)},anthropic,seat,{n % 90}.50,p{n}@example.com\n" for n in range(BIG_FILE_LINES)
    )
    file = {"file": ("big.csv", "month,vendor,kind,amount,email\n" + "".join(lines))}
    for step in ("preview", "import"):
        yield (
            f"{step.title()} of {BIG_FILE_LINES:,} lines (once)",
            post(f"{PAGES}/invoices/{step}", files=file),
        )


def main() -> None:
    with (
        support.postgres() as server_url,
        data.copy_of_company(server_url) as settings,
        connect(settings.database_url) as db,
        support.api(settings) as url,
    ):
        populate(db, settings, months=13)
        instance = read_instance(db)
        last = month_before(instance.today().replace(day=1))
        raw_sum = """
            select person_id, tool, project_path, sum(list_cost_usd) from raw.events
            where day >= %s and day < %s group by 1, 2, 3
        """
        baseline = min(once_ms(lambda: db.execute(raw_sum, (last, month_after(last)))) for _ in range(3))
        admin = scalar(db, "select min(id) from app.people where role = 'admin'")
        cookies = {f"tokenhouse_{instance.id[:8]}": start_session(db, admin, days=1)}
        with httpx.Client(base_url=url, cookies=cookies, headers={"Origin": url}, timeout=120) as client:
            rows = [
                (name, f"{ms:.0f}", f"{ms / baseline:.2f}")
                for name, ms in timings(settings, db, client, last)
            ]
    support.print_table(
        f"P95 at {data.LARGE:,} events; a plain sum of one raw month takes {baseline:.0f} ms",
        ("Request", "ms", "Times that sum"),
        rows,
    )


if __name__ == "__main__":
    main()
