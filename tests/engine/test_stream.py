"""Finals and partials as recognizers really send them."""

import pytest

from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.protocol.events import Act, Error, Partial, Retract, Summary
from dialog_module.protocol.messages import Alternative, Argument, Close, Correct, Speech


@pytest.fixture
def engine(travel):
    return Engine({"travel": travel})


@pytest.fixture
def waiting(travel):
    return Engine({"travel": travel}, Settings(reorder=0.3))


def said(text, speaker="customer", **fields):
    return Speech("s", speaker, text, **fields)


def story(events):
    """Texts of units, and the number of the first unit of each retraction."""
    return [e.text if isinstance(e, Act) else e.unit for e in events if isinstance(e, Act | Retract)]


def play(engine, *messages):
    return engine.process([*messages, Close("s")])


def test_the_same_words_twice_are_two_units(engine):
    assert story(play(engine, said("yeah"), said("yeah"))) == ["yeah", "yeah"]


def test_empty_text_is_a_unit_only_when_segmented(engine):
    assert story(play(engine, said(""), said("  "), said("", segmented=True))) == [""]


@pytest.mark.parametrize("tie", [{"id": 1}, {"start": 1.0, "end": 2.0}, {"start": 1.0}])
def test_a_repeat_counts_once_however_long_ago(engine, tie):
    between = [said("yes", segmented=True) for _ in range(20)]
    events = play(engine, said("hello", segmented=True, **tie), *between, said("hello", segmented=True, **tie))
    assert story(events) == ["hello"] + ["yes"] * 20


def test_a_revision_undoes_its_unit_and_reads_the_later_ones_again(engine):
    events = play(engine, said("hi", id=0), said("to austin", id=1), said("when", "agent"), said("to boston", id=1))
    assert story(events) == ["hi", "to austin", "when", 1, "to boston", "when"]
    assert events[-1].counts.units == 3


def test_a_revision_reaches_back_eight_units_and_is_refused_beyond(engine):
    units = [said("yes", id=number) for number in range(9)]
    events = play(engine, *units, said("no", id=0), said("no", id=1))
    [error] = [event for event in events if isinstance(event, Error)]
    assert (error.id, "8 units" in error.cause) == (0, True)
    assert story(events)[9:] == [1, "no"] + ["yes"] * 7


def test_a_revision_to_nothing_removes_the_unit(engine):
    assert story(play(engine, said("uh", id=1), said("", id=1), said("hello", id=1))) == ["uh", 0, "hello"]


def test_a_longer_final_over_the_same_audio_replaces_the_first(engine):
    assert story(engine.process([said("i need a", start=0.0, end=1.0)])) == ["i need a"]
    assert story(play(engine, said("i need a room", start=0.0, end=1.5))) == [0, "i need a room"]


def test_words_that_two_finals_share_count_once(engine):
    events = play(engine, said("I need a room", start=0.0, end=2.0), said("a room in Paris", start=1.2, end=3.5))
    assert story(events) == ["I need a room", "in Paris"]
    assert [event.source.span for event in events if isinstance(event, Act)] == [(0, 13), (7, 15)]


def test_a_final_inside_an_earlier_one_is_a_repeat(engine):
    events = play(engine, said("i need a room", start=0.0, end=2.0), said("a room", start=1.0, end=2.0))
    assert story(events) == ["i need a room"]


def test_two_speakers_may_say_the_same_at_the_same_time(engine):
    events = play(engine, said("bye", start=1.0, end=2.0), said("bye", "agent", start=1.0, end=2.0))
    assert story(events) == ["bye", "bye"]


def test_finals_that_cross_are_put_in_audio_order_within_the_wait(waiting):
    engine = waiting
    assert story(engine.process([said("second", start=5.0, end=6.0)], 100.0)) == []
    assert story(engine.process([said("first", "agent", start=3.0, end=4.0)], 100.2)) == []
    assert engine.next_timer == pytest.approx(100.3)
    assert story(engine.process([], 100.31)) == ["first", "second"]


def test_a_final_that_comes_after_the_wait_is_marked_late(waiting):
    engine = waiting
    events = engine.process([said("second", start=5.0, end=6.0)], 1)
    events += engine.process([said("first", "agent", start=3.0, end=4.0)], 2) + engine.process([], 3)
    assert [(e.text, e.source.late) for e in events if isinstance(e, Act)] == [("second", False), ("first", True)]


