"""The statistics that choose a state where the automaton alone cannot.

They are only how often each act follows each other, so they still serve after a person edits the flow. Laid over the
automaton, those counts make it a Markov chain. A unit that does not fit is explained by units that were missed or
misread, and the transition is chosen that the chain makes likeliest, given where the dialogue just was.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats
from dialog_module.flow.definition import Transition
from dialog_module.flow.machine import Exits, leaving
from dialog_module.units.labels import Labels

_SMOOTHING = 0.1
_ONE_MORE_MISSED = 0.5  # each further missed unit makes an explanation this much less likely
_MISREAD = 0.3  # the weight of "the last transition was wrong"
_RESTARTED = 0.01  # and that of "they began again"


class ResetWeights(Struct, frozen=True):
    """The act bigrams as model format 1 stores them. Later models take them from the predictor's trigram counts."""

    follows: Floats


class MarkovChain:
    """A belief is a row of weights over the states.

    `bigrams[a, b]` counts act b after act a. The last row is for a dialogue's start; the last column is empty.
    """

    def __init__(self, exits: Exits, start: str, bigrams: Floats, labels: Labels) -> None:
        if bigrams.shape != (len(labels.acts) + 1,) * 2 or not (np.isfinite(bigrams) & (bigrams >= 0)).all():
            raise ValueError("the flow's statistics do not match the model's acts")
        self._bigrams = bigrams.astype(np.float64) + _SMOOTHING
        self._acts = labels.act_index
        self._index = {state: number for number, state in enumerate(exits)}
        self._start = start
        self._leaving = {state: leaving(exits, state) for state in exits}
        entering: dict[str, set[int]] = {state: {-1} if state == start else set() for state in exits}
        for transitions in self._leaving.values():
            for transition in transitions:
                entering[transition.target].add(self._act(transition.act))
        self._probability: dict[Transition, float] = {}
        self._matrix = np.zeros((len(exits), len(exits)))
        for state, transitions in self._leaving.items():
            probs = self._exit_probs(state, sorted(entering[state]) or [-1])
            self._probability.update(zip(transitions, probs.tolist(), strict=True))
            self._matrix[self._index[state]] = self._target_probs(state, probs)
        self._reach = np.linalg.inv(np.eye(len(exits)) - _ONE_MORE_MISSED * self._matrix)

    def after_one_unheard(self, state: str, last_act: str) -> Floats:
        """Where the dialogue is if exactly one unit went unheard."""
        return self._target_probs(state, self._exit_probs(state, [self._act(last_act)]))

    def one_further(self, belief: Floats) -> Floats:
        return belief @ self._matrix

    def when_lost(self, state: str, last_act: str, origin: str) -> Floats:
        """Where the dialogue is if any number of units went unheard, or leaving `origin` was a mistake."""
        belief = self.after_one_unheard(state, last_act)
        belief[self._index[origin]] += _MISREAD
        belief[self._index[self._start]] += _RESTARTED
        return np.maximum(belief @ self._reach, 1e-12)

    def likeliest(self, candidates: Sequence[Transition], belief: Floats | None = None) -> Transition | None:
        """The best way into the state that these transitions most probably lead to; None if the belief allows none."""
        if belief is None and len(candidates) < 2:
            return next(iter(candidates), None)
        sources = [1.0] * len(self._index) if belief is None else belief.tolist()
        weights = {t: weight for t in candidates if (weight := sources[self._index[t.source]] * self._probability[t])}
        totals: dict[str, float] = defaultdict(float)
        for transition, weight in weights.items():
            totals[transition.target] += weight
        # Rounded, so that the last digits of one machine's arithmetic do not break a tie.
        return max(weights, key=lambda t: (np.float32(totals[t.target]), np.float32(weights[t])), default=None)

    def _act(self, act: str) -> int:
        return self._acts.get(act, -1)

    def _exit_probs(self, state: str, after: list[int]) -> Floats:
        counts = self._bigrams[after].sum(0)[[self._act(transition.act) for transition in self._leaving[state]]]
        probs: Floats = counts / counts.sum() if len(counts) else counts
        return probs

    def _target_probs(self, state: str, exit_probs: Floats) -> Floats:
        targets = np.array([self._index[transition.target] for transition in self._leaving[state]], np.intp)
        return np.bincount(targets, exit_probs, len(self._index)).astype(np.float64)
