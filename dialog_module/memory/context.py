"""Reads a unit's values in the context of those said before, and notes them as context for later ones."""

from functools import lru_cache

from msgspec.structs import replace

from dialog_module.arguments.normal.meaning import WHEN, Kind, Meaning, compatible, contains, refines
from dialog_module.arguments.normal.times import PLACES, USUAL_HOURS
from dialog_module.arguments.normal.values import VALUE_CHARACTERS, Setting, anchor_from_next, given, parse, read
from dialog_module.memory import names
from dialog_module.memory.asides import is_aside
from dialog_module.memory.doubts import Doubt, range_start
from dialog_module.memory.moves import Moves
from dialog_module.memory.rules import PUTS_FORWARD, Contribution
from dialog_module.memory.state import Memory, Mention, Values, among
from dialog_module.protocol.messages import Argument

MAX_ANCHORS = 8
MAX_CHOICES = 6
_STATES = frozenset(("state",))
_PARTS_OF_DAY = {hours for name, hours in USUAL_HOURS.items() if name not in PLACES}


class ValueReader:
    def __init__(self, moves: Moves) -> None:
        self._kinds = moves.kinds
        self._ends = moves.ends
        self._setting = Setting(moves.languages, moves.hours, len(set(moves.kinds.values()).intersection(WHEN)) == 1)
        self.kind_of = lru_cache(maxsize=1 << 10)(self._look_up_kind)

    def read(
        self, memory: Memory, heard: Contribution, arguments: tuple[Argument, ...], doubts: list[Doubt]
    ) -> tuple[Argument, ...]:
        """Fills in the contribution's values, and returns the arguments with their normal values."""
        if heard.cues.hours:
            _note_hours(memory, heard, any(self.kind_of(argument.name) == "time" for argument in arguments))
        for argument in heard.cues.taken_back:
            self._meaning(memory, heard, argument, ())
        filled = list(arguments)
        for place, argument in enumerate(arguments):
            name, value, dates = argument.name, argument.value, memory.dates
            if (meaning := self._meaning(memory, heard, argument, arguments[place + 1 :])) is None:
                if not argument.negated and not heard.moves.isdisjoint(PUTS_FORWARD):  # a yes is no yes to the old one
                    memory.table = {other: values for other, values in memory.table.items() if other != name}
                continue
            if meaning.instead is not None:
                doubts.append(Doubt("impossible", name, list(meaning.instead)))
                continue
            if argument.normal is None and meaning.normal:
                filled[place] = Argument(name, value, argument.span, meaning.normal, argument.negated)
            shown = argument.normal or meaning.normal or value
            mention = Mention(value, shown, meaning.key, meaning.form, self.kind_of(name), heard.speaker, heard.number)
            if is_aside(memory, heard, argument, mention, len(arguments) == 1, name in self._ends):
                memory.dates = dates
                continue
            offer = heard.ruled_out if argument.negated else heard.said
            offer[name] = _with_choice(offer[name], mention) if name in offer else (mention,)
        if memory.table and not heard.moves.isdisjoint(PUTS_FORWARD) and "ask" not in heard.moves:
            self._settle_half_of_day(memory, heard)
        if heard.cues.remark == "passing" and heard.moves == _STATES and heard.said:
            _doubt_remark(memory, heard)
        return tuple(filled)

    def only_name(self, kind: str) -> str | None:
        own = [name for name, other in self._kinds.items() if other == kind and name not in self._ends]
        return own[0] if len(own) == 1 else None

    def has_meaning(self, argument: Argument) -> bool:
        meaning = parse(self.kind_of(argument.name), argument.value, None, self._setting)
        return meaning is not None and meaning.form != ""

    def contradicts(self, argument: Argument, held: Values, heard: Contribution) -> bool:
        """Whether this is another value than those held. Names and "today" turn up in all kinds of talk."""
        kind, today = self.kind_of(argument.name), heard.today
        if (kind == "text" and not heard.cues.change) or len(argument.value) > VALUE_CHARACTERS:
            return False
        meaning = read(kind, argument.value, today, self._setting)
        if meaning is None or meaning.key == str(today):
            return False
        return any(compatible(meaning, one) for one in held) == argument.negated

    def _settle_half_of_day(self, memory: Memory, heard: Contribution) -> None:
        """ "At eight", and later "in the evening", is eight in the evening."""
        for name, (held, *others) in memory.table.items():
            if held.kind != "time" or others:
                continue
            part = USUAL_HOURS.get(heard.cues.hours, "") if held.form == "twelve hours" else ""
            part = heard.said[name][-1].key if name in heard.said else part
            if part in _PARTS_OF_DAY and len(heard.said.get(name, ())) < 2:
                meaning = read("time", held.value, None, self._setting, (part,))
                if meaning and meaning.form == "normal" and contains(part, meaning.key):
                    exact = replace(held, shown=meaning.key, key=meaning.key, form=meaning.form)
                    memory.table = memory.table | {name: (exact,)}

    def _look_up_kind(self, name: str) -> Kind:
        return self._kinds.get(name) or names.kind_of(name)

    def _meaning(
        self, memory: Memory, heard: Contribution, argument: Argument, following: tuple[Argument, ...]
    ) -> Meaning | None:
        """None if the words cannot be of their kind. In a language that is not known, any words can."""
        value, normal, kind = argument.value, argument.normal, self.kind_of(argument.name)
        if len(value) > VALUE_CHARACTERS or (normal and len(normal) > VALUE_CHARACTERS):
            return None
        meaning = read(kind, value, heard.today, self._setting)
        if normal is not None:
            meaning = meaning if meaning and normal == meaning.normal else given(kind, normal)
        elif meaning is None:
            return None if self._setting.languages else read("text", value, heard.today, self._setting)
        elif meaning.needs_context and not _in_same_year(meaning, memory.dates):
            meaning = self._in_context(memory, heard, argument, following) or meaning
        passing = argument.negated and kind == "date" and _is_weekday(value, self._setting)
        if meaning.anchor and kind in WHEN and not passing:
            _note(memory, heard, kind, meaning.anchor)
        return meaning

    def _in_context(
        self, memory: Memory, heard: Contribution, argument: Argument, following: tuple[Argument, ...]
    ) -> Meaning | None:
        """In "from the 3rd to the 5th of May", part of the context comes after the value."""
        kind = self.kind_of(argument.name)
        anchors = memory.dates if kind == "date" else memory.times
        if following and not any(values[0].kind == kind for values in heard.said.values()):
            later = (other.value for other in following if self.kind_of(other.name) == kind)
            anchors = anchor_from_next(kind, argument.value, next(later, ""), heard.today, self._setting) + anchors
        start = range_start(memory, self._ends[argument.name], heard.said) if argument.name in self._ends else None
        return read(kind, argument.value, heard.today, self._setting, anchors, start) if anchors else None


