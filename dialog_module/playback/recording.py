"""Anything that can be replayed, as a journal's entries: a journal itself, messages, a corpus or a transcript."""

import datetime
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, repeat
from operator import itemgetter
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from dialog_module.corpus.formats.messages import bodies, kind_of_log
from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.reading import Found, naming, read_corpus
from dialog_module.corpus.source import SourceFile
from dialog_module.engine.settings import Settings
from dialog_module.engine.stream import RULES
from dialog_module.journal.entries import Configuration, Entry, Inputs
from dialog_module.journal.export import Circumstances, circumstances_of
from dialog_module.journal.folder import Folder, is_journal
from dialog_module.model.model import Model
from dialog_module.model.store import load_models, shipped_names
from dialog_module.playback.dialogues import Staging, batches
from dialog_module.progress import log
from dialog_module.protocol.messages import Message, Open, Refused
from dialog_module.recognizers.dialects import Translator
from dialog_module.recognizers.intake import Intake

MESSAGES_AT_ONCE = 5000
_OTHER_MODEL = "%s was recorded with another %r; for the same acts, pass the journal's copy: --model DIR/models/%s"
_UNTIMED = Circumstances(0)


class Playing(Struct, frozen=True, kw_only=True):
    """How a file is played. A journal has its own models, dates and settings; `models` then stands in for them."""

    models: Sequence[str] = ()
    date: datetime.date | None = None
    settings: Settings = field(default_factory=Settings)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    dialect: str = "auto"
    keep_labels: bool = False


class Recording:
    """`entries` streams, and can be read again. `refused` names a file's first message that was refused, if any.

    `found` says what the entries so far came from. It counts the utterances of a corpus or a transcript only.
    """

    def __init__(self, path: Path, playing: Playing | None = None) -> None:
        self.path = path
        self.playing = playing = playing or Playing()
        self.journal = Folder(path) if is_journal(path) else None
        self.models = load_models(playing.models or ([] if self.journal else ["travel"]))
        self.refused: str | None = None
        self.found = Found()

    def model(self, digest: str) -> Model:
        if self.journal:
            return self.journal.model(digest)
        return next(model for model in self.models.values() if model.hash == digest)

    def entries(self) -> Iterator[Entry]:
        self.found = Found({"a journal"} if self.journal else set())
        if self.journal:
            yield from self.journal.entries()
            return
        settings, rules, exported = self.playing.settings, RULES, dict[str, str]()
        for messages, recorded in self._batches():
            exported |= recorded.models or {}
            if exported and self.playing.models:
                messages = list(map(self._with_given_model, messages))
            named = {message.model for message in messages if isinstance(message, Open) and message.model}
            self.models |= load_models(sorted(named.intersection(shipped_names()) - self.models.keys()))
            names = {name: model.hash for name, model in self.models.items()}
            for name in () if self.playing.models else named & exported.keys() & names.keys():
                if (digest := exported.pop(name)) != names[name]:
                    log.warning(_OTHER_MODEL, self.path, name, digest)
            settings, rules = recorded.settings or settings, recorded.rules or rules
            yield Configuration(names, settings, rules=rules)
            yield Inputs(messages, recorded.time, self.playing.date)

    def _with_given_model(self, message: Message) -> Message:
        """The first stands in for one that an export names, unless that was given too."""
        is_other = isinstance(message, Open) and message.model not in self.models
        return replace(message, model=None) if is_other else message

    def _batches(self) -> Iterator[tuple[list[Message], Circumstances]]:
        playing = self.playing
        source = SourceFile(self.path, self.path.name.partition(".")[0] or "file", playing.read_options)
        with naming(source):
            logged = kind_of_log(source) if self.path.is_file() else None
        if logged is None and playing.dialect == "auto":
            staging = Staging(date=playing.date, keep_labels=playing.keep_labels)
            return zip(batches(read_corpus(self.path, playing.read_options, self.found), staging), repeat(_UNTIMED))
        kind, has_sessions = logged or (f"messages of {playing.dialect}", False)
        self.found.formats.add(kind)
        messages = self._messages(source, Intake(Translator(playing.dialect, None if has_sessions else source.name)))
        return _in_batches(messages)

    def _messages(self, source: SourceFile, intake: Intake) -> Iterator[tuple[Message, Circumstances]]:
        """The lines of a journal's export come at their own times. One with habits holds no message."""
        with naming(source):
            for place, body in bodies(source):
                recorded = circumstances_of(body) or _UNTIMED
                for message in intake.read(b"", body) if recorded.habits is None else ():
                    if isinstance(message, Refused):
                        message = replace(message, cause=f"{self.path}: {place}: {message.cause}")
                        self.refused = self.refused or message.cause
                    yield message, recorded


def _in_batches(messages: Iterator[tuple[Message, Circumstances]]) -> Iterator[tuple[list[Message], Circumstances]]:
    for recorded, group in groupby(messages, itemgetter(1)):
        while batch := [message for message, _ in islice(group, MESSAGES_AT_ONCE)]:
            yield batch, recorded
