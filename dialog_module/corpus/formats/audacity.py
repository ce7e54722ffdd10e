"""Audacity's labels, which WhisperX also writes: a start, an end and a text, with tabs between them."""

import re
from collections.abc import Iterator

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.fields import seconds
from dialog_module.corpus.formats.subtitles import Cue, from_cues
from dialog_module.corpus.source import Format, SourceFile
from dialog_module.errors import InputError

_LABEL = re.compile(r"(\d{1,9}[.,]\d++)\t(\d{1,9}[.,]\d++)(?:\t([^\t\n]*+))?\s*$", re.MULTILINE)


def _read(source: SourceFile) -> Iterator[Dialogue]:
    cues = []
    for number, line in source.lines():
        if label := _LABEL.match(line):
            cues.append(Cue(seconds(label[1]), seconds(label[2]), [label[3] or ""]))
        elif line.strip() and not line.startswith("\\"):  # that gives the frequencies of the label above
            raise InputError(f"line {number}: expected a start, an end and a text, with tabs between them")
    yield from_cues(source.name, cues)


FORMAT = Format(
    "Audacity labels", (".aud",), lambda source: not source.options.header and _LABEL.match(source.head), _read
)