def _in_same_year(meaning: Meaning, dates: tuple[str, ...]) -> bool:
    """Context can change only the year of a date that names its month."""
    return meaning.names_month and (meaning.anchor or "")[:4] == (dates or ("",))[0][:4] != ""


def _doubt_remark(memory: Memory, heard: Contribution) -> None:
    """ "It's so hot today" replaces no day. After a client's remark on another day or time, either may be meant."""
    name, values = next(iter(heard.said.items()))
    held = memory.table.get(name) or (memory.agreed[name] if name in memory.current else ())
    if not held or among(values, held):
        return
    if values[0].key == str(heard.today):
        del heard.said[name]
    elif heard.speaker == memory.client:
        heard.said[name] = (*held, *values)[-MAX_CHOICES:]


def _with_choice(held: Values, mention: Mention) -> Values:
    """ "In April, say the 6th" is one value and no choice."""
    held = tuple([other for other in held if not refines(mention, other)])
    return held if len(held) >= MAX_CHOICES or among((mention,), held) else (*held, mention)


def _is_weekday(value: str, setting: Setting) -> bool:
    """A weekday that is only ruled out does not move the talk to its week."""
    meaning = read("date", value, None, setting)
    return meaning is not None and meaning.form == "weekday" and len(meaning.key) == 1


def _note_hours(memory: Memory, heard: Contribution, with_time: bool) -> None:
    """ "Tonight at seven" is not the seven in the morning that was said before, unless the unit only sums up."""
    hours = USUAL_HOURS[heard.cues.hours]
    if heard.cues.hours in PLACES and not _PARTS_OF_DAY.isdisjoint(memory.times):
        return
    if with_time and hours in _PARTS_OF_DAY and not heard.moves.isdisjoint(("propose", "state")):
        memory.times = ()
    if with_time or not heard.moves.isdisjoint((*PUTS_FORWARD, "open", "ask")):
        memory.times = _latest(hours, memory.times)


def _note(memory: Memory, heard: Contribution, kind: Kind, anchor: str) -> None:
    """A reason's date does not move the talk away from the days under discussion.

    A part of the day holds until a time outside it is named or, between equals, another day.
    """
    aside = "reason" in heard.moves
    if kind == "date" and not (memory.dates and (aside or memory.dates[0] == anchor)):
        if memory.dates and not heard.cues.hours and memory.client is None:
            memory.times = tuple(other for other in memory.times if other not in USUAL_HOURS.values())
        memory.dates = _latest(anchor, memory.dates)
    elif kind == "time" and not aside:
        if "/" not in anchor and not _PARTS_OF_DAY.isdisjoint(memory.times):
            memory.times = tuple(old for old in memory.times if old not in _PARTS_OF_DAY or contains(old, anchor))
        memory.times = _latest(anchor, memory.times)


def _latest(anchor: str, anchors: tuple[str, ...]) -> tuple[str, ...]:
    return (anchor, *([other for other in anchors if other != anchor] if anchor in anchors else anchors))[:MAX_ANCHORS]
