from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tests.api.usage.helpers import API, HOSTILE, event_on, get, get_csv, new_team
from tests.support.events import new_device, new_event, store
from tests.support.web import new_person
from tokenhouse_api.events.store import touch_days

REPOSITORY = "git.example.com/acme/shop"


@pytest.fixture
def firm(db, client):
    """Six events: Ada's three on two machines, and Bo's three, of which one has no price."""
    ada, bo = new_person(db, name="Ada 100%"), new_person(db, name=HOSTILE)
    store(db, ada, [event_on(day, repository=REPOSITORY) for day in ("2025-03-30", "2025-03-31")])
    store(
        db, ada, [event_on("2025-04-01", repository=REPOSITORY, project_path="/w/shop")], new_device(db, ada)
    )
    hostile = event_on("2025-04-02", tool="codex", model=HOSTILE, project_path=HOSTILE)
    store(db, bo, [event_on("2025-03-31", repository=REPOSITORY), event_on("2025-04-30"), hostile])
    red = new_team(db, HOSTILE, (ada, "2025-01-01", "2025-03-30"))
    blue = new_team(db, "Blue", (ada, "2025-03-31", None))
    return SimpleNamespace(ada=ada, bo=bo, red=red, blue=blue, finance=client(new_person(db, "finance")))


def test_a_summary_has_exact_totals_and_counts_the_unpriced(firm, client):
    assert get(firm.finance, "/summary") == {
        "events": 6,
        "inputTokens": 6000,
        "outputTokens": 3000,
        "cacheCreationTokens": 12000,
        "cacheReadTokens": 120000,
        "totalTokens": 141000,
        "costUsd": "0.12",
        "unpricedEvents": 1,
    }
    assert get(client(firm.ada), "/me/summary")["costUsd"] == "0.072"
    assert set(get(firm.finance, "/me/summary").values()) == {0, "0"}


def test_each_filter_narrows_the_totals(firm):
    expected = [
        ({"from": "2025-03-31", "to": "2025-04-01"}, 3),
        ({"from": "2025-04-30", "to": "", "project": ""}, 1),
        ({"from": "0001-01-01", "to": "9999-12-31"}, 6),
        ({"userId": firm.bo.id}, 3),
        ({"teamId": firm.blue}, 2),
        ({"project": REPOSITORY}, 4),
        ({"project": HOSTILE, "model": HOSTILE, "tool": "codex"}, 1),
        ({"q": "ACME/SH"}, 4),
        ({"q": "0%"}, 3),
        ({"q": "_"}, 0),
    ]
    assert [(query, get(firm.finance, "/summary", **query)["events"]) for query, _ in expected] == expected


def test_one_repository_is_one_project_across_people_and_machines(firm):
    first = get(firm.finance, "/breakdown", by="project")["items"][0]
    assert (first["key"], first["people"], first["devices"], first["events"]) == (REPOSITORY, 2, 3, 4)
    paths = get(firm.finance, "/breakdown", by="path", q="acme")["items"]
    assert [(row["label"], row["detail"], row["events"]) for row in paths] == [
        ("/home/dev/app", firm.ada.email, 2),
        ("/home/dev/app", firm.bo.email, 1),
        ("/w/shop", firm.ada.email, 1),
    ]


def test_a_move_between_teams_leaves_the_past_where_it_was(firm):
    teams = get(firm.finance, "/breakdown", by="team")["items"]
    assert {row["key"]: row["events"] for row in teams} == {str(firm.red): 1, str(firm.blue): 2, None: 3}


def test_a_breakdown_is_searched_sorted_and_paged(firm):
    def labels(**query):
        reply = get(firm.finance, "/breakdown", **query)
        return [row["label"] for row in reply["items"]], reply["totalItems"]

    assert labels(by="user") == (["Ada 100%", HOSTILE], 2)
    assert labels(by="user", order="asc", limit=1) == ([HOSTILE], 2)
    assert labels(by="tool", sort="name", offset=1) == (["codex"], 2)
    assert labels(by="tool", offset=5) == ([], 2)
    assert labels(by="user", q=firm.ada.email.upper()) == (["Ada 100%"], 1)
    assert labels(by="project", q="ada") == ([], 0)


