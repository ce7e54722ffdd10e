"""A unit as the models get it, and as a session keeps it."""

from typing import Literal

from msgspec import Struct

from dialog_module.protocol.events import Verdict
from dialog_module.protocol.messages import Argument, Parse, Span

UNKNOWN_ROLE = -1


class Observation(Struct, gc=False, array_like=True, omit_defaults=True):
    """The models' input, in training and live. The engine leaves `words` empty, for `analyse` to fill in.

    `role` indexes the model's roles. `same_speaker` says that the previous unit was this speaker's too.
    `hypotheses` are the recognizer's n best as words, with weights that sum to one; `words` is then the best.
    `given_act` and `given_concept` come from the sender. `spotted` words are a spotter's hits, not a sentence.
    A `partial` unit may not be over yet. `named` counts the words that are known to lie in arguments.
    `following` is how the utterance goes on.
    """

    text: str
    words: list[str]
    role: int = UNKNOWN_ROLE
    same_speaker: bool = False
    hypotheses: tuple[tuple[list[str], float], ...] = ()
    given_act: str | None = None
    given_concept: str | None = None
    spotted: bool = False
    parses: tuple[Parse, ...] = ()
    partial: bool = False
    named: int = 0
    following: str = ""


Remark = Literal["", "opening", "passing", "parting", "cancelled", "sent", "retraction", "hesitation", "consent"]
Marker = Literal["", "padding", "weak", "firm"]


class BareValue(Struct, frozen=True, gc=False, array_like=True):
    """A unit's only content, which can be read as any of `kinds`. `number` is the one that it starts with, or -1.

    A firm `marker` announces a correction: "no wait, five". After a weak one it may be an addition: "sorry, for five".
    It is empty only if no word comes before the value. A number that may change a value of some turns ago has `near`,
    the number to look for: its own in "make it three", and the old one in "three, not two".
    """

    value: str
    span: Span
    kinds: tuple[str, ...]
    marker: Marker
    number: int
    near: int = -1


class Cues(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """What a unit's words tell the memory, beside its arguments.

    `hours` names a part of the day or an occasion: "tomorrow morning", "dinner".
    `choice` picks among offers, by a number from 1 or as `last`, `earliest`, `latest` or `cheapest`. `change` says
    that the speaker is correcting something. Values that were `taken_back` are context for those that replace them.
    A `remark` tells opening hours, names a day or time in passing, reports that something was cancelled, or was sent
    and is no booking, or says "see you then", "scratch that", "oh no, sorry" or "no problem".
    `asks` is the kind of value that would answer it. `asides` are the starts of the values that are about other things.
    """

    hours: str = ""
    choice: str = ""
    change: bool = False
    taken_back: tuple[Argument, ...] = ()
    remark: Remark = ""
    bare: BareValue | None = None
    asks: str = ""
    asides: tuple[int, ...] = ()


NO_CUES = Cues()


class UnitRecord(Struct, frozen=True, gc=False, array_like=True):
    """What a session keeps of each unit. The plan and the memory's ledger are built from a list of these."""

    speaker: str
    act: str
    concept: str
    arguments: tuple[Argument, ...]
    state: str
    verdict: Verdict
    uncertain: bool
    cues: Cues = NO_CUES
