"""With real faster-whisper. WHISPER_MODEL names the model; the default is `tiny`, from the hub."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.io import wavfile

pytest.importorskip("faster_whisper")

from faster_whisper import decode_audio

from dialog_module import Alternative, InputError, Listener
from dialog_module.audio.whisper import Transcriber, Whisper, rescored
from dialog_module.hints.language_models import LanguageModels
from dialog_module.protocol.messages import Keyword

HOTEL = Path(__file__).parents[1] / "hotel.wav"
SENTENCE = "i need a hotel in london"


def said(lines):
    acts = [event for event in map(json.loads, lines) if event["type"] == "act"]
    return [(act["speaker"], act["text"].lower().strip(".")) for act in acts]


def test_a_call_goes_to_a_node_channel_by_channel(command, start_node, whisper_model, hotel, tmp_path):
    node, (rate, sound) = start_node(), hotel
    wavfile.write(tmp_path / "call.wav", rate, np.c_[np.pad(sound, (3 * rate, 0)), np.pad(sound, (0, 3 * rate))])
    flags = ("--input", node.input, "--output", node.output, "--session", "7", "--speakers", "agent, customer")
    done = command("listen", tmp_path / "call.wav", "--whisper", whisper_model, "--json", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert said(done.stdout.splitlines()) == [("customer", SENTENCE), ("agent", SENTENCE)]
    assert "london" in command("status", "--session", "7", "--input", node.input).stdout.lower()


@pytest.fixture
def virtual_microphone():
    """The environment of a PulseAudio server of our own, whose only source hears what is played."""
    if not (shutil.which("pulseaudio") and find_library("portaudio")):
        pytest.skip("needs PulseAudio, with its ALSA plugin and PortAudio")
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".asoundrc").write_text("pcm.!default pulse\n")
        environment = os.environ | {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{home}/socket"}
        environment["HF_HOME"] = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        modules = ("-L", "module-null-sink", "-L", f"module-native-protocol-unix socket={home}/socket")
        with subprocess.Popen(["pulseaudio", "-n", "--exit-idle-time=-1", *modules], env=environment) as server:
            while server.poll() is None and not Path(home, "socket").exists():
                time.sleep(0.05)
            yield environment
            server.terminate()


def test_the_microphone_is_followed_until_ctrl_c(virtual_microphone, whisper_model):
    line = [sys.executable, "-m", "dialog_module", "listen", "--mic", "--whisper", whisper_model, "--json"]
    pipe = subprocess.PIPE
    with subprocess.Popen(line, stdout=pipe, stderr=pipe, text=True, env=virtual_microphone) as listen:
        try:
            assert any(line.startswith("Listening") for line in listen.stderr)
            subprocess.run(["paplay", HOTEL], env=virtual_microphone, check=True)
            heard = next(filter(None, (said([line]) for line in listen.stdout)))
            listen.send_signal(signal.SIGINT)
            rest = listen.stdout.read()
            assert listen.wait() == 0
        finally:
            listen.kill()
    assert heard == [("mic", SENTENCE)]
    assert json.loads(rest.splitlines()[-1])["type"] == "summary"


def test_a_term_changes_what_whisper_writes(whisper_model, travel):
    hint = replace(Listener(travel).hint(), terms=[Keyword("Lundun Hotel"), Keyword("a hotel in Lundun")])
    assert "Lundun" in Transcriber(Whisper(whisper_model, "en"), None).transcribe(decode_audio(str(HOTEL)), hint)


class Undecided:
    def __init__(self, language):
        self.language, self.prompts = language, []

    def hypotheses(self, samples, prompt):
        self.prompts.append(prompt)
        return [Alternative("Very how can eye help you?", 0.3), Alternative("How can I help you today?", 0.2)]


@pytest.mark.parametrize(("language", "text", "terms"), [("en", "How can I", "Tiree."), ("de", "Very", "")])
def test_a_models_words_count_only_in_its_own_language(travel, language, text, terms):
    whisper, hint = Undecided(language), replace(Listener(travel).hint(), terms=[Keyword("Tiree")])
    transcriber = Transcriber(whisper, LanguageModels(travel.hinter.weights.counts, travel.labels))
    first = transcriber.transcribe(None, hint)
    transcriber.transcribe(None, hint)
    assert first.startswith(text)
    assert transcriber.transcribe(None, None).startswith("Very")
    assert whisper.prompts == [terms, f"{terms} {first}".strip(), ""]


def test_a_hypothesis_that_breaks_off_never_wins(travel):
    found = [Alternative("Afternoon. Is there an overnight bus to Cusco?", 0.005), Alternative("Afternoon.", 0.5)]
    lm, models = Listener(travel).hint().lm, LanguageModels(travel.hinter.weights.counts, travel.labels)
    assert rescored(found, lm, models)[0].text == found[0].text
    assert rescored([], lm, models) == []


def test_a_wrong_model_or_language_is_named(whisper_model, tmp_path):
    with pytest.raises(InputError, match="cannot load this Whisper model"):
        Whisper(str(tmp_path))
    with pytest.raises(InputError, match="has no language 'english'"):
        Whisper(whisper_model, "english")
