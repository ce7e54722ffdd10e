"""Whole streams of each live dialect, through the engine."""

import json

import msgpack
import pytest

from dialog_module.annotation.drafts import drafts_of
from dialog_module.engine.engine import Engine
from dialog_module.protocol.events import Error, Partial
from dialog_module.recognizers.dialects import Translator
from dialog_module.recognizers.intake import Intake


@pytest.fixture
def play(scheduling):
    """Each speaker and text that a subscriber ends with, and the texts of the partials."""

    def run(payloads, encode=lambda payload: json.dumps(payload).encode()):
        engine, intake = Engine({"scheduling": scheduling}), Intake(Translator())
        events = engine.process([m for payload in payloads for m in intake.read(b"asr/s", encode(payload))])
        events += engine.finish()
        assert not [event for event in events if isinstance(event, Error)]
        units = [(unit.speaker, unit.text) for draft in drafts_of(events) for unit in draft.units]
        return units, [event.text for event in events if isinstance(event, Partial)]

    return run


def turn(order, text, start, final=True, **fields):
    words = [
        {"text": word, "start": start + 300 * n, "end": start + 300 * n + 250} for n, word in enumerate(text.split())
    ]
    return {
        "type": "Turn",
        "turn_order": order,
        "end_of_turn": final,
        "transcript": text * final,
        "words": words,
        **fields,
    }


def test_assemblyais_formatted_turn_revises_and_a_new_connection_counts_anew(play):
    stream = [{"type": "Begin", "id": "1"}, turn(0, "twenty", 0, False), turn(0, "twenty five", 0), turn(0, "25.", 0)]
    stream += [turn(1, "hello", 4000, False), {"type": "Termination"}, {"type": "Begin", "id": "2"}]
    stream += [turn(0, "good", 80, False), turn(0, "goodbye", 80, speaker_label="B"), {"type": "Heartbeat"}]
    assert play(stream) == ([("", "25."), ("", "hello"), ("B", "goodbye")], ["twenty", "hello", "good"])


def test_only_the_end_of_a_flux_turn_is_final(play):
    def info(event, text, index=0):
        times = {"audio_window_start": 2.0 * index, "audio_window_end": 2.0 * index + 2}
        return {"type": "TurnInfo", "event": event, "turn_index": index, "transcript": text, **times}

    stream = [
        {"type": "Connected"},
        info("Update", ""),
        info("EagerEndOfTurn", "good"),
        info("TurnResumed", "good day"),
    ]
    stream += [info("EndOfTurn", "good day"), {"type": "ConfigureFailure"}, info("EndOfTurn", "good day", 1)]
    assert play(stream) == ([("", "good day")] * 2, ["good", "good day"])


def test_openais_deltas_add_up_and_its_own_speech_is_the_assistants(play):
    heard = "conversation.item.input_audio_transcription"
    stream = [{"type": "session.created", "session": {"id": "x"}}, {"type": "input_audio_buffer.committed"}]
    stream += [{"type": f"{heard}.delta", "item_id": "1", "delta": delta} for delta in ("Good", " da", "y")]
    stream += [{"type": f"{heard}.completed", "item_id": "1", "transcript": "Good day.\n"}]
    stream += [{"type": "response.output_audio_transcript.done", "item_id": "2", "transcript": "Hello."}]
    assert play(stream) == ([("", "Good day."), ("assistant", "Hello.")], ["Good", "Good da", "Good day"])


def test_sherpas_partials_are_partials_even_in_msgpack_with_our_names(play):
    result = {"session": "s", "speaker": "a", "segment": 0, "start_time": 1.0, "timestamps": [0.2, 0.6], "words": []}
    stream = [result | {"text": " GOOD", "is_final": False}, result | {"text": " GOOD DAY", "is_final": True}]
    assert play(stream, msgpack.packb) == ([("a", "GOOD DAY")], ["GOOD"])
    assert play([{"text": "GOOD", "segment": 0}, {"text": "GOOD DAY", "segment": 0}])[0] == [("", "GOOD DAY")]


def test_whisperlives_repeated_segments_count_once(play):
    said = [{"start": f"{n}.000", "end": f"{n}.900", "text": " yes", "completed": True} for n in range(12)]
    stream = [{"uid": "u", "message": "SERVER_READY"}, {"uid": "u", "language": "en", "language_prob": 0.9}]
    stream += [{"uid": "u", "segments": [*said[max(0, n - 10) : n], said[n] | {"completed": False}]} for n in range(12)]
    assert play(stream)[0] == [("", "yes")] * 12


def test_whisper_on_one_piece_after_another_loses_nothing_and_on_a_growing_one_doubles_nothing(play):
    def piece(text, end=2.0):
        return {"segments": [{"start": 0.0, "end": end, "text": f" {text}"}]}

    pieces = ["yes", "yes", "how about monday", "how about friday"]
    assert [text for _, text in play(map(piece, pieces))[0]] == pieces
    assert play([piece("how about next"), piece("how about next monday", 3.0)])[0] == [("", "how about next monday")]


def test_vosks_unknown_word_is_left_out_of_a_bare_final(play):
    assert play([{"text": "good [unk] day"}, {"text": "[unk]"}])[0] == [("", "good day")]


@pytest.mark.parametrize(
    ("third", "expected"),
    [("big", [("0", "we need big rooms")]), ("Right.", [("0", "we need"), ("1", "Right."), ("0", "rooms")])],
)
def test_a_lone_word_with_another_label_cuts_a_sentence_only_if_it_is_one_itself(third, expected):
    words = ["we", "need", third, "rooms"]
    items = [{"Content": word, "Speaker": str(int(word == third))} for word in words]
    event = {"Transcript": {"Results": [{"Alternatives": [{"Transcript": " ".join(words), "Items": items}]}]}}
    assert [(s.speaker, s.text) for s in Translator().translate(b"asr/s", json.dumps(event).encode())] == expected


def test_a_vendors_error_is_passed_on_in_its_own_words():
    [refused] = Intake(Translator()).read(b"asr/s", b'{"type": "Error", "description": "no audio"}')
    assert "the recognizer reports an error: 'no audio'" in refused.cause
