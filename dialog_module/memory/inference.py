"""Infers a model's memory.toml from its corpus.

Names say what an act or an argument usually means. The corpus overrules them where it has enough to say.
"""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence

from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.values import CLOCK, parse
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.languages import detect
from dialog_module.memory import names
from dialog_module.memory.moves import MOVES, Move, Moves
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels, parts

ENOUGH = 5
ENOUGH_TIMES = 10
LOOKAHEAD = 8
SAMPLED_VALUES = 300
_ANY_DAY = datetime.date(2000, 1, 1)
_BY_VALUE: tuple[Kind, ...] = ("date", "time", "duration", "price")


def infer_moves(train: Sequence[Dialogue], labels: Labels) -> Moves:
    named = {part: set(names.moves_of(part)) for act in labels.acts for part in parts(act)}
    counts = _count(train, named)
    known = {frozenset(moves) for moves in named.values()}
    moves = {part: _moves(part, named[part], counts[part], known) for part in sorted(named)}
    arguments: defaultdict[str, list[Argument]] = defaultdict(list)
    for dialogue in train:
        for unit in dialogue.units:
            for argument in unit.arguments or ():
                arguments[argument.name].append(argument)
    kinds = {name: _kind(name, arguments[name]) for name in sorted(arguments)}
    times = [argument for name, kind in kinds.items() if kind == "time" for argument in arguments[name]]
    acts = {move: tuple(part for part in moves if move in moves[part]) for move in MOVES}
    units = [unit for dialogue in train for unit in dialogue.units]
    return Moves(
        acts, kinds, _ends(kinds), _hours(times), detect(u.text for u in units), _topics(units, acts["open"]), 2
    )


def _count(train: Sequence[Dialogue], named: dict[str, set[Move]]) -> defaultdict[str, Counter[str]]:
    """What happens in and after each act, counted where it is not part of a compound."""
    answers = {part for part, moves in named.items() if moves & {"accept", "reject", "affirm", "negate"}}
    accepts = {part for part, moves in named.items() if moves & {"accept", "affirm"}}
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for dialogue in train:
        values = [_values(unit) for unit in dialogue.units]
        heard: set[tuple[str, str]] = set()
        for index, unit in enumerate(dialogue.units):
            new = values[index] - heard
            heard |= new
            if unit.act not in named:
                continue
            count = counts[unit.act]
            count["units"] += 1
            count["questions"] += unit.text.rstrip().endswith(("?", "？"))
            if not values[index]:
                continue
            ahead = range(index + 1, min(index + 1 + LOOKAHEAD, len(values)))
            others = [later for later in ahead if dialogue.units[later].speaker != unit.speaker]
            reply = parts(dialogue.units[others[0]].act or "") if others else []
            count["with values"] += 1
            count["answered"] += not answers.isdisjoint(reply)
            if new:
                count["with new values"] += 1
                count["taken up"] += not accepts.isdisjoint(reply) or any(new & values[later] for later in others)
    return counts


def _values(unit: Unit) -> set[tuple[str, str]]:
    return {(argument.name, argument.normal or argument.value.casefold()) for argument in unit.arguments or ()}


def _moves(act: str, named: set[Move], count: Counter[str], known: set[frozenset[Move]]) -> set[Move]:
    """`known` are the moves that the names of all acts suggest. Where one books, a client talks to an agent."""

    def mostly(event: str, among: str, share: float) -> bool:
        return count[among] >= ENOUGH and count[event] >= share * count[among]

    moves = set(named)
    if {"book"} in known:
        if names.reads_back(act):
            return {"check"}
        if moves <= {"ask", "negate", "affirm"} and (names.informs(act) or names.requests(act) or "negate" in moves):
            return moves | {"state"}
    # A "confirm" that reads values back and waits for a yes or a no proposes them; one that sums up accepts them.
    awaits_answer = mostly("answered", "with values", 0.7) or mostly("with new values", "with values", 0.7)
    if "accept" in moves and mostly("with values", "units", 0.8) and awaits_answer:
        return {"check"}
    if not moves and mostly("questions", "units", 0.6):
        moves.add("ask")
    if moves <= {"ask", "reject", "negate"} and not names.clarifies(act):
        informs = names.informs(act) and not moves
        taken_up = mostly("taken up", "with new values", 0.4 if informs else 0.6)
        if taken_up or (informs and {"propose"} not in known):
            moves.add("propose")
    return moves


def _kind(name: str, arguments: list[Argument]) -> Kind:
    """The kind that the name suggests, if the values bear it out; else one that the values leave no doubt about."""
    values = [argument.value for argument in arguments[:: len(arguments) // SAMPLED_VALUES + 1]]

    def fitting(kind: Kind, among: list[str]) -> int:
        return sum(parse(kind, value, _ANY_DAY) is not None for value in among)

    named = names.kind_of(name)
    if fitting(named, values) >= 0.4 * len(values):
        return named
    # A bare number fits every kind.
    telling = [value for value in values if not all(parse(kind, value) for kind in ("count", "price", "duration"))]
    telling = [value for value in telling if not value.replace(".", "", 1).isdecimal()]
    best = max(_BY_VALUE, key=lambda kind: fitting(kind, telling))
    if fitting(best, telling) >= 0.6 * len(values):
        return best
    return named if named != "count" and fitting(named, values) else "text"


def _ends(kinds: dict[str, Kind]) -> dict[str, str]:
    ends = {}
    for when in ("date", "time"):
        own = [name for name, kind in kinds.items() if kind == when]
        starts = [name for name in own if not names.ends_range(name)]
        ends |= {name: starts[0] for name in own if name not in starts and len(starts) == 1}
    return ends


def _topics(units: list[Unit], opening: tuple[str, ...]) -> tuple[str, ...]:
    """The concepts that units often have which open a matter and name no value."""
    opened = [unit for unit in units if not set(opening).isdisjoint(parts(unit.act or ""))]
    uses = Counter(part for unit in opened for part in parts(unit.concept))
    alone = Counter(unit.concept for unit in opened if not unit.arguments)
    return tuple(sorted(part for part in uses if alone[part] >= max(ENOUGH, 0.1 * uses[part])))


def _hours(arguments: list[Argument]) -> tuple[str, str] | None:
    """The hours in which all but the rarest of the corpus's certain times lie, with an hour to spare on each side."""
    times: list[str] = []
    for (value, normal), count in Counter((argument.value, argument.normal) for argument in arguments).items():
        if normal is None and (meaning := parse("time", value)):
            normal = meaning.normal
        times += [normal] * count if normal and CLOCK.fullmatch(normal) else []
    if len(times) < ENOUGH_TIMES:
        return None
    times.sort()
    rare = len(times) // 500
    first, last = max(int(times[rare][:2]) - 1, 0), min(int(times[-1 - rare][:2]) + 1, 23)
    return None if (first, last) == (0, 23) else (f"{first:02}:00", f"{last:02}:59")
