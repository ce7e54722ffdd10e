"""Tells from a unit's words alone whether the value grammar could change anything. In most units it could not."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.tokens import lexicon
from dialog_module.protocol.messages import Argument
from dialog_module.units.words import words

MAX_VALUE = 60
_REMARKS = ("open", "opening", "parting", "cancelled", "sent")
_CUES = ("occasion", "part", "day_part", "choice", "ordinal", "change", "repair", *_REMARKS)
_VALUES = ("weekday", "from_today", "month", "weeks", "weekend", "named", "party", "toward", "fraction", "others")
_AFTER_NUMBERS = ("meridiem", "oclock", "fraction", "unit", "currency", "people", "members")
_SMALL = ("the", "a", "of", "in", "on", "at", "for", "and", "or", "from", "to", "about")
_JOINING = (
    *("bound", "bound_after", "strict", "until", "between", "which", "which_after", "following", "direction", "ago"),
    *("way", "plus", "half_past", "edge", "limit", "vague", "number", "scale", "zero", "zone", "holiday", "cents"),
    *("weekday_part", "military", "point", "ago_before", "now", "toward", "party", *_AFTER_NUMBERS),
)
_MARKED_DIGIT = re.compile(r"\d[^\s\d,.-]|[$€£¥]")


class Phrases:
    """Those of some languages that have one of these roles."""

    def __init__(self, languages: tuple[str, ...], roles: Iterable[str]) -> None:
        phrases = [phrase for code in languages for phrase in lexicon(code).phrases_with(frozenset(roles))]
        self.starts = {phrase[0] for phrase in phrases}
        self.edges = self.starts | {phrase[-1] for phrase in phrases}
        self.words = {phrase[0] for phrase in phrases if len(phrase) == 1}
        self._pairs = {phrase[:2] for phrase in phrases if len(phrase) > 1 and self.words.isdisjoint(phrase)}
        self._keys = self.words | {max(pair, key=len) for pair in self._pairs}

    def may_be_in(self, said: list[str]) -> bool:
        if self._keys.isdisjoint(said):
            return False
        return not (self.words.isdisjoint(said) and self._pairs.isdisjoint(pairwise(said)))


class Screen:
    def __init__(
        self, languages: tuple[str, ...], kinds: Mapping[str, Kind], is_whole: Callable[[str, str], bool]
    ) -> None:
        """`is_whole` says whether a name's value would stand if it were said alone."""
        self._kinds = {name: kind for name, kind in kinds.items() if kind != "text"}
        self._is_whole = is_whole
        self.repairs = Phrases(languages, ("repair", "hesitation"))
        self._cues = Phrases(languages, _CUES)
        self._signals = Phrases(languages, (*_CUES, *_VALUES))
        self._small = Phrases(languages, _SMALL).words
        self._numbers = Phrases(languages, ("number", "scale", "fraction", "a")).edges
        self._after_numbers = Phrases(languages, _AFTER_NUMBERS).starts - self._small
        self._markers = Phrases(languages, ("not", "repair", "hesitation", "filler"))
        self._refusals = Phrases(languages, ("refusal", "commitment"))
        self._in = Phrases(languages, ["in"]).words
        self._before_hours = Phrases(languages, ("at_hour", "to")).words
        self._onward = Phrases(languages, ["onward"]).words
        self._joining = Phrases(languages, _JOINING).edges

    def passes(self, text: str, said: list[str], tagged: tuple[Argument, ...], propose: bool) -> bool:
        """True if the unit has no cue, and its arguments are sure to stay as they are."""
        if not tagged:
            return not self._may_tell(text, said, propose)
        if self._markers.may_be_in(said):
            return False
        reached, before, rest = 0, None, []
        for argument in tagged:
            if argument.span and argument.name in self._kinds:
                gap = text[reached : argument.span[0]]
                if len(argument.value) > MAX_VALUE or not self._is_whole(argument.name, argument.value):
                    return False
                if self._may_join(before, gap, argument):
                    return False
                reached, before = argument.span[1], argument
                rest.append(gap)
        if before is None:
            return not self._may_tell(text, said, propose)
        if self._refusals.may_be_in(said) or self._may_join(before, text[reached:], None):
            return False
        outside = " ".join([*rest, text[reached:]])
        return not self._may_tell(outside, words(outside), propose)

    def _may_tell(self, text: str, said: list[str], propose: bool) -> bool:
        """Whether there may be a cue, or a value to `propose`. A number alone is neither."""
        if (self._signals if propose else self._cues).may_be_in(said):
            return True
        if not propose:
            return False
        if _MARKED_DIGIT.search(text):
            return True
        if not self._before_hours.isdisjoint(said[-3:-1]) and (said[-1] in self._numbers or said[-1].isdecimal()):
            return True
        return not self._after_numbers.isdisjoint(said) and any(
            word in self._after_numbers and (before in self._numbers or before.isdecimal())
            for before, word in pairwise(said)
        )

    def _may_join(self, before: Argument | None, gap: str, after: Argument | None) -> bool:
        """Whether the words between two typed values may belong to either, or make one value of both."""
        said = words(gap)
        if after and self._kinds[after.name] == "duration" and said and said[-1] in self._in:  # "in two days" is a date
            return True
        if after is None and not self._onward.isdisjoint(said[:1]):
            return True
        if telling := [word for word in said if word not in self._small]:
            edges = ([telling[0]] if before else []) + ([telling[-1]] if after else [])
            return any(word in self._joining or word[0].isdecimal() for word in edges)
        if before is None or after is None:
            return False
        return not said or before.name == after.name or self._kinds[before.name] in ("duration", "count")
