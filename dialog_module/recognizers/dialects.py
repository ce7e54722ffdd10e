"""Turns a recognizer's own messages, in JSON or msgpack, into ours.

What comes out has passed the same checks as a native message. The session and the speaker are the message's own,
else the topic's (`asr/SESSION/SPEAKER`), else the defaults. A recognizer's label for a voice is the last resort.
"""

from collections.abc import Callable
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from dialog_module.errors import InputError, ProtocolError
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Message
from dialog_module.protocol.wire import UNREADABLE, to_message
from dialog_module.recognizers import assemblyai, aws, deepgram, flux, openai, psi, sherpa, vosk, whisper, whisper_live
from dialog_module.recognizers.result import Payload, Result


class Dialect(msgspec.Struct, frozen=True):
    title: str
    matches: Callable[[Payload], bool]
    results: Callable[[Payload], list[Result]]


_WHISPER = Dialect("Whisper", whisper.matches, whisper.results)
# A message is read by the first that matches it.
RECOGNIZERS = {
    "psi": Dialect("Microsoft psi", psi.matches, psi.results),
    "aws": Dialect("Amazon Transcribe", aws.matches, aws.results),
    "deepgram": Dialect("Deepgram", deepgram.matches, deepgram.results),
    "flux": Dialect("Deepgram Flux", flux.matches, flux.results),
    "assemblyai": Dialect("AssemblyAI", assemblyai.matches, assemblyai.results),
    "openai": Dialect("OpenAI Realtime", openai.matches, openai.results),
    "whisperlive": Dialect("WhisperLive", whisper_live.matches, whisper_live.results),
    "whisper": _WHISPER,
    "faster-whisper": _WHISPER,
    "whisper.cpp": _WHISPER,
    "sherpa-onnx": Dialect("sherpa-onnx", sherpa.matches, sherpa.results),
    "vosk": Dialect("Vosk", vosk.matches, vosk.results),
}
DIALECTS = ("auto", "native", *RECOGNIZERS)
OUR_TYPES = ("speech", "open", "close", "correct")


def dialect_of(payload: Payload, named: str = "auto") -> Dialect | None:
    """None for a message of our own. One that has a `type` says what it is, whichever dialect was named."""
    if payload.get("type") in OUR_TYPES or named == "native":
        return None
    fixed = None if named == "psi" else RECOGNIZERS.get(named)
    if fixed and ("type" not in payload or fixed.matches(payload)):
        return fixed
    return next((dialect for dialect in RECOGNIZERS.values() if dialect.matches(payload)), fixed)


def _failure(payload: Payload) -> object:
    """What a recognizer says went wrong, if that is what the message is."""
    kind = str(payload.get("type") or payload.get("status")).lower()
    if kind in ("error", "fatalerror") or kind.endswith("transcription.failed"):
        return _first(*map(payload.get, ("error", "description", "message", "type")))
    return None


def _decode(body: bytes) -> Payload:
    if len(body) > limits.MESSAGE_BYTES:
        raise ProtocolError(f"the message is larger than {limits.MESSAGE_BYTES} bytes")
    text = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        if text.startswith((b"{", b"[")):
            return msgspec.json.decode(text, type=Payload)
        return msgspec.msgpack.decode(body, type=Payload)
    except RecursionError:
        raise ProtocolError("the message is nested too deeply") from None
    except UNREADABLE as error:
        raise ProtocolError(f"the message is not a map in JSON or msgpack: {error}") from None


def _first(*names: object) -> object:
    return next((name for name in names if name is not None and name != ""), None)


def address(topic: bytes) -> tuple[str, str]:
    """The session and the speaker that a topic names.

    >>> address(b"asr/call%2F7/agent"), address(b"asr")
    (('call/7', 'agent'), ('', ''))
    """
    _, session, speaker, *_ = (*topic.decode(errors="replace").split("/", 3), "", "")
    return unquote(session), unquote(speaker)


class Translator:
    """It remembers nothing from one message to the next, so a restart loses nothing."""

    def __init__(self, dialect: str = "auto", session: str | None = None, speaker: str | None = None) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"there is no dialect {dialect!r}; choose from {', '.join(DIALECTS)}")
        self._dialect = dialect
        self._session = session
        self._speaker = speaker

    def translate(self, topic: bytes, body: bytes) -> list[Message]:
        """No message for what holds no speech, and several for a whole transcription."""
        payload = psi.unwrap(_decode(body))
        if failure := _failure(payload):
            raise ProtocolError(f"the recognizer reports an error: {repr(failure)[:200]}")
        dialect = dialect_of(payload, self._dialect)
        topic_session, topic_speaker = address(topic)
        session = _first(payload.get("session"), topic_session, self._session)
        speaker = _first(payload.get("speaker"), topic_speaker, self._speaker)
        try:
            results = dialect.results(payload | {"speaker": speaker}) if dialect else None
        except UNREADABLE as error:
            raise ProtocolError(f"not a message of {dialect and dialect.title}: {str(error)[:200]}") from None
        if session is None and results != []:
            raise ProtocolError("the message has no `session`; add one, or send it on the topic asr/SESSION/SPEAKER")
        if results is None:
            return [to_message(payload | {"session": session, "speaker": speaker})]
        return [_message(result, session, speaker) for result in results]


def _message(result: Result, session: object, speaker: object) -> Message:
    if speaker is not None and result.chunk:
        result = replace(result, words=tuple(replace(word, speaker="") for word in result.words))
    return to_message(msgspec.to_builtins(result) | {"session": session, "speaker": _first(speaker, result.speaker)})
