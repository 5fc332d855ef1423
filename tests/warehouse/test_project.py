"""The dbt project as a whole: its tests, its docs, upgrades, and the analysts' own models."""

import json
import shutil
import threading
from datetime import UTC, datetime

import pytest

from tests.support.events import new_event, store
from tests.support.warehouse import build
from tests.support.web import new_person
from tokenhouse_api.database import connect, scalar
from tokenhouse_ops.bundled_files import DBT_PROJECT
from tokenhouse_ops.warehouse import project
from tokenhouse_ops.warehouse.archive import archive_days
from tokenhouse_ops.warehouse.dbt import warehouse_lock
from tokenhouse_ops.warehouse.marts import build_own, is_current
from tokenhouse_ops.warehouse.refresh import ensure_built

OLD = datetime(2024, 5, 10, 12, tzinfo=UTC)


def test_unit_tests_pass_and_every_model_is_documented_and_tested(settings, db, tokenhouse):
    tokenhouse("dbt", "test", "--select", "test_type:unit")

    manifest = json.loads((project.workspace(settings) / "target" / "manifest.json").read_bytes())
    models = [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]
    tests = [node for node in manifest["nodes"].values() if node["resource_type"] == "test"]
    tested = {parent for test in tests for parent in test["depends_on"]["nodes"]}
    faults = []
    for model in (model for model in models if model["config"]["materialized"] != "ephemeral"):
        columns = db.execute(f"select * from {model['relation_name']} limit 0").description
        documented = {name for name, column in model["columns"].items() if column["description"]}
        if undocumented := [column.name for column in columns if column.name not in documented]:
            faults.append(f"{model['name']} does not describe {undocumented}")
        if "one row" not in model["description"].lower():
            faults.append(f"{model['name']} does not state its grain")
        if model["unique_id"] not in tested:
            faults.append(f"{model['name']} has no test")
    assert faults == []
    assert len(manifest["unit_tests"]) > 5


def test_an_upgrade_rebuilds_changed_models_under_the_eyes_of_readers(settings, db, tmp_path, monkeypatch):
    store(db, new_person(db), [new_event(ts=OLD), new_event(git_branch="main")])
    archive_days(db, datetime(2024, 6, 1, tzinfo=UTC).date())
    newer = shutil.copytree(DBT_PROJECT, tmp_path / "newer")
    monkeypatch.setattr(project, "DBT_PROJECT", newer)

    def edit(name, old, new):
        file = next(newer.rglob(name))
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    # A new first column fits neither the old view nor the old table, and the marts depend on both.
    edit("stg_raw__events.sql", "select", "select 1 as added,")
    edit("branches_daily.sql", "    day,\n    person_id,", "    person_id,\n    day,")
    edit("int_costed_events.sql", "coalesce(list_cost_usd, estimated_cost_usd, 0)", "1::numeric")
    for file in newer.rglob("estimate_differences.*"):
        file.unlink()
    stop, seen = threading.Event(), set()

    def poll():
        with connect(settings.database_url) as reader:
            while not stop.wait(0.03):
                try:
                    seen.add(scalar(reader, "select sum(events) from marts.usage_daily"))
                    seen.add(scalar(reader, "select sum(events) + 1 from marts.branches_daily"))
                except Exception as error:
                    seen.add(repr(error))

    reader = threading.Thread(target=poll)
    reader.start()
    try:
        assert not is_current(db)
        ensure_built(settings)
        with warehouse_lock(settings) as lock:
            build_own(settings, lock)
    finally:
        stop.set()
        reader.join()

    assert seen == {2}
    assert is_current(db)
    assert scalar(db, "select sum(cost_usd)::float from marts.usage_daily") == pytest.approx(1.024)
    assert scalar(db, "select to_regclass('marts.estimate_differences')") is None
    assert scalar(db, "select count(*) from pg_class where relnamespace = 'retired'::regnamespace") == 0


def test_a_copy_of_the_database_under_another_name_keeps_its_rollups(settings, db):
    """Every test's database is such a copy. A rebuild would write the table's comment again."""
    written = "select xmin::text from pg_description where objoid = 'rollups.int_usage_rollup'::regclass"
    before = scalar(db, written)
    build(settings)
    assert scalar(db, written) == before is not None


def test_own_models_are_built_and_a_broken_one_stops_nothing(settings, db):
    store(db, new_person(db), [new_event()])
    model = project.own_models_folder(settings) / "cost_by_tool.sql"
    model.parent.mkdir(parents=True)
    model.write_text("select tool, sum(events) as events from {{ ref('usage_daily') }} group by tool")
    ensure_built(settings)
    assert scalar(db, "select events from marts.cost_by_tool") == 1

    model.write_text("select * from {{ ref('no_such_model') }}")
    ensure_built(settings)
    ensure_built(settings)
    failures = db.execute("select cause from app.pipeline_runs where outcome = 'failed'").fetchall()
    assert ["no_such_model" in cause for (cause,) in failures] == [True]
    assert scalar(db, "select events from marts.cost_by_tool") == 1

    model.unlink()
    with warehouse_lock(settings) as lock:
        build_own(settings, lock)
    assert scalar(db, "select to_regclass('marts.cost_by_tool')") is None
    assert is_current(db)
