"""A flow's states and transitions as a `transitions` Machine.

The Machine has no state of its own: it is fired on any object with a `state`, so all sessions and threads share it.
Of an act's transitions the first that applies is taken: a state's own before one for every state, and a speaker's
before anyone's.
"""

import logging
import operator
from functools import cached_property, partial
from typing import Protocol

from msgspec import Struct
from transitions import Machine

from dialog_module.flow.definition import ANYONE, EVERY_STATE, FlowDefinition, Transition

Exits = dict[str, dict[str, dict[str, Transition]]]
"""The ways out of each state, by act and role. A role has an entry only where it differs from that for anyone."""

LOG_NAME = "dialog-module flow"
# A Machine logs every firing at INFO, which would flood an application's log.
logging.getLogger("transitions.core").addFilter(lambda record: not record.getMessage().startswith(LOG_NAME))


class Stateful(Protocol):
    state: str


class _Probe(Struct):
    state: str


class FlowMachine(Machine):
    def __init__(self, definition: FlowDefinition) -> None:
        super().__init__(None, definition.states, definition.start, auto_transitions=False, name=LOG_NAME)
        self._roles: dict[str, set[str]] = {}
        for t in sorted(definition.transitions, key=lambda t: (t.source == EVERY_STATE, t.role == ANYONE)):
            conditions = None if t.role == ANYONE else partial(operator.eq, t.role)
            target = self.get_state(t.target)  # as a name, "=" would mean "the same state"
            self.add_transition(_trigger(t.act), t.source, target, conditions)
            self._roles.setdefault(t.act, {ANYONE}).add(t.role)

    def fire(self, trigger: str, model: Stateful) -> bool:
        """The trigger's conditions get the model."""
        return self.events[trigger].trigger(model, model)

    def follow(self, model: Stateful, act: str, role: str) -> bool:
        """Move the model along the act's transition, if its state has one for this role."""
        event = self.events.get(_trigger(act))
        return event is not None and model.state in event.transitions and event.trigger(model, role)

    @cached_property
    def exits(self) -> Exits:
        """All that `follow` can do, for whoever has to look ahead."""
        exits: Exits = {state: {} for state in self.states}
        for act, roles in self._roles.items():
            for state in self.events[_trigger(act)].transitions:
                by_role = exits[state][act] = {}
                for role in sorted(roles):
                    probe, usual = _Probe(state), by_role.get(ANYONE)
                    if self.follow(probe, act, role) and not (usual and usual.target == probe.state):
                        by_role[role] = Transition(state, act, probe.state, role)
        return exits


def leaving(exits: Exits, state: str) -> list[Transition]:
    return [transition for by_role in exits[state].values() for transition in by_role.values()]


def _trigger(act: str) -> str:
    """The prefix keeps an act apart from the Machine's other triggers."""
    return f"act {act}"
