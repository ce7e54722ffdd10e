"""Finds a unit's arguments: learned spans, declared phrases, and values that have no span.

An argument with a span has the text of that span, as it was sent, for its value. Arguments come in the order spoken,
those without a span last. The state is that of the span finder followed by that of the value chooser.
"""

import unicodedata
from collections.abc import Mapping, Sequence

from msgspec import Struct

from dialog_module.arguments.lists import WordLists
from dialog_module.arguments.spans import Run, SpanFinder, SpanWeights
from dialog_module.arguments.values import ValueChooser, ValueWeights
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.vocabulary import Vocabulary
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.words import locate


class TaggerWeights(Struct, frozen=True):
    spans: SpanWeights | None
    values: ValueWeights | None


def _is_currency(character: str) -> bool:
    return character == "$" if character.isascii() else unicodedata.category(character) == "Sc"


def _quote(text: str, runs: list[Run]) -> tuple[Argument, ...]:
    """Signs are not words, but "$159", "20€", "+44 20" and "Inn (West)" would be wrong without theirs."""
    arguments = []
    reached = 0
    for (_, _, name), (start, end) in zip(runs, locate(text, [run[:2] for run in runs]), strict=True):
        if start > reached and (sign := text[start - 1]) != " " and (sign == "+" or _is_currency(sign)):
            start -= 1
        if (sign := text[end : end + 1]) != " " and (_is_currency(sign) or (sign == ")" and "(" in text[start:end])):
            end += 1
        arguments.append(Argument(name, text[start:end], (start, end)))
        reached = end
    return tuple(arguments)


def _with_values(quoted: tuple[Argument, ...], chosen: dict[str, Argument]) -> tuple[Argument, ...]:
    names = {argument.name for argument in quoted}
    return (*quoted, *(value for name, value in chosen.items() if name not in names))


class Tagger:
    def __init__(
        self,
        weights: TaggerWeights,
        labels: Labels,
        vocabulary: Vocabulary,
        word_lists: Mapping[str, Sequence[str]] | None = None,
        encoder: Encoder | None = None,
    ) -> None:
        self._spans = SpanFinder(weights.spans, labels, vocabulary, encoder) if weights.spans else None
        self._values = ValueChooser(weights.values, labels) if weights.values else None
        learned = weights.spans.names if weights.spans else ()
        self._lists = WordLists(word_lists, learned) if word_lists else None
        self.start = self._spans.start if self._spans else b""

    def tag(
        self, states: Sequence[bytes], units: Sequence[Observation], pairs: Sequence[int]
    ) -> tuple[list[tuple[Argument, ...]], list[bytes]]:
        """Each unit's arguments and new state. `pairs` index `Labels.pairs`, with -1 for a unit not understood."""
        if not units:
            return [], []
        cut = len(self.start)
        found: dict[int, list[Run]] = {}
        after = [b""] * len(units)
        if self._spans:
            found, after = self._spans.find([state[:cut] for state in states] if self._values else states, units, pairs)
        if self._lists:
            found = {index: self._lists.merge(unit.words, found.get(index, [])) for index, unit in enumerate(units)}
        arguments: list[tuple[Argument, ...]] = [()] * len(units)
        for index, runs in found.items():
            if runs:
                arguments[index] = _quote(units[index].text, runs[: limits.ARGUMENTS])
        if self._values:
            chosen, remembered = self._values.choose([state[cut:] for state in states], units, pairs)
            arguments = list(map(_with_values, arguments, chosen))
            after = list(map(bytes.__add__, after, remembered))
        return arguments, after
