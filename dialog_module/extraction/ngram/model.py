"""Extracts each unit's act and concept by equation 8: P(W | act) P(act) P(W | concept) P(concept), over defined pairs.

Words unseen in training say nothing. A unit is uncertain when it has no known word, or more unknown words than known.
A session's state is its last pair, which only a history prior looks at.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.extraction.extractor import Extraction, pair_mask
from dialog_module.extraction.ngram.lexicon import Preprocessor
from dialog_module.extraction.ngram.mixtures import Mixtures
from dialog_module.extraction.ngram.weights import EDGE, NO_TAG, NgramWeights, context
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

_WORDS_AT_ONCE = 2048
_NEVER = -1e9


def hypotheses(unit: Observation, preprocess: Preprocessor) -> Iterator[tuple[Sequence[str], float]]:
    """What may have been said, after preprocessing, with weights that sum to one."""
    for said, weight in unit.hypotheses or ((unit.words, 1.0),):
        yield preprocess(said), weight


def grams(ids: list[int], bigrams: bool) -> Iterator[tuple[int, int]]:
    """Each word after the word that it depends on. For unigrams that is always the edge."""
    return zip([EDGE, *ids], [*ids, EDGE], strict=True) if bigrams else zip([EDGE] * len(ids), ids, strict=True)


class Ngram:
    start = b""

    def __init__(self, weights: NgramWeights, labels: Labels) -> None:
        settings = weights.settings
        in_range = 0 <= settings.speaker_weight <= 1 and 1e-9 <= settings.smoothing <= 1e9
        if not (in_range and 0 < weights.inverse_temperature <= 9):
            raise ValueError("a setting of the n-gram model is out of range")
        if not (weights.vocabulary and weights.roles):
            raise ValueError("the n-gram model has no words or no roles")
        self._labels, self.weights = labels, weights
        self._preprocess = Preprocessor(settings.lexicon)
        self._ids = {word: index for index, word in enumerate(weights.vocabulary)}
        self._roles = np.array([*map(weights.roles.index, labels.roles), 0])
        self._sides = []
        for side, counts in enumerate((weights.acts, weights.concepts)):
            index = {label: place for place, label in enumerate(counts.labels)}
            if not index.keys() >= {pair[side] for pair in labels.pairs}:
                raise ValueError("the n-gram model lacks some of the labels")
            self._sides.append((Mixtures(weights, counts), [index[pair[side]] for pair in labels.pairs]))
        self._excluded = np.array([_NEVER * (settings.exclude_no_tag and act == NO_TAG) for act, _ in labels.pairs])

    def extract(self, states: Sequence[bytes], units: Sequence[Observation]) -> Extraction:
        scores, uncertain = self.scores(states, units)
        for row, unit in enumerate(units):
            if unit.given_act is not None or unit.given_concept is not None:
                scores[row, pair_mask(self._labels, unit.given_act, unit.given_concept) == 0] = -np.inf
                uncertain[row] = False
        odds = np.exp((scores - scores.max(1, keepdims=True)) * self.weights.inverse_temperature)
        pairs = (odds / odds.sum(1, keepdims=True)).astype(np.float32)
        best = pairs.argmax(1).tolist()
        after = [old if unsure else pair.to_bytes(4) for old, unsure, pair in zip(states, uncertain, best, strict=True)]
        return Extraction(pairs, uncertain, None, after)

    def scores(self, states: Sequence[bytes], units: Sequence[Observation]) -> tuple[Floats, list[bool]]:
        """The logarithm of equation 8 for each unit and pair, and whether each unit is uncertain."""
        bags = [self._bag(unit) for unit in units]
        rows = np.repeat(np.arange(len(units)), [len(bag) for bag, _ in bags])
        previous, words = np.array([gram for bag, _ in bags for gram in bag], np.int64).reshape(-1, 2).T
        counts = np.array([count for bag, _ in bags for count in bag.values()])
        roles = self._roles[[unit.role for unit in units]]
        scores = np.tile(self._excluded, (len(units), 1))
        for mixtures, label_of in self._sides:
            contexts = [
                context(label_of[int.from_bytes(state)] if state else -1, unit.same_speaker)
                for state, unit in zip(states, units, strict=True)
            ]
            logs = np.log(mixtures.prior(roles, np.array(contexts, np.int64)))
            for start in range(0, len(rows), _WORDS_AT_ONCE):
                some = slice(start, start + _WORDS_AT_ONCE)
                terms = np.log(mixtures.words(roles[rows[some]], previous[some], words[some])) * counts[some, None]
                unit_rows, firsts = np.unique(rows[some], return_index=True)
                logs[unit_rows] += np.add.reduceat(terms, firsts)
            scores += logs[:, label_of]
        return scores, [uncertain for _, uncertain in bags]

    def _bag(self, unit: Observation) -> tuple[dict[tuple[int, int], float], bool]:
        """The expected count of each known word with its previous word, over the recognizer's hypotheses."""
        bag: dict[tuple[int, int], float] = {}
        known = unknown = 0.0
        for tokens, weight in hypotheses(unit, self._preprocess):
            ids = [self._ids.get(token, -1) for token in tokens]
            unknown += weight * ids.count(-1)
            known += weight * (len(ids) - ids.count(-1))
            # A spotter's hits are not neighbours, so none depends on another.
            for gram in ((-1, word) for word in ids) if unit.spotted else grams(ids, self.weights.settings.bigrams):
                if gram[1] >= 0:
                    bag[gram] = bag.get(gram, 0) + weight
        return bag, not known or unknown > known
