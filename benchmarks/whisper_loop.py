"""Whisper's word errors on synthetic calls: with no prompt, with the previous turn, and with the hints.

python benchmarks/whisper_loop.py --cache FOLDER [--split dev] [--whisper base] [--known-agent] [--half]

The engine hears only what Whisper recognised. With --known-agent it gets the agent's true text, as from a voice bot,
and only the customer is scored. FOLDER keeps Piper's speech and Whisper's results, so give each Whisper model its own.
With --half, the calls are heard in turn over the telephone and clean, and not each in both ways.
"""

import argparse
import hashlib
import re
import unicodedata
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import jiwer
import msgspec
import numpy as np
from closed_loop import RATE, VOICES, noisy_speech
from ctranslate2 import StorageView
from hints import NO_HINT, reduction
from scipy import signal

from dialog_module import Alternative, Listener, load_model
from dialog_module.audio.whisper import Transcriber, Whisper, rescored
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.spoken import spoken_words

METHODS = ("no hints", "previous turn", "general model", "prompt", "hints")
CONDITIONS = ("telephone", "clean")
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
    missed = sum(
        sum(turn.in_argument[c.ref_start_idx : c.ref_end_idx]) for c in aligned.alignments[0] if c.type != "equal"
    )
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


class CachedWhisper(Whisper):
    def __init__(self, name, folder):
        super().__init__(name, "en")
        self._folder = folder

    def hypotheses(self, samples, prompt=""):
        path = self._folder / f"{hashlib.md5(samples.tobytes() + prompt.encode()).hexdigest()}.json"
        if not path.exists():
            path.write_bytes(msgspec.json.encode(super().hypotheses(samples, prompt)))
        return msgspec.json.decode(path.read_bytes(), type=list[Alternative])

    def _encode(self, features):
        path = self._folder / f"{hashlib.md5(features.tobytes()).hexdigest()}.npy"
        if not path.exists():
            np.save(path, super()._encode(features))
        return StorageView.from_array(np.load(path))


def follow(method, call, model, models, whisper):
    """The text of each turn, given as its speaker and either its sound or its known text."""
    listener, previous = Listener(model), ""
    transcriber = Transcriber(whisper, models if method == "hints" else None)
    for speaker, sound in call:
        if isinstance(sound, str):
            transcriber.remember(text := sound)
        elif method in ("prompt", "hints"):
            text = transcriber.transcribe(sound, listener.hint())
        else:
            found = whisper.hypotheses(sound, previous if method == "previous turn" else "")
            if method == "general model":
                found = rescored(found, NO_HINT, models)
            text = found[0].text if found else ""
        listener.hear(speaker, previous := text)
        yield text


def rate(wrong, words):
    return f"{wrong.sum() / words.sum():.1%} of {words.sum():,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--whisper", default="base")
    parser.add_argument("--model", default="travel")
    parser.add_argument("--known-agent", action="store_true")
    parser.add_argument("--half", action="store_true")
    parser.add_argument("--methods", nargs="*", choices=METHODS[1:], default=METHODS[1:])
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    model, whisper = load_model(args.model), CachedWhisper(args.whisper, args.cache)
    models = LanguageModels(model.hinter.weights.counts, model.labels)
    calls, known = list(enumerate(read_calls(args.split))), "agent" if args.known_agent else None

    def score(method, condition):
        """For each utterance: its call, its words, those in arguments, and the errors in both."""
        for number, call in calls[CONDITIONS.index(condition) :: 2] if args.half else calls:
            sounds = [(t.speaker, t.text if t.speaker == known else audio(t, condition, args.cache)) for t in call]
            for turn, text in zip(call, follow(method, sounds, model, models, whisper), strict=True):
                if turn.speaker != known:
                    yield number, len(turn.words), sum(turn.in_argument), *errors(turn, text)

    print("| method | audio | utterances | word errors | fewer than with no hints | errors on argument words |")
    print("|---" * 6 + "|")
    baseline = {}
    for method in (METHODS[0], *args.methods):
        results = {condition: list(score(method, condition)) for condition in CONDITIONS}
        results["both"] = [row for rows in results.values() for row in rows]
        for name, rows in results.items():
            numbers, words, in_arguments, wrong, missed = np.array(rows).T
            fewer = reduction(numbers, baseline.setdefault(name, wrong), wrong)
            cells = method, name, len(rows), rate(wrong, words), fewer, rate(missed, in_arguments)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
