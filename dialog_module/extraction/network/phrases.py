"""Finds, at each word, the longest phrase of up to three words that ends there and was seen in training.

Every word and phrase has a row. A phrase's parent is the phrase without its first word, and has a lower row.
Each sentence closes with END, which also stands before the first word, so phrases know where they touch an edge.
"""

from collections.abc import Mapping, Sequence
from itertools import repeat
from sys import intern
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints
from dialog_module.languages.stand_ins import stand_ins
from dialog_module.units.unit import Observation

UNKNOWN, END, GAP = "<unknown>", "<end>", "<gap>"
RESERVED = (UNKNOWN, END, GAP)
LONGEST = 3
MAX_HYPOTHESES = 10
MAX_READ = 500  # words of one hypothesis
SPELT_LETTERS = 24
SLOTS = 1_048_573  # a prime, so large that few phrases want the same one
_ZEROS = str.maketrans("123456789", "0" * 9)


class Vocabulary(Struct, frozen=True):
    """`keys` has an array for each length of phrase from two up: parent's row * len(words) + first word's row.

    No two keys of one length are equal modulo SLOTS, so a look-up needs no search.

    `joined` undoes deleted punctuation ("im" is "i", "m"). `spellings` are runs of letters, which stand in for
    unknown words.
    """

    words: tuple[str, ...]
    keys: tuple[Ints, ...]
    joined: dict[str, tuple[str, ...]]
    spellings: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.words) + sum(map(len, self.keys))


class Sentences(NamedTuple):
    """The sentences of a batch, laid end to end. A unit has one for each hypothesis.

    `rows[k]` is the row of the longest known phrase of at most k + 1 words at each of `words`.
    `firsts` (each unit's first sentence) and `shares` are None if every unit is a single sentence.
    """

    words: list[str]
    rows: Sequence[Ints]
    starts: Ints
    sizes: Ints
    firsts: Ints | None
    shares: Floats | None

    def by_unit(self, values: Floats) -> Floats:
        """Mix the rows of each unit's sentences by their shares."""
        if self.firsts is None or self.shares is None:
            return values
        return np.add.reduceat(values * self.shares, self.firsts)


def spell(word: str) -> list[str]:
    """The runs of three and four letters in a word, with its edges marked and all digits alike.

    >>> spell("a12")
    ['<a0', 'a00', '00>', '<a00', 'a00>']
    """
    marked = f"<{word[:SPELT_LETTERS].translate(_ZEROS)}>"
    return [marked[start : start + size] for size in (3, 4) for start in range(len(marked) - size + 1)]


def keys_at(rows: Ints, words: Ints, back: int, word_count: int) -> Ints:
    """The key of each phrase in `rows`, made longer by the word `back` places before. `words` has its lead of ENDs."""
    return rows * word_count + words[LONGEST - 1 - back : -back]


class Phrases:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._word_rows = {intern(word): row for row, word in enumerate(vocabulary.words)}  # shared with the tagger
        self._word_rows |= stand_ins(self._word_rows)
        self._word_count = len(vocabulary.words)
        self._joined: Mapping[str, Sequence[str]] = vocabulary.joined
        self._none_joined = frozenset(vocabulary.joined).isdisjoint
        self._keys = np.concatenate((np.full(self._word_count, -1), *vocabulary.keys))
        self._slots = [np.zeros(SLOTS, np.uint16) for _ in vocabulary.keys]
        first_row = self._word_count
        for slots, keys in zip(self._slots, vocabulary.keys, strict=True):
            slots[keys % SLOTS] = np.arange(first_row, first_row + len(keys))
            first_row += len(keys)

    def find(self, units: Sequence[Observation]) -> Sentences:
        sentences, firsts, shares = _hypotheses(units)
        words = [END] * (LONGEST - 1)
        for sentence in sentences:
            parted = sentence if self._none_joined(sentence) else self._parted(sentence)
            words += parted if len(parted) <= MAX_READ else parted[:MAX_READ]
            words.append(END)
        word_rows = np.fromiter(map(self._word_rows.get, words, repeat(0)), np.int64, len(words))
        del words[: LONGEST - 1]
        rows = [word_rows[LONGEST - 1 :]]
        for back, slots in enumerate(self._slots, 1):
            wanted = keys_at(rows[-1], word_rows, back, self._word_count)
            found = slots.take(wanted % SLOTS)
            rows.append(np.where(self._keys.take(found) == wanted, found, rows[-1]))
        edges = (word_rows[LONGEST - 2 :] == RESERVED.index(END)).nonzero()[0]
        return Sentences(words, rows, edges[:-1], edges[1:] - edges[:-1], firsts, shares)

    def _parted(self, sentence: list[str]) -> list[str]:
        return [part for word in sentence for part in self._joined.get(word, (word,))]


def _hypotheses(units: Sequence[Observation]) -> tuple[list[list[str]], Ints | None, Floats | None]:
    plain = [unit.words for unit in units if not (unit.alternatives or unit.spotted)]
    if len(plain) == len(units):
        return plain, None, None
    sentences: list[list[str]] = []
    firsts, shares = [], []
    for unit in units:
        firsts.append(len(sentences))
        best = sorted(unit.alternatives, key=lambda hypothesis: -hypothesis[1])[:MAX_HYPOTHESES] or [(unit.words, 1)]
        total = sum(share for _, share in best)
        shares += [share / total for _, share in best]
        sentences += [_apart(words) if unit.spotted else words for words, _ in best]
    return sentences, np.array(firsts), np.array(shares, np.float32)[:, None]


def _apart(hits: list[str]) -> list[str]:
    """A spotter's hits are not neighbours, and none is known to open or close the sentence."""
    return [GAP, *(word for hit in hits for word in (hit, GAP))]
