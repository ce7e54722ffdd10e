"""Turns the prediction for the next unit into a hint: a mixture of language models, keywords and a blend.

Nothing here touches the language models themselves, so a node never estimates them.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np

from dialog_module.arrays import DECIMALS, Floats
from dialog_module.hints.names import GENERAL, blend_names, model_names
from dialog_module.hints.topics import topic_of
from dialog_module.hints.weights import HintWeights
from dialog_module.protocol.events import Share
from dialog_module.protocol.messages import Keyword
from dialog_module.units.labels import Labels

__all__ = ["HintWeights", "Hinter"]

MAX_ACTS = 12
MIN_SHARE = 0.002
WORDS = 50
VALUES = 8
CONTRAST = 0.4  # 0 would rank words by their chance alone, 1 by how much the prediction raises it
VALUE_DECAY = 0.85
LEVELS = 5  # for keywords, the root of each act's chance against the best one's is rounded to this many steps
CACHED = 2048
_SCALE = 10**DECIMALS
_weight = attrgetter("weight")


class Hinter:
    def __init__(self, weights: HintWeights, labels: Labels) -> None:
        weights.check(len(labels.acts))
        self.weights = weights
        self._names = model_names(labels.acts, weights.counts.topics)
        self._trust = (weights.trust / weights.trust.sum() * (_SCALE - 1)).tolist()
        self._blend_names = blend_names(len(weights.blends))
        self._keywords = np.array(weights.keywords, object)
        scores = weights.chances / (weights.prior @ weights.chances) ** CONTRAST
        # One product gives the words' scores, each blend's expected log weight, and the chance of a repeated value.
        self._table = np.column_stack([scores, np.log(weights.blends.T), weights.echoes]).astype(np.float32)
        self._expected = lru_cache(CACHED)(self._expect)

    def hint(
        self, following: Floats, values: Sequence[str], concept: str = ""
    ) -> tuple[list[Share], list[Keyword], str]:
        """`following` is each act's chance of coming next; `values` are the likely argument values, best first.

        `concept` is the dialogue's last one that was not empty.
        """
        topic = topic_of(concept, self.weights.counts.topics)
        coarse = np.rint(np.sqrt(following * (LEVELS**2 / following[following.argmax()]))).astype(np.uint8)
        words, blend, weight = self._expected(coarse.tobytes(), topic)
        keywords = words.copy()
        if values:
            for value in values[:VALUES]:
                keywords.append(Keyword(value, int(weight * _SCALE + 0.999) / _SCALE))
                weight *= VALUE_DECAY
            keywords.sort(key=_weight, reverse=True)
        return self._shares(following, topic), keywords, blend

    def preloads(self) -> dict[str, tuple[list[Share], list[Keyword]]]:
        """What a recognizer that can only switch loads: the general model and each blend, with their keywords."""
        blends = zip(self._blend_names, self.weights.blends, strict=True)
        general = [Share(GENERAL, 1.0)], self.hint(self.weights.prior, ())[1]
        return {GENERAL: general} | {name: self.hint(blend, ())[:2] for name, blend in blends}

    def _expect(self, coarse: bytes, topic: int) -> tuple[list[Keyword], str, float]:
        """The keywords, the best blend and a repeated value's weight. A coarse prediction often comes again."""
        odds = np.frombuffer(coarse, np.uint8).astype(np.float32) ** 2
        row, words = odds / odds.sum() @ self._table, len(self._keywords)
        keywords = self._likely_words(row[:words] * self.weights.lifts[topic])
        return keywords, self._blend_names[row[words:-1].argmax()], float(row[-1]) ** 0.5

    def _shares(self, following: Floats, topic: int) -> list[Share]:
        """The likely acts' models, the topic's, and the general one, which also stands in for the unlikely acts."""
        p = following.tolist()
        acts, about, _ = self._trust
        known = topic < len(self.weights.counts.topics) and about >= 1
        scale = acts if known else acts + about
        lm, left = [], _SCALE
        for act in (-following).argsort(kind="stable")[:MAX_ACTS].tolist():
            share = int(p[act] * scale)
            if share < MIN_SHARE * _SCALE:
                break
            lm.append(Share(self._names[act], share / _SCALE))
            left -= share
        if known:
            lm.append(Share(self._names[len(p) + topic], int(about) / _SCALE))
            left -= int(about)
        lm.append(Share(GENERAL, left / _SCALE))
        return lm

    def _likely_words(self, scores: Floats) -> list[Keyword]:
        best = (-scores).argsort()[:WORDS]
        chosen = scores[best].astype(float)
        weights = np.ceil(chosen / chosen[:1] * _SCALE) / _SCALE
        return list(map(Keyword, self._keywords[best].tolist(), weights.tolist()))
