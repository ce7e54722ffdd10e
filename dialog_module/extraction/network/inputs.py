"""Lays units out for the network: a sentence for each hypothesis, with its phrases, negated words and marks."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints
from dialog_module.neural.ops import Ops
from dialog_module.neural.vocabulary import END, GAP, MARGIN, RESERVED, Tokens, Vocabulary
from dialog_module.units.labels import MAX_ROLES
from dialog_module.units.unit import Observation

MAX_HYPOTHESES = 10
MAX_WORDS = 500  # of one hypothesis
BEFORE, AFTER = 2, 7  # a negator's reach, in words; in "das geht nicht" it comes last
_LONG = 31
_LENGTHS = np.searchsorted([1, 2, 3, 4, 5, 6, 8, 11, 15, 21, 30], np.arange(_LONG + 1))
_ROLES = range(-1, MAX_ROLES)
_MARKS = np.array(
    [
        [*(length == np.arange(_LENGTHS[-1] + 1)), 1, same, not same, spotted, *(role == other for other in _ROLES)]
        for role in _ROLES
        for same in (0, 1)
        for spotted in (0, 1)
        for length in _LENGTHS
    ],
    np.float32,
)
_DAMPING = np.arange(1, MAX_WORDS + 2, dtype=np.float32)[:, None] ** np.float32(-0.5)  # END counts as a word
MARKS, LENGTH_MARKS = _MARKS.shape[1], int(_LENGTHS[-1]) + 1


class Sentences(Struct, gc=False):
    """`rows` has the longest known phrase at each token, and `negated` is 1 near a negator, or None without any.

    For each sentence: where it `starts`, the `damping` of its sum, the places of its first two tokens and END
    (`edges`), and one-hot `marks` of its length and speaker. `firsts` are each unit's first sentence, and `shares` is
    None if that is its only one.
    """

    tokens: Tokens
    rows: Ints
    negated: Floats | None
    starts: Ints
    damping: Floats
    edges: Ints
    marks: Floats
    firsts: Ints | None
    shares: Floats | None

    def by_unit(self, ops: Ops, values: Floats) -> Floats:
        """Mix the rows of each unit's sentences by their shares."""
        return values if self.shares is None else ops.segment_sum(values * self.shares, self.firsts)


def lay_out(vocabulary: Vocabulary, units: Sequence[Observation]) -> Sentences:
    owners, said, firsts, shares = units, [unit.words for unit in units], None, None
    if any(unit.hypotheses or unit.spotted for unit in units):
        owners, said, firsts, shares = _hypotheses(units)
    tokens = vocabulary.encode([vocabulary.respell(words)[:MAX_WORDS] for words in said])
    facts: list[int] = []
    for unit, start, stop in zip(owners, tokens.starts, [*tokens.starts[1:], len(tokens.ids)], strict=True):
        count, speaker = stop - start - MARGIN, 4 * unit.role + 4 + 2 * unit.same_speaker + unit.spotted
        facts += start, start + (count > 0), start + count, count, speaker * (_LONG + 1) + min(count + 1, _LONG)
    table, rows = np.array(facts, np.intp), np.array(vocabulary.phrases(tokens.ids), np.intp)
    negated = None
    if places := vocabulary.negated(tokens.ids):
        negated = np.zeros((len(rows), 1), np.float32)
        for place in places:
            negated[place - BEFORE : min(place + AFTER, tokens.ids.index(END, place)) + 1] = 1
    damping, marks = _DAMPING.take(table[3::5], 0), _MARKS.take(table[4::5], 0)
    return Sentences(tokens, rows, negated, table[::5], damping, table.reshape(-1, 5)[:, :3], marks, firsts, shares)


def _hypotheses(units: Sequence[Observation]) -> tuple[list[Observation], list[list[str]], Ints, Floats | None]:
    owners: list[Observation] = []
    said, firsts, shares = [], [], []
    for unit in units:
        firsts.append(len(owners))
        best = sorted(unit.hypotheses, key=lambda hypothesis: -hypothesis[1])[:MAX_HYPOTHESES] or [(unit.words, 1)]
        total = sum(share for _, share in best)
        owners += [unit] * len(best)
        shares += [share / total for _, share in best]
        said += [_apart(words) if unit.spotted else words for words, _ in best]
    return owners, said, np.array(firsts), np.array(shares, np.float32)[:, None] if len(said) > len(units) else None


def _apart(hits: list[str]) -> list[str]:
    """A spotter's hits are not neighbours, and none is known to open or close the sentence."""
    return [RESERVED[GAP], *(word for hit in hits for word in (hit, RESERVED[GAP]))]
