"""Knows which session has to be looked at next. A timer may ring early, never late."""

import heapq
import math
from collections.abc import Iterator, Mapping

from dialog_module.engine.session import Session


class Timers:
    """A heap entry counts only while it equals its session's `wake_at`; the others are skipped or swept out."""

    def __init__(self, sessions: Mapping[str, Session]) -> None:
        self._sessions = sessions
        self._sweep()

    @property
    def next(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def ring_by(self, session: Session, time: float) -> None:
        if time < session.wake_at:
            session.wake_at = time
            heapq.heappush(self._heap, (time, session.id))
            if len(self._heap) > 2 * len(self._sessions) + 1000:
                self._sweep()

    def upcoming(self, now: float, most: int) -> list[tuple[float, Session | None]]:
        """The first entries that `ringing` would look at, which stay. One that no longer counts has no session."""
        entries: list[tuple[float, str]] = []
        while self._heap and self._heap[0][0] <= now and len(entries) < most:
            entries.append(heapq.heappop(self._heap))
        for entry in entries:
            heapq.heappush(self._heap, entry)
        return [(time, self._counting(time, name)) for time, name in entries]

    def ringing(self, now: float) -> Iterator[Session]:
        while self._heap and self._heap[0][0] <= now:
            if session := self._counting(*heapq.heappop(self._heap)):
                session.wake_at = math.inf
                yield session

    def _counting(self, time: float, name: str) -> Session | None:
        session = self._sessions.get(name)
        return session if session and session.wake_at == time else None

    def _sweep(self) -> None:
        self._heap = [(session.wake_at, name) for name, session in self._sessions.items()]
        heapq.heapify(self._heap)
