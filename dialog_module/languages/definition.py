"""What a language's file holds. `en.toml` explains each entry."""

from functools import cached_property

from msgspec import Struct

from dialog_module.languages.numbers import Numbers

Roles = dict[str, int | str]  # what a phrase can stand for in the value grammar, with its value in each role


class Language(Struct, frozen=True, dict=True, eq=False, forbid_unknown_fields=True):
    """The sets, `months` and `days` hold single words, as `units.words.words` yields them."""

    common: frozenset[str]
    negators: frozenset[str]
    fillers: frozenset[str]
    months: tuple[str, ...]
    days: tuple[str, ...]
    numbers: Numbers
    roles: dict[str, str | dict[str, str]]
    wishes: frozenset[str] = frozenset()
    padding: frozenset[str] = frozenset()
    consents: frozenset[str] = frozenset()
    subjects: dict[str, str] = {}
    respellings: dict[str, str] = {}
    compounds: bool = False
    day_first: bool = False

    @cached_property
    def phrases(self) -> dict[str, Roles]:
        """Every phrase that has a role, the number words included."""
        found: dict[str, Roles] = {filler: {"filler": ""} for filler in self.fillers}
        for role, value, phrase in self.numbers.words():
            found.setdefault(phrase, {})[role] = value
        for role, listed in self.roles.items():
            for name, phrases in listed.items() if isinstance(listed, dict) else [("", listed)]:
                for phrase in filter(None, map(str.strip, phrases.split(","))):
                    found.setdefault(phrase, {})[role] = int(name) if name.lstrip("-").isdigit() else name
        return found

    def spell_numbers(self, text: str) -> str:
        """The text with its numbers in words, as a recognizer without formatting writes them."""
        return self.numbers.spell_all(text)
