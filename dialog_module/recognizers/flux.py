"""Deepgram Flux. Every message of a turn holds its whole text, and only `EndOfTurn` is final."""

from msgspec import Struct, convert

from dialog_module.recognizers.deepgram import Token
from dialog_module.recognizers.result import NEW_CONNECTION, Payload, Result, stream_of


class _Turn(Struct):
    event: str
    turn_index: int
    transcript: str
    request_id: str = ""
    words: list[Token] = []
    audio_window_start: float | None = None
    audio_window_end: float | None = None


def matches(payload: Payload) -> bool:
    return payload.get("type") in ("TurnInfo", "Connected")


def results(payload: Payload) -> list[Result]:
    if payload.get("type") == "Connected":
        return [NEW_CONNECTION]
    turn = convert(payload, _Turn)
    final, name = turn.event == "EndOfTurn", stream_of(payload, f"{turn.request_id[:36]}:{turn.turn_index}")
    words = tuple(token.on(None) for token in turn.words)
    timed = words and words[0].start is not None
    start, end = (words[0].start, words[-1].end) if timed else (turn.audio_window_start, turn.audio_window_end)
    return [Result(turn.transcript, final, name, words=words, start=start, end=end)] if final or turn.transcript else []
