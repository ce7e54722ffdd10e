"""Trains every part of a model from annotated dialogues, a flow file's examples, or both."""

import random
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from dialog_module.arguments.training import train_tagger
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.errors import InputError
from dialog_module.extraction.extractor import Extractor
from dialog_module.extraction.network.model import Network
from dialog_module.extraction.network.training import NetworkTraining
from dialog_module.extraction.ngram.model import Ngram
from dialog_module.extraction.ngram.options import NgramOptions
from dialog_module.extraction.ngram.training import train_ngram
from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.file import format_flow, parse_flow
from dialog_module.flow.learning import learn_flow
from dialog_module.flow.resets import count_resets
from dialog_module.flow.walks import walks
from dialog_module.hints.training import train_hints
from dialog_module.memory.inference import infer_moves
from dialog_module.memory.moves import format_moves, parse_moves
from dialog_module.model.held_out import HeldOut
from dialog_module.model.model import Model, Parts
from dialog_module.model.weights import Weights
from dialog_module.neural.encoder import Encoder
from dialog_module.prediction.training import train_predictor
from dialog_module.progress import log
from dialog_module.units.labels import Labels
from dialog_module.units.segmenter_training import train_segmenter
from dialog_module.units.wording import Wording

FEW_UNITS = 5_000
HELD_OUT, HELD_OUT_OF_FEW = 0.1, 0.2
MAX_HELD_OUT = 400


class TextFile(Struct, frozen=True):
    text: str
    origin: str


class Recipe(Struct, frozen=True, kw_only=True):
    """Without a `flow` the flow is learned, and without `moves` the memory's moves are inferred."""

    method: Literal["network", "ngram"] = "network"
    ngram: NgramOptions = field(default_factory=NgramOptions)
    flow: TextFile | None = None
    moves: TextFile | None = None
    clusters: int | None = None
    seed: int = 0
    encoder: str | None = None


def train_model(
    dialogues: Sequence[Dialogue], dev: Sequence[Dialogue] | None = None, recipe: Recipe | None = None
) -> Model:
    """Without `dev`, a tenth of the dialogues is held out to choose weights and calibrate."""
    recipe = recipe or Recipe()
    written = parse_flow(recipe.flow.text, recipe.flow.origin) if recipe.flow else None
    examples = _examples(written) if written else []
    labels = Labels.of([*dialogues, *examples], recipe.ngram.pairs)
    if not labels.acts:
        raise InputError("nothing to learn from: no unit has an act, and no flow file gives examples")
    labels = Labels(labels.acts, labels.pairs, _roles(dialogues, written))
    train, dev = _hold_out(dialogues, recipe.seed) if dev is None else (dialogues, dev)
    phrases, whole = [*train, *examples], [*dialogues, *examples]
    flow = recipe.flow or TextFile(format_flow(learn_flow(dialogues, labels)), "the learned flow")
    definition = parse_flow(flow.text, flow.origin, labels)
    moves = recipe.moves or TextFile(format_moves(infer_moves(whole, labels)), "the inferred moves")
    parse_moves(moves.text, moves.origin, labels)  # a mistake in it should not wait for the end of training
    encoder = Encoder(recipe.encoder) if recipe.encoder else None

    units = sum(len(dialogue.units) for dialogue in phrases)
    log.info("Learning from %d units in %d dialogues, with %d more held out", units, len(train), len(dev))
    log.info("Acts and concepts: %d acts in %d pairs", len(labels.acts), len(labels.pairs))
    wording, network, ngram = Wording(phrases, encoder), None, None
    if recipe.method == "network":
        training = NetworkTraining(phrases, labels, wording, recipe.seed)
        network = training.train(dev)
        extractor: Extractor = Network(network, labels, wording.features.vocabulary, encoder)
    else:
        extractor = Ngram(ngram := train_ngram(phrases, dev, labels, recipe.ngram), labels)
    log.info("Prediction and hints")
    predictor = train_predictor(
        train or walks(definition, recipe.seed), dev, labels, definition.deviations, recipe.clusters
    )
    held_out = HeldOut(extractor, predictor, labels)
    trust, shares = held_out.trust(dev), held_out.shares(dev) if train else (1.0, 1.0)
    if network and len(train) < len(dialogues) and units < FEW_UNITS:  # it cannot spare its held-out dialogues
        wording = Wording(whole, encoder)
        network = NetworkTraining(whole, labels, wording, recipe.seed).retrain(network.calibration, training.penalty)
    log.info("Arguments and unit boundaries")
    weights = Weights(
        labels=labels,
        vocabulary=wording.features.vocabulary,
        encoder=encoder.source if encoder else None,
        network=network,
        ngram=ngram,
        trust=trust,
        segmenter=train_segmenter(train, dev, wording, recipe.seed),
        tagger=train_tagger(whole, labels, wording, recipe.seed),
        resets=count_resets(definition, dialogues, labels),
        predictor=replace(predictor, shares=shares),
        hints=train_hints(phrases, dev, labels),
    )
    return Model(Parts(weights, flow.text, moves.text))


def _examples(flow: FlowDefinition) -> list[Dialogue]:
    return [Dialogue(act, [Unit("", text, act)]) for act, texts in flow.examples.items() for text in texts]


def _roles(dialogues: Sequence[Dialogue], flow: FlowDefinition | None) -> tuple[str, ...]:
    return Labels.of(dialogues).roles if dialogues or flow is None else tuple(sorted(flow.roles))


def _hold_out(dialogues: Sequence[Dialogue], seed: int) -> tuple[list[Dialogue], list[Dialogue]]:
    labelled = [place for place, d in enumerate(dialogues) if any(unit.act is not None for unit in d.units)]
    share = HELD_OUT_OF_FEW if sum(len(dialogue.units) for dialogue in dialogues) < FEW_UNITS / 2 else HELD_OUT
    held = set(random.Random(seed).sample(labelled, min(int(len(labelled) * share), MAX_HELD_OUT)))
    return [d for place, d in enumerate(dialogues) if place not in held], [dialogues[place] for place in sorted(held)]
