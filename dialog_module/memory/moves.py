"""What each act does to the memory, and the kind of each argument: a model's memory.toml.

An act does what is listed for its whole name or, failing that, all that is listed for its parts.
"""

from itertools import starmap
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.values import CLOCK
from dialog_module.errors import InputError
from dialog_module.flow.checks import mistake, require
from dialog_module.flow.toml import entry, loads
from dialog_module.languages import CODES
from dialog_module.units.labels import Labels, parts

Move = Literal[
    "propose", "state", "check", "accept", "reject", "affirm", "negate", "exclude",
    "book", "fail", "cancel", "reason", "open", "close", "ask", "aside",
]  # fmt: skip
MOVES: tuple[Move, ...] = get_args(Move)

_PURPOSES = {
    "propose": "offers its values",
    "state": "states values: a client's wishes, or details of an agent's offer",
    "check": "reads values back, or asks for a yes to what stands",
    "accept": "agrees to what another speaker put forward",
    "reject": "turns down the values that it names, or else the open proposal",
    "affirm": "says yes: it accepts, unless it answers some other question",
    "negate": "says no: it rejects, unless it answers some other question",
    "exclude": "turns down only the values that it names",
    "book": "says that what stands has been booked",
    "fail": "says that it cannot be had",
    "cancel": "withdraws a whole matter",
    "reason": "names values only to explain",
    "open": "starts a new matter",
    "close": "takes leave, and agrees to a proposal whose day or time it repeats",
    "ask": "asks a question",
    "aside": "does not answer a question",
}


class Moves(Struct, frozen=True):
    """`ends` maps the argument that ends a range to the one that starts it. `topics` are concepts that name matters."""

    acts: dict[Move, tuple[str, ...]]
    kinds: dict[str, Kind] = {}
    ends: dict[str, str] = {}
    hours: tuple[str, str] | None = None
    languages: tuple[str, ...] = ("en", "de")
    topics: tuple[str, ...] = ()
    version: Literal[1, 2] = 1

    def of(self, act: str) -> frozenset[Move]:
        whole = frozenset(move for move, acts in self.acts.items() if act in acts)
        return whole or frozenset(move for move, acts in self.acts.items() if not set(acts).isdisjoint(parts(act)))


def known_acts(labels: Labels) -> set[str]:
    """The model's acts and their parts."""
    return {*labels.acts, *(part for act in labels.acts for part in parts(act))}


def parse_moves(text: str, origin: str, labels: Labels) -> Moves:
    table = loads(text, origin)
    try:
        _check_choices(table)
        moves = msgspec.convert(table, Moves)
        _check(moves, known_acts(labels))
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{origin}: {error}") from None
    if moves.version == 1:  # where `cancel` meant a failure
        acts = moves.acts | {"fail": (*moves.acts.get("fail", ()), *moves.acts.get("cancel", ())), "cancel": ()}
        return replace(moves, acts=acts, version=2)
    return moves


def _check_choices(table: dict[str, object]) -> None:
    """Names the entry and the choices, which the conversion's own message would not."""
    for name in table:
        require([], "key", name, Moves.__struct_fields__)
    acts, kinds = table.get("acts"), table.get("kinds")
    for move, listed in acts.items() if isinstance(acts, dict) else ():
        require(["acts"], "move", move, MOVES)
        if not isinstance(listed, list):
            raise mistake(["acts", move], 'expected a list of acts, such as ["offer"]')
    for name, kind in kinds.items() if isinstance(kinds, dict) else ():
        require(["kinds", name], "kind", str(kind), get_args(Kind))


def _check(moves: Moves, known: set[str]) -> None:
    for move, acts in moves.acts.items():
        for act in acts:
            require(["acts", move], "act", act, known)
    for code in moves.languages:
        require(["languages"], "language", code, CODES)
    for end, start in moves.ends.items():
        if end == start or {moves.kinds.get(end), moves.kinds.get(start)} not in ({"date"}, {"time"}):
            raise mistake(["ends", end], "a range needs two arguments that [kinds] lists as dates, or as times")
    if moves.hours and not all(map(CLOCK.fullmatch, moves.hours)):
        raise mistake(["hours"], 'expected two times of day, such as ["08:00", "19:00"]')


def format_moves(moves: Moves) -> str:
    lines = ["# What the dialogue memory makes of this model's acts and arguments. Edit it freely.", "version = 2", ""]
    lines += [f"# Any of: {', '.join(CODES)}.", entry("languages", moves.languages), ""]
    lines.append('# "Half past four" is read as the time that lies within these hours, if only one does.')
    lines.append(entry("hours", moves.hours) if moves.hours else '# hours = ["08:00", "19:00"]')
    lines += ["", "# The concepts that name a matter, such as a flight or a hotel.", entry("topics", moves.topics)]
    lines += ["", "# A compound act, such as a+b, does what its parts do, unless it is listed itself.", "[acts]"]
    for move in MOVES:
        lines += [f"# {_PURPOSES[move]}", entry(move, moves.acts.get(move, ()))]
    lines += ["", f"# One of: {', '.join(get_args(Kind))}.", "[kinds]", *starmap(entry, moves.kinds.items())]
    lines += ["", "# The argument that ends a range of days or times, and the one that starts it.", "[ends]"]
    return "\n".join([*lines, *starmap(entry, moves.ends.items()), ""])
