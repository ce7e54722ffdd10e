"""Counts the bytes that sessions hold, and refuses speech past the limits.

The count is an estimate from the messages alone, so every replay refuses the same ones. What large messages leave
behind has a small share of its own: they cannot use up the room for ordinary speech.
"""

from collections.abc import Iterable

from dialog_module.engine.session import REACH, Session, Waiting
from dialog_module.engine.settings import Settings
from dialog_module.errors import ProtocolError
from dialog_module.protocol.messages import Message, Speech
from dialog_module.protocol.wire import encode

SESSION_BYTES, UNIT_BYTES, RECENT_BYTES, PART_BYTES = 4000, 350, 1000, 100
PLAIN_CHARACTERS = 300
LARGE_BYTES = 8000
LARGE_SHARE = 16  # large messages get one part in this many


def is_plain(speech: Speech) -> bool:
    """A short text and no lists: too small to be worth measuring."""
    return len(speech.text or "") <= PLAIN_CHARACTERS and not (
        speech.words or speech.alternatives or speech.arguments or speech.parses or speech.keywords or speech.chunk
    )


def size_of(message: Message) -> int:
    parts = 3
    if isinstance(message, Speech):
        lists = message.words, message.alternatives, message.keywords or (), message.arguments or ()
        parts += sum(map(len, lists)) + sum(1 + len(parse.arguments) for parse in message.parses)
    return len(encode(message)) + parts * PART_BYTES


def _lasting(speech: Speech) -> int:
    """What stays with the units of a message. Its text stands for the arguments that will be found in it."""
    if not (speech.arguments or speech.parses):
        return len(speech.text or "")
    return size_of(Speech("", text=speech.text, arguments=speech.arguments, parses=speech.parses))


def _held(session: Session) -> int:
    """The messages that wait or can still be revised."""
    speeches = [waiting.speech for waiting in session.finals + session.partials]
    speeches += [unit.speech for unit in session.recent if unit.first]
    speeches += [chunk for utterance in session.utterances.values() for chunk in utterance.chunks]
    units = max(0, len(session.recent) - 2 * REACH)
    return sum(size_of(speech) for speech in speeches if not is_plain(speech)) + units * RECENT_BYTES


class Sizes:
    """The totals over all sessions."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self._total = self._large = 0
        for session in sessions:
            session.size = session.size or SESSION_BYTES + len(session.units) * UNIT_BYTES  # for an older snapshot
            self.add(session)

    def add(self, session: Session, sign: int = 1) -> None:
        self._total += sign * (session.size + session.held)
        self._large += sign * (session.large + session.held)

    def remove(self, session: Session) -> None:
        self.add(session, -1)

    def check(self, session: Session | None, size: int, settings: Settings) -> None:
        if session and session.size + session.held + size > settings.max_session_megabytes << 20:
            raise ProtocolError(f"the session has reached its limit of {settings.max_session_megabytes} MB")
        if self._total + size > settings.max_megabytes << 20:
            raise ProtocolError(f"the open sessions have reached their limit of {settings.max_megabytes} MB")
        if size > LARGE_BYTES and (self._large + size) * LARGE_SHARE > settings.max_megabytes << 20:
            raise ProtocolError(
                f"large messages have filled their share, 1/{LARGE_SHARE}, "
                f"of the open sessions' limit of {settings.max_megabytes} MB"
            )

    def grow(self, session: Session, size: int) -> None:
        session.size += size
        self._total += size
        if size > LARGE_BYTES:
            session.large += size
            self._large += size

    def recount(self, session: Session, speech: Speech | None, units: int, partials: tuple[Waiting, ...]) -> None:
        """After `speech` or a timer. Before it, the session had this many `units` and these `partials`."""
        size = max(0, session.context.unit - units) * UNIT_BYTES
        if size:  # a partial that is gone may have become these units
            size += sum(_lasting(gone.speech) for gone in partials if not any(gone is w for w in session.partials))
        self.grow(session, size + (_lasting(speech) if speech and speech.final else 0))
        change = _held(session) - session.held
        session.held += change
        self._total += change
        self._large += change
