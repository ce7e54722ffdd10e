"""Turns annotated units into what the span finder and the value chooser learn from.

An argument without a span gets one if the values of its name nearly always stand in the text as it was heard:
such a name is open-ended. Every other argument without a span is a value to choose.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialog_module.arguments.spans import Run
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.protocol.messages import Argument, Span
from dialog_module.units.labels import Labels
from dialog_module.units.observing import observe
from dialog_module.units.unit import Observation
from dialog_module.units.words import locate, spans, words

QUOTED_SHARE = 0.9


class Example(NamedTuple):
    """The spans of `quoted` index `text`, in order and apart. A unit that is not `annotated` is only context."""

    text: str
    unit: Observation
    pair: int
    annotated: bool
    quoted: list[Argument]
    values: list[Argument]

    def tagged(self, rewrite: Callable[[str], str] = str) -> tuple[str, list[Run]]:
        """The text and its runs, after the text of each argument, and the text between them, is rewritten."""
        pieces: list[str] = []
        runs = []
        reached = count = 0
        for argument in self.quoted:
            assert argument.span
            start, end = argument.span
            pieces += rewrite(self.text[reached:start]), rewrite(argument.value)
            first, count = count + len(words(pieces[-2])), count + len(words(" ".join(pieces[-2:])))
            runs += [(first, count, argument.name)] * (count > first)
            reached = end
        return " ".join([*pieces, rewrite(self.text[reached:])]), runs


def _find(value: str, said: list[str]) -> tuple[int, int] | None:
    sought = words(value)
    runs = ((first, first + len(sought)) for first in range(len(said))) if sought else ()
    return next((run for run in runs if said[run[0] : run[1]] == sought), None)


def _open_names(units: Sequence[tuple[Unit, Observation]]) -> set[str]:
    given: Counter[str] = Counter()
    quoted: Counter[str] = Counter()
    for unit, heard in units:
        for argument in unit.arguments or ():
            given[argument.name] += 1
            quoted[argument.name] += bool(argument.span or _find(argument.value, heard.words))
    return {name for name, count in given.items() if quoted[name] >= QUOTED_SHARE * count}


def _widened(text: str, span: Span) -> Span:
    """Live text is tagged in whole words, so a span that ends inside one, as before a case ending, takes all of it."""
    edges = [*span, *(edge for word in spans(text) if word[0] < span[1] and span[0] < word[1] for edge in word)]
    return min(edges), max(edges)


def _divide(unit: Unit, open_names: set[str]) -> tuple[list[Argument], list[Argument]]:
    placed, values = [], []
    for argument in unit.arguments or ():
        if argument.span:
            placed.append((_widened(unit.text, argument.span), argument.name))
        elif argument.name not in open_names:
            values.append(Argument(argument.name, argument.value))
        elif run := _find(argument.value, words(unit.text)):
            placed.append((locate(unit.text, [run])[0], argument.name))
    quoted = []
    reached = 0
    for (start, end), name in sorted(placed, key=lambda place: (place[0][0], -place[0][1])):
        if start >= reached:
            quoted.append(Argument(name, unit.text[start:end], (start, end)))
            reached = end
    return quoted, values


def examples(dialogues: Sequence[Dialogue], labels: Labels) -> list[list[Example]]:
    """The dialogues that have any argument annotation.

    A corpus that never says "no arguments" is taken to mean that by leaving them out of a labelled unit.
    """
    annotated = [d for d in dialogues if any(unit.arguments is not None for unit in d.units)]
    heard = [list(zip(d.units, observe(d, labels), strict=True)) for d in annotated]
    open_names = _open_names([both for dialogue in heard for both in dialogue])
    explicit = any(unit.arguments == () for d in annotated for unit in d.units)
    return [
        [
            Example(
                unit.text,
                live,
                labels.pair_index.get((unit.act or "", unit.concept), -1),
                unit.arguments is not None or (unit.act is not None and not explicit),
                *_divide(unit, open_names),
            )
            for unit, live in dialogue
        ]
        for dialogue in heard
    ]
