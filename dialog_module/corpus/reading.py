"""Reads any corpus or transcript, from a file or a folder of them.

Whatever is wrong with a file is an InputError that names it. Within one reading no two dialogues share a name.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.formats import FORMATS, rasa
from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.source import Format, SourceFile, unzipped
from dialog_module.corpus.spellings import pairs_in, respelled
from dialog_module.errors import InputError
from dialog_module.progress import log
from dialog_module.protocol import limits

LONGEST_NAME = limits.NAME_CHARACTERS - 16  # a name becomes a session id, and may need a number after it
SUFFIXES = {suffix for known in FORMATS for suffix in known.suffixes}
_NOT_DIALOGUES = re.compile(
    r"[.~]|__MACOSX$|(readme|licen[cs]e|schema|ontology|dialog_acts|swda-metadata)(\.|$)", re.IGNORECASE
)
_JOURNAL_FILES = "[0-9]" * 6 + ".log"


class Found(Struct):
    """What has been read, to tell the user in one line.

    >>> print(Found({"SRT"}, {"Anna", ""}, 1200, ["2 lines of title"]))
    SRT, 1 speaker, 1,200 utterances; left out: 2 lines of title
    """

    formats: set[str] = set()
    speakers: set[str] = set()
    utterances: int = 0
    left_out: list[str] = []

    def __str__(self) -> str:
        counts = {"speaker": len(self.speakers - {""}), "utterance": self.utterances}
        tally = [f"{number:,} {what}{'s' * (number != 1)}" for what, number in counts.items() if self.utterances]
        notes = list(dict.fromkeys(self.left_out))
        left_out = f"; left out: {', '.join(notes[:5])}{', ...' * (len(notes) > 5)}" if notes else ""
        return ", ".join([" and ".join(sorted(self.formats)), *tally]) + left_out


@contextmanager
def naming(source: SourceFile) -> Iterator[None]:
    """Whatever goes wrong in reading becomes an InputError that names the file."""
    try:
        yield
    except UnicodeError:
        cause = f"it is not {source.options.encoding} text; save it as UTF-8, or name its encoding (--encoding cp1252)"
        raise InputError(f"{source.path}: {cause}") from None
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source.path}: {getattr(error, 'strerror', None) or error}") from None


def format_of(source: SourceFile) -> Format:
    return next(known for known in FORMATS if known.recognises(source))


def _read_file(source: SourceFile, found: Found, in_folder: bool) -> Iterator[Dialogue]:
    with naming(source):
        if not source.head:
            return
        if in_folder and source.suffix in rasa.FORMAT.suffixes and not rasa.FORMAT.recognises(source):
            return  # a Rasa project's other files
        known = format_of(source)
        found.formats.add(known.name)
        for dialogue in known.read(source):
            found.speakers.update(unit.speaker for unit in dialogue.units)
            found.utterances += len(dialogue.units)
            if dialogue.units:
                yield dialogue
        found.left_out += source.left_out


def _in_natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


def _files(path: Path) -> list[tuple[Path, str]]:
    """Each with the name for its dialogue."""
    if path.is_file():
        return [(path, unzipped(path).stem)]
    if not path.is_dir():
        raise InputError(f"{path}: {'it is not a file or a folder' if path.exists() else 'no such file or folder'}")
    if any(path.glob(_JOURNAL_FILES)):
        raise InputError(
            f"{path}: it is a journal, which holds speech and no checked labels; "
            f"make a sheet with `dialog-module annotate {path} --output sheet.xlsx`, correct it, and use that"
        )
    files = []
    for file in sorted(path.rglob("*"), key=_in_natural_order):
        inner = unzipped(file.relative_to(path))
        if inner.suffix.lower() in SUFFIXES and not any(map(_NOT_DIALOGUES.match, inner.parts)) and file.is_file():
            files.append((file, inner.with_suffix("").as_posix()))
    if {"train", "test"} <= {name.split("/")[0] for _, name in files}:
        log.warning("%s holds both a train and a test split, and all of it is read", path)
    return files


def read_corpus(
    path: str | Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    found: Found | None = None,
) -> Iterator[Dialogue]:
    """The dialogues in a file, or in every file of a known kind under a folder. They are added to `found`."""
    names: set[str] = set()
    earlier: set[tuple[str, str]] = set()
    found = found or Found()
    for file, file_name in _files(Path(path)):
        own: set[tuple[str, str]] = set()
        for as_written in _read_file(SourceFile(file, file_name, options), found, in_folder=file != Path(path)):
            [dialogue] = respelled([as_written], earlier) if earlier else [as_written]
            own |= pairs_in([dialogue])
            name = (dialogue.name or file_name)[-LONGEST_NAME:]
            numbered = (f"{name}~{number}" for number in count(len(names) + 1))
            name = next(free for free in chain([name], numbered) if free not in names)
            names.add(name)
            yield replace(dialogue, name=name)
        earlier |= own
    if not names:
        split = f" of the split {options.split!r}" if options.split else ""
        raise InputError(f"{path}: it holds no dialogues{split}" + (f" (read as {found})" if found.formats else ""))
