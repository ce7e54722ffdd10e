"""Pre-label transcripts for correction in a spreadsheet."""

import argparse
import math
import os
import sys
from pathlib import Path

from dialog_module.cli import replay
from dialog_module.cli.display import harmless
from dialog_module.errors import InputError
from dialog_module.progress import log

SHARE_TO_CHECK = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a transcript, a corpus, a folder of them, or a journal")
    add("--output", type=Path, metavar="SHEET", help="a new .xlsx, .csv or Rasa .yml (default: CSV on standard output)")
    add("--check", type=int, metavar="N", help="how many units to mark for checking (default: a fifth of the guesses)")
    add("--only-marked", action="store_true", help="leave the other units unlabelled, for a model that is still weak")
    replay.add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from msgspec.structs import replace

    from dialog_module.annotation.drafts import drafted, drafts_of, is_guess, least_certain
    from dialog_module.annotation.rasa import as_rasa
    from dialog_module.annotation.sheet import MARK, as_csv, as_xlsx, table_of

    if args.check is not None and args.check < 0:
        raise InputError("--check must be 0 or more")
    suffix = args.output.suffix.lower() if args.output else ".csv"
    if suffix in (".xls", ".xlsm", ".ods", ".numbers"):
        raise InputError(f"{args.output}: any spreadsheet opens .xlsx and .csv; name it so")
    if args.output:
        _check_new(args.output)
    recording = replay.recording_from(args, args.file)
    recording.playing = replace(recording.playing, keep_labels=True)
    drafts = drafts_of(drafted(recording))
    if recording.refused or not drafts:
        raise InputError(recording.refused or f"{args.file}: it holds no speech")
    units = [unit for draft in drafts for unit in draft.units]
    count = math.ceil(SHARE_TO_CHECK * sum(map(is_guess, units))) if args.check is None else args.check
    marked = least_certain(drafts, count)
    if suffix in (".yml", ".yaml"):
        chosen = [
            u for d in drafts for u in d.units if not args.only_marked or not is_guess(u) or (d.name, u.unit) in marked
        ]
        content, note = as_rasa(chosen), f"{len(chosen)} are written as examples"
    else:
        content = (as_xlsx if suffix == ".xlsx" else as_csv)(table_of(drafts, marked, args.only_marked))
        note = f"{len(marked)} have a {MARK} in the column `check`"
    if args.output:
        _write_whole(args.output, content)
    else:
        sys.stdout.buffer.write(content)
    if recording.found.left_out:
        log.info("%s: %s", args.file, harmless(str(recording.found)))
    log.info("%d units in %d dialogues; %s", len(units), len(drafts), note)


def _check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: it exists, and may hold corrections; name another --output")


def _write_whole(path: Path, content: bytes) -> None:
    """The file appears complete, or not at all."""
    draft = path.with_name(f".sheet-{os.getpid()}.new")
    try:
        draft.write_bytes(content)
        _check_new(path)
        draft.rename(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
