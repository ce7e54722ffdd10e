"""Follows a session's values: gives each its normal form, and keeps what was proposed and agreed.

The tracker is shared and holds nothing of any session. A `Memory` is bounded whatever the dialogue's length.
"""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from msgspec.structs import replace

from dialog_module.arguments.normal.reading import Kind, Reading
from dialog_module.arguments.normal.values import VALUE_CHARACTERS, foreseen, given, read
from dialog_module.memory import names
from dialog_module.memory.doubts import Doubt, conflicts, range_start, without_agreement
from dialog_module.memory.ledger import Ledger
from dialog_module.memory.moves import Move, Moves, known_acts
from dialog_module.memory.negotiation import Memory as Memory
from dialog_module.memory.negotiation import Mention, Offer, play
from dialog_module.protocol.control import Question, Value
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels, parts
from dialog_module.units.unit import UnitRecord

MAX_ANCHORS = 6
MAX_CHOICES = 6
MAX_LIKELY = 12
_ANSWERS = frozenset(("accept", "reject", "open"))


Update = tuple[Memory, tuple[Argument, ...], tuple[Doubt, ...]]


class Tracker:
    def __init__(self, moves: Moves, labels: Labels) -> None:
        self.start = Memory()
        self._moves = moves
        self._hours = moves.hours
        self._ends = moves.ends
        self._known = known_acts(labels)
        self._moves_of = lru_cache(maxsize=1 << 10)(self._look_up_moves)
        self._kind_of = lru_cache(maxsize=1 << 10)(self._look_up_kind)

    def update(
        self,
        memory: Memory,
        speaker: str,
        act: str,
        concept: str,
        arguments: tuple[Argument, ...],
        today: date | None,
        unit: int = 0,
    ) -> Update:
        """The memory after a unit, its arguments with their normal values, and the doubts about them."""
        moves = self._moves_of(act)
        if not arguments:
            unsettled = memory.recent or (memory.proposer is None and (memory.table or memory.objector is not None))
            if not unsettled and _ANSWERS.isdisjoint(moves):
                return memory, arguments, ()
            memory = replace(memory)
            play(memory, moves, speaker, {})
            return memory, arguments, ()
        memory = replace(memory)
        doubts: list[Doubt] = []
        arguments, said = self._read(memory, moves, speaker, arguments, today, unit, doubts)
        if "open" in moves:
            memory.current = ()
        if (memory.current or self._ends) and ("propose" in moves or "accept" in moves):
            doubts += conflicts(memory, moves, said, self._ends)
        if doubts and doubts[0].reason == "impossible":
            moves = without_agreement(memory, moves, doubts)
        play(memory, moves, speaker, said)
        return memory, arguments, tuple(doubts)

    def agreed(self, memory: Memory) -> dict[str, str]:
        return {name: values[0].shown for name, values in memory.agreed.items()}

    def likely(self, memory: Memory) -> list[str]:
        """The values that may well be said again, as they were spoken: the open proposal, then what was agreed."""
        offers = (memory.table, memory.agreed, *memory.earlier[:1])
        spoken = [mention.value for offer in offers for values in reversed(offer.values()) for mention in values]
        return list(dict.fromkeys(spoken))[:MAX_LIKELY]

    def ledger(self, units: Sequence[UnitRecord], today: date | None) -> tuple[list[Value], list[Question]]:
        """Every value with what became of it, and the open questions."""
        memory, ledger = self.start, Ledger()
        for number, unit in enumerate(units):
            if not unit.uncertain:
                moves = self._moves_of(unit.act)
                arguments, said = self._read(replace(memory), moves, unit.speaker, unit.arguments, today, number, [])
                memory = self.update(memory, unit.speaker, unit.act, unit.concept, arguments, today, number)[0]
                ledger.record(number, unit, moves, said, memory)
        return ledger.values, ledger.questions

    def _look_up_moves(self, act: str) -> frozenset[Move]:
        """A sender may give an act that the model never saw. Its name is all there is to go by."""
        unknown = [part for part in parts(act) if part not in self._known]
        return self._moves.of(act).union(*map(names.moves_of, unknown))

    def _look_up_kind(self, name: str) -> Kind:
        return self._moves.kinds.get(name) or names.kind_of(name)

    def _read(
        self,
        memory: Memory,
        moves: frozenset[Move],
        speaker: str,
        arguments: tuple[Argument, ...],
        today: date | None,
        unit: int,
        doubts: list[Doubt],
    ) -> tuple[tuple[Argument, ...], Offer]:
        """Fills in normal values, and notes the dates and times for later ones to lean on."""
        filled = []
        said: Offer = {}
        for argument in arguments:
            name, value, normal = argument.name, argument.value, argument.normal
            if len(value) > VALUE_CHARACTERS or (normal and len(normal) > VALUE_CHARACTERS):
                filled.append(argument)
                continue
            kind = self._kind_of(name)
            reading = read(kind, value, today, self._hours)
            if normal is not None:
                reading = reading if normal == reading.normal else given(kind, normal)
            elif reading.leans:
                reading = self._lean(memory, reading, argument, arguments[len(filled) + 1 :], said, today)
            if reading.anchor:
                _note(memory, kind, reading.anchor, "reason" in moves)
            if normal is None and (normal := reading.normal):
                argument = Argument(name, value, argument.span, normal)
            filled.append(argument)
            if reading.instead is not None:
                doubts.append(Doubt("impossible", name, list(reading.instead)))
                continue
            mention = Mention(value, normal or value, reading.key, reading.scale, kind, speaker, unit)
            if name not in said:
                said[name] = (mention,)
            elif len(said[name]) < MAX_CHOICES and all(other.key != mention.key for other in said[name]):
                said[name] += (mention,)
        return tuple(filled), said

    def _lean(
        self,
        memory: Memory,
        alone: Reading,
        argument: Argument,
        following: tuple[Argument, ...],
        said: Offer,
        today: date | None,
    ) -> Reading:
        """Reads a value in its context. In "from the 3rd to the 5th of May", part of that comes after it."""
        kind = self._kind_of(argument.name)
        anchors = memory.dates if kind == "date" else memory.times
        if alone.names_month:  # only its year can change
            if not anchors or (alone.anchor and alone.anchor[:4] == anchors[0][:4]):
                return alone
        elif following and not any(values[0].kind == kind for values in said.values()):
            later = (other.value for other in following if self._kind_of(other.name) == kind)
            anchors = foreseen(kind, argument.value, next(later, ""), today) + anchors
        start = range_start(memory, self._ends[argument.name], said) if argument.name in self._ends else None
        return read(kind, argument.value, today, self._hours, anchors, start) if anchors else alone


def _note(memory: Memory, kind: Kind, anchor: str, aside: bool) -> None:
    """A reason's date does not move the talk away from the days under discussion."""
    if kind == "date":
        if not memory.dates or not (aside or memory.dates[0] == anchor):
            memory.dates = (anchor, *memory.dates[: MAX_ANCHORS - 1])
    elif kind == "time" and not aside:
        memory.times = (anchor, *memory.times[: MAX_ANCHORS - 1])
