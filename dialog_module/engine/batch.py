"""Schedules one batch of work, so that its events do not depend on how messages fell into batches.

All its units are analysed first. Then the answers are made one by one, in the order in which they were asked for.

Scheduling needs no analysis and changes nothing that a job holds, and analysis needs no answer. So a driver may
schedule and submit the next batch before it answers this one, as long as batches are analysed and answered in order.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, Protocol

from msgspec.structs import replace

from dialog_module.engine.answers import Answers, Job, role_of
from dialog_module.engine.session import REACH, Context, Session, SpokenUnit
from dialog_module.model.analysis import Analysis, States, Work, analyse
from dialog_module.model.model import Model
from dialog_module.protocol import limits
from dialog_module.protocol.events import Event, Source
from dialog_module.protocol.messages import Refused, Speech
from dialog_module.units.observing import weighted
from dialog_module.units.segmenter import Segment
from dialog_module.units.unit import Observation

MAX_PARTIAL_UNITS = 4  # any earlier ones are taken together
_interned = lru_cache(maxsize=1024)(str)  # sessions keep each unit's speaker, and most have the same few names


class Worker(Protocol):
    """Analyses units somewhere else, in order. `collect` gives None if it failed."""

    def takes(self, model_hash: str, sessions: int) -> bool: ...
    def submit(self, work: Work) -> None: ...
    def collect(self) -> list[Analysis] | None: ...


class Batch:
    """`untaken` has a stand-in, by its place among the messages, for each speech or opening that changed nothing."""

    def __init__(
        self, models: Mapping[str, Model], answers: Answers, counters: Counter[str], alternatives: int
    ) -> None:
        self.untaken: dict[int, Refused] = {}
        self.expired: list[str] = []  # the sessions that idled out
        self._alternatives = alternatives
        self._submitted: tuple[Worker, str] | None = None
        self.models = models
        self.answers = answers
        self.counters = counters
        self._steps: list[tuple[Callable[[Any], object], object]] = []
        self._jobs: dict[str, list[Job]] = defaultdict(list)  # by model
        self._sessions: set[str] = set()
        self._segments: dict[tuple[str, int], tuple[Speech, list[Segment]]] = {}
        self._answer_unit = answers.unit

    def say(self, event: Event) -> None:
        self._steps.append((self.answers.events.append, event))

    def then(self, answer: Callable[[Session], object], session: Session) -> None:
        self._steps.append((answer, session))

    def add(self, session: Session, unit: SpokenUnit) -> None:
        """Make a unit the session's next unit."""
        job = self._schedule(session, unit, session.context)
        self._steps.append((self._answer_unit, job))
        session.context = job.after
        if not session.revisable:
            session.recent, session.contexts = [unit], [job.before]
            return
        session.recent.append(unit)
        session.contexts.append(job.before if unit.first or unit.source.last else None)
        if len(session.recent) > REACH and session.recent[-REACH].first:
            del session.recent[:-REACH], session.contexts[:-REACH]

    def add_partial(self, session: Session, whole: SpokenUnit) -> None:
        """Analyse speech that is still going on, unit by unit, and leave the session where it is."""
        speech, units = whole.speech, [whole]
        if not (speech.segmented or speech.act or speech.parses or speech.arguments or speech.keywords):
            later = [segment.span for segment in self.segments(session, speech)[1:][1 - MAX_PARTIAL_UNITS :]]
            spans = [(0, later[0][0]), *later] if later else []
            units = [SpokenUnit(speech, whole.text[slice(*span)], Source(span, False)) for span in spans] or units
        jobs: list[Job] = []
        for unit in units:
            jobs.append(self._schedule(session, unit, jobs[-1].after if jobs else session.context))
        jobs[-1].observation.partial = True
        self._steps.append((self.answers.partial, jobs))

    def undo(self, session: Session, place: int) -> list[SpokenUnit]:
        """Go back to before `session.recent[place]`, and return the units undone."""
        undone, context = session.recent[place:], session.contexts[place]
        assert context, "only a whole message or a last unit is undone"
        session.context = context
        del session.recent[place:], session.contexts[place:]
        model = self.models[session.model_hash]
        self.then(partial(self.answers.retraction, model=model, context=session.context), session)
        return undone

    def segment_ahead(self, model_hash: str, utterances: list[Speech]) -> None:
        """Split many utterances at once, for `segments` to find."""
        split = self.models[model_hash].segmenter.split(utterances)
        for speech, segments in zip(utterances, map(_at_most, split), strict=True):
            self._segments[model_hash, id(speech)] = speech, segments  # holding the speech keeps its id its own

    def segments(self, session: Session, speech: Speech) -> list[Segment]:
        key = session.model_hash, id(speech)
        if key not in self._segments:
            self.segment_ahead(session.model_hash, [speech])
        return self._segments[key][1]

    def submit(self, worker: Worker, earlier: "Batch | None" = None) -> bool:
        """Let `worker` begin on one model's units, if it takes any. Only the `earlier` batch may be unanalysed."""
        if earlier and not earlier._sessions.isdisjoint(self._sessions):
            earlier.analyse()  # which gives the states that this one starts from
        model_hash = max(self._jobs, key=lambda model_hash: len(self._jobs[model_hash]), default="")
        if worker.takes(model_hash, min(len(self._sessions), len(self._jobs.get(model_hash, ())))):
            worker.submit(self._work(model_hash))
            self._submitted = worker, model_hash
        return self._submitted is not None

    def analyse(self) -> None:
        if self._submitted:
            worker, model_hash = self._submitted
            if analyses := worker.collect():
                _fill(self._jobs.pop(model_hash), analyses)
        for model_hash, jobs in self._jobs.items():
            _fill(jobs, analyse(self.models[model_hash], self._work(model_hash)))
        self._jobs.clear()
        self._submitted = None

    def answer(self) -> list[Event]:
        self.analyse()
        self._steps.reverse()
        while self._steps:  # letting go of each at once frees its memory while that is still in the cache
            answer, subject = self._steps.pop()
            answer(subject)
        return self.answers.finish()

    def _schedule(self, session: Session, unit: SpokenUnit, before: Context) -> Job:
        model, speech = self.models[session.model_hash], unit.speech
        speaker = _interned(speech.speaker)
        after: Context = before.__copy__()  # type: ignore[attr-defined]
        after.unit += 1
        after.speaker = speaker
        # Hypotheses describe a whole message, so they say nothing about a part of it.
        hypotheses = weighted(speech.alternatives) if speech.alternatives and unit.first and unit.source.last else ()
        observation = Observation(
            unit.text, [], role_of(session, model, speaker), speaker == before.speaker, hypotheses,
            speech.act, speech.concept, speech.keywords is not None, speech.parses, following=unit.following,
        )  # fmt: skip
        job = Job(session, model, unit, observation, before, after)
        self._jobs[session.model_hash].append(job)
        self._sessions.add(session.id)
        return job

    def _work(self, model_hash: str) -> Work:
        rows: dict[int, int] = {}  # by the identity of the context that each will fill in
        units: list[Observation] = []
        before: list[States | int] = []
        for row, job in enumerate(self._jobs[model_hash]):
            units.append(job.observation)
            before.append(rows.get(id(job.before), (job.before.extractor_state, job.before.tagger_state)))
            rows[id(job.after)] = row
        return Work(model_hash, self._alternatives, units, before)


def _at_most(segments: list[Segment]) -> list[Segment]:
    """Join neighbours until a message has no more units than its limit."""
    if len(segments) <= limits.UNITS:
        return segments
    firsts = [len(segments) * number // limits.UNITS for number in range(limits.UNITS + 1)]
    ends = [(segments[first], segments[stop - 1]) for first, stop in pairwise(firsts)]
    return [Segment((first.span[0], last.span[1]), first.start, last.end) for first, last in ends]


def _fill(jobs: list[Job], analyses: list[Analysis]) -> None:
    for job, analysis in zip(jobs, analyses, strict=True):
        job.analysis, after = analysis, job.after
        after.extractor_state, after.tagger_state = analysis.extractor_state, analysis.tagger_state
        after.next_act_probs = analysis.next_act_probs
        if job.unit.speech.arguments is not None:
            analysis.arguments, analysis.cues = job.unit.speech.arguments, replace(analysis.cues, bare=None, asides=())
