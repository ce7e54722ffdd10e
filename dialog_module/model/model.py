"""A model: the trained parts, and the shared, read-only stages that are built from them."""

import hashlib
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.arguments.tagger import Tagger, TaggerWeights
from dialog_module.extraction.extractor import Extractor
from dialog_module.extraction.hybrid import Hybrid
from dialog_module.extraction.network.model import Network, NetworkWeights
from dialog_module.extraction.ngram.model import Ngram
from dialog_module.extraction.ngram.weights import NgramWeights
from dialog_module.flow.alerts import Alerts
from dialog_module.flow.automaton import Flow
from dialog_module.flow.file import parse_flow
from dialog_module.flow.resets import ResetWeights
from dialog_module.hints.hinter import Hinter, HintWeights
from dialog_module.memory.moves import parse_moves
from dialog_module.memory.tracker import Tracker
from dialog_module.model import codec
from dialog_module.prediction.predictor import Predictor, PredictorWeights
from dialog_module.units.labels import Labels
from dialog_module.units.segmenter import Segmenter, SegmenterWeights


class Weights(Struct, frozen=True, kw_only=True):
    """What training learns and nobody edits. One of `network` and `ngram` is set."""

    labels: Labels
    network: NetworkWeights | None = None
    ngram: NgramWeights | None = None
    trust: float
    segmenter: SegmenterWeights
    tagger: TaggerWeights
    resets: ResetWeights | None = None
    predictor: PredictorWeights
    hints: HintWeights


class Parts(Struct, frozen=True):
    """`flow` and `moves` are the texts of the two files that a person may edit."""

    weights: Weights
    flow: str
    moves: str


def extractor_of(labels: Labels, network: NetworkWeights | None, ngram: NgramWeights | None) -> Extractor:
    if network is not None:
        return Network(network, labels)
    if ngram is not None:
        return Ngram(ngram, labels)
    raise ValueError("it has no extractor")


class Model:
    """`origin` is the folder that errors name. `packed` is the weights as they were stored, which the hash covers."""

    def __init__(self, parts: Parts, origin: str = "model", packed: bytes | None = None) -> None:
        weights, labels = parts.weights, parts.weights.labels
        self.parts = parts
        self.labels = labels
        self.packed = packed or codec.encode(weights)
        digest = hashlib.sha256(self.packed)
        digest.update(codec.encode((parts.flow, parts.moves)))
        self.hash = digest.hexdigest()[:32]
        self.role = lru_cache(maxsize=1024)(labels.role)
        self.segmenter = Segmenter(weights.segmenter)
        self.extractor = extractor_of(labels, weights.network, weights.ngram)
        self.hybrid = Hybrid(labels, weights.trust)
        self.definition = parse_flow(parts.flow, f"{origin}/flow.toml", labels)
        self.tagger = Tagger(replace(weights.tagger, word_lists=self.definition.words), labels)
        self.alerts = Alerts(self.definition)
        self.silences = sorted(self.alerts.silence, key=lambda rule: rule.seconds)
        self.tracker = Tracker(parse_moves(parts.moves, f"{origin}/memory.toml", labels), labels)
        self.predictor = Predictor(weights.predictor, labels)
        bigrams = weights.resets.follows if weights.resets else self.predictor.bigrams()
        self.flow = Flow(self.definition, bigrams, labels)
        self.hinter = Hinter(weights.hints, labels)