def test_times_that_jump_back_by_minutes_restart_the_clock(engine):
    events = play(engine, said("one", start=600.0), said("two", start=1.0), said("three", start=2.0))
    late = [(e.text, e.source.late) for e in events if isinstance(e, Act)]
    assert late == [("one", False), ("two", True), ("three", False)]


def test_partials_change_nothing(travel, engine):
    final = said("i need a flight to boston")
    events = play(engine, said("i need", final=False), said("i need a fight", final=False), final)
    assert [event.text for event in events if isinstance(event, Partial)] == ["i need", "i need a fight"]
    assert [e for e in events if not isinstance(e, Partial)] == play(Engine({"travel": travel}), final)


def test_a_partial_that_stays_unchanged_is_flushed_once_and_its_late_final_revises_it(engine):
    partial = said("i need a flight", final=False)
    assert story(engine.process([partial], 0) + engine.process([partial], 9)) == []
    assert story(engine.process([], 10)) == ["i need a flight"]
    assert story(engine.process([partial], 11) + engine.process([], 22)) == []
    assert story(engine.process([said("i need a flight home")], 23)) == [0, "i need a flight home"]
    assert story(engine.process([said("i need a flight home")], 24)) == ["i need a flight home"]


def test_closing_flushes_a_partial_but_not_one_whose_final_was_empty(engine):
    events = play(engine, said("uh", "agent", final=False), said("thanks", final=False), said("", "agent"))
    assert story(events) == ["thanks"]


def test_a_correction_survives_the_revision_of_an_earlier_message(engine):
    events = play(engine, said("hi", id=1), said("fine", id=2), Correct("s", "goodbye"), said("hello", id=1))
    assert story(events) == ["hi", "fine", 1, "fine", 0, "hello", "fine"]
    assert [event.act for event in events if isinstance(event, Act)][-1] == "goodbye"


def test_what_the_sender_knows_is_taken_as_given(engine):
    arguments = (Argument("colour", "red"),)
    [unit] = [e for e in play(engine, said("x", act="dance", concept="joy", arguments=arguments)) if isinstance(e, Act)]
    assert (unit.act, unit.concept, unit.confidence, unit.uncertain) == ("dance", "joy", 1, False)
    assert unit.arguments == arguments


def test_text_can_come_from_hypotheses_or_keywords(engine):
    best = said(None, alternatives=(Alternative("nine", 0.1), Alternative("fine", 0.3)))
    events = play(engine, best, said(None, keywords=("flight", "boston")))
    assert story(events) == ["fine", "flight boston"]
    assert isinstance(events[-1], Summary)


def test_a_partial_that_comes_after_its_final_is_never_flushed_over_it(engine):
    events = engine.process([said("i want a flight", id=1, start=0.0, end=2.0), said("i want", id=1, final=False)])
    assert story(events + engine.process([], 60)) == ["i want a flight"]


def test_the_final_of_a_flushed_partial_can_be_revised_by_its_id(engine):
    events = engine.process([said("to austin", final=False)]) + engine.process([said("to austin", id=1)], 11)
    assert story(events + play(engine, said("to boston", id=1))) == ["to austin", 0, "to boston"]


def test_fewer_words_for_the_same_audio_are_a_revision(engine):
    events = engine.process([said("no i want it", start=0.0, end=2.0)]) + engine.process([], 1)
    assert story(events + play(engine, said("i want it", start=0.0, end=2.0))) == ["no i want it", 0, "i want it"]


def test_a_correction_means_the_final_that_is_still_held(waiting):
    events = play(waiting, said("hello"), said("to boston", start=0.0, end=1.0), Correct("s", "select"))
    assert story(events) == ["hello", "to boston", 1, "to boston"]


def test_two_ids_are_two_units_even_at_the_same_start(engine):
    assert story(play(engine, *(said("yes", id=n, start=0.0, segmented=True) for n in (1, 2)))) == ["yes", "yes"]


def test_words_that_make_too_long_a_text_are_refused(engine):
    [error] = engine.process([said(None, keywords=("x" * 30,) * 1000)])
    assert "20000 characters" in error.cause
