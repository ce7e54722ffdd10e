import pytest

from dialog_module.flow.alerts import Alerts
from dialog_module.flow.file import parse_flow

FLOW = """
[states.talk]
yes = "talk"
no = "talk"
bye = "talk"
[alerts]
lost = { when = "resets", count = 2, within = 3 }
circling = { when = "loop", acts = ["no"], count = 3, within = 4 }
undecided = { when = "skipped", acts = ["yes"], before = ["bye"] }
quiet = { when = "silence", seconds = 2.5 }
"""
ALERTS = Alerts(parse_flow(FLOW, "f"))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param("", [], id="nobody spoke"),
        pytest.param("a:x b:yes a:x", [(2, "lost")], id="resets close together"),
        pytest.param("a:x b:yes a:yes b:x", [], id="resets far apart"),
        pytest.param("a:yes " + "b:no a:no " * 3, [(3, "circling"), (6, "circling")], id="each unit counts once"),
        pytest.param("a:no b:no a:no+yes", [(2, "circling")], id="part of a compound"),
        pytest.param("a:yes b:no a:no b:no?", [], id="uncertain acts do not count"),
        pytest.param("a:no b:bye a:bye", [(1, "undecided")], id="skipped before the farewell"),
        pytest.param("a:no", [("closing", "undecided")], id="skipped before closing"),
        pytest.param("a:yes b:bye", [], id="nothing skipped"),
    ],
)
def test_a_rule_fires_at_the_unit_that_fulfils_it(walk, script, expected):
    state, raised = ALERTS.start, []
    for number, unit in enumerate(walk(FLOW, script)):
        state, fired = ALERTS.observe(state, unit)
        raised += [(number, rule.name) for rule in fired]
    assert raised + [("closing", rule.name) for rule in ALERTS.closing(state)] == expected


def test_silence_is_left_to_the_engines_clock():
    assert [(rule.name, rule.seconds) for rule in ALERTS.silence] == [("quiet", 2.5)]
