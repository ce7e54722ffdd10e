"""The `dialog-module` command: finds the command, and turns a user's mistake into one line."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from dialog_module.errors import InputError, ProtocolError

COMMANDS = {
    "demo": "show a sample dialogue going through a real node",
    "run": "start the node",
    "send": "type to a running node, or pipe a recognizer into it",
    "listen": "follow recordings or a microphone, with Whisper",
    "watch": "print a running node's events",
    "monitor": "serve a web page of live or recorded dialogues",
    "status": "ask a running node how it, or one session, is doing",
    "reload": "make a running node read its models and keys again",
    "train": "make a model from annotated dialogues or a flow's examples",
    "evaluate": "measure a model on annotated dialogues",
    "annotate": "pre-label transcripts for correction in a spreadsheet",
    "replay": "play a journal, corpus, transcript or messages through the engine",
    "flow": "check or draw a flow",
    "hints": "write what a recognizer preloads",
    "journal": "export or erase a session or an owner",
    "keys": "make CURVE keys for a node and its clients",
    "worker": "serve partitions of a NATS cluster",
    "bridge": "connect ZeroMQ clients to a NATS cluster",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    # The arrays are small: more threads would only spin, on cores that recognizers need.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    _open_standard_streams()
    try:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("dialog_module").setLevel(logging.INFO)
        args = _parse(sys.argv[1:] if arguments is None else arguments)
        status: int | None = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader has seen enough
        return 0
    except (InputError, ProtocolError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        print(f"dialog-module: {named or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0


def _open_standard_streams() -> None:
    """One that was closed, as by `>&-`, becomes the null device. Else a journal or a socket would get its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="dialog-module",
        description="Tells a speech system what people in a dialogue are doing, and what they will do next.",
    )
    if "--version" in arguments[:1]:  # looking it up takes longer than all the rest
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("dialog-module"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if arguments and arguments[0] == name:
            module = importlib.import_module(f"dialog_module.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments or ["--help"])
