"""The stages that need nothing of a session but the networks' states: act, concept and arguments.

A session's first unit goes into the first wave and its second into the second, and a wave is analysed as one array.
What goes in and what comes out is plain data, so another process can do this work.
"""

from collections import defaultdict
from itertools import repeat

from msgspec import Struct

from dialog_module.arrays import top, unstack
from dialog_module.extraction.hybrid import Winner
from dialog_module.model.model import Model
from dialog_module.protocol.events import Reading
from dialog_module.protocol.messages import Argument
from dialog_module.units.unit import NO_CUES, Cues, Observation
from dialog_module.units.words import words

WIDEST_WAVE = 256  # wider arrays fall out of the processor's cache
States = tuple[bytes, bytes]  # the extractor's and the tagger's


class Work(Struct, gc=False, array_like=True):
    """`before` has the states from which each unit starts, or else the row of the earlier unit that it follows."""

    model_hash: str
    alternatives: int
    units: list[Observation]
    before: list[States | int]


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

    @property
    def states(self) -> States:
        return self.extractor_state, self.tagger_state


def analyse(model: Model, work: Work) -> list[Analysis]:
    depths: list[int] = []
    waves: dict[int, list[int]] = defaultdict(list)
    for row, (unit, before) in enumerate(zip(work.units, work.before, strict=True)):
        unit.words = words(unit.text)
        depths.append(depths[before] + 1 if isinstance(before, int) else 0)
        waves[depths[row]].append(row)
    found: dict[int, Analysis] = {}
    for wave in waves.values():
        for start in range(0, len(wave), WIDEST_WAVE):
            rows, units, states = wave[start : start + WIDEST_WAVE], [], []
            for row in rows:
                units.append(work.units[row])
                states.append(found[before].states if isinstance(before := work.before[row], int) else before)
            found.update(zip(rows, _analyse_wave(model, units, states, work.alternatives), strict=True))
    return list(map(found.__getitem__, range(len(found))))


def _analyse_wave(model: Model, units: list[Observation], states: list[States], alternatives: int) -> list[Analysis]:
    """A unit that seems out of domain is read again if it has arguments, since a name may be any word."""
    analyses, mend = _run_networks(model, units, states, alternatives), model.tracker.mender.mend
    for row, (unit, analysis) in enumerate(zip(units, analyses, strict=True)):
        if analysis.uncertain and analysis.arguments and model.certainty:
            unit.named = sum(len(words(argument.value)) for argument in analysis.arguments if argument.span)
            analyses[row] = analysis = _run_networks(model, [unit], [states[row]], alternatives)[0]
        analysis.arguments, analysis.cues = mend(unit, analysis.readings[0].act, analysis.arguments)
    return analyses


def _run_networks(model: Model, units: list[Observation], states: list[States], alternatives: int) -> list[Analysis]:
    labels, (extractor_states, tagger_states) = model.labels, zip(*states, strict=True)
    found = model.extractor.extract(extractor_states, units)
    each = top(found.pair_probs, alternatives, labels.pairs, Reading)
    next_acts = [b""] * len(units) if found.next_act_probs is None else unstack(found.next_act_probs)
    analyses = list(map(Analysis, each, found.uncertain, found.states, next_acts, found.turn_ends or repeat(None)))
    if model.certainty:
        for row in model.certainty.doubts(found.pair_probs, each, units):
            analyses[row].uncertain |= units[row].given_act is None and units[row].given_concept is None
    best = []
    for row, (unit, analysis) in enumerate(zip(units, analyses, strict=True)):
        if unit.given_act is not None or unit.given_concept is not None:
            analysis.readings = _as_given(analysis.readings, unit)
        elif unit.parses:
            analysis.readings, parse, analysis.winner = model.hybrid.combine(
                found.pair_probs[row], unit.parses, alternatives
            )
            analysis.arguments = parse.arguments if parse else ()
        best.append(labels.pair_index.get((analysis.readings[0].act, analysis.readings[0].concept), -1))
    for analysis, arguments, state in zip(analyses, *model.tagger.tag(tagger_states, units, best), strict=True):
        analysis.arguments, analysis.tagger_state = analysis.arguments or arguments, state
    return analyses


def _as_given(readings: list[Reading], unit: Observation) -> list[Reading]:
    """The sender's labels stand, even where the model has never seen them."""
    fitting = [r for r in readings if unit.given_act in (None, r.act) and unit.given_concept in (None, r.concept)]
    if fitting:
        return fitting
    if unit.given_act is None:
        return [Reading(readings[0].act, unit.given_concept or "", readings[0].p)]
    return [Reading(unit.given_act, unit.given_concept or "", 1.0)]
