"""Tells from a unit's words alone whether the value grammar could change anything. In most units it could not."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import filterfalse, pairwise, product

from dialog_module.arguments.normal.meaning import WHEN, Kind
from dialog_module.arguments.normal.tokens import lexicon
from dialog_module.languages import language
from dialog_module.protocol.messages import Argument
from dialog_module.units.words import words

MAX_VALUE = 60
_REMARKS = ("open", "opening", "parting", "cancelled", "sent")
_CUES = ("occasion", "part", "day_part", "change", "repair", *_REMARKS)
_VALUES = ("weekday", "from_today", "month", "weeks", "weekend", "named", "toward", "fraction", "speaker_and", "ago")
_NUMBERS = ("number", "scale", "fraction")
_AFTER_NUMBERS = ("meridiem", "oclock", "unit", "currency", "people", "members")
_SMALL = ("the", "a", "of", "in", "on", "at", "for", "and", "or", "from", "to", "about", "filler")
_BESIDE_VALUES = (
    *("bound", "strict", "until", "direction", "way", "plus", "zero", "holiday", "point", "now", "weekday_part"),
    *("meridiem", "oclock", "unit", "currency", "members", *_NUMBERS, *_VALUES),
)
_BEFORE_VALUES = ("between", "which", "following", "half_past", "edge", "limit", "vague", "party", "ago_before")
_AFTER_VALUES = ("bound_after", "which_after", "zone", "cents", "military", "others")
_IN_VALUES = frozenset(
    (*_SMALL, *_BESIDE_VALUES, *_BEFORE_VALUES, *_AFTER_VALUES, "ordinal", "people", "group", "about_after", "part")
)
_MARKED_DIGIT = re.compile(r"\d(?:[^\W\d]|[:/])|[$€£¥]")


class Phrases:
    """Those of some languages that have one of these roles. `words` are the ones of a single word."""

    def __init__(self, languages: tuple[str, ...], roles: Iterable[str], but: Container[str] = ()) -> None:
        found = (phrase for code in languages for phrase in lexicon(code).phrases_with(frozenset(roles)))
        phrases = [phrase for phrase in found if " ".join(phrase) not in but]
        self.words = {phrase[0] for phrase in phrases if len(phrase) == 1}
        self.firsts, self.lasts = {phrase[0] for phrase in phrases}, {phrase[-1] for phrase in phrases}
        self._holding: dict[str, list[str]] = {}
        self._keys = self.words | {max(phrase, key=len) for phrase in phrases if self.words.isdisjoint(phrase)}
        for phrase in phrases:
            for word in set(phrase) - self.words:
                self._holding.setdefault(word, []).append(f" {' '.join(phrase)} ")

    def are_in(self, said: list[str]) -> bool:
        return not self._keys.isdisjoint(said) and any(self.hold(word, said) for word in self._keys.intersection(said))

    def hold(self, word: str, said: list[str]) -> bool:
        """Whether one of them is in this sentence, and has this word of it."""
        if word in self._holding:
            return any(map(f" {' '.join(said)} ".__contains__, self._holding[word]))
        return word in self.words


class Pairs:
    """Two words in a row: any of a first set, and then any of a second."""

    def __init__(self, *sets: tuple[set[str], set[str]]) -> None:
        self._pairs = {pair for firsts, seconds in sets for pair in product(firsts, seconds)}

    def are_in(self, said: list[str]) -> bool:
        return not self._pairs.isdisjoint(pairwise(said))


class Screen:
    """`ends` maps a range's end to its start. `is_whole` says whether a name's value stands after just its article."""

    def __init__(
        self,
        languages: tuple[str, ...],
        kinds: Mapping[str, Kind],
        ends: Mapping[str, str],
        is_whole: Callable[[str, str, str], bool],
    ) -> None:
        def phrases(*roles: str) -> Phrases:
            return Phrases(languages, roles)

        self._kinds = {name: kind for name, kind in kinds.items() if kind != "text"}
        self._ends, self._is_whole = ends, is_whole
        self._the, self._in, self._onward, nights, choices = (
            phrases(*roles.split()).words for roles in ("the", "in", "onward", "nights", "choice ordinal")
        )
        self.repairs = phrases("repair", "hesitation")
        self._hesitating = phrases("hesitation")
        self._padding = self._hesitating.lasts.union(*[one.padding | one.fillers for one in map(language, languages)])
        self._of_values = self._padding | {
            word for code in languages for phrase in lexicon(code).phrases_with(_IN_VALUES) for word in phrase
        }
        self._signals = [Phrases(languages, roles, but=nights) for roles in (_CUES, _CUES + _VALUES)]
        self._small_before_end = phrases(*_SMALL).words
        self._small = self._small_before_end - phrases("until").words
        self._negations, self._hesitations = phrases("not"), phrases("hesitation", "filler")
        self._refusals, self._engaged, self._commitments = phrases("refusal"), phrases("engaged"), phrases("commitment")
        self._before_values = phrases(*_BESIDE_VALUES, *_BEFORE_VALUES)
        self._after_values = phrases(*_BESIDE_VALUES, *_AFTER_VALUES)
        self._numbers, self._people = phrases(*_NUMBERS).lasts, phrases("people").firsts - self._small
        self._before_hours, self._parties = phrases("at_hour", "to").words, phrases("party")
        self._after_numbers = phrases(*_AFTER_NUMBERS).firsts - self._small
        # These words tell something only beside certain others: "the later one", "Friday night", "that day".
        periods, days = phrases("unit").words - nights, phrases("weekday", "from_today").lasts
        self._paired = choices | nights
        self._cue_pairs = Pairs((self._the, choices), (choices, phrases("option").words), (days, nights))
        self._value_pairs = Pairs(
            (phrases("which", "following", "vague", "a").lasts, periods), (periods, phrases("direction").firsts)
        )

    def passes(self, text: str, said: list[str], tagged: tuple[Argument, ...], propose: bool) -> bool:
        """True if the unit has no cue, and its arguments are sure to stay as they are."""
        if self._may_be_bare(said):
            return False
        if self._negations.are_in(said) and (tagged or any(map(self._is_number, said))):
            return False
        if not tagged:
            return not self._may_tell(text, said, propose)
        if self._hesitations.are_in(said) and self._may_be_repaired(tagged):
            return False
        reached, before, outside, gaps, has_when = 0, None, list[str](), "", False
        for argument in tagged:
            if argument.name not in self._kinds:
                if argument.value.lower() in self._the:
                    return False
            elif argument.span:
                between, kind = words(gap := text[reached : argument.span[0]]), self._kinds[argument.name]
                if not self._stands(argument, between) or self._may_join(before, between, argument, said):
                    return False
                reached, before, has_when = argument.span[1], argument, has_when or kind in WHEN
                outside += *between, "_"
                gaps += gap + " "
        if before is None:
            return not self._may_tell(text, said, propose)
        rest = words(text[reached:])
        if (has_when and self._may_refuse(said)) or self._may_join(before, rest, None, said):
            return False
        return not self._may_tell(gaps + text[reached:], outside + rest, propose)

    def _stands(self, argument: Argument, before: list[str]) -> bool:
        """With its article, "the 4th" may be a choice. The last dot of "p.m." lies outside the tagger's span."""
        value, article = argument.value, f"{before[-1]} " if before and before[-1] in self._the else ""
        fits = len(value) <= MAX_VALUE and not value.endswith((".m", ".M"))
        return fits and self._is_whole(argument.name, article, value)

    def _may_be_bare(self, said: list[str]) -> bool:
        """Whether it may be only a value, or end in a hesitation, or in one and a value."""
        if not self._hesitating.are_in(said):
            return all(word[0].isdecimal() for word in filterfalse(self._of_values.__contains__, said))
        last = next((word for word in reversed(said) if word not in self._padding), "")
        return not last or said[-1] in self._hesitating.lasts or last in self._of_values or last[0].isdecimal()

    def _may_be_repaired(self, tagged: tuple[Argument, ...]) -> bool:
        repeated = len({self._ends.get(argument.name, argument.name) for argument in tagged}) < len(tagged)
        return repeated or any(self._hesitations.are_in(words(argument.value)) for argument in tagged)

    def _may_refuse(self, said: list[str]) -> bool:
        return self._refusals.are_in(said) or (self._commitments.are_in(said) and self._engaged.are_in(said))

    def _may_tell(self, text: str, said: list[str], propose: bool) -> bool:
        """Whether there may be a cue, or a value to `propose`. A number alone is neither."""
        if self._signals[propose].are_in(said) or (not self._paired.isdisjoint(said) and self._cue_pairs.are_in(said)):
            return True
        if not propose or not said:
            return False
        if _MARKED_DIGIT.search(text) or (self._is_number(said[-1]) and not self._before_hours.isdisjoint(said[-3:-1])):
            return True
        if self._parties.are_in(said) and any(map(self._is_number, said)):
            return True
        return not self._after_numbers.isdisjoint(said) and (
            self._value_pairs.are_in(said)
            or any(word in self._after_numbers and self._is_number(before) for before, word in pairwise(said))
        )

    def _is_number(self, word: str) -> bool:
        return word in self._numbers or word.isdecimal()

    def _may_join(self, before: Argument | None, gap: list[str], after: Argument | None, said: list[str]) -> bool:
        """Whether the words between two typed values may belong to either, or make one value of both."""
        if after and gap and gap[-1] in self._in and self._kinds[after.name] == "duration":  # "in two days" is a date
            return True
        if after is None and gap and gap[0] in self._onward:
            return True
        small = self._small_before_end if after and after.name in self._ends else self._small
        if telling := [word for word in gap if word not in small]:
            first, last = telling[0], telling[-1]
            if after and (last[0].isdecimal() or self._before_values.hold(last, said)):
                return True
            if before and first in self._people and self._kinds[before.name] != "count":
                return gap[0] == first and any(map(self._is_number, words(before.value)[-1:]))
            return before is not None and (first[0].isdecimal() or self._after_values.hold(first, said))
        if before is None or after is None:
            return False
        return not gap or before.name == after.name or self._kinds[before.name] in ("duration", "count")
