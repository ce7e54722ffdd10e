"""The step between the tagger and the memory.

It makes each typed span a whole expression, drops what cannot be of its kind, adds values that were missed, applies
repairs and marks negated values.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Literal

from msgspec.structs import replace

from dialog_module.arguments.bare_values import apply_correction, bare_value
from dialog_module.arguments.cues import choice_in, hours_in, remark_in
from dialog_module.arguments.mentions import Names, TokenSpan, settle
from dialog_module.arguments.negation import is_correction, mark_negation, refuse_all
from dialog_module.arguments.normal.meaning import WHEN, Kind
from dialog_module.arguments.normal.tokens import Token, lexicon
from dialog_module.arguments.normal.values import Setting, is_readable, parse
from dialog_module.arguments.repairs import (
    Sequel,
    mark_repairs,
    opens_correction,
    opens_repair,
    unmark_attendance,
    without_echoes,
    without_markers,
)
from dialog_module.arguments.screening import Screen
from dialog_module.arguments.subjects import Subjects
from dialog_module.languages import language
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Argument
from dialog_module.units.unit import NO_CUES, Cues, Observation
from dialog_module.units.words import words

# What an act does with the days and times in it: only the first two give reason to look for missed ones.
Stance = Literal["offers", "states", "refuses", "other"]
Mended = tuple[tuple[Argument, ...], Cues]

CACHED_CHARACTERS = 200
MAX_TAKEN_BACK = 3
MIN_REMARK = 3  # words beside the value
_PROPOSING = ("offers", "states")
_START, _END = attrgetter("start"), attrgetter("end")


class Mender:
    def __init__(
        self,
        kinds: Mapping[str, Kind],
        ends: Mapping[str, str],
        languages: tuple[str, ...],
        stance: Callable[[str], Stance],
        declared: Iterable[str] = (),
    ) -> None:
        """`declared` are the phrases of the flow's word lists, which stand whatever their kind."""
        self._kinds = kinds
        self._names = Names(kinds, ends)
        self._languages = languages if kinds else ()
        self._wishes = frozenset().union(*[language(code).wishes for code in self._languages])
        self._consents = frozenset().union(*[language(code).consents for code in self._languages])
        self._stance = stance
        self._declared = {tuple(words(phrase)) for phrase in declared}
        self._cached = lru_cache(maxsize=1 << 12)(self.mend_fully)

    def mend(self, unit: Observation, act: str, tagged: tuple[Argument, ...]) -> Mended:
        if not self._languages:
            return tagged, NO_CUES
        text, stance = unit.text, self._stance(act)
        sequel = self._sequel(unit.following, tagged[-1].name) if tagged and unit.following else ""
        sure = not tagged or not (sequel or stance == "refuses")
        if sure and self._screen.passes(text, unit.words, tagged, stance in _PROPOSING):
            arguments, cues = tagged, NO_CUES
        else:
            is_small = len(text) <= CACHED_CHARACTERS and not unit.parses  # whose values may be of any size
            arguments, cues = (self._cached if is_small else self.mend_fully)(text, stance, tagged, sequel)
        if self._subjects.may_be_in(unit.words):
            asks, asides = self._subjects.asked(unit.words), self._subjects.asides(text, unit.words, arguments)
            cues = replace(cues, asks=asks, asides=asides) if asks or asides else cues
        if unit.words and self._consents.issuperset(unit.words) and not cues.remark:
            return arguments, replace(cues, remark="consent")
        if arguments and stance == "states" and self._is_in_passing(unit.words, arguments, cues):
            return arguments, replace(cues, remark="passing")
        return arguments, cues

    def _is_in_passing(self, said: list[str], arguments: tuple[Argument, ...], cues: Cues) -> bool:
        """Whether a sentence names one day or time and wants nothing, as "I hurt my foot today" does."""
        if len(arguments) > 1 or self._kinds.get(arguments[0].name) not in WHEN or cues.remark or cues.change:
            return False
        wants = not self._wishes or not self._wishes.isdisjoint(said)
        return not wants and len(said) - len(words(arguments[0].value)) >= MIN_REMARK

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self._languages, self._kinds, self._names.ends, lru_cache(maxsize=1 << 13)(self._is_whole))

    @cached_property
    def _subjects(self) -> Subjects:
        return Subjects(self._languages)

    def _is_whole(self, name: str, article: str, value: str) -> bool:
        alone = (Argument(name, value, (len(article), len(article) + len(value))),)
        arguments, cues = self.mend_fully(article + value, "other", alone, "")
        return (arguments, replace(cues, bare=None)) == (alone, NO_CUES)

    def _sequel(self, following: str, name: str) -> Sequel:
        if not self._screen.repairs.are_in(words(following)[:6]):
            return ""
        tokens = self._tokens(following)[1]
        if opens_correction(tokens, self._kinds.get(name, "text")):
            return "correction"
        return "repair" if opens_repair(tokens) else ""

    def mend_fully(self, text: str, stance: Stance, tagged: tuple[Argument, ...], sequel: Sequel) -> Mended:
        code, tokens = self._tokens(text)
        unmark_attendance(tokens)
        fillers, padding = language(code).fillers, language(code).padding
        roles = frozenset().union(*[token.roles for token in tokens])
        choice, chosen_at = ("", -1) if roles.isdisjoint(("choice", "ordinal")) else choice_in(tokens)
        mentions = settle(tokens, self._mentions(tokens, tagged, chosen_at), self._names, stance in _PROPOSING)
        refused: set[int] = set()
        if not roles.isdisjoint(("not", "refusal", "engaged", "repair", "slip")):
            mentions = without_echoes(text, tokens, without_markers(tokens, mentions))
            refused = mark_negation(tokens, mentions, stance == "offers")
        if not roles.isdisjoint(("repair", "hesitation")):
            apply_correction(text, tokens, mentions, padding)
        if mentions and (sequel or len(mentions) > 1 or "repair" in roles):
            mark_repairs(tokens, mentions, partial(_has_filler, text, fillers), sequel)
        corrects = stance == "refuses" and is_correction(tokens, mentions)
        if stance == "refuses" and not corrects and not any(mention.negated for mention in mentions):
            refused = refuse_all(tokens, mentions)
        arguments = [self._argument(text, tokens, mention, fillers) for mention in mentions]
        taken_back = [argument for argument, mention in zip(arguments, mentions, strict=True) if mention.taken_back]
        cues = Cues(
            "" if roles.isdisjoint(("occasion", "part", "day_part")) else hours_in(tokens, mentions, refused),
            "" if chosen_at < 0 and any(m.kind == "date" and m.stop - m.first > 1 for m in mentions) else choice,
            corrects or not roles.isdisjoint(("change", "repair")),
            tuple(taken_back[-MAX_TAKEN_BACK:]),
            remark_in(tokens, roles),
            bare_value(text, tokens, mentions, padding),
        )
        standing = [argument for argument, mention in zip(arguments, mentions, strict=True) if not mention.taken_back]
        standing += [argument for argument in tagged if argument.span is None]
        return tuple(standing[: limits.ARGUMENTS]), NO_CUES if cues == NO_CUES else cues

    def _tokens(self, text: str) -> tuple[str, list[Token]]:
        """In the one of the model's languages that knows most of the words."""
        if len(self._languages) == 1:
            return self._languages[0], lexicon(self._languages[0]).tokens(text)
        said = words(text)
        code = max(self._languages, key=lambda code: sum(map(lexicon(code).knows, said)))
        return code, lexicon(code).tokens(text)

    def _mentions(self, tokens: list[Token], tagged: tuple[Argument, ...], chosen_at: int) -> list[TokenSpan]:
        """The tagger's spans as tokens. "The first one" is no date or time."""
        mentions = []
        for argument in tagged:
            if argument.span is None:
                continue
            first = bisect_right(tokens, argument.span[0], key=_END)
            stop = bisect_left(tokens, argument.span[1], key=_START)
            kind = self._kinds.get(argument.name, "text")
            if self._declared and tuple(words(argument.value)) in self._declared:
                kind = "text"
            if first < stop and (kind == "text" or not first <= chosen_at < stop):
                readable = kind == "text" or is_readable(kind, tokens[first:stop])
                mentions.append(TokenSpan(argument.name, kind, first, stop, argument.span, readable))
        return mentions

    def _argument(self, text: str, tokens: list[Token], mention: TokenSpan, fillers: frozenset[str]) -> Argument:
        """A span has no filler at its edge, and the article only if it is a date's or the tagger took it."""
        first, last = tokens[mention.first], tokens[mention.stop - 1]
        start = whole_start = first.lead if mention.kind == "date" else first.start
        end = last.end
        normal = None
        if mention.unit_follows:
            whole = parse(mention.kind, text[start:end], None, Setting(self._languages))
            normal = whole.normal if whole else None
        if mention.span:
            tagged_start, tagged_end = mention.span
            start = start if tagged_start < first.lead and words(text[tagged_start : first.lead]) else tagged_start
            end = tokens[bisect_left(tokens, tagged_end, key=_START) - 1].end
            after = words(text[end:tagged_end])
            if mention.kind == "text" and not (after and fillers.issuperset(after)):
                end = tagged_end
            if (
                mention.kind != "text"
                and start > whole_start
                and self._cuts(mention.kind, text, whole_start, start, end)
            ):
                start = whole_start
        if text[end - 2 : end + 1].lower() == ".m.":
            end += 1
        return Argument(mention.name, text[start:end], (start, end), normal, mention.negated)

    def _cuts(self, kind: Kind, text: str, whole: int, start: int, end: int) -> bool:
        """Whether a span that starts inside a phrase means something else, as "first" does in "twenty first"."""
        setting = Setting(self._languages)
        return parse(kind, text[start:end], None, setting) != parse(kind, text[whole:end], None, setting)


def _has_filler(text: str, fillers: frozenset[str], before: Token, after: Token) -> bool:
    return not fillers.isdisjoint(words(text[before.end : after.start]))
