"""What training learns and nobody edits."""

from msgspec import Struct

from dialog_module.arguments.tagger import TaggerWeights
from dialog_module.extraction.network.model import NetworkWeights
from dialog_module.flow.resets import ResetWeights
from dialog_module.hints.hinter import HintWeights
from dialog_module.neural.encoder import EncoderSource
from dialog_module.neural.vocabulary import Vocabulary
from dialog_module.prediction.predictor import PredictorWeights
from dialog_module.units.labels import Labels
from dialog_module.units.segmenter import SegmenterWeights

FORMAT = 2


class StoredExtractor(Struct, frozen=True):
    """The encoded weights of one of `extraction.methods.METHODS`."""

    method: str
    packed: bytes


class Statistics(Struct, frozen=True, kw_only=True):
    """The parts that are no networks. `trust` is a grammar's share in a reading."""

    labels: Labels
    extractor: StoredExtractor | None = None
    trust: float
    resets: ResetWeights | None = None
    predictor: PredictorWeights
    hints: HintWeights


class Weights(Statistics, frozen=True, kw_only=True):
    """One of `network` and `extractor` is set. `migrated` weights were trained in format 1."""

    format: int = FORMAT
    migrated: bool = False
    vocabulary: Vocabulary
    encoder: EncoderSource | None = None
    network: NetworkWeights | None = None
    segmenter: SegmenterWeights
    tagger: TaggerWeights
