"""Seeded random traffic: whatever comes, batching, neighbours and snapshots make no difference."""

import gc
import random

import msgspec
import pytest

from dialog_module.engine.engine import Engine
from dialog_module.engine.state import EngineState
from dialog_module.protocol.events import Ack, Act, Next, Retract, Summary
from dialog_module.protocol.messages import Argument, Close, Correct, Open, Speech

TEXTS = [
    "hello", "how about monday at ten", "no that is bad how about friday", "yes fine", "let me see", "bye", "",
    "February 30th", "zxqv blorp wibble frobnic", "東京へ行きます", "i need a flight to boston", "thanks",
]  # fmt: skip


def traffic(seed, count=250):
    rng = random.Random(seed)
    for step in range(count):
        session, chance = rng.choice("abcde"), rng.random()
        if chance < 0.08:
            yield Open(session, rng.choice(["scheduling", "travel"]), "owner" if session in "ab" else None)
        elif chance < 0.12:
            yield Close(session)
        elif chance < 0.17:
            yield Correct(session, "accept")
        else:
            start = rng.choice([None, step + rng.randint(-9, 3)])
            yield Speech(
                session, rng.choice(["a", "b", ""]), rng.choice(TEXTS), final=rng.random() < 0.8,
                id=rng.choice([None, step // 10]), segmented=rng.random() < 0.4, start=start, end=start and start + 4,
            )  # fmt: skip


@pytest.fixture
def new_engine(scheduling, travel):
    def make():
        engine = Engine({"scheduling": scheduling, "travel": travel})
        engine.wants_hint = lambda session: session == "a"
        return engine

    return make


def run(engine, messages, size, between=lambda: None):
    """Each fifty messages arrive four seconds after the last."""
    events = []
    for first in range(0, len(messages), 50):
        for start in range(first, first + 50, size):
            events += engine.process(messages[start : min(start + size, first + 50)], first / 12.5)
            between()
    return events + engine.finish()


@pytest.mark.parametrize("seed", range(4))
def test_events_do_not_depend_on_batches(new_engine, seed):
    messages = list(traffic(seed))
    assert run(new_engine(), messages, 1) == run(new_engine(), messages, 7) == run(new_engine(), messages, 50)


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_may_be_answered_after_the_next_is_scheduled_and_read(new_engine, seed):
    messages, engine, events = list(traffic(seed)), new_engine(), []
    earlier = engine.schedule([], 0, None)
    for start in range(0, len(messages), 5):
        batch = engine.schedule(messages[start : start + 5], start // 50 * 4, None)
        earlier.analyse()
        batch.analyse()
        events += earlier.answer()
        earlier = batch
    assert events + earlier.answer() + engine.finish() == run(new_engine(), messages, 5)


@pytest.mark.parametrize("extra", [{"concept": "date"}, {"arguments": (Argument("date", "friday"),)}])
def test_a_final_that_comes_with_the_flush_of_its_partial_is_read_as_if_it_came_after(new_engine, extra):
    apart, together = new_engine(), new_engine()
    final = Speech("s", "a", "how about monday", **extra)
    for engine in (apart, together):
        engine.process([Speech("s", "a", "how about monday", final=False)])
    assert apart.process([], 30) + apart.process([final], 30) == together.process([final], 30)


@pytest.mark.parametrize("seed", range(4))
def test_a_session_does_not_depend_on_others_without_its_owner(new_engine, seed):
    messages = list(traffic(seed))
    alone = run(new_engine(), [m if m.session == "c" else Close("nobody") for m in messages], 50)
    assert [e for e in run(new_engine(), messages, 50) if e.session == "c"] == [e for e in alone if e.session == "c"]


@pytest.mark.parametrize("seed", range(4))
def test_an_engine_carries_on_from_a_snapshot_as_if_nothing_had_happened(new_engine, seed):
    messages, engine = list(traffic(seed)), new_engine()

    def restart():
        engine.restore(msgspec.msgpack.decode(msgspec.msgpack.encode(engine.state), type=EngineState), engine.models)

    assert run(engine, messages, 5, restart) == run(new_engine(), messages, 5)


@pytest.mark.parametrize("seed", range(8))
def test_units_are_numbered_without_gaps_and_each_is_followed_by_a_prediction(new_engine, seed):
    events = run(new_engine(), list(traffic(seed)), 50)
    for session in "abcde":
        upcoming, owed = 0, False
        for event in (event for event in events if event.session == session):
            if isinstance(event, Act):
                assert (event.unit, owed) == (upcoming, False)
                upcoming, owed = upcoming + 1, True
            elif isinstance(event, Next):
                assert event.unit == upcoming
                owed = False
            elif isinstance(event, Retract):
                assert event.unit < upcoming
                upcoming = event.unit
            elif isinstance(event, Summary):
                assert (event.counts.units, owed) == (upcoming, False)
                upcoming = 0


@pytest.mark.parametrize("seed", range(4))
def test_after_revisions_flow_memory_and_habits_are_as_if_the_right_words_had_come_first(new_engine, seed):
    rng = random.Random(seed)
    right = [Speech("s", "ab"[n % 2], rng.choice(TEXTS), id=n, segmented=True) for n in range(6)]
    wrong = [Speech("s", "a", "no never on sunday", id=n, segmented=True) for n in range(6)]
    revised, straight = new_engine(), new_engine()
    revised.process([Open("s", owner="o"), *wrong, *rng.sample(right, 6)])
    straight.process([Open("s", owner="o"), *right])
    assert revised.describe("s") == straight.describe("s")
    probe = [Open("t", owner="o"), Speech("t", "a", "hello"), Speech("s", "a", "hello")]
    assert revised.process(probe) == straight.process(probe)


def test_speech_leaves_no_cycles_so_a_node_can_do_without_the_collector(new_engine):
    engine, messages = new_engine(), list(traffic(0))
    gc.collect()
    gc.disable()
    try:
        run(engine, messages, 5)
        assert gc.collect() == 0
    finally:
        gc.enable()


def copy_of(engine):
    twin = Engine({})
    twin.restore(msgspec.msgpack.decode(msgspec.msgpack.encode(engine.state), type=EngineState), engine.models)
    twin.wants_hint = engine.wants_hint
    return twin


@pytest.mark.parametrize("seed", range(4))
def test_deferring_changes_no_sessions_events_and_no_ack_passes_an_unanswered_message(new_engine, seed):
    """The sessions a and b have one owner, so only the others may fall behind."""
    messages = [msgspec.structs.replace(m, seq=n, sender="c", oldest=0) for n, m in enumerate(traffic(seed))]
    rng, engine, events = random.Random(seed), new_engine(), []
    for start in range(0, len(messages), 5):
        events += engine.schedule(messages[start : start + 5], start // 50 * 4, None, rng.sample("cde", 1)).answer()
        events += engine.catch_up(rng.choices("cde", k=2))
        waiting = [step.message.seq for steps in engine.state.deferred.values() for step in steps if step.message]
        acknowledged = max((event.seq for event in events if isinstance(event, Ack)), default=-1)
        assert acknowledged == min([*waiting, start + 5]) - 1
        engine = copy_of(engine)
    events, at_once = events + engine.finish(), run(new_engine(), messages, 5)
    for session in "abcde":
        own = [[e for e in side if e.session == session and not isinstance(e, Ack)] for side in (events, at_once)]
        assert own[0] == own[1]


@pytest.mark.parametrize("seed", range(4))
def test_steps_that_a_copy_works_out_leave_the_engine_as_if_it_had_done_them(new_engine, seed):
    engine = new_engine()
    for number, message in enumerate(traffic(seed, 80)):
        name = message.session
        engine.schedule([message], number, None, "abcde").answer()
        for session in [other for other in engine.state.deferred if other != name]:
            engine.catch_up([session] * 9)
        twin = copy_of(engine)
        expected = twin.catch_up([name])
        if name in engine.state.sessions and not isinstance(engine.state.deferred[name][0].message, Open):
            outcome, events = copy_of(engine).work_out(name, 1)
            assert events + engine.adopt(name, 1, outcome) == expected
            assert copy_of(engine).state == copy_of(twin).state


def test_speech_that_comes_faster_than_it_is_caught_up_with_is_refused(new_engine, monkeypatch):
    monkeypatch.setattr("dialog_module.engine.deferral.MAX_SESSION_MEGABYTES", 1)
    engine, long = new_engine(), Speech("s", "a", "x" * 20_000)
    errors = engine.schedule([long] * 60, 0, None, ["s"]).answer()[1:]
    assert {error.cause for error in errors} == {"the session has 1 MB of speech waiting; send more slowly"}
    assert len(errors) + len(engine.state.deferred["s"]) == 60
