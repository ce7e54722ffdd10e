"""Turns the prediction for the next unit into a hint: a mixture of language models, keywords, terms and a blend.

Nothing here touches the language models themselves, so a node never estimates them.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np

from dialog_module.arrays import DECIMALS, Floats
from dialog_module.hints.names import GENERAL, blend_names, model_names
from dialog_module.hints.topics import topic_of
from dialog_module.hints.weights import HintWeights
from dialog_module.protocol.events import Share
from dialog_module.protocol.messages import Argument, Keyword
from dialog_module.units.labels import Labels

__all__ = ["HintWeights", "Hinter", "terms"]

MAX_ACTS = 12
MIN_SHARE = 0.002
MAX_WORDS = 50
MAX_VALUES = 8
MAX_NAME_CHARACTERS = 60
MAX_RARE_WORDS = 5
RARE = 0.004  # a rare word is in a smaller share of the units
CONTRAST = 0.4  # 0 would rank words by their chance alone, 1 by how much the prediction raises it
VALUE_DECAY = 0.85
LEVELS = 5  # for keywords, the root of each act's chance against the best one's is rounded to this many steps
CACHE_BYTES = 8 << 20
_KEYWORD_BYTES = 80
_SCALE = 10**DECIMALS
_DIGIT = re.compile(r"\d")
_weight = attrgetter("weight")


def terms(arguments: Iterable[Argument]) -> list[Keyword]:
    """The first few names among the arguments. Dates and numbers are left out: neural recognizers know those."""
    names: dict[str, Keyword] = {}
    for argument in arguments:
        value = argument.value
        if argument.normal is None and len(value) <= MAX_NAME_CHARACTERS and not _DIGIT.search(value):
            names.setdefault(value.casefold(), Keyword(value))
            if len(names) == MAX_VALUES:
                break
    return list(names.values())


class Hinter:
    def __init__(self, weights: HintWeights, labels: Labels) -> None:
        weights.check(len(labels.acts))
        self.weights = weights
        self._names = model_names(labels.acts, weights.counts.topics)
        self._mixture_weights = (weights.mixture_weights / weights.mixture_weights.sum() * (_SCALE - 1)).tolist()
        self._blend_names = blend_names(len(weights.blends))
        self._keywords = np.array(weights.keywords, object)
        base_rates = weights.prior @ weights.keyword_probs
        self._rare = frozenset(word for word in self._keywords[base_rates < RARE] if len(word) > 3)
        scores = weights.keyword_probs / base_rates**CONTRAST
        # One product gives the words' scores, each blend's expected log weight, and the chance of a repeated value.
        self._table = np.column_stack([scores, np.log(weights.blends.T), weights.repeat_probs]).astype(np.float32)
        self._expected = lru_cache(CACHE_BYTES // (MAX_WORDS * _KEYWORD_BYTES + len(labels.acts)))(self._expect)

    def hint(
        self, next_act_probs: Floats, values: Sequence[str], concept: str = ""
    ) -> tuple[list[Share], list[Keyword], str]:
        """`next_act_probs` is each act's chance of coming next; `values` are the likely argument values, best first.

        `concept` is the dialogue's last one that was not empty.
        """
        topic = topic_of(concept, self.weights.counts.topics)
        scale = LEVELS**2 / next_act_probs[next_act_probs.argmax()]
        coarse = np.rint(np.sqrt(next_act_probs * scale)).astype(np.uint8)
        words, blend, weight = self._expected(coarse.tobytes(), topic)
        keywords = words.copy()
        if values:
            for value in values[:MAX_VALUES]:
                keywords.append(Keyword(value, int(weight * _SCALE + 0.999) / _SCALE))
                weight *= VALUE_DECAY
            keywords.sort(key=_weight, reverse=True)
        return self._shares(next_act_probs, topic), keywords, blend

    def rare(self, keywords: Sequence[Keyword]) -> list[Keyword]:
        """The few that a neural recognizer may not expect. Common words in its prompt mislead it."""
        return [keyword for keyword in keywords if keyword.text in self._rare][:MAX_RARE_WORDS]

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

    def _shares(self, next_act_probs: Floats, topic: int) -> list[Share]:
        """The likely acts' models, the topic's, and the general one, which also stands in for the unlikely acts."""
        p = next_act_probs.tolist()
        acts, topic_weight, _ = self._mixture_weights
        known = topic < len(self.weights.counts.topics) and topic_weight >= 1
        scale = acts if known else acts + topic_weight
        lm, left = [], _SCALE
        for act in (-next_act_probs).argsort(kind="stable")[:MAX_ACTS].tolist():
            share = int(p[act] * scale)
            if share < MIN_SHARE * _SCALE:
                break
            lm.append(Share(self._names[act], share / _SCALE))
            left -= share
        if known:
            lm.append(Share(self._names[len(p) + topic], int(topic_weight) / _SCALE))
            left -= int(topic_weight)
        lm.append(Share(GENERAL, left / _SCALE))
        return lm

    def _likely_words(self, scores: Floats) -> list[Keyword]:
        best = (-scores).argsort()[:MAX_WORDS]
        chosen = scores[best].astype(float)
        weights = np.ceil(chosen / chosen[:1] * _SCALE) / _SCALE
        return list(map(Keyword, self._keywords[best].tolist(), weights.tolist()))
