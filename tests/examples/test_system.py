import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from dialog_module import load_model

EXAMPLES = Path(__file__).parents[2] / "examples"
german = runpy.run_path(str(EXAMPLES / "translator.py"))["german"]


def system(*files):
    command = [sys.executable, "-X", "utf8", EXAMPLES / "system.py", *files]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def test_speech_is_recognised_translated_and_spotted(tmp_path, whisper_model, hotel):
    rate, sound = hotel
    wavfile.write(tmp_path / "customer.wav", rate, np.pad(sound, rate))
    late = np.pad(sound, (4 * rate, 0)).repeat(3) / 2**15
    wavfile.write(tmp_path / "agent.wav", 3 * rate, np.column_stack([late, late]).astype(np.float32))
    done = system(tmp_path / "customer.wav", tmp_path / "agent.wav", "--whisper", whisper_model)
    assert done.returncode == 0, done.stderr
    translated, _, spotted = done.stdout.partition("keywords alone")
    assert translated.lower().startswith("customer: i need a hotel in london")
    assert "Ich möchte ein Hotel: in London." in translated
    assert "\nagent: " in translated
    assert "london" in spotted.partition("agent: [")[2].partition("]")[0].split()


def test_a_file_that_is_no_recording_is_named(tmp_path):
    pytest.importorskip("faster_whisper")
    (tmp_path / "a.wav").write_text("words")
    done = system(tmp_path / "a.wav", tmp_path / "b.wav")
    assert done.returncode == 1
    assert "a.wav: cannot be read as audio" in done.stderr


@pytest.mark.parametrize(
    ("interchange", "sentence"),
    [
        ("a:request+flight+location+temporal", "Können Sie mir den Ort und den Termin nennen?"),
        ("a:notify-failure+flight", "Das geht leider nicht."),
        (
            "c:inform+temporal (date=not(2027-01-15), time=16:00/..)",
            "Es geht um den Termin: nicht am 15.01.2027, um frühestens 16:00 Uhr.",
        ),
        (
            'a:offer+bus (origin="portland, or", time=09:30, price=20_USD)',
            "Ich schlage eine Busfahrt vor: von Portland, Or, um 09:30 Uhr, Preis 20 USD.",
        ),
    ],
)
def test_the_translator_needs_only_the_interchange_string(interchange, sentence):
    assert german(interchange) == sentence


def test_the_translator_knows_every_act_of_the_default_model():
    assert {act for act in load_model().labels.acts if not german(f"a:{act}")} == {"no-tag"}
