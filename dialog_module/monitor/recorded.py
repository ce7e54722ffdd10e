"""Shows a recording as of any moment. It is played through the engine once; a moment is a count of its steps.

A step is one unit with all that the node said about it, or an opening, a partial, a retraction or a close. Each page
says which moment it wants, so no page moves another's.
"""

import datetime
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.errors import InputError
from dialog_module.flow.plan import plan
from dialog_module.journal.entries import Configuration, Entry, Snapshot
from dialog_module.model.model import Model
from dialog_module.monitor import views
from dialog_module.monitor.board import Board
from dialog_module.monitor.conversation import LONGEST_PLAN, Conversation, Key, Standing
from dialog_module.playback.player import timed
from dialog_module.playback.recording import Recording
from dialog_module.progress import log, track
from dialog_module.protocol.events import Act, Alert, Clarify, Event, Next, Partial, Retract, Summary
from dialog_module.units.unit import Observation, UnitRecord
from dialog_module.units.words import words

LATER_ROWS = 30
MAX_STEPS = 250_000
STEPS_BETWEEN_MARKS = 10_000  # a seek starts from a copy of the board, and these are this far apart


class _Step(Struct, gc=False):
    time: float
    events: list[Event]


class _Thread(Struct):
    """One session's part in the recording. `earlier` are its units from before a journal's oldest file."""

    model: Model
    earlier: list[UnitRecord]
    moments: list[int] = []
    date: datetime.date | None = None


class _Followed(Recording):
    """Notes, as the entries go by, which model a session has: a journal can hold several under one name."""

    def __init__(self, recording: Recording) -> None:
        vars(self).update(vars(recording))
        self._names: dict[str, str] = {}
        self._carried: dict[str, tuple[str, list[UnitRecord]]] = {}

    def entries(self) -> Iterator[Entry]:
        for entry in super().entries():
            if isinstance(entry, Configuration):
                self._names = entry.names
            elif isinstance(entry, Snapshot):
                self._names = entry.state.names
                self._carried = {s.id: (s.model_hash, list(s.units)) for s in entry.state.sessions.values()}
            yield entry

    def thread(self, first: Event) -> _Thread:
        if self.journal and self.models:
            return _Thread(next(iter(self.models.values())), [])
        if isinstance(first, Next) and first.model:
            return _Thread(self.model(self._names[first.model]), [])
        digest, units = self._carried[first.session]
        return _Thread(self.model(digest), units)


class Recorded:
    def __init__(self, recording: Recording) -> None:
        self._name = recording.path.resolve().name
        self._steps: list[_Step] = []
        self._threads: dict[Key, _Thread] = {}
        self._read(_Followed(recording))
        if not self._steps:
            raise InputError(f"{recording.path}: it holds no dialogue")
        self._cursor, self._at = self._marks[0].fork(), 0

    def view(self, query: views.Query) -> views.View:
        chosen = self.board.find(query.session, query.number) if query.session else None
        moments = self._threads[chosen.key].moments if chosen else range(len(self._steps) + 1)
        playback = self._locate(query, moments)
        board, detail = self._seek(playback.at), None
        if chosen and (conversation := board.find(*chosen.key)):
            thread = self._threads[chosen.key]
            graph = views.Graph.of(thread.model.definition)
            standing = self._standing(thread, playback.step) if conversation.units <= LONGEST_PLAN else None
            detail = views.detail(conversation, query.before, playback.time, graph, standing)
        rows, matches = views.listing(board, query.search, playback.time)
        later = self._later(playback.at, query.search)
        rows += [replace(views.row(conversation, playback.time), later=True) for conversation in later[:LATER_ROWS]]
        return views.View(
            source=self._name,
            status="recording",
            rows=rows,
            matches=matches + len(later),
            overview=views.overview(board),
            detail=detail,
            playback=playback,
        )

    def _read(self, recording: _Followed) -> None:
        self.board = Board(whole=True)  # as of the end
        self._marks = [self.board.fork()]
        for step in _steps(recording):
            if len(self._steps) == MAX_STEPS:
                raise InputError(f"{recording.path}: more than the monitor's {MAX_STEPS:,} steps; give it a part")
            self._steps.append(step)
            for event in step.events:
                key = self.board.take(event, step.time).key
                if key not in self._threads:
                    self._threads[key] = recording.thread(event)
                if isinstance(event, Summary):
                    self._threads[key].date = event.date
            self._threads[key].moments.append(len(self._steps))
            if len(self._steps) % STEPS_BETWEEN_MARKS == 0:
                self._marks.append(self.board.fork())
        if recording.refused and self._steps:
            log.warning("%s", recording.refused)
        elif recording.refused:
            raise InputError(recording.refused)

    def _later(self, at: int, search: str) -> list[Conversation]:
        """The matching sessions that have yet to begin, as they will end."""
        terms = search.casefold().split()
        coming = (self.board.find(*key) for key, thread in self._threads.items() if thread.moments[0] > at)
        return [conversation for conversation in coming if conversation and (not terms or conversation.matches(terms))]

    def _time(self, moment: int) -> float:
        return self._steps[max(moment - 1, 0)].time

    def _locate(self, query: views.Query, moments: Sequence[int]) -> views.Playback:
        last = len(moments) - 1
        at = len(self._steps) if query.at is None else min(query.at, len(self._steps))
        if query.step is not None:
            at = moments[min(query.step, last)]
        elif query.time is not None:
            at = moments[max(bisect_right(moments, query.time, key=self._time) - 1, 0)]
        at = max(at, moments[0])
        step = bisect_right(moments, at) - 1
        times = (self._time(moments[place]) for place in (step, 0, last, min(step + 1, last)))
        return views.Playback(at, step, last, *times)

    def _seek(self, at: int) -> Board:
        if at == len(self._steps):
            return self.board
        mark, since = divmod(at, STEPS_BETWEEN_MARKS)
        if not at - since <= self._at <= at:
            self._cursor, self._at = self._marks[mark].fork(), at - since
        for step in self._steps[self._at : at]:
            for event in step.events:
                self._cursor.take(event, step.time)
        self._at = at
        return self._cursor

    def _standing(self, thread: _Thread, step: int) -> Standing:
        units, tracker = list(thread.earlier), thread.model.tracker
        for event in (event for moment in thread.moments[: step + 1] for event in self._steps[moment - 1].events):
            if isinstance(event, Retract):
                del units[event.unit :]
            elif isinstance(event, Act):
                said = event.speaker, event.act, event.concept, event.arguments
                cues = tracker.mender.mend(Observation(event.text, words(event.text)), event.act, event.arguments)[1]
                units.append(UnitRecord(*said, event.flow.state, event.flow.verdict, event.uncertain, cues))
        memory = tracker.start
        for unit in units:
            if not unit.uncertain:
                said = unit.speaker, unit.act, unit.concept, unit.arguments
                memory = tracker.update(memory, *said, thread.date, unit.cues)[0]
        tree = plan(thread.model.definition, units)
        return Standing(len(units), tree, tracker.agreed(memory), *tracker.ledger(units, thread.date))


def _steps(recording: Recording) -> Iterator[_Step]:
    step = None
    for time, event in track(timed(recording), "reading"):
        if not isinstance(event, Act | Next | Partial | Retract | Clarify | Alert | Summary):
            continue
        follows = isinstance(event, Clarify | Alert) or (isinstance(event, Next) and event.model is None)
        if step and follows and (step.time, step.events[0].session) == (time, event.session):
            step.events.append(event)
            continue
        if step:
            yield step
        step = _Step(time, [event])
    if step:
        yield step
