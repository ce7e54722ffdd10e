"""Number words, from the Unicode CLDR's spelling rules, and the spoken forms of times, prices and telephone numbers."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct
from unicode_rbnf import RbnfEngine

_PLAIN = "spellout-numbering"
_YEAR = "spellout-numbering-year"


class Numbers(Struct, frozen=True, dict=True, eq=False, forbid_unknown_fields=True):
    """`cardinals` and `ordinals` name rule sets of the CLDR's `locale`. The rest are patterns and templates."""

    locale: str
    cardinals: tuple[str, ...]
    ordinals: tuple[str, ...]
    ordinal_mark: str
    decimal_mark: str
    clock: tuple[str, str, str]
    point: str
    plus: str
    signs: dict[str, tuple[str, str]]
    clock_mark: str = ""

    def spell(self, number: int, rules: str = _PLAIN) -> str:
        return self._engine.format_number(number, ruleset_names=[rules]).text.replace("-", " ")

    def words(self) -> Iterator[tuple[str, int, str]]:
        """The role, value and wording of the numbers from which all others are put together."""
        for rules in self.cardinals:
            for number in (*range(100), *range(100, 1000, 100)):
                yield "number", number, self.spell(number, rules)
        for rules in self.ordinals:
            for number in range(1, 40):
                yield "ordinal", number, self.spell(number, rules)

    def spell_all(self, text: str) -> str:
        return self._written.sub(self._in_place, text)

    @cached_property
    def _engine(self) -> RbnfEngine:
        return RbnfEngine.for_language(self.locale)

    @cached_property
    def _written(self) -> re.Pattern[str]:
        group = "," if self.decimal_mark == "." else r"\."
        signs = f"[{re.escape(''.join(self.signs))}]"
        return re.compile(
            rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?!\d)(?:{self.clock_mark})?"
            rf"|(?P<rank>\d{{1,4}})(?:{self.ordinal_mark})"
            r"|(?P<code>\+\d[\d-]*|\d{3,4}(?:-\d{3,})+|0\d+|\d{5,})"
            rf"|(?P<before>{signs})?(?P<whole>\d{{1,3}}(?:{group}\d{{3}}){{1,3}}|\d{{1,12}})"
            rf"(?:{re.escape(self.decimal_mark)}(?P<fraction>\d+))?(?(before)|(?: ?(?P<after>{signs})(?!\d))?)",
            re.IGNORECASE,
        )

    def _in_place(self, number: re.Match[str]) -> str:
        start, end = number.span()
        before = " " if number.string[start - 1 : start].isalpha() else ""
        after = " " if number.string[end : end + 1].isalnum() else ""
        return before + " ".join(self._spoken(number).split()) + after

    def _spoken(self, number: re.Match[str]) -> str:
        if number["hour"]:
            minute = int(number["minute"])
            template = self.clock[(minute > 0) + (minute > 9)]
            return template.format(hour=self.spell(int(number["hour"]), self.cardinals[0]), minute=self.spell(minute))
        if number["rank"]:
            return self.spell(int(number["rank"]), self.ordinals[0])
        if number["code"]:
            return self._digits(number["code"])
        if re.fullmatch(r"19\d\d|20[1-9]\d", number[0]):
            return self.spell(int(number[0]), _YEAR)
        return self._amount(int(re.sub(r"\D", "", number["whole"])), number["fraction"] or "", number)

    def _amount(self, whole: int, fraction: str, number: re.Match[str]) -> str:
        sign = number["before"] or number["after"]
        unit = self.signs[sign][whole != 1] if sign else ""
        if sign and sign != "%" and len(fraction) == 2:
            return f"{self.spell(whole)} {unit} {self.spell(int(fraction)) if int(fraction) else ''}"
        return f"{self.spell(whole)} {self.point if fraction else ''} {self._digits(fraction)} {unit}"

    def _digits(self, code: str) -> str:
        return " ".join(self.plus if sign == "+" else self.spell(int(sign)) for sign in code if sign != "-")
