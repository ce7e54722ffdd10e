"""The transcription events of OpenAI's Realtime API. A `delta` adds to its item's text, and `completed` has all of it.

What the model itself says is the speech of `assistant`. All other events of the API are housekeeping.
"""

from msgspec import Struct, convert

from dialog_module.protocol.messages import Chunk
from dialog_module.recognizers.result import Payload, Result

_FAMILIES = (
    "conversation.", "input_audio_buffer.", "output_audio_buffer.", "session.", "transcription_session.", "response.",
    "rate_limits.", "mcp_list_tools.",
)  # fmt: skip
_SPEAKERS = {
    "conversation.item.input_audio_transcription": "",
    "response.output_audio_transcript": "assistant",
    "response.audio_transcript": "assistant",
}


class _Event(Struct):
    item_id: str
    delta: str | None = None
    transcript: str = ""


def matches(payload: Payload) -> bool:
    return isinstance(kind := payload.get("type"), str) and kind.startswith(_FAMILIES)


def results(payload: Payload) -> list[Result]:
    subject, _, step = str(payload.get("type")).rpartition(".")
    if subject not in _SPEAKERS or step not in ("delta", "completed", "done"):
        return []
    event, speaker = convert(payload, _Event), _SPEAKERS[subject]
    if step == "delta":
        return [Result(event.delta, False, event.item_id, speaker, chunk=Chunk())] if event.delta else []
    return [Result(event.transcript.strip(), True, event.item_id, speaker)]
