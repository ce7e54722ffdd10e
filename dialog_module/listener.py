"""One dialogue, followed from Python with no sockets. For many at once, give batches of messages to an `Engine`."""

import datetime
from pathlib import Path

from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.errors import InputError
from dialog_module.flow.callbacks import DialogueMachine
from dialog_module.model.model import Model
from dialog_module.model.store import load_model
from dialog_module.protocol.control import State
from dialog_module.protocol.events import Act, Error, Event, Hint, Next, Prediction, Retract, Summary
from dialog_module.protocol.messages import Close, Correct, Message, Open, Speech

SESSION = "dialogue"


class Listener:
    """`date` is what "today" means, and is today by default. `roles` maps speakers' names to the model's roles.

    `predictions` are the likeliest next acts, and `events` all that the latest call gave.

    >>> listener = Listener("travel", date=datetime.date(2019, 3, 1))
    >>> [unit] = listener.hear("customer", "i need a flight to boston on march third")
    >>> [(argument.name, argument.normal or argument.value) for argument in unit.arguments]
    [('destination', 'boston'), ('date', '2019-03-03')]
    >>> "request" in [prediction.act for prediction in listener.predictions]
    True
    """

    def __init__(
        self,
        model: Model | str | Path = "travel",
        *,
        date: datetime.date | None = None,
        roles: dict[str, str] | None = None,
        settings: Settings | None = None,
    ) -> None:
        model = model if isinstance(model, Model) else load_model(model)
        self._engine = Engine({"model": model}, settings)
        self._definition, self._flow_state = model.definition, model.definition.start
        self._machine: DialogueMachine | None = None
        self._today = date or datetime.date.today()
        self.predictions: list[Prediction] = []
        self.events: list[Event] = []
        self._send(Open(SESSION, roles=roles))

    @property
    def flow(self) -> DialogueMachine:
        """A `transitions` Machine that follows this dialogue: hang callbacks on its states, or draw it."""
        if self._machine is None:
            self._machine = DialogueMachine(self._definition, self._flow_state)
        return self._machine

    def hear(self, speaker: str, text: str, *, segmented: bool = False, act: str | None = None) -> list[Act]:
        """The units of one utterance. With `segmented`, or an `act` that is known, it is exactly one."""
        return self._send(Speech(SESSION, speaker, text, segmented=segmented, act=act))

    def correct(self, act: str, concept: str | None = None) -> Act:
        """Say what the last unit really was."""
        return self._send(Correct(SESSION, act, concept))[-1]

    def hint(self) -> Hint:
        return self._engine.hint(SESSION)

    def state(self) -> State:
        """The flow's state, the plan and the memory."""
        return self._engine.describe(SESSION)

    def close(self) -> Summary:
        self._send(Close(SESSION))
        return next(event for event in self.events if isinstance(event, Summary))

    def _send(self, message: Message) -> list[Act]:
        self.events = self._engine.process([message], today=self._today)
        for event in self.events:
            if isinstance(event, Error):
                raise InputError(event.cause)
            if isinstance(event, Next):
                self.predictions = event.acts
        units = [event for event in self.events if isinstance(event, Act)]
        if units:
            self._flow_state = units[-1].flow.state
            if self._machine is not None:
                # After a retraction only the outcome counts, so that nothing is entered a second time on the way.
                correction = any(isinstance(event, Retract) for event in self.events)
                self._machine.follow(units[-1:] if correction else units, correction)
        return units
