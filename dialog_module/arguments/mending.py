"""The step between the tagger and the memory.

It makes each typed span a whole expression, drops what cannot be of its kind, adds values that were missed, applies
repairs and marks negated values. Most units have no word that matters here, and cost one look into a set.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Literal

from dialog_module.arguments.cues import choice_in, hours_in
from dialog_module.arguments.mentions import Mention, Names, settle
from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.tokens import Token, lexicon
from dialog_module.arguments.normal.values import Setting, fields_of, parse
from dialog_module.arguments.repairs import mark_negation, mark_repairs
from dialog_module.languages import language
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Argument
from dialog_module.units.unit import NO_CUES, Cues
from dialog_module.units.words import words

# What an act does with the days and times in it: only the first two give reason to look for missed ones.
Stance = Literal["offers", "states", "refuses", "other"]
Mended = tuple[tuple[Argument, ...], Cues]

CACHED_CHARACTERS = 200
_SIGNALS = frozenset(("number", "weekday", "from_today", "month", "weeks", "weekend", "named", "hours", "ordinal"))
_SIGNALS |= {"occasion", "part", "day_part", "choice", "change", "repair"}
_ABOUT_VALUES = frozenset(("not", "repair", "hesitation", "filler"))
_DIGIT = re.compile(r"\d")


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
        self._stance = stance
        self._declared = {tuple(words(phrase)) for phrase in declared}
        self._cached = lru_cache(maxsize=1 << 13)(self._mend)

    def mend(self, text: str, said: Collection[str], act: str, tagged: tuple[Argument, ...]) -> Mended:
        """`said` are the text's words."""
        if not self._languages or not (self._triggers_in(said, tagged) or _DIGIT.search(text)):
            return tagged, NO_CUES
        return (self._cached if len(text) <= CACHED_CHARACTERS else self._mend)(text, self._stance(act), tagged)

    def _triggers_in(self, said: Collection[str], tagged: tuple[Argument, ...]) -> bool:
        if not tagged:
            return not self._signals.isdisjoint(said)
        typed = any(self._kinds.get(argument.name, "text") != "text" for argument in tagged)
        return typed or not self._signals.isdisjoint(said) or not self._about_values.isdisjoint(said)

    @cached_property
    def _signals(self) -> frozenset[str]:
        return self._key_words(_SIGNALS)

    @cached_property
    def _about_values(self) -> frozenset[str]:
        return self._key_words(_ABOUT_VALUES)

    def _key_words(self, roles: frozenset[str]) -> frozenset[str]:
        """One word of each phrase that has such a role."""
        phrases = [phrase for code in self._languages for phrase in lexicon(code).phrases_with(roles)]
        alone = {phrase[0] for phrase in phrases if len(phrase) == 1}
        return frozenset(alone | {max(reversed(phrase), key=len) for phrase in phrases if alone.isdisjoint(phrase)})

    def _mend(self, text: str, stance: Stance, tagged: tuple[Argument, ...]) -> Mended:
        code, tokens = self._tokens(text)
        choice, chosen_at = choice_in(tokens)
        marked, kept = self._mentions(tokens, tagged, chosen_at)
        mentions = settle(tokens, marked, self._names, stance in ("offers", "states"))
        mentions = [mention for mention in mentions if mention.span or mention.first != chosen_at]
        roles = frozenset().union(*[token.roles for token in tokens])
        refused = (
            set()
            if roles.isdisjoint(("not", "refusal", "engaged"))
            else mark_negation(tokens, mentions, stance == "offers")
        )
        if len(mentions) > 1 or "repair" in roles:
            _add_corrections(tokens, mentions)
            mark_repairs(tokens, mentions, _after_fillers(text, tokens, mentions, language(code).fillers))
        if stance == "refuses" and not any(mention.negated for mention in mentions):
            refused = set(range(len(tokens)))
            for mention in mentions:
                mention.negated = mention.kind in ("date", "time")
        arguments = [self._argument(text, tokens, mention) for mention in mentions]
        cues = Cues(
            "" if roles.isdisjoint(("occasion", "part", "day_part")) else hours_in(tokens, mentions, refused),
            "" if chosen_at < 0 and any(mention.kind == "date" for mention in mentions) else choice,
            not roles.isdisjoint(("change", "repair")),
            tuple([argument for argument, mention in zip(arguments, mentions, strict=True) if mention.taken_back]),
        )
        standing = [argument for argument, mention in zip(arguments, mentions, strict=True) if not mention.taken_back]
        return tuple((standing + kept)[: limits.ARGUMENTS]), NO_CUES if cues == NO_CUES else cues

    def _tokens(self, text: str) -> tuple[str, list[Token]]:
        """In the one of the model's languages that knows most of the words."""
        if len(self._languages) == 1:
            return self._languages[0], lexicon(self._languages[0]).tokens(text)
        said = words(text)
        code = max(self._languages, key=lambda code: sum(map(lexicon(code).knows, said)))
        return code, lexicon(code).tokens(text)

    def _mentions(
        self, tokens: list[Token], tagged: tuple[Argument, ...], chosen_at: int
    ) -> tuple[list[Mention], list[Argument]]:
        """The tagger's spans as tokens, and its arguments that have no span. "The first one" is no value."""
        starts, ends = [token.start for token in tokens], [token.end for token in tokens]
        mentions, kept = [], []
        for argument in tagged:
            if argument.span is None:
                kept.append(argument)
                continue
            first, stop = bisect_right(ends, argument.span[0]), bisect_left(starts, argument.span[1])
            kind = self._kinds.get(argument.name, "text")
            if self._declared and tuple(words(argument.value)) in self._declared:
                kind = "text"
            readable = kind == "text" or fields_of(kind, tokens[first:stop]) is not None
            if first < stop and (kind == "text" or not first <= chosen_at < stop):
                mentions.append(Mention(argument.name, kind, first, stop, argument.span, readable))
        return mentions, kept

    def _argument(self, text: str, tokens: list[Token], mention: Mention) -> Argument:
        """A span has no filler at its edge, and the article only if it is a date's or the tagger took it."""
        first, last = tokens[mention.first], tokens[mention.stop - 1]
        start, end = first.lead if mention.kind == "date" else first.start, last.end
        normal = None
        if mention.unit_follows:
            whole = parse(mention.kind, text[start:end], None, Setting(self._languages))
            normal = whole.normal if whole else None
        if mention.span:
            before, after = text[mention.span[0] : first.lead], text[end : mention.span[1]]
            start = start if words(before) else mention.span[0]
            end = end if words(after) else mention.span[1]
        if text[end - 2 : end + 1].lower() == ".m.":
            end += 1
        return Argument(mention.name, text[start:end], (start, end), normal, mention.negated)


def _add_corrections(tokens: list[Token], mentions: list[Mention]) -> None:
    """In "at two, no, make it three", a bare number that the tagger missed has the name of the value before it."""
    for place in range(len(mentions) - 1, -1, -1):
        before = mentions[place]
        limit = mentions[place + 1].first if place + 1 < len(mentions) else len(tokens)
        at = before.stop
        while at < limit and not tokens[at].roles.isdisjoint(("repair", "hesitation", "or", "at", "about", "comma")):
            at += 1
        if before.kind != "text" and any("repair" in token.roles for token in tokens[before.stop : at]):
            stops = range(min(limit, at + 4), at, -1)
            if stop := next((stop for stop in stops if fields_of(before.kind, tokens[at:stop]) is not None), 0):
                mentions.insert(place + 1, Mention(before.name, before.kind, at, stop))


def _after_fillers(text: str, tokens: list[Token], mentions: list[Mention], fillers: frozenset[str]) -> set[int]:
    places = [mention.first for mention in mentions if mention.first]
    return {at for at in places if not fillers.isdisjoint(words(text[tokens[at - 1].end : tokens[at].start]))}
