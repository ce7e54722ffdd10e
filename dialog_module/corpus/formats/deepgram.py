"""Deepgram's result for a recording."""

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import JSON_SUFFIXES, Format
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.recognizers.deepgram import Channel
from dialog_module.recognizers.result import Result, label, utterances


class _Results(Struct):
    channels: list[Channel]


class _Response(Struct):
    results: _Results


def _dialogue(response: _Response) -> Dialogue:
    pieces = []
    for number, heard in enumerate(response.results.channels):
        channel = number if len(response.results.channels) > 1 else None
        timed = utterances(token.on(channel) for token in heard.best.words)
        pieces += timed or [Result(heard.best.transcript, speaker=label(None, channel))]
    return transcript("", in_time_order(piece for piece in pieces if piece.text))


FORMAT = Format(
    "Deepgram", JSON_SUFFIXES, lambda s: s.has("results", "channels"), lambda s: s.each(_Response, _dialogue)
)
