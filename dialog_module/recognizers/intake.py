"""Reads one incoming body, from a socket or a file, as messages. What cannot be read becomes a `Refused`."""

import contextlib
from collections.abc import Sequence

import msgspec

from dialog_module.errors import ProtocolError
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Id, Message, Name, Number, Refused, Speech
from dialog_module.protocol.wire import UNREADABLE, decode_speech
from dialog_module.recognizers.dialects import Translator

_OUR_FIELDS = {"type", *Speech.__struct_fields__}
_fields_of = msgspec.msgpack.Decoder(dict[str, msgspec.Raw]).decode
_NAMING = {"session": Name, "id": Id, "seq": Number, "sender": Name, "oldest": Number}


class Intake:
    def __init__(self, translator: Translator) -> None:
        self._translator = translator

    def read(self, topic: bytes, body: bytes) -> Sequence[Message]:
        if len(body) > limits.MESSAGE_BYTES:
            return [refusal(body, f"the message has {len(body)} bytes; the limit is {limits.MESSAGE_BYTES}")]
        try:
            speech = decode_speech(body)
            plain = speech.text is not None and speech.id is None and b"is_final" not in body
            worded = speech.text is not None or (speech.words and not speech.alternatives)
            if speech.speaker and (plain or (worded and _only_our_fields(body))):
                return (speech,)
        except UNREADABLE:
            pass  # not plain speech of our own: the translator reads the rest, and names the cause
        try:
            return self._translator.translate(topic, body)
        except ProtocolError as error:
            return [refusal(body, str(error))]
        except RecursionError:  # from showing a value that could only just be read
            return [refusal(body, "the message is nested too deeply")]


def _only_our_fields(body: bytes) -> bool:
    """A recognizer's own `id` need not mean a revision, as ours does, and its `text` need not be final."""
    return _fields_of(body).keys() <= _OUR_FIELDS


def refusal(body: bytes, cause: str) -> Refused:
    """Keep whichever of the message's names and numbers can be read, so that its sender can tell which it was."""
    codec = msgspec.json if body.startswith(b"{") else msgspec.msgpack
    try:
        fields = codec.decode(body, type=dict[str, msgspec.Raw])
    except UNREADABLE:
        return Refused("", cause)
    known: dict[str, object] = {"session": "", "cause": cause}
    for name, kind in _NAMING.items():
        with contextlib.suppress(*UNREADABLE):
            known[name] = codec.decode(fields.get(name, b""), type=kind)
    return msgspec.convert(known, Refused)
