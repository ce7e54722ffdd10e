"""What every extraction method offers the engine.

An extractor is shared and read-only. A session holds only its state, as bytes, and gets a new one back with each unit.
A row's results never depend on the other rows of its batch.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation


class Extraction(NamedTuple):
    """One row for each unit: `pairs` over `Labels.pairs`, and the next act over `Labels.acts` if the method sees it."""

    pairs: Floats
    uncertain: list[bool]
    next_acts: Floats | None
    states: list[bytes]


class Extractor(Protocol):
    @property
    def start(self) -> bytes:
        """The state before a dialogue's first unit."""

    def extract(self, states: Sequence[bytes], units: Sequence[Observation]) -> Extraction:
        """Read one unit for each state. A given act or concept leaves only the pairs that have it, and no doubt."""


def pairs_allowed(labels: Labels, unit: Observation) -> Floats:
    """1 for each pair that agrees with what the sender gave as known; all ones if none does."""
    fits = [unit.act in (None, act) and unit.concept in (None, concept) for act, concept in labels.pairs]
    return np.array(fits, np.float32) if any(fits) else np.ones(len(fits), np.float32)
