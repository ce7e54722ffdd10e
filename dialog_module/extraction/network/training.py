"""Trains the network until it stops improving on held-out dialogues, then blends and calibrates it on them."""

from collections.abc import Collection, Sequence
from math import ceil, inf
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats, Ints
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.extraction.extractor import side_by_side
from dialog_module.extraction.network.examples import Example, sequences
from dialog_module.extraction.network.inputs import lay_out
from dialog_module.extraction.network.layers import LabelFactors
from dialog_module.extraction.network.learner import NEXT_WEIGHT, Learner, Regularisation
from dialog_module.extraction.network.linear import Linear
from dialog_module.extraction.network.linear_training import LinearProblem
from dialog_module.extraction.network.model import LENIENT, Calibration, Network, NetworkWeights
from dialog_module.neural.autodiff import UNLABELLED
from dialog_module.neural.calibration import Fit, calibrate
from dialog_module.neural.ops import softmax
from dialog_module.neural.parameters import Parameters
from dialog_module.progress import track
from dialog_module.units.labels import Labels
from dialog_module.units.wording import Wording

USUAL_ROUNDS, MAX_ROUNDS, PATIENCE = 12, 36, 3
PLENTY = 1_000_000  # units learned from, after which no more than the usual rounds are spent
FEW_UNITS = 400  # fewer held-out units choose the round by chance
MAX_HELD_OUT = 20_000
MAX_LINEAR_UNITS = 12_000  # past this the wide path adds only time, unless an encoder feeds it
EASED, USUAL, STRICT = Regularisation(0.07, 0.14, 0.02), Regularisation(0.2, 0.4, 0.08), Regularisation(0.7, 0.55, 0.1)
PENALTIES = 0.2, 0.02
PRIOR = 0.25, 1.0  # the inverse temperatures of the network and the wide path, where few held-out units speak
ADAPTED_PRIOR = 1.0, 2.0  # where the network was trained before, and the wide path adds acts to it
UNCERTAIN_SHARE, NONSENSE_SHARE = 0.01, 0.002
# Held-out units of a formulaic corpus are never unfamiliar, but its users will find new wordings.
MIN_UNCERTAIN, MIN_NONSENSE = 1.4, 1.7


class Trial(NamedTuple):
    """Held-out examples, the state before each, and the log-probabilities of its pair and of the act after it."""

    examples: list[Example]
    states: list[bytes]
    pairs: Floats
    next_acts: Floats
    following: list[int]

    def fit(self, *others: Floats, prior: Sequence[float] = (0.5,)) -> Fit:
        return calibrate([self.pairs, *others], np.array([example.pair for example in self.examples]), prior)

    def fit_next(self) -> Fit:
        return calibrate([self.next_acts], np.array(self.following), [0.5])


def are_few(held_out: Sequence[Dialogue]) -> bool:
    return sum(unit.act is not None for dialogue in held_out for unit in dialogue.units) < FEW_UNITS


