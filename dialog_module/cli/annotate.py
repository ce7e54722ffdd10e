"""Pre-label transcripts for correction in a spreadsheet."""

import argparse
import io
import math
import sys
from pathlib import Path

from dialog_module.cli import replay
from dialog_module.corpus.reading import WORKBOOKS
from dialog_module.errors import InputError
from dialog_module.progress import log

SHARE_TO_CHECK = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a transcript, a corpus, a folder of them, or a journal")
    add("--output", type=Path, metavar="CSV", help="the sheet, which must not exist yet (default: standard output)")
    add("--check", type=int, metavar="N", help="how many units to mark for checking (default: a fifth of the guesses)")
    add("--only-marked", action="store_true", help="leave the other units unlabelled, for a model that is still weak")
    replay.add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from msgspec.structs import replace

    from dialog_module.annotation.drafts import drafts_of, is_guess, least_certain
    from dialog_module.annotation.sheet import MARK, write_sheet
    from dialog_module.playback.player import events_of

    if args.check is not None and args.check < 0:
        raise InputError("--check must be 0 or more")
    if args.output and args.output.suffix.lower() in WORKBOOKS:
        raise InputError(f"{args.output}: the sheet is CSV, which any spreadsheet opens; name it .csv")
    if args.output and args.output.exists():
        raise InputError(f"{args.output}: it exists, and may hold corrections; name another --output")
    recording = replay.recording_from(args, args.file)
    recording.playing = replace(recording.playing, keep_labels=True)
    drafts = drafts_of(events_of(recording))
    if recording.refused or not drafts:
        raise InputError(recording.refused or f"{args.file}: it holds no speech")
    units = [unit for draft in drafts for unit in draft.units]
    count = math.ceil(SHARE_TO_CHECK * sum(map(is_guess, units))) if args.check is None else args.check
    marked = least_certain(drafts, count)
    sheet = io.StringIO()
    write_sheet(sheet, drafts, marked, args.only_marked)
    content = sheet.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8
    if args.output:
        with args.output.open("xb") as file:
            file.write(content)
    else:
        sys.stdout.buffer.write(content)
    log.info("%d units in %d dialogues; %d have a %s in the column `check`", len(units), len(drafts), len(marked), MARK)
