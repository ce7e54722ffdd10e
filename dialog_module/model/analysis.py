"""The stages that run over arrays: act, concept and arguments for one unit from each of many sessions.

What goes in and what comes out is plain data, so another process can do this work.
"""

from itertools import repeat

from msgspec import Struct

from dialog_module.arrays import top, unstack
from dialog_module.extraction.hybrid import Winner
from dialog_module.model.model import Model
from dialog_module.protocol.events import Reading
from dialog_module.protocol.messages import Argument
from dialog_module.units.unit import NO_CUES, Cues, Observation
from dialog_module.units.words import words


class Wave(Struct, gc=False, array_like=True):
    """Units of different sessions, each with the extractor's and the tagger's state before it."""

    model_hash: str
    alternatives: int
    units: list[Observation]
    extractor_states: list[bytes]
    tagger_states: list[bytes]


class Analysis(Struct, gc=False, array_like=True, omit_defaults=True):
    """What the models make of one unit. `next_act_probs` is empty if the extractor predicts nothing.

    `turn_end` is the probability that another speaker comes next.
    """

    readings: list[Reading]
    uncertain: bool
    extractor_state: bytes
    next_act_probs: bytes
    turn_end: float | None
    arguments: tuple[Argument, ...] = ()
    tagger_state: bytes = b""
    winner: Winner | None = None
    cues: Cues = NO_CUES


def analyse(model: Model, wave: Wave) -> list[Analysis]:
    """A unit that seems out of domain is read again if it has arguments, since a name may be any word."""
    for unit in wave.units:
        unit.words = words(unit.text)
    analyses, mend = _analyse(model, wave), model.tracker.mender.mend
    for row, (unit, analysis) in enumerate(zip(wave.units, analyses, strict=True)):
        if analysis.uncertain and analysis.arguments and model.certainty:
            unit.named = sum(len(words(argument.value)) for argument in analysis.arguments if argument.span)
            states = wave.extractor_states[row : row + 1], wave.tagger_states[row : row + 1]
            [analysis] = [analyses[row]] = _analyse(model, Wave(wave.model_hash, wave.alternatives, [unit], *states))
        analysis.arguments, analysis.cues = mend(unit, analysis.readings[0].act, analysis.arguments)
    return analyses


def _analyse(model: Model, wave: Wave) -> list[Analysis]:
    units, labels = wave.units, model.labels
    found = model.extractor.extract(wave.extractor_states, units)
    each = top(found.pairs, wave.alternatives, labels.pairs, Reading)
    next_acts = [b""] * len(units) if found.next_acts is None else unstack(found.next_acts)
    analyses = list(map(Analysis, each, found.uncertain, found.states, next_acts, found.turn_ends or repeat(None)))
    if model.certainty:
        for row in model.certainty.doubts(found.pairs, each, units):
            analyses[row].uncertain |= units[row].act is None and units[row].concept is None
    best = []
    for row, (unit, analysis) in enumerate(zip(units, analyses, strict=True)):
        if unit.act is not None or unit.concept is not None:
            analysis.readings = _as_given(analysis.readings, unit)
        elif unit.parses:
            analysis.readings, parse, analysis.winner = model.hybrid.combine(
                found.pairs[row], unit.parses, wave.alternatives
            )
            analysis.arguments = parse.arguments if parse else ()
        best.append(labels.pair_index.get((analysis.readings[0].act, analysis.readings[0].concept), -1))
    for analysis, arguments, state in zip(analyses, *model.tagger.tag(wave.tagger_states, units, best), strict=True):
        analysis.arguments, analysis.tagger_state = analysis.arguments or arguments, state
    return analyses


def _as_given(readings: list[Reading], unit: Observation) -> list[Reading]:
    """The sender's labels stand, even where the model has never seen them."""
    fitting = [r for r in readings if unit.act in (None, r.act) and unit.concept in (None, r.concept)]
    if fitting:
        return fitting
    if unit.act is None:
        return [Reading(readings[0].act, unit.concept or "", readings[0].p)]
    return [Reading(unit.act, unit.concept or "", 1.0)]
