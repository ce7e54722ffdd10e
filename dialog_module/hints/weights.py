"""What a model stores for its hints: trigram counts for each act, keyword statistics and blends."""

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints

_STORED_AS = {"topic_ids": "about", "mixture_weights": "trust", "keyword_probs": "chances", "repeat_probs": "echoes"}


class HintCounts(Struct, frozen=True, rename=_STORED_AS):
    """Column i of `triples` occurred `times[i]` times in units of the act `acts[i]` and the topic `topic_ids[i]`.

    One past the last act or topic means none.
    `words` is the vocabulary, joined with spaces. Its numbers are spelled out in `language`, if there is one.
    Weights from version 0.1 have `english` in its place.
    """

    words: str
    topics: tuple[str, ...]
    triples: Ints
    acts: Ints
    topic_ids: Ints
    times: Ints
    language: str | None = None
    english: bool = False

    @property
    def spelled_in(self) -> str | None:
        return "en" if self.english else self.language

    def check(self, acts: int) -> None:
        columns = self.times.shape
        if (
            len(columns) != 1
            or {self.acts.shape, self.topic_ids.shape} != {columns}
            or self.triples.shape != (3, *columns)
        ):
            raise ValueError("the hints' word counts differ in length")
        words = self.words.count(" ") + 1
        ends = (words, acts + 1, len(self.topics) + 1, 2**32)
        for array, end in zip((self.triples, self.acts, self.topic_ids, self.times), ends, strict=True):
            if array.dtype.kind != "u" or array.max(initial=0) >= end:
                raise ValueError("the hints' word counts are out of range")


class HintWeights(Struct, frozen=True, rename=_STORED_AS):
    """Rows and columns that stand for acts follow `Labels.acts`.

    `mixture_weights` are of the acts' models, the topic's and the general one. `prior` is each act's frequency.
    `keyword_probs[act, k]` is the chance that a unit holds `keywords[k]`; `lifts[topic, k]` is a topic's factor on it.
    `repeat_probs[act]` is that of a unit repeating an earlier value. Each row of `blends` is a mixture of acts.
    """

    counts: HintCounts
    keywords: tuple[str, ...]
    mixture_weights: Floats
    prior: Floats
    keyword_probs: Floats
    lifts: Floats
    repeat_probs: Floats
    blends: Floats

    def check(self, acts: int) -> None:
        self.counts.check(acts)
        words, topics = len(self.keywords), len(self.counts.topics)
        tables = (self.mixture_weights, self.prior, self.keyword_probs, self.lifts, self.repeat_probs, self.blends)
        shapes = ((3,), (acts,), (acts, words), (topics + 1, words), (acts,), (max(len(self.blends), 1), acts))
        for table, shape in zip(tables, shapes, strict=True):
            if table.shape != shape:
                raise ValueError("the hints do not fit the model's acts")
            if not np.all((table > 0) & (table < np.inf)):
                raise ValueError("the hints hold a weight that is not a positive number")
