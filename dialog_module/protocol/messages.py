"""The messages that a node takes. These types are the validation, and the source of the JSON Schemas."""

import datetime
from typing import Annotated

from msgspec import Meta, Struct

from dialog_module.protocol import limits

Name = Annotated[str, Meta(max_length=limits.NAME_CHARACTERS)]
SessionId = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARACTERS)]
Text = Annotated[str, Meta(max_length=limits.TEXT_CHARACTERS)]
Number = Annotated[int, Meta(ge=0, le=2**53)]
Seconds = Annotated[float, Meta(ge=-1e12, le=1e12)]  # the bounds also keep NaN and infinity out
Weight = Annotated[float, Meta(ge=0, le=1e12)]
Id = Name | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Span = tuple[Number, Number]


class Part(Struct, frozen=True, omit_defaults=True, gc=False):
    """A value inside a message or an event."""


class Alternative(Part, frozen=True):
    """One of a recognizer's n best hypotheses. `p` need not be normalised."""

    text: Text
    p: Weight = 1.0


class Word(Part, frozen=True):
    text: Text
    start: Seconds | None = None
    end: Seconds | None = None
    p: Weight | None = None
    speaker: Name = ""


class Chunk(Part, frozen=True):
    """Marks speech as one piece of an utterance. `start` is where its audio begins, with any silence."""

    stream: Name = ""
    connection: Name = ""
    start: Seconds | None = None
    ends: bool = False


class Keyword(Part, frozen=True):
    text: Text
    weight: Weight = 1.0


class Argument(Part, frozen=True):
    """`span` counts code points in the unit's text, end exclusive. A `negated` value is one that is ruled out."""

    name: Name
    value: Text
    span: Span | None = None
    normal: Text | None = None
    negated: bool = False


Arguments = Annotated[tuple[Argument, ...], Meta(max_length=limits.ARGUMENTS)]


class Parse(Part, frozen=True):
    """One of a grammar's readings."""

    act: Name
    concept: Name = ""
    arguments: Arguments = ()
    p: Weight | None = None


class Envelope(Struct, frozen=True, omit_defaults=True, gc=False, kw_only=True, tag_field="type", tag=str.lower):
    """What every message may carry besides its content: the sender's numbering."""

    seq: Number | None = None
    sender: Name | None = None
    oldest: Number | None = None


class Speech(Envelope, frozen=True):
    """What a recognizer heard."""

    session: SessionId
    speaker: Name = ""
    text: Text | None = None
    final: bool = True
    id: Id | None = None
    segmented: bool = False
    alternatives: Annotated[tuple[Alternative, ...], Meta(max_length=limits.ALTERNATIVES)] = ()
    words: Annotated[tuple[Word, ...], Meta(max_length=limits.WORDS)] = ()
    start: Seconds | None = None
    end: Seconds | None = None
    parses: Annotated[tuple[Parse, ...], Meta(max_length=limits.ALTERNATIVES)] = ()
    keywords: Annotated[tuple[Text | Keyword, ...], Meta(max_length=limits.KEYWORDS)] | None = None
    act: Name | None = None
    concept: Name | None = None
    arguments: Arguments | None = None
    verbatim: bool = False
    restart: bool = False
    chunk: Chunk | None = None


class Open(Envelope, frozen=True):
    """Starts a session. `roles` maps its speakers' names to the model's roles."""

    session: SessionId
    model: Name | None = None
    owner: Name | None = None
    date: datetime.date | None = None
    timezone: Name | None = None
    roles: Annotated[dict[Name, Name], Meta(max_length=limits.SPEAKERS)] | None = None


class Close(Envelope, frozen=True):
    """Ends a session."""

    session: SessionId


class Correct(Envelope, frozen=True):
    """Says what the session's last unit really was."""

    session: SessionId
    act: Name
    concept: Name | None = None


class Refused(Envelope, frozen=True):
    """Stands in for a message that was not taken, so that it is answered and numbered in its place. It is never sent.

    Without a `cause` it gives no error, and without a `session` either it gives no answer at all.
    """

    session: str
    cause: str
    id: str | int | None = None


Message = Speech | Open | Close | Correct | Refused


def refused(message: Message, cause: str) -> Refused:
    own_id = getattr(message, "id", None)
    return Refused(message.session, cause, own_id, seq=message.seq, sender=message.sender, oldest=message.oldest)
