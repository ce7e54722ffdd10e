"""The flags of every command that reads corpora or transcripts."""

import argparse

from dialog_module.corpus.options import USUAL_NAMES, ReadOptions


def _column(text: str) -> tuple[str, str]:
    field, equals, name = text.partition("=")
    if not equals or field not in USUAL_NAMES:
        raise argparse.ArgumentTypeError(f"expected FIELD=NAME, where FIELD is one of {', '.join(USUAL_NAMES)}")
    return field, name


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument(
        "--column",
        type=_column,
        action="append",
        default=[],
        metavar="FIELD=NAME",
        help=f"the file's own name for a field ({', '.join(USUAL_NAMES)}); may be repeated",
    )
    group.add_argument("--header", metavar="NAME,...", help="the column names of a table that has no header row")
    group.add_argument("--encoding", type=_encoding, default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    group.add_argument("--split", metavar="NAME", help="read only this data_split of a ConvLab file")
    group.add_argument(
        "--tier", action="append", default=[], metavar="NAME", help="an ELAN or Praat tier of speech; may be repeated"
    )


def options_from(args: argparse.Namespace) -> ReadOptions:
    header = tuple(args.header.split(",")) if args.header else ()
    return ReadOptions(dict(args.column), header, args.encoding, args.split, tuple(args.tier))
