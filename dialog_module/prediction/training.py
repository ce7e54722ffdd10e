"""Counts a corpus's act sequences, and keeps clusters of them only if they predict held-out dialogues better."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, islice

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.prediction.clusters import cluster
from dialog_module.prediction.predictor import WINDOW, Predictor, PredictorWeights
from dialog_module.prediction.trigram import START, TrigramWeights, fit_trigram, token_of
from dialog_module.units.labels import Labels

Trigrams = list[tuple[int, int, int]]

CLUSTERS = 8
_DIALOGUES_FOR_A_CLUSTER = 10
_HELD_OUT_UNITS = 200, 4_000


def train_predictor(
    train: Sequence[Dialogue],
    dev: Sequence[Dialogue],
    labels: Labels,
    deviations: frozenset[str] = frozenset(),
    clusters: int | None = None,
) -> PredictorWeights:
    """`clusters` forces that many, and 1 means none. By default `dev` decides."""
    acts = len(labels.acts)
    dialogues = [found for dialogue in train if (found := _trigrams(dialogue.units, labels, deviations))]
    sides = (_trigrams(side, labels, deviations) for dialogue in train for side in dialogue.sides())
    plain = PredictorWeights(
        trigram=fit_trigram(chain.from_iterable(dialogues), acts),
        one_side=fit_trigram(chain.from_iterable(sides), acts),
        one_sided_after=_longer_than_openings(train),
        deviations=tuple(sorted(deviations)),
        context_roles=tuple(map(labels.role, labels.unlabelled_roles(train))),
    )
    count = clusters or min(CLUSTERS, len(dialogues) // _DIALOGUES_FOR_A_CLUSTER)
    if count < 2 or not dialogues:
        return plain
    clustered = replace(plain, clusters=_fit_clusters(dialogues, count, acts))
    return clustered if clusters or _is_better(clustered, plain, dev, labels) else plain


def _trigrams(units: Iterable[Unit], labels: Labels, deviations: frozenset[str]) -> Trigrams:
    found = []
    earlier = last = START
    for unit in units:
        if unit.act is not None and (act := labels.act_index.get(unit.act)) is not None:
            found.append((earlier, last, act))
            if unit.act not in deviations:
                earlier, last = last, token_of(act, labels.role(unit.speaker))
    return found


def _longer_than_openings(train: Sequence[Dialogue]) -> int:
    """A number of units that the first speaker of a whole dialogue hardly ever reaches before another speaks."""
    openings = [len(list(run)) for d in train for _, run in islice(groupby(d.units, lambda unit: unit.speaker), 1)]
    return min(WINDOW - 1, int(np.quantile(openings or [WINDOW], 0.95)) + 1)


def _fit_clusters(dialogues: Sequence[Trigrams], count: int, acts: int) -> tuple[TrigramWeights, ...]:
    members: dict[int, Trigrams] = defaultdict(list)
    for trigrams, chosen in zip(dialogues, cluster(dialogues, count).tolist(), strict=True):
        members[chosen] += trigrams
    return tuple(fit_trigram(trigrams, acts) for trigrams in members.values())


def _is_better(new: PredictorWeights, old: PredictorWeights, dev: Sequence[Dialogue], labels: Labels) -> bool:
    """Whether the hit rates for one to three predictions rise by more than twice their standard error."""
    gains = _hits(new, dev, labels) - _hits(old, dev, labels)
    return len(gains) >= _HELD_OUT_UNITS[0] and bool(gains.mean() > 2 * gains.std() / np.sqrt(len(gains)))


def _hits(weights: PredictorWeights, dev: Sequence[Dialogue], labels: Labels) -> Floats:
    predictor = Predictor(weights, labels)
    known = ([unit for unit in dialogue.units if unit.act in labels.act_index] for dialogue in dev)
    ranks = [
        np.argsort(-predictor.predict(history), kind="stable").tolist().index(labels.act_index[unit.act or ""])
        for history, unit in islice(chain.from_iterable(map(predictor.histories, known)), _HELD_OUT_UNITS[1])
    ]
    return np.array([max(0, 3 - rank) for rank in ranks], float)
