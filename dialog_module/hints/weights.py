"""What a model stores for its hints: trigram counts for each act, keyword statistics and blends."""

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints


class HintCounts(Struct, frozen=True):
    """Column i of `triples` occurred `times[i]` times in units of the act `acts[i]` and the topic `about[i]`.

    One past the last act or topic means none.
    `words` is the vocabulary, joined with spaces. Its numbers are spelled out in `language`, if there is one.
    Weights from version 0.1 have `english` in its place.
    """

    words: str
    topics: tuple[str, ...]
    triples: Ints
    acts: Ints
    about: Ints
    times: Ints
    language: str | None = None
    english: bool = False

    @property
    def spelled_in(self) -> str | None:
        return "en" if self.english else self.language

    def check(self, acts: int) -> None:
        columns = self.times.shape
        if len(columns) != 1 or {self.acts.shape, self.about.shape} != {columns} or self.triples.shape != (3, *columns):
            raise ValueError("the hints' word counts differ in length")
        words = self.words.count(" ") + 1
        ends = (words, acts + 1, len(self.topics) + 1, 2**32)
        for array, end in zip((self.triples, self.acts, self.about, self.times), ends, strict=True):
            if array.dtype.kind != "u" or array.max(initial=0) >= end:
                raise ValueError("the hints' word counts are out of range")


class HintWeights(Struct, frozen=True):
    """Rows and columns that stand for acts follow `Labels.acts`.

    `trust` weighs the acts' models, the topic's and the general one. `prior` is how common each act is.
    `chances[act, k]` is the chance that a unit holds `keywords[k]`, and `lifts[topic, k]` a topic's factor on it.
    `echoes[act]` is the chance that a unit repeats an earlier value. Each row of `blends` is a mixture of acts.
    """

    counts: HintCounts
    keywords: tuple[str, ...]
    trust: Floats
    prior: Floats
    chances: Floats
    lifts: Floats
    echoes: Floats
    blends: Floats

    def check(self, acts: int) -> None:
        self.counts.check(acts)
        words, topics = len(self.keywords), len(self.counts.topics)
        tables = (self.trust, self.prior, self.chances, self.lifts, self.echoes, self.blends)
        shapes = ((3,), (acts,), (acts, words), (topics + 1, words), (acts,), (max(len(self.blends), 1), acts))
        for table, shape in zip(tables, shapes, strict=True):
            if table.shape != shape:
                raise ValueError("the hints do not fit the model's acts")
            if not np.all((table > 0) & (table < np.inf)):
                raise ValueError("the hints hold a weight that is not a positive number")
