"""A model's language models by name, each estimated from the stored counts when it is first asked for."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.errors import InputError
from dialog_module.hints import smoothing
from dialog_module.hints.names import GENERAL, model_names
from dialog_module.hints.spoken import spoken_words
from dialog_module.hints.trigrams import MARKERS, LanguageModel, Mask, Ngrams
from dialog_module.hints.weights import HintCounts
from dialog_module.protocol.events import Share
from dialog_module.protocol.messages import Keyword
from dialog_module.units.labels import Labels

KEYWORD_RATE = 0.01  # how often a word of weight 1 is expected, beyond its usual frequency
CACHE_BYTES = 256 << 20  # for the adapted models; one that was dropped is estimated again


class LanguageModels:
    """`names` are all that `hint.lm` can hold."""

    def __init__(self, counts: HintCounts, labels: Labels) -> None:
        self._counts = counts
        self.language = counts.spelled_in
        self.names = model_names(labels.acts, counts.topics)
        self._acts = len(labels.acts)
        self.ngrams = Ngrams(counts.words.split(" "), counts.triples)
        self.vocabulary = self.ngrams.words[len(MARKERS) :]
        overall = self.ngrams.counts(counts.times)
        self._frequencies = (overall[0] + 1) / overall[0].sum()
        min_count = smoothing.min_shared_count(overall)
        self._shared: list[Mask] = [overall[0] >= 0, overall[1] >= min_count, overall[2] >= min_count]
        self._general = general = smoothing.general_model(self.ngrams, overall)
        size = sum(array.nbytes for array in (*general.p, *general.backoffs, *general.listed))
        self._adapted = lru_cache(CACHE_BYTES // size)(self._adapt)

    def __getitem__(self, name: str) -> LanguageModel:
        return self._general if name == GENERAL else self._adapted(name)

    def _adapt(self, name: str) -> LanguageModel:
        if name not in self.names:
            raise InputError(f"no language model is called {name!r}; does the node run another model?")
        counts, index = self._counts, self.names.index(name)
        rows = counts.acts == index if index < self._acts else counts.topic_ids == index - self._acts
        own = self.ngrams.counts(counts.times * rows)
        return smoothing.adapted_model(self._general, own, own[0].sum() / counts.times.sum(), self._shared)

    def can_mix(self, lm: Sequence[Share]) -> bool:
        return bool(lm) and all(share.name in self.names for share in lm)

    def words(self, text: str) -> list[str]:
        return spoken_words(text, self.language)

    def mixture(self, lm: Sequence[Share]) -> LanguageModel:
        """One back-off model that mixes these word by word."""
        total = sum(share.p for share in lm)
        parts = [(share.p / total, self[share.name]) for share in lm]
        p = [np.sum([weight * part.p[n].astype(float) for weight, part in parts], 0) for n in range(3)]
        return LanguageModel(self.ngrams, p, [np.any([part.listed[n] for _, part in parts], 0) for n in range(3)])

    def expecting(self, lm: Sequence[Share], keywords: Sequence[Keyword]) -> LanguageModel:
        """The mixture, with the keywords' words raised: the rarer and the weightier, the more."""
        weights = np.zeros(len(self._frequencies))
        for keyword in keywords:
            ids = [self.ngrams.ids[word] for word in self.words(keyword.text) if word in self.ngrams.ids]
            weights[ids] = np.maximum(weights[ids], keyword.weight)
        mixture = self.mixture(lm)
        return mixture.boosted(np.sqrt(1 + KEYWORD_RATE * weights / self._frequencies)) if keywords else mixture

    def log_probabilities(self, lm: Sequence[Share], sentences: Sequence[Sequence[str]]) -> Floats:
        """Each sentence's natural log probability, end included, if one of the models spoke all of it."""
        found = self.ngrams.find(sentences)
        starts = np.cumsum([0, *(len(words) + 1 for words in sentences[:-1])])
        logs = np.log([self[share.name].probabilities(found) for share in lm], dtype=float)
        shares = np.log([[share.p] for share in lm])
        mixed: Floats = np.logaddexp.reduce(np.add.reduceat(logs, starts, axis=1) + shares)
        return mixed
