"""Writes a model's training corpus as train.jsonl.gz and dev.jsonl.gz."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from dialog_module import Dialogue

DEV_SHARE = 16  # one dialogue in so many is held out


def is_dev(name: str) -> bool:
    """What is named after a dialogue, with a # and more, goes where it goes."""
    return zlib.crc32(name.partition("#")[0].encode()) % DEV_SHARE == 0


def write_corpus(folder: Path, train: Sequence[Dialogue], dev: Sequence[Dialogue]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for split, dialogues in {"train": train, "dev": dev}.items():
        rows = [{"dialogue": d.name} | msgspec.to_builtins(unit) for d in dialogues for unit in d.units]
        lines = b"".join(msgspec.json.encode(row) + b"\n" for row in rows)
        (folder / f"{split}.jsonl.gz").write_bytes(gzip.compress(lines, mtime=0))
        print(f"{split}: {len(rows):,} units in {len(dialogues):,} dialogues")
