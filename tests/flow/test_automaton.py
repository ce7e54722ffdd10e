import logging

import msgspec
import numpy as np
import pytest

from dialog_module.flow.automaton import Flow
from dialog_module.flow.file import parse_flow
from dialog_module.flow.rules import Position
from dialog_module.units.labels import Labels

SHOP = """
final = ["done"]
anywhere = ["hm"]
bystanders = ["radio"]

[states.idle]
buyer.ask = "asked"
buyer."ask+greet" = "asked"
[states.asked]
seller.offer = "offered"
[states.offered]
buyer.ask = "asked"
buyer.take = "taken"
buyer."haggle+take" = "haggled"
[states.haggled]
seller.offer = "offered"
[states.taken]
seller.bill = "billed"
[states.billed]
buyer.pay = "done"

[clarifications.pardon]
open = ["what"]
reply = ["this", "take"]
"""
LABELS = Labels(("ask", "offer"), (("ask", ""), ("offer", "")), ("buyer", "seller"))


@pytest.fixture
def trace(walk):
    """Each unit's state, with ~ for a deviation and ! for a reset."""
    marks = {"ok": "", "deviation": "~", "reset": "!"}
    return lambda script, text=SHOP, train=(): " ".join(u.state + marks[u.verdict] for u in walk(text, script, train))


def test_a_dialogue_that_fits_follows_the_transitions(trace):
    assert trace("buyer:ask seller:offer buyer:take seller:bill buyer:pay") == "asked offered taken billed done"


def test_an_act_of_the_wrong_speaker_is_a_reset(trace):
    assert trace("buyer:ask seller:take") == "asked taken!"


@pytest.mark.parametrize("aside", ["seller:hm", "seller:pay?", "radio:pay"])
def test_a_deviation_keeps_the_state(trace, aside):
    assert trace(f"buyer:ask {aside} seller:offer") == "asked asked~ offered"


def test_clarifications_nest_and_resume(trace):
    script = "buyer:ask seller:offer buyer:what seller:what buyer:this seller:this buyer:take"
    assert trace(script) == "asked offered offered~ offered~ offered~ offered~ taken"


def test_a_pending_clarification_claims_its_reply_before_the_automaton(trace):
    assert trace("buyer:ask seller:offer seller:what buyer:take seller:hm buyer:take").endswith("offered~ taken")


def test_a_reply_to_no_clarification_is_a_reset(trace):
    assert trace("buyer:ask seller:this") == "asked asked!"


def test_moving_on_abandons_a_clarification(trace):
    assert trace("buyer:ask seller:what seller:offer buyer:take") == "asked asked~ offered taken"


def test_a_question_in_two_messages_is_one_clarification(trace):
    assert trace("buyer:what buyer:what seller:this seller:this buyer:this") == "idle~ idle~ idle~ idle~ idle!"


def test_clarifications_nest_only_four_deep(trace):
    assert trace("a:what b:what " * 10 + "a:this b:this a:this b:this a:this").endswith("idle~ idle!")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("buyer:ask buyer:ask seller:offer", "asked asked offered"),
        ("buyer:greet buyer:ask seller:offer", "asked asked offered"),
        ("buyer:ask seller:offer buyer:take buyer:haggle", "asked offered taken haggled"),
        ("buyer:ask seller:offer buyer:haggle buyer:take", "asked offered haggled haggled"),
        ("buyer:ask seller:offer buyer:hm seller:offer", "asked offered offered~ offered"),
    ],
)
def test_a_speaker_may_go_on(trace, script, expected):
    assert trace(script) == expected


def test_a_speaker_may_go_unheard(trace):
    assert trace("buyer:ask buyer:take buyer:pay") == "asked taken done"
    assert trace("seller:offer seller:bill") == "offered billed"


def test_only_one_unit_may_go_unheard(trace):
    assert trace("buyer:ask buyer:pay") == "asked done!"


def test_an_uncertain_unit_may_have_been_anything(trace):
    assert trace("buyer:ask seller:bill? buyer:take") == "asked asked~ taken"


@pytest.mark.parametrize("script", ["x:ask y:offer x:take y:bill", ":ask :offer :take :bill"])
def test_speakers_of_unknown_role_may_take_any(trace, script):
    assert trace(script) == "asked offered taken billed"


def test_an_act_that_the_flow_lacks_resets_in_place(trace):
    assert trace("buyer:ask seller:sing buyer:hm seller:offer") == "asked asked! asked~ offered"


def test_a_compound_act_may_be_walked_in_parts(trace):
    flow = 'final="c"\nanywhere="hm"\n[states.a]\ny="b"\n[states.b]\nx="c"'
    assert trace("p:hm+x+y", flow) == "c"


def test_the_most_specific_rule_wins(trace):
    flow = """
    final = ["w", "x", "y", "z"]
    [states."*"]
    go = "w"
    p.go = "x"
    [states.a]
    go = "y"
    q.go = "z"
    """
    assert [trace(script, flow) for script in ("p:go", "q:go", "p:go q:go", "q:go p:go")] == ["y", "z", "y w", "z x"]


FORK = """
final = ["bought", "booked"]
[states.start]
hello = "hall"
[states.hall]
shop = "shop"
hotel = "hotel"
[states.shop]
yes = "bought"
[states.hotel]
yes = "booked"
room = "hotel"
"""


@pytest.mark.parametrize(("usual", "state"), [("shop", "bought"), ("hotel", "booked")])
def test_a_reset_assumes_what_the_corpus_usually_does(trace, usual, state):
    assert trace("a:hello b:yes", FORK, [f"a:hello b:{usual} a:yes"] * 5) == f"hall {state}!"


def test_a_reset_heeds_where_the_dialogue_was(trace):
    train = ["a:hello b:shop a:yes"] * 5
    assert trace("a:hello b:hotel a:room b:yes a:yes", FORK, train).endswith("booked booked!")


def test_statistics_still_serve_a_flow_whose_states_were_renamed(trace):
    assert trace("a:hello b:yes", FORK.replace("booked", "reserved"), ["a:hello b:hotel a:yes"] * 5) == "hall reserved!"


def test_a_position_survives_being_stored():
    flow = Flow(parse_flow(SHOP, "f"), np.zeros((3, 3)), LABELS)
    position, _ = flow.advance(flow.start, "what", 0, False, False)
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(position), type=Position)
    assert flow.advance(stored, "this", 1, False, False)[1].verdict == "deviation"


@pytest.mark.parametrize("follows", [np.zeros((2, 2)), np.full((3, 3), np.nan), np.full((3, 3), -1.0)])
def test_statistics_of_another_model_are_refused(follows):
    with pytest.raises(ValueError, match="do not match"):
        Flow(parse_flow(SHOP, "f"), follows, LABELS)


def test_names_that_mean_something_to_the_machine_are_only_names(trace):
    flow = 'final="state"\n[states.initial]\nset_state="="\n[states."="]\ntrigger="state"'
    assert trace("a:set_state b:trigger", flow) == "= state"


def test_the_machine_decides_what_the_cache_does_not_hold():
    flow = Flow(parse_flow(SHOP, "f"), np.zeros((3, 3)), LABELS)
    fired = []
    flow.machine.after_state_change = lambda _: fired.append(True)
    verdicts = [flow.advance(flow.start, act, 0, False, False)[1].verdict for act in ("ask", "hm", "pay") * 2]
    assert (verdicts, len(fired)) == (["ok", "deviation", "reset"] * 2, 3)


def test_loading_a_flow_logs_nothing(trace, caplog):
    with caplog.at_level(logging.DEBUG):
        trace("buyer:ask")
    assert caplog.messages == []
