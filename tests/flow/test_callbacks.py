import logging
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from dialog_module import InputError, Listener, Model
from dialog_module.flow.callbacks import DialogueMachine


def say(listener, script):
    """The speakers take turns."""
    turn = listener.state().unit
    return [listener.hear("ab"[(turn + n) % 2], "words", act=act)[0] for n, act in enumerate(script.split())]


@pytest.fixture
def listener(scheduling):
    return Listener(scheduling)


@pytest.fixture
def log(listener):
    """`-state` for each exit and `+state` for each entry, with `!` in a correction."""
    log = []
    for state in listener.flow.states:
        listener.flow.on_exit(state, lambda change: log.append(f"-{change.source}{'!' * change.correction}"))
        listener.flow.on_enter(state, lambda change: log.append(f"+{change.target}{'!' * change.correction}"))
    return log


def test_only_a_change_of_state_runs_callbacks(listener, log):
    say(listener, "suggestion deliberation suggestion accept")
    assert log == ["-start", "+proposed", "-proposed", "+accepted"]


def test_a_reset_runs_them_although_the_flow_has_no_such_transition(listener, log):
    assert say(listener, "greeting bye")[1].flow.verdict == "reset"
    assert log[2:] == ["-greeted", "+closed"]


@pytest.mark.parametrize(
    ("heard", "meant", "expected"),
    [
        ("accept", "reject", ["-accepted!", "+rejected!"]),
        ("accept", "deliberation", ["-accepted!", "+proposed!"]),
        ("deliberation", "accept", ["-proposed!", "+accepted!"]),
        ("accept", "accept", []),
    ],
)
def test_a_correction_goes_straight_to_the_right_state(listener, log, heard, meant, expected):
    say(listener, f"suggestion {heard}")
    log.clear()
    listener.correct(meant)
    assert log == expected


def test_the_idioms_of_transitions_work(listener):
    seen = []
    listener.flow.on_enter_proposed(lambda change: seen.append(change.unit))
    listener.flow.on_final = lambda change: seen.append(change.target)
    [unit, *_] = say(listener, "suggestion accept bye")
    assert seen == [unit, "closed"] and listener.flow.is_closed()


def test_listeners_of_one_model_share_no_callbacks(listener, log, scheduling):
    say(Listener(scheduling), "suggestion")
    assert (log, listener.flow.state) == ([], "start")


def test_the_machine_starts_where_the_dialogue_is_even_after_its_end(listener):
    say(listener, "suggestion")
    listener.close()
    assert listener.flow.state == "proposed"


def test_a_callback_may_call_the_listener(listener, log):
    listener.flow.on_exit("start", lambda _: say(listener, "accept"))
    assert say(listener, "suggestion")[0].act == "suggestion"
    assert log == ["-start", "+proposed", "-proposed", "+accepted"]


def test_units_that_a_callback_brings_wait_for_the_rest_of_the_utterance(listener, scheduling):
    first, second, third = say(listener, "suggestion accept bye")
    machine, states = DialogueMachine(scheduling.definition, "start"), []
    machine.on_enter("proposed", lambda _: machine.follow([third], False))
    machine.after_state_change = lambda change: states.append(change.target)
    machine.follow([first, second], False)
    assert states == ["proposed", "accepted", "closed"]


def test_a_callback_that_raises_leaves_the_machine_in_step(listener, log):
    listener.flow.on_exit("start", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        say(listener, "suggestion")
    say(listener, "accept")
    assert log == ["-start", "-proposed", "+accepted"]


def test_a_misspelt_state_is_refused_with_advice(listener):
    with pytest.raises(InputError, match='unknown state "propsed"; did you mean "proposed"'):
        listener.flow.on_enter("propsed", print)


def test_any_name_can_be_a_state_and_nothing_is_logged(scheduling, caplog):
    flow = 'final="state"\n[states.a-b]\nsuggestion="="\n[states."="]\naccept="state"'
    listener, states = Listener(Model(replace(scheduling.parts, flow=flow))), []
    with caplog.at_level(logging.DEBUG):
        listener.flow.after_state_change = lambda _: states.append(listener.flow.state)
        say(listener, "suggestion accept")
    assert (states, caplog.messages) == (["=", "state"], [])


def test_mermaid_marks_the_current_state(listener):
    say(listener, "suggestion")
    lines = [line.split() for line in listener.flow.mermaid().splitlines()]
    [node] = [line[1] for line in lines if line[0] == "style"]
    assert [f'{node}(["proposed"])'] in lines


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_fills_only_the_current_state(listener):
    say(listener, "suggestion")
    svg = subprocess.run(["dot", "-Tsvg"], input=listener.flow.dot().encode(), capture_output=True, check=True).stdout
    nodes = ElementTree.fromstring(svg).findall(".//{*}g[@class='node']")
    assert [n.findtext("{*}text") for n in nodes if n.find("*[@fill='#ffd966']") is not None] == ["proposed"]
