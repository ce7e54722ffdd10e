"""Finds what a question asks for, and the values that are about something else: "check-in is from three"."""

import re
from collections.abc import Iterable
from itertools import pairwise

from dialog_module.arguments.screening import Phrases
from dialog_module.languages import language
from dialog_module.protocol.messages import Argument
from dialog_module.units.words import words

END = "$"
MAX_PADDING = 2  # words between a subject and its value


def _listed(languages: tuple[str, ...], subject: str) -> list[str]:
    listed = ",".join(language(code).subjects.get(subject, "") for code in languages)
    return [" ".join(words(phrase) + [END] * (END in phrase)) for phrase in listed.split(",") if phrase.strip()]


def _any_of(phrases: Iterable[str]) -> str:
    return "|".join(re.escape(one).replace(r"\ ", r"\W+") for one in sorted(phrases, key=len, reverse=True)) or "(?!)"


class Subjects:
    def __init__(self, languages: tuple[str, ...]) -> None:
        asked = {phrase: kind for kind in ("count", "duration", "time", "other") for phrase in _listed(languages, kind)}
        self._asked = sorted(((f" {phrase} ", kind) for phrase, kind in asked.items()), key=lambda one: -len(one[0]))
        asides, labels = _listed(languages, "asides"), _listed(languages, "labels")
        self._labels = frozenset(labels)
        self._openings = {tuple(phrase.removesuffix(END).split()[:2]) for phrase in (*asked, *asides, *labels)}
        self._words = {opening[0] for opening in self._openings if len(opening) == 1}
        padding = _any_of(word for code in languages for word in language(code).padding)
        self._aside = re.compile(rf"\b(?:{_any_of(asides)})\W+(?:(?:{padding})\W+){{,{MAX_PADDING}}}", re.IGNORECASE)
        self._numbers = Phrases(languages, ("number",)).words
        self._units = Phrases(languages, ("meridiem", "oclock", "unit", "people")).firsts

    def may_be_in(self, said: list[str]) -> bool:
        return not (self._words.isdisjoint(said) and self._openings.isdisjoint(pairwise(said)))

    def asked(self, said: list[str]) -> str:
        """The kind of value that would answer these words, or "other" if the answer is no part of any agreement."""
        line = f" {' '.join(said)} {END} "
        return next((kind for phrase, kind in self._asked if phrase in line), "")

    def asides(self, text: str, said: list[str], arguments: Iterable[Argument]) -> tuple[int, ...]:
        """Where the values about other things start. -1 stands for a room's number or the like that is no argument."""
        leads = [found.span() for found in self._aside.finditer(text)]
        starts = [argument.span[0] for argument in arguments if argument.span]
        found = [start for start in starts if any(first < start <= last for first, last in leads)]
        for place in (place for place, word in enumerate(said) if word in self._labels):
            if self._is_label(said[place + 1 :]):
                found += [start for start in starts if len(words(text[:start])) == place + 1] or [-1]
        return tuple(found)

    def _is_label(self, following: list[str]) -> bool:
        """As in "room two twelve", but not in "a room two nights"."""
        for place, word in enumerate(following):
            if word not in self._numbers and not word.isdecimal():
                return place > 0 and word not in self._units
        return bool(following)
