"""Counts the words of each act and concept. Held-out dialogues set only the calibration and a base model's weight."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.extraction.ngram import em
from dialog_module.extraction.ngram.lexicon import Preprocessor
from dialog_module.extraction.ngram.mixtures import membership
from dialog_module.extraction.ngram.model import Ngram, grams, hypotheses
from dialog_module.extraction.ngram.options import NgramOptions
from dialog_module.extraction.ngram.table import Table, ranges
from dialog_module.extraction.ngram.weights import GENERAL, NO_TAG, LabelCounts, NgramWeights, Settings, context
from dialog_module.neural.calibration import calibrate
from dialog_module.progress import track
from dialog_module.units.labels import Labels
from dialog_module.units.observing import observe
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

Example = tuple[Observation, int, int]  # a labelled unit, its pair, and the previous unit's pair or -1

_HELD_OUT_UNITS = 30, 2_000
_BASE_SIZES = 3.0, 0.3, 1.0, 10.0, 30.0  # the first serves when too little is held out
_BASE_SIZE_IN_PRIORS = 0.1  # how often each act comes changes more between domains than how it is worded
_BASE_SHARE_IN_CONCEPTS = 0.1  # and so does what is talked about
_ADAPTED_SMOOTHING = 0.01  # a base model brings many words, over which the usual amount would swamp a few counts


def train_ngram(
    train: Sequence[Dialogue], dev: Sequence[Dialogue], labels: Labels, options: NgramOptions | None = None
) -> NgramWeights:
    options = options or NgramOptions()
    base = options.base
    settings = base.settings if base else options.settings
    counted = _count(_examples(track(train, "counting words"), labels, settings), labels, settings, base)
    candidates = (_adapted(counted, base, size) for size in _BASE_SIZES) if base else iter([counted])
    held_out = list(islice(_examples(dev, labels, settings), _HELD_OUT_UNITS[1]))
    if len(held_out) < _HELD_OUT_UNITS[0]:
        return next(candidates)
    return max((_calibrated(weights, labels, held_out) for weights in candidates), key=lambda tried: tried[0])[1]


def _examples(dialogues: Iterable[Dialogue], labels: Labels, settings: Settings) -> Iterator[Example]:
    for dialogue in dialogues:
        previous = -1
        for unit, observation in zip(dialogue.units, observe(dialogue, labels), strict=True):
            pair = -1 if unit.act is None else labels.pair_index.get((unit.act, unit.concept), -1)
            if pair >= 0 and not (settings.exclude_no_tag and unit.act == NO_TAG):
                yield observation, pair, previous
                previous = pair


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def _count(examples: Iterable[Example], labels: Labels, settings: Settings, base: NgramWeights | None) -> NgramWeights:
    vocabulary = _numbered(base.vocabulary if base else [""])
    roles = _numbered([*(base.roles if base else [""]), *labels.roles])
    role_of = [*map(roles.__getitem__, labels.roles), 0]
    preprocess = Preprocessor(settings.lexicon)
    cells, counts, units = array("i"), array("d"), []
    for observation, pair, previous in examples:
        role = role_of[observation.role]
        units.append((role, previous, observation.same_speaker, pair))
        for tokens, weight in hypotheses(observation, preprocess):
            if weight > 1e-6:
                ids = [vocabulary.setdefault(token, len(vocabulary)) for token in tokens]
                for before, word in grams(ids, settings.bigrams):
                    cells.extend((role, before, word, pair))
                    counts.append(weight)
    by_pair = Table.tally(np.array(cells).reshape(-1, 4), np.array(counts))
    forced = [vocabulary.get(" ".join(words(entry)), -1) for entry in settings.interjections]
    acts, concepts = (
        _count_side([pair[side] for pair in labels.pairs], by_pair, units, settings, forced, known)
        for side, known in enumerate((base.acts, base.concepts) if base else (None, None))
    )
    return NgramWeights(settings, tuple(vocabulary), tuple(roles), acts, concepts)


def _count_side(
    names: list[str],
    by_pair: Table,
    units: list[tuple[int, int, bool, int]],
    settings: Settings,
    forced: list[int],
    known: LabelCounts | None,
) -> LabelCounts:
    """The counts for acts or for concepts; `names` holds that side of each pair."""
    labels = _numbered([*(known.labels if known else ()), *names])
    parts = _numbered([*(known.parts if known else ()), *(part for name in names for part in settings.members(name))])
    label_of = [*map(labels.__getitem__, names), -1]
    by_label = Table.tally(np.c_[by_pair.cells[:, :3], np.take(label_of, by_pair.cells[:, 3])], by_pair.counts)
    role, before, word, label = by_label.cells.astype(np.int64).T

    # Every part of a label claims all of its words, until EM divides them.
    label_rows, members = membership(settings, tuple(labels), tuple(parts)).nonzero()
    occurrence, places = ranges(label_rows.searchsorted(label), np.bincount(label_rows)[label])
    part = members[places]
    if settings.em_rounds:
        free = ~np.isin(word[occurrence], forced) | (part == parts[GENERAL])
        occurrence, part = occurrence[free], part[free]
    counts: Floats = by_label.counts[occurrence].astype(float)
    claims = em.Claims(occurrence, label[occurrence], word[occurrence], part, counts)
    for divided, _ in islice(em.rounds(claims, int(word.max(initial=0)) + 1, settings.smoothing), settings.em_rounds):
        counts = divided

    sequence = [(speaker, context(label_of[previous], same), label_of[pair]) for speaker, previous, same, pair in units]
    return LabelCounts(
        tuple(labels),
        tuple(parts),
        words=Table.tally(np.c_[role[occurrence], before[occurrence], claims.word, part], counts),
        shares=Table.tally(np.c_[claims.label, part], counts),
        units=Table.tally(np.array(sequence, np.int64).reshape(-1, 3), np.ones(len(sequence))),
    )


def _adapted(new: NgramWeights, base: NgramWeights, size: float) -> NgramWeights:
    """The new counts, and the base model's scaled down as if it had seen `size` times as many units as are new."""
    ratio = float((new.acts.units.counts.sum() + 1) / (base.acts.units.counts.sum() + 1))
    acts, concepts = (
        replace(
            own,
            words=own.words.plus(old.words, weight),
            shares=own.shares.plus(old.shares, weight),
            units=own.units.plus(old.units, min(1, _BASE_SIZE_IN_PRIORS * ratio)),
        )
        for own, old, weight in (
            (new.acts, base.acts, min(1, size * ratio)),
            (new.concepts, base.concepts, min(1, size * ratio * _BASE_SHARE_IN_CONCEPTS)),
        )
    )
    settings = replace(base.settings, smoothing=_ADAPTED_SMOOTHING)
    return replace(new, settings=settings, acts=acts, concepts=concepts, inverse_temperature=base.inverse_temperature)


def _calibrated(weights: NgramWeights, labels: Labels, held_out: Sequence[Example]) -> tuple[float, NgramWeights]:
    """The mean log likelihood of the true pairs after temperature scaling, and the weights with that scaling."""
    states = [previous.to_bytes(4) if previous >= 0 else b"" for _, _, previous in held_out]
    scores, _ = Ngram(weights, labels).scores(states, [heard for heard, _, _ in held_out])
    scores = (scores - scores.max(1, keepdims=True)).clip(-50).astype(np.float32)
    pairs = np.array([pair for _, pair, _ in held_out])
    fit = calibrate([scores], pairs, [1.0])
    return -fit.loss, replace(weights, inverse_temperature=min(fit.scales[0], 1.5))
