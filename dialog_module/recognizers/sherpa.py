"""The results of sherpa-onnx's streaming recognizer. Each holds the whole text of its segment so far."""

from msgspec import Struct, convert

from dialog_module.recognizers.result import Payload, Result, stream_of
from dialog_module.recognizers.text import spoken


class _Result(Struct):
    text: str
    is_final: bool | None = None
    segment: int = 0
    start_time: float | None = None
    timestamps: list[float] | str = []  # of the tokens, from `start_time`; early versions wrote the list as a string


def matches(payload: Payload) -> bool:
    bare = payload.keys() - {"session", "speaker"} == {"text", "segment"}
    return bare or ("text" in payload and "is_final" in payload and payload.keys().isdisjoint(("final", "id", "start")))


def results(payload: Payload) -> list[Result]:
    heard = convert(payload, _Result)
    text, start = spoken(heard.text), heard.start_time
    if heard.is_final is None:  # its Python server does not say when a segment ends, so the flush has to
        return [Result(text, False, stream_of(payload, heard.segment))] if text else []
    if start is not None and isinstance(heard.timestamps, list) and heard.timestamps:
        first, last = start + heard.timestamps[0], start + heard.timestamps[-1]
        return [Result(text, heard.is_final, start=round(first, 3), end=round(last, 3))]
    return [Result(text, heard.is_final)] if text or heard.is_final else []
