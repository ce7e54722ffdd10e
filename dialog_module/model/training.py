"""Trains every part of a model from annotated dialogues, a flow file's examples, or both."""

import random
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from dialog_module.arguments.training import train_tagger
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.errors import InputError
from dialog_module.extraction.network.training import are_few, relearn, train_network
from dialog_module.extraction.ngram.options import NgramOptions
from dialog_module.extraction.ngram.training import train_ngram
from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.file import format_flow, parse_flow
from dialog_module.flow.learning import learn_flow
from dialog_module.flow.walks import walks
from dialog_module.hints.training import train_hints
from dialog_module.memory.inference import infer_moves
from dialog_module.memory.moves import format_moves, parse_moves
from dialog_module.model.held_out import HeldOut
from dialog_module.model.model import Model, Parts, Weights, extractor_of
from dialog_module.prediction.training import train_predictor
from dialog_module.progress import log
from dialog_module.units.labels import Labels
from dialog_module.units.segmenter_training import train_segmenter

HELD_OUT = 0.1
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

    units = sum(len(dialogue.units) for dialogue in phrases)
    log.info("Learning from %d units in %d dialogues, with %d more held out", units, len(train), len(dev))
    log.info("Acts and concepts: %d acts in %d pairs", len(labels.acts), len(labels.pairs))
    network = train_network(phrases, dev, labels, recipe.seed) if recipe.method == "network" else None
    ngram = train_ngram(phrases, dev, labels, recipe.ngram) if recipe.method == "ngram" else None
    log.info("Arguments")
    tagger = train_tagger(whole, labels, definition.words, recipe.seed)
    log.info("Segmentation")
    segmenter = train_segmenter(train, dev, recipe.seed)
    log.info("Prediction and hints")
    sequences = train or walks(definition, recipe.seed)
    predictor = train_predictor(sequences, dev, labels, definition.deviations, recipe.clusters)
    held_out = HeldOut(extractor_of(labels, network, ngram), predictor, labels)
    weights = Weights(
        labels=labels,
        network=network,
        ngram=ngram,
        trust=held_out.trust(dev),
        segmenter=segmenter,
        tagger=tagger,
        predictor=replace(predictor, shares=held_out.shares(dev) if train else (1.0, 1.0)),
        hints=train_hints(phrases, dev, labels, predictor),
    )
    if network and len(train) < len(dialogues) and are_few(dev):
        weights = replace(weights, network=relearn(network, whole, labels, recipe.seed))
    return Model(Parts(weights, flow.text, moves.text))


def _examples(flow: FlowDefinition) -> list[Dialogue]:
    return [Dialogue(act, [Unit("", text, act)]) for act, texts in flow.examples.items() for text in texts]


def _roles(dialogues: Sequence[Dialogue], flow: FlowDefinition | None) -> tuple[str, ...]:
    return Labels.of(dialogues).roles if dialogues or flow is None else tuple(sorted(flow.roles))


def _hold_out(dialogues: Sequence[Dialogue], seed: int) -> tuple[list[Dialogue], list[Dialogue]]:
    labelled = [place for place, d in enumerate(dialogues) if any(unit.act is not None for unit in d.units)]
    held = set(random.Random(seed).sample(labelled, min(int(len(labelled) * HELD_OUT), MAX_HELD_OUT)))
    return [d for place, d in enumerate(dialogues) if place not in held], [dialogues[place] for place in sorted(held)]
