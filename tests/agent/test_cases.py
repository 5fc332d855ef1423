"""Every case gives its known totals, however its bytes arrive."""

import json
import os
import re
from decimal import Decimal
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ffctk import reading
from ffctk.commands.local import read_logs
from ffctk.database import with_state
from ffctk.errors import Problem
from ffctk.event import Event
from tests.agent.support import CASE_NAMES, CASES, COUNTERS, assert_gives_expected, totals_of


def files_of(name):
    home = CASES / name / "home"
    return {
        str(path.relative_to(home)): path.read_bytes() for path in sorted(home.rglob("*")) if path.is_file()
    }


def comparable(events):
    """A side call is dated by its response's first line only when one read takes in both."""
    is_side_call = re.compile(r"claude-code:.+:\d+").fullmatch
    return {e["rawMessageId"]: e | {"ts": None} if is_side_call(e["rawMessageId"]) else e for e in events}


@pytest.mark.parametrize("name", CASE_NAMES)
def test_a_case_read_at_once(laptop, name):
    laptop.add_case(name)
    events = laptop.events()

    assert_gives_expected(name, events)
    assert len({event["rawMessageId"] for event in events}) == len(events)
    for session in {event["sessionId"] for event in events}:
        turns = [event["turnIndex"] for event in events if event["sessionId"] == session]
        assert turns == list(range(len(turns)))
    msgspec.json.decode(json.dumps(events), type=list[Event])
    totals = laptop.report()["totals"]
    assert all(totals[key] == totals_of(events)[key] for key in ("events", *COUNTERS))
    assert Decimal(totals["costUsd"]) == sum(Decimal(event.get("estimatedCostUsd", 0)) for event in events)
    assert totals["unpricedEvents"] == sum("estimatedCostUsd" not in event for event in events)
    assert not any(tool["silent"] for tool in laptop.status()["tools"])
    laptop.assert_keeps_no_text()


@pytest.mark.parametrize("name", CASE_NAMES)
@settings(max_examples=4)
@given(random=st.randoms(use_true_random=True), cuts=st.sampled_from([0, 3, 8]))
def test_a_case_fed_in_any_order_and_any_pieces_with_restarts_between(laptop, name, random, cuts):
    laptop.wipe()
    laptop.add_case(name)
    at_once = comparable(laptop.events())
    laptop.wipe()
    unwritten = {}
    for path, content in files_of(name).items():
        edges = [0, *sorted(random.randrange(len(content)) for _ in range(cuts)), len(content)]
        unwritten[path] = [content[start:end] for start, end in pairwise(edges)]

    while unwritten:
        path = random.choice(sorted(unwritten))
        laptop.append(unwritten[path].pop(0), name=path)
        if not unwritten[path]:
            del unwritten[path]
        with_state(read_logs)

    events = laptop.events()
    assert_gives_expected(name, events)
    assert comparable(events) == at_once
    assert laptop.report()["totals"]["outputTokens"] == totals_of(events)["outputTokens"]


@pytest.mark.parametrize("name", CASE_NAMES)
def test_skipping_lines_by_their_start_changes_nothing(laptop, name):
    laptop.add_case(name)
    skimmed = laptop.events()
    laptop.wipe()
    for path, content in files_of(name).items():
        # No pattern for skipping expects a space, so every line gets decoded.
        laptop.append(content if path.endswith(".zst") else re.sub(rb"(?m)^\{", b"{ ", content), name=path)

    assert laptop.events() == skimmed


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_several_processes_read_the_same_as_one(laptop, monkeypatch, start_method):
    for name in CASE_NAMES:
        laptop.add_case(name)
    alone = laptop.events()
    laptop.wipe()
    for name in CASE_NAMES:
        laptop.add_case(name)
    monkeypatch.setattr(reading, "_BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(reading, "_SHARE_BYTES", 30_000)
    monkeypatch.setattr(reading, "_START_METHOD", start_method)
    monkeypatch.setattr(reading, "_cores", lambda: 3)

    assert sorted(map(repr, laptop.events())) == sorted(map(repr, alone))


def test_a_helper_that_dies_is_reported_and_the_next_report_is_whole(laptop, monkeypatch):
    for name in CASE_NAMES:
        laptop.add_case(name)
    with monkeypatch.context() as patch:
        patch.setattr(reading, "_BYTES_PER_PROCESS", 1)
        patch.setattr(reading, "_SHARE_BYTES", 30_000)
        patch.setattr(reading, "_cores", lambda: 2)
        patch.setattr(reading, "_help", lambda *_: os._exit(1))
        with pytest.raises(Problem, match="died"):
            with_state(read_logs)
    resumed = laptop.events()
    laptop.wipe()
    for name in CASE_NAMES:
        laptop.add_case(name)
    assert sorted(map(repr, resumed)) == sorted(map(repr, laptop.events()))
