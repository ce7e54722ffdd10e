"""The events that a node publishes. These types are the source of the JSON Schemas."""

import datetime
from typing import Literal

from msgspec import Raw, Struct

from dialog_module.protocol.messages import Argument, Keyword, Part, Span

Verdict = Literal["ok", "deviation", "reset"]


class Reading(Part, frozen=True):
    act: str
    concept: str
    p: float


class Prediction(Part, frozen=True):
    act: str
    p: float


class Source(Part, frozen=True):
    """Where in its message a unit came from. `late` marks speech that came after later audio was analysed."""

    span: Span
    last: bool
    id: str | int | None = None
    start: float | None = None
    end: float | None = None
    late: bool = False


class FlowStatus(Part, frozen=True):
    state: str
    verdict: Verdict


class Share(Part, frozen=True):
    """One language model's weight in a mixture."""

    name: str
    p: float


class PlanNode(Part, frozen=True):
    """A node of the intentional structure. A leaf is a unit, named by its act."""

    kind: Literal["dialogue", "phase", "exchange", "clarification", "deviation", "unit"]
    name: str
    children: tuple["PlanNode", ...] = ()
    unit: int | None = None
    speaker: str | None = None
    repaired: bool = False


class Counts(Part, frozen=True):
    units: int
    deviations: int
    resets: int
    uncertain: int


class Matter(Part, frozen=True):
    """One thing that was dealt with, such as a flight or a hotel. `booked` says that an agent reported it done."""

    agreed: dict[str, str]
    topic: str = ""
    booked: bool = False


class Base(Struct, omit_defaults=True, gc=False, kw_only=True, tag_field="type", tag=str.lower):
    """`generation` tells a session from the closed ones that had its id."""

    generation: int = 0


class Act(Base):
    """The analysis of one unit. `winner` says whose reading was chosen when the message had `parses`."""

    session: str
    unit: int
    speaker: str
    text: str
    act: str
    concept: str
    confidence: float
    uncertain: bool
    source: Source
    alternatives: list[Reading]
    arguments: tuple[Argument, ...]
    flow: FlowStatus
    winner: Literal["grammar", "statistics", "both"] | None = None
    interchange: str | None = None


class Partial(Base):
    """A provisional reading of speech that is not final. It changes no state.

    `next` ranks the acts that would follow if the unit ended here. `complete` is the probability that the speaker has
    finished.
    """

    session: str
    unit: int
    speaker: str
    text: str
    act: str
    concept: str
    confidence: float
    uncertain: bool
    alternatives: list[Reading]
    arguments: tuple[Argument, ...]
    id: str | int | None = None
    next: list[Prediction] = []
    complete: float | None = None


class Next(Base):
    """The likeliest acts of the coming unit. A session's first one names its model.

    `other_speaker` is the probability that someone other than the last speaker says it.
    """

    session: str
    unit: int
    acts: list[Prediction]
    model: str | None = None
    other_speaker: float | None = None


class Hint(Base):
    """What a recognizer should expect. `blend` names the best single model for one that can only switch.

    `terms` is a short list for Whisper and cloud recognizers. A `provisional` hint comes with a partial, and holds if
    the unit ends there.
    """

    session: str
    unit: int
    lm: list[Share]
    keywords: list[Keyword]
    blend: str
    provisional: bool = False
    terms: list[Keyword] = []


class Retract(Base):
    """Units from `unit` on are undone; their new readings follow."""

    session: str
    unit: int


class Clarify(Base):
    """Someone should ask about this unit. `candidates` are acts, or values of `argument`."""

    session: str
    unit: int
    reason: Literal["uncertain", "impossible", "conflict"]
    candidates: list[str]
    argument: str | None = None


class Alert(Base):
    """A rule of the flow file says that the dialogue is in trouble. `unit` is the latest one, if there is any."""

    session: str
    name: str
    message: str
    unit: int | None = None


class Summary(Base):
    """The outcome of a session. `date` is what "today" meant in it."""

    session: str
    reason: Literal["close", "idle", "end", "shutdown"]
    agreed: dict[str, str]
    plan: PlanNode
    counts: Counts
    date: datetime.date | None = None
    matters: list[Matter] = []


class Error(Base):
    """A message was refused. `session` is empty where it is not known."""

    session: str
    cause: str
    id: str | int | None = None


class Ack(Base):
    """An `open` or a numbered message has been taken, and recorded if there is a journal.

    A cluster has stored one that is `queued`, but lacks a worker, and may answer it only when it has one.
    """

    session: str
    seq: int | None = None
    sender: str | None = None
    repeat: bool = False
    queued: bool = False


class Gap(Base):
    """A numbered message came while an earlier one was `expected`."""

    session: str
    expected: int
    seq: int
    sender: str | None = None


class Welcome(Base):
    """Answers a subscription to its own topic: the subscriptions made before it are in place."""

    session: str


class Cursor(Part, frozen=True):
    """A place between two batches of events. `batch` only grows while the node keeps its `origin`, as with a journal.

    `acts` counts the `act` events before it, where that is known.
    """

    origin: int
    batch: int
    acts: int | None = None


class Mark(Base):
    """Ends a batch and lists its `topics`, with spaces between, so that a subscriber knows whether it got them all.

    One that answers a request for missed batches also has their `events`. `last` is on a node's last one, if no
    session outlives it.
    """

    session: str
    after: Cursor
    through: Cursor
    topics: str
    events: list[Raw] = []
    last: bool = False


class Heartbeat(Base):
    """The node is alive. `counters` only grow; the latencies are of the batches since the last heartbeat."""

    session: str
    time: float
    uptime: float
    sessions: int
    counters: dict[str, int]
    latency_mean: float
    latency_max: float


Lasting = Act | Next | Retract | Clarify | Alert | Summary | Error  # a session's history
Event = Lasting | Partial | Hint | Ack | Gap | Welcome | Mark | Heartbeat
