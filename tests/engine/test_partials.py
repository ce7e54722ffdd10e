"""What a partial predicts before the turn ends."""

import re
from datetime import date

import pytest

from dialog_module.engine.batch import MAX_PARTIAL_UNITS
from dialog_module.engine.engine import Engine
from dialog_module.protocol.events import Act, Hint, Next, Partial
from dialog_module.protocol.messages import Argument, Keyword, Open, Speech
from dialog_module.units.segmenter import Segment

TWO_UNITS = "I need a flight to Boston. How much does it cost?"


def sentences(speech):
    return [Segment(match.span(), None, None) for match in re.finditer(r"\w[^.?]*[.?]?", speech.text)]


@pytest.fixture
def answers(travel, monkeypatch):
    """The events for each message in turn, in a new session whose hints are wanted. Each sentence is a unit."""
    monkeypatch.setattr(travel.segmenter, "split", lambda utterances: list(map(sentences, utterances)))

    def answer(*messages):
        engine = Engine({"travel": travel})
        engine.wants_hint = lambda _: True
        engine.process([Open("s", date=date(2027, 3, 1))])
        return [engine.process([message]) for message in messages]

    return answer


def said(text, **fields):
    return Speech("s", "customer", text, **fields)


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def test_a_provisional_hint_has_the_partials_own_names_and_topic(answers):
    values = Argument("destination", "Tiree"), Argument("date", "tomorrow")
    fields = {"act": "inform", "concept": "flight", "arguments": values}
    [[partial, hint]] = answers(said("to Tiree tomorrow", final=False, **fields))
    assert isinstance(partial, Partial) and (hint.provisional, hint.unit) == (True, 1)
    assert hint.terms == [Keyword("Tiree")]
    assert "Tiree" in [keyword.text for keyword in hint.keywords]
    assert "topic-flight" in [share.name for share in hint.lm]


def test_a_provisional_hint_leaves_no_trace(answers):
    final = said("I need a flight to Austin")
    assert answers(said(TWO_UNITS, final=False), final)[1] == answers(final)[0]


def test_no_provisional_hint_is_made_unless_hints_are_wanted(travel):
    assert not of(Hint, Engine({"travel": travel}).process([said(TWO_UNITS, final=False)]))


def test_a_partial_of_several_units_has_the_last_ones_act_and_predicts_as_its_final(answers):
    [partial, hint], final = answers(said(TWO_UNITS, final=False), said(TWO_UNITS))
    first, last = of(Act, final)
    assert (partial.unit, partial.text) == (0, TWO_UNITS)
    assert partial.act == last.act != first.act
    assert partial.next[0].act == of(Next, final)[-1].acts[0].act
    assert (hint.unit, hint.terms[0]) == (2, Keyword("Boston"))


@pytest.mark.parametrize("times", [1, 2 * MAX_PARTIAL_UNITS])
def test_a_partials_arguments_have_spans_in_its_whole_text(answers, times):
    text = "How much does it cost? " * times + "I need a flight to Boston."
    [[partial, _]] = answers(said(text, final=False))
    assert [text[slice(*argument.span)] for argument in partial.arguments] == ["Boston"]
