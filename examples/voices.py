"""Synthetic speech from Piper, which is GPL and no dependency: `pip install piper-tts huggingface_hub`."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from scipy.signal import resample_poly

from dialog_module.languages import language

RATE = 16_000
VOICES = ("john", "ljspeech")
SAMPLE = (  # model-written
    ("customer", "I need to find a hotel."),
    ("agent", "Which city will you be staying in?"),
    ("customer", "I am going to London."),
    ("agent", "I found 10 hotels. How about the Park Plaza, a 4 star hotel?"),
    ("customer", "That sounds good. Please book a room from March 10th for 3 days."),
    ("agent", "Please confirm: 1 room at the Park Plaza in London, checking in on March 10th for 3 days."),
    ("customer", "Yes, that is right. How much is it per night?"),
    ("agent", "Your reservation has been made. It costs $180 per night."),
    ("customer", "Thank you, that is all I need."),
    ("agent", "Have a great day."),
)


@cache
def _voice(name):
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json")))


def speak(text: str, voice: str) -> np.ndarray:
    """16-bit samples at RATE, peaking at half of full scale."""
    chunks = list(_voice(voice).synthesize(language("en").spell_numbers(text)))
    sound = resample_poly(np.concatenate([chunk.audio_float_array for chunk in chunks]), RATE, chunks[0].sample_rate)
    return (sound * 2**14).astype(np.int16)


def write_sample(*paths: Path) -> None:
    """SAMPLE as one file for each speaker, silent while the other talks."""
    turns = [(speaker, np.pad(speak(text, VOICES[speaker == "customer"]), RATE // 2)) for speaker, text in SAMPLE]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        wavfile.write(path, RATE, np.concatenate([sound * (speaker == path.stem) for speaker, sound in turns]))
