"""What a session remembers, and the small steps that all the rules share.

A function in this folder changes only the `Memory` that it is given, which the tracker has just copied. The tables
inside are shared between copies, so they are replaced and never changed. Journals and snapshots store these structs by
position, so a new field goes at the end, with a default.
"""

from typing import Literal

from msgspec import Struct

from dialog_module.arguments.normal.meaning import compatible
from dialog_module.memory.moves import Move

MAX_NAMES = 64
MAX_OFFERS = 6

Question = Literal["", "check", "summary", "opening", "other"]


class Mention(Struct, frozen=True, gc=False, array_like=True):
    """A value that someone named. `shown` is its normal value, else as spoken; `key` and `form` are its meaning's.

    `echoed` says that a second speaker has put it forward too. A `wish` is what a client asks for: nobody has offered
    it or read it back yet.
    """

    value: str
    shown: str
    key: str
    form: str
    kind: str
    speaker: str
    unit: int
    echoed: bool = False
    wish: bool = False


Values = tuple[Mention, ...]  # several values of one argument are a choice
Offer = dict[str, Values]


class Matter(Struct, frozen=True, gc=False, array_like=True):
    """One thing that a dialogue has dealt with, such as a flight or a hotel."""

    topic: str
    agreed: Offer
    booked: bool = False


class LastNamed(Struct, frozen=True, gc=False, array_like=True):
    """The names of the latest unit's values, in the order spoken, and how its speaker put them forward.

    The last `value` may still go on. If they were `read_back`, the other side may correct them too.
    """

    speaker: str
    names: tuple[str, ...]
    value: str
    moves: tuple[Move, ...]
    read_back: bool
    hesitated: bool


class Asked(Struct, frozen=True, gc=False, array_like=True):
    """A question for a `kind` of value, or for something "other" than what is being agreed."""

    speaker: str
    kind: str


class Memory(Struct, gc=False, array_like=True):
    """One session's memory. Once the tracker has returned it, it never changes."""

    table: Offer = {}  # the open proposal
    proposer: str | None = None  # who awaits an answer to it, if anyone does
    agreed: Offer = {}  # the latest value of each name, over all matters
    earlier: tuple[Offer, ...] = ()  # offers that were turned down or replaced, latest first
    spared: Offer = {}  # what fell with its offer, but was not itself turned down
    recent: tuple[str, ...] = ()  # the names that `closer` has just agreed to
    closer: str = ""
    current: tuple[str, ...] = ()  # the names agreed in the present matter
    dates: tuple[str, ...] = ()  # the anchors of those said, latest first
    times: tuple[str, ...] = ()
    objector: str | None = None  # has just objected by naming some other value, and may yet accept in the same breath
    matters: tuple[Matter, ...] = ()  # those before the present one
    topic: str = ""
    booked: bool = False
    client: str | None = None  # the speaker who wants something of the others
    question: Question = ""  # what `asker` wants an answer to, if not the open proposal
    asker: str = ""
    answered: bool = False  # someone else has spoken since the proposal
    cancelling: bool = False  # what is done next is a cancellation, and no booking
    last_named: LastNamed | None = None  # what a bare correction would replace
    asked: Asked | None = None


def among(values: Values, held: Values) -> bool:
    for one in values:
        for other in held:
            if compatible(one, other):
                return True
    return False


def has(offer: Offer, *kinds: str) -> bool:
    return any(values[0].kind in kinds for values in offer.values())


def shelve(memory: Memory, offer: Offer) -> None:
    if offer:
        memory.earlier = (offer, *memory.earlier[: MAX_OFFERS - 1])


def bounded(offer: Offer) -> Offer:
    return offer if len(offer) <= MAX_NAMES else dict(list(offer.items())[-MAX_NAMES:])


def settle(memory: Memory, taken: Offer, speaker: str) -> None:
    """Moves values from the table into the agreement."""
    memory.table = {name: values for name, values in memory.table.items() if name not in taken}
    memory.agreed = bounded(memory.agreed | taken)
    memory.recent, memory.closer = tuple(taken), speaker
    memory.current = tuple([name for name in memory.agreed if name in taken or name in memory.current])
