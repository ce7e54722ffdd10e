"""The wide path: logistic regression on tf-idf words, phrases and subwords, pretrained vectors and any encoder's.

Whatever a word or phrase adds to the scores is folded into its row of one table. The last column holds what it adds to
the squared length of the unit's features, by which the scores are divided.
"""

from collections.abc import Sequence

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.extraction.network.inputs import Sentences
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.ops import NUMPY
from dialog_module.neural.parameters import Embedding, Parameters
from dialog_module.neural.vocabulary import Vocabulary
from dialog_module.units.unit import Observation


def dense_features(sentences: Sentences, units: Sequence[Observation], encoder: Encoder | None) -> Floats:
    marks = NUMPY.quantise(sentences.by_unit(NUMPY, sentences.marks))
    return np.hstack([marks, encoder.sentences([unit.text for unit in units])]) if encoder else marks


class Linear:
    def __init__(self, parameters: Parameters, vocabulary: Vocabulary, encoder: Encoder | None) -> None:
        self._embedding = Embedding(vocabulary, parameters, phrases=True)
        self._dense = parameters.dense()["dense"]
        self._encoder = encoder

    def factor_scores(self, sentences: Sentences, units: Sequence[Observation]) -> Floats:
        sums = np.add.reduceat(self._embedding(sentences.tokens, sentences.rows), sentences.starts)
        scores: Floats = sentences.by_unit(NUMPY, sums[:, :-1] / np.sqrt(sums[:, -1:] + 1))
        scores += dense_features(sentences, units, self._encoder).dot(self._dense)
        return scores
