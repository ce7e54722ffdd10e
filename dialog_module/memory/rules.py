"""Plays one unit's moves on the memory. A compound act first answers what came before, and then proposes."""

from datetime import date

from msgspec import Struct

from dialog_module.arguments.normal.meaning import WHEN
from dialog_module.memory import bookings, negotiation
from dialog_module.memory.moves import Move
from dialog_module.memory.state import Memory, Offer, among, has
from dialog_module.units.unit import Cues

PUTS_FORWARD: frozenset[Move] = frozenset(("propose", "state", "check"))


class Contribution(Struct, gc=False):
    """One unit as the rules see it. `ruled_out` are its negated values, and `said` the others."""

    moves: frozenset[Move]
    speaker: str
    cues: Cues
    topic: str
    today: date | None
    number: int = 0
    said: Offer = {}
    ruled_out: Offer = {}


def play(memory: Memory, heard: Contribution) -> None:
    moves, speaker = heard.moves, heard.speaker
    if heard.said and _tells_opening_hours(memory, heard):
        heard.said = {name: values for name, values in heard.said.items() if values[0].kind not in WHEN}
    if not moves.isdisjoint(("affirm", "negate")):
        heard.moves = moves = moves | _answer(memory, heard)
    if memory.objector == speaker and speaker and "accept" in moves and memory.earlier:
        memory.table, memory.proposer = memory.earlier[0], ""
    memory.objector = None
    if "cancel" in moves:
        bookings.cancel(memory, heard.topic, heard.ruled_out | heard.said)
        return
    _respond(memory, heard)
    _put_forward(memory, heard)
    if "book" in moves or _grants_change(memory, heard):
        _report_success(memory, heard)
    _follow_questions(memory, heard)


def _grants_change(memory: Memory, heard: Contribution) -> bool:
    """A client's change to a booking needs no more than "no problem"."""
    if heard.cues.remark != "consent" or not memory.booked or memory.answered or heard.moves != {"aside"}:
        return False
    changes = [values for name, values in memory.table.items() if name in memory.current]
    return memory.proposer == memory.client != heard.speaker and [*map(len, changes)] in ([1], [1, 1])


def _tells_opening_hours(memory: Memory, heard: Contribution) -> bool:
    asked = memory.question == "opening" and memory.asker != heard.speaker and heard.moves == {"state"}
    return asked or (heard.cues.remark == "opening" and "book" not in heard.moves)


def _answer(memory: Memory, heard: Contribution) -> set[Move]:
    """A yes or a no answers the question that was asked last, which may have nothing to do with the proposal."""
    question = memory.question if memory.asker != heard.speaker or not heard.speaker else ""
    if question in ("opening", "other") and not heard.said:
        return set()
    if "affirm" in heard.moves:
        return {"accept"}
    if question == "check":
        return {"fail"} if memory.recent or not memory.booked else set()
    return set() if memory.booked or not memory.table else {"reject"}


def _respond(memory: Memory, heard: Contribution) -> None:
    moves, said = heard.moves, heard.said
    if "fail" in moves:
        _fail(memory, heard)
    elif "reject" in moves or "exclude" in moves:
        _turn_down(memory, heard)
    else:
        if heard.ruled_out:
            negotiation.exclude(memory, heard.ruled_out)
        picked = _picked(memory, heard) if heard.cues.choice else {}
        if "accept" in moves:
            _agree(memory, heard, picked)
        elif "close" in moves:
            _close(memory, heard)
        elif not moves.isdisjoint(PUTS_FORWARD) and "ask" not in moves and (picked or said):
            _choose(memory, heard, picked)
        elif memory.recent and _moves_on(memory, heard):
            memory.recent = ()


def _picked(memory: Memory, heard: Contribution) -> Offer:
    """ "The first" picks an offer, unless it is a day that was offered or is being proposed."""
    days = {name: values for name, values in heard.said.items() if values[0].kind == "date"}
    ordinals = days if heard.cues.choice.isdecimal() else {}
    ordinals = {name: values for name, values in ordinals.items() if values[0].key[-2:] == heard.cues.choice.zfill(2)}
    if ordinals and ("accept" not in heard.moves or any(among(v, memory.table.get(n, ())) for n, v in days.items())):
        return {}
    if picked := negotiation.pick(memory, heard.speaker, heard.cues.choice):
        heard.said = {name: values for name, values in heard.said.items() if name not in ordinals}
    return picked


def _choose(memory: Memory, heard: Contribution, picked: Offer) -> None:
    """Who names one of the days or times that another speaker has offered, and nothing new, takes it."""
    said = heard.said = picked | heard.said
    offered = {name: memory.table.get(name, ()) for name in said}
    chooses = any(
        len(held) > 1 and held[0].kind in WHEN and held[0].speaker != heard.speaker and not held[0].wish
        for held in offered.values()
    )
    if chooses and all(len(values) == 1 and among(values, offered[name]) for name, values in said.items()):
        negotiation.accept_named(memory, heard.speaker, said)
        heard.said = {}
    elif memory.recent and not picked and _moves_on(memory, heard):
        memory.recent = ()


