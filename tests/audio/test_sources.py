import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

pytest.importorskip("faster_whisper")

import av

from dialog_module import InputError
from dialog_module.audio.sources import RATE, AudioSource, open_files
from dialog_module.audio.utterances import utterances


@pytest.fixture
def track(hotel):
    """That many seconds of silence, with the sentence at each of `starts`."""
    speech = resample_poly(hotel[1], RATE, hotel[0]) / 2**15

    def make(seconds, *starts):
        sound = np.zeros(seconds * RATE, np.float32)
        for start in starts:
            sound[int(start * RATE) :][: len(speech)] = speech
        return sound

    return make


def write(path, *channels, codec="pcm_s16le", rate=RATE):
    layout = {1: "mono", 2: "stereo"}.get(len(channels), f"{len(channels)} channels")
    with av.open(f"file:{path}", "w") as file:
        stream = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.column_stack(channels).reshape(1, -1), "flt", layout)
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def turns(source):
    return [(utterance.speaker, round(utterance.start)) for utterance in utterances(source)]


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("call.wav", "pcm_mulaw", 8000),
        ("call.flac", "flac", 44_100),
        ("call.mp3", "mp3", 44_100),
        ("call.m4a", "aac", 48_000),
        ("call 10:30.webm", "libopus", 48_000),
    ],
)
def test_each_channel_of_any_usual_format_is_a_speaker(tmp_path, track, name, codec, rate):
    path = write(tmp_path / name, track(12, 1, 9), track(12, 5), codec=codec, rate=rate)
    assert turns(open_files([path])) == [("ch_0", 1), ("ch_1", 5), ("ch_0", 9)]


def test_a_meeting_may_have_many_channels(tmp_path, track):
    path = write(tmp_path / "meeting.wav", *[track(4)] * 8, track(4, 1))
    assert turns(open_files([path])) == [("ch_8", 1)]


def test_files_of_any_length_are_speakers_by_name(tmp_path, track):
    files = [write(tmp_path / "ann.wav", track(14, 1, 11)), write(tmp_path / "bo.wav", track(8, 5), track(8, 5))]
    assert turns(open_files(files)) == [("ann", 1), ("bo", 5), ("ann", 11)]


def test_one_recording_in_stereo_is_heard_once(tmp_path, track):
    path = write(tmp_path / "memo.wav", track(4, 1), track(4, 1) * 0.7)
    assert turns(open_files([path])) == [("memo", 1)]


def test_a_file_that_was_cut_off_gives_what_it_has(tmp_path, track):
    path = write(tmp_path / "cut.flac", track(9, 1, 6), codec="flac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert turns(open_files([path])) == [("cut", 1), ("cut", 6)]


@pytest.mark.parametrize("block", [RATE // 5, 3 * RATE, 60 * RATE])
def test_utterances_come_once_and_in_order_however_the_sound_arrives(track, block):
    sound = np.stack([track(12, 1, 2.6, 4.2, 10), track(12, 2)])
    source = AudioSource("ab", (sound[:, start : start + block] for start in range(0, sound.shape[1], block)))
    assert turns(source) == [("a", 1), ("b", 2), ("a", 10)]


def test_a_long_turn_is_cut_to_fit_whisper_and_nothing_is_lost(track):
    sound = track(60, *np.arange(0, 58, 1.6))
    found = list(utterances(AudioSource("a", iter(np.split(sound[None], 6, 1)))))
    assert max(len(utterance.samples) for utterance in found) < 30 * RATE
    assert sum((utterance.samples**2).sum() for utterance in found) == pytest.approx((sound**2).sum(), rel=0.001)


def test_noise_and_hum_are_no_speech():
    sound = np.random.default_rng(0).normal(0, 0.02, 5 * RATE) + 0.1 * np.sin(np.arange(5 * RATE) / 50)
    assert turns(AudioSource("a", iter([sound.astype(np.float32)[None]]))) == []


def test_a_mistake_is_named(tmp_path, track):
    good = write(tmp_path / "a.wav", track(1))
    (tmp_path / "text.mp3").write_text("words")
    wavfile.write(tmp_path / "empty.wav", RATE, np.zeros(0, np.int16))
    for paths, speakers, cause in [
        ([good, tmp_path / "none.wav"], (), "none.wav: No such file"),
        ([tmp_path / "text.mp3"], (), "text.mp3: cannot be read as audio"),
        ([tmp_path / "empty.wav"], (), "empty.wav: it holds no sound"),
        ([good, good], (), "2 files would have the speaker 'a'"),
        ([good], ["x", "y"], "a name for each file: 1, not 2"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_files(paths, speakers)
