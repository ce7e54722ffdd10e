import json
from types import SimpleNamespace

from dialog_module.engine.chunks import join
from dialog_module.engine.engine import Engine
from dialog_module.protocol.events import Act, Retract
from dialog_module.recognizers.dialects import Translator

UTTERANCE_END = {"type": "UtteranceEnd", "channel": [0, 1], "last_word_end": 2}


def chunk(start, text, duration=None, **fields):
    """Each word takes a second."""
    words = [{"word": word, "start": at, "end": at + 1} for at, word in enumerate(text.split(), start)]
    channel = {"alternatives": [{"transcript": text, "words": words}]}
    timing = {"start": start, "duration": duration or len(words)}
    return {"type": "Results", "channel_index": [0, 1], "is_final": True, "channel": channel, **timing, **fields}


def chunks(*payloads):
    translator = Translator(session="s")
    return [message for payload in payloads for message in translator.translate(b"asr", json.dumps(payload).encode())]


def speech(*payloads):
    session = SimpleNamespace(id="s", utterances={})
    return [joined for message in chunks(*payloads) for joined in join(session, message, message.chunk)]


def heard(*payloads):
    return [(message.text, message.final) for message in speech(*payloads)]


def test_chunks_grow_into_one_utterance_under_one_id():
    stream = [chunk(0, "a", is_final=False), chunk(0, "a b"), chunk(2, "x", is_final=False)]
    stream += [chunk(2, "c", speech_final=True), UTTERANCE_END, chunk(3, "d", speech_final=True)]
    assert heard(*stream) == [("a", False), ("a b", False), ("a b x", False), ("a b c", True), ("d", True)]
    *first, second = [message.id for message in speech(*stream)]
    assert len(set(first)) == 1
    assert second not in first


def test_an_utterance_without_speech_final_ends_at_utterance_end_or_a_pause():
    assert heard(chunk(0, "a b"), UTTERANCE_END)[1:] == [("a b", True)]
    assert heard(chunk(0, "a b"), chunk(2, "", duration=1, speech_final=True))[1:] == [("a b", True)]
    assert heard(chunk(0, "a b"), chunk(9, "c"))[1:] == [("a b", True), ("c", False)]
    assert heard(chunk(0, "a b"), chunk(2, "", duration=3))[1] == ("a b", True)


def test_overlapping_and_repeated_chunks_count_once():
    last = chunk(1, "b c", speech_final=True)
    *_, final, again = speech(chunk(0, "a b"), chunk(0, "a b"), last, last)
    assert (final.text, final.final, again) == ("a b c", True, final)


def test_channels_are_speakers_and_do_not_mix():
    stream = [chunk(0, "a", channel_index=[0, 2]), chunk(0, "x", channel_index=[1, 2])]
    messages = speech(*stream, chunk(1, "b", channel_index=[0, 2]))
    assert [(message.speaker, message.text) for message in messages] == [("ch_0", "a"), ("ch_1", "x"), ("ch_0", "a b")]


def test_a_new_connection_does_not_continue_the_old_one():
    messages = speech(chunk(0, "a", metadata={"request_id": "1"}), chunk(1, "b", metadata={"request_id": "2"}))
    assert [(m.text, m.final, m.restart) for m in messages[1:]] == [
        ("a", True, False),
        ("", True, True),
        ("b", False, False),
    ]


def test_a_chunk_over_the_same_audio_revises_the_one_before():
    again = chunk(0, "a c d", speech_final=True)
    again["start"] = again["channel"]["alternatives"][0]["words"][0]["start"] = 0.02
    first, second = speech(chunk(0, "a b"), again)
    assert (second.text, second.id) == ("a c d", first.id)


def test_an_utterance_end_about_earlier_speech_ends_nothing():
    for last_word_end in (-1, 2):
        stream = [chunk(3, "a"), UTTERANCE_END | {"last_word_end": last_word_end}, chunk(4, "b", speech_final=True)]
        assert heard(*stream) == [("a", False), ("a b", True)]


def test_voices_are_told_apart_by_channel_and_a_lone_word_at_a_chunks_edge_keeps_its_speaker():
    def voiced(start, text, voices, channel, **fields):
        payload = chunk(start, text, channel_index=[channel, 2], **fields)
        for word, voice in zip(payload["channel"]["alternatives"][0]["words"], voices, strict=True):
            word["speaker"] = voice
        return payload

    stream = [voiced(0, "a b", [0, 1], 0), voiced(2, "c d e", [0, 1, 1], 0, speech_final=True)]
    finals = [(m.speaker, m.text) for m in speech(*stream, voiced(0, "x", [0], 1, speech_final=True)) if m.final]
    assert finals == [("ch_0-0", "a b c"), ("ch_0-1", "d e"), ("ch_1-0", "x")]


def test_speech_that_never_pauses_is_cut_and_loses_nothing():
    finals = [
        text
        for text, final in heard(*(chunk(n, f"w{n}") for n in range(600)), UTTERANCE_END | {"last_word_end": 600})
        if final
    ]
    assert len(finals) > 1
    assert " ".join(finals).split() == [f"w{n}" for n in range(600)]


def test_messages_without_speech_give_nothing():
    assert (
        heard(
            {"type": "Metadata"}, {"type": "ConfigureSuccess"}, {"type": "SpeechStarted", "channel": [0]}, UTTERANCE_END
        )
        == []
    )


def test_the_engine_hears_each_word_once_even_if_the_end_never_comes(scheduling):
    engine = Engine({"scheduling": scheduling})
    stream = [chunk(0, "how", is_final=False), chunk(0, "how about"), chunk(1, "about monday", speech_final=True)]
    events = engine.process(chunks(*stream, chunk(4, "or"), chunk(5, "friday"))) + engine.finish()
    assert " ".join(event.text for event in events if isinstance(event, Act)) == "how about monday or friday"
    assert not any(isinstance(event, Retract) for event in events)
