import random
import re

import pytest

from dialog_module.errors import InputError
from dialog_module.flow.definition import AlertRule, Exchange, FlowDefinition, Transition
from dialog_module.flow.file import format_flow, parse_flow
from dialog_module.units.labels import Labels

LOOP = '[states.a]\nask = "a"\n'
FULL = """
final = "done"
anywhere = ["hm", "thanks"]

[states.idle]
Buyer.ask = "asked"

[states.asked]
"offer+thanks" = "done"
thanks = "done"

[states."*"]
bye = "done"

[clarifications.pardon]
open = "what"
reply = ["this"]

[phases]
opening = ["idle"]

[exchanges.question]
open = ["ask"]
reply = ["offer"]

[alerts.quiet]
when = "silence"
seconds = 5

[examples]
ask = ["how much is it", "was kostet das"]

[words]
fruit = ["apple"]
"""


def test_a_file_is_read_as_written():
    assert parse_flow(FULL, "f") == FlowDefinition(
        start="idle",
        states=("idle", "asked", "done"),
        transitions=(
            Transition("idle", "ask", "asked", "buyer"),
            Transition("asked", "offer+thanks", "done"),
            Transition("asked", "thanks", "done"),
            Transition("*", "bye", "done"),
        ),
        final=("done",),
        anywhere=("hm", "thanks"),
        clarifications={"pardon": Exchange(("what",), ("this",))},
        phases={"opening": ("idle",)},
        exchanges={"question": Exchange(("ask",), ("offer",))},
        alerts=(AlertRule("quiet", "silence", "Nobody has spoken for a while.", seconds=5),),
        examples={"ask": ["how much is it", "was kostet das"]},
        words={"fruit": ["apple"]},
    )


def test_deviations_are_the_acts_that_never_move_the_state():
    assert parse_flow(FULL, "f").deviations == {"hm", "what", "this"}


def test_a_formatted_flow_reads_back_the_same():
    definition = parse_flow(FULL, "f")
    assert parse_flow(format_flow(definition), "f") == definition


def test_any_name_survives_formatting():
    rng = random.Random(0)
    for _ in range(200):
        state, act = ("x" + "".join(rng.choices("\"'\\.=#[]\n\t\x00\x7f 要😀", k=rng.randrange(6))) for _ in "12")
        words = {act: [state] * rng.randrange(40)}
        definition = FlowDefinition(state, (state,), (Transition(state, act, state, "r"),), words=words)
        assert parse_flow(format_flow(definition), "f") == definition


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no states"),
        ("[states.a]\nask = a", "(at line 2, column 7); text, and keys"),
        (LOOP + 'ask = "a"', "a key may stand only once"),
        ('[state.a]\nask = "a"', 'unknown key "state"; did you mean "states"?'),
        ('[states.asked]\nask = "askd"', 'states.asked.ask: unknown state "askd"; did you mean "asked"?'),
        ('start = "z"\n' + LOOP, 'start: unknown state "z"; known: "a"'),
        ('final = ["don"]\n[states.a]\nask = "done"', 'final: unknown state "don"; did you mean "done"?'),
        (LOOP + '[states.b]\nask = "a"', 'states.b: unreachable: no path leads here from "a"'),
        ('[states.a]\nask = "b"\n[states.b]', "states.b: a dead end"),
        (LOOP + 'final = ["a"]', "`final` belongs above the first table"),
        ("[states.a]\nask = 1", "states.a.ask: expected text in quotes"),
        ('states = ["a"]', "states: expected a table"),
        (LOOP + '[phases]\none = ["b"]', 'phases.one: unknown state "b"'),
        (LOOP + '[phases]\none = ["a"]\ntwo = ["a"]', 'the state "a" is in 2 phases'),
        (LOOP + '[exchanges.q]\nopen = ["ask"]', "exchanges.q: needs at least one act in `open` and one in `reply`"),
        (LOOP + "[alerts.x]\ncount = 2", "alerts.x: needs `when`"),
        (LOOP + '[alerts.x]\nwhen = "reset"', 'did you mean "resets"?'),
        (LOOP + '[alerts.x]\nwhen = "silence"\ncount = 2', 'alerts.x: unknown key "count"'),
        (LOOP + '[alerts.x]\nwhen = "silence"\nseconds = nan', "alerts.x.seconds: Expected `float` > 0"),
        (LOOP + '[alerts.x]\nwhen = "resets"\nwithin = 61', "alerts.x.within: Expected `int` <= 60"),
        (LOOP + '[alerts.x]\nwhen = "resets"\nwithin = 2', "can never fire"),
        (LOOP + '[alerts.x]\nwhen = "loop"', "needs at least one act in `acts`"),
        ('[states.a]\naks = "a"', 'states.a: unknown act "aks"; did you mean "ask"?'),
        ('anywhere = ["Tell"]\n' + LOOP, 'anywhere: unknown act "Tell"; did you mean "tell"?'),
        ('[states.a]\nbyer.ask = "a"', 'states.a: unknown speaker "byer"; did you mean "buyer"?'),
        ('[states.a]\nno.way = "a"', 'an act with a dot needs quotes: "no.way"'),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="nesting"),
        pytest.param("a." * 5000 + "a = 1", "line 1: more than 200 dots", id="dots"),
        pytest.param(" " * 2_000_001, "longer than 2,000,000 characters", id="length"),
        pytest.param("".join(f"[states.s{n}]\n" for n in range(201)), "201 states; a flow may have 200", id="states"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    labels = Labels(("ask+tell", "no.way"), (), ("buyer",))
    with pytest.raises(InputError, match=f"^my.toml: .*{re.escape(message)}"):
        parse_flow(text, "my.toml", labels)


def test_a_damaged_file_is_read_or_refused_in_one_line():
    rng = random.Random(0)
    pieces = re.findall(r'"[^"]*"|\w+|\s+|.', FULL)
    spare = [*pieces, "{}", "[[]]", "true", "1979-05-27", '""', '"\\n"', "-1"]
    refused = 0
    for _ in range(1500):
        damaged = list(pieces)
        damaged[rng.randrange(len(pieces))] = rng.choice(spare)
        try:
            parse_flow("".join(damaged), "f")
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
    assert 0 < refused < 1500
