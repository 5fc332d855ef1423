import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ffctk.event import merge
from ffctk.pricing import Rates
from tests.support.events import new_device, new_event, store
from tests.support.web import new_person
from tokenhouse_api.database import connect, scalar
from tokenhouse_api.events.rows import EVENT_COLUMNS, event_of
from tokenhouse_api.events.store import erase_person, reprice_person
from tokenhouse_api.prices.current import current_pricer

MIDNIGHT = datetime(2026, 6, 1, tzinfo=UTC)
few = st.integers(0, 2)


def either(*values):
    return st.sampled_from(values)


def sightings_of(tool):
    return st.builds(
        new_event,
        raw_message_id=st.just("one"),
        tool=tool,
        model=either("claude-sonnet-4-6", "gpt-5", "unknown"),
        session_id=either("a", "B", "é"),
        ts=either(
            MIDNIGHT, MIDNIGHT.astimezone(timezone(timedelta(hours=8))), MIDNIGHT - timedelta(seconds=1)
        ),
        input_tokens=few,
        output_tokens=few,
        stop_reason=either(None, "", "end_turn"),
        service_tier=either(None, "priority"),
        repository=either(None, "example.com/a/b"),
        estimated_cost_usd=either(None, Decimal("0.10"), Decimal("1E-7")),
        turn_index=st.none() | few,
        tool_use_count=few,
        tool_names=either((), ("Read",), ('a"b', "NULL", "c\\,{}\t\n", "")),
        copied=st.booleans(),
        sidechain=st.booleans(),
    )


def stored_events(db):
    return [event_of(row) for row in db.execute(f"select {EVENT_COLUMNS} from raw.events order by event_key")]


def versions(db):
    return dict(db.execute("select day::text, version from raw.day_versions").fetchall())


def test_agent_and_server_merge_alike_in_any_order_and_batching(db):
    person = new_person(db)
    tools = either(st.just("claude-code"), st.just("codex"), either("claude-code", "codex"))

    @given(tools.flatmap(lambda tool: st.lists(sightings_of(tool), min_size=2, max_size=5)), st.randoms())
    def check(sightings, rng):
        db.execute("delete from raw.events")
        expected = reduce(merge, sightings)
        shuffled = rng.sample(sightings * 2, len(sightings) * 2)
        assert reduce(merge, shuffled) == expected
        while shuffled:
            size = rng.randint(1, 3)
            store(db, person, shuffled[:size])
            del shuffled[:size]
        assert stored_events(db) == [expected]
        price = current_pricer(db).price(expected)
        assert scalar(db, "select list_cost_usd from raw.events") == (price and price.cost_usd)

    check()


def test_any_text_is_stored_as_it_came(db):
    person = new_person(db)
    awkward = st.lists(
        either("\\", '"', "\n", "\r", "]", "[", ",", ".", "null", "u0001", "\x01", "\x7f", "n")
    )
    text = awkward.map("".join) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=20)

    @given(
        st.lists(
            st.builds(new_event, project_path=text, git_branch=text, tool_names=st.tuples(text)), max_size=4
        )
    )
    def check(events):
        db.execute("delete from raw.events")
        store(db, person, events)
        assert {e.raw_message_id: e for e in stored_events(db)} == {e.raw_message_id: e for e in events}

    check()


def test_the_three_groups_merge_apart():
    original = new_event(output_tokens=1, git_branch="main", tool_use_count=1, tool_names=("Read",))
    copy = replace(original, output_tokens=9, git_branch="fork", copied=True, tool_use_count=0, tool_names=())
    assert merge(original, copy) == replace(original, output_tokens=9)


def test_a_codex_event_keeps_the_model_of_its_original():
    original = new_event(tool="codex", model="gpt-5")
    copy = replace(original, model="unknown", ts=original.ts + timedelta(hours=1))
    assert merge(copy, original) == original


