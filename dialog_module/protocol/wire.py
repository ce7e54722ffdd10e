"""Frames messages and events: a topic, and a msgpack map. Nothing else knows how they are spelled."""

import re
from collections.abc import Collection, Iterator
from typing import get_args
from urllib.parse import quote, unquote

import msgpack
import msgspec

from dialog_module.errors import ProtocolError
from dialog_module.protocol.events import Event, Mark
from dialog_module.protocol.messages import Close, Correct, Message, Open, Speech

VERSION = 1
INPUT_TOPIC = b"asr"
CACHED_BYTES = 1 << 23
UNREADABLE = (msgspec.MsgspecError, ValueError, TypeError, OverflowError, RecursionError)

KINDS = {kind: kind.__name__.lower() for kind in get_args(Event)}
_PREFIXES = {kind: f"{name}/".encode() for kind, name in KINDS.items()}

encode = msgspec.msgpack.Encoder().encode
decode_event = msgspec.msgpack.Decoder(Event).decode
decode_speech = msgspec.msgpack.Decoder(Speech).decode


class _Suffixes(dict[str, bytes]):
    """A cache that starts afresh at a size in bytes, since an id may take twelve times its length in a topic."""

    size = 0

    def __missing__(self, session: str) -> bytes:
        if self.size > CACHED_BYTES:
            self.clear()
            self.size = 0
        suffix = self[session] = quote(session, safe="").encode() + b"/"
        self.size += 2 * len(suffix) + 150
        return suffix


session_suffix = _Suffixes().__getitem__  # "a/b" gives b"a%2Fb/"


def prefixes(kinds: object) -> tuple[str, ...]:
    """What to subscribe to for an event type, or a union of them.

    >>> from dialog_module.protocol.events import Act, Next
    >>> prefixes(Act | Next)
    ('act/', 'next/')
    """
    return tuple(f"{KINDS[kind]}/" for kind in get_args(kinds) or [kinds])


def topic(kind: type[Event], session: str) -> bytes:
    return _PREFIXES[kind] + session_suffix(session)


def overlaps(prefix: bytes, kind: type[Event]) -> bool:
    """Whether a subscription gets any events of this type."""
    return _PREFIXES[kind].startswith(prefix[: len(_PREFIXES[kind])])


def topics(events: list[Event]) -> list[bytes]:
    return [_PREFIXES[type(event)] + session_suffix(event.session) for event in events]


def session_named(name: bytes, kind: type[Event]) -> str | None:
    """The session of a whole topic.

    >>> from dialog_module.protocol.events import Hint
    >>> session_named(b"hint/a%2Fb/", Hint), session_named(b"hint/a", Hint)
    ('a/b', None)
    """
    session = unquote(name.removeprefix(_PREFIXES[kind])[:-1].decode(errors="replace"))
    return session if topic(kind, session) == name else None


def sessions_under(prefix: bytes, kind: type[Event], sessions: Collection[str]) -> Iterator[list[str]]:
    """The sessions whose events of this kind a subscription gets, a few at a time, so that speech can come between."""
    if (session := session_named(prefix, kind)) is not None:
        yield [session] if session in sessions else []
        return
    names = list(sessions)
    for start in range(0, len(names), 50):
        yield [name for name in names[start : start + 50] if topic(kind, name).startswith(prefix)]


MARK_TOPIC = topic(Mark, "")


def missed_topic(after: int, through: int) -> bytes:
    """Subscribing to it asks for these batches."""
    return topic(Mark, f"{after}-{through}")


def missed_batches(name: bytes) -> tuple[str, int, int] | None:
    """
    >>> missed_batches(missed_topic(3, 5)), missed_batches(MARK_TOPIC)
    (('3-5', 3, 5), None)
    """
    found = re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", session_named(name, Mark) or "")
    return (found[0], int(found[1]), int(found[2])) if found else None


def unpack(body: bytes) -> object:
    """A body that has no type here. It is walked first, since room is made for as many items as an array claims."""
    unpacker = msgpack.Unpacker(read_size=len(body) or 1)
    unpacker.feed(body)
    try:
        unpacker.skip()
    except msgpack.OutOfData:
        raise ValueError("it is cut short") from None
    except msgpack.StackError:
        raise RecursionError from None
    return msgpack.unpackb(body, strict_map_key=False)


def has_content(speech: Speech) -> bool:
    return speech.text is not None or speech.keywords is not None or bool(speech.alternatives or speech.words)


def to_message(fields: dict[str, object]) -> Message:
    """Validate a map of our own protocol. Nil counts as absent, and a number may serve as a name."""
    given = {"type": "speech"} | {key: value for key, value in fields.items() if value is not None}
    for key in ("session", "speaker", "owner"):
        if type(given.get(key)) is int:
            given[key] = str(given[key])
    try:
        message: Message = msgspec.convert(given, Speech | Open | Close | Correct)
    except UNREADABLE as error:
        raise ProtocolError(str(error)) from None
    if isinstance(message, Speech) and not has_content(message):
        raise ProtocolError("speech needs `text`, `keywords`, `alternatives` or `words`")
    return message
