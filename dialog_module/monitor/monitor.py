"""Joins a source of history with what is known of the node, and makes the page's view of both."""

import asyncio
import os
import time
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dialog_module.errors import InputError
from dialog_module.journal.folder import is_journal
from dialog_module.monitor.history.base import History
from dialog_module.monitor.history.events import EventHistory
from dialog_module.monitor.history.journal import JournalHistory
from dialog_module.monitor.history.replay import FileHistory
from dialog_module.monitor.node import POLL, LoadSample, NodeLink
from dialog_module.monitor.search import Listing, Overview, Search, listing, overview
from dialog_module.monitor.transcript import Detail, Place, detail
from dialog_module.playback.recording import Recording
from dialog_module.protocol.endpoints import is_local

Status = Literal["recording", "reading", "live", "catching-up", "no-control", "frozen", "away"]


class View(Struct, kw_only=True):
    """`now` is given for a live node. An `attached` monitor was started by its node, and ends with it."""

    source: str
    status: Status
    behind: bool
    share: float | None
    problem: str | None
    wall_clock: bool
    listing: Listing
    overview: Overview
    detail: Detail | None
    attached: bool = False
    now: int | None = None
    samples: list[LoadSample] = []


class Monitor:
    """Shows a recording."""

    def __init__(self, source: str, history: History) -> None:
        self.source = source
        self.history = history

    @classmethod
    def of(cls, recording: Recording) -> "Monitor":
        """One that cannot be read at all is refused at once. An empty journal may yet be written to."""
        history = JournalHistory(recording) if recording.journal else FileHistory(recording)
        hopeless = history.problem if recording.journal else not history.behind
        if hopeless and not history.store.value("SELECT count(*) FROM sessions"):
            raise InputError(history.problem or f"{recording.path}: it holds no dialogue")
        return cls(recording.path.resolve().name, history)

    @property
    def status(self) -> Status:
        return "reading" if self.history.behind else "recording"

    async def follow(self) -> None:
        """Runs until it is cancelled."""
        await self.history.follow()

    def view(self, search: Search, place: Place) -> View:
        history = self.history
        with history.store.unchanging() as store:
            session = store.find(place.session, place.number) if place.session else None
            return View(
                source=self.source,
                status=self.status,
                behind=history.behind and (self.status != "away" or history.share is not None),
                share=history.share,
                problem=history.problem,
                wall_clock=history.wall_clock,
                listing=listing(store, search),
                overview=overview(store),
                detail=detail(history, session, place, search, time.time()) if session else None,
            )


class LiveMonitor(Monitor):
    """Shows a running node: from its journal if that can be read here, and else from its events."""

    def __init__(self, node: NodeLink, journal: Path | None = None, attached: bool = False) -> None:
        if journal and not is_journal(journal):
            raise InputError(f"{journal}: it is not a journal's folder")
        self.node = node
        self._given = self._journal = journal
        self._attached = attached
        super().__init__(node.output, self._begin())

    @property
    def status(self) -> Status:
        if (state := self.node.state) != "up":
            return state
        if self.history.behind:
            return "catching-up"
        return "live" if self.node.status or self._journal else "no-control"

    async def follow(self) -> None:
        await asyncio.gather(self.node.follow(), self._follow_history())

    def view(self, search: Search, place: Place) -> View:
        view = super().view(search, place)
        view.attached, view.now, view.samples = self._attached, int(time.time()), list(self.node.samples)
        return view

    def _begin(self) -> History:
        return JournalHistory(Recording(self._journal)) if self._journal else EventHistory(self.node)

    async def _follow_history(self) -> None:
        """A node may come back with another journal, or with none."""
        while True:
            task = asyncio.create_task(self.history.follow())
            try:
                while not task.done() and (journal := self._nodes_journal()) == self._journal:
                    await asyncio.sleep(POLL)
            finally:
                task.cancel()
                await asyncio.wait([task])
            if not task.cancelled():
                task.result()
            self._journal = journal
            self.history = self._begin()

    def _nodes_journal(self) -> Path | None:
        status = self.node.status
        if self._given or not status:
            return self._journal
        path = Path(status.journal) if status.journal and is_local(self.node.output) else None
        return path if path and (path == self._journal or (os.access(path, os.R_OK) and is_journal(path))) else None
