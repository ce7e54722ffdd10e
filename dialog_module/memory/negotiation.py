"""What proposing, accepting and rejecting do to a session's memory.

A function here changes only the `Memory` that it is given, which the tracker has just copied. The tables inside are
shared between copies, so they are replaced and never changed. Nobody agrees with themselves.
"""

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.memory.moves import Move

MAX_NAMES = 64
MAX_OFFERS = 6
_PROPOSE = frozenset(("propose",))


class Mention(Struct, frozen=True, gc=False, array_like=True):
    """A value that someone named. `shown` is its normal value, else as spoken; `key` and `scale` are its reading's.

    `echoed` says that a second speaker has put it forward too.
    """

    value: str
    shown: str
    key: str
    scale: str
    kind: str
    speaker: str
    unit: int
    echoed: bool = False


Offer = dict[str, tuple[Mention, ...]]  # several values of one argument are a choice


class Memory(Struct, gc=False, array_like=True):
    """One session's memory. Once the tracker has returned it, it never changes.

    `table` is the open proposal, which awaits an answer to `proposer` unless that is None. `earlier` are the offers
    that were turned down or replaced, latest first. `spared` is a day that fell with its offer, but was not itself
    turned down. `recent` are the arguments that `closer` has just agreed to, and `current` all that were agreed in the
    present matter. `dates` and `times` are the anchors of those said, latest first. `objector` has just turned the
    proposal down by naming some other value ("I am away on the 14th"), and may yet accept it in the same breath.
    """

    table: Offer = {}
    proposer: str | None = None
    agreed: Offer = {}
    earlier: tuple[Offer, ...] = ()
    spared: Offer = {}
    recent: tuple[str, ...] = ()
    closer: str = ""
    current: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    objector: str | None = None


def play(memory: Memory, moves: frozenset[Move], speaker: str, said: Offer) -> None:
    """A compound act first answers what came before, and then proposes."""
    proposes = "propose" in moves
    named = {} if proposes or "reason" in moves else said
    if memory.objector == speaker and speaker and "accept" in moves:
        memory.table, memory.proposer = memory.earlier[0], ""
    memory.objector = None
    if "cancel" in moves:
        undone = _cancel(memory)
        if proposes:  # "not at ten, but at eleven" offers the rest again
            memory.table = undone | memory.table
    if "reject" in moves or "exclude" in moves:
        _turn_down(memory, moves, speaker, said, named)
    elif "accept" in moves:
        _agree(memory, speaker, said if proposes else {}, named)
    elif memory.recent and (proposes or "open" in moves or ("ask" in moves and speaker != memory.closer)):
        memory.recent = ()
    if "open" in moves:
        memory.current = ()
    if proposes and said:
        _propose(memory, speaker, said)
    elif moves == _PROPOSE and memory.proposer is None:  # it changes something that has no value, and the rest stands
        memory.proposer = speaker


def _agree(memory: Memory, speaker: str, changed: Offer, named: Offer) -> None:
    if speaker != memory.closer and not named:
        memory.recent = ()
    if named:
        _accept_named(memory, speaker, named)
    elif memory.table:
        _accept(memory, speaker, changed)


def _turn_down(memory: Memory, moves: frozenset[Move], speaker: str, said: Offer, named: Offer) -> None:
    if "propose" in moves:  # a counter-proposal turns down only what it replaces
        memory.recent, memory.proposer = (), None
    elif not (named and _exclude(memory, named)) and "reject" in moves:
        if memory.table:
            _reject(memory, speaker)
            memory.objector = speaker if named else None
        elif not said:
            _cancel(memory)


def _propose(memory: Memory, speaker: str, said: Offer) -> None:
    """Puts values on the table. What they do not replace stays, so "no, Thursday" keeps the time."""
    before = memory.table
    table = {**before, **said}
    replaced = False
    for name, values in said.items():
        if held := before.get(name):
            if len(held) == len(values) == 1 and held[0].key == values[0].key:
                table[name] = held if held[0].speaker == speaker else (replace(held[0], echoed=True),)
                continue
            replaced = True
        elif name in memory.current and len(values) == 1 and memory.agreed[name][0].key == values[0].key:
            del table[name]
            continue
        if memory.earlier and values[0].kind == "date":
            table |= {n: v for n, v in _earlier(memory, name, values).items() if v[0].kind == "time" and n not in said}
    if memory.spared:
        if _has(said, "time") and not _has(table, "date"):
            table |= memory.spared
        memory.spared = {}
    if replaced:
        _shelve(memory, before)
    memory.table = _bounded(table)
    memory.proposer = speaker


def _accept(memory: Memory, speaker: str, changed: Offer) -> None:
    """Agrees to the open proposal, but for a choice that is still open and the arguments being `changed`."""
    if memory.proposer is None:
        return
    theirs = memory.proposer != speaker or not speaker
    taken = {
        name: values
        for name, values in memory.table.items()
        if len(values) == 1
        and (theirs or values[0].speaker != speaker or values[0].echoed)
        and (name not in changed or _among(changed[name], values))
    }
    if taken:
        memory.table = {name: values for name, values in memory.table.items() if name not in taken}
        memory.agreed = _bounded(memory.agreed | taken)
        memory.recent, memory.closer = tuple(taken), speaker
        memory.current = tuple([name for name in memory.agreed if name in taken or name in memory.current])


