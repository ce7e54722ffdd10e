"""The flags of `train --method ngram`, and the two files that they can name: a lexicon and a table of pairs."""

import argparse
from pathlib import Path

import msgspec

from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.reading import read_corpus
from dialog_module.errors import InputError
from dialog_module.extraction.ngram.lexicon import PREPROCESSINGS, Lexicon, Preprocessor
from dialog_module.extraction.ngram.model import Ngram
from dialog_module.extraction.ngram.options import EM_ROUNDS, SHIPPED_LEXICONS, NgramOptions
from dialog_module.extraction.ngram.weights import Settings
from dialog_module.flow.toml import loads
from dialog_module.model.store import load_model, read_text
from dialog_module.units.labels import parts

_DEFAULT = Settings()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("options of --method ngram").add_argument
    add("--lexicon", metavar="NAME", help=f"preprocess with a lexicon: {', '.join(SHIPPED_LEXICONS)} or a TOML file")
    add(
        "--preprocess",
        action="append",
        choices=(*PREPROCESSINGS, "none"),
        help="use only this part of the lexicon; may be repeated (default: all three)",
    )
    add("--bigrams", action="store_true", help="word bigrams with back-off, in place of unigrams")
    add("--em", action="store_true", help="retrain as a mixture with a component for general words")
    add("--history-prior", action="store_true", help="let the prior depend on the previous unit")
    add("--exclude-no-tag", action="store_true", help="neither learn nor extract the act no-tag")
    add(
        "--speaker-weight",
        type=float,
        default=_DEFAULT.speaker_weight,
        metavar="K",
        help="weight of the speaker's own models, from 0 to 1 (default: %(default)s)",
    )
    add("--pairs", type=Path, metavar="FILE", help="a table of act-concept pairs to allow besides those in the corpus")
    add("--adapt", metavar="MODEL", help="start from this n-gram model's counts and settings")


def options_from(args: argparse.Namespace) -> NgramOptions:
    if not 0 <= args.speaker_weight <= 1:
        raise InputError(f"--speaker-weight: {args.speaker_weight} is not between 0 and 1")
    if args.preprocess and not args.lexicon:
        raise InputError("--preprocess: name a lexicon with --lexicon")
    lexicon = read_lexicon(args.lexicon) if args.lexicon else Lexicon()
    settings = Settings(
        lexicon=lexicon.only(args.preprocess or PREPROCESSINGS),
        bigrams=args.bigrams,
        em_rounds=EM_ROUNDS * args.em,
        history=args.history_prior,
        exclude_no_tag=args.exclude_no_tag,
        speaker_weight=args.speaker_weight,
        interjections=lexicon.fillers if args.em else (),
    )
    options = NgramOptions(settings, read_pairs(args.pairs) if args.pairs else ())
    return _adapting(args.adapt, options) if args.adapt else options


def read_lexicon(name: str) -> Lexicon:
    """A shipped lexicon by its name, or a TOML file by its path."""
    path = SHIPPED_LEXICONS.get(name, Path(name))
    entries = loads(read_text(path), str(path))
    try:
        lexicon = msgspec.convert(entries, Lexicon)
        Preprocessor(lexicon)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
    return lexicon


def read_pairs(path: Path) -> tuple[tuple[str, str], ...]:
    """The rows of a table with the columns `act` and `concept`. It is read as a corpus whose texts are concepts."""
    pairs = []
    for dialogue in read_corpus(path, ReadOptions(columns={"act": "act", "text": "concept"})):
        for row in dialogue.units:
            if row.act is None:
                raise InputError(f"{path}: the concept {row.text!r} has no act")
            pairs.append((row.act, "+".join(part.strip() for part in parts(row.text))))
    return tuple(pairs)


def _adapting(name: str, options: NgramOptions) -> NgramOptions:
    model = load_model(name)
    if not isinstance(model.extractor, Ngram):
        raise InputError(f"--adapt: {name} was not trained with --method ngram")
    if options.settings != _DEFAULT:
        raise InputError(f"--adapt: {name} keeps the n-gram options that it was trained with, so give none")
    base = model.extractor.weights
    return NgramOptions(base.settings, options.pairs + model.labels.pairs, base)
