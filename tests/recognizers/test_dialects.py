import json
from pathlib import Path

import msgpack
import pytest

from dialog_module.errors import ProtocolError
from dialog_module.protocol.messages import Close, Speech
from dialog_module.recognizers.dialects import Translator

SAMPLES = Path(__file__).parent / "samples"


def translate(payload, topic=b"asr/s", **defaults):
    return Translator(**defaults).translate(topic, json.dumps(payload).encode())


def sample(name):
    return json.loads((SAMPLES / f"{name}.json").read_bytes())


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.stem)
def test_every_dialect_gives_the_same_speech_as_json_or_msgpack_named_or_not(path):
    dialect = path.stem.removesuffix("-n-best").removesuffix("-transformers")
    for translator in (Translator(), Translator(dialect)):
        for body in (path.read_bytes(), msgpack.packb(sample(path.stem))):
            [speech] = translator.translate(b"asr/call%2F7/agent", body)
            assert (speech.session, speech.speaker, speech.text) == ("call/7", "agent", "good day")
            assert (speech.final, speech.segmented, speech.start, speech.end) == (True, False, 0.5, 1.5)


def test_the_message_names_session_and_speaker_before_the_topic_and_the_topic_before_the_defaults():
    defaults = {"session": "flag", "speaker": "flag"}
    assert translate({"text": "a"}, b"asr", **defaults) == [Speech("flag", "flag", "a")]
    assert translate({"text": "a"}, b"asr/topic", **defaults) == [Speech("topic", "flag", "a")]
    assert translate({"partial": "a", "session": 1, "speaker": 0}, b"asr/t/t") == [Speech("1", "0", "a", final=False)]


def test_our_own_messages_pass_whatever_the_dialect():
    assert translate({"type": "close"}, dialect="deepgram") == [Close("s")]


def test_vosks_raw_scores_become_probabilities():
    [speech] = translate(sample("vosk-n-best"))  # the scores differ by ln 3
    assert [(a.text, round(a.p, 6)) for a in speech.alternatives] == [("good day", 0.75), ("good they", 0.25)]


def test_vosks_empty_partial_says_nothing_and_its_empty_final_is_passed_on():
    assert translate({"partial": ""}) == []
    assert translate({"text": ""}, dialect="vosk") == [Speech("s", "", "")]


def test_whispers_segment_ids_are_not_taken_for_revisions():
    assert translate(sample("faster-whisper"))[0].id is None


def test_whispers_single_words_are_joined_up_to_the_end_of_a_sentence():
    said = ["Ask", "Dr.", "Li.", "Why?", "So"]
    chunks = [{"text": f" {word}", "timestamp": [at, at + 1]} for at, word in enumerate(said)]
    found = [(speech.text, speech.start) for speech in translate({"chunks": chunks})]
    assert found == [("Ask Dr. Li.", 0), ("Why?", 3), ("So", 4)]


def test_aws_splits_a_final_where_the_speaker_changes_and_keeps_the_id_of_its_partials():
    event = sample("aws")
    [result] = event["Transcript"]["Results"]
    items = result["Alternatives"][0]["Items"]
    items[0]["Speaker"], items[1]["Speaker"] = "0", "1"
    items.append({"Content": ".", "Type": "punctuation"})
    assert [(s.id, s.speaker, s.text) for s in translate(event)] == [("r1", "0", "good"), ("r1/1", "1", "day.")]
    result["IsPartial"] = True
    assert [(s.id, s.final) for s in translate({"TranscriptEvent": event})] == [("r1", False)]


def test_psi_carries_a_string_a_result_or_another_message():
    time = "1970-01-01T00:01:00.5000000Z"
    assert translate({"originatingTime": time, "message": "hi"}) == [Speech("s", "", "hi", end=60.5)]
    partial = {"Text": "hi", "IsFinal": False, "Duration": "00:00:01.5000000"}
    assert translate({"originatingTime": time, "message": partial}) == [
        Speech("s", "", "hi", False, start=59, end=60.5)
    ]
    assert translate({"originatingTime": time, "message": {"session": "t", "text": "hi"}}) == [Speech("t", "", "hi")]


@pytest.mark.parametrize(
    ("topic", "body", "cause"),
    [
        (b"asr", b'{"text": "a"}', "no `session`"),
        (b"asr/s", b"hello", "not a map"),
        (b"asr/s", b'{"a": ' + b"[" * 100_000, "nested too deeply"),
        (b"asr/s", b" " * 2**20 + b"{}", "larger than"),
        (b"asr/s", b'{"segments": [{"start": 1}]}', "Whisper.*`text`"),
        (b"asr/s", b'{"segments": [{"text": "a", "start": 1e300}]}', "start"),
        (b"asr/s", b'{"weather": "fine"}', "needs `text`"),
        (b"asr/s", b'{"text": "a", "id": 100000000000000000000000}', "id"),
        (b"asr/s", b'{"text": "", "arguments": [{"name": "", "value": "", "span": [0, %d]}]}' % 2**64, "span"),
    ],
    ids=range(9),
)
def test_a_bad_message_is_refused_with_its_cause(topic, body, cause):
    with pytest.raises(ProtocolError, match=cause):
        Translator().translate(topic, body)
