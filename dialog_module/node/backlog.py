"""The latest events, kept in memory for subscribers that missed them."""

from array import array
from collections import deque
from collections.abc import Callable
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from dialog_module.errors import ProtocolError
from dialog_module.protocol.control import Events
from dialog_module.protocol.events import Act, Alert, Clarify, Error, Event, Next, Retract, Summary
from dialog_module.protocol.wire import decode_event, session_suffix, topic

MAX_BYTES = 1 << 25
_LASTING = Act, Next, Retract, Clarify, Alert, Summary, Error
_LASTING_PREFIXES = tuple(topic(kind, "")[:-1] for kind in _LASTING)


class _Published(NamedTuple):
    """One batch in three blocks, which take half the memory of its events one by one. A topic has no spaces."""

    topics: bytes
    bodies: bytes
    ends: "array[int]"

    def chosen(self, wanted: Callable[[bytes], bool]) -> list[bytes]:
        spans = zip(self.topics.split(), pairwise(self.ends), strict=True)
        return [self.bodies[start:end] for name, (start, end) in spans if wanted(name)]


class Backlog:
    """Batches are kept and dropped whole, and sorted out only when someone asks."""

    def __init__(self) -> None:
        self._batches: deque[_Published] = deque()
        self._bytes = self._news = 0

    def keep(self, topics: list[bytes], bodies: list[bytes]) -> None:
        batch = _Published(b" ".join(topics), b"".join(bodies), array("Q", accumulate(map(len, bodies), initial=0)))
        self._batches.append(batch)
        self._bytes += _size(batch)
        self._news += 1
        while self._bytes > MAX_BYTES:
            self._bytes -= _size(self._batches.popleft())

    def take_news(self, most: int) -> list[bytes]:
        """The latest of the events that came since the last call."""
        batches, self._news = islice(reversed(self._batches), self._news), 0
        bodies = (batch.chosen(lambda name: name.startswith(_LASTING_PREFIXES))[::-1] for batch in batches)
        return list(islice(chain.from_iterable(bodies), most))[::-1]

    def since(self, session: str, unit: int, live: tuple[int, int] | None) -> Events:
        """`live` is the generation and the next unit of the session, if it is open."""
        wanted = {topic(kind, session) for kind in _LASTING}
        ending = b"/" + session_suffix(session)
        batches = (batch for batch in self._batches if ending in batch.topics)
        kept: list[Event] = [decode_event(body) for batch in batches for body in batch.chosen(wanted.__contains__)]
        if not kept and not live:
            raise ProtocolError(f"no session {session!r} is open, and none of its events are kept")
        generation, upcoming = live or (max(event.generation for event in kept), unit + 1)
        kept = [event for event in kept if event.generation == generation]
        unit = min([unit, *(event.unit for event in kept if isinstance(event, Retract))])  # it may have been missed too
        oldest = min((event.unit for event in kept if isinstance(event, Act)), default=upcoming)
        return Events([event for event in kept if _is_from(event, unit)], complete=oldest <= unit)


def _size(batch: _Published) -> int:
    return len(batch.topics) + len(batch.bodies) + 300  # about what the objects themselves take


def _is_from(event: Event, unit: int) -> bool:
    own = getattr(event, "unit", None)
    return own is None or own >= unit
