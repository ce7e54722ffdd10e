"""Timed finals are answered at once. Earlier audio that comes late is put in its place, and no word is lost."""

import random

import msgspec
import pytest

from dialog_module.annotation.drafts import drafts_of
from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.engine.stream import MAX_WAITING_BYTES
from dialog_module.journal.entries import Entry, apply
from dialog_module.protocol.events import Act, Retract
from dialog_module.protocol.messages import Argument, Speech, Word
from dialog_module.protocol.wire import encode

TEXTS = ["hello", "how about monday", "no that is bad", "yes fine", "let me see", "at ten then", "goodbye", "thanks"]


@pytest.fixture
def engine(scheduling):
    return Engine({"scheduling": scheduling})


def said(speaker, text, start, end=None, **fields):
    return Speech("s", speaker, text, start=start, end=start + 1 if end is None else end, **fields)


def units(engine, *arrivals):
    """What a subscriber ends with. An arrival is a message, which comes a second after the last, or a time and one."""
    timed = [arrival if isinstance(arrival, tuple) else (number, arrival) for number, arrival in enumerate(arrivals)]
    events = [event for now, message in timed for event in engine.process([message], now)]
    [draft] = drafts_of(events + engine.finish())
    return draft.units


def texts(engine, *arrivals):
    return [unit.text for unit in units(engine, *arrivals)]


def crossing_finals(seed):
    """Bursts of finals that overtake each other, with repeats, revisions and words that two of them share."""
    rng, start, number = random.Random(seed), 0.0, 0
    for now in range(6):
        burst = []
        for text in rng.sample(TEXTS, rng.randint(1, 3)):
            number, start, speaker = number + 1, start + rng.choice([2, 3]), rng.choice("ab")
            burst.append(said(speaker, text, start, id=rng.choice([None, number])))
            if (chance := rng.random()) < 0.15:
                burst.append(burst[-1])
            elif chance < 0.3:
                burst.append(said(speaker, f"{text.split()[-1]} please", start + 0.6, start + 1.9))
        rng.shuffle(burst)
        burst += [msgspec.structs.replace(old, text="sorry") for old in burst[:1] if old.id and rng.random() < 0.3]
        yield from ((now + place / 50, speech) for place, speech in enumerate(burst))
        if rng.random() < 0.2:
            yield now + 0.2, Speech("s", "a", "well")


@pytest.mark.parametrize("seed", range(40))
def test_a_subscriber_ends_with_the_units_that_waiting_gives(engine, scheduling, seed):
    waiting = Engine({})
    waiting.configure({"scheduling": scheduling}, Settings(reorder=0.3), rules=1)
    assert units(engine, *crossing_finals(seed)) == units(waiting, *crossing_finals(seed))


def test_a_timed_final_is_answered_at_once_and_earlier_audio_retracts_it(engine):
    assert [e.text for e in engine.process([said("b", "goodbye", 5)], 1) if isinstance(e, Act)] == ["goodbye"]
    events = [e for e in engine.process([said("a", "hello", 3)], 2) if isinstance(e, Act | Retract)]
    assert [(e.unit, getattr(e, "text", None)) for e in events] == [(0, None), (0, "hello"), (1, "goodbye")]


def test_audio_from_beyond_the_reach_of_a_retraction_is_marked_late(engine):
    found = units(engine, *(said("b", "yes", 2 * number) for number in range(1, 11)), said("a", "hello", 0))
    assert [(unit.unit, unit.text) for unit in found if unit.source.late] == [(2, "hello")]


@pytest.mark.parametrize("seconds_apart", [0, 1])
def test_a_clock_that_starts_again_loses_no_word_and_keeps_the_order(engine, seconds_apart):
    pieces = [("hello", 0), ("how about monday", 2), ("let me see", 0), ("yes fine", 2), ("hello", 0.1)]
    arrivals = [(number * seconds_apart, said("a", text, start)) for number, (text, start) in enumerate(pieces)]
    assert texts(engine, *arrivals) == [text for text, _ in pieces]


def test_after_one_speakers_clock_restarts_replies_stay_after_their_questions(engine):
    talk = [said("a", "hello", 10), said("b", "hello", 12), said("a", "how about monday", 1), said("b", "when", 18)]
    assert texts(engine, *talk, said("a", "at ten then", 6)) == [*(speech.text for speech in talk), "at ten then"]


def test_a_finished_transcript_is_taken_as_it_is(engine):
    spoken = [("yes", 5), ("yes", 5), ("yes fine", 5), ("hello", 0)]
    assert texts(engine, *(said("a", *one, verbatim=True) for one in spoken)) == [text for text, _ in spoken]


def test_what_was_recorded_without_a_version_of_the_rules_replays_under_the_first(scheduling):
    settings = msgspec.to_builtins(Settings())
    stored = encode(["Configuration", {"scheduling": scheduling.hash}, settings, None])
    engine = Engine({})
    apply(engine, msgspec.msgpack.decode(stored, type=Entry), lambda _: scheduling)
    arrivals = [said("a", "thanks", 5), said("a", "goodbye", 5), said("b", "hello", 3)]
    assert texts(engine, *arrivals) == ["goodbye", "hello"]


def test_waiting_partials_are_bounded_in_bytes_and_none_is_lost(engine):
    heavy = {"words": (Word("x" * 100),) * 500, "arguments": (Argument("n", "v" * 20_000),), "final": False}
    events = []
    for number in range(12):
        events += engine.process([Speech("s", "a", f"partial {number}", id=number, **heavy)], number / 10)
        assert len(encode(engine.state.sessions["s"].partials)) < MAX_WAITING_BYTES + 1000
    assert [e.text for e in events + engine.finish() if isinstance(e, Act)] == [f"partial {n}" for n in range(12)]
