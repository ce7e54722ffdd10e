import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.flow.automaton import Flow
from dialog_module.flow.file import parse_flow
from dialog_module.prediction.predictor import Predictor
from dialog_module.prediction.training import train_predictor
from dialog_module.units.labels import Labels
from dialog_module.units.unit import UnitRecord


def _dialogue(script):
    turns = (turn.split(":") for turn in script.split())
    return Dialogue(script, [Unit(speaker, "", act or None) for speaker, act in turns])


@pytest.fixture(scope="session")
def dialogue():
    """Makes a dialogue of a script such as "a:ask b:tell"; "b:" is a unit without a label."""
    return _dialogue


@pytest.fixture(scope="session")
def walk():
    """Runs a script through a flow's text. An act that ends in "?" is uncertain; `train` holds scripts to count."""

    def run(text, script, train=()):
        definition = parse_flow(text, "flow.toml")
        acts = sorted({act for _, act in definition.referenced_acts()})
        labels = Labels(tuple(acts), tuple((act, "") for act in acts), definition.roles)
        predictor = Predictor(train_predictor(list(map(_dialogue, train)), [], labels, definition.deviations), labels)
        flow = Flow(definition, predictor.bigrams(), labels)
        position, previous, units = flow.start, None, []
        for unit in _dialogue(script).units:
            act, unsure = unit.act.rstrip("?"), unit.act.endswith("?")
            position, status = flow.advance(position, act, labels.role(unit.speaker), unit.speaker == previous, unsure)
            assert position.state == status.state
            units.append(UnitRecord(unit.speaker, act, "", (), status.state, status.verdict, unsure))
            previous = unit.speaker
        return units

    return run
