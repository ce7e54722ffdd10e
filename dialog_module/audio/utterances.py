"""Finds each speaker's utterances with the Silero voice detector, while the sound is still coming."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from dialog_module.audio.sources import RATE, AudioSource, Samples

# Whisper takes 30 s at a time. The padding is shorter than the pause, so only speech that goes on reaches the end.
# The usual threshold of 0.5 misses loud words on a line that is digitally silent between them.
_OPTIONS = VadOptions(
    threshold=0.2, neg_threshold=0.15, min_silence_duration_ms=500, speech_pad_ms=200, max_speech_duration_s=25
)
_LEAD_IN = RATE  # the detector starts afresh on each call, and needs some sound before the speech


class Utterance(NamedTuple):
    """`start` and `end` are seconds into the recording."""

    start: float
    end: float
    speaker: str
    samples: Samples


def utterances(source: AudioSource) -> Iterator[Utterance]:
    """In the order in which they begin: a remark made during someone's turn comes after that turn."""
    tracks = [_Track(speaker) for speaker in source.speakers]
    finished: list[Utterance] = []
    for block in source.blocks:
        for track, samples in zip(tracks, block, strict=True):
            for utterance in track.feed(samples):
                heapq.heappush(finished, utterance)
        while finished and finished[0].start <= min(track.talking_since for track in tracks):
            yield heapq.heappop(finished)
    yield from sorted([*finished, *(utterance for track in tracks for utterance in track.finish())])


class _Track:
    """One speaker's sound that is not yet part of a finished utterance."""

    def __init__(self, speaker: str) -> None:
        self.talking_since = math.inf
        self._speaker = speaker
        self._offset = 0
        self._samples = np.zeros(0, np.float32)

    def feed(self, samples: Samples) -> list[Utterance]:
        self._samples = np.concatenate([self._samples, samples])
        spans, unfinished = self._spans(), len(self._samples)
        self.talking_since = math.inf
        if spans and spans[-1][1] == unfinished:
            unfinished = spans.pop()[0]
            self.talking_since = (self._offset + unfinished) / RATE
        finished = [self._utterance(*span) for span in spans]
        used = max(unfinished - _LEAD_IN, spans[-1][1] if spans else 0)
        self._offset, self._samples = self._offset + used, self._samples[used:]
        return finished

    def finish(self) -> list[Utterance]:
        return [self._utterance(*span) for span in self._spans()]

    def _spans(self) -> list[tuple[int, int]]:
        return [(span["start"], span["end"]) for span in get_speech_timestamps(self._samples, _OPTIONS)]

    def _utterance(self, start: int, end: int) -> Utterance:
        times = (self._offset + start) / RATE, (self._offset + end) / RATE
        return Utterance(*times, self._speaker, self._samples[start:end])
