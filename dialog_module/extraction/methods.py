"""The extractors that `train --method` offers beside the default. That one shares its vocabulary with the tagger."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dialog_module.extraction.extractor import Extractor
from dialog_module.extraction.ngram.model import Ngram
from dialog_module.extraction.ngram.training import train_ngram
from dialog_module.extraction.ngram.weights import NgramWeights

DEFAULT = "network"


class Method(NamedTuple):
    """`train(dialogues, held_out, labels)` gives `weights`, a struct that may hold arrays. `load` also gets labels."""

    weights: type
    train: Callable[..., object]
    load: Callable[[Any, Any], Extractor]


METHODS = {
    "ngram": Method(NgramWeights, train_ngram, Ngram),
}
