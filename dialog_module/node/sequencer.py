"""Puts what a subscriber receives into one sequence, with every event once. It opens no socket.

Events are held until their batch's mark shows that they all came. A batch that did not is asked for, and later ones
wait for it.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from dialog_module.protocol.events import Cursor, Mark
from dialog_module.protocol.wire import missed_topic

Frames = list[tuple[bytes, bytes]]  # each event's topic and body
MAX_BATCHES_AHEAD = 10_000


class _Batch(NamedTuple):
    after: Cursor
    through: Cursor
    frames: Frames


class Sequencer:
    """`lose` is told the cause and the number of `act` events, if that is known, of whatever cannot be had."""

    def __init__(
        self, topics: tuple[bytes, ...], deliver: Callable[[Frames], None], lose: Callable[[str, int | None], None]
    ) -> None:
        self.held: Frames = []
        self._topics, self._deliver, self._lose = topics, deliver, lose
        self._cursor: Cursor | None = None  # all up to here is delivered
        self._ahead: deque[_Batch] = deque()
        self._ended = False

    @property
    def has_begun(self) -> bool:
        return self._cursor is not None

    @property
    def request(self) -> bytes | None:
        """The topic to subscribe to for what is missing."""
        return missed_topic(self._cursor.batch, self._ahead[0].after.batch) if self._cursor and self._ahead else None

    def end_batch(self, mark: Mark) -> None:
        frames, self.held = self.held, []
        if self._cursor is None:
            self._cursor = mark.through
            self._deliver(frames)
            return
        latest = self._ahead[-1].through if self._ahead else self._cursor
        if mark.after.origin != latest.origin or mark.after.batch < latest.batch:
            self._start_afresh(mark.after, latest)
        self._ended = mark.last
        if len(self._ahead) > MAX_BATCHES_AHEAD:
            self._ahead.clear()
        expected = [name for name in mark.topics.encode().split() if name.startswith(self._topics)]
        # After a lost mark, events of the batch before could pass for this one's.
        if mark.after == latest and [name for name, _ in frames] == expected:
            self._ahead.append(_Batch(mark.after, mark.through, frames))
        else:
            self._ahead.append(_Batch(mark.through, mark.through, []))
        self._advance()

    def fill(self, topic: bytes, reply: Mark) -> None:
        if self._cursor is None or topic != self.request or reply.after.origin != self._cursor.origin:
            return
        following = self._ahead[0].after
        self._skip_to(following if reply.after.batch == following.batch else reply.after, self._cursor)
        frames = zip(reply.topics.encode().split(), map(bytes, reply.events), strict=True)
        self._cursor = reply.through
        self._deliver([frame for frame in frames if frame[0].startswith(self._topics)])
        self._advance()

    def _advance(self) -> None:
        while self._ahead and self._cursor and self._ahead[0].after.batch == self._cursor.batch:
            _, self._cursor, frames = self._ahead.popleft()
            self._deliver(frames)

    def _skip_to(self, place: Cursor, cursor: Cursor) -> None:
        acts = None if place.acts is None or cursor.acts is None else place.acts - cursor.acts
        if acts and acts < 0:
            self._lose(f"the node no longer knows {-acts} units that it answered, as after a power cut or an erase", 0)
        elif acts or place.batch > cursor.batch:
            self._lose("events were missed that the node no longer keeps", acts)

    def _start_afresh(self, new: Cursor, latest: Cursor) -> None:
        """Nothing more can be had of the old node's events."""
        while self._ahead and self._cursor:
            self._skip_to(self._ahead[0].after, self._cursor)
            self._cursor = self._ahead[0].after
            self._advance()
        if not self._ended:
            self._lose("the node has started afresh: its open sessions are lost, with any events that had not left", 0)
        self._cursor = new if new.origin == latest.origin else Cursor(new.origin, new.origin, 0)
