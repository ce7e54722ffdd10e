"""Whisper's word errors on synthetic calls: with no prompt, with the previous turn, and with the hints.
"""

import re
import unicodedata
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
from closed_loop import RATE, VOICES, noisy_speech
from scipy import signal

from dialog_module.hints.spoken import spoken_words

CONDITIONS = ("clean", "telephone")
SPELLINGS = {"ok": "okay", "grey": "gray", "centre": "center", "colour": "color", "cancelled": "canceled"}
SPELLINGS |= {"travelling": "traveling", "mister": "mr", "doctor": "dr", "saint": "st"}


class Turn(NamedTuple):
    speaker: str
    voice: str
    text: str
    words: list[str]
    in_argument: list[bool]


def scored_words(text):
    """The words that are compared: how numbers, accents and a few words are written makes no error."""
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = re.sub(r"(?<![$£€\d])(\d\d?)[.-]([0-5]\d)\b", r"\1:\2", text)
    text = re.sub(r"\b(?:(a)|(\w+)) hundred(?: and)?\b", lambda m: m[2] or "one", " ".join(spoken_words(text)))  # 615
    return [SPELLINGS.get(word, word) for word in text.replace("alright", "all right").split()]


def errors(turn, text):
    """All word errors, and the words of arguments that were missed. A space more or less in a word is no error."""
    heard = f" {' '.join(scored_words(text))} "
    for word in turn.words:
        for cut in range(2, len(word) - 1):
            heard = heard.replace(f" {word[:cut]} {word[cut:]} ", f" {word} ")
    for first, second in pairwise(turn.words):
        heard = heard.replace(f" {first}{second} ", f" {first} {second} ")
    aligned = jiwer.process_words(" ".join(turn.words), heard)
    missed = sum(sum(turn.in_argument[c.ref_start_idx : c.ref_end_idx]) for c in aligned.alignments[0] if c.type != "equal")
    return aligned.substitutions + aligned.deletions + aligned.insertions, missed


def read_calls(split):
    text = (Path(__file__).parent / "calls" / f"{split}.txt").read_text()
    for number, call in enumerate(text.strip().split("\n\n")[1:]):
        turns = []
        for speaker, _, said in (line.partition(": ") for line in call.splitlines()):
            pieces = [scored_words(piece) for piece in re.split(r"[][]", said)]
            marks = [place % 2 == 1 for place, piece in enumerate(pieces) for _ in piece]
            voice = VOICES[(number + (speaker == "agent")) % 2]
            turns.append(Turn(speaker, voice, re.sub(r"[][]", "", said), [w for piece in pieces for w in piece], marks))
        yield turns


def audio(turn, condition, folder):
    """The telephone passes 300 to 3,400 Hz, at 8 kHz in 8-bit mu-law, with line noise 30 dB below the speech."""
    sound = noisy_speech(turn.text, turn.voice, 60 if condition == "clean" else 30, folder) / 2**15
    if condition == "telephone":
        band = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
        sound = signal.resample_poly(signal.sosfilt(band, sound), 1, 2)
        levels = np.rint(127 * np.log1p(255 * abs(sound)) / np.log(256))
        sound = signal.resample_poly(np.sign(sound) * (256 ** (levels / 127) - 1) / 255, 2, 1)
    return sound.astype(np.float32)
