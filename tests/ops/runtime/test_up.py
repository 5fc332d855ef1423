import signal
import socket

import httpx
import psutil
import pytest

from tests.support.events import new_event, upload
from tests.support.servers import HMAC_KEY
from tests.support.stack import Instance, eventually
from tests.support.web import new_person
from tokenhouse_api.database import scalar
from tokenhouse_api.tokens.store import create_token
from tokenhouse_ops.runtime.child import Child, stop_leftovers
from tokenhouse_ops.runtime.home import free_port
from tokenhouse_ops.warehouse.dbt import warehouse_lock


def refusal(instance, *arguments):
    result = instance.run(*arguments, check=False)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def test_a_taken_port_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in refusal(Instance(tmp_path), "up", "--port", port)


def test_an_unreachable_database_gets_one_line_without_its_password(tmp_path):
    instance = Instance(tmp_path, database_url=f"postgresql://me:hunter2@127.0.0.1:{free_port()}/usage")
    line = refusal(instance, "up", "--port", instance.port)
    assert "Cannot reach the database" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("name", "value"),
    [("timezone", "Mars/Olympus"), ("rate_limit_per_minute", "many"), ("database_url", "mysql://x")],
)
def test_a_bad_setting_gets_one_line(tmp_path, name, value):
    assert f"TOKENHOUSE_{name.upper()}" in refusal(Instance(tmp_path, **{name: value}), "up")


def test_a_database_from_a_newer_version_is_refused(db, tokenhouse):
    db.execute("update alembic_version set version_num = '9999'")
    assert "newer Tokenhouse" in tokenhouse("serve", "--port", free_port(), check=False).stderr


def test_a_recorded_id_that_now_belongs_to_a_stranger_is_left_alone(tmp_path):
    stranger = Child("stranger", tmp_path / "elsewhere", ["sleep", "60"])
    stranger.start()
    (tmp_path / "run").mkdir()
    started = psutil.Process(stranger.process.pid).create_time() - 5
    (tmp_path / "run" / "api.pid").write_text(f"{stranger.process.pid} {started} 15")
    stop_leftovers(tmp_path)
    assert stranger.exit_code() is None
    stop_leftovers(tmp_path / "elsewhere")
    assert stranger.exit_code() is not None


def running(processes):
    return [
        process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    ]


def test_up_restarts_children_survives_a_kill_and_stops_them_all(tmp_path):
    with Instance(tmp_path).start() as instance:
        assert httpx.get(instance.printed(r"http://\S+/setup/\S+")).status_code == 200
        assert "already running" in refusal(instance, "up", "--port", free_port())
        assert (instance.home / "secrets.json").stat().st_mode & 0o777 == 0o600
        instance.add_user("admin@example.com", "admin")

        for name in ("api", "redis", "postgres"):
            victim = instance.child(name)
            victim.kill()
            eventually(lambda name=name, victim=victim: instance.child(name) not in (None, victim))
            instance.wait_until_healthy()

        orphans = psutil.Process(instance.process.pid).children(recursive=True)
        instance.stop(signal.SIGKILL)
        instance.start().printed("Ctrl-C")
        assert running(orphans) == []
        assert "/setup/" not in instance.output

        children = psutil.Process(instance.process.pid).children(recursive=True)
        assert instance.stop(signal.SIGINT) == 0
        assert running(children) == []
        # With nothing running, a command starts the database for itself.
        assert "admin@example.com" in instance.run("user", "list").stdout
        assert instance.child("postgres") is None


def test_uploads_are_accepted_while_the_marts_are_being_built(db, settings, tmp_path):
    token = create_token(db, new_person(db).id, "laptop").token
    shared = {"database_url": settings.database_url, "register_bonus_hmac_key": HMAC_KEY}
    with Instance(tmp_path / "replica", **shared) as replica, httpx.Client(base_url=replica.url) as client:
        with warehouse_lock(settings):
            replica.launch("serve")
            assert eventually(lambda: upload(client, token, [new_event()])).json()["accepted"] == 1
            assert client.get("/healthz").json()["code"] == "warehouse_not_built"
        replica.wait_until_healthy()
    assert scalar(db, "select sum(events) from marts.usage_daily") == 1
