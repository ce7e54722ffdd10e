"""Walks one session through the flow.

One Machine holds the flow file's transitions and the rules around them, and the first that applies decides the step.
A deviation never moves the state, so the interrupted exchange resumes where it stopped.
"""

from functools import lru_cache, partial

from dialog_module.arrays import Floats
from dialog_module.flow.definition import EVERY_STATE, FlowDefinition
from dialog_module.flow.machine import FlowMachine
from dialog_module.flow.resets import MarkovChain
from dialog_module.flow.rules import FALLBACKS, OVERRIDES, Position, Rule, Step
from dialog_module.flow.search import Search
from dialog_module.protocol.events import FlowStatus, Verdict
from dialog_module.units.labels import Labels
from dialog_module.units.unit import UNKNOWN_ROLE

_CACHED_STEPS = 1 << 15


class Flow:
    """`advance` is `decide` behind a cache, which nearly every unit hits."""

    overrides, fallbacks = OVERRIDES, FALLBACKS

    def __init__(self, definition: FlowDefinition, bigrams: Floats, labels: Labels) -> None:
        self.machine = machine = FlowMachine(definition)
        for trigger, rules in ("override", self.overrides), ("fall back", self.fallbacks):
            for rule, verdict in rules:
                machine.add_transition(trigger, EVERY_STATE, None, conditions=partial(_applies, rule, verdict))
        self._search = Search(definition, machine.exits, MarkovChain(machine.exits, definition.start, bigrams, labels))
        self._roles = labels.roles
        self.start = Position(definition.start, definition.start)
        self.advance = lru_cache(_CACHED_STEPS)(self.decide)

    def decide(
        self, position: Position, act: str, role: int, same_speaker: bool, uncertain: bool
    ) -> tuple[Position, FlowStatus]:
        name = None if role == UNKNOWN_ROLE else self._roles[role]
        step = Step(self._search, position, act, name, same_speaker, uncertain)
        if self.machine.fire("override", step):
            return step.outcome
        if self.machine.follow(step, act, name or self._search.likeliest_role(position.state, act)):
            return Position(step.state, position.state, act), FlowStatus(step.state, "ok")
        self.machine.fire("fall back", step)
        return step.outcome


def _applies(rule: Rule, verdict: Verdict, step: Step) -> bool:
    """The condition of a rule. Where a rule leads depends on the unit, so finding that is part of the test."""
    if position := rule(step):
        step.outcome = position, FlowStatus(position.state, verdict)
    return position is not None
