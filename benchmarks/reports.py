"""The report site in Chromium: first paint, filters and download size, and the time to publish."""

import statistics
import time
from collections import defaultdict

from playwright.sync_api import BrowserContext, Page

from benchmarks import data, support
from tests.support.web import chromium
from tokenhouse_api.database import connect, scalar
from tokenhouse_api.identity.sessions import start_session
from tokenhouse_api.instance import read_instance
from tokenhouse_api.reports.store import SITE_URL, latest_publication
from tokenhouse_ops.site.build import ensure_site
from tokenhouse_ops.site.publish import publish

VISITS = 5
BASELINE = "Sign-in page visible (baseline)"
PERIODS = ("Last month", "7 days", "90 days", "365 days", "All time", "This month")
# Notes when each of these is first on the screen, in milliseconds from the start of navigation.
WATCH = """
window.seen = {};
(function look() {
  for (const what of ["main h1", "[data-kpi]", ".chart canvas", "tbody a", "tfoot"])
    if (document.querySelector(what)) seen[what] ??= performance.now();
  requestAnimationFrame(look);
})();
"""
# From a click to the first frame in which every card shows new figures.
FILTER = """
async (label) => {
  const shown = () => [...document.querySelectorAll(".card .result")].map((card) => card.textContent);
  const [before, start] = [shown(), performance.now()];
  [...document.querySelectorAll(".segments button")].find((button) => button.textContent === label).click();
  do await new Promise(requestAnimationFrame);
  while (shown().some((text, index) => text === before[index]) && performance.now() - start < 30000);
  return performance.now() - start;
}
"""


def _first_sight(page: Page, address: str, what: str) -> dict[str, float]:
    page.goto(address, wait_until="commit")
    page.wait_for_function("(what) => window.seen?.[what]", arg=what, timeout=60_000)
    seen: dict[str, float] = page.evaluate("seen")
    return seen


def _visit(context: BrowserContext, timings: dict[str, list[float]], with_filters: bool) -> None:
    page = context.new_page()
    page.add_init_script(WATCH)
    timings[BASELINE].append(_first_sight(page, "/login", "main h1")["main h1"])
    for visit in ("first visit", "later visit"):
        seen = _first_sight(page, SITE_URL, ".chart canvas")
        timings[f"KPI cards visible, {visit}"].append(seen["[data-kpi]"])
        timings[f"Chart visible, {visit}"].append(seen[".chart canvas"])
    if not with_filters:
        return
    timings["Filters, overview"] += [page.evaluate(FILTER, period) for period in PERIODS]
    for name in ("people", "projects"):
        seen = _first_sight(page, f"{SITE_URL}en/{name}/", "tbody a")
        timings[f"Table visible, {name}"].append(seen["tbody a"])
        first, *later = (page.evaluate(FILTER, period) for period in PERIODS)
        timings[f"First filter (starts DuckDB), {name}"].append(first)
        timings[f"Later filters, {name}"] += later
    seen = _first_sight(page, f"{SITE_URL}en/person/?userId=4&period=90d", "tfoot")
    timings["Tables visible, link to one person"].append(seen["tfoot"])


def main() -> None:
    timings: dict[str, list[float]] = defaultdict(list)

    with support.postgres() as server_url:
        settings = data.company(server_url)
        ensure_site(settings)
        for _ in range(3):
            started = time.perf_counter()
            publish(settings)
            timings["Publishing"].append((time.perf_counter() - started) * 1000)
        with support.api(settings) as url, connect(settings.database_url) as db, chromium() as browser:
            cookie = {"name": f"tokenhouse_{read_instance(db).id[:8]}", "value": start_session(db, 1, days=1)}
            for visit in range(VISITS):
                with browser.new_context(base_url=url, viewport={"width": 1360, "height": 900}) as context:
                    context.add_cookies([cookie | {"url": url}])
                    _visit(context, timings, with_filters=visit < 2)
            size = "select length(gzipped) from site.files where path = %s"
            tables = latest_publication(db).contents.tables
            sizes = {table: scalar(db, size, (path,)) for table, path in tables.items()}
            daily_rows = scalar(db, "select count(*) from marts.usage_daily")

    baseline = statistics.median(timings[BASELINE])
    support.print_table(
        f"Report site: {data.PEOPLE:,} people, {data.LARGE:,} events, {daily_rows:,} daily rows",
        ["", "median ms", "slowest ms", "median / baseline"],
        [
            [
                name,
                f"{(median := statistics.median(times)):.0f}",
                f"{max(times):.0f}",
                f"{median / baseline:.1f}x",
            ]
            for name, times in timings.items()
        ],
    )
    largest = sorted(sizes, key=sizes.get, reverse=True)[:4]
    support.print_table(
        "Tables, each downloaded when a filter first needs it",
        ["", "MB"],
        [
            [name, f"{size / 1e6:.2f}"]
            for name, size in [*((t, sizes[t]) for t in largest), ("all", sum(sizes.values()))]
        ],
    )


if __name__ == "__main__":
    main()
