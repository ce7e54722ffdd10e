"""Gives a bare value its name, whatever act it is taken for: it corrects or continues one, or it answers."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from dialog_module.memory.context import ValueReader
from dialog_module.memory.moves import Move
from dialog_module.memory.rules import PUTS_FORWARD, Contribution
from dialog_module.memory.state import LastNamed, Memory, among
from dialog_module.protocol.messages import Argument
from dialog_module.units.unit import BareValue

MAX_NAMED = 6
_LISTENS = frozenset(("aside", "accept", "affirm"))
_STATES: frozenset[Move] = frozenset(("state",))
_PROPOSES: frozenset[Move] = frozenset(("propose",))


class Fragment(NamedTuple):
    """What a unit comes to. Without an `argument`, it is not known which of the `doubted` values it corrects."""

    argument: Argument | None
    moves: frozenset[Move] = _STATES
    corrects: bool = True
    doubted: tuple[str, ...] = ()


def resolve(memory: Memory, heard: Contribution, tagged: tuple[Argument, ...], reader: ValueReader) -> Fragment | None:
    bare, last, asked = heard.cues.bare, memory.last_named, memory.asked
    if bare is None:
        return None
    if asked and asked.speaker != heard.speaker:
        name = reader.only_name(asked.kind) if asked.kind in bare.kinds else None
        if name and [argument.name for argument in tagged] != [name] and bare.marker != "firm":
            return Fragment(Argument(name, bare.value, bare.span), corrects=False)
        if name or asked.kind == "other":
            return None
    is_recent = last is not None and any(reader.kind_of(name) in bare.kinds for name in last.names)
    if bare.near >= 0 and (bare.near != bare.number or not is_recent):
        found = _late_correction(memory, bare, tagged, reader)
        return found and found._replace(moves=_as_speaker(memory, heard))
    if last is None:
        return None
    if last.speaker != heard.speaker and not last.read_back:
        return None if tagged else _choice(memory, last, bare, heard.moves)
    own = last.speaker == heard.speaker
    moves = frozenset(last.moves) if own else _as_speaker(memory, heard)
    if bare.marker in ("weak", "firm") or last.hesitated:
        found = _correction(memory, last, bare, tagged, reader, own)
        return found and found._replace(moves=moves)
    whole = _continued(last, bare, reader) if own and last.value and not bare.marker else None
    return Fragment(whole, moves) if whole else None


def _as_speaker(memory: Memory, heard: Contribution) -> frozenset[Move]:
    return _STATES if memory.client == heard.speaker else _PROPOSES


def _choice(memory: Memory, last: LastNamed, bare: BareValue, moves: frozenset[Move]) -> Fragment | None:
    """One of several that were just offered, said again: "we'll take nine"."""
    for name in last.names:
        offered = memory.table.get(name, ())
        if len(offered) > 1 and any(value.value.casefold() == bare.value.casefold() for value in offered):
            return Fragment(Argument(name, bare.value, bare.span), moves, corrects=False)
    return None


def _continued(last: LastNamed, bare: BareValue, reader: ValueReader) -> Argument | None:
    """A recognizer may end a message in a pause: "at seven", "fifteen"."""
    kind, whole = reader.kind_of(last.names[-1]), Argument(last.names[-1], f"{last.value} {bare.value}")
    may_go_on = {"time": not 0 < bare.number < 10, "count": True, "date": kind in bare.kinds}
    return whole if may_go_on.get(kind) and reader.has_meaning(whole) else None


def _correction(
    memory: Memory, last: LastNamed, bare: BareValue, tagged: tuple[Argument, ...], reader: ValueReader, own: bool
) -> Fragment | None:
    """A number that fits several values corrects the nearest: "two at seven, sorry, three"."""
    names = [name for name in dict.fromkeys(reversed(last.names)) if reader.kind_of(name) in bare.kinds]
    as_tagged = {argument.name: argument for argument in tagged if argument.name in names}
    if not names or (tagged and not as_tagged and bare.marker == "weak" and not last.hesitated):
        return None
    return _nearest(memory, names, bare, as_tagged, favours_first=own)


def _late_correction(
    memory: Memory, bare: BareValue, tagged: tuple[Argument, ...], reader: ValueReader
) -> Fragment | None:
    """Any value of the present matter may be meant, unless the tagger hears one that it does not have yet."""
    names = [name for name in dict.fromkeys((*memory.table, *memory.current)) if reader.kind_of(name) in bare.kinds]
    as_tagged = {argument.name: argument for argument in tagged if not argument.negated}
    if bare.near != bare.number:
        names = [name for name in names if _distance(memory, name, bare.near) == 0]
        return _nearest(memory, names, bare, as_tagged, favours_first=False) if len(names) == 1 else None
    is_new = not as_tagged.keys() <= set(names)
    return None if is_new or not names else _nearest(memory, names, bare, as_tagged, favours_first=False)


def _nearest(
    memory: Memory, names: list[str], bare: BareValue, as_tagged: dict[str, Argument], favours_first: bool
) -> Fragment:
    if len(names) > 1 and bare.number >= 0:
        distances = {name: _distance(memory, name, bare.number) for name in names}
        nearest, second, *_ = sorted(names, key=distances.__getitem__)
        if distances[second] - distances[nearest] < 2 - (favours_first and nearest == names[0]):
            return Fragment(None, doubted=(nearest, second))
        names = [nearest]
    name = next((name for name in names if name in as_tagged), names[0])
    return Fragment(as_tagged.get(name) or Argument(name, bare.value, bare.span))


def _distance(memory: Memory, name: str, number: int) -> int:
    """From the standing value's hour, day of the month or amount. One that was taken back is the one to replace."""
    if not (values := memory.table.get(name) or memory.agreed.get(name)):
        return -2
    numbers = [int(digits) for digits in re.findall(r"\d{1,9}", values[0].key)] or [0]
    if values[0].kind == "time":
        return min((number - numbers[0]) % 12, (numbers[0] - number) % 12)
    return abs(number - numbers[-1])


def last_named(memory: Memory, heard: Contribution, arguments: tuple[Argument, ...]) -> LastNamed | None:
    """Before the unit is played. Values stay open to correction through a "no" or an "okay", and no further."""
    if heard.cues.asides:
        return None
    named = [argument for argument in (*heard.cues.taken_back, *arguments) if not argument.negated][-MAX_NAMED:]
    if named and (moves := heard.moves & PUTS_FORWARD):
        echoes = bool(heard.said) and memory.proposer != heard.speaker
        echoes = echoes and all(among(values, memory.table.get(name, ())) for name, values in heard.said.items())
        value = heard.said[named[-1].name][-1].value if named[-1].name in heard.said else ""
        names = tuple([argument.name for argument in named])
        hesitated = not value or heard.cues.remark == "hesitation"
        return LastNamed(heard.speaker, names, value, tuple(sorted(moves)), echoes or "check" in moves, hesitated)
    return None if arguments else after_pause(memory.last_named, heard, heard.moves)


def after_pause(last: LastNamed | None, heard: Contribution, moves: frozenset[Move]) -> LastNamed | None:
    """After a unit with no values. A value can be continued only at once."""
    if last is None:
        return None
    if heard.cues.remark in ("hesitation", "retraction") and (last.speaker == heard.speaker or last.read_back):
        return replace(last, hesitated=True)
    return replace(last, value="") if moves and moves <= _LISTENS else None
