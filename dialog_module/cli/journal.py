"""Export or erase a session or an owner."""

import argparse
import sys
from pathlib import Path

from dialog_module.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "action",
        choices=("export", "erase"),
        help="export prints messages that `replay` reads; erase needs the node off",
    )
    add("folder", type=Path, metavar="DIR", help="the journal")
    whose = parser.add_mutually_exclusive_group(required=True)
    whose.add_argument("--session", metavar="ID", help="every session that had this id")
    whose.add_argument("--owner", metavar="NAME", help="every session of this owner, and the owner's habits")


def run(args: argparse.Namespace) -> None:
    from dialog_module.cli.display import json_lines
    from dialog_module.journal.erasure import erase, mentions, remnants_mention
    from dialog_module.journal.export import export
    from dialog_module.journal.folder import Folder, is_journal

    def chosen(session: str, owner: str | None) -> bool:
        return bool(session == args.session if args.owner is None else owner == args.owner)

    if not is_journal(args.folder):
        raise InputError(f"{args.folder}: not a journal")
    folder, whose = Folder(args.folder), f"session {args.session!r}" if args.owner is None else f"owner {args.owner!r}"
    name = args.session if args.owner is None else args.owner
    if not (mentions(folder, chosen) or (args.action == "erase" and remnants_mention(folder, name))):
        raise InputError(f"{args.folder}: it holds nothing of the {whose}")
    if args.action == "export":
        sys.stdout.buffer.writelines(json_lines([line]) for line in export(folder, chosen))
    else:
        erase(folder, chosen)
        print(f"Erased the {whose}")
