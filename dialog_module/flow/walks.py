"""Random walks through a flow. They stand in for dialogues where there are none to learn predictions from."""

import random

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.machine import FlowMachine, leaving

WALKS = 500
MAX_UNITS = 40


def walks(definition: FlowDefinition, seed: int) -> list[Dialogue]:
    """Each transition of a state is equally likely. The units have acts and speakers, and no text."""
    exits, rng = FlowMachine(definition).exits, random.Random(seed)
    dialogues = []
    for number in range(WALKS):
        state, units = definition.start, list[Unit]()
        while len(units) < MAX_UNITS and (options := leaving(exits, state)):
            transition = rng.choice(options)
            units.append(Unit(transition.role, "", transition.act))
            state = transition.target
            if state in definition.final and rng.random() < 0.5:
                break
        dialogues.append(Dialogue(str(number), units))
    return dialogues
