"""Turns what a system answered for each unit into figures. The system need not be ours.

A unit with no answer counts as a miss. A part of the scores is absent when the corpus has nothing to judge it by.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from msgspec import Struct

from dialog_module.corpus.dialogue import Unit
from dialog_module.evaluation.measures import Figure, Measures, calibration_bins
from dialog_module.protocol.events import Reading
from dialog_module.protocol.messages import Argument
from dialog_module.units.words import words

N_BEST = 5
PREDICTIONS = 3


class Outcome(Struct, frozen=True, gc=False):
    """A labelled unit, and the answers for it, best first. `predicted` was given before the unit came."""

    dialogue: int
    unit: Unit
    readings: Sequence[Reading] = ()
    arguments: Sequence[Argument] = ()
    predicted: Sequence[str] = ()
    uncertain: bool = False
    reset: bool = False


class ActScore(Struct, frozen=True):
    act: str
    units: int
    precision: float
    recall: float
    f1: float


class Confusion(Struct, frozen=True):
    true: str
    found: str
    units: int


class Bin(Struct, frozen=True):
    confidence: float
    accuracy: float
    units: int


class Scores(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """`n_best` gives, for act, concept and both, how often the truth is in the first 1, 2, ... readings."""

    dialogues: int
    units: int
    act: Figure
    concept: Figure | None = None
    both: Figure | None = None
    macro_f1: Figure
    argument_f1: Figure | None = None
    calibration_error: Figure
    uncertain: Figure
    resets: Figure
    next_from_words: list[Figure]
    n_best: dict[str, list[float]]
    acts: list[ActScore]
    confusions: list[Confusion]
    calibration: list[Bin]


_FACETS: dict[str, Callable[[Unit | Reading], Hashable]] = {
    "act": lambda labelled: labelled.act,
    "concept": lambda labelled: labelled.concept,
    "both": lambda labelled: (labelled.act, labelled.concept),
}


def correct(outcome: Outcome, facet: str = "both", n: int = 1) -> bool:
    """Whether one of the first `n` readings has the true act, concept or both."""
    of = _FACETS[facet]
    return of(outcome.unit) in map(of, outcome.readings[:n])


def in_top(outcome: Outcome, n: int) -> bool:
    """Whether the true act was among the first `n` predictions."""
    return outcome.unit.act in outcome.predicted[:n]


def hit_rates(outcomes: Sequence[Outcome]) -> list[Figure]:
    """How often the true act was among the first one, two and three predictions."""
    measures = Measures([outcome.dialogue for outcome in outcomes])
    return [measures.share([in_top(outcome, n) for outcome in outcomes]) for n in range(1, PREDICTIONS + 1)]


def by_dialogue(outcomes: Sequence[Outcome], hit: Callable[[Outcome], bool]) -> dict[int, float]:
    """The share of hits in each dialogue."""
    hits = defaultdict(list)
    for outcome in outcomes:
        hits[outcome.dialogue].append(hit(outcome))
    return {dialogue: round(sum(own) / len(own), 4) for dialogue, own in hits.items()}


def score(outcomes: Sequence[Outcome]) -> Scores:
    """All figures for at least one outcome."""
    measures = Measures([outcome.dialogue for outcome in outcomes])
    facets = list(_FACETS) if any(outcome.unit.concept for outcome in outcomes) else ["act"]
    hits = {facet: [[correct(o, facet, n) for o in outcomes] for n in range(1, N_BEST + 1)] for facet in facets}
    accuracy = {facet: measures.share(hits[facet][0]) for facet in facets}
    true = [outcome.unit.act or "" for outcome in outcomes]
    found = [outcome.readings[0].act if outcome.readings else "" for outcome in outcomes]
    confidences = [outcome.readings[0].p if outcome.readings else 0 for outcome in outcomes]
    pairs = Counter(zip(true, found, strict=True))
    confusions = [Confusion(*pair, units) for pair, units in pairs.most_common() if pair[0] != pair[1]]
    return Scores(
        dialogues=len({outcome.dialogue for outcome in outcomes}),
        units=len(outcomes),
        act=accuracy["act"],
        concept=accuracy.get("concept"),
        both=accuracy.get("both"),
        macro_f1=measures.macro_f1(true, found),
        argument_f1=_argument_f1(outcomes, measures),
        calibration_error=measures.calibration_error(confidences, hits[facets[-1]][0]),
        uncertain=measures.share([outcome.uncertain for outcome in outcomes]),
        resets=measures.share([outcome.reset for outcome in outcomes]),
        next_from_words=hit_rates(outcomes),
        n_best={facet: np.mean(hits[facet], 1).round(4).tolist() for facet in facets},
        acts=_act_scores(Counter(true), Counter(found), pairs),
        confusions=confusions,
        calibration=_bins(confidences, hits[facets[-1]][0]),
    )


def _argument_f1(outcomes: Sequence[Outcome], measures: Measures) -> Figure | None:
    """An argument is right if it has the true name and the true value's words. Only annotated units count."""
    if not any(outcome.unit.arguments for outcome in outcomes):
        return None
    counts = np.zeros((len(outcomes), 3))
    for row, outcome in zip(counts, outcomes, strict=True):
        if outcome.unit.arguments is not None:
            true, found = (
                Counter((argument.name, *words(argument.value)) for argument in arguments)
                for arguments in (outcome.unit.arguments, outcome.arguments)
            )
            row[:] = (true & found).total(), true.total(), found.total()
    return measures.f1(*counts.T)


def _act_scores(true: Counter[str], found: Counter[str], pairs: Counter[tuple[str, str]]) -> list[ActScore]:
    scores = []
    for act, units in true.most_common():
        right = pairs[act, act]
        shares = right / max(1, found[act]), right / units, 2 * right / (units + found[act])
        scores.append(ActScore(act, units, *(round(share, 4) for share in shares)))
    return scores


def _bins(confidences: list[float], hits: list[bool]) -> list[Bin]:
    bins = calibration_bins(confidences)
    sums = (np.bincount(bins, values).tolist() for values in (None, confidences, hits))
    return [Bin(round(sure / n, 4), round(right / n, 4), n) for n, sure, right in zip(*sums, strict=True) if n]
