"""The synthetic companies that the benchmarks run on. Each is made once and kept.

`python -m benchmarks.data` makes them, or brings them up to the current schema and models.
`BENCH_PEOPLE` and `BENCH_EVENTS` set the size. Any other number of people than 100 has another seed.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from benchmarks import support
from tokenhouse_api import migrations
from tokenhouse_api.database import Connection, connect, scalar
from tokenhouse_api.instance import read_instance
from tokenhouse_api.prepare import prepare
from tokenhouse_api.settings import Settings
from tokenhouse_ops.demo.company import build_marts
from tokenhouse_ops.demo.enrolment import enrol
from tokenhouse_ops.demo.history import write_history
from tokenhouse_ops.demo.staff import hire
from tokenhouse_ops.warehouse.marts import is_current

PEOPLE = int(os.environ.get("BENCH_PEOPLE", "100"))
LARGE = int(os.environ.get("BENCH_EVENTS", PEOPLE * 70_000))
SMALL, SEED = LARGE // 10, 1 if PEOPLE == 100 else 23


def company(server_url: str, events: int = LARGE, *, update: bool = False) -> Settings:
    """Settings for a database with about `events` events and built marts."""
    size = f"{events // 10**6}m" if events % 10**6 == 0 else f"{events // 1000}k"
    name = f"bench_{size}" + ("" if PEOPLE == 100 else f"_{PEOPLE}_people")
    url = f"{server_url.rpartition('/')[0]}/{name}"
    with connect(server_url) as admin:
        made_with = scalar(
            admin, "select shobj_description(oid, 'pg_database') from pg_database where datname = %s", (name,)
        )
        if made_with and not update:
            return support.database(server_url, name)
        if made_with not in (None, _schema_digest()):
            _remigrate(Settings(database_url=url))
        settings = support.database(server_url, name, fresh=made_with is None)
        with connect(url) as db:
            if made_with is None:
                with db.transaction():
                    write_history(db, seed=SEED, people=PEOPLE, events=events)
                db.execute("vacuum (freeze) raw.events")
            if not is_current(db) or scalar(db, "select 1 from raw.day_versions where is_pending limit 1"):
                build_marts(settings)
        admin.execute(f"comment on database {name} is '{_schema_digest()}'")
    return settings


@contextmanager
def copy_of_company(server_url: str) -> Iterator[Settings]:
    """For work that cannot be undone."""
    source = company(server_url).database_url.rpartition("/")[2]
    with connect(server_url) as admin:
        admin.execute("drop database if exists bench_copy with (force)")
        admin.execute(f"create database bench_copy template {source} strategy file_copy")
        try:
            yield support.database(server_url, "bench_copy")
        finally:
            admin.execute("drop database bench_copy with (force)")


def _schema_digest() -> str:
    scripts = sorted(migrations.FOLDER.glob("versions/*.py"))
    return hashlib.sha256(b"".join(script.read_bytes() for script in scripts)).hexdigest()


def _remigrate(settings: Settings) -> None:
    """Build the schema anew around the events, which are the slow part to make."""
    with connect(settings.database_url) as db:
        db.execute("create schema if not exists kept; alter table if exists raw.events set schema kept")
        db.execute(f"drop schema {_other_schemas(db)} cascade; drop table if exists public.alembic_version")
        prepare(settings)
        with db.transaction():
            db.execute("drop table raw.events; alter table kept.events set schema raw; drop schema kept")
            db.execute("delete from raw.events where person_id > %s", (PEOPLE,))
            db.execute("update app.instance set is_demo = true")
            enrol(db, hire(SEED, PEOPLE), datetime.now(read_instance(db).zone))


def _other_schemas(db: Connection) -> str:
    names: str = scalar(
        db,
        "select string_agg(quote_ident(nspname), ', ') from pg_namespace"
        " where nspname !~ '^(pg_.*|information_schema|public|kept)$'",
    )
    return names


def main() -> None:
    rows = []
    with support.postgres() as server_url:
        for events in (SMALL, LARGE):
            started = time.perf_counter()
            settings = company(server_url, events, update=True)
            with connect(settings.database_url) as db:
                stored = scalar(db, "select sum(events) from marts.usage_daily")
                size = scalar(db, "select pg_size_pretty(pg_database_size(current_database()))")
                rows.append((db.info.dbname, f"{stored:,}", size, f"{time.perf_counter() - started:.0f} s"))
    support.print_table("Synthetic companies", ("Database", "Events", "Size", "Ready in"), rows)


if __name__ == "__main__":
    main()
