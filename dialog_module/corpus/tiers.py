"""Chooses the tiers that hold speech, among those of an ELAN file or a TextGrid, and makes one dialogue of them."""

import re
from collections import defaultdict

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import SourceFile
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.errors import InputError
from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import Result, utterances
from dialog_module.recognizers.text import spoken


def _kinds(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{names})s?(?![^\W\d_])", re.IGNORECASE)


_NOT_SPEECH = _kinds(
    "ref|segnum|id|gloss|glosse|gls|translation|ft|comment|note|gesture|gaze|phone|phoneme|mau|kan|syllable|morph|mb|pos"
    "|tone|prosody|noise|event|act|label|topic"
)
_WORDS = _kinds("word|wd|ort")
_SPEECH = _kinds("utterance|sentence|phrase|transcript|transcription|text|txt|tx|orth|orthography|speech|default")
_SILENCES = ("", "sp", "sil", "spn", "<p:>", "#", "_")


class Tier(Struct):
    """`depth` counts the tiers that it depends on."""

    name: str
    annotations: list[Word]
    participant: str = ""
    depth: int = 0

    @property
    def speaker(self) -> str:
        return self.participant or _SPEECH.sub("", _WORDS.sub("", self.name)).strip(" -_@:.")

    @property
    def holds_words(self) -> bool:
        return bool(_WORDS.search(self.name))


def from_tiers(source: SourceFile, tiers: list[Tier]) -> Dialogue:
    tiers = [tier for tier in tiers if any(annotation.text.strip() for annotation in tier.annotations)]
    chosen = _named(tiers, source.options.tiers) if source.options.tiers else _speech(tiers)
    source.left_out += [f"the tier {tier.name!r}" for tier in tiers if tier not in chosen]
    pieces = []
    for tier in chosen:
        said = [Word(spoken(a.text), a.start, a.end, speaker=tier.speaker) for a in tier.annotations]
        said = [annotation for annotation in said if annotation.text not in _SILENCES]
        if tier.holds_words:
            pieces += utterances(said)
        else:
            pieces += [Result(a.text, speaker=a.speaker, start=a.start, end=a.end) for a in said]
    return transcript(source.name, in_time_order(pieces))


def _listed(tiers: list[Tier]) -> str:
    return ", ".join(repr(tier.name) for tier in tiers[:20])


def _named(tiers: list[Tier], names: tuple[str, ...]) -> list[Tier]:
    if missing := set(names).difference(tier.name for tier in tiers):
        raise InputError(f"no tier with text is called {min(missing)!r}; there are {_listed(tiers)}")
    return [tier for tier in tiers if tier.name in names]


def _speech(tiers: list[Tier]) -> list[Tier]:
    """For each speaker the uppermost tier that is not named for something else, and whole utterances before words."""

    def rank(tier: Tier) -> tuple[bool, int, bool]:
        return tier.holds_words, tier.depth, not _SPEECH.search(tier.name) and tier.name != tier.participant

    by_speaker = defaultdict(list)
    for tier in tiers:
        if not _NOT_SPEECH.search(tier.name) or tier.name == tier.participant:
            by_speaker[tier.speaker].append(tier)
    best = [[tier for tier in own if rank(tier) == min(map(rank, own))] for own in by_speaker.values()]
    if tiers and (not best or any(len(rivals) > 1 for rivals in best)):
        raise InputError(f"it is not clear which of the tiers {_listed(tiers)} hold speech; name each with --tier")
    return [tier for [tier] in best]
