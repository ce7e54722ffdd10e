"""Trains every part of a model from annotated dialogues, a flow file's examples, or both."""

import random
from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.errors import InputError
from dialog_module.extraction.extractor import Extractor
from dialog_module.extraction.methods import DEFAULT, METHODS
from dialog_module.extraction.ngram.options import NgramOptions
from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.file import format_flow, parse_flow
from dialog_module.flow.learning import learn_flow
from dialog_module.flow.walks import walks
from dialog_module.hints.training import train_hints
from dialog_module.memory.inference import infer_moves
from dialog_module.memory.moves import format_moves, parse_moves
from dialog_module.memory.names import trouble_acts
from dialog_module.model import codec
from dialog_module.model.adaptation import Adaptation
from dialog_module.model.examples import in_every_role, lists_apart
from dialog_module.model.held_out import HeldOut
from dialog_module.model.model import Model, Parts
from dialog_module.model.networks import Networks
from dialog_module.model.sampling import UNITS_IN_A_DIALOGUE, sample_dialogues, sample_examples
from dialog_module.model.weights import Statistics, StoredExtractor
from dialog_module.prediction.training import train_predictor
from dialog_module.progress import log
from dialog_module.units.labels import Labels

FEW_UNITS = 5_000
SAMPLED_UNITS = 12_000
MIN_SAMPLED = 60  # dialogues
HELD_OUT, HELD_OUT_OF_FEW = 0.1, 0.2
MAX_HELD_OUT = 400


class TextFile(Struct, frozen=True):
    text: str
    origin: str


class Recipe(Struct, frozen=True, kw_only=True):
    """Without a `flow` the flow is learned, and without `moves` the memory's moves are inferred.

    `encoder` is a sentence encoder's folder or its name on a model hub. `base` is a model to adapt.
    """

    method: str = DEFAULT
    ngram: NgramOptions = field(default_factory=NgramOptions)
    flow: TextFile | None = None
    moves: TextFile | None = None
    clusters: int | None = None
    seed: int = 0
    encoder: str | None = None
    base: Model | None = None


