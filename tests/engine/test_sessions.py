import datetime

import pytest

from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.protocol.events import Ack, Act, Alert, Clarify, Error, Gap, Next, Summary
from dialog_module.protocol.messages import Close, Open, Parse, Refused, Speech


@pytest.fixture
def engine(scheduling, travel):
    return Engine({"scheduling": scheduling, "travel": travel}, Settings(max_sessions=3, max_units=5, max_owners=1))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def hello(session="s", **fields):
    return Speech(session, "a", "hello", segmented=True, **fields)


def test_open_chooses_the_model_and_speech_gets_the_first(engine):
    events = engine.process([Open("t", model="travel"), hello()])
    assert [(event.unit, event.model) for event in only(Next, events)] == [(0, "travel"), (0, "scheduling"), (1, None)]


def test_repeating_an_open_changes_nothing(engine):
    engine.process([Open("s", model="travel"), hello()])
    assert engine.process([Open("s", model="travel")]) == [Ack("s")]
    assert only(Act, engine.process([hello()]))[0].unit == 1


def test_an_open_that_is_repeated_after_midnight_in_its_zone_changes_nothing(engine):
    first, second = (Open("s", date=datetime.date(2019, 3, day), timezone="Asia/Tokyo") for day in (1, 2))
    engine.process([first])
    assert (engine.process([second]), engine.describe("s").date) == ([Ack("s")], first.date)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([Open("s", model="../travel")], "no model '../travel' is loaded; there are: scheduling, travel"),
        ([Open("s", roles={"0": "pilot"})], "no role 'pilot'"),
        ([Open("s"), Open("s", model="travel")], "already open with another `model`"),
        ([hello(), Open("s", date=datetime.date(2019, 3, 1))], "already open with another `date`"),
        ([Open("s", "travel"), hello(), Open("s", roles={"a": "agent"})], "already open with another `roles`"),
        ([Close("s")], "no session 's' is open"),
        ([Open(name) for name in "wxyz"], "limit of 3 open sessions"),
        ([Open("a", owner="a"), Open("b", owner="b")], "limit of 1 owners"),
        ([hello()] * 6, "limit of 5 units"),
    ],
)
def test_a_message_that_cannot_be_taken_gets_one_error(engine, messages, cause):
    [error] = only(Error, engine.process(messages))
    assert cause in error.cause


def test_speech_after_a_close_starts_a_new_generation(engine):
    events = engine.process([hello(), Close("s"), hello()])
    assert [(event.generation, event.unit) for event in only(Act, events)] == [(0, 0), (1, 0)]


def test_a_session_idles_out_after_an_hour_that_does_not_count_downtime(engine):
    engine.process([hello()], 1000)
    engine.process([], 2000)
    engine.resume(50_000)
    assert not only(Summary, engine.process([], 50_000 + 2599))
    assert [event.reason for event in only(Summary, engine.process([], 50_000 + 2600))] == ["idle"]


def test_a_long_silence_is_told_once_until_someone_speaks_again(engine, scheduling):
    [rule] = scheduling.silences
    engine.process([hello()], 0)
    assert [alert.name for alert in only(Alert, engine.process([], rule.seconds))] == [rule.name]
    assert not only(Alert, engine.process([hello()], 3 * rule.seconds))
    assert only(Alert, engine.process([], 4 * rule.seconds))


def test_a_session_keeps_the_model_that_it_opened_with(engine, travel):
    engine.process([hello()])
    engine.configure({"scheduling": travel}, Settings())
    old, new = only(Act, engine.process([hello(), hello("new")]))
    assert (old.act, new.act in travel.labels.acts) == ("greeting", True)


def test_today_is_the_day_of_opening_and_without_one_relative_dates_have_no_normal(engine):
    speech = [Speech(name, "a", "how about tomorrow", segmented=True) for name in "abc"]
    events = engine.process([speech[0]])
    events += engine.process([speech[1], Open("c", date=datetime.date(2020, 2, 28))], today=datetime.date(2019, 3, 1))
    events += engine.process([speech[2]], today=datetime.date(2030, 1, 1))
    assert [event.arguments[0].normal for event in only(Act, events)] == [None, "2019-03-02", "2020-02-29"]


def test_nonsense_is_a_deviation_that_asks_for_clarification_and_teaches_no_habit(engine):
    engine.process([Open("s", model="travel", owner="o"), Speech("s", "customer", "i need a flight to boston")])
    before, habits = engine.describe("s"), repr(engine.state.owners)
    events = engine.process([Speech("s", "agent", "zxqv blorp wibble frobnic quuxle glorn", segmented=True)])
    [unit], [question] = only(Act, events), only(Clarify, events)
    assert (unit.uncertain, unit.flow.verdict, unit.flow.state) == (True, "deviation", before.state)
    assert (question.reason, question.candidates[0]) == ("uncertain", unit.act)
    assert (engine.describe("s").memory, repr(engine.state.owners)) == (before.memory, habits)


def test_a_mapped_speaker_is_read_as_the_role(engine):
    opens = [Open("mapped", model="travel", roles={"0": "Agent"}), Open("named", model="travel")]
    events = engine.process([*opens, Speech("mapped", "0", "anything else"), Speech("named", "agent", "anything else")])
    mapped, named = only(Act, events)
    assert (mapped.speaker, mapped.alternatives) == ("0", named.alternatives)


def test_a_numbered_repeat_is_acknowledged_and_not_taken(engine):
    events = engine.process([hello(seq=0), hello(seq=0)])
    assert (len(only(Act, events)), only(Ack, events)) == (1, [Ack("s", 0), Ack("s", 0, repeat=True)])


def test_a_gap_is_reported_and_the_missing_message_is_taken_once_when_it_comes(engine):
    events = engine.process([hello(seq=seq) for seq in (0, 3, 1, 1)])
    assert (only(Gap, events), len(only(Act, events))) == ([Gap("s", 1, 3)], 3)


def test_a_sender_that_resends_is_held_to_order(engine):
    events = engine.process([hello(seq=seq, sender="c", oldest=5) for seq in (6, 5, 6)])
    assert (only(Gap, events), [ack.seq for ack in only(Ack, events)]) == ([Gap("s", 5, 6, "c")], [5, 6])


def test_a_refused_numbered_message_is_acknowledged_so_that_it_is_not_resent(engine):
    assert engine.process([Refused("s", "why", seq=0)]) == [Error("s", "why"), Ack("s", 0)]


def test_a_first_message_that_was_lost_is_taken_when_it_is_resent(engine):
    assert len(only(Act, engine.process([hello(seq=1), hello(seq=0), hello(seq=0)]))) == 2
    assert only(Gap, engine.process([hello("t", seq=5)])) == [Gap("t", 1, 5)]


def test_a_unit_with_parses_gets_as_many_alternatives_as_are_set(scheduling):
    engine = Engine({"scheduling": scheduling}, Settings(alternatives=5))
    [unit] = only(Act, engine.process([hello(parses=(Parse("greeting"),))]))
    assert len(unit.alternatives) == 5
