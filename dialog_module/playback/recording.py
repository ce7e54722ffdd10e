"""Anything that can be replayed, as a journal's entries: a journal itself, messages, a corpus or a transcript."""

import datetime
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.reading import read_corpus
from dialog_module.engine.settings import Settings
from dialog_module.errors import InputError
from dialog_module.journal.entries import Configuration, Entry, Inputs
from dialog_module.journal.folder import Folder, is_journal
from dialog_module.journal.records import MAGIC
from dialog_module.model.model import Model
from dialog_module.model.store import load_models, shipped_names
from dialog_module.playback.dialogues import Staging, batches
from dialog_module.protocol.messages import Message, Open, Refused
from dialog_module.recognizers.dialects import Translator
from dialog_module.recognizers.intake import Intake
from dialog_module.recognizers.lines import message_lines

MESSAGES_AT_ONCE = 5000
_OUR_KEY = re.compile(rb'(?<!\\)"session"\s*:')
_STREAM_KEY = re.compile(rb'(?<!\\)"(partial|result|is_final|transaction_key|Transcript|originatingTime)"\s*:')
_ARRAY_OF_MESSAGES = re.compile(rb'"(final|segmented)"\s*:|"type"\s*:\s*"(open|speech|close)"')
_CORPUS_KEY = re.compile(rb'(?<!\\)"(dialogue|transcription)"\s*:')


class Playing(Struct, frozen=True, kw_only=True):
    """How a file is played. A journal has its own models, dates and settings; `models` then stands in for them."""

    models: Sequence[str] = ()
    date: datetime.date | None = None
    settings: Settings = field(default_factory=Settings)
    reading: ReadOptions = field(default_factory=ReadOptions)
    dialect: str = "auto"
    keep_labels: bool = False


class Recording:
    """`entries` streams, and can be read again. `refused` names a file's first message that was refused, if any."""

    def __init__(self, path: Path, playing: Playing | None = None) -> None:
        self.path = path
        self.playing = playing = playing or Playing()
        self.journal = Folder(path) if is_journal(path) else None
        self.models = load_models(playing.models or ([] if self.journal else ["travel"]))
        self.refused: str | None = None

    def model(self, digest: str) -> Model:
        if self.journal:
            return self.journal.model(digest)
        return next(model for model in self.models.values() if model.hash == digest)

    def entries(self) -> Iterator[Entry]:
        if self.journal:
            yield from self.journal.entries()
            return
        try:
            for messages in self._batches():
                named = {message.model for message in messages if isinstance(message, Open) and message.model}
                self.models |= load_models(sorted(named.intersection(shipped_names()) - self.models.keys()))
                yield Configuration({name: model.hash for name, model in self.models.items()}, self.playing.settings)
                yield Inputs(messages, today=self.playing.date)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.path}: {error}") from None

    def _batches(self) -> Iterator[list[Message]]:
        first = next((line for _, line in self._lines()), b"") if self.path.is_file() else b""
        if first.startswith(MAGIC):
            raise InputError(f"{self.path}: it is one file of a journal; name the journal's folder")
        if first.startswith(b"[") and _ARRAY_OF_MESSAGES.search(
            b"".join(line for _, line in islice(self._lines(), 200))
        ):
            raise InputError(f"{self.path}: it is an array of messages; write them one on each line, as JSON Lines")
        ours = _OUR_KEY.search(first)
        looks_like_messages = first.startswith(b"{") and (ours or _STREAM_KEY.search(first))
        if self.playing.dialect == "auto" and (not looks_like_messages or _CORPUS_KEY.search(first)):
            staging = Staging(date=self.playing.date, keep_labels=self.playing.keep_labels)
            return batches(read_corpus(self.path, self.playing.reading), staging)
        messages = self._messages(None if ours else self.path.name.partition(".")[0] or "file")
        return iter(lambda: list(islice(messages, MESSAGES_AT_ONCE)), [])

    def _messages(self, session: str | None) -> Iterator[Message]:
        intake = Intake(Translator(self.playing.dialect, session))
        for number, line in self._lines():
            for message in intake.read(b"", line):
                if isinstance(message, Refused):
                    message = replace(message, cause=f"{self.path}: line {number}: {message.cause}")
                    self.refused = self.refused or message.cause
                yield message

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as file:
            yield from message_lines(file)
