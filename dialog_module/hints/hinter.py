"""Turns the prediction for the next unit into a hint: a mixture of language models, keywords, terms and a blend.

Nothing here touches the language models themselves, so a node never estimates them.
"""

import re
from bisect import insort
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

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
LEVELS = 5  # the root of each act's chance against the best one's is rounded to so many steps, which makes whole odds
_SCALE = 10**DECIMALS
_GRID = 2.0**30  # whole odds times multiples of its inverse add up exactly, so no hint depends on its batch
_DIGIT = re.compile(r"\d")

HintParts = tuple[list[Share], list[Keyword], str]  # the language models, the keywords and the blend


def terms(arguments: Iterable[Argument]) -> list[Keyword]:
    """The first few names among the arguments. Dates and numbers are left out: neural recognizers know those."""
    names: dict[str, Keyword] = {}
    for argument in arguments:
        if argument.normal is None and len(value := argument.value) <= MAX_NAME_CHARACTERS and (key := _name(value)):
            if key not in names:
                names[key] = Keyword(value)
            if len(names) == MAX_VALUES:
                break
    return list(names.values())


@lru_cache(maxsize=1 << 12)
def _name(value: str) -> str:
    return "" if _DIGIT.search(value) else value.casefold()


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
        table = np.column_stack([scores, np.log(weights.blends.T), weights.repeat_probs]).astype(float)
        self._table = np.rint(table * _GRID) / _GRID
        self._topic = lru_cache(maxsize=1 << 10)(partial(topic_of, topics=weights.counts.topics))

    def hint(self, next_act_probs: Floats, values: Sequence[str], concept: str = "") -> HintParts:
        """`next_act_probs` is each act's chance of coming next; `values` are the likely argument values, best first.

        `concept` is the dialogue's last one that was not empty.
        """
        return self.hints(next_act_probs[None], [values], [concept])[0]

    def hints(
        self, next_act_probs: Floats, values: Sequence[Sequence[str]], concepts: Sequence[str]
    ) -> list[HintParts]:
        """The same for many rows."""
        topics, words = list(map(self._topic, concepts)), len(self._keywords)
        odds = np.rint(LEVELS * np.sqrt(next_act_probs / next_act_probs.max(1, keepdims=True))) ** 2
        expected = odds.dot(self._table) / odds.sum(1, keepdims=True)
        keywords = self._likely_words(expected[:, :words] * self.weights.lifts.take(topics, 0))
        for own, said, repeats in zip(keywords, values, expected[:, -1].tolist(), strict=True):
            for rank, value in enumerate(said[:MAX_VALUES]):
                weight = int(repeats**0.5 * VALUE_DECAY**rank * _SCALE + 0.999) / _SCALE
                insort(own, Keyword(value, weight), key=_lightness)
        likeliest = (-next_act_probs).argsort(1, kind="stable")[:, :MAX_ACTS].tolist()
        lms = map(self._shares, next_act_probs.tolist(), likeliest, topics)
        blends = map(self._blend_names.__getitem__, expected[:, words:-1].argmax(1).tolist())
        return list(zip(lms, keywords, blends, strict=True))

    def rare(self, keywords: Sequence[Keyword]) -> list[Keyword]:
        """The few that a neural recognizer may not expect. Common words in its prompt mislead it."""
        return [keyword for keyword in keywords if keyword.text in self._rare][:MAX_RARE_WORDS]

    def preloads(self) -> dict[str, tuple[list[Share], list[Keyword]]]:
        """What a recognizer that can only switch loads: the general model and each blend, with their keywords."""
        blends = zip(self._blend_names, self.weights.blends, strict=True)
        general = [Share(GENERAL, 1.0)], self.hint(self.weights.prior, ())[1]
        return {GENERAL: general} | {name: self.hint(blend, ())[:2] for name, blend in blends}

    def _shares(self, p: list[float], likeliest: list[int], topic: int) -> list[Share]:
        """The likely acts' models, the topic's, and the general one, which also stands in for the unlikely acts."""
        acts, topic_weight, _ = self._mixture_weights
        known = topic < len(self.weights.counts.topics) and topic_weight >= 1
        scale = acts if known else acts + topic_weight
        lm, left = [], _SCALE
        for act in likeliest:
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

    def _likely_words(self, scores: Floats) -> list[list[Keyword]]:
        """A weight and its word's column make one integer, since integers sort much faster than places do."""
        count = len(self._keywords)
        weights = np.ceil(scores / scores.max(1, keepdims=True, initial=1 / _GRID) * _SCALE).astype(np.int32)
        keys = np.sort(np.arange(count, dtype=np.int32) - weights * count)[:, :MAX_WORDS]
        texts, chosen = self._keywords.take(keys % count).tolist(), (keys // count / -_SCALE).tolist()
        return [list(map(Keyword, *row)) for row in zip(texts, chosen, strict=True)]


def _lightness(keyword: Keyword) -> float:
    return -keyword.weight