def test_only_its_first_owner_changes_an_event(db):
    owner, other, event = new_person(db), new_person(db), new_event()
    store(db, owner, [event])
    assert store(db, other, [replace(event, output_tokens=9999)]) == (0, 1, 0)
    assert stored_events(db) == [event]


def test_a_moved_time_raises_both_days_and_a_replay_raises_none(db):
    person, event = new_person(db), new_event(ts=MIDNIGHT)
    store(db, person, [event])
    before = versions(db)
    store(db, person, [event])
    assert versions(db) == before
    store(db, person, [replace(event, ts=MIDNIGHT - timedelta(seconds=1))])
    assert versions(db).keys() == {"2026-05-31", "2026-06-01"}
    assert versions(db)["2026-06-01"] > before["2026-06-01"]


@pytest.mark.settings(timezone="Asia/Shanghai")
def test_days_are_cut_in_the_company_zone(db):
    store(db, new_person(db), [new_event(ts=MIDNIGHT - timedelta(hours=8))])
    assert list(versions(db)) == ["2026-06-01"]


def test_concurrent_overlapping_batches_give_the_same_rows_without_deadlock(db, settings):
    people = [new_person(db) for _ in range(3)]
    devices = {person: new_device(db, person) for person in people}
    shared = [new_event() for _ in range(300)]
    own = {person: [new_event() for _ in range(100)] for person in people}

    def send(seed):
        rng, person = random.Random(seed), people[seed % 3]
        events = shared + [replace(event, output_tokens=seed) for event in own[person]]
        rng.shuffle(events)
        with connect(settings.database_url) as connection:
            return sum(
                store(connection, person, events[n : n + 100], devices[person])[0] for n in range(0, 400, 100)
            )

    with ThreadPoolExecutor(9) as pool:
        assert sum(pool.map(send, range(9))) == 600
    grown = [replace(event, output_tokens=6 + n) for n, person in enumerate(people) for event in own[person]]
    assert {e.raw_message_id: e for e in stored_events(db)} == {e.raw_message_id: e for e in shared + grown}


def test_an_erased_event_never_counts_again_even_if_it_was_only_held(db):
    person, stored, old = new_person(db), new_event(), new_event(ts=MIDNIGHT - timedelta(days=400))
    store(db, person, [stored, old], max_age_days=30)
    with db.transaction():
        assert erase_person(db, person.id) == 2
    assert store(db, new_person(db), [stored, replace(old, ts=stored.ts)]) == (0, 2, 0)
    assert stored_events(db) == []


def test_repricing_changes_only_the_events_whose_price_changed(db):
    person = new_person(db)
    store(db, person, [new_event(), new_event(model="in-house")])
    card = current_pricer(db).card.with_price("in-house", Rates(*[Decimal(1)] * 5))
    db.execute("update app.rate_cards set id = default, card = %s", (msgspec.json.encode(card).decode(),))
    with db.transaction():
        assert reprice_person(db, person.id) == 1
    costs = db.execute("select model, list_cost_usd from raw.events").fetchall()
    assert dict(costs) == {"claude-sonnet-4-6": Decimal("0.024"), "in-house": Decimal("0.0235")}


@pytest.mark.parametrize("place", [0, 1, 499])
def test_one_known_event_is_found_anywhere_in_a_large_batch(db, place):
    sender, other, erased = (new_person(db) for _ in range(3))
    for owner in (sender, other, erased):
        batch = [new_event() for _ in range(500)]
        store(db, owner, [replace(batch[place], output_tokens=1)])
        if owner is erased:
            with db.transaction():
                erase_person(db, erased.id)
        assert store(db, sender, batch) == (499, 1, 0)
        outputs = {event.raw_message_id: event.output_tokens for event in stored_events(db)}
        expected = {sender: batch[place].output_tokens, other: 1, erased: None}[owner]
        assert outputs.get(batch[place].raw_message_id) == expected
    assert scalar(db, "select count(*) from raw.events") == 3 * 499 + 2
