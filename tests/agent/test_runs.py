"""Codex usage is stored by turn, yet each response still counts once and at its own price."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ffctk import pages, tail
from ffctk.database import STATE_VERSION, state_path
from tests.agent.support import assert_gives_expected, encode

EVENING = datetime(2026, 10, 1, 23, 50, tzinfo=UTC)
# The last is past the first model's long-context limit.
PROMPTS = (1000, 2000, 3000, 300_000)
MODELS = ("gpt-5.5", "gpt-5.2-codex", "unpriced-model")


def rollout(random, number):
    """A session's lines, and the identity of each response. Sessions draw on the same few turns."""
    lines, identities, total = [("session_meta", {"id": f"thread-{number}", "cwd": "/app"})], set(), 0
    for _ in range(random.randrange(1, 6)):
        turn = f"00000000-0000-0000-0000-{random.randrange(12):012}"
        place = {"model": random.choice(MODELS), "cwd": random.choice(("/app", "/app", "/shop"))}
        lines.append(("turn_context", {"turn_id": turn, **place}))
        for _ in range(random.randrange(9)):
            usage = {"input_tokens": random.choice(PROMPTS), "output_tokens": random.randrange(1, 9)}
            total += 1
            info = {"total_token_usage": {"output_tokens": total}, "last_token_usage": usage}
            lines.append(("event_msg", {"type": "token_count", "info": info}))
            identities.add((turn, *usage.values()))
    start = EVENING + timedelta(seconds=number)
    return [
        encode({"timestamp": (start + timedelta(minutes=n)).isoformat(), "type": kind, "payload": payload})
        for n, (kind, payload) in enumerate(lines)
    ], identities


@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True), piece_bytes=st.sampled_from([1, 2000, 10**6]))
def test_overlapping_turns_count_once_wherever_pages_and_reads_end(laptop, monkeypatch, random, piece_bytes):
    monkeypatch.setattr(pages, "PAGE_RECORDS", 6)
    monkeypatch.setattr(tail, "_CHUNK_BYTES", 1000)
    monkeypatch.setattr(tail, "_PIECE_BYTES", piece_bytes)
    laptop.wipe()
    billed = set()
    for number in range(4):
        lines, identities = rollout(random, number)
        billed |= identities
        cut = random.choice((0, random.randrange(len(lines))))
        for part in (lines[:cut], lines[cut:]):
            laptop.append(*part, name=f".codex/sessions/{number}.jsonl")
            report = laptop.report("day")

    events, costs = laptop.events(), Counter()
    for event in events:
        day = datetime.fromisoformat(event["ts"]).astimezone().date().isoformat()
        costs[day] += Decimal(event.get("estimatedCostUsd", 0))
    assert len(events) == report["totals"]["events"] == len(billed)
    assert report["totals"]["totalTokens"] == sum(prompt + output for _, prompt, output in billed)
    assert {row["key"]: Decimal(row["costUsd"]) for row in report["rows"]} == costs


@pytest.mark.parametrize("name", ["codex-real-tool-calls", "codex-real-v135-fork"])
def test_state_from_version_1_still_knows_its_events_when_their_logs_move(laptop, name):
    laptop.add_case(name)
    before = laptop.report()
    with closing(sqlite3.connect(state_path())) as db, db:
        db.execute("delete from keys")
        for page, packed in db.execute("select page, packed from contents").fetchall():
            keys = [(pages.key_of(record.raw_message_id), page) for record in pages.unpack(packed)]
            db.executemany("insert into keys values (?, ?)", keys)
        db.execute("pragma user_version = 1")
    shutil.move(laptop.home / ".codex/sessions", laptop.home / ".codex/archived_sessions")

    assert laptop.report() == before
    assert_gives_expected(name, laptop.events())
    with closing(sqlite3.connect(state_path())) as db:
        assert db.execute("pragma user_version").fetchone() == (STATE_VERSION,)
