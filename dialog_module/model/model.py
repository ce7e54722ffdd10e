"""A model: the trained parts, and the shared, read-only stages that are built from them."""

import hashlib
from functools import cache, lru_cache
from itertools import chain

from msgspec import Struct

from dialog_module.arguments.tagger import Tagger
from dialog_module.extraction.extractor import Extractor
from dialog_module.extraction.hybrid import Hybrid
from dialog_module.extraction.methods import METHODS
from dialog_module.extraction.network.model import Network
from dialog_module.flow.alerts import Alerts
from dialog_module.flow.automaton import Flow
from dialog_module.flow.file import parse_flow
from dialog_module.hints.hinter import Hinter
from dialog_module.memory.moves import parse_moves
from dialog_module.memory.tracker import Tracker
from dialog_module.model import codec
from dialog_module.model.certainty import Certainty
from dialog_module.model.weights import Weights
from dialog_module.neural.encoder import Encoder, EncoderSource
from dialog_module.prediction.predictor import Predictor
from dialog_module.units.segmenter import Segmenter


class Parts(Struct, frozen=True):
    """`flow` and `moves` are the texts of the two files that a person may edit."""

    weights: Weights
    flow: str
    moves: str


@cache
def _encoder(source: EncoderSource) -> Encoder:
    """Models share one, and a reload keeps it."""
    return Encoder(source)


def extractor_of(weights: Weights, encoder: Encoder | None) -> Extractor:
    if weights.network is not None:
        return Network(weights.network, weights.labels, weights.vocabulary, encoder)
    if weights.extractor is None or weights.extractor.method not in METHODS:
        raise ValueError("it has no extractor that this version knows")
    method = METHODS[weights.extractor.method]
    return method.load(codec.decode(weights.extractor.packed, method.weights), weights.labels)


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
        self.segmenter = Segmenter(weights.segmenter, weights.vocabulary)
        self.encoder = _encoder(weights.encoder) if weights.encoder else None
        self.extractor = extractor_of(weights, self.encoder)
        self.hybrid = Hybrid(labels, weights.trust)
        self.definition = parse_flow(parts.flow, f"{origin}/flow.toml", labels)
        self.tagger = Tagger(weights.tagger, labels, weights.vocabulary, self.definition.words, self.encoder)
        self.alerts = Alerts(self.definition)
        self.silences = sorted(self.alerts.silence, key=lambda rule: rule.seconds)
        self.moves = parse_moves(parts.moves, f"{origin}/memory.toml", labels, weights.hints.counts.words)
        self.tracker = Tracker(self.moves, labels, chain(*self.definition.words.values()))
        # In format 1 and in the other methods, only the wording makes a unit uncertain.
        self.certainty = Certainty(labels, self.moves) if weights.network and not weights.migrated else None
        self.predictor = Predictor(weights.predictor, labels)
        bigrams = weights.resets.follows if weights.resets else self.predictor.bigrams()
        self.flow = Flow(self.definition, bigrams, labels)
        self.hinter = Hinter(weights.hints, labels)
