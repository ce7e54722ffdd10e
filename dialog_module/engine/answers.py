"""The stages that run unit by unit, in the order of the messages: flow, memory, alerts, prediction and hints."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from dialog_module.arguments.interchange import interchange
from dialog_module.arrays import stack, top
from dialog_module.engine.hints import Hints
from dialog_module.engine.session import Context, Session, SpokenUnit
from dialog_module.engine.settings import Settings
from dialog_module.flow.definition import AlertRule
from dialog_module.flow.plan import plan
from dialog_module.model.analysis import Analysis
from dialog_module.model.model import Model
from dialog_module.prediction.habits import Habits
from dialog_module.protocol import events as out
from dialog_module.units.unit import Observation, UnitRecord

Reason = Literal["close", "idle", "end", "shutdown"]
OnUnit = Callable[[out.Act, UnitRecord], None]
Owners = Mapping[str, Mapping[str, Habits]]  # by owner, then by model name


class Job(Struct, gc=False):
    """A unit on its way through a batch. The batch sets `analysis` before the unit is answered."""

    session: Session
    model: Model
    unit: SpokenUnit
    observation: Observation
    before: Context
    after: Context
    analysis: Analysis = None  # type: ignore[assignment]


def role_of(session: Session, model: Model, speaker: str) -> int:
    return model.role(session.roles.get(speaker, speaker))


class Answers:
    """Collects the events of one batch."""

    def __init__(
        self, settings: Settings, owners: Owners, wants_hint: Callable[[str], bool] | None, on_unit: OnUnit | None
    ) -> None:
        self.events: list[out.Event] = []
        self._settings = settings
        self._owners = owners
        self._wants_hint = wants_hint
        self._on_unit = on_unit
        self._hints = Hints()
        self._unranked: dict[Model, tuple[list[list[out.Prediction]], list[bytes]]] = defaultdict(lambda: ([], []))

    def opening(self, session: Session, model: Model, context: Context) -> None:
        self._predict(session, model, context).model = session.model_name

    def unit(self, job: Job) -> None:
        session, model, before, after, analysis = job.session, job.model, job.before, job.after, job.analysis
        best, uncertain, arguments, cues = analysis.readings[0], analysis.uncertain, analysis.arguments, analysis.cues
        act, concept, speaker, role = best.act, best.concept, after.speaker or "", job.observation.role
        after.position, flow = model.flow.advance(before.position, act, role, job.observation.same_speaker, uncertain)
        after.memory, arguments, doubts = model.tracker.update(
            before.memory, speaker, act, concept, arguments, session.date, cues, uncertain
        )
        if uncertain:
            after.history = before.history
        else:
            after.history = model.predictor.extend(before.history, act, role)
            if session.owner is not None:
                model.predictor.learn(self._owners[session.owner][session.model_name], before.history, act)
        unit = UnitRecord(speaker, act, concept, arguments, flow.state, flow.verdict, uncertain, cues)
        session.units.append(unit)
        after.watch, alerts = model.alerts.observe(before.watch, unit)
        event = out.Act(
            session.id, before.unit, speaker, job.unit.text, act, concept, best.p, uncertain,
            job.unit.source, analysis.readings, arguments, flow, analysis.winner,
        )  # fmt: skip
        event.generation = generation = session.generation
        if self._settings.interchange:
            event.interchange = interchange(session.roles.get(speaker, speaker), act, concept, arguments)
        self.events.append(event)
        if self._on_unit:
            self._on_unit(event, unit)
        if uncertain:
            candidates = list(dict.fromkeys(reading.act for reading in analysis.readings))
            self.events.append(out.Clarify(session.id, before.unit, "uncertain", candidates, generation=generation))
        for doubt in doubts:
            self.events.append(
                out.Clarify(
                    session.id, before.unit, doubt.reason, list(doubt.candidates), doubt.argument, generation=generation
                )
            )
        if alerts:
            self.alert(session, alerts)
        self._predict(session, model, after).other_speaker = analysis.turn_end

    def partial(self, jobs: list[Job]) -> None:
        """The act is that of the last unit, which is still being spoken. The arguments are those of them all."""
        last, history, arguments = jobs[-1], jobs[0].before.history, []
        session, model, speech, analysis = last.session, last.model, last.unit.speech, last.analysis
        for job in jobs:
            offset, own = job.unit.source.span[0], job.analysis.arguments
            arguments += [replace(a, span=a.span and (a.span[0] + offset, a.span[1] + offset)) for a in own]
            if not job.analysis.uncertain:
                history = model.predictor.extend(history, job.analysis.readings[0].act, job.observation.role)
        best, context = analysis.readings[0], last.after
        context.history = history
        event = out.Partial(
            session.id, jobs[0].before.unit, speech.speaker, speech.text or "", best.act, best.concept, best.p,
            analysis.uncertain, analysis.readings, tuple(arguments), speech.id, self._forecast(session, model, context),
            analysis.turn_end, generation=session.generation,
        )  # fmt: skip
        self.events.append(event)
        if self._wants_hint and self._wants_hint(session.id):
            self.events.append(self._provisional_hint(jobs))

    def retraction(self, session: Session, model: Model, context: Context) -> None:
        undone = session.units[context.unit :]
        del session.units[context.unit :]
        if session.owner is not None:
            history = context.history
            for unit in undone:
                if not unit.uncertain:
                    model.predictor.learn(self._owners[session.owner][session.model_name], history, unit.act, -1)
                    history = model.predictor.extend(history, unit.act, role_of(session, model, unit.speaker))
        self.events.append(out.Retract(session.id, context.unit, generation=session.generation))

    def alert(self, session: Session, rules: Iterable[AlertRule]) -> None:
        unit = len(session.units) - 1 if session.units else None
        self.events += [out.Alert(session.id, r.name, r.message, unit, generation=session.generation) for r in rules]

    def summary(self, session: Session, model: Model, reason: Reason) -> None:
        units, context = session.units, session.context
        self.alert(session, model.alerts.closing(context.watch))
        verdicts = Counter(unit.verdict for unit in units)
        counts = out.Counts(len(units), verdicts["deviation"], verdicts["reset"], sum(u.uncertain for u in units))
        agreed, tree = model.tracker.agreed(context.memory), plan(model.definition, units)
        matters = model.tracker.matters(context.memory)
        self.events.append(
            out.Summary(session.id, reason, agreed, tree, counts, session.date, matters, generation=session.generation)
        )

    def finish(self) -> list[out.Event]:
        """Rank the predictions and fill in the hints, all at once."""
        self._hints.fill()
        for model, (lists, rows) in self._unranked.items():
            ranked = top(stack(rows), self._settings.predictions, model.labels.act_names, out.Prediction)
            for own, predictions in zip(lists, ranked, strict=True):
                own += predictions
        return self.events

    def _predict(self, session: Session, model: Model, context: Context) -> out.Next:
        event = out.Next(session.id, context.unit, self._forecast(session, model, context))
        event.generation = session.generation
        self.events.append(event)
        if self._wants_hint and self._wants_hint(session.id):
            self.events.append(self._hints.add(session, model, context))
        return event

    def _provisional_hint(self, jobs: list[Job]) -> out.Hint:
        """The hint that would follow if a partial's units were final. Only their own context is changed."""
        session, model, context, units = jobs[-1].session, jobs[-1].model, jobs[-1].after, []
        context.memory, speaker = jobs[0].before.memory, context.speaker or ""
        for analysis in (job.analysis for job in jobs):
            best, arguments = analysis.readings[0], analysis.arguments
            context.memory, arguments, _ = model.tracker.update(
                context.memory,
                speaker,
                best.act,
                best.concept,
                arguments,
                session.date,
                analysis.cues,
                analysis.uncertain,
            )
            units.append(UnitRecord(speaker, best.act, best.concept, arguments, "", "ok", analysis.uncertain))
        hint = self._hints.add(session, model, context, units)
        hint.provisional = True
        return hint

    def _forecast(self, session: Session, model: Model, context: Context) -> list[out.Prediction]:
        """The list in which `finish` will rank the acts that may follow."""
        predictor = model.predictor
        blended = predictor.shares[predictor.is_one_sided(context.history)]
        if blended or session.owner is not None or not context.next_act_probs:
            habits = None if session.owner is None else self._owners[session.owner][session.model_name]
            from_words = np.frombuffer(context.next_act_probs, np.float32) if context.next_act_probs else None
            forecast = predictor.predict(context.history, habits, from_words)
            context.next_act_probs = forecast.astype(np.float32).tobytes()
        lists, rows = self._unranked[model]
        lists.append([])
        rows.append(context.next_act_probs)
        return lists[-1]
