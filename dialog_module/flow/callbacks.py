"""One dialogue's own Machine, on whose states a user hangs callbacks.

The model's Machine is shared and its decisions are cached, so it cannot carry them. This one decides nothing: it goes
where the `act` events say, and only a change of state runs callbacks.
"""

from collections import deque
from collections.abc import Callable, Sequence

from msgspec import Struct
from transitions import Machine, State

from dialog_module.flow import drawing
from dialog_module.flow.checks import require
from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.machine import LOG_NAME
from dialog_module.protocol.events import Act


class StateChange(Struct, frozen=True):
    """What a callback gets. With `correction`, `unit` replaces a retracted one, so `source` was a mistake."""

    source: str
    target: str
    unit: Act
    correction: bool


class DialogueMachine(Machine):
    state: str

    def __init__(self, definition: FlowDefinition, state: str) -> None:
        states = [State(name, final=name in definition.final) for name in definition.states]
        super().__init__(states=states, initial=state, auto_transitions=False, name=LOG_NAME)
        self._definition = definition
        self._waiting: deque[tuple[Act, bool]] = deque()

    def on_enter(self, state: str, callback: Callable[[StateChange], object]) -> None:
        """The same as `on_enter_STATE(callback)`, for a state of any name."""
        self._state_named(state).add_callback("enter", callback)  # type: ignore[arg-type]

    def on_exit(self, state: str, callback: Callable[[StateChange], object]) -> None:
        self._state_named(state).add_callback("exit", callback)  # type: ignore[arg-type]

    def mermaid(self) -> str:
        return drawing.mermaid(self._definition, self.state)

    def dot(self) -> str:
        return drawing.dot(self._definition, self.state)

    def follow(self, units: Sequence[Act], correction: bool) -> None:
        """Units that a callback brings wait their turn. If one raises, the rest is passed over without callbacks."""
        nested = bool(self._waiting)
        self._waiting += ((unit, correction) for unit in units)
        if nested:
            return
        try:
            while self._waiting:
                self._go(*self._waiting[0])
                self._waiting.popleft()
        finally:
            if self._waiting:
                self.set_state(self._waiting[-1][0].flow.state)
                self._waiting.clear()

    def _go(self, unit: Act, correction: bool) -> None:
        """A reset or a correction may lead from any state to any other, so transitions are added as they occur."""
        source, target = self.state, unit.flow.state
        if source != target:
            trigger = f"to {target}"
            if not self.get_transitions(trigger, source):
                self.add_transition(trigger, source, self.get_state(target))
            self.events[trigger].trigger(self, StateChange(source, target, unit, correction))

    def _state_named(self, name: str) -> State:
        require([], "state", name, self.states)
        return self.get_state(name)
