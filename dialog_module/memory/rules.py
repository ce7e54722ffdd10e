"""Plays one unit's moves on the memory. A compound act first answers what came before, and then proposes."""

from msgspec import Struct

from dialog_module.memory import bookings, negotiation
from dialog_module.memory.moves import Move
from dialog_module.memory.state import WHEN, Memory, Offer, among, has
from dialog_module.units.unit import Cues

PUTS_FORWARD: frozenset[Move] = frozenset(("propose", "state", "check"))


class Turn(Struct, gc=False):
    """One unit as the rules see it. `ruled_out` are its negated values, and `said` the others."""

    moves: frozenset[Move]
    speaker: str
    said: Offer
    ruled_out: Offer
    cues: Cues
    topic: str


def play(memory: Memory, turn: Turn) -> None:
    moves, speaker = turn.moves, turn.speaker
    if not moves.isdisjoint(("affirm", "negate")):
        turn.moves = moves = moves | _answer(memory, turn)
    if memory.objector == speaker and speaker and "accept" in moves and memory.earlier:
        memory.table, memory.proposer = memory.earlier[0], ""
    memory.objector = None
    if "cancel" in moves:
        bookings.cancel(memory, turn.topic, turn.ruled_out | turn.said)
        return
    _respond(memory, turn)
    _put_forward(memory, turn)
    if "book" in moves:
        bookings.book(memory, speaker, turn.said)
    _follow_questions(memory, turn)


def _answer(memory: Memory, turn: Turn) -> set[Move]:
    """A yes or a no answers the question that was asked last, which may have nothing to do with the proposal."""
    question = memory.question if memory.asker != turn.speaker or not turn.speaker else ""
    if question == "other" and not turn.said:
        return set()
    if "affirm" in turn.moves:
        return {"accept"}
    if question == "check":
        return {"fail"} if memory.recent or not memory.booked else set()
    return set() if memory.booked or memory.answered or not memory.table else {"reject"}


def _respond(memory: Memory, turn: Turn) -> None:
    moves, speaker, said = turn.moves, turn.speaker, turn.said
    if "fail" in moves:
        _fail(memory, turn)
    elif "reject" in moves or "exclude" in moves:
        _turn_down(memory, turn)
    else:
        if turn.ruled_out:
            negotiation.exclude(memory, turn.ruled_out)
        picked = negotiation.pick(memory, speaker, turn.cues.choice) if turn.cues.choice else {}
        if "accept" in moves:
            _agree(memory, turn, picked)
        elif "close" in moves:
            _close(memory, turn)
        elif picked and not moves.isdisjoint(PUTS_FORWARD) and "ask" not in moves:
            turn.said = picked | said
        elif memory.recent and _moves_on(memory, turn):
            memory.recent = ()


def _moves_on(memory: Memory, turn: Turn) -> bool:
    """Whether it is now too late to take back what was just agreed with a bare no."""
    if turn.speaker == memory.closer:
        return "propose" in turn.moves or "open" in turn.moves or (memory.booked and "ask" in turn.moves)
    return not turn.moves.isdisjoint(("propose", "state", "open", "ask"))


def _agree(memory: Memory, turn: Turn, picked: Offer) -> None:
    proposes = "propose" in turn.moves
    named = picked | ({} if proposes or "reason" in turn.moves else turn.said)
    if turn.speaker != memory.closer and not named and not memory.booked:
        memory.recent = ()
    if named:
        negotiation.accept_named(memory, turn.speaker, named)
    elif memory.table:
        negotiation.accept(memory, turn.speaker, turn.said)


def _close(memory: Memory, turn: Turn) -> None:
    """ "See you at four" agrees to a proposal that the other side has heard and not opposed."""
    if any(v[0].kind in WHEN and among(v, memory.table.get(name, ())) for name, v in turn.said.items()):
        if memory.proposer is not None and (memory.answered or memory.proposer != turn.speaker):
            bookings.read_back(memory, "", turn.said)
            negotiation.accept(memory, "", {})


def _fail(memory: Memory, turn: Turn) -> None:
    named = turn.ruled_out or ({} if not turn.moves.isdisjoint(PUTS_FORWARD) else turn.said)
    if "cancel" in turn.moves or memory.client is not None:
        bookings.fail(memory)
    elif not turn.moves.isdisjoint(PUTS_FORWARD):  # "not at ten, but at eleven" offers the rest again
        memory.table = negotiation.retract(memory) | memory.table
    else:
        negotiation.retract(memory)
    if when := {name: values for name, values in named.items() if values[0].kind in WHEN}:
        negotiation.exclude(memory, when)


def _turn_down(memory: Memory, turn: Turn) -> None:
    moves, speaker = turn.moves, turn.speaker
    if "state" in moves:  # "seven is too late" states no wish for seven
        offered = {n: v for n, v in turn.said.items() if v[0].kind == "time" and among(v, memory.table.get(n, ()))}
        turn.said = {name: values for name, values in turn.said.items() if name not in offered}
    named = turn.ruled_out or ({} if "reason" in moves or not moves.isdisjoint(PUTS_FORWARD) else turn.said)
    known = bool(named) and negotiation.exclude(memory, named)
    if "propose" in moves or _corrects(turn):  # a counter-proposal turns down only what it replaces
        memory.recent, memory.proposer = (), None
    elif known or "reject" not in moves:
        return
    elif speaker and memory.proposer == speaker and not memory.answered and not named and not memory.recent:
        memory.proposer = None  # "Friday at ten. No, wait." leaves the rest for the correction that follows
    elif memory.table and not (memory.recent and memory.client is not None):
        negotiation.reject(memory, speaker)
        memory.objector = speaker if named else None
    elif memory.client is not None:
        bookings.fail(memory)
    elif not turn.said and not turn.ruled_out:
        negotiation.retract(memory)


def _corrects(turn: Turn) -> bool:
    """ "Not Thursday but Friday" proposes Friday, whatever its act."""
    return has(turn.said, *WHEN) and (turn.cues.change or bool(turn.ruled_out)) and "reason" not in turn.moves


def _put_forward(memory: Memory, turn: Turn) -> None:
    moves, speaker, said = turn.moves, turn.speaker, turn.said
    if "open" in moves and "state" in moves and memory.client is None:
        memory.client = speaker
    if not moves.isdisjoint(("open", "propose")):
        memory.cancelling = False
    if not said:
        if moves <= PUTS_FORWARD and moves and memory.proposer is None:  # it changes something that has no value
            memory.proposer, memory.answered = speaker, False
    elif "check" in moves:
        bookings.read_back(memory, speaker, said)
    elif "propose" in moves or ("reject" in moves and "state" not in moves and _corrects(turn)):
        negotiation.propose(memory, speaker, said)
    elif "state" in moves:
        bookings.state(memory, speaker, said)


def _follow_questions(memory: Memory, turn: Turn) -> None:
    moves, speaker = turn.moves, turn.speaker
    if speaker != memory.proposer and memory.table and "aside" not in moves:
        memory.answered = True
    if "check" in moves:
        memory.question, memory.asker = "check", speaker
    elif "ask" in moves:
        about_offer = memory.table and memory.proposer == speaker and not memory.answered
        memory.question, memory.asker = "" if about_offer else "other", speaker
    elif "aside" not in moves and (speaker != memory.asker or "propose" in moves):
        memory.question = ""
