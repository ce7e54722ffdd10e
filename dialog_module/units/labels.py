"""The acts, act-concept pairs and speaker roles that a model knows. Every part of a model indexes these lists."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.spellings import pairs_in
from dialog_module.units.unit import UNKNOWN_ROLE

MAX_ROLES = 8


def parts(label: str) -> list[str]:
    """
    >>> parts("affirm+inform"), parts("")
    (['affirm', 'inform'], [])
    """
    return [part for part in label.split("+") if part]


class Labels(Struct, frozen=True, dict=True):
    acts: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]
    roles: tuple[str, ...]

    @classmethod
    def of(cls, dialogues: Sequence[Dialogue], defined: Iterable[tuple[str, str]] = ()) -> Self:
        """The labels in a corpus, with any pairs that are `defined` but unseen.

        A role is a speaker's name that recurs in a fifth of the dialogues with names; rarer names are people.
        """
        pairs = sorted(pairs_in(dialogues).union(defined))
        speakers = Counter(name for d in dialogues for name in sorted({u.speaker.casefold() for u in d.units}) if name)
        spoken = sum(any(unit.speaker for unit in dialogue.units) for dialogue in dialogues)
        roles = sorted(name for name, count in speakers.most_common(MAX_ROLES) if count * 5 >= spoken)
        return cls(tuple(sorted({act for act, _ in pairs})), tuple(pairs), tuple(roles))

    @cached_property
    def act_index(self) -> dict[str, int]:
        return {act: index for index, act in enumerate(self.acts)}

    @cached_property
    def pair_index(self) -> dict[tuple[str, str], int]:
        return {pair: index for index, pair in enumerate(self.pairs)}

    @cached_property
    def act_names(self) -> list[tuple[str]]:
        """The acts in the form of `pairs`."""
        return [(act,) for act in self.acts]

    def unlabelled_roles(self, dialogues: Sequence[Dialogue]) -> tuple[str, ...]:
        """The roles that speak in these dialogues, but whose units nobody labelled."""
        speakers = {(unit.speaker, unit.act is not None) for dialogue in dialogues for unit in dialogue.units}
        heard = {speaker.casefold() for speaker, _ in speakers}
        labelled = {speaker.casefold() for speaker, has_act in speakers if has_act}
        return tuple(role for role in self.roles if role in heard - labelled)

    def role(self, speaker: str) -> int:
        name = speaker.casefold()
        return self.roles.index(name) if name in self.roles else UNKNOWN_ROLE
