"""What an n-gram model stores: its settings, and counts from which it makes probabilities when it is loaded.

The lists of names only grow at their ends, so a model is adapted by adding counts to its own.
"""

from msgspec import Struct, field

from dialog_module.extraction.ngram.lexicon import Lexicon
from dialog_module.extraction.ngram.table import Table
from dialog_module.units.labels import parts

# Index 0 of the vocabulary is a unit's edge, and index 0 of the roles is any other speaker.
EDGE = 0
NIL = ""  # the one part of the empty concept
GENERAL = "+"  # the part for general words, under a name that no real part can have
NO_TAG = "no-tag"


class Settings(Struct, frozen=True):
    """`speaker_weight` is the k of equations 10 and 11, and `smoothing` is added to every word's count.

    In EM, `interjections` count as general words only.
    """

    lexicon: Lexicon = Lexicon()
    bigrams: bool = False
    em_rounds: int = 0
    interjections: tuple[str, ...] = ()
    history: bool = False
    exclude_no_tag: bool = False
    speaker_weight: float = 0.4
    smoothing: float = 0.1

    def members(self, label: str) -> list[str]:
        """The parts of which a label's words are a mixture."""
        return [*dict.fromkeys(parts(label) or [NIL]), *[GENERAL] * bool(self.em_rounds)]


class LabelCounts(Struct, frozen=True):
    """The counts for acts, or for concepts.

    `words` is by (role, previous word, word, part), `shares` by (label, part), `units` by (role, context, label).
    """

    labels: tuple[str, ...]
    parts: tuple[str, ...]
    words: Table
    shares: Table
    units: Table


class NgramWeights(Struct, frozen=True):
    """`inverse_temperature` calibrates the probabilities. It leaves their order as it is."""

    settings: Settings
    vocabulary: tuple[str, ...]
    roles: tuple[str, ...]
    acts: LabelCounts
    concepts: LabelCounts
    inverse_temperature: float = field(default=1.0, name="sharpness")  # its name in stored models


def context(previous_label: int, same_speaker: bool) -> int:
    """What a history prior depends on. `previous_label` is -1 if there is none."""
    return 2 * (previous_label + 1) + same_speaker
