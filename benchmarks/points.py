"""Points writes over HTTP, beside pgbench on the same server. Every commit is durable."""

import asyncio
import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

import msgspec
import uvloop

from benchmarks import data, support
from tokenhouse_api.database import connect, scalar
from tokenhouse_api.identity.service_keys import add_service_key
from tokenhouse_api.points.verification import verify
from tokenhouse_api.settings import Settings
from tokenhouse_ops.runtime import programs

CLIENTS, ACCOUNTS, SCALE = 20, 50, 50
ROUNDS = 3
SECONDS = int(os.environ.get("BENCH_SECONDS", 8))
BATCH = 500
VERIFIED_ROWS = 5_000 * data.PEOPLE

_random = random.Random(6)
USERS = [str(UUID(int=_random.getrandbits(128))) for _ in range(ACCOUNTS)]
Requests = Iterator[tuple[str, object]]


class Load(NamedTuple):
    name: str
    requests: Callable[[], Requests]
    per_request: int
    target: float


def _new_id() -> str:
    return f"{_random.getrandbits(128):032x}"


def _usage() -> dict[str, object]:
    return {
        "messageId": _new_id(),
        "model": "synthetic-model",
        "inputTokens": 1200,
        "outputTokens": 300,
        "cost": "0.008100",
    }


def _new_run() -> dict[str, object]:
    return {"runId": _new_id(), "userId": _random.choice(USERS), "points": 5}


def _outcome() -> str:
    return "succeeded" if _random.random() < 0.9 else "failed"


def setup() -> Requests:
    for user in USERS:
        yield "/accounts", {"userId": user, "email": f"{user}@example.com"}
        yield f"/accounts/{user}/entries", {"eventId": _new_id(), "changeType": "grant", "amount": 10**12}


def entries() -> Requests:
    while True:
        entry = {"eventId": _new_id(), "changeType": "purchase", "amount": 10, "reason": "synthetic"}
        yield f"/accounts/{_random.choice(USERS)}/entries", entry


def run_steps() -> Requests:
    while True:
        run = _new_run()
        yield "/runs", run
        yield f"/runs/{run['runId']}/usage", _usage()
        yield f"/runs/{run['runId']}/finish", {"outcome": _outcome()}


def batches() -> Requests:
    while True:
        runs = [_new_run() | {"outcome": _outcome(), "usage": [_usage()]} for _ in range(BATCH)]
        yield "/runs/batch", {"runs": runs}


LOADS = (
    Load("Single writes: entries", entries, 1, 0.3),
    Load("Single writes: start, usage, finish", run_steps, 1, 0.3),
    Load(f"Runs settled in batches of {BATCH}", batches, BATCH, 2),
)


async def _client(url: str, key: str, requests: Requests) -> list[float]:
    """Bare HTTP on one connection: a full client would take more CPU than the server that it measures."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    headers = f"Host: {address.netloc}\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json"
    waits = []
    for path, content in requests:
        body = msgspec.json.encode(content)
        started = time.perf_counter()
        head = f"POST /api/v1/points{path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(answer.partition(b"content-length: ")[2].partition(b"\r")[0]))
        if not answer.startswith(b"HTTP/1.1 200") or b'"code"' in reply:
            raise RuntimeError(f"{path} was refused: {reply[:300]!r}")
        waits.append(time.perf_counter() - started)
    writer.close()
    return waits


async def drive(url: str, key: str, load: Load) -> tuple[float, float]:
    """The rate a second, and the 95th percentile of a request's time."""
    started = time.perf_counter()

    def in_time(_: object) -> bool:
        return time.perf_counter() < started + SECONDS

    clients = (_client(url, key, itertools.takewhile(in_time, load.requests())) for _ in range(CLIENTS))
    waits = list(itertools.chain(*await asyncio.gather(*clients)))
    return len(waits) * load.per_request / (time.perf_counter() - started), support.p95(waits)


def pgbench(settings: Settings, *arguments: object) -> str:
    program = programs.bin_folder(settings.cache_dir, programs.POSTGRESQL) / "pgbench"
    command = [program, *map(str, arguments), settings.database_url]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def pgbench_rate(settings: Settings) -> float:
    report = pgbench(settings, "-M", "prepared", "-c", CLIENTS, "-j", 2, "-T", SECONDS)
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


def main() -> None:
    with support.postgres() as server:
        baseline = support.database(server, "bench_pgbench")
        with connect(baseline.database_url) as db:
            if not scalar(db, "select to_regclass('pgbench_accounts_pkey')"):
                pgbench(baseline, "--initialize", "--scale", SCALE)
        settings = support.database(server, "bench_points", fresh=True)
        with connect(settings.database_url) as db, support.api(settings) as url:
            if {scalar(db, "show fsync"), scalar(db, "show synchronous_commit")} != {"on"}:
                sys.exit("The server's commits are not durable.")
            key = add_service_key(db, "benchmark", "points")
            uvloop.run(_client(url, key, setup()))
            # Taking turns spreads a noisy machine over both sides.
            tps, measured = [], {load: [] for load in LOADS}
            for _ in range(ROUNDS):
                tps.append(pgbench_rate(baseline))
                for load in LOADS:
                    measured[load].append(uvloop.run(drive(url, key, load)))
            while scalar(db, "select sum(length) from points.audit_chains") < VERIFIED_ROWS:
                uvloop.run(drive(url, key, LOADS[-1]))
            started = time.perf_counter()
            verdict = verify(db)
            verify_seconds = time.perf_counter() - started
    if verdict.faults:
        sys.exit(f"The ledgers are not whole after the load. {verdict.faults[0]}")
    base = statistics.median(tps)
    rows = [("pgbench (TPC-B, prepared)", f"{base:,.0f}", "", "1.00x", "")]
    for load, results in measured.items():
        rate, p95 = map(statistics.median, zip(*results, strict=True))
        rows.append(
            (load.name, f"{rate:,.0f}", f"{p95 * 1000:,.0f}", f"{rate / base:.2f}x", f"{load.target}x")
        )
    rows.append((f"verify, {verdict.audit_rows:,} rows", f"{verdict.audit_rows / verify_seconds:,.0f}"))
    support.print_table(
        f"Points: {CLIENTS} clients, {ACCOUNTS} accounts, median of {ROUNDS} rounds of {SECONDS} s",
        ("Load", "Per second", "p95 ms", "To pgbench", "Target"),
        rows,
    )


if __name__ == "__main__":
    main()
