"""Ingestion over HTTP beside a bare COPY, and its latency under a fleet of agents."""

import argparse
import http.client
import random
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx
import msgspec

from benchmarks import data
from benchmarks.support import api, p95, postgres, print_table
from ffctk.event import Event
from tokenhouse_api.database import connect, scalar
from tokenhouse_api.events.rows import COPY_COLUMNS, Sighting, event_key, write_rows
from tokenhouse_api.events.store import touch_days
from tokenhouse_api.identity.people import add_person
from tokenhouse_api.identity.sessions import start_session
from tokenhouse_api.instance import read_instance
from tokenhouse_api.prices.current import current_pricer
from tokenhouse_api.tokens.store import create_token

ROUNDS, BATCHES_A_ROUND = 10, 60
FLEET, FLEET_BATCH, FLEET_PAUSE = 1000, 20, 30
COPY = f"copy raw.events ({COPY_COLUMNS}) from stdin"
rng = random.Random()


class Agent(NamedTuple):
    person_id: int
    headers: dict[str, str]


def new_events(count: int) -> list[Event]:
    session, now = str(uuid.uuid4()), datetime.now(UTC)
    return [
        Event(
            f"claude-code:msg_{rng.randbytes(12).hex()}",
            "claude-code",
            session,
            "/home/synthetic/work/checkout",
            rng.choice(["claude-opus-5-6", "claude-sonnet-4-6", "claude-haiku-4-5"]),
            now - timedelta(seconds=rng.uniform(0, 7200)),
            *(rng.randrange(limit) for limit in (50, 2000, 9000, 150_000)),
            estimated_cost_usd=Decimal(rng.randrange(10**6)).scaleb(-7),
            service_tier="standard",
            repository="git.example.com/synthetic/checkout",
            git_branch="main",
            cwd_basename="checkout",
            agent_version_event="2.1.358",
            turn_index=turn,
            tool_use_count=1,
            tool_names=(rng.choice(["Read", "Edit", "Bash"]),),
            stop_reason="tool_use",
        )
        for turn in range(count)
    ]


def body_of(events: list[Event]) -> bytes:
    return msgspec.json.encode({"events": events})


def enrol(db, count: int) -> list[Agent]:
    agents = []
    for _ in range(count):
        device = str(uuid.uuid4())
        person = add_person(db, f"bench-{device}@example.com")
        token = create_token(db, person.id, "benchmark").token
        headers = {
            "Authorization": f"Bearer {token}",
            "X-Device-Id": device,
            "X-Hostname": "h",
            "X-Os-User": "u",
        }
        agents.append(Agent(person.id, headers))
    return agents


def post(url: str, agent: Agent, bodies: list[bytes]) -> None:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    for body in bodies:
        connection.request("POST", "/api/v1/ai-usage/events", body, agent.headers)
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status == 202, text
    connection.close()


def priced(db, agent: Agent, events: list[Event]) -> tuple[list[tuple], bytes]:
    """The very rows that the server would write: as values, and as text that needs no work in Python."""
    sightings = {event_key(event.raw_message_id): Sighting(event, 0, event.ts) for event in events}
    with db.transaction(force_rollback=True):
        db.execute("create temporary table rendered (like raw.events including defaults)")
        write_rows(db, agent.person_id, sightings, current_pricer(db), read_instance(db).zone, "rendered")
        rows = db.execute(f"select {COPY_COLUMNS} from rendered").fetchall()
        with db.cursor().copy(f"copy rendered ({COPY_COLUMNS}) to stdout") as lines:
            return rows, b"".join(map(bytes, lines))


def copy_rows(db, batches: list[tuple[list[tuple], bytes]]) -> None:
    for rows, _ in batches:
        with db.cursor().copy(COPY) as copy:
            for row in rows:
                copy.write_row(row)


def copy_text(db, batches: list[tuple[list[tuple], bytes]]) -> None:
    for _, text in batches:
        with db.cursor().copy(COPY) as copy:
            copy.write(text)


def timed(work, shares) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(len(shares)) as pool:
        list(pool.map(lambda share: work(*share), shares))
    return time.perf_counter() - started


