"""Plays annotated dialogues through the engine, and sets its answers beside the labels.

The engine never gets the label of a unit whose reading is scored, and a prediction is the one made before its unit.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import regex
from msgspec import Struct
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.errors import InputError
from dialog_module.evaluation.scores import N_BEST, PREDICTIONS, Outcome
from dialog_module.model.model import Model
from dialog_module.playback.dialogues import Staging, replay, speech_of
from dialog_module.progress import track
from dialog_module.protocol.events import Act, Error, Event, Next
from dialog_module.protocol.messages import Close, Open, Speech
from dialog_module.units.words import words

_PUNCTUATION = regex.compile(r"(?!\b['’]\b)[\p{P}\p{S}]")


class Conditions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """If `speakers` are named, only they are scored, and `others` says how the rest reach the engine.

    Units with an `ignored` act are heard but not scored, and that act is struck from the predictions.
    With `update`, all dialogues belong to one owner, whose habits are learned as they go.
    """

    speakers: tuple[str, ...] = ()
    others: Literal["given", "heard", "spotted", "unheard"] = "given"
    ignored: tuple[str, ...] = ()
    update: bool = False
    plain: bool = False
    transcripts: bool = False
    parses: bool = True

    def includes(self, speaker: str) -> bool:
        return not self.speakers or speaker.casefold() in map(str.casefold, self.speakers)

    def scores(self, unit: Unit) -> bool:
        return unit.act is not None and unit.act not in self.ignored and self.includes(unit.speaker)


def trial(
    model: Model, dialogues: Sequence[Dialogue], conditions: Conditions | None = None, true_history: bool = False
) -> list[Outcome]:
    """One outcome for each scored unit. With `true_history` the labels are sent too, so only predictions are a test."""
    conditions = conditions or Conditions()
    if conditions.others == "unheard":
        dialogues = [
            replace(d, units=[unit for unit in d.units if conditions.includes(unit.speaker)]) for d in dialogues
        ]
    prepared = [_prepared(dialogue, str(number), conditions) for number, dialogue in enumerate(dialogues)]
    others = {unit.speaker for d in prepared for unit in d.units if not conditions.includes(unit.speaker)}
    given = others if conditions.others == "given" else set()
    if true_history:
        given = given | {unit.speaker for d in prepared for unit in d.units} - others
    staging = Staging(given=given, owner="owner" if conditions.update else None)
    settings = Settings(
        alternatives=N_BEST,
        predictions=PREDICTIONS + len(conditions.ignored),
        max_units=max((len(dialogue.units) for dialogue in prepared), default=0) + 1,
    )
    engine = Engine({"model": model}, settings)
    played = track([dialogue for dialogue in prepared if dialogue.units], "evaluating")
    spotting = conditions.others == "spotted"
    events = _replay_spotting(engine, played, staging, others) if spotting else replay(engine, played, staging)
    return list(_outcomes(events, dialogues, conditions))


def _prepared(dialogue: Dialogue, name: str, conditions: Conditions) -> Dialogue:
    units = [
        replace(
            unit,
            text=_PUNCTUATION.sub(" ", unit.text).lower() if conditions.plain else unit.text,
            alternatives=() if conditions.transcripts else unit.alternatives,
            parses=unit.parses if conditions.parses else (),
            # Times would make the engine reorder units and drop repeats, and labels could not be matched to them.
            words=(),
            start=None,
            end=None,
        )
        for unit in dialogue.units
    ]
    return Dialogue(name, units, dialogue.date)


def _replay_spotting(
    engine: Engine, dialogues: Iterable[Dialogue], staging: Staging, spotted: set[str]
) -> Iterator[Event]:
    """Of the `spotted` speakers' words, only the keywords in the engine's latest hint are heard."""
    for dialogue in dialogues:
        yield from engine.process([Open(dialogue.name, owner=staging.owner, date=dialogue.date)])
        for unit in dialogue.units:
            speech = speech_of(dialogue, unit, unit.speaker in staging.given)
            if unit.speaker in spotted:
                said = f" {' '.join(words(speech.text or ''))} "
                wanted = (keyword.text for keyword in engine.hint(dialogue.name).keywords)
                hits = tuple(keyword for keyword in wanted if f" {' '.join(words(keyword))} " in said)
                speech = Speech(dialogue.name, unit.speaker, keywords=hits, segmented=True)
            yield from engine.process([speech])
        yield from engine.process([Close(dialogue.name)])


def _outcomes(events: Iterable[Event], dialogues: Sequence[Dialogue], conditions: Conditions) -> Iterator[Outcome]:
    predicted: list[str] = []
    for event in events:
        if isinstance(event, Next):
            predicted = [prediction.act for prediction in event.acts if prediction.act not in conditions.ignored]
        elif isinstance(event, Act):
            number = int(event.session)
            if conditions.scores(unit := dialogues[number].units[event.unit]):
                reset = event.flow.verdict == "reset"
                yield Outcome(number, unit, event.alternatives, event.arguments, predicted, event.uncertain, reset)
        elif isinstance(event, Error):
            raise InputError(f"dialogue {dialogues[int(event.session)].name!r}: {event.cause}")
