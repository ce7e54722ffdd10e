"""Sound from files or a microphone, as blocks of 16 kHz samples with a row for each speaker."""

import queue
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from dialog_module.errors import InputError
from dialog_module.progress import log

Samples = NDArray[np.float32]

RATE = 16_000
FILE_BLOCK = 10 * RATE
MICROPHONE_BLOCK = RATE // 5
SAME_SOUND = 0.5  # channels that correlate more than this in their first minute are one recording
MAX_LAG = 10  # seconds


class AudioSource(NamedTuple):
    speakers: Sequence[str]
    blocks: Iterator[Samples]


def open_files(paths: Sequence[Path], speakers: Sequence[str] = ()) -> AudioSource:
    """Several files start together and hold a speaker each, named for the file. One file has one on each channel."""
    files = [_decode(path) for path in paths]
    heads = [list(islice(blocks, 60 * RATE // FILE_BLOCK)) for blocks in files]
    files = [chain(head, blocks) for head, blocks in zip(heads, files, strict=True)]
    channels = len(heads[0][0])
    if len(paths) == 1 and channels > 1 and (len(speakers) > 1 or not (speakers or _same_sound(np.hstack(heads[0])))):
        return AudioSource(_named(speakers, [f"ch_{channel}" for channel in range(channels)], "channel"), files[0])
    return AudioSource(_named(speakers, [path.stem for path in paths], "file"), _side_by_side(files))


class Microphone:
    """Records a channel for each speaker, from the first block that is asked for until `stop`."""

    def __init__(self, device: str | None, speakers: Sequence[str] = ()) -> None:
        try:
            import sounddevice
        except OSError:
            raise InputError("--mic needs PortAudio: install it, as with `apt install libportaudio2`") from None
        self._recorded: queue.SimpleQueue[Samples | None] = queue.SimpleQueue()
        names = _named(speakers, speakers or ["mic"], "channel")
        try:
            self._stream = sounddevice.InputStream(
                device=int(device) if device and device.isdecimal() else device or None,
                channels=len(names),
                callback=lambda samples, *_: self._recorded.put(samples.T.copy()),
            )
        except (sounddevice.PortAudioError, ValueError) as error:
            inputs = [f"{d['index']} ({d['name']})" for d in sounddevice.query_devices() if d["max_input_channels"]]
            raise InputError(f"cannot record: {error}; input devices: {', '.join(inputs) or 'none'}") from None
        self.source = AudioSource(names, self._blocks())

    def stop(self) -> None:
        self._recorded.put(None)

    def _blocks(self) -> Iterator[Samples]:
        with self._stream:
            log.info("Listening. Ctrl-C ends the dialogue.")
            yield from _resample(self._frames(), MICROPHONE_BLOCK)

    def _frames(self) -> Iterator[av.AudioFrame]:
        rate, warned = int(self._stream.samplerate), False
        while (samples := self._next_samples()) is not None:
            if not warned and self._recorded.qsize() * samples.shape[1] > MAX_LAG * rate:
                log.warning("Recognition is %d s behind the speech; a smaller Whisper model is faster.", MAX_LAG)
                warned = True
            frame = av.AudioFrame.from_ndarray(samples, "fltp", f"{len(samples)} channels")
            frame.sample_rate = rate
            yield frame

    def _next_samples(self) -> Samples | None:
        try:
            return self._recorded.get(timeout=MAX_LAG)
        except queue.Empty:
            raise InputError(f"the microphone has sent nothing for {MAX_LAG} s; is it unplugged?") from None


def _named(given: Sequence[str], default: Sequence[str], what: str) -> Sequence[str]:
    names = given or default
    if len(names) != len(default):
        raise InputError(f"--speakers needs a name for each {what}: {len(default)}, not {len(names)}")
    [(name, uses)] = Counter(names).most_common(1)
    if uses > 1:
        raise InputError(f"{uses} {what}s would have the speaker {name!r}; give each its own name with --speakers")
    return names


def _same_sound(channels: Samples) -> bool:
    """Whether this is one recording in stereo, where both sides hear every speaker."""
    products = (channels @ channels.T).astype(float)
    levels = np.sqrt(products.diagonal())
    return bool((products > SAME_SOUND * np.outer(levels, levels)).all())


def _side_by_side(files: Sequence[Iterator[Samples]]) -> Iterator[Samples]:
    """Each file mixed down to one row. One that has ended is silent."""
    for blocks in zip_longest(*files, fillvalue=np.zeros((1, 0), np.float32)):
        length = max(block.shape[1] for block in blocks)
        yield np.stack([np.pad(block.mean(0), (0, length - block.shape[1])) for block in blocks])


def _decode(path: Path) -> Iterator[Samples]:
    samples = 0
    try:
        with av.open(f"file:{path}", metadata_errors="ignore") as file:  # so that no name is taken for a URL
            for block in _resample(_file_frames(file, path), FILE_BLOCK):
                samples += block.shape[1]
                yield block
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as audio: {getattr(error, 'strerror', error)}") from None
    if not samples:
        raise InputError(f"{path}: it holds no sound")


def _file_frames(file: av.container.InputContainer, path: Path) -> Iterator[av.AudioFrame]:
    """A recording that was cut off, or has a damaged stretch, gives all that can be decoded."""
    warned = False
    for packet in file.demux(file.streams.audio[0]) if file.streams.audio else ():
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            if not warned:
                log.warning("%s: damaged sound is left out", path)
            warned = True


def _resample(frames: Iterable[av.AudioFrame], block: int) -> Iterator[Samples]:
    resampler = av.AudioResampler("flt", rate=RATE, frame_size=block)
    for frame in chain(frames, [None]):
        if frame:
            frame.pts = None
        for part in resampler.resample(frame):
            yield np.asarray(part.to_ndarray(), np.float32).reshape(part.samples, -1).T
