"""Trains the value chooser on the recognizer's n best, where the corpus has them, and on the transcripts too."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from dialog_module.arguments import values
from dialog_module.arguments.examples import Example
from dialog_module.arguments.span_training import misrecognised
from dialog_module.arguments.values import ValueWeights
from dialog_module.arrays import Floats, Ints
from dialog_module.neural.autodiff import AUTOGRAD, logistic_loss
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.neural.trainer import Trainer, dropout, random_layer
from dialog_module.progress import track
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

MAX_VALUES = 1_000
HIDDEN = 64
PASSES = 10
BATCH_UNITS = 128
MIN_STEPS = 300
RATE, ROW_RATE = 0.01, 0.2
DROPOUT = 0.25


def _samples(dialogues: Sequence[list[Example]]) -> list[tuple[Example, dict[str, float]]]:
    samples = []
    for dialogue in dialogues:
        before: list[str] = []
        for example in dialogue:
            forms = [example.unit] + [Observation(example.text, words(example.text))] * bool(example.unit.hypotheses)
            cues = dict.fromkeys([*before, values.role_feature(example.unit.role)], 1.0)
            samples += [(example, values.heard_features(form) | cues) for form in forms if example.annotated]
            before = values.remembered_features(example.unit)
    return samples


def _matrix(rows: Sequence[dict[str, float]], index: dict[str, int]) -> sparse.csr_array:
    known = [[feature for feature in row if feature in index] for row in rows]
    columns = np.array([index[feature] for row in known for feature in row], np.intp)
    weights = np.array([row[feature] for row, kept in zip(rows, known, strict=True) for feature in kept], np.float32)
    ends = np.cumsum([0, *map(len, known)])
    return sparse.csr_array((values.strength(weights), columns, ends), (len(rows), len(index)))


def train_values(dialogues: Sequence[list[Example]], labels: Labels, seed: int) -> ValueWeights:
    rng = np.random.default_rng(seed)
    samples = _samples(dialogues)
    known = tuple(v for v, _ in Counter(v for example, _ in samples for v in example.values).most_common(MAX_VALUES))
    pair_rows = [dict.fromkeys(values.pair_features(pair), 1.0) for pair in labels.pairs] + [{}]
    uses = Counter(feature for _, row in samples for feature in row)
    needed = [*map(values.mention, known), *(feature for row in pair_rows for feature in row)]
    features = tuple(dict.fromkeys([*needed, *(f for f, _ in uses.most_common())]))[: values.MAX_FEATURES]
    index = {feature: column for column, feature in enumerate(features)}

    heard, of_pair = _matrix([row for _, row in samples], index), _matrix(pair_rows, index)
    mentions = heard[:, [index[values.mention(value)] for value in known]]
    columns = {value: column for column, value in enumerate(known)}
    targets = np.zeros((len(samples), len(known)), bool)
    for row, (example, _) in zip(targets, samples, strict=True):
        row[[columns[value] for value in example.values if value in columns]] = True
    pairs: Ints = np.array([example.pair for example, _ in samples])

    bias = np.array([-5.0] * len(known) + [2.0, 1.0], np.float32)
    layers = {"output": random_layer(rng, HIDDEN, len(bias)), "output_bias": bias}
    trainer = Trainer(random_layer(rng, len(features), HIDDEN, 0.02 * len(features) ** 0.5), layers, RATE, ROW_RATE)

    def loss(rows: Ints, layers: Layers, inputs: Floats) -> Any:
        return logistic_loss(values.value_scores(AUTOGRAD, layers, inputs, mentions[rows].toarray()), targets[rows])

    batches = -(-len(samples) // BATCH_UNITS)
    for _ in track(range(max(PASSES, MIN_STEPS // batches)), "argument values"):
        for rows in np.array_split(rng.permutation(len(samples)), batches):
            batch = heard[rows] + of_pair[misrecognised(pairs[rows], rng)]
            batch.data *= dropout(rng, DROPOUT, batch.nnz)
            trainer.step(partial(loss, rows), [batch], 0)
    return ValueWeights(known, features, Parameters.of(*trainer.averaged(), step=2**-7))
