"""How text and arguments stand in a spreadsheet's cells. What is written here is read back the same.

Arguments are `name=value; name=value`. Spans are not written, since nobody can correct offsets: the value is
looked up in the text.
"""

from collections.abc import Sequence
from functools import lru_cache

import regex

from dialog_module.corpus.source import shown
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Argument, Span
from dialog_module.recognizers.text import UNSPACED

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
# What a spreadsheet would run as a formula, or rewrite as a number, a date or a truth value.
_UNSAFE = regex.compile(
    rf"""'*+(?: [=+\-@＝＋－＠\s]
              | (?:true|false)$
              | (?![1-9]\d{{0,9}}$|0$) (?=\D*+\d) (?:[\d\s.,:/()%\p{{Sc}}e+-]|[ap]m|{_MONTH}){{1,40}}+$ )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_VALUE = r'"(?:[^"]|"")*+"|(?:(?!->)[^;\n])*+'
_ARGUMENT = regex.compile(
    rf"""(?P<name>"(?:[^"]|"")++"|[^=;\#\n]++) (?:\#(?P<nth>[1-9]\d{{0,4}}))? \ *+ = \ *+ (?P<value>{_VALUE})
         (?:\ *+ -> \ *+ (?P<normal>{_VALUE}))? \ *+ (?:[;\n][;\s]*+|$)""",
    regex.VERBOSE,
)
# Scripts that are written without spaces have no word edges to respect.
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_INSIDE_WORD = regex.compile(rf"(?<={_SPACED}){_SPACED}", regex.VERSION1)


def protect(text: str) -> str:
    """
    >>> protect("=1+1"), protect("10:30"), protect("'cause"), protect("12")
    ("'=1+1", "'10:30", "'cause", '12')
    """
    return f"'{text}" if _UNSAFE.match(text) else text


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _UNSAFE.match(cell) else cell


def _folded(text: str) -> str:
    """Without case or typographic apostrophes, and with every character still in its place."""
    return text.replace("İ", "i").replace("’", "'").replace("\xa0", " ").lower().replace("ς", "σ")


@lru_cache(maxsize=16)
def _occurrences(value: str, text: str) -> list[Span]:
    """Where the value stands as whole words."""
    value, folded = _folded(value), _folded(text)
    spans = []
    start = folded.find(value) if value else -1
    while start >= 0:
        spans.append((start, start + len(value)))
        start = folded.find(value, start + len(value))
    return [span for span in spans if not any(_INSIDE_WORD.match(text, edge) for edge in span)]


def first_occurrence(value: str, text: str) -> Span | None:
    return next(iter(_occurrences(value, text)), None)


def _first_free(spans: Sequence[Span], taken: Sequence[Argument]) -> Span | None:
    used = {place for argument in taken if argument.span for place in range(*argument.span)}
    return next((span for span in spans if used.isdisjoint(range(*span))), spans[0] if spans else None)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace('""', '"') if len(text) > 1 and text[0] == text[-1] == '"' else text


def _quoted(text: str, special: str = r'[;"\n]|->') -> str:
    return '"' + text.replace('"', '""') + '"' if regex.search(special, text) or text != text.strip() else text


def parse_arguments(cell: str, text: str) -> tuple[Argument, ...]:
    """
    >>> parse_arguments("date=monday -> 2027-01-04", "On Monday?")
    (Argument(name='date', value='Monday', span=(3, 9), normal='2027-01-04', negated=False),)
    """
    if max(len(cell), len(text)) > limits.TEXT_CHARACTERS:
        raise ValueError(f"a cell holds more than {limits.TEXT_CHARACTERS:,} characters")
    arguments: list[Argument] = []
    position = 0
    while position < len(cell) and len(arguments) <= limits.ARGUMENTS:
        match = _ARGUMENT.match(cell, position)
        if not match or regex.match(r'[^"]*?, *\w+ *=', match["value"]):
            raise ValueError(f"cannot read the arguments {shown(cell[position:])}; write name=value; name=value")
        value, position = _unquoted(match["value"]), match.end()
        spans = _occurrences(value, text)
        if match["nth"] and int(match["nth"]) > len(spans):
            raise ValueError(f"{shown(value)} does not occur {match['nth']} times in the text")
        span = spans[int(match["nth"]) - 1] if match["nth"] else _first_free(spans, arguments)
        normal = _unquoted(match["normal"] or "") or None
        arguments.append(Argument(_unquoted(match["name"]), text[slice(*span)] if span else value, span, normal))
    return tuple(arguments)


def format_arguments(arguments: Sequence[Argument], text: str) -> str:
    """
    >>> format_arguments([Argument("time", "two", (11, 14))], "two of us, two o'clock")
    'time#2=two'
    """
    written = []
    for count, argument in enumerate(arguments):
        spans = _occurrences(argument.value, text)
        name = _quoted(argument.name, r'[=;#"\n]')
        if argument.span in spans and argument.span != _first_free(spans, arguments[:count]):
            name += f"#{spans.index(argument.span) + 1}"
        normal = f" -> {_quoted(argument.normal)}" if argument.normal else ""
        value = _quoted(argument.value, r'[;"\n=]|->')
        written.append(f"{name}={value}{normal}")
    return "; ".join(written)
