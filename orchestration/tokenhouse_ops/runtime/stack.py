"""`up` and `pipeline`: starting an instance's processes in order."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import SecretStr

from tokenhouse_api.errors import SetupError
from tokenhouse_api.identity.invitations import first_admin_path
from tokenhouse_api.points.bonus import check_hmac_key
from tokenhouse_api.prepare import open_database, prepare
from tokenhouse_api.settings import Settings
from tokenhouse_ops.pipeline.launch import children as dagster_children
from tokenhouse_ops.runtime import programs
from tokenhouse_ops.runtime.child import Child
from tokenhouse_ops.runtime.connection import HMAC_KEY, LIVE_SETTINGS, take_home
from tokenhouse_ops.runtime.home import Home, accepts_connections, listen, write_private
from tokenhouse_ops.runtime.servers import Postgres, Redis
from tokenhouse_ops.runtime.supervisor import Supervisor, supervising
from tokenhouse_ops.runtime.terminal import say, step
from tokenhouse_ops.warehouse.refresh import ensure_built

# Reports can wait; uploads cannot.
PIPELINE_NICENESS, BUILD_NICENESS = 5, 10


def run_everything(settings: Settings, host: str, port: int, demo: bool) -> None:
    reach = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = settings.public_url or f"http://{f'[{reach}]' if ':' in reach else reach}:{port}"
    home = Home(settings.home)
    with supervising(say) as supervisor, _owning(home):
        listen(host, port).close()
        settings = _start_servers(supervisor, settings, home)
        with step("Preparing the database"):
            prepare(settings)
            with open_database(settings.database_url) as db, db.transaction():
                check_hmac_key(db, settings)
        # Without a public URL the service goes by the address that each visitor used.
        api = _command(settings, "api", "serve", "--host", host, "--port", str(port))
        settings = settings.model_copy(update={"public_url": url})
        _publish(home, settings)
        # Agents and apps need not wait for the warehouse. A demo has none, and must not be seen half made.
        welcome = _load_demo(settings) if demo else []
        with step("Starting the web service"):
            supervisor.adopt(api).start()
            api.wait_until(lambda: accepts_connections(reach, port))
        welcome = welcome or _invite_first_admin(settings)
        with step("Building the warehouse"):
            ensure_built(settings)
        say(f"\nTokenhouse is running at {url}", "bold")
        say("\n".join([*welcome, ""]))
        _start_pipeline(supervisor, settings, home)


def run_pipeline(settings: Settings) -> None:
    home = Home(settings.home)
    with supervising(say) as supervisor, _owning(home):
        with step("Building the warehouse"):
            prepare(settings)
            ensure_built(settings)
        _publish(home, settings)
        _start_pipeline(supervisor, settings, home)


@contextmanager
def _owning(home: Home) -> Iterator[None]:
    if live := take_home(home):
        raise SetupError(f"Tokenhouse is already running from {home.path}. {live['public_url']}".strip())
    try:
        yield
    finally:
        home.live_file.unlink(missing_ok=True)  # the lock itself is held until the process ends


def _publish(home: Home, settings: Settings) -> None:
    write_private(home.live_file, json.dumps({name: getattr(settings, name) for name in LIVE_SETTINGS}))


def _start_servers(supervisor: Supervisor, settings: Settings, home: Home) -> Settings:
    """Start the embedded servers that the settings do not replace."""
    found: dict[str, object] = {
        HMAC_KEY: settings.register_bonus_hmac_key or SecretStr(home.secret(HMAC_KEY))
    }
    if settings.database_url:
        open_database(settings.database_url).close()
    for setting, name, spec, kind in (
        ("database_url", "PostgreSQL", programs.POSTGRESQL, Postgres),
        ("redis_url", "Redis", programs.REDIS, Redis),
    ):
        if not getattr(settings, setting):
            with step(
                f"{'Starting' if programs.is_installed(settings.cache_dir, spec) else 'Installing'} {name}"
            ):
                server = kind(home, settings.cache_dir)
                supervisor.adopt(server.child)
                server.start()
            found[setting] = server.url
    return settings.model_copy(update=found)


def _invite_first_admin(settings: Settings) -> list[str]:
    with open_database(settings.database_url) as db, db.transaction():
        path = first_admin_path(db)
    return [f"Create the first admin with this one-time link:\n  {settings.public_url}{path}"] if path else []


def _load_demo(settings: Settings) -> list[str]:
    from tokenhouse_ops.demo.company import load

    with step("Making the synthetic company"):
        sign_ins = load(settings)
    rows = [f"  {each.role:<9} {each.email:<28} {each.password}" for each in sign_ins]
    return ["All of its data is synthetic. Sign in as one of these:", *rows]


def _start_pipeline(supervisor: Supervisor, settings: Settings, home: Home) -> None:
    site = _command(settings, "site-build", "site", "build")
    supervisor.adopt(site, "The report site is ready.", BUILD_NICENESS).start()
    children = dagster_children(settings)
    say(f"  Data folder  {home.path}")
    say(f"  Dagster      http://127.0.0.1:{home.ports()['dagster']}")
    say("The report site and the agent are being built in the background. Ctrl-C stops everything.")
    for child in children:
        supervisor.adopt(child, niceness=PIPELINE_NICENESS).start()
    agent = _command(settings, "agent-build", "agent", "build")
    supervisor.adopt(agent, "The agent is ready to install.", BUILD_NICENESS).start()
    supervisor.watch()


def _command(settings: Settings, name: str, *arguments: str) -> Child:
    command = [sys.executable, "-m", "tokenhouse_ops", *arguments]
    return Child(name, settings.home, command, options={"env": settings.environment(), "cwd": settings.home})
