"""All that the engine remembers of one dialogue. It is plain data, so a snapshot is just its encoding."""

import datetime
import math

from msgspec import Struct, field

from dialog_module.flow.alerts import AlertState
from dialog_module.flow.rules import Position
from dialog_module.memory.tracker import Memory
from dialog_module.prediction.predictor import History
from dialog_module.protocol.events import Source
from dialog_module.protocol.messages import Speech
from dialog_module.units.unit import UnitRecord

FOLLOWING = 40  # characters after a unit in which a repair is looked for
REACH = 8  # units that a revision can undo


class Context(Struct, gc=False, array_like=True):
    """Where a dialogue stands before unit number `unit`.

    The stages of one batch fill it in, and then it never changes: undoing a unit is going back to an older context.
    """

    unit: int
    speaker: str | None
    extractor_state: bytes
    tagger_state: bytes
    next_act_probs: bytes
    position: Position
    memory: Memory
    history: History
    watch: AlertState


class SpokenUnit(Struct, frozen=True, gc=False, array_like=True):
    """One unit of a message. A `flushed` one came from a partial, whose final may yet arrive.

    Of a message that was split, only the first unit's `speech` keeps the whole text. Its audio times are on the
    session's `clock` of that number. It has a `heard_at` if earlier audio may still be put before it.
    """

    speech: Speech
    text: str
    source: Source
    first: bool = True
    flushed: bool = False
    clock: int = 0
    heard_at: float | None = None
    following: str = ""


class Waiting(Struct, frozen=True, gc=False, array_like=True):
    speech: Speech
    until: float
    size: int = 0


class Utterance(Struct, gc=False, array_like=True):
    """The latest utterance of a stream that comes in chunks."""

    connection: str
    id: str | None = None
    chunks: list[Speech] = field(default_factory=list)
    ended: bool = True


class Session(Struct, gc=False, array_like=True):
    """`recent` holds the units that can still be undone, and `contexts` the context before each of them.

    That is only the last one, for a correction, until a message with an id or times makes the session `revisable`.
    A message is undone whole, so the units in its middle keep no context.
    """

    id: str
    generation: int
    model_name: str
    model_hash: str
    owner: str | None
    date: datetime.date | None
    roles: dict[str, str]
    context: Context
    heard_at: float
    wake_at: float = math.inf
    silences: int = 0
    revisable: bool = False
    latest_start: float | None = None
    units: list[UnitRecord] = field(default_factory=list)
    recent: list[SpokenUnit] = field(default_factory=list)
    contexts: list[Context | None] = field(default_factory=list)
    finals: tuple[Waiting, ...] = ()
    partials: tuple[Waiting, ...] = ()
    seen_ids: dict[str | int, int] = field(default_factory=dict)
    seen_starts: dict[float, int] = field(default_factory=dict)
    clock: int = 0  # how often its audio times have started again
    utterances: dict[str, Utterance] = field(default_factory=dict)
    timezone: str | None = None
    size: int = 0  # the bytes that stay until it closes,
    large: int = 0  # those of them that came in large messages,
    held: int = 0  # and those of the messages that wait or can be revised
