"""Work that a driver has put off, so that one session's long message keeps no other session waiting.

A deferred message is numbered and recorded when it comes, and answered later at the time that it came. So a session's
events are what they would have been at once. Only their place among other sessions' events changes.
"""

import datetime
from collections import Counter

from msgspec import Struct

from dialog_module.engine.session import Session
from dialog_module.errors import ProtocolError
from dialog_module.prediction.habits import Habits
from dialog_module.protocol.messages import Close, Message

MAX_MEGABYTES, MAX_SESSION_MEGABYTES = 64, 32


class DeferredStep(Struct, gc=False, array_like=True):
    """A message, or without one a timer, at which the session `expires` if it is idle. `number` orders all steps."""

    session: str
    message: Message | None
    time: float
    today: datetime.date | None = None
    expires: bool = False
    number: int = 0
    size: int = 0

    @property
    def closes(self) -> bool:
        return self.expires or isinstance(self.message, Close)


class SessionChange(Struct):
    """What steps made of a session, which is None if they closed it. It lacks its first `unchanged` units."""

    session: Session | None
    unchanged: int
    habits: Habits | None
    counters: dict[str, int]


def in_order(steps: dict[str, list[DeferredStep]]) -> list[DeferredStep]:
    return sorted((step for own in steps.values() for step in own), key=lambda step: step.number)


class Deferred:
    """Keeps `steps`, which are by session and part of the engine's state, within their limits."""

    def __init__(self, steps: dict[str, list[DeferredStep]]) -> None:
        self._steps = steps
        self._number = self._total = 0
        self._sizes: Counter[str] = Counter()
        self._unanswered: dict[str, dict[int, None]] = {}  # by sender
        for step in in_order(steps):
            self._count(step)

    def append(self, step: DeferredStep) -> None:
        if step.message:
            if self._sizes[step.session] + step.size > MAX_SESSION_MEGABYTES << 20:
                raise ProtocolError(f"the session has {MAX_SESSION_MEGABYTES} MB of speech waiting; send more slowly")
            if self._total + step.size > MAX_MEGABYTES << 20:
                raise ProtocolError(f"{MAX_MEGABYTES} MB of long messages are waiting; send more slowly")
        step.number = self._number + 1
        self._steps.setdefault(step.session, []).append(step)
        self._count(step)

    def pop(self, session: str) -> DeferredStep:
        step = self._steps[session].pop(0)
        self._sizes[session] -= step.size
        self._total -= step.size
        if not self._steps[session]:
            del self._steps[session], self._sizes[session]
        if (message := step.message) and message.sender in self._unanswered and message.seq is not None:
            self._unanswered[message.sender].pop(message.seq, None)
            if not self._unanswered[message.sender]:
                del self._unanswered[message.sender]
        return step

    def first_unanswered(self, message: Message) -> int | None:
        """The lowest number that waits, if the message's sender is held to order: no `ack` may pass it."""
        if message.oldest is None or message.sender not in self._unanswered:
            return None
        return next(iter(self._unanswered[message.sender]))

    def _count(self, step: DeferredStep) -> None:
        self._number = step.number
        self._sizes[step.session] += step.size
        self._total += step.size
        if (message := step.message) and message.sender and message.seq is not None:
            self._unanswered.setdefault(message.sender, {})[message.seq] = None
