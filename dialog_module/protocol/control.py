"""The control socket's requests and replies: one msgpack map each, over REQ and REP."""

import datetime
from typing import Literal

from msgspec import Struct

from dialog_module.protocol import prompt
from dialog_module.protocol.events import Event, Matter, PlanNode
from dialog_module.protocol.messages import Name, Number, Part, SessionId


class Request(Struct, frozen=True, omit_defaults=True, tag_field="type"):
    """A question to the node."""


class AskStatus(Request, frozen=True, tag="status"):
    """How is the node doing?"""


class AskSessions(Request, frozen=True, tag="sessions"):
    """Which sessions are open?"""


class AskState(Request, frozen=True, tag="state"):
    """Where does this session stand?"""

    session: SessionId


class AskEvents(Request, frozen=True, tag="events"):
    """Which events has this session had, from `unit` on?"""

    session: SessionId
    unit: Number = 0


class AskFlow(Request, frozen=True, tag="flow"):
    """Which flow does the model of this name follow?"""

    model: Name


class AskCorrect(Request, frozen=True, tag="correct"):
    """The session's last unit was really this."""

    session: SessionId
    act: Name
    concept: Name | None = None


class AskReload(Request, frozen=True, tag="reload"):
    """Read the models' files again, for new sessions."""


AnyRequest = AskStatus | AskSessions | AskState | AskEvents | AskFlow | AskCorrect | AskReload


class Value(Part, frozen=True):
    """An argument's value, who brought it up in which unit, and what became of it."""

    name: str
    value: str
    status: Literal["proposed", "accepted", "rejected", "superseded"]
    speaker: str
    unit: int
    normal: str | None = None


class Question(Part, frozen=True):
    """A question that nobody has answered yet."""

    act: str
    concept: str
    speaker: str
    unit: int


class Reply(Struct, frozen=True, omit_defaults=True, tag_field="type", tag=str.lower):
    """The node's answer."""


class Status(Reply, frozen=True):
    """`models` maps each name to its hash."""

    protocol: int
    input: str
    output: str
    uptime: float
    sessions: int
    models: dict[str, str]
    counters: dict[str, int]
    journal: str | None = None


class Sessions(Reply, frozen=True):
    sessions: list[str]


class State(Reply, frozen=True):
    """`unit` is the number of the next unit, and `state` the flow's."""

    session: str
    model: str
    unit: int
    state: str
    plan: PlanNode
    memory: list[Value]
    questions: list[Question]
    agreed: dict[str, str]
    generation: int = 0
    owner: str | None = None
    date: datetime.date | None = None
    matters: list[Matter] = []

    def as_prompt(self) -> str:
        """Where the talk stands, what is agreed and what is open, in a few lines for a language model."""
        return prompt.as_prompt(self)


class Events(Reply, frozen=True):
    """`complete` is false when the node no longer holds the oldest of those asked for."""

    events: list[Event]
    complete: bool


class FlowText(Reply, frozen=True, tag="flow"):
    """The flow, as the TOML of a flow file."""

    text: str


class Failure(Reply, frozen=True, tag="error"):
    cause: str


AnyReply = Status | Sessions | State | Events | FlowText | Failure
