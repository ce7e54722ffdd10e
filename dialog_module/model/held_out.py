"""Chooses, on held-out dialogues, how far to believe the extractor against a grammar and against the trigram."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.extractor import Extractor, side_by_side
from dialog_module.extraction.hybrid import fit_trust
from dialog_module.prediction.predictor import History, Predictor, PredictorWeights
from dialog_module.units.labels import Labels
from dialog_module.units.observing import observe

MAX_UNITS = 20_000
MIN_UNITS = 50
SHARES = np.linspace(0, 1, 11)
UNTESTED_SHARE = 0.5
WORTH_BLENDING = 0.003  # nats a unit; a smaller gain does not pay for the time


class HeldOutUnit(NamedTuple):
    """A unit, its probabilities, and what was known just before it."""

    unit: Unit
    pairs: Floats
    history: History
    expected: Floats | None


class HeldOut:
    def __init__(self, extractor: Extractor, weights: PredictorWeights, labels: Labels) -> None:
        self._extractor = extractor
        self._predictor = Predictor(weights, labels)
        self._labels = labels

    def trust(self, dev: Sequence[Dialogue]) -> float:
        parsed = [dialogue for dialogue in dev if any(unit.parses for unit in dialogue.units)]
        steps = [step for step in self._play(parsed) if step.unit.parses and step.unit.act is not None]
        return fit_trust(self._labels, [step.pairs for step in steps], [step.unit for step in steps])

    def shares(self, dev: Sequence[Dialogue]) -> tuple[float, float]:
        """The trigram's share of a prediction in a whole dialogue, and in one of which a single side is heard."""
        sides = [replace(d, units=side) for d in dev for side in d.sides()]
        return self._share(dev, one_sided=False), self._share(sides, one_sided=True)

    def _share(self, dialogues: Sequence[Dialogue], one_sided: bool) -> float:
        chances = [
            (step.expected[act], self._predictor.predict(step.history)[act])
            for step in self._play(dialogues)
            if step.expected is not None
            and (act := self._labels.act_index.get(step.unit.act or "")) is not None
            and self._predictor.is_one_sided(step.history) == one_sided
        ]
        if len(chances) < MIN_UNITS:
            return UNTESTED_SHARE
        likelihood = np.log(np.array(chances) @ [1 - SHARES, SHARES] + 1e-9).mean(0)
        best = likelihood.argmax() if likelihood.max() > likelihood[0] + WORTH_BLENDING else 0
        return round(float(SHARES[best]), 1)

    def _play(self, dialogues: Sequence[Dialogue]) -> Iterator[HeldOutUnit]:
        """With histories of recognised acts."""
        heard = [observe(dialogue, self._labels) for dialogue in dialogues]
        histories = [self._predictor.start] * len(heard)
        expected: list[Floats | None] = [None] * len(heard)
        for index, place, _, found, row in islice(side_by_side(self._extractor, heard), MAX_UNITS):
            yield HeldOutUnit(dialogues[index].units[place], found.pair_probs[row], histories[index], expected[index])
            expected[index] = None if found.next_act_probs is None else found.next_act_probs[row]
            if not found.uncertain[row]:
                act, _ = self._labels.pairs[found.pair_probs[row].argmax()]
                histories[index] = self._predictor.extend(histories[index], act, heard[index][place].role)
