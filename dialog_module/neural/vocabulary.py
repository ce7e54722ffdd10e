"""A model's words, phrases and subwords. Every network's embedding table has its rows in this order.

Sentences lie end to end in one line, each closed by END and followed by PADs, so no window or phrase spans two.
A phrase's parent is the phrase without its first word. An unknown word stands for the sum of its subwords.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import repeat

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Ints

RESERVED = "<unknown>", "<pad>", "<end>", "<gap>"
UNKNOWN, PAD, END, GAP = range(len(RESERVED))
MARGIN = 4  # tokens between two sentences
MAX_LETTERS = 24
_LEAD, _TAIL = [RESERVED[PAD]] * MARGIN, [RESERVED[END]] + [RESERVED[PAD]] * (MARGIN - 1)
_ZEROS = str.maketrans("123456789", "0" * 9)


class Tokens(Struct, gc=False):
    """A line of sentences, and the place of each one's first word."""

    words: list[str]
    ids: list[int]
    starts: list[int]


def word_classes(word: str) -> tuple[str, ...]:
    """The shape of a word's digits or else its endings, narrowest first. The last class holds every word.

    >>> word_classes("23rd"), word_classes("denver")
    (('#00rd', '#0', '#'), ('#-ver', '#-er', '#'))
    """
    if any(map(str.isdecimal, word)):
        return "#" + "".join("0" if c.isdecimal() else c for c in word[:MAX_LETTERS]), "#0", "#"
    return f"#-{word[-3:]}", f"#-{word[-2:]}", "#"


def subwords(word: str) -> list[str]:
    """A word's character 3- and 4-grams, with its edges marked and all digits alike, and its classes.

    >>> subwords("a12")
    ['<a0', 'a00', '00>', '<a00', 'a00>', '#a00', '#0', '#']
    """
    marked = f"<{word[:MAX_LETTERS].translate(_ZEROS)}>"
    grams = [marked[start : start + size] for size in (3, 4) for start in range(len(marked) - size + 1)]
    return [*grams, *dict.fromkeys(word_classes(word))]


class Vocabulary(Struct, frozen=True, dict=True):
    """The first `seen` words are the corpus's; the others have only `pretrained` vectors, or are another network's.

    `bigrams` and `trigrams` hold words' ids. `aliases` respell a word as the corpus has it: "im" as "i", "m".
    """

    words: tuple[str, ...]
    seen: int
    bigrams: Ints
    trigrams: Ints
    subwords: tuple[str, ...]
    aliases: dict[str, tuple[str, ...]] = {}
    negators: tuple[str, ...] = ()
    pretrained: bool = False

    def __post_init__(self) -> None:
        for length, phrases in enumerate((self.bigrams, self.trigrams), 2):
            if phrases.shape[1:] != (length,) or phrases.dtype.kind != "u" or phrases.max(initial=0) >= self.seen:
                raise ValueError("the vocabulary's phrases do not fit its words")
        if self.words[: len(RESERVED)] != RESERVED or not len(RESERVED) <= self.seen <= len(self.words):
            raise ValueError("the vocabulary's words are malformed")

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def longer(self) -> list[dict[int, int]]:
        """For each word and bigram, the rows of the phrases whose parent it is, by their first word."""
        none: dict[int, int] = {}
        longer = [none] * (len(self.words) + len(self.bigrams))
        for row, (first, parent, *last) in enumerate(self.bigrams.tolist() + self.trigrams.tolist(), len(self.words)):
            parent = longer[last[0]][parent] if last else parent
            longer[parent] = longer[parent] or {}
            longer[parent][first] = row
        return longer

    @cached_property
    def shorter(self) -> Ints:
        """Each row itself, but a trigram's parent."""
        parents = [self.longer[last][middle] for _, middle, last in self.trigrams.tolist()]
        return np.concatenate([np.arange(len(self.longer)), np.array(parents, np.intp)])

    @cached_property
    def subword_ids(self) -> dict[str, int]:
        return {subword: row for row, subword in enumerate(self.subwords)}

    @cached_property
    def _negators(self) -> frozenset[int]:
        return frozenset(self.ids[word] for word in self.negators)

    def size(self, phrases: bool) -> int:
        """The number of rows before the subwords', in a table with or without phrases."""
        return len(self.words) + phrases * (len(self.bigrams) + len(self.trigrams))

    def spell(self, word: str) -> list[int]:
        return [row for row in map(self.subword_ids.get, subwords(word)) if row is not None]

    def encode(self, sentences: Iterable[list[str]]) -> Tokens:
        line, starts = _LEAD.copy(), []
        for words in sentences:
            starts.append(len(line))
            line += words
            line += _TAIL
        return Tokens(line, list(map(self.ids.get, line, repeat(UNKNOWN))), starts)

    def phrases(self, ids: Iterable[int]) -> list[int]:
        """At each token of a line, the row of the longest known phrase that ends there."""
        longer, rows, first, second = self.longer, [], PAD, PAD
        for word in ids:
            bigram = longer[word].get(second)
            rows.append(word if bigram is None else longer[bigram].get(first, bigram))
            first, second = second, word
        return rows

    def negated(self, ids: list[int]) -> list[int]:
        """The places of the negators."""
        negators = self._negators
        return [] if negators.isdisjoint(ids) else [place for place, row in enumerate(ids) if row in negators]

    def respell(self, words: list[str]) -> list[str]:
        if self.aliases.keys().isdisjoint(words):
            return words
        return [part for word in words for part in self.aliases.get(word, (word,))]


def as_ids(phrases: Iterable[tuple[int, ...]], length: int) -> Ints:
    return np.array(list(phrases), np.uint32).reshape(-1, length)


EMPTY = Vocabulary(RESERVED, len(RESERVED), as_ids((), 2), as_ids((), 3), ())
