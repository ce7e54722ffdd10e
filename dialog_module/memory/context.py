"""Reads a unit's values in the context of those said before, and notes them as context for later ones."""

from datetime import date
from functools import lru_cache

from msgspec.structs import replace

from dialog_module.arguments.normal.meaning import Kind, Meaning
from dialog_module.arguments.normal.times import PLACES, USUAL_HOURS
from dialog_module.arguments.normal.values import VALUE_CHARACTERS, Setting, anchor_from_next, given, read
from dialog_module.memory import names
from dialog_module.memory.doubts import Doubt, range_start
from dialog_module.memory.moves import Moves
from dialog_module.memory.rules import PUTS_FORWARD, Turn
from dialog_module.memory.state import Memory, Mention
from dialog_module.protocol.messages import Argument

MAX_ANCHORS = 8
MAX_CHOICES = 6
_PARTS_OF_DAY = {hours for name, hours in USUAL_HOURS.items() if name not in PLACES}


class ValueReader:
    def __init__(self, moves: Moves) -> None:
        self._kinds = moves.kinds
        self._ends = moves.ends
        self._setting = Setting(moves.languages, moves.hours)
        self._kind_of = lru_cache(maxsize=1 << 10)(self._look_up_kind)

    def read(
        self,
        memory: Memory,
        turn: Turn,
        arguments: tuple[Argument, ...],
        today: date | None,
        unit: int,
        doubts: list[Doubt],
    ) -> tuple[Argument, ...]:
        """Fills in the turn's values, and returns the arguments with their normal values."""
        cues = turn.cues
        if (
            cues.hours
            and "reason" not in turn.moves
            and (cues.hours not in PLACES or _PARTS_OF_DAY.isdisjoint(memory.times))
        ):
            _note(memory, "time", USUAL_HOURS[cues.hours], False)
        for argument in cues.taken_back:
            self._meaning(memory, turn, argument, (), today)
        filled = list(arguments)
        for place, argument in enumerate(arguments):
            name, value = argument.name, argument.value
            if (meaning := self._meaning(memory, turn, argument, arguments[place + 1 :], today)) is None:
                if not argument.negated and not turn.moves.isdisjoint(PUTS_FORWARD):  # a yes is no yes to the old one
                    memory.table = {other: values for other, values in memory.table.items() if other != name}
                continue
            if meaning.instead is not None:
                doubts.append(Doubt("impossible", name, list(meaning.instead)))
                continue
            if argument.normal is None and meaning.normal:
                filled[place] = replace(argument, normal=meaning.normal)
            shown = argument.normal or meaning.normal or value
            mention = Mention(value, shown, meaning.key, meaning.form, self._kind_of(name), turn.speaker, unit)
            offer = turn.ruled_out if argument.negated else turn.said
            held = offer.get(name, ())
            if len(held) < MAX_CHOICES and all(other.key != mention.key for other in held):
                offer[name] = (*held, mention)
        return tuple(filled)

    def _look_up_kind(self, name: str) -> Kind:
        return self._kinds.get(name) or names.kind_of(name)

    def _meaning(
        self, memory: Memory, turn: Turn, argument: Argument, following: tuple[Argument, ...], today: date | None
    ) -> Meaning | None:
        """None if the words cannot be of their kind. In a language that is not known, any words can."""
        value, normal, kind = argument.value, argument.normal, self._kind_of(argument.name)
        if len(value) > VALUE_CHARACTERS or (normal and len(normal) > VALUE_CHARACTERS):
            return None
        meaning = read(kind, value, today, self._setting)
        if normal is not None:
            meaning = meaning if meaning and normal == meaning.normal else given(kind, normal)
        elif meaning is None:
            return None if self._setting.languages else read("text", value, today, self._setting)
        elif meaning.needs_context:
            meaning = self._in_context(memory, turn, argument, following, today) or meaning
        if meaning.anchor:
            _note(memory, kind, meaning.anchor, "reason" in turn.moves)
        return meaning

    def _in_context(
        self, memory: Memory, turn: Turn, argument: Argument, following: tuple[Argument, ...], today: date | None
    ) -> Meaning | None:
        """In "from the 3rd to the 5th of May", part of the context comes after the value."""
        kind = self._kind_of(argument.name)
        anchors = memory.dates if kind == "date" else memory.times
        if following and not any(values[0].kind == kind for values in turn.said.values()):
            later = (other.value for other in following if self._kind_of(other.name) == kind)
            anchors = anchor_from_next(kind, argument.value, next(later, ""), today, self._setting) + anchors
        start = range_start(memory, self._ends[argument.name], turn.said) if argument.name in self._ends else None
        return read(kind, argument.value, today, self._setting, anchors, start) if anchors else None


def _note(memory: Memory, kind: Kind, anchor: str, aside: bool) -> None:
    """A reason's date does not move the talk away from the days under discussion."""
    if kind == "date" and not (memory.dates and (aside or memory.dates[0] == anchor)):
        memory.dates = _latest(anchor, memory.dates)
    elif kind == "time" and not aside:
        memory.times = _latest(anchor, memory.times)


def _latest(anchor: str, anchors: tuple[str, ...]) -> tuple[str, ...]:
    return (anchor, *[other for other in anchors[: MAX_ANCHORS - 1] if other != anchor])
