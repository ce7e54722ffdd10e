"""Decides how a final relates to an earlier one. Only an id, audio times or a flushed partial can tie two together."""

from difflib import SequenceMatcher

from dialog_module.protocol.messages import Speech
from dialog_module.units.words import spans, words

COVERED = 0.8  # the share of one message's audio that another must span to stand for it
COMPARED = 200  # words; comparing costs their square
MIN_WORDS = 3


def shared_seconds(a: Speech, b: Speech) -> float:
    if a.speaker != b.speaker or a.start is None or a.end is None or b.start is None or b.end is None:
        return 0.0
    return max(0.0, min(a.end, b.end) - max(a.start, b.start))


def _seconds(speech: Speech) -> float:
    return (speech.end or 0) - (speech.start or 0)


def _covers(a: Speech, b: Speech) -> bool:
    shared = shared_seconds(a, b)
    return shared > 0 and shared >= COVERED * _seconds(b)


def _words(speech: Speech) -> list[str]:
    return words(speech.text or "")


def resembles(new: Speech, old: Speech) -> bool:
    """Whether the same speaker says at least half of the old words again."""
    before = _words(old)[:COMPARED]
    blocks = SequenceMatcher(None, before, _words(new)[:COMPARED], autojunk=False).get_matching_blocks()
    return new.speaker == old.speaker and 2 * sum(block.size for block in blocks) >= len(before)


def revises(new: Speech, old: Speech, by_times_alone: bool = False) -> bool:
    """Whether the new message is the old one's audio, recognised again."""
    if not _covers(new, old):
        return False
    if (new.start, new.end) == (old.start, old.end) and None in (new.id, old.id):
        return by_times_alone or resembles(new, old)
    return not new.segmented and resembles(new, old)


def extends(new: Speech, old: Speech) -> bool:
    """Whether the new message begins when and as the old one does, in too many words for chance."""
    before = _words(old)
    return new.start == old.start and len(before) >= MIN_WORDS and _words(new)[: len(before)] == before


def collides(new: Speech, old: Speech) -> bool:
    """Whether one speaker would have said two things at once, so that their times cannot be on one clock."""
    shared = shared_seconds(new, old)
    if not shared or 2 * shared < min(_seconds(new), _seconds(old)):
        return False
    return not first_new_character(new, old) and not first_new_character(old, new)


def repeats(new: Speech, old: Speech) -> bool:
    """Whether the old message already holds the new one's audio and words."""
    if new.segmented or not _covers(old, new):
        return False
    said, before = (f" {' '.join(_words(speech))} " for speech in (new, old))
    return said == before if (new.start, new.end) == (old.start, old.end) else said in before


def first_new_character(new: Speech, old: Speech) -> int:
    """Where the new text goes on, after the words that overlap the end of the old."""
    if new.segmented or not shared_seconds(new, old):
        return 0
    before, after = _words(old), _words(new)
    most = min(len(before), len(after), COMPARED)
    shared = next((count for count in range(most, 0, -1) if before[-count:] == after[:count]), 0)
    text = new.text or ""
    return 0 if not shared else len(text) if shared == len(after) else spans(text)[shared][0]
