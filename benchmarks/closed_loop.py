"""PocketSphinx's word error on synthetic speech, with one fixed in-domain model and with the hints.

python benchmarks/closed_loop.py CORPORA --audio FOLDER [--split dev] [--units 1000] [--model MODEL]

The engine hears only what PocketSphinx recognised. Speech is made once, by Piper, and kept in FOLDER.
"""

import argparse
import hashlib
import random
import sys
from pathlib import Path

import numpy as np
from hints import NO_HINT, read, reduction, word_errors

from dialog_module.engine.engine import Engine
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.sphinx import Sphinx
from dialog_module.model.store import load_model
from dialog_module.protocol.messages import Open, Speech

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from voices import RATE, VOICES, speak

CONDITIONS = {"clean": 60, "noisy": 10}  # white noise this many dB below the speech; pure silence upsets PocketSphinx


def sample(dialogues, units):
    """Whole dialogues, drawn at random until there are enough units."""
    random.Random(0).shuffle(dialogues)
    return dialogues[: np.searchsorted(np.cumsum([len(dialogue.units) for dialogue in dialogues]), units) + 1]


def noisy_speech(text, voice, decibels, folder):
    """16-bit samples, with a short pause at each end."""
    digest = hashlib.sha256(f"{voice} {text}".encode())
    path = folder / f"{digest.hexdigest()[:20]}.npy"
    if not path.exists():
        np.save(path, speak(text, voice))
    speech = np.load(path)
    padded = np.pad(speech, RATE // 5)
    noise = np.random.default_rng(list(digest.digest())).normal(0, speech.std() / 10 ** (decibels / 20), len(padded))
    return (padded + noise).clip(-(2**15), 2**15 - 1).astype(np.int16)


def audio(dialogue, place, decibels, folder):
    unit = dialogue.units[place]
    voice = VOICES[sorted({unit.speaker for unit in dialogue.units}).index(unit.speaker) % len(VOICES)]
    return noisy_speech(unit.text, voice, decibels, folder).tobytes()


def loop(model, models, dialogues, hinted, decibels, folder):
    """The word errors in each unit."""
    engine, sphinx = Engine({"model": model}), Sphinx(models)
    for dialogue in dialogues:
        engine.process([Open(dialogue.name)])
        for place, unit in enumerate(dialogue.units):
            samples, hint = audio(dialogue, place, decibels, folder), engine.hint(dialogue.name)
            text = sphinx.recognise(samples, hint.lm, hint.keywords) if hinted else sphinx.recognise(samples, NO_HINT)
            engine.process([Speech(dialogue.name, unit.speaker, text, segmented=True)])
            yield word_errors(models.words(unit.text), text.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--audio", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--units", type=int, default=1000)
    parser.add_argument("--model", default="travel")
    args = parser.parse_args()
    args.audio.mkdir(parents=True, exist_ok=True)
    model = load_model(args.model)
    models = LanguageModels(model.hinter.weights.counts, model.labels)
    dialogues = sample(read(args.corpora / "travel", args.split), args.units)
    numbers = [number for number, dialogue in enumerate(dialogues) for _ in dialogue.units]
    words = sum(len(models.words(unit.text)) for dialogue in dialogues for unit in dialogue.units)
    print(f"travel/{args.split}, synthetic speech: {len(dialogues)} dialogues, {len(numbers)} units, {words:,} words")
    both = []
    for condition, decibels in CONDITIONS.items():
        fixed, hinted = (list(loop(model, models, dialogues, on, decibels, args.audio)) for on in (False, True))
        both.append((fixed, hinted))
        rates = f"fixed model {sum(fixed) / words:.2%}, hints {sum(hinted) / words:.2%}"
        print(f"{condition}: {rates}; fewer errors {reduction(numbers, fixed, hinted)}", flush=True)
    print(f"together: fewer errors {reduction(numbers, *np.sum(both, 0))}")


if __name__ == "__main__":
    main()