def test_every_breakdown_trend_and_export_adds_up_to_the_summary(firm):
    dates = {"from": "2025-03-31", "to": "2025-04-29"}
    whole = get(firm.finance, "/summary", **dates)
    expected = (whole["totalTokens"], Decimal(whole["costUsd"]), whole["unpricedEvents"])

    def sums(rows, names=("totalTokens", "costUsd", "unpricedEvents")):
        return tuple(sum(Decimal(row[name]) for row in rows) for name in names)

    for by in ("user", "project", "tool", "model", "team", "path"):
        assert sums(get(firm.finance, "/breakdown", by=by, **dates)["items"]) == expected
        assert sums(get(firm.finance, "/trend", by=by, top=1, grain="week", **dates)["items"]) == expected
        exported = get_csv(firm.finance, "/export.csv", by=by, **dates)
        assert sums(exported, ("total_tokens", "cost_usd", "unpriced_events")) == expected
        assert {(row["from"], row["to"], row["time_zone"]) for row in exported} == {(*dates.values(), "UTC")}
        assert not any(cell.startswith("=") for row in exported for cell in row.values())


def test_a_trend_keeps_the_largest_series_and_sums_the_rest(firm):
    def points(**query):
        return [(p["period"], p["key"], p["events"]) for p in get(firm.finance, "/trend", **query)["items"]]

    assert points(grain="week") == [("2025-03-24", None, 1), ("2025-03-31", None, 4), ("2025-04-28", None, 1)]
    assert points(grain="month", by="project", top=1) == [
        ("2025-03-01", REPOSITORY, 3),
        ("2025-04-01", REPOSITORY, 1),
        ("2025-04-01", None, 2),
    ]


def test_the_monthly_report_has_each_person_by_project_and_team(firm):
    rows = get_csv(firm.finance, "/monthly.csv", month="2025-03")
    assert sorted((row["name"], row["team"], row["project"], row["cost_usd"]) for row in rows) == [
        (f"'{HOSTILE}", "", REPOSITORY, "0.024"),
        ("Ada 100%", f"'{HOSTILE}", REPOSITORY, "0.024"),
        ("Ada 100%", "Blue", REPOSITORY, "0.024"),
    ]
    assert sum(int(row["events"]) for row in get_csv(firm.finance, "/monthly.csv", month="2025-04")) == 3


def test_exports_of_other_people_are_audited_without_names(firm, client, db):
    get_csv(client(firm.ada), "/me/export.csv", by="model")
    get_csv(firm.finance, "/export.csv", by="project", q="acme", **{"from": "2025-01-01"})
    (entry,) = db.execute("select details from app.audit_log where action = 'usage.export'").fetchall()
    assert entry.details == {
        "report": "project",
        "scope": "company",
        "team_id": None,
        "first_day": "2025-01-01",
        "last_day": None,
        "rows": 1,
    }


def test_archived_days_count_like_any_other(firm, db):
    db.execute(
        """
        insert into raw.archived_usage (
            person_id, day, device_id, tool, model, project_path, events, input_tokens, output_tokens,
            cache_creation_tokens, cache_read_tokens, cost_usd, cache_savings_usd, unpriced_events
        ) values (%s, '2020-01-01', 1, 'codex', 'gpt-5', '/old', 4, 5000000000, 0, 0, 0, 0.000000001, 0, 0)
        """,
        (firm.ada.id,),
    )
    touch_days(db, firm.ada.id, [date(2020, 1, 1)])
    assert get(firm.finance, "/summary")["totalTokens"] == 5_000_141_000
    assert get(firm.finance, "/summary", to="2020-12-31")["costUsd"] == "0.000000001"


@pytest.mark.settings(timezone="Asia/Shanghai")
def test_days_are_cut_in_the_company_time_zone(db, client):
    person = new_person(db)
    store(db, person, [new_event(ts=datetime(2025, 3, 31, 16, 30, tzinfo=UTC))])
    assert get_csv(client(person), "/me/monthly.csv", month="2025-03") == []
    (row,) = get_csv(client(person), "/me/monthly.csv", month="2025-04")
    assert row["time_zone"] == "Asia/Shanghai"


def test_a_bad_request_says_what_is_wrong(db, client):
    admin = client(new_person(db, "admin"))
    for path, code, cause in [
        ("/summary?from=2025-02-30", "invalid", "from"),
        ("/summary?from=2025-02-02&to=2025-02-01", "dates_reversed", "first day"),
        ("/summary?userId=99999999999", "invalid", "userId"),
        ("/summary?project=%00", "invalid", "character"),
        ("/breakdown?by=colour", "invalid", "by"),
        ("/monthly.csv?month=2025-13", "invalid", "month"),
        ("/monthly.csv?month=2025-12&to=2025-12-02", "unsupported_filter", "to"),
        ("/insights/tools?model=x", "unsupported_filter", "model"),
    ]:
        response = admin.get(API + path)
        assert (response.status_code, response.json()["code"]) == (422, code), path
        assert cause in response.json()["detail"]


def test_before_the_warehouse_is_built_the_answer_is_to_try_again(db, client):
    db.execute("drop schema marts, sums cascade")
    response = client(new_person(db)).get(f"{API}/me/summary")
    assert (response.status_code, response.json()["code"]) == (503, "warehouse_not_built")
