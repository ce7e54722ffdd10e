"""Make a model from annotated dialogues or a flow's examples."""

import argparse
import os
from pathlib import Path

from dialog_module.cli import corpus_options, ngram_options
from dialog_module.errors import InputError
from dialog_module.extraction.methods import DEFAULT, METHODS
from dialog_module.progress import log

FEW_EXAMPLES = 100  # for each act
ENCODER_ADVICE = (
    "With so few examples a sentence encoder helps: 9 points of accuracy at ten examples an act on Banking77, "
    'for a few milliseconds a unit. For English: pip install ".[encoder]", and add --encoder Xenova/all-MiniLM-L6-v2'
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "corpus", nargs="*", type=Path, metavar="CORPUS", help="files or folders; none, to learn from --flow's examples"
    )
    add("--output", type=Path, required=True, metavar="PATH", help="the model's folder")
    add("--dev", type=Path, metavar="CORPUS", help="dialogues to tune on; without it some are held out")
    add("--flow", type=Path, metavar="FILE", help="a flow file; without it a flow is learned")
    add("--memory", type=Path, metavar="FILE", help="a memory.toml; without it the acts' moves are inferred")
    add("--from", dest="base", metavar="MODEL", help="adapt this model, which keeps what it knew")
    add("--encoder", metavar="NAME", help="a frozen ONNX sentence encoder: a folder, or a name on the model hub")
    add("--method", choices=(DEFAULT, *METHODS), default=DEFAULT, help="the extractor (default: %(default)s)")
    add(
        "--clusters",
        type=int,
        metavar="N",
        help="clusters of dialogues for the trigram; held-out data decides if unset",
    )
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same model (default: %(default)s)")
    corpus_options.add_arguments(parser)
    ngram_options.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from dialog_module.corpus.dialogue import Dialogue
    from dialog_module.corpus.reading import Found, read_corpus
    from dialog_module.corpus.spellings import pairs_in, respelled
    from dialog_module.extraction.ngram.options import NgramOptions
    from dialog_module.model.store import load_model, read_text, save_model, shipped_names
    from dialog_module.model.training import Recipe, TextFile, train_model

    ngram = ngram_options.options_from(args)
    if args.method != "ngram" and (ngram.base is not None or ngram != NgramOptions()):
        raise InputError("the n-gram options need --method ngram")
    if args.seed < 0 or (args.clusters is not None and args.clusters < 1):
        raise InputError("--seed must be 0 or more, and --clusters 1 or more")
    _check_writable(args.output)
    flow, moves = (path and TextFile(read_text(path), str(path)) for path in (args.flow, args.memory))
    base = load_model(args.base) if args.base else None
    options = corpus_options.options_from(args)
    dialogues: list[Dialogue] = []
    found = Found()
    for path in args.corpus:
        dialogues += respelled(list(read_corpus(path, options, found)), pairs_in(dialogues))
    dev = respelled(list(read_corpus(args.dev, options)), pairs_in(dialogues)) if args.dev else None
    recipe = Recipe(
        method=args.method,
        ngram=ngram,
        flow=flow,
        moves=moves,
        clusters=args.clusters,
        seed=args.seed,
        encoder=args.encoder,
        base=base,
    )
    if dialogues and all(unit.act is None for dialogue in dialogues for unit in dialogue.units) and not flow:
        advice = "if a column holds them, name it with --column act=NAME"
        advice = (
            advice if dialogues[0].segmented else f"it is a transcript ({found}), so label it with `annotate` first"
        )
        raise InputError(f"{args.corpus[0]}: no unit has an act; {advice}")
    if dialogues:
        log.info("%s: %s", ", ".join(map(str, args.corpus[:3])) + ", ..." * (len(args.corpus) > 3), found)
    model = train_model(dialogues, dev, recipe)
    for kept in save_model(model.parts, args.output):
        log.info("The earlier %s is kept as %s", kept.stem, kept)
    if str(args.output) in shipped_names():
        log.info("A shipped model has this name too; use yours as ./%s", args.output)
    labelled = sum(unit.act is not None for dialogue in dialogues for unit in dialogue.units)
    if args.method == DEFAULT and not model.encoder and labelled < FEW_EXAMPLES * len(model.labels.acts) and not base:
        log.info(ENCODER_ADVICE)
    print(f"Wrote {args.output}: {len(model.labels.acts)} acts, {len(model.definition.states)} states")


def _check_writable(output: Path) -> None:
    """Before the work, not after it."""
    nearest = next(path for path in (output, *output.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{output}: --output needs a folder that can be written")
