"""What the monitor needs of a source of history."""

from abc import ABC, abstractmethod

from dialog_module.monitor.records import Session, Snapshot
from dialog_module.monitor.store import SessionStore

MAX_REMEMBERED = 10_000  # units; a moment's plan and memory are worked out anew from all the units before it


class History(ABC):
    """While it is `behind`, the store lacks some of what there is; `share` is the part read, where that is known.

    `problem` is a sentence for the page. With `wall_clock`, times are seconds since 1970, and else the audio's.
    """

    store: SessionStore
    behind = True
    share: float | None = None
    problem: str | None = None
    wall_clock = True

    @abstractmethod
    async def follow(self) -> None:
        """Keep the store up to date, in slices short enough that pages are answered in between."""

    def snapshot(self, session: Session, units: int) -> Snapshot | None:
        """The memory after so many units."""
        return session.snapshot if units == session.units else None
