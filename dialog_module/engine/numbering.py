"""Detects gaps and repeats among numbered messages.

A series starts at 0 or 1. A named `sender` has one for all its sessions; without a name each session has its own.
A sender that says which is the `oldest` message it can resend is held to order. Any other hears of a gap, and goes on.
"""

from collections.abc import Container

from msgspec import Struct, field

from dialog_module.protocol.events import Ack, Gap
from dialog_module.protocol.messages import Message

MAX_SERIES = 200_000
MAX_HOLES = 100


class Series(Struct, gc=False, array_like=True):
    expected: int
    holes: tuple[tuple[int, int], ...] = ()
    dated: float | None = None  # by the first `expire` after its last use


class Numbering(Struct):
    """Series are kept in order of last use, and the stalest is forgotten past the limit."""

    series: dict[tuple[str, str], Series] = field(default_factory=dict)

    def admit(self, message: Message, seq: int) -> tuple[bool, list[Ack | Gap]]:
        """Whether the message is to be taken, and what to tell its sender."""
        series = self._series_of(message, min(seq, 1 if message.oldest is None else message.oldest))
        series.dated = None
        ack = Ack(message.session, seq, message.sender)
        if seq < series.expected:
            ack.repeat = not _fill_hole(series, seq)
            return not ack.repeat, [ack]
        answers: list[Ack | Gap] = [ack]
        if seq > series.expected:
            gap = Gap(message.session, series.expected, seq, message.sender)
            if message.oldest is not None and message.oldest < seq:
                return False, [gap]
            series.holes = (*series.holes[1 - MAX_HOLES :], (series.expected, seq))
            answers.insert(0, gap)
        series.expected = seq + 1
        return True, answers

    def late_ack(self, message: Message, seq: int, unanswered: int | None) -> Ack | None:
        """For a message that was answered after later ones. In order, it covers those, up to the first `unanswered`."""
        series = self.series.get((message.sender or "", ""))
        if not (message.sender and series) or message.oldest is None:
            return Ack(message.session, seq, message.sender)
        through = (series.expected if unanswered is None else unanswered) - 1
        return Ack(message.session, through, message.sender) if through >= seq else None

    def forget(self, session: str) -> None:
        self.series.pop(("", session), None)

    def expire(self, dated: float, before: float, open_sessions: Container[str]) -> None:
        """Date the series that were used since the last call, and forget the old ones but those of open sessions."""
        for key, series in list(self.series.items()):
            series.dated = dated if series.dated is None else series.dated
            if min(dated, series.dated) < before and key[1] not in open_sessions:
                del self.series[key]

    def _series_of(self, message: Message, first: int) -> Series:
        key = (message.sender, "") if message.sender else ("", message.session)
        self.series[key] = series = self.series.pop(key, None) or Series(
            first, ((0, 1),) if first and message.oldest is None else ()
        )
        if len(self.series) > MAX_SERIES:
            del self.series[next(iter(self.series))]
        return series


def _fill_hole(series: Series, seq: int) -> bool:
    for low, high in series.holes:
        if low <= seq < high:
            others = [hole for hole in series.holes if hole != (low, high)]
            series.holes = tuple((a, b) for a, b in [*others, (low, seq), (seq + 1, high)] if a < b)[-MAX_HOLES:]
            return True
    return False