def train_model(
    dialogues: Sequence[Dialogue], dev: Sequence[Dialogue] | None = None, recipe: Recipe | None = None
) -> Model:
    """Without `dev`, some of the dialogues are held out to choose weights and calibrate."""
    recipe, dialogues = recipe or Recipe(), lists_apart(dialogues)
    written = parse_flow(recipe.flow.text, recipe.flow.origin) if recipe.flow else None
    examples = _examples(written) if written else []
    labels = replace(Labels.of([*dialogues, *examples], recipe.ngram.pairs), roles=_roles(dialogues, written))
    if not labels.acts:
        raise InputError("nothing to learn from: no unit has an act, and no flow file gives examples")
    if recipe.method != DEFAULT and recipe.method not in METHODS:
        raise InputError(f"no method {recipe.method!r}; there are: {', '.join([DEFAULT, *METHODS])}")
    if recipe.method != DEFAULT and (recipe.base or recipe.encoder):
        raise InputError(f"--from and --encoder are for the network, not for --method {recipe.method}")
    lone = [dialogue for dialogue in (*dialogues, *examples) if len(dialogue.units) == 1]
    adaptation = Adaptation(recipe.base, labels, lone) if recipe.base else None
    labels = adaptation.labels if adaptation else labels
    flow, moves = _text_files(dialogues, examples, labels, recipe, adaptation)
    definition = parse_flow(flow.text, flow.origin, labels)
    parse_moves(moves.text, moves.origin, labels)  # a mistake in it should not wait for the end of training
    log.info("Learning from %d units in %d dialogues", _count([*dialogues, *examples]), len(dialogues))
    log.info("Acts and concepts: %d acts in %d pairs", len(labels.acts), len(labels.pairs))

    # The networks learn only as many of a base model's samples as the user's dialogues can stand up to.
    sampled = sample_dialogues(recipe.base, SAMPLED_UNITS, recipe.seed) if recipe.base else []
    if adaptation:
        examples += sample_examples(adaptation.base, adaptation.scarce_acts, recipe.seed)
    mixed_in = max(MIN_SAMPLED, _count(dialogues) // UNITS_IN_A_DIALOGUE)
    taught = [*dialogues, *sampled[:mixed_in]]
    train, held_out = _hold_out(taught, recipe.seed) if dev is None else (taught, dev)
    networks = Networks(labels, recipe.encoder, recipe.seed, adaptation)
    extractor, stored = _train_extractor(
        in_every_role([*train, *examples], labels), in_every_role(held_out, labels), labels, recipe, networks
    )

    log.info("Prediction and hints")
    counted = [*train, *sampled[mixed_in:]]
    sequences = counted or walks(definition, recipe.seed)
    predictor = train_predictor(sequences, held_out, labels, definition.deviations, recipe.clusters)
    tried = HeldOut(extractor, predictor, labels)
    predictor = replace(predictor, shares=tried.shares(held_out) if counted else (1.0, 1.0))
    statistics = Statistics(
        labels=labels,
        extractor=stored,
        trust=tried.trust(held_out),
        predictor=predictor,
        hints=train_hints([*counted, *examples], held_out, labels, predictor),
    )
    if not stored and len(train) < len(taught) and _count(train) < FEW_UNITS:  # it cannot spare what was held out
        networks.retrain_extractor(in_every_role([*taught, *examples], labels))
    log.info("Arguments and unit boundaries")
    weights = networks.finish(
        statistics, in_every_role([*taught, *examples], labels), dialogues, held_out if dev is not None else ()
    )
    return Model(Parts(weights, flow.text, moves.text))


def _train_extractor(
    train: list[Dialogue], held_out: Sequence[Dialogue], labels: Labels, recipe: Recipe, networks: Networks
) -> tuple[Extractor, StoredExtractor | None]:
    if recipe.method == DEFAULT:
        return networks.train_extractor(train, held_out), None
    method, options = METHODS[recipe.method], [recipe.ngram] if recipe.method == "ngram" else []
    weights = method.train(train, held_out, labels, *options)
    return method.load(weights, labels), StoredExtractor(recipe.method, codec.encode(weights))


def _count(dialogues: Sequence[Dialogue]) -> int:
    return sum(len(dialogue.units) for dialogue in dialogues)


def _text_files(
    dialogues: Sequence[Dialogue],
    examples: list[Dialogue],
    labels: Labels,
    recipe: Recipe,
    adaptation: Adaptation | None,
) -> tuple[TextFile, TextFile]:
    """flow.toml and memory.toml: as given, or else the base model's, or else learned."""

    def flow() -> str:
        return (
            adaptation.flow() if adaptation else format_flow(learn_flow(dialogues, labels, trouble_acts(labels.acts)))
        )

    def moves() -> str:
        inferred = infer_moves([*dialogues, *examples], labels)
        return adaptation.moves(inferred) if adaptation else format_moves(inferred)

    return recipe.flow or TextFile(flow(), "the learned flow"), recipe.moves or TextFile(moves(), "the inferred moves")


def _examples(flow: FlowDefinition) -> list[Dialogue]:
    return [Dialogue(act, [Unit("", text, act)]) for act, texts in flow.examples.items() for text in texts]


def _roles(dialogues: Sequence[Dialogue], flow: FlowDefinition | None) -> tuple[str, ...]:
    return Labels.of(dialogues).roles if dialogues or flow is None else tuple(sorted(flow.roles))


def _hold_out(dialogues: Sequence[Dialogue], seed: int) -> tuple[list[Dialogue], list[Dialogue]]:
    labelled = [place for place, d in enumerate(dialogues) if any(unit.act is not None for unit in d.units)]
    share = HELD_OUT_OF_FEW if _count(dialogues) < FEW_UNITS / 2 else HELD_OUT
    held = set(random.Random(seed).sample(labelled, min(int(len(labelled) * share), MAX_HELD_OUT)))
    return [d for place, d in enumerate(dialogues) if place not in held], [dialogues[place] for place in sorted(held)]
