"""Splits an utterance into units, from its words and from the pauses between them.

The words give the log-odds that a unit starts at each one, and a pause adds its own. Case and punctuation play no
part, except that what is written as one token ("don't", "4:30") stays whole. Segments cover all but the white space.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats
from dialog_module.neural.parameters import Embedding, Parameters
from dialog_module.neural.vocabulary import Vocabulary
from dialog_module.neural.windows import classify, exact_layers
from dialog_module.protocol.messages import Span, Speech, Word
from dialog_module.units.words import is_unspaced, spans, words

PAUSES = (0.05, 0.15, 0.3, 0.5, 1.0, 2.0)  # seconds at which one class of pause ends and the next begins
_LOOK_AHEAD = 16  # words of the recognizer's list that the text may lack in a row, such as a spoken telephone number


class SegmenterWeights(Struct, frozen=True):
    """A unit starts where the words' log-odds and the pause's exceed `threshold`. Without `windows` words give 0."""

    windows: Parameters | None
    pauses: Floats
    threshold: float


class Segment(NamedTuple):
    span: Span
    start: float | None
    end: float | None


def pause_class(end: float | None, start: float | None) -> int | None:
    return None if end is None or start is None else bisect_right(PAUSES, start - end)


def _timed(said: list[str], timed: Sequence[Word]) -> list[Word | None]:
    """The recognizer's entry for each word of the text. Its list may differ, as in "twenty" beside "20"."""
    listed = [(word, entry) for entry in timed for word in words(entry.text)]
    spoken = [word for word, _ in listed]
    entries: list[Word | None] = []
    reached = 0
    for word in said:
        if word in spoken[reached : reached + _LOOK_AHEAD]:
            reached = spoken.index(word, reached) + 1
            entries.append(listed[reached - 1][1])
        else:
            entries.append(None)
    return entries


def _cut(text: str, end: int, start: int) -> int | None:
    """Where to cut between two words: at the last space, so that an opening quote goes with the second."""
    space = next((place for place in range(start, end, -1) if text[place - 1].isspace()), None)
    return start if space is None and (is_unspaced(text[end - 1]) or is_unspaced(text[start])) else space


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end].rstrip()
    return start + len(piece) - len(piece.lstrip()), start + len(piece)


def _segment(text: str, start: int, end: int, entries: Sequence[Word | None]) -> Segment:
    began = next((entry.start for entry in entries if entry and entry.start is not None), None)
    ended = next((entry.end for entry in reversed(entries) if entry and entry.end is not None), None)
    return Segment(_trimmed(text, start, end), began, ended)


class Segmenter:
    def __init__(self, weights: SegmenterWeights, vocabulary: Vocabulary) -> None:
        if weights.pauses.shape != (len(PAUSES) + 1,) or not np.isfinite(weights.pauses).all():
            raise ValueError("the segmenter's pauses are malformed")
        self._windows = weights.windows and (Embedding(vocabulary, weights.windows), exact_layers(weights.windows, 2))
        self._vocabulary, self._pauses, self._threshold = vocabulary, weights.pauses.tolist(), weights.threshold

    def log_odds(self, utterances: Sequence[list[str]]) -> list[list[float]]:
        """For each word, what the words alone say of a unit starting there. The first word's is 0."""
        if not self._windows or max(map(len, utterances), default=0) < 2:
            return [[0.0] * len(said) for said in utterances]
        (embedding, layers), tokens = self._windows, self._vocabulary.encode(utterances)
        inner = (range(start + 1, start + len(said)) for start, said in zip(tokens.starts, utterances, strict=True))
        scores = classify(
            layers, embedding(tokens, np.array(tokens.ids)), np.fromiter(chain.from_iterable(inner), np.intp)
        )
        odds = iter((scores[:, 1] - scores[:, 0]).tolist())
        return [[0.0, *islice(odds, len(said) - 1)] if said else [] for said in utterances]

    def split(self, utterances: Sequence[Speech]) -> list[list[Segment]]:
        """At least one segment for each utterance. Times come from its `words`."""
        said = [words(speech.text or "") if self._windows or speech.words else [] for speech in utterances]
        return list(map(self._split, utterances, said, self.log_odds(said)))

    def _split(self, speech: Speech, said: list[str], odds: list[float]) -> list[Segment]:
        text = speech.text or ""
        entries = _timed(said, speech.words) if speech.words else []
        for index, (before, after) in enumerate(pairwise(entries), 1):
            if before and after and before is not after and (kind := pause_class(before.end, after.start)) is not None:
                odds[index] += self._pauses[kind]
        segments = []
        first = reached = 0
        if likely := [index for index in range(1, len(odds)) if odds[index] > self._threshold]:
            places = spans(text)
            for index in likely:
                if (cut := _cut(text, places[index - 1][1], places[index][0])) is not None:
                    segments.append(_segment(text, reached, cut, entries[first:index]))
                    first, reached = index, cut
        return [*segments, _segment(text, reached, len(text), entries[first:])]