def _accept_named(memory: Memory, speaker: str, said: Offer) -> None:
    """Agrees to the offer that has these values, open or earlier. A value that nobody offered is a proposal."""
    for name, values in said.items():
        if _among(values, memory.table.get(name, ())):
            memory.table = _chosen(memory.table, name, values)
            memory.proposer = memory.table[name][0].speaker if memory.proposer is None else memory.proposer
        elif not _among(values, memory.agreed.get(name, ())) and (offer := _earlier(memory, name, values)):
            _shelve(memory, memory.table)
            memory.table, memory.proposer = offer, offer[name][0].speaker
    new = {name: values for name, values in said.items() if not _among(values, memory.table.get(name, ()))}
    if not any(name in memory.table and values[0].scale == memory.table[name][0].scale for name, values in new.items()):
        _accept(memory, speaker, {})  # a value that cannot be compared may be the open one in other words
    if new:
        _propose(memory, speaker, new)
    if not memory.recent:  # summing up invites a last objection
        memory.recent = tuple(name for name, values in said.items() if _among(values, memory.agreed.get(name, ())))
        memory.closer = speaker


def _reject(memory: Memory, speaker: str) -> None:
    """Turns down the open proposal. The speaker's own wishes stay, unless they are all that there is."""
    own = {name: v for name, v in memory.table.items() if v[0].speaker == speaker and not v[0].echoed}
    _shelve(memory, memory.table)
    if not _has({name: memory.agreed[name] for name in memory.current}, "date"):
        memory.spared = {name: v for name, v in memory.table.items() if v[0].kind == "date" and len(v) == 1}
    memory.table = own if len(own) < len(memory.table) else {}
    memory.proposer = None


def _exclude(memory: Memory, said: Offer) -> bool:
    """Turns down these values, open or agreed, and says whether anyone had offered one of them.

    A day takes its times with it, but an agreed day outlasts the rejection of a time proposed for it.
    """
    known = False
    for name, values in said.items():
        offered = _among(values, memory.table.get(name, ()))
        agreed = _among(values, memory.agreed.get(name, ()))
        known = known or offered or agreed or bool(_earlier(memory, name, values))
        if offered:
            memory.table = _without(memory, memory.table, name, values)
        elif agreed and not (values[0].kind == "date" and _has(said, "time") and _has(memory.table, "time")):
            _keep_agreed(memory, _without(memory, memory.agreed, name, values))
        memory.spared = {} if _among(values, memory.spared.get(name, ())) else memory.spared
    return known


def _cancel(memory: Memory) -> Offer:
    """Takes back what was just agreed, and returns it."""
    undone = {name: memory.agreed[name] for name in memory.recent if name in memory.agreed}
    _shelve(memory, undone)
    _keep_agreed(memory, {name: values for name, values in memory.agreed.items() if name not in undone})
    return undone


def _keep_agreed(memory: Memory, agreed: Offer) -> None:
    memory.agreed, memory.recent = agreed, ()
    memory.current = tuple(name for name in memory.current if name in agreed)


def _without(memory: Memory, offer: Offer, name: str, values: tuple[Mention, ...]) -> Offer:
    if left := tuple(held for held in offer[name] if not _among((held,), values)):
        _shelve(memory, offer)
        return _chosen(offer, name, left)
    day = values[0].kind == "date"
    _shelve(memory, offer if day else {name: offer[name]})
    return {n: held for n, held in offer.items() if n != name and not (day and held[0].kind == "time")}


def _chosen(offer: Offer, name: str, values: tuple[Mention, ...]) -> Offer:
    """Narrows a choice. Choices of one length go together: "Monday at ten or Tuesday at two"."""
    picked = [index for index, held in enumerate(offer[name]) if _among((held,), values)]
    size = len(offer[name])
    return {n: tuple(held[index] for index in picked) if len(held) == size else held for n, held in offer.items()}


def _earlier(memory: Memory, name: str, values: tuple[Mention, ...]) -> Offer:
    for offer in memory.earlier:
        if name in offer and _among(values, offer[name]):
            return _chosen(offer, name, values)
    return {}


def _among(values: tuple[Mention, ...], held: tuple[Mention, ...]) -> bool:
    return any(one.key == other.key for one in values for other in held)


def _has(offer: Offer, kind: str) -> bool:
    return any(values[0].kind == kind for values in offer.values())


def _shelve(memory: Memory, offer: Offer) -> None:
    if offer:
        memory.earlier = (offer, *memory.earlier[: MAX_OFFERS - 1])


def _bounded(offer: Offer) -> Offer:
    return offer if len(offer) <= MAX_NAMES else dict(list(offer.items())[-MAX_NAMES:])
