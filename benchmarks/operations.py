"""What an operator waits for, and what an idle instance costs. Ratios are to a bare Python or pg_dump."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from benchmarks import data
from benchmarks.support import postgres, print_table
from tests.support.events import new_event, upload
from tests.support.stack import Instance, eventually, new_token, signed_in
from tokenhouse_api.database import connect, one
from tokenhouse_api.events.store import erase_person
from tokenhouse_ops.upkeep.backup import SCHEMAS, client_program

IDLE_SECONDS = 60


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def idle_cost(instance: Instance) -> tuple[float, float]:
    """Megabytes, with shared pages counted once, and the share of one core."""
    top = psutil.Process(instance.process.pid)

    def totals() -> tuple[float, float]:
        memory = cpu = 0.0
        for process in [top, *top.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                use = process.memory_full_info()
                memory, cpu = memory + getattr(use, "pss", use.uss), cpu + sum(process.cpu_times()[:4])
        return memory / 2**20, cpu

    _, before = totals()
    time.sleep(IDLE_SECONDS)
    memory, after = totals()
    return memory, (after - before) / IDLE_SECONDS


def small_instance(folder: Path) -> None:
    with Instance(folder) as instance:
        python = seconds(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True), 5)
        rows = {"tokenhouse --help": seconds(lambda: instance.run("--help"), 5)}
        rows["First up, until healthy (programs cached)"] = seconds(instance.start)
        instance.add_user("admin@example.com", "admin")
        token = new_token(signed_in(instance.url, "admin@example.com"))
        instance.printed("The report site is ready")
        rows["Stopping"] = seconds(instance.stop)

        def until_accepting() -> None:
            instance.launch()
            with httpx.Client(base_url=instance.url) as client:
                eventually(lambda: upload(client, token, [new_event()]).status_code == 202, pause=0.05)

        rows["Warm up, until a 202"] = seconds(until_accepting)
        with instance.database() as db:
            eventually(lambda: not db.execute("select from raw.day_versions where is_pending").rowcount)
            runs = None
            # A refresh can follow the last change by a minute, and is not idling.
            while runs != (runs := one(db, "select count(*), max(finished_at) from app.pipeline_runs")):
                memory, cpu = idle_cost(instance)
        for command in ("doctor", "user list", "prices list", "points verify", "db url", "refresh"):
            rows[f"tokenhouse {command}"] = seconds(lambda command=command: instance.run(*command.split()))
    table = [[name, f"{took:.2f} s", f"{took / python:.0f}x"] for name, took in rows.items()]
    print_table("A small instance", ["", "Time", "To starting Python"], table)
    print(f"Idle: {memory:.0f} MB, {cpu:.1%} of a core")


def large_instance(folder: Path) -> None:
    with postgres() as server:
        settings = data.company(server)
        source, target = (
            Instance(folder / "old", database_url=settings.database_url),
            Instance(folder / "new"),
        )

        def bare_dump() -> None:
            flags = [f"--schema={name}" for name in SCHEMAS]
            with client_program(settings, "pg_dump", *flags, stdout=subprocess.DEVNULL):
                pass

        dump = seconds(bare_dump)
        rows = {"backup": seconds(lambda: source.run("backup", folder / "backup"))}
        rows["restore, marts included"] = seconds(lambda: target.run("restore", folder / "backup"))
        with connect(settings.database_url) as db, db.transaction(force_rollback=True):
            busiest = (
                "select person_id, sum(events) from marts.usage_daily group by 1 order by 2 desc limit 1"
            )
            person_id, count = one(db, busiest)
            rows[f"erasing the busiest person, {count:,} events"] = seconds(
                lambda: erase_person(db, person_id)
            )
    table = [[name, f"{took:.1f} s", f"{took / dump:.2f}x"] for name, took in rows.items()]
    print_table(f"{data.LARGE:,} events, {data.PEOPLE} people", ["", "Time", "To a bare pg_dump"], table)
    print(f"The backup is {(folder / 'backup').stat().st_size / 2**20:,.0f} MB")


def freshness(folder: Path) -> None:
    """From a 202 to the report site, with the pipeline left to notice by itself."""
    with postgres() as server:
        settings = data.company(server)
        key = settings.register_bonus_hmac_key.get_secret_value()
        with (
            Instance(
                folder, database_url=settings.database_url, register_bonus_hmac_key=key
            ).start() as instance,
            connect(settings.database_url) as db,
        ):
            email = f"fresh-{time.time_ns()}@example.com"
            instance.add_user(email, "admin")
            client = signed_in(instance.url, email)
            token, times = new_token(client), []
            instance.printed("The report site is ready")
            for _ in range(3):
                upload(client, token, [new_event()]).raise_for_status()
                total = f"{client.get('/api/v1/ai-usage/summary').json()['totalTokens']:,}"

                def is_shown(total: str = total) -> bool:
                    return total in client.get("/admin/ai-usage/", follow_redirects=True).text

                times.append(seconds(lambda: eventually(is_shown, pause=0.5)))
            with db.transaction():
                erase_person(db, one(db, "select id from app.people where email = %s", (email,)).id)
    print(f"From a 202 to the report site: {', '.join(f'{took:.0f} s' for took in times)}; target 120 s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["small", "freshness", "large"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only in (None, "small"):
            small_instance(Path(folder) / "small")
        if arguments.only in (None, "freshness"):
            freshness(Path(folder) / "freshness")
        if arguments.only in (None, "large"):
            large_instance(Path(folder))


if __name__ == "__main__":
    main()
