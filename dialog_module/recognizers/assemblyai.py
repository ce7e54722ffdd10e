"""AssemblyAI's streaming turns. A turn may end twice: as it was heard, and then formatted, which revises it."""

from msgspec import Struct, convert

from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import END_OF_PARTIAL, NEW_CONNECTION, Payload, Result, by_voice, label, stream_of
from dialog_module.recognizers.text import joined

_HOUSEKEEPING = ("Termination", "Heartbeat", "Silence", "SpeakerRevision", "LLMGatewayResponse")


class Token(Struct):
    """Times are milliseconds."""

    text: str
    start: float
    end: float
    confidence: float | None = None
    speaker: str | None = None

    def word(self) -> Word:
        return Word(self.text, self.start / 1000, self.end / 1000, self.confidence, label(self.speaker))


class _Turn(Struct):
    turn_order: int
    end_of_turn: bool
    transcript: str
    words: list[Token] = []
    speaker_label: str | None = None


def matches(payload: Payload) -> bool:
    untyped_turn = "turn_order" in payload and "end_of_turn" in payload
    return untyped_turn or payload.get("type") in ("Turn", "Begin", *_HOUSEKEEPING)


def results(payload: Payload) -> list[Result]:
    if payload.get("type") in ("Begin", *_HOUSEKEEPING):
        return [NEW_CONNECTION] if payload["type"] == "Begin" else []
    turn = convert(payload, _Turn)
    words = tuple(token.word() for token in turn.words)
    start, end = (words[0].start, words[-1].end) if words else (None, None)
    if not turn.end_of_turn:  # its `transcript` lacks the words that may still change
        text = joined(word.text for word in words) or turn.transcript
        return [Result(text, False, start=start, end=end)] if text else []
    name = stream_of(payload, f"{turn.turn_order}:{start}")  # each connection counts its turns from 0
    finals = by_voice(Result(turn.transcript, True, name, label(turn.speaker_label), words, start=start, end=end))
    return [END_OF_PARTIAL, *finals] if finals[0].speaker and not payload.get("speaker") else finals
