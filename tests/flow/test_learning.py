import random

import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.flow.definition import Exchange
from dialog_module.flow.file import format_flow, parse_flow
from dialog_module.flow.learning import learn_flow
from dialog_module.memory.names import trouble_acts
from dialog_module.units.labels import Labels

SALE = "buyer:ask seller:offer buyer:take seller:bill"


@pytest.fixture
def learn(dialogue):
    def run(scripts):
        dialogues = [dialogue(script) if isinstance(script, str) else script for script in scripts]
        labels = Labels.of(dialogues)
        definition = learn_flow(dialogues, labels, trouble_acts(labels.acts))
        assert parse_flow(format_flow(definition), "learned", labels) == definition
        return definition

    return run


def test_states_are_named_after_what_leads_to_them(learn):
    definition = learn([SALE] * 3)
    assert definition.states == ("start", "buyer-ask", "seller-offer", "buyer-take", "seller-bill")
    assert definition.final == ("seller-bill",)


def test_acts_with_the_same_sequel_share_a_state(learn):
    definition = learn([SALE] * 6 + [SALE.replace("ask", "beg")] * 4)
    assert {t.act: t.target for t in definition.transitions if t.source == "start"} == {
        "ask": "buyer-ask",
        "beg": "buyer-ask",
    }


def test_a_very_rare_transition_is_left_out(learn, walk):
    text = format_flow(learn([SALE] * 500 + ["buyer:ask seller:bill"]))
    assert [unit.verdict for unit in walk(text, "buyer:ask seller:bill")] == ["ok", "reset"]


def test_equal_partners_get_no_roles(learn):
    definition = learn(["a:ask b:tell", "b:ask a:tell"] * 3)
    assert (definition.roles, definition.states) == ((), ("start", "after-ask", "after-tell"))


def test_a_role_that_nobody_labelled_is_a_bystander(learn, walk):
    definition = learn(["agent: user:要求 agent: agent: user:はい"] * 3)
    assert definition.bystanders == ("agent",)
    units = walk(format_flow(definition), "user:要求 agent:要求 user:はい")
    assert [unit.verdict for unit in units] == ["ok", "deviation", "ok"]


@pytest.mark.parametrize("scripts", [["a:ask", "a:tell"] * 5, ["a:ask b: a: b:tell a: b: a:ask"] * 5])
def test_a_corpus_that_shows_no_order_allows_any(learn, walk, scripts):
    units = walk(format_flow(learn(scripts)), "a:tell b:tell a:ask b:ask")
    assert {unit.verdict for unit in units} == {"ok"}


def test_questions_and_their_replies_become_exchanges(learn):
    assert learn([SALE] * 3).exchanges == {
        "ask": Exchange(("ask",), ("offer",)),
        "take": Exchange(("take",), ("bill",)),
    }


def test_stretches_of_a_dialogue_become_phases(learn):
    definition = learn(["a:hi b:ho " * 4 + "a:ask b:tell " * 4 + "a:bye b:ciao " * 4] * 5)
    assert {phase: set(states) for phase, states in definition.phases.items()} == {
        "opening": {"start", "a-hi", "b-ho"},
        "ask": {"a-ask", "b-tell"},
        "closing": {"a-bye", "b-ciao"},
    }


def test_a_loop_alert_needs_more_rejections_than_the_corpus_has(learn):
    [loop] = [rule for rule in learn(["a:offer b:reject " * 4] * 5).alerts if rule.when == "loop"]
    assert (loop.acts, loop.count) == (("reject",), 5)


def test_many_acts_fit_in_twenty_states(learn):
    ring = " ".join(f"a:act{number}" for number in range(41))
    definition = learn([ring] * 20)
    assert len(definition.states) == 20
    assert len({transition.act for transition in definition.transitions}) == 41


def test_any_small_corpus_gives_a_sound_flow_with_a_place_for_every_act(learn):
    rng = random.Random(0)
    names = ["a", "b", "+", "*", "a+b", 'fo_"_by', "x.y", "はい", "start", "\\", "n" * 70, "n" * 71, None]
    for _ in range(150):
        acts, speakers = ["%", *rng.sample(names, 5)], rng.choice(["ab", "pq", [""], "pqrs"])
        dialogues = [
            Dialogue("d", [Unit(rng.choice(speakers), "", rng.choice(acts)) for _ in range(rng.randrange(9))])
            for _ in range(rng.randrange(5))
        ] + [Dialogue("d", [Unit(speakers[0], "", "%")])]
        assert {t.act for t in learn(dialogues).transitions} == set(Labels.of(dialogues).acts)
