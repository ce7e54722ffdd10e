"""The latest events, numbered by batch and kept for subscribers that missed them.

A journal's checkpoint holds it, and recovery numbers and keeps the later batches again, so it outlives a crash.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import Self, get_args

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from dialog_module.errors import ProtocolError
from dialog_module.protocol.control import Events
from dialog_module.protocol.events import Act, Cursor, Event, Lasting, Mark, Retract
from dialog_module.protocol.wire import KINDS, decode_event, encode, session_suffix, topic, topics

MAX_BYTES = 1 << 25
REPLY_BYTES = 1 << 19


class Encoded(Struct, array_like=True):
    """Events as they go out."""

    kinds: list[str]
    topics: list[bytes]
    bodies: list[bytes]

    @classmethod
    def of(cls, events: list[Event]) -> Self:
        return cls(list(map(KINDS.__getitem__, map(type, events))), topics(events), list(map(encode, events)))

    def __add__(self, later: Self) -> "Encoded":
        return Encoded(self.kinds + later.kinds, self.topics + later.topics, self.bodies + later.bodies)


class _Kept(Struct, gc=False, array_like=True):
    """One batch in three blocks, which take half the memory of its events one by one. A topic has no spaces."""

    number: int
    acts_before: int | None
    time: float
    topics: bytes
    bodies: bytes
    ends: bytes

    @property
    def size(self) -> int:
        return len(self.topics) + len(self.bodies) + 300  # about what the objects themselves take

    def events(self) -> Iterator[tuple[bytes, bytes]]:
        spans = zip(self.topics.split(), pairwise(array("I", self.ends)), strict=True)
        return ((name, self.bodies[start:end]) for name, (start, end) in spans)


class Backlog(Struct):
    """Has every batch after number `floor`, up to `cursor`. They are sorted out only when someone asks."""

    cursor: Cursor
    floor: int
    batches: list[_Kept] = field(default_factory=list)
    size: int = 0

    @classmethod
    def at(cls, cursor: Cursor) -> Self:
        return cls(cursor, cursor.batch)

    @classmethod
    def new(cls, now: float) -> Self:
        return cls.at(Cursor(_microseconds(now), _microseconds(now), 0))

    def resume(self, now: float) -> None:
        """Skip ahead at a start. A power cut may have lost batches that went out, whose numbers must not recur."""
        self.cursor = replace(self.cursor, batch=max(self.cursor.batch, _microseconds(now)))

    def skip_to(self, number: int) -> None:
        """The batches up to this one cannot be had."""
        self._drop(len(self.batches))
        self.cursor, self.floor = Cursor(self.cursor.origin, number), number

    def append(self, events: Encoded, time: float) -> None:
        origin, number, acts = self.cursor.origin, self.cursor.batch + 1, self.cursor.acts
        self.cursor = Cursor(origin, number, None if acts is None else acts + events.kinds.count(KINDS[Act]))
        if events.bodies:
            ends = array("I", accumulate(map(len, events.bodies), initial=0)).tobytes()
            self.batches.append(
                kept := _Kept(number, acts, time, b" ".join(events.topics), b"".join(events.bodies), ends)
            )
            self.size += kept.size
        if self.size > MAX_BYTES:
            excess = self.size - MAX_BYTES * 63 // 64  # a little more, so that the list moves seldom
            sums = accumulate(kept.size for kept in self.batches)
            self._drop(next(count for count, size in enumerate(sums, 1) if size >= excess))

    def younger_than(self, time: float) -> "Backlog":
        copy = replace(self, batches=list(self.batches))
        copy._drop(bisect_left(self.batches, time, key=lambda kept: kept.time))
        return copy

    def between(self, request: str, after: int, through: int) -> Mark:
        """The first of these batches that are still kept, as many as make one reply."""
        through = min(through, self.cursor.batch)
        after = min(max(after, self.floor), through)
        names, bodies, size = [], [], 0
        for kept in islice(self.batches, self._index(after), self._index(through)):
            names.append(kept.topics)
            bodies += [Raw(body) for _, body in kept.events()]
            if (size := size + kept.size) > REPLY_BYTES:
                through = kept.number
                break
        return Mark(request, self._cursor(after), self._cursor(through), b" ".join(names).decode(), bodies)

    def since(self, session: str, unit: int, live: tuple[int, int] | None) -> Events:
        """`live` is the generation and the next unit of the session, if it is open."""
        wanted = {topic(kind, session) for kind in get_args(Lasting)}
        ending = b"/" + session_suffix(session)
        batches = (kept for kept in self.batches if ending in kept.topics)
        bodies = (body for kept in batches for name, body in kept.events() if name in wanted)
        events: list[Event] = list(map(decode_event, bodies))
        if not events and not live:
            raise ProtocolError(f"no session {session!r} is open, and none of its events are kept")
        generation, upcoming = live or (max(event.generation for event in events), unit + 1)
        events = [event for event in events if event.generation == generation]
        unit = min([unit, *(event.unit for event in events if isinstance(event, Retract))])  # it may be missed too
        oldest = min((event.unit for event in events if isinstance(event, Act)), default=upcoming)
        return Events([event for event in events if _is_from(event, unit)], complete=oldest <= unit)

    def _index(self, number: int) -> int:
        """Of the first batch after this one."""
        return bisect_right(self.batches, number, key=lambda kept: kept.number)

    def _cursor(self, number: int) -> Cursor:
        index = self._index(number)
        acts = self.batches[index].acts_before if index < len(self.batches) else self.cursor.acts
        return Cursor(self.cursor.origin, number, acts if number >= self.floor else None)

    def _drop(self, count: int) -> None:
        if count:
            self.floor = self.batches[count - 1].number
            self.size -= sum(kept.size for kept in self.batches[:count])
            del self.batches[:count]


def _microseconds(time: float) -> int:
    return int(time * 1e6)


def _is_from(event: Event, unit: int) -> bool:
    own = getattr(event, "unit", None)
    return own is None or own >= unit
