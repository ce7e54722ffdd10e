"""Trains a model's networks on one vocabulary, from nothing or from those of a model that is being adapted."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from dialog_module.arguments.training import train_tagger
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.extraction.network.model import Network, NetworkWeights
from dialog_module.extraction.network.training import NetworkTraining
from dialog_module.model.adaptation import Adaptation
from dialog_module.model.weights import Statistics, Weights
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.vocabulary import EMPTY
from dialog_module.units.labels import Labels
from dialog_module.units.segmenter_training import splits_turns, train_segmenter
from dialog_module.units.wording import Wording


class Networks:
    def __init__(self, labels: Labels, encoder: str | None, seed: int, adaptation: Adaptation | None) -> None:
        self._labels, self._seed, self._adaptation = labels, seed, adaptation
        self._base = adaptation.base.parts.weights if adaptation else None
        self._encoder = Encoder(encoder) if encoder else adaptation.base.encoder if adaptation else None
        self._wording: Wording | None = None
        self._network: NetworkWeights | None = None

    def train_extractor(self, train: Sequence[Dialogue], held_out: Sequence[Dialogue]) -> Network:
        training = self._training(train)
        self._network, self._penalty = training.train(held_out), training.penalty
        return training.network(self._network)

    def retrain_extractor(self, whole: Sequence[Dialogue]) -> None:
        """Learn anew with the held-out dialogues, and keep the calibration that they gave."""
        assert self._network
        self._network = self._training(whole).retrain(self._network.calibration, self._penalty)

    def finish(
        self, statistics: Statistics, annotated: Sequence[Dialogue], turns: Sequence[Dialogue], dev: Sequence[Dialogue]
    ) -> Weights:
        """Learn arguments from `annotated`, and unit boundaries from `turns`."""
        wording, adaptation = self._wording or Wording(annotated), self._adaptation
        vocabulary = wording.features.vocabulary
        names = {argument.name for d in annotated for unit in d.units for argument in unit.arguments or ()}
        boundaries = adaptation.boundaries(vocabulary) if adaptation else None
        if self._base and not splits_turns(turns):
            segmenter = replace(self._base.segmenter, windows=boundaries)
        else:
            segmenter = train_segmenter(turns, dev, wording, self._seed, boundaries)
        spans = adaptation.spans(vocabulary, names) if adaptation else None
        return Weights(
            **asdict(statistics),
            vocabulary=vocabulary,
            encoder=self._encoder.source if self._encoder else None,
            network=self._network,
            segmenter=segmenter,
            tagger=train_tagger(annotated, self._labels, wording, self._seed, spans),
        )

    def _training(self, train: Sequence[Dialogue]) -> NetworkTraining:
        self._wording = Wording(train, self._encoder, self._base.vocabulary if self._base else EMPTY)
        start = self._adaptation.network(self._wording.features.vocabulary) if self._adaptation else None
        wide_acts = self._adaptation.wide_acts if self._adaptation else ()
        return NetworkTraining(train, self._labels, self._wording, self._seed, start, wide_acts)
