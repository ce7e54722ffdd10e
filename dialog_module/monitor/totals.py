"""A unit as the monitor keeps it, and what is counted over units."""

from collections import Counter

from msgspec import Struct

from dialog_module.protocol.events import Act, Prediction

MAX_LABELS = 5000  # a sender may give any act, so the labels that are counted apart need a limit


class Turn(Struct, frozen=True, gc=False):
    """`origin` is the flow's state before the unit, where known. `size` is the bytes of its event."""

    event: Act
    predicted: list[Prediction]
    origin: str | None
    size: int

    @property
    def rank(self) -> int | None:
        """The act's place among those predicted, from 1; 0 for a miss. An uncertain unit is not scored."""
        if self.event.uncertain or not self.predicted:
            return None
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

    def count(self, turn: Turn, times: int = 1) -> None:
        event, rank = turn.event, turn.rank
        self.units += times
        if event.flow.verdict != "ok":
            self.deviations += times * (event.flow.verdict == "deviation")
            self.resets += times * (event.flow.verdict == "reset")
            self.uncertain += times * event.uncertain
        if rank is not None:
            self.scored += times
            self.first += times * (rank == 1)
            self.three += times * (1 <= rank <= 3)


class Totals:
    """Counts across sessions. `published` and `alerts` only grow; the rest leave out what was retracted."""

    def __init__(self) -> None:
        self.standing = Tally()
        self.published = Tally()
        self.acts: dict[str, Tally] = {}
        self.resets: Counter[tuple[str, str, str]] = Counter()  # by the state left, the act, and the state chosen
        self.alerts: Counter[str] = Counter()

    def count(self, turn: Turn, times: int) -> None:
        event = turn.event
        self.standing.count(turn, times)
        if times > 0:
            self.published.count(turn)
        if event.act not in self.acts and len(self.acts) < MAX_LABELS:
            self.acts[event.act] = Tally()
        if event.act in self.acts:
            self.acts[event.act].count(turn, times)
        if event.flow.verdict == "reset" and turn.origin is not None:
            move = turn.origin, event.act, event.flow.state
            if move in self.resets or len(self.resets) < MAX_LABELS:
                self.resets[move] += times
