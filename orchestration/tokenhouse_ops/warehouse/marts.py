"""Bringing the marts up to date. Every function here needs a connection that holds the warehouse lock."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from psycopg import sql

from tokenhouse_api.database import Connection, one, scalar
from tokenhouse_api.settings import Settings
from tokenhouse_ops.warehouse.dbt import Results, run_dbt
from tokenhouse_ops.warehouse.project import DBT_SCHEMAS, bundled_digest, own_digest

# Views follow their sources by themselves, so an ordinary refresh leaves them alone.
STORED_KINDS = ("rollup", "incremental", "table")
STORED_MODELS = [f"config.materialized:{kind}" for kind in STORED_KINDS]
REFRESH_CHECKS = "tag:refresh"
ALSO_BEFORE_SETTLING = ("int_stored_sessions", "changed_days_add_up")
# With this many days rebuilt, and this share of all, statistics are stale before autovacuum notices.
MANY_DAYS, LARGE_SHARE = 500, 0.1


class Built(msgspec.Struct):
    """What this database's marts were built from. It is kept with them, and is lost when they are."""

    bundled: str = ""
    relations: list[str] = []
    own: str = ""


def read_built(db: Connection) -> Built:
    note = scalar(db, "select obj_description(to_regnamespace('rollups'), 'pg_namespace')")
    return msgspec.json.decode(note, type=Built) if note else Built()


def is_current(db: Connection) -> bool:
    built = read_built(db)
    missing = "select from unnest(%s::text[]) as name where to_regclass(name) is null"
    return built.bundled == bundled_digest() and not db.execute(missing, (built.relations,)).rowcount


def build_bundled(settings: Settings, db: Connection, full: bool = False) -> Results:
    """Build what changed; everything if asked to, or if these models are new to the database."""
    if full or not is_current(db):
        return _build_everything(settings, db)
    pending = pending_days(db)
    results = run_dbt(
        settings, db, "build", "--select", *STORED_MODELS, REFRESH_CHECKS, "--indirect-selection=empty"
    )
    if _rollups_are_whole(db, results):
        settle(db, pending)
    return results


def _build_everything(settings: Settings, db: Connection) -> Results:
    digest = bundled_digest()
    _list_every_day(db)
    pending = pending_days(db)
    results = run_dbt(settings, db, "run", "--full-refresh")
    if not results.cause:
        relations = _relations(results)
        _drop_all_but(db, relations, ["rollups", "retired"])
        # The analysts' models count as unbuilt, since they may have gone with a retired relation.
        _write_built(db, Built(digest, relations))
        settle(db, pending)
    return results


def build_own(settings: Settings, db: Connection) -> Results:
    """Build and test the analysts' models, and drop whatever is no longer a model of anyone's."""
    built, digest = read_built(db), own_digest(settings)
    results = Results([], None)
    if digest:
        changed = ["--full-refresh"] if digest != built.own else []
        results = run_dbt(settings, db, "build", "--select", "path:own", *changed, with_own=True)
    if results.cause:
        results = replace(results, cause=f"An analyst's model failed: {results.cause}")
    elif is_current(db):
        _drop_all_but(db, built.relations + _relations(results), DBT_SCHEMAS)
    if digest != built.own:
        _write_built(db, msgspec.structs.replace(built, own=digest))
    return results


def pending_days(db: Connection) -> tuple[str, str, str]:
    """People, days and versions, as three arrays that only `settle` reads."""
    row = one(
        db,
        "select array_agg(person_id)::text as people, array_agg(day)::text as days,"
        " array_agg(version)::text as versions from raw.day_versions where is_pending",
    )
    return row.people, row.days, row.versions


def settle(db: Connection, pending: tuple[str, str, str]) -> None:
    """Let readers trust the stored rows of the days that were pending before a build.

    Only the version read then is settled. A day that has changed since has another, and stays pending.
    """
    # A locked row is being changed, so it would stay pending anyway; waiting for it could deadlock.
    settled = db.execute(
        """
        update raw.day_versions set settled_version = version
        where (person_id, day) in (
            select person_id, day
            from raw.day_versions
            join unnest(%s::integer[], %s::date[], %s::bigint[]) as seen (person_id, day, version)
                using (person_id, day, version)
            for no key update of day_versions skip locked
        )
        """,
        pending,
    ).rowcount
    known_days = scalar(db, "select reltuples from pg_class where oid = 'raw.day_versions'::regclass")
    if settled >= max(MANY_DAYS, known_days * LARGE_SHARE):
        stored = "select schemaname, tablename from pg_tables where schemaname = any(%s)"
        tables = [("raw", "day_versions"), *db.execute(stored, (list(DBT_SCHEMAS),))]
        names = sql.SQL(", ").join(sql.Identifier(*table) for table in tables)
        db.execute(sql.SQL("vacuum (analyze, skip_locked) {}").format(names))


def _rollups_are_whole(db: Connection, results: Results) -> bool:
    """A fault in a model that holds no days, such as a finance table, need not keep days pending."""
    return {node.name for node in results.nodes if node.passed} >= {*_rollups(db), *ALSO_BEFORE_SETTLING}


def _rollups(db: Connection) -> list[str]:
    rows = db.execute("""
        select relname from pg_class join pg_attribute on attrelid = pg_class.oid
        where relnamespace = to_regnamespace('rollups') and relkind = 'r' and attname = 'day_version'
    """)
    return [name for (name,) in rows]


def _list_every_day(db: Connection) -> None:
    """Make a full build right even for events that were loaded behind the API's back."""
    db.execute("""
        insert into raw.day_versions (person_id, day)
        select person_id, day from raw.events group by person_id, day
        union select person_id, day from raw.archived_usage
        except select person_id, day from raw.day_versions
        on conflict do nothing
    """)


def _relations(results: Results) -> list[str]:
    """Named without their database, which a restore may change."""
    models = (node for node in results.nodes if node.kind == "model")
    return [node.relation.partition('".')[2] for node in models if node.relation]


def _write_built(db: Connection, built: Built) -> None:
    db.execute(sql.SQL("comment on schema rollups is {}").format(msgspec.json.encode(built).decode()))


def _drop_all_but(db: Connection, relations: list[str], schemas: Sequence[str]) -> None:
    """A removed model must not linger with stale rows, least of all an erased person's."""
    strays = db.execute(
        """
        with kept as (
            select oid, relname from pg_class, unnest(%s::text[]) as name where oid = to_regclass(name)
        )
        select nspname, relname, relkind = 'v' as is_view
        from pg_class join pg_namespace on pg_namespace.oid = relnamespace
        where nspname = any(%s) and relkind in ('r', 'v') and pg_class.oid not in (select oid from kept)
            and not (nspname = 'rollups' and relname in (select relname from kept))
        """,
        (relations, list(schemas)),
    )
    for schema, name, is_view in strays.fetchall():
        kind = sql.SQL("view" if is_view else "table")
        db.execute(sql.SQL("drop {} if exists {} cascade").format(kind, sql.Identifier(schema, name)))
