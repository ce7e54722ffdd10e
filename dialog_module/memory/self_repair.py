"""Lets speakers correct the values that they have just named, whatever act the correction is taken for."""

from collections.abc import Callable

from dialog_module.arguments.normal.meaning import Kind
from dialog_module.memory.moves import Move
from dialog_module.memory.rules import PUTS_FORWARD, Contribution
from dialog_module.memory.state import LastNamed, Memory, among
from dialog_module.protocol.messages import Argument

MAX_NAMED = 6
_MOVES_ON = frozenset(("ask", "book", "fail", "cancel", "open", "close"))
_LISTENS = frozenset(("aside", "accept", "affirm"))


def corrected(
    last: LastNamed, heard: Contribution, tagged: tuple[Argument, ...], kind_of: Callable[[str], Kind]
) -> Argument | None:
    """The unit's correction, under the name of the latest value of its kind. Any part of a read-back may be meant."""
    correction, own = heard.cues.correction, last.speaker == heard.speaker
    if correction is None or not (own or last.read_back):
        return None
    names = [name for name in last.names if kind_of(name) in correction.kinds]
    for argument in tagged:
        if argument.name in names:
            return argument
    if not names or (tagged and not correction.firm) or not (own or len(set(names)) == 1):
        return None
    return Argument(names[-1], correction.value, correction.span)


def moves_of_correction(memory: Memory, last: LastNamed, speaker: str) -> frozenset[Move]:
    if last.speaker == speaker:
        return frozenset(last.moves)
    return frozenset(("state",) if memory.client == speaker else ("propose",))


def last_named(memory: Memory, heard: Contribution, arguments: tuple[Argument, ...]) -> LastNamed | None:
    """Before the unit is played. Values stay open to correction through a "no" or an "okay", and no further."""
    names = [argument.name for argument in (*heard.cues.taken_back, *arguments) if not argument.negated]
    if names and (moves := heard.moves & PUTS_FORWARD):
        echoes = bool(heard.said) and memory.proposer != heard.speaker
        echoes &= all(among(values, memory.table.get(name, ())) for name, values in heard.said.items())
        return LastNamed(heard.speaker, tuple(names[-MAX_NAMED:]), tuple(sorted(moves)), echoes or "check" in moves)
    if arguments or not (last := memory.last_named):
        return None
    if last.speaker == heard.speaker or last.read_back:
        return last if heard.moves.isdisjoint(_MOVES_ON) else None
    return last if heard.moves and heard.moves <= _LISTENS else None