def _moves_on(memory: Memory, heard: Contribution) -> bool:
    """Whether it is now too late to take back what was just agreed with a bare no."""
    if heard.speaker == memory.closer:
        return "propose" in heard.moves or "open" in heard.moves or (memory.booked and "ask" in heard.moves)
    return not heard.moves.isdisjoint(("propose", "state", "open", "ask"))


def _agree(memory: Memory, heard: Contribution, picked: Offer) -> None:
    proposes = "propose" in heard.moves
    named = picked | ({} if proposes or "reason" in heard.moves else heard.said)
    if heard.speaker != memory.closer and not named and not memory.booked and memory.client is not None:
        memory.recent = ()
    if named:
        negotiation.accept_named(memory, heard.speaker, named)
    elif memory.table:
        negotiation.accept(memory, heard.speaker, heard.said)


def _close(memory: Memory, heard: Contribution) -> None:
    """ "See you at four" agrees to a proposal that the other side has heard, and any goodbye to their summing-up."""
    theirs = memory.proposer not in (None, heard.speaker)
    if heard.cues.remark == "parting" and not heard.said:
        heard.said = {name: values for name, values in memory.table.items() if values[0].kind in WHEN}
    repeats = any(v[0].kind in WHEN and among(v, memory.table.get(name, ())) for name, v in heard.said.items())
    if repeats and (theirs or (memory.answered and memory.proposer is not None)):
        bookings.read_back(memory, "", heard.said)
        negotiation.accept(memory, "", {})
    elif theirs and memory.question == "summary":
        negotiation.accept(memory, heard.speaker, {})


def _fail(memory: Memory, heard: Contribution) -> None:
    named = heard.ruled_out or ({} if not heard.moves.isdisjoint(PUTS_FORWARD) else heard.said)
    if memory.client is not None:
        bookings.fail(memory, "negate" in heard.moves and bool(memory.table))
    elif not heard.moves.isdisjoint(PUTS_FORWARD):  # "not at ten, but at eleven" offers the rest again
        memory.table = negotiation.retract(memory) | memory.table
    else:
        negotiation.retract(memory)
    if when := {name: values for name, values in named.items() if values[0].kind in WHEN}:
        negotiation.exclude(memory, when)


def _turn_down(memory: Memory, heard: Contribution) -> None:
    moves, speaker = heard.moves, heard.speaker
    if "state" in moves:  # "seven is too late" states no wish for seven
        offered = {n: v for n, v in heard.said.items() if v[0].kind == "time" and among(v, memory.table.get(n, ()))}
        heard.said = {name: values for name, values in heard.said.items() if name not in offered}
    named = heard.ruled_out or ({} if "reason" in moves or not moves.isdisjoint(PUTS_FORWARD) else heard.said)
    known = bool(named) and negotiation.exclude(memory, named)
    if "propose" in moves or _corrects(heard):  # a counter-proposal turns down only what it replaces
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
    elif not heard.said and not heard.ruled_out:
        negotiation.retract(memory)


def _corrects(heard: Contribution) -> bool:
    """ "Not Thursday but Friday" proposes Friday, whatever its act."""
    return has(heard.said, *WHEN) and (heard.cues.change or bool(heard.ruled_out)) and "reason" not in heard.moves


def _put_forward(memory: Memory, heard: Contribution) -> None:
    moves, speaker, said = heard.moves, heard.speaker, heard.said
    if "open" in moves and "state" in moves and memory.client is None:
        memory.client = speaker
    if not moves.isdisjoint(("open", "propose")):
        memory.cancelling = False
    if not said:
        if moves <= PUTS_FORWARD and moves and memory.proposer is None:  # it changes something that has no value
            memory.proposer, memory.answered = speaker, False
    elif "check" in moves:
        bookings.read_back(memory, speaker, said)
    elif "propose" in moves or (not moves.isdisjoint(("reject", "fail")) and "state" not in moves and _corrects(heard)):
        negotiation.propose(memory, speaker, said)
    elif "state" in moves:
        bookings.state(memory, speaker, said)


def _report_success(memory: Memory, heard: Contribution) -> None:
    """What was done may be a cancellation, whether or not the request for it was caught, or only a message."""
    if heard.cues.remark == "cancelled" and not memory.cancelling:
        bookings.cancel(memory, heard.topic, heard.said)
    if heard.cues.remark != "sent" or memory.booked:
        bookings.book(memory, heard.speaker, heard.said)


def _follow_questions(memory: Memory, heard: Contribution) -> None:
    moves, speaker = heard.moves, heard.speaker
    if speaker != memory.proposer and memory.table:
        memory.answered = True
    if "check" in moves:
        memory.question, memory.asker = "check", speaker
    elif "ask" in moves:
        about_offer = memory.table and memory.proposer == speaker and not memory.answered
        memory.question = "opening" if heard.cues.remark == "opening" else "" if about_offer else "other"
        memory.asker = speaker
    elif moves == {"accept"} and heard.said and memory.client is None:
        memory.question, memory.asker = "summary", speaker
    elif "aside" not in moves and (speaker != memory.asker or "propose" in moves):
        memory.question = ""
