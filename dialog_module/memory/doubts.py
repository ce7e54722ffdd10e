"""Finds the values that someone should ask about. Two values conflict only if they are known to differ."""

from typing import Literal

from msgspec import Struct

from dialog_module.arguments.normal.meaning import compatible
from dialog_module.memory.moves import Move
from dialog_module.memory.rules import PUTS_FORWARD, Turn
from dialog_module.memory.state import Memory, Mention, Offer


class Doubt(Struct, frozen=True, gc=False):
    """A value that someone should ask about. In a conflict the candidates are the standing value and the new one."""

    reason: Literal["impossible", "conflict"]
    argument: str
    candidates: list[str]


def conflicts(memory: Memory, turn: Turn, ends: dict[str, str]) -> list[Doubt]:
    """A change that is announced as one is no conflict, nor is one that is already on the table."""
    announced = turn.cues.change or turn.ruled_out or not turn.moves.isdisjoint(("reject", "negate", "fail", "cancel"))
    doubts = []
    for name, values in turn.said.items():
        start = range_start(memory, ends[name], turn.said) if name in ends and values[0].form == "normal" else None
        if start and values[0].key < start:
            doubts.append(Doubt("conflict", name, [start, values[0].shown]))
        elif name in memory.current and name not in memory.table and not announced:
            old = memory.agreed[name][0]
            if all(_differ(old, value) for value in values):
                doubts.append(Doubt("conflict", name, [old.shown, *(value.shown for value in values)]))
    return doubts


def range_start(memory: Memory, name: str, said: Offer) -> str | None:
    """The day that this argument stands at in the present matter, if it is known."""
    values = said.get(name) or memory.table.get(name) or (memory.agreed[name] if name in memory.current else ())
    return values[0].key if len(values) == 1 and (values[0].kind, values[0].form) == ("date", "normal") else None


def without_agreement(memory: Memory, moves: frozenset[Move], doubts: list[Doubt]) -> frozenset[Move]:
    """An impossible value agrees to nothing, and a yes to it is no yes to the value that it was to replace."""
    if not moves.isdisjoint(PUTS_FORWARD):
        doubted = {doubt.argument for doubt in doubts if doubt.reason == "impossible"}
        memory.table = {name: values for name, values in memory.table.items() if name not in doubted}
        return moves - {"accept", "affirm", "reject"}
    return moves - {"accept", "affirm"}


def _differ(old: Mention, new: Mention) -> bool:
    if compatible(old, new) or not old.form:
        return False
    if old.form != new.form:
        return {old.form, new.form} <= {"normal", "interval"}
    return old.kind != "text" or not _may_shorten(*sorted((old.key.split(), new.key.split()), key=_letters))


def _letters(name: list[str]) -> int:
    return sum(map(len, name))


def _may_shorten(short: list[str], long: list[str]) -> bool:
    """As "Vegas", "San Fran", "NYC" and "Philly" do. Another word after the same first one is another name."""
    letters, initials = "".join(short), "".join(word[0] for word in long)
    if len(long) > 1 and len(letters) <= len(long) + 1 and letters.startswith(initials):
        return True
    if len(short) == 1 and len(stem := letters.rstrip("y")) > 3 and stem != letters and long[0].startswith(stem[:4]):
        return True
    rest = iter(long)
    return all(any(word.startswith(part) for word in rest) for part in short)
