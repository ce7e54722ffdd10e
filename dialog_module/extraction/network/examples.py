"""A corpus as the network is trained and tried on it: sequences of units, with labels as indexes."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.neural.autodiff import UNLABELLED
from dialog_module.units.labels import Labels
from dialog_module.units.observing import observe
from dialog_module.units.unit import Observation

MAX_SEQUENCE = 128
LONG_UNIT = 25  # words


class Example(NamedTuple):
    """`pair` and `act` are UNLABELLED for context, and for labels that the model lacks. `ends_turn` is 0 or 1."""

    unit: Observation
    pair: int
    act: int
    ends_turn: int
    speaker: str
    transcript: str

    def altered(self, **changes: object) -> "Example":
        return Example(replace(self.unit, **changes), *self[1:])

    def prefix(self, random: Random) -> "Example | None":
        """The unit up to one of its words, if the draw hits one. Every word of a corpus is about as likely."""
        count = len(self.unit.words)
        if (cut := random.randint(1, max(count, LONG_UNIT))) > count or self.unit.spotted:
            return None
        said = self.unit.words[:cut]
        prefix = self.altered(
            text=" ".join(said), words=said, hypotheses=(), given_act=None, given_concept=None, partial=True
        )
        return prefix if cut == count else prefix._replace(ends_turn=0)


def sequences(dialogues: Sequence[Dialogue], labels: Labels) -> list[list[Example]]:
    """Long dialogues are cut, so that they shuffle well and can be run side by side."""
    whole = [_examples(dialogue, labels) for dialogue in dialogues]
    return [examples[at : at + MAX_SEQUENCE] for examples in whole for at in range(0, len(examples), MAX_SEQUENCE)]


def _examples(dialogue: Dialogue, labels: Labels) -> list[Example]:
    ends = [this != following for this, following in pairwise([*(unit.speaker for unit in dialogue.units), None])]
    return [
        Example(
            observed,
            UNLABELLED if unit.act is None else labels.pair_index.get((unit.act, unit.concept), UNLABELLED),
            UNLABELLED if unit.act is None else labels.act_index.get(unit.act, UNLABELLED),
            ends_turn,
            unit.speaker,
            unit.text,
        )
        for unit, observed, ends_turn in zip(dialogue.units, observe(dialogue, labels), ends, strict=True)
    ]
