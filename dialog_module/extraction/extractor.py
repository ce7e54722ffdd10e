"""What every extraction method offers the engine.

An extractor is shared and read-only. A session holds only its state, as bytes, and gets a new one back with each unit.
A row's results never depend on the other rows of its batch.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation


class Extraction(Struct, gc=False):
    """One row for each unit: `pair_probs` over `Labels.pairs`, and any `next_act_probs` over `Labels.acts`.

    `turn_ends` is the probability that another speaker comes next; for a partial, that they come after this very word.
    """

    pair_probs: Floats
    uncertain: list[bool]
    next_act_probs: Floats | None
    states: list[bytes]
    turn_ends: list[float] | None = None


class Extractor(Protocol):
    @property
    def start(self) -> bytes:
        """The state before a dialogue's first unit."""

    def extract(self, states: Sequence[bytes], units: Sequence[Observation]) -> Extraction:
        """Take one unit for each state. A given act or concept leaves only the pairs that have it, and no doubt."""


class ExtractedUnit(NamedTuple):
    """Unit number `place` of a dialogue, the state before it, and its `row` of what was found."""

    dialogue: int
    place: int
    state: bytes
    found: Extraction
    row: int


def side_by_side(extractor: Extractor, dialogues: Sequence[Sequence[Observation]]) -> Iterator[ExtractedUnit]:
    """Every dialogue's first unit, then every second one, and so on."""
    states, place = dict.fromkeys(range(len(dialogues)), extractor.start), 0
    while states := {number: state for number, state in states.items() if place < len(dialogues[number])}:
        found = extractor.extract(list(states.values()), [dialogues[number][place] for number in states])
        yield from (
            ExtractedUnit(number, place, state, found, row) for row, (number, state) in enumerate(states.items())
        )
        states, place = dict(zip(states, found.states, strict=True)), place + 1


def pair_mask(labels: Labels, act: str | None, concept: str | None) -> Floats:
    """1 for each pair that agrees with what the sender gave as known; all ones if none does."""
    fits = [act in (None, own_act) and concept in (None, own_concept) for own_act, own_concept in labels.pairs]
    return np.array(fits, np.float32) if any(fits) else np.ones(len(fits), np.float32)