class NetworkTraining:
    """`start` is a trained network to go on from. If there are `wide_acts`, the wide path speaks only on them."""

    def __init__(
        self,
        train: Sequence[Dialogue],
        labels: Labels,
        wording: Wording,
        seed: int = 0,
        start: Parameters | None = None,
        wide_acts: Collection[str] = (),
    ) -> None:
        self._labels, self._wording, self._vocabulary = labels, wording, wording.features.vocabulary
        taught, self._of_pairs = sequences(train, labels), LabelFactors(labels).of_pairs
        self._learner = Learner(taught, labels, wording, seed, start)
        known = [example for examples in taught for example in examples if example.pair != UNLABELLED]
        self._problem = None
        if known and (len(known) <= MAX_LINEAR_UNITS or wording.encoder):
            units, pairs = [example.unit for example in known], np.array([example.pair for example in known])
            classes, of_classes = _against_the_rest(labels, wide_acts)
            self._problem = LinearProblem(wording.features, units, classes[pairs], of_classes, wording.encoder)
        self.penalty = PENALTIES[-1]
        self._prior = ADAPTED_PRIOR if wide_acts and set(labels.acts).difference(wide_acts) else PRIOR

    def train(self, dev: Sequence[Dialogue]) -> NetworkWeights:
        held_out = sequences(dev, self._labels)
        held_out = held_out[:: 1 + sum(map(len, held_out)) // MAX_HELD_OUT]
        if not held_out:
            return self.retrain(Calibration(network=self._prior[0], linear=self._prior[1], next_act=0.5), self.penalty)
        weights = self._usual_rounds() if are_few(dev) else self._best_round(held_out)
        trial = self._try(weights, held_out)
        scales = Calibration(network=trial.fit().scales[0], next_act=trial.fit_next().scales[0])
        if self._problem:
            tried = [(*self._blend(trial, self._problem.solve(penalty)), penalty) for penalty in PENALTIES]
            fit, linear, self.penalty = min(tried, key=lambda one: one[0].loss)
            weights, scales = (
                replace(weights, linear=linear),
                replace(scales, network=fit.scales[0], linear=fit.scales[1]),
            )
        weights = replace(weights, calibration=scales)
        return replace(weights, calibration=self._limits(weights, self._try(weights, held_out)))

    def retrain(self, calibration: Calibration, penalty: float) -> NetworkWeights:
        """With nothing held out, and what an earlier training found."""
        linear = self._problem.solve(penalty) if self._problem else None
        return replace(self._usual_rounds(), linear=linear, calibration=calibration)

    def _usual_rounds(self) -> NetworkWeights:
        for _ in track(range(USUAL_ROUNDS), "network"):
            weights = self._learner.round(USUAL)
        return weights

    def _best_round(self, held_out: Sequence[list[Example]]) -> NetworkWeights:
        least_loss, best_number, regularisation = inf, 0, USUAL
        for number in track(range(min(max(PLENTY // self._learner.units, USUAL_ROUNDS), MAX_ROUNDS)), "network"):
            weights = self._learner.round(regularisation)
            trial = self._try(weights, held_out)
            fit = trial.fit()
            if (loss := fit.loss + NEXT_WEIGHT * trial.fit_next().loss) < least_loss:
                best, least_loss, best_number = weights, loss, number
            if number - best_number == PATIENCE:
                break
            # Overconfidence means learning by heart. Modesty about clear-cut labels means too much noise.
            if regularisation != STRICT:
                eased = fit.accuracy > 0.9 and fit.scales[0] > 1
                regularisation = STRICT if fit.scales[0] < 0.85 else EASED if eased else USUAL
        return best

    def network(self, weights: NetworkWeights) -> Network:
        return Network(weights, self._labels, self._vocabulary, self._wording.encoder)

    def _try(self, weights: NetworkWeights, held_out: Sequence[list[Example]]) -> Trial:
        steps = list(side_by_side(self.network(weights), [[e.unit for e in examples] for examples in held_out]))
        acts = [[*(example.act for example in examples[1:]), UNLABELLED] for examples in held_out]
        return Trial(
            [held_out[step.dialogue][step.place] for step in steps],
            [step.state for step in steps],
            np.log([step.found.pair_probs[step.row] for step in steps]),
            np.log([step.found.next_act_probs[step.row] for step in steps]),  # type: ignore[index]
            [acts[step.dialogue][step.place] for step in steps],
        )

    def _blend(self, trial: Trial, linear: Parameters) -> tuple[Fit, Parameters]:
        units = [example.unit for example in trial.examples]
        scores = Linear(linear, self._vocabulary, self._wording.encoder).factor_scores(
            lay_out(self._vocabulary, units), units
        )
        return trial.fit(scores @ self._of_pairs, prior=self._prior), linear

    def _limits(self, weights: NetworkWeights, trial: Trial) -> Calibration:
        """The calibration with its limits, and with its scales for partials."""
        units = [example.unit for example in trial.examples]
        ood = self.network(weights).ood_scores(lay_out(self._vocabulary, units), units, softmax(trial.pairs))
        scales = replace(
            weights.calibration,
            uncertain_above=max(_passed_by(ood, UNCERTAIN_SHARE), MIN_UNCERTAIN),
            nonsense_above=max(_passed_by(ood, NONSENSE_SHARE), MIN_NONSENSE),
        )
        random, draws = (
            Random(0),
            list(zip(trial.states, trial.examples, strict=True)) * (1 + 8 * FEW_UNITS // len(units) // 2),
        )
        if not (drawn := [(state, prefix) for state, example in draws if (prefix := example.prefix(random))]):
            return scales
        states, prefixes = zip(*drawn, strict=True)
        as_whole, as_prefix = (
            self.network(replace(weights, calibration=replace(weights.calibration, partial=blend))).extract(
                states, [p.unit for p in prefixes]
            )
            for blend in ((1, 0), (0, 1))
        )
        pairs, ends = np.array([(prefix.pair, prefix.ends_turn) for prefix in prefixes]).T
        first, second = calibrate([np.log(as_whole.pair_probs), np.log(as_prefix.pair_probs)], pairs, (0.3, 0.5)).scales
        complete = np.array(as_prefix.turn_ends).clip(1e-6, 1 - 1e-6)
        [scale] = calibrate([np.log([1 - complete, complete]).T], ends, [0.7]).scales
        return replace(scales, partial=(first, second), complete=scale)


def _against_the_rest(labels: Labels, acts: Collection[str]) -> tuple[Ints, Floats]:
    """Each pair's class, and each class's factors. The pairs of other acts are one class with none, which scores 0."""
    of_pairs = LabelFactors(labels).of_pairs
    own = np.array([act in acts or not acts for act, _ in labels.pairs])
    of_classes = of_pairs[:, own] * ~of_pairs[:, ~own].any(1, keepdims=True)
    return np.where(own, own.cumsum() - 1, own.sum()), np.pad(of_classes, ((0, 0), (0, int(not own.all()))))


def _passed_by(ood_scores: list[float], share: float) -> float:
    """The score that about `share` of new units will pass. With too few units to tell, it errs on the lenient side."""
    ascending = sorted(score for score in ood_scores if score < LENIENT)
    if len(ascending) * share < 0.25:
        return LENIENT
    return ascending[min(ceil((len(ascending) + 1) * (1 - share)), len(ascending)) - 1]