def throughput(db, settings, url: str, agents: list[Agent]) -> list[object]:
    """Rounds alternate, so that checkpoints and caches treat both sides alike. The first only warms up."""
    each, seconds = BATCHES_A_ROUND // len(agents), {post: [], copy_text: [], copy_rows: []}
    with ExitStack() as stack:
        copiers = [(stack.enter_context(connect(settings.database_url)), agent) for agent in agents]
        for _ in range(ROUNDS + 1):
            for side in rng.sample(list(seconds), len(seconds)):
                if side is post:
                    shares = [(url, a, [body_of(new_events(500)) for _ in range(each)]) for a in agents]
                else:
                    shares = [(c, [priced(db, a, new_events(500)) for _ in range(each)]) for c, a in copiers]
                seconds[side].append(timed(side, shares))
    over_http, *copies = (ROUNDS * each * len(agents) * 500 / sum(times[1:]) for times in seconds.values())
    return [len(agents), f"{over_http:,.0f}", *(f"{rate:,.0f} ({over_http / rate:.2f}x)" for rate in copies)]


def fleet(url: str, agents: list[Agent]) -> list[str]:
    """Every agent sends once, on a new connection, at a random moment. Waiting to be sent counts too."""
    begin = time.perf_counter() + 1
    moments = sorted(begin + rng.uniform(0, FLEET_PAUSE) for _ in agents)
    bodies = [body_of(new_events(FLEET_BATCH)) for _ in agents]

    def send(agent: Agent, body: bytes, moment: float) -> float:
        time.sleep(max(0, moment - time.perf_counter()))
        post(url, agent, [body])
        return time.perf_counter() - moment

    with ThreadPoolExecutor(32) as pool:
        seconds = sorted(pool.map(send, agents, bodies, moments))
    return [f"{value * 1000:.0f} ms" for value in (seconds[len(seconds) // 2], p95(seconds))]


def fleet_beside_dbt(settings, url: str, agents: list[Agent]) -> list[str]:
    done = threading.Event()

    def keep_building() -> None:
        command = [
            sys.executable,
            "-m",
            "tokenhouse_ops",
            "dbt",
            "build",
            "--select",
            "config.materialized:rollup",
        ]
        while not done.is_set():
            subprocess.run(command, env=settings.environment(), check=True, capture_output=True)

    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(keep_building)
        try:
            return fleet(url, agents)
        finally:
            done.set()
            building.result()


def seconds_until_shown(db, url: str, agent: Agent) -> float:
    cookie = {f"tokenhouse_{read_instance(db).id[:8]}": start_session(db, agent.person_id, 1)}
    with httpx.Client(base_url=url, cookies=cookie) as client:
        events = new_events(1)
        total = client.get("/api/v1/ai-usage/me/summary").json()["totalTokens"] + events[0].total_tokens
        post(url, agent, [body_of(events)])
        started = time.perf_counter()
        assert f"{total:,}" in client.get("/me/ai-usage").text
        return time.perf_counter() - started


def tidy(db) -> None:
    """The data set is shared with the other benchmarks, so this one's events leave it."""
    for (person_id,) in db.execute("select id from app.people where email like 'bench-%'").fetchall():
        gone = db.execute("delete from raw.events where person_id = %s returning day", (person_id,))
        touch_days(db, person_id, [day for (day,) in gone.fetchall()])
    db.execute(
        "update app.people set deactivated_at = now(), email = 'past-' || email where email like 'bench-%'"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["throughput", "latency"])
    only = parser.parse_args().only
    with postgres() as server:
        settings = data.company(server)
        with (
            connect(settings.database_url) as db,
            api(settings, TOKENHOUSE_RATE_LIMIT_PER_MINUTE="10000") as url,
        ):
            stored = scalar(db, "select count(*) from raw.events")
            try:
                agents = enrol(db, 4 if only == "throughput" else FLEET)
                for agent in agents:
                    post(url, agent, [body_of([])])
                if only != "latency":
                    print_table(
                        f"500-event batches, {stored:,} events stored (must 0.5x, goal 0.75x)",
                        ["Clients", "HTTP events/s", "COPY of ready text", "COPY of ready values"],
                        [throughput(db, settings, url, agents[:clients]) for clients in (1, 4)],
                    )
                if only != "throughput":
                    print_table(
                        f"{FLEET:,} agents, each sending {FLEET_BATCH} events every {FLEET_PAUSE} s",
                        ["", "Median", "P95", "Limit"],
                        [
                            ["Alone", *fleet(url, agents), "50 ms"],
                            ["While dbt runs", *fleet_beside_dbt(settings, url, agents), "200 ms"],
                            [
                                "From 202 to /me",
                                f"{seconds_until_shown(db, url, agents[-1]) * 1000:.0f} ms",
                                "",
                                "2 s",
                            ],
                        ],
                    )
            finally:
                tidy(db)


if __name__ == "__main__":
    main()
