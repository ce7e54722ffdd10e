"""A session and a unit as the monitor stores them, and what is counted over units."""

import datetime
from collections.abc import Iterable
from enum import IntEnum
from typing import Self

import msgspec
from msgspec import Struct

from dialog_module.protocol.control import Question, Value
from dialog_module.protocol.events import Act, Matter, Next, Partial, Prediction
from dialog_module.units.unit import NO_CUES, Cues, UnitRecord

NOT_SCORED = -1
EXCERPT = 100  # characters
UNKNOWN_GENERATION = -1
LOST = "lost"  # why a session closed, when its summary never came


class Trouble(IntEnum):
    """Silence ranks below the rest, since one pause of a recognizer makes every session silent."""

    NONE = 0
    SILENCE = 1
    RESET = 2
    ALERT = 3


class Snapshot(Struct, frozen=True):
    """The memory at one moment. Its fields are named as in `state` and `summary`."""

    agreed: dict[str, str] = {}
    matters: list[Matter] = []
    memory: list[Value] = []
    questions: list[Question] = []

    @classmethod
    def of(cls, source: Struct) -> Self:
        return msgspec.convert(source, cls, from_attributes=True)


class Session(Struct, omit_defaults=True):
    """`number` counts the earlier sessions of this name, and `flow` is its model's hash.

    `speeches` counts units and partials. `missing` is the first unit that never came. `alerts` counts those raised,
    and `alert` is the one that matters now. `closed` is the reason, once it has ended.
    """

    id: int
    name: str
    number: int
    generation: int
    began: float | None = None
    heard: float | None = None
    model: str | None = None
    flow: str | None = None
    date: datetime.date | None = None
    closed: str | None = None
    speeches: int = 0
    units: int = 0
    resets: int = 0
    missing: int | None = None
    state: str = ""
    text: str = ""
    trouble: Trouble = Trouble.NONE
    alerts: dict[str, int] = {}
    alert: str | None = None
    expected: Next | None = None
    partials: list[tuple[Partial, float | None]] = []
    snapshot: Snapshot | None = None


class Unit(Struct, frozen=True, gc=False, omit_defaults=True):
    """`origin` is the flow's state before the unit, or empty where that is not known.

    `time` is when the node answered, in seconds since 1970; in a file, it is the audio's.
    """

    event: Act
    predicted: list[Prediction]
    origin: str
    time: float | None
    cues: Cues = NO_CUES

    @property
    def record(self) -> UnitRecord:
        event = self.event
        said = event.speaker, event.act, event.concept, event.arguments
        return UnitRecord(*said, event.flow.state, event.flow.verdict, event.uncertain, self.cues)

    @property
    def rank(self) -> int:
        """The act's place among those predicted, from 1; 0 for a miss. An uncertain unit is not scored."""
        if self.event.uncertain or not self.predicted:
            return NOT_SCORED
        for place, prediction in enumerate(self.predicted, 1):
            if prediction.act == self.event.act:
                return place
        return 0


class Tally(Struct, gc=False):
    """`first` of the `scored` units were predicted first, and `three` were among the first three."""

    units: int = 0
    deviations: int = 0
    resets: int = 0
    uncertain: int = 0
    scored: int = 0
    first: int = 0
    three: int = 0

    @classmethod
    def of(cls, groups: Iterable[tuple[str, bool, int, int]]) -> Self:
        """Each group is a verdict, whether uncertain, a rank, and how many units had these."""
        tally = cls()
        for verdict, uncertain, rank, units in groups:
            tally.units += units
            tally.deviations += units * (verdict == "deviation")
            tally.resets += units * (verdict == "reset")
            tally.uncertain += units * uncertain
            tally.scored += units * (rank != NOT_SCORED)
            tally.first += units * (rank == 1)
            tally.three += units * (1 <= rank <= 3)
        return tally
