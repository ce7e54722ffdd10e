"""Praat's TextGrid, long or short. Both are the same numbers and quoted strings, and all else in them is comment."""

import codecs
import re
from collections.abc import Iterator

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import Format, SourceFile, damaged
from dialog_module.corpus.tiers import Tier, from_tiers
from dialog_module.errors import InputError
from dialog_module.protocol.messages import Word

_VALUE = re.compile(r'"(?P<string>(?:[^"]|"")*+)"|!.*|(?<![^\s=])(?P<number>-?[\d.]++(?:[eE][-+]?\d++)?)(?!\S)')


def _in_utf_16(source: SourceFile) -> bool:
    """Praat writes that unless all of the text is ASCII."""
    return source.magic.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))


def _recognises(source: SourceFile) -> bool:
    start = source.magic.decode("utf-16", "replace") if _in_utf_16(source) else source.head
    return source.suffix == ".textgrid" or bool(re.match(r'\s*File type = "ooTextFile.*\s+.*"TextGrid"', start))


def _read(source: SourceFile) -> Iterator[Dialogue]:
    if source.magic.startswith(b"ooBinaryFile"):
        raise InputError("it is a binary TextGrid; in Praat, save it as a text file")
    text = source.data().decode("utf-16") if _in_utf_16(source) else source.text()
    values = (found[found.lastgroup].replace('""', '"') for found in _VALUE.finditer(text) if found.lastgroup)

    def take(count: int) -> list[str]:
        taken = [value for _, value in zip(range(count), values, strict=False)]
        if len(taken) < count:
            raise ValueError("it ends too early")
        return taken

    tiers = []
    with damaged("TextGrid"):
        for _ in range(int(take(5)[-1])):
            kind, name, _, _, size = take(5)
            entries = [take(3 if kind == "IntervalTier" else 2) for _ in range(int(size))]
            if kind == "IntervalTier":
                tiers.append(Tier(name, [Word(said, float(start), float(end)) for start, end, said in entries]))
        if next(values, None) is not None:
            raise ValueError("it holds more than its sizes say")
    yield from_tiers(source, tiers)


FORMAT = Format("Praat TextGrid", (".textgrid",), _recognises, _read)
