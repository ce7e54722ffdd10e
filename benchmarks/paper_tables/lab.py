"""A corpus, and models of it that are quick to build: only the parts under test are trained in earnest."""

import random
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dialog_module.arguments.tagger import TaggerWeights
from dialog_module.cli.ngram_options import read_lexicon
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.reading import read_corpus
from dialog_module.evaluation.scores import Outcome
from dialog_module.evaluation.trial import Conditions, trial
from dialog_module.extraction.hybrid import DEFAULT_TRUST
from dialog_module.extraction.ngram.lexicon import Lexicon, Preprocessor
from dialog_module.extraction.ngram.options import SHIPPED_LEXICONS, NgramOptions
from dialog_module.extraction.ngram.training import train_ngram
from dialog_module.extraction.ngram.weights import NO_TAG, Settings
from dialog_module.flow.file import format_flow
from dialog_module.flow.learning import learn_flow
from dialog_module.hints.training import train_hints
from dialog_module.memory.inference import infer_moves
from dialog_module.memory.moves import format_moves
from dialog_module.model import codec
from dialog_module.model.model import Model, Parts
from dialog_module.model.training import Recipe, train_model
from dialog_module.model.weights import StoredExtractor, Weights
from dialog_module.neural.vocabulary import EMPTY
from dialog_module.prediction.training import train_predictor
from dialog_module.units.labels import Labels
from dialog_module.units.segmenter import PAUSES, SegmenterWeights
from dialog_module.units.words import words


class Corpus:
    """`train` is shuffled, so that its first dialogues are a sample. `other` has the same acts in another setting."""

    def __init__(self, folder: Path, deviations: set[str], other: "Corpus | None" = None) -> None:
        self.name = folder.name
        self.other = other
        self.train, self.dev, self.test = (
            list(read_corpus(folder / f"{split}.jsonl.gz")) for split in ("train", "dev", "test")
        )
        random.Random(0).shuffle(self.train)
        self.labels = Labels.of(self.train)
        self.deviations = tuple(sorted(deviations.intersection(self.labels.acts)))
        # Where a recognizer heard only some speakers, the others are a machine whose acts are known.
        self.recognized = tuple(sorted({u.speaker for d in self.test for u in d.units if u.alternatives}))
        self.has_parses = any(unit.parses for dialogue in self.test for unit in dialogue.units)
        self.has_concepts = any(concept for _, concept in self.labels.pairs)
        self._read: dict[str, list[Outcome]] = {}

    @cached_property
    def lexicon(self) -> Lexicon:
        """The shipped lexicon that changes the most units, if it changes a third of them."""
        texts = [words(unit.text) for dialogue in self.dev for unit in dialogue.units]
        lexicons = [replace(read_lexicon(name), digits=None) for name in SHIPPED_LEXICONS]
        changed = [sum(change(text) != text for text in texts) for change in map(Preprocessor, lexicons)]
        best = list(SHIPPED_LEXICONS)[changed.index(max(changed))]
        return read_lexicon(best) if 3 * max(changed) > len(texts) else Lexicon()

    @cached_property
    def ngram_model(self) -> Model:
        """What `train --method ngram` gives."""
        return train_model(self.train, self.dev, Recipe(method="ngram"))

    @cached_property
    def default_model(self) -> Model:
        return train_model(self.train, self.dev)

    @cached_property
    def shell(self) -> Model:
        return shell(self.train, self.labels)

    def conditions(self, **changes) -> Conditions:
        """As in Fukada's experiments, `no-tag` units are not scored and the statistics stand alone."""
        return replace(Conditions(speakers=self.recognized, ignored=(NO_TAG,), plain=True, parses=False), **changes)

    def extractor(self, settings: Settings, train: list[Dialogue] | None = None) -> Model:
        return swap(self.shell, extractor=stored(train or self.train, [], self.labels, NgramOptions(settings)))

    def read(self, units: int | None = None, **settings) -> list[Outcome]:
        """The test split as an extractor with these settings reads it, trained on about so many units or on all."""
        chosen = Settings(exclude_no_tag=True, **settings)
        key = repr((units, chosen))
        if key not in self._read:
            model = self.extractor(chosen, first(self.train, units) if units else self.train)
            self._read[key] = trial(model, self.test, self.conditions())
        return self._read[key]


def first(dialogues: list[Dialogue], units: int) -> list[Dialogue]:
    """The fewest leading dialogues that hold this many labelled units."""
    for count, dialogue in enumerate(dialogues, 1):
        units -= sum(unit.act is not None for unit in dialogue.units)
        if units <= 0:
            return dialogues[:count]
    return dialogues


def shell(train: list[Dialogue], labels: Labels) -> Model:
    """A model that the engine can run, which splits and tags nothing and has seen only a few units."""
    few = [Dialogue(d.name, [replace(unit, arguments=None) for unit in d.units[:20]]) for d in train[:3]]
    predictor = train_predictor(few, [], labels)
    weights = Weights(
        labels=labels,
        extractor=stored(few, [], labels, NgramOptions()),
        trust=DEFAULT_TRUST,
        predictor=predictor,
        hints=train_hints(few, [], labels, predictor),
        vocabulary=EMPTY,
        segmenter=SegmenterWeights(None, np.zeros(len(PAUSES) + 1), threshold=0),
        tagger=TaggerWeights(spans=None, values=None),
    )
    return Model(Parts(weights, format_flow(learn_flow(few, labels)), format_moves(infer_moves([], labels))))


def stored(train: list[Dialogue], dev: list[Dialogue], labels: Labels, options: NgramOptions) -> StoredExtractor:
    return StoredExtractor("ngram", codec.encode(train_ngram(train, dev, labels, options)))


def swap(model: Model, **parts) -> Model:
    return Model(replace(model.parts, weights=replace(model.parts.weights, **parts)))
