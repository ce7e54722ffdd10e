"""Chooses the words, phrases and spellings that get a vector. The caps bound a model's size, whatever the corpus."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Ints
from dialog_module.extraction.network.phrases import END, LONGEST, RESERVED, SLOTS, Phrases, Vocabulary, keys_at, spell
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

MAX_WORDS = 16_000
MAX_PHRASES = (24_000, 16_000)  # with the words, few enough to number in 16 bits
MIN_SEEN = (2, 3)
MAX_SPELLINGS = 8_000


def choose_vocabulary(units: Sequence[Observation]) -> Vocabulary:
    vocabulary = Vocabulary(RESERVED, (), _joined(units), ())
    counts = Counter(Phrases(vocabulary).find(units).words)
    common = [word for word, _ in counts.most_common(MAX_WORDS) if word not in RESERVED]
    spellings = Counter(chain.from_iterable(map(spell, common)))
    vocabulary = replace(
        vocabulary,
        words=(*RESERVED, *common),
        spellings=tuple(spelling for spelling, _ in spellings.most_common(MAX_SPELLINGS)),
    )
    for back, (most, least) in enumerate(zip(MAX_PHRASES, MIN_SEEN, strict=True), 1):
        keys, times = np.unique(_longer(vocabulary, units, back), return_counts=True)
        commonest = keys[np.argsort(-times, kind="stable")[: int((times >= least).sum())]]
        _, first_in_slot = np.unique(commonest % SLOTS, return_index=True)
        vocabulary = replace(vocabulary, keys=(*vocabulary.keys, np.sort(commonest[np.sort(first_in_slot)[:most]])))
    return vocabulary


def _longer(vocabulary: Vocabulary, units: Sequence[Observation], back: int) -> Ints:
    """The key of every phrase that is one word longer than the longest in the vocabulary, within one sentence."""
    sentences = Phrases(vocabulary).find(units)
    rows = sentences.rows
    word_rows = np.concatenate(([RESERVED.index(END)] * (LONGEST - 1), rows[0]))
    keys = keys_at(rows[-1], word_rows, back, len(vocabulary.words))
    place = np.arange(len(keys)) - sentences.starts.repeat(sentences.sizes)
    has_parent = rows[-1] != (rows[-2] if back > 1 else 0)
    usable: Ints = keys[has_parent & (place >= back - 1) & (keys % len(vocabulary.words) != 0)]
    return usable


def _joined(units: Sequence[Observation]) -> dict[str, tuple[str, ...]]:
    """What "i'm" and "4:30" become when punctuation is deleted, unless that is more often a word of its own."""
    chunks = Counter(chain.from_iterable(unit.text.split() for unit in units))
    forms: Counter[tuple[str, ...]] = Counter()
    for chunk, count in chunks.items():
        forms[tuple(words(chunk))] += count
    likeliest: dict[str, tuple[str, ...]] = {}
    for form, _ in forms.most_common():
        likeliest.setdefault("".join(form), form)
    parted = [(word, form) for word, form in likeliest.items() if len(form) > 1 and words(word) == [word]]
    return dict(parted[:MAX_WORDS])
