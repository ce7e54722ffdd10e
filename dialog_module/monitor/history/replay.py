"""History from a recording, by playing it through the engine."""

import asyncio
import time
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from dialog_module.errors import InputError
from dialog_module.journal.entries import Entry, Inputs
from dialog_module.monitor.history.base import MAX_REMEMBERED, History
from dialog_module.monitor.records import Session, Snapshot
from dialog_module.monitor.store import TEMPORARY, SessionStore
from dialog_module.monitor.writer import StoreWriter
from dialog_module.playback.player import Player
from dialog_module.playback.recording import Recording
from dialog_module.progress import log
from dialog_module.protocol.events import Act, Event

SLICE, FIRST_SLICE, PAUSE = 0.1, 0.5, 0.005  # seconds
MESSAGES_AT_ONCE = 500


class Replay(History):
    """What a file and a journal have in common."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._recorded_model = lru_cache(maxsize=4)(recording.model)

    def snapshot(self, session: Session, units: int) -> Snapshot | None:
        if session.flow is None or units > MAX_REMEMBERED:
            return super().snapshot(session, units)
        given = {model.hash: model for model in self._recording.models.values()}
        tracker = (given.get(session.flow) or self._recorded_model(session.flow)).tracker
        records = self.store.records(session, units)
        memory = tracker.start
        for unit in records:
            memory = tracker.replay(memory, unit, session.date)
        return Snapshot(tracker.agreed(memory), tracker.matters(memory), *tracker.ledger(records, session.date))

    def _start(self, store: SessionStore) -> None:
        self.store, self._writer, self._player = store, StoreWriter(store), Player(self._recording)
        self._player.engine.on_unit = self._writer.note

    def _step(self, entry: Entry) -> list[Event]:
        events, engine = self._player.step(entry), self._player.engine
        if not isinstance(entry, Inputs):
            given = {model.hash: name for name, model in self._recording.models.items()}
            names = engine.state.names.items()
            self._writer.models = {name: (given.get(digest, name), digest) for name, digest in names}
            for digest, model in engine.models.items():
                self.store.add_flow(digest, model.parts.flow)
        return events

    def _commit(self) -> None:
        """No event tells what an open session has agreed, so the engine is asked."""
        engine = self._player.engine
        for session in self._writer.changed.values():
            if live := engine.state.sessions.get(session.name):
                agreed = engine.models[live.model_hash].tracker.agreed(live.context.memory)
                session.snapshot, session.date = Snapshot(agreed), live.date
        self._writer.commit()


def work_for(steps: Iterator[None], seconds: float) -> bool:
    """Returns whether there is more to do."""
    deadline = time.monotonic() + seconds
    return any(time.monotonic() > deadline for _ in steps)


class FileHistory(Replay):
    """A transcript, a corpus or a file of messages."""

    wall_clock = False

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._start(SessionStore(TEMPORARY))
        self._steps = self._read()
        self._advance(FIRST_SLICE)

    async def follow(self) -> None:
        while self.behind:
            await asyncio.sleep(PAUSE)
            try:
                self._advance(SLICE)
            except (InputError, OSError) as error:
                self._commit()
                self.behind, self.problem = False, f"{error}. The rest of the file is left out."
        if self.problem:
            log.warning("%s", self.problem)
        await asyncio.Event().wait()

    def _advance(self, seconds: float) -> None:
        self.behind = work_for(self._steps, seconds)
        self.problem = self._recording.refused
        self._commit()

    def _read(self) -> Iterator[None]:
        for entry in self._recording.entries():
            if isinstance(entry, Inputs):
                for first in range(0, len(entry.messages), MESSAGES_AT_ONCE):
                    piece = replace(entry, messages=entry.messages[first : first + MESSAGES_AT_ONCE])
                    self._take(self._step(piece))
                    yield
            else:
                self._step(entry)
        self._take(self._player.engine.finish())

    def _take(self, events: list[Event]) -> None:
        """A unit that begins within a cue, where no word has a time, gets the time of the one before."""
        for event in events:
            start = None
            if isinstance(event, Act):
                start = self._writer.open[event.session].heard if event.source.start is None else event.source.start
            self._writer.take([event], start)
