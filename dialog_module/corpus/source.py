"""A file as text or JSON records, gzipped or not, within the limits that keep a wrong file from filling the memory."""

import gzip
import io
import re
import reprlib
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.options import ReadOptions
from dialog_module.errors import InputError

LINE_CHARACTERS = 1 << 24
FILE_CHARACTERS = 1 << 29  # JSON Lines are streamed, and may be longer
HEAD_CHARACTERS = 1 << 16
FIRST_RECORDS = 50
BYTE_ORDER_MARK = "\ufeff"
TOO_DEEP = "it is nested too deeply"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

T = TypeVar("T")
Record = dict[str, Any]
_decode = msgspec.json.Decoder(Record).decode


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


class SourceFile:
    """`name` is given to a dialogue that has none of its own. A reader notes in `left_out` what it passes over.

    `content` stands in for the file's, as when text was taken out of a document.
    """

    def __init__(self, path: Path, name: str, options: ReadOptions, content: str | None = None) -> None:
        self.path = path
        self.name = name
        self.options = options
        self.suffix = unzipped(path).suffix.lower() if content is None else ".txt"
        self.left_out: list[str] = []
        self._content = content

    def _binary(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self.path.suffix.lower() == ".gz" else self.path.open("rb")

    def open(self, errors: str = "strict") -> IO[str]:
        if self._content is not None:
            return io.StringIO(self._content)
        return io.TextIOWrapper(self._binary(), self.options.encoding, errors)

    @cached_property
    def magic(self) -> bytes:
        """The first bytes."""
        with self._binary() as file:
            return file.read(8192)

    @cached_property
    def head(self) -> str:
        """The start of the text, to recognise a format by. It can be had of any file."""
        return self.text(HEAD_CHARACTERS, errors="replace").lstrip()

    def data(self) -> bytes:
        with self._binary() as file:
            data = file.read(FILE_CHARACTERS + 1)
        if len(data) > FILE_CHARACTERS:
            raise InputError(f"it holds more than {FILE_CHARACTERS:,} bytes; split it")
        return data

    def text(self, most: int = FILE_CHARACTERS, errors: str = "strict") -> str:
        """The first `most` characters."""
        with self.open(errors) as file:
            text = file.read(most)
        if len(text) == FILE_CHARACTERS:
            raise InputError(f"it holds more than {FILE_CHARACTERS:,} characters; split it, or use JSON Lines")
        return text.lstrip(BYTE_ORDER_MARK)

    def lines(self, streamed: bool = False) -> Iterator[tuple[int, str]]:
        """Each line with its number. The file's size is limited unless the caller forgets what it has read."""
        size = 0
        with self.open() as file:
            for number, line in enumerate(iter(lambda: file.readline(LINE_CHARACTERS), ""), 1):
                size += len(line)
                if len(line) == LINE_CHARACTERS:
                    raise InputError(f"line {number}: it is longer than {LINE_CHARACTERS:,} characters")
                if size > FILE_CHARACTERS and not streamed:
                    raise InputError(f"line {number}: the file holds more than {FILE_CHARACTERS:,} characters")
                yield number, line.lstrip(BYTE_ORDER_MARK)

    def is_zip_with(self, member: str) -> bool:
        """Whether it is an archive with this member, as Office's files are."""
        if not self.magic.startswith(b"PK\3\4"):
            return False
        with damaged("ZIP or Office file"), self._binary() as file, zipfile.ZipFile(file) as archive:
            sizes = {info.filename: info.file_size for info in archive.infolist()}
        if member in sizes and sum(sizes.values()) > FILE_CHARACTERS:
            raise InputError(f"it unpacks to more than {FILE_CHARACTERS:,} bytes; split it")
        return member in sizes

    @cached_property
    def is_json(self) -> bool:
        looks_so = self.suffix not in (".csv", ".tsv") and re.match(r'\{\s*"|\[[\s\[]*\{\s*"', self.head)
        return self.suffix in JSON_SUFFIXES or bool(looks_so)

    def records(self) -> Iterator[tuple[str, Record]]:
        """The maps in a JSON file, each with its place: on a line each, in an array, or one after another."""
        in_lines = r"\{.*\}[ \t]*+\n" if self.suffix in JSON_SUFFIXES[1:] else r"\{.*\}[ \t]*+\n\s*+\{"
        raws: Iterable[tuple[str, str | msgspec.Raw]]
        if re.match(in_lines, self.head) or (self.suffix in JSON_SUFFIXES[1:] and re.fullmatch(r"\{.*", self.head)):
            raws = ((f"line {n}", strict_json(line)) for n, line in self.lines(streamed=True) if line.strip())
        else:
            raws = ((f"record {number}", item) for number, item in enumerate(self._items, 1))
        for place, raw in raws:
            with at(place):
                if isinstance(raw, msgspec.Raw) and memoryview(raw)[0] != ord("{"):
                    raise InputError("it is JSON in no layout that is read; write a map for each unit, with its `text`")
                record = _decode(raw)
            yield place, record

    @cached_property
    def _items(self) -> list[msgspec.Raw]:
        text = strict_json(self.text())
        if not self.head.startswith("["):
            text = "[" + re.sub(r"(?m)^\}(?=\s*+\{)", "},", text) + "]"
        try:
            return msgspec.json.decode(text, type=list[msgspec.Raw])
        except (msgspec.DecodeError, RecursionError) as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            line = text.encode()[: int(byte[1]) if byte else None].count(b"\n") + 1
            raise InputError(f"line {line}: {error if isinstance(error, ValueError) else TOO_DEEP}") from None

    @cached_property
    def first_records(self) -> list[Record]:
        """None if the file is not JSON."""
        return [record for _, record in islice(self.records(), FIRST_RECORDS)] if self.is_json else []

    def has(self, *keys: str) -> bool:
        """Whether the first JSON record has this key, and under it the next."""
        value: object = self.first_records[0] if self.first_records else {}
        for key in keys:
            value = value[0] if isinstance(value, list) and value else value
            if not isinstance(value, dict) or (value := value.get(key)) is None:
                return False
        return True

    def each(self, kind: type[T], read: Callable[[T], Dialogue]) -> Iterator[Dialogue]:
        """A dialogue from each JSON record, which is checked against the struct `kind`."""
        for place, record in self.records():
            with at(place):
                dialogue = read(msgspec.convert(record, kind, strict=False))
            yield dialogue


class Format(msgspec.Struct, frozen=True):
    """A kind of file. In a folder, only files with some format's `suffixes` are read."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[SourceFile], object]
    read: Callable[[SourceFile], Iterable[Dialogue]]


def strict_json(text: str) -> str:
    """Python writes NaN and Infinity, which JSON lacks. They count as null."""
    if "NaN" not in text and "Infinity" not in text:
        return text
    return re.sub(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity', lambda match: match[1] or "null", text)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Report a value that cannot be used as the caller's mistake, at this place."""
    try:
        yield
    except UnicodeDecodeError:
        raise
    except RecursionError:
        raise InputError(f"{place}: {TOO_DEEP}") from None
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Report whatever a library raises on a file of its kind as the file's fault."""
    try:
        yield
    except (InputError, UnicodeDecodeError):
        raise
    except Exception as error:
        raise InputError(f"it is a damaged {kind}: {' '.join(str(error).split())[:200]}") from None


def shown(value: object) -> str:
    """A value from a file, short and on one line, for a message."""
    return reprlib.repr(value)
