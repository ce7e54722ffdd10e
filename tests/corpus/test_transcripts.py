import json
from pathlib import Path

import pytest

from dialog_module.corpus.reading import read_corpus
from dialog_module.errors import InputError
from dialog_module.protocol.messages import Word

SAMPLES = Path(__file__).parent / "samples"


def said(dialogue):
    assert not dialogue.segmented
    return [(unit.speaker, unit.text, unit.start, unit.end) for unit in dialogue.units]


@pytest.mark.parametrize("name", ["call.vtt", "call.srt"])
def test_cues_give_speakers_text_and_times(read, name):
    expected = [("Anna", "Grüß Gott and hello", 1, 2.5), ("Bob", "Bye", 3, 4)]
    content = (SAMPLES / name).read_text("utf-8")
    assert said(*read(name, content)) == expected
    assert said(*read("saved.txt", "\ufeff" + content.replace("\n", "\r\n"))) == expected


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ("<v.loud Al Li>a &lt;b&gt;</v> <v Bo>c", [("Al Li", "a <b>"), ("Bo", "c")]),
        ("a<c.x>b</c><00:00:01.500>c<i", [("", "abc")]),
        ("<ruby>東<rt>ひがし</rt></ruby>へ", [("", "東へ")]),
        ("- Yes?\n- No.", [("", "Yes?"), ("", "No.")]),
        ("[SPEAKER_00]: at 4:30", [("SPEAKER_00", "at 4:30")]),
        (" \nlate start", [("", "late start")]),
    ],
)
def test_webvtt_markup_is_not_speech(read, payload, expected):
    content = f"WEBVTT\n\nSTYLE\n::cue {{ color: red }}\n\nintro\n00:01.000 --> 00:02.000 align:start\n{payload}\n"
    assert [found[:2] for found in said(*read("a.vtt", content))] == expected


def test_srt_keeps_a_less_than_sign_and_orders_cues_by_time(read):
    content = "1\n01:00:00,500 --> 01:00:01,000\n{\\an8}<i>a</i> < b\n2\n00:00:01,000 --> 00:00:02,000\nfirst\n"
    assert said(*read("a.srt", content)) == [("", "first", 1, 2), ("", "a < b", 3600.5, 3601)]


def test_ctm_words_join_between_pauses_and_the_first_alternative_counts():
    first, second = read_corpus(SAMPLES / "call.ctm")
    assert said(first) == [("A", "good day", 0.5, 1), ("B", "hello", 2, 2.5), ("A", "bye", 4, 4.5)]
    assert (first.units[0].words[1], second.name) == (Word("day", 0.75, 1, 0.9), "q")


def test_stm_leaves_out_scoring_marks():
    assert said(*read_corpus(SAMPLES / "call.stm")) == [("bob", "hello", 1, 2.5), ("anna", "uh good day", 3, 4)]


def test_whisper_json_gives_segments_with_their_words():
    [dialogue] = read_corpus(SAMPLES / "whisper.json")
    assert said(dialogue) == [("", "Grüß Gott.", 0.5, 1.5), ("", "Bye", 2, 3)]
    assert dialogue.units[0].words == (Word("Grüß", 0.5, 1, 0.5),)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps({"text": " good day", "chunks": [{"text": " good day", "timestamp": [0.5, 1.5]}]})),
        ("a.json", json.dumps({"transcription": [{"text": " good day", "offsets": {"from": 500, "to": 1500}}]})),
        ("a.json", json.dumps([{"start": 0.5, "end": 1.5, "text": " good day"}])),
        ("a.tsv", "start\tend\ttext\n500\t1500\tgood day\n"),
        ("a.txt", "[00:00.500 --> 00:01.500]  good day\n"),
    ],
)
def test_whispers_other_outputs_read_alike(read, name, content):
    assert said(*read(name, content)) == [("", "good day", 0.5, 1.5)]


def test_a_typed_transcript_has_titles_times_and_wrapped_lines(read):
    content = (
        "A call\n\n[00:05] Dr. Weiß: Shall we say\n  at 4:30, see\nhttps://x.example\nSpeaker 2 (1:00): Yes: fine\n"
    )
    content += "\x1b[32m客：はい\x1b[0m\n"
    assert said(*read("a.txt", content)) == [
        ("Dr. Weiß", "Shall we say at 4:30, see https://x.example", 5, None),
        ("Speaker 2", "Yes: fine", 60, None),
        ("客", "はい", None, None),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", "1\n00:00:01,000 -> 00:00:02,000\nhi\n", "line 2: expected a cue's times"),
        ("a.ctm", "r A 1 1 hi\nr A 2 ho\n", "line 2: expected the columns"),
        ("a.ctm", "r A * * <ALT>\nr A 2 1 ho\n", "line 2: an alternation"),
        ("a.stm", "r A al 1 2 { a / b\n", "line 1: an alternation"),
    ],
)
def test_a_broken_transcript_is_refused_at_its_line(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        read(name, content)


def srt(*payloads, seconds=2):
    cues = (
        f"{n + 1}\n00:00:{n * seconds:02},000 --> 00:00:{n * seconds + 2:02},000\n{p}\n\n"
        for n, p in enumerate(payloads)
    )
    return "".join(cues)


def spoken(dialogue):
    return [f"{unit.speaker}={unit.text}" if unit.speaker else unit.text for unit in dialogue.units]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (srt("A: We fly to", "Boston. Is it far?", "B: No."), ["A=We fly to Boston.", "A=Is it far?", "B=No."]),
        (
            srt("We need...", "...a room.", "- Which one", "- The big one."),
            ["We need... ...a room.", "Which one", "The big one."],
        ),
        (srt("We fly to", "Boston.", seconds=20), ["We fly to", "Boston."]),
        (srt("is it free", "please book it"), ["is it free", "please book it"]),
        (srt("Listen: It is small.", "Is it free?", "Yes."), ["Listen: It is small.", "Is it free?", "Yes."]),
        (
            srt("A: Hi.", "B: Hi.", "Listen: it is small.", "A: Oh."),
            ["A=Hi.", "B=Hi.", "B=Listen: it is small.", "A=Oh."],
        ),
        (srt("A: Hi.", "A: Well?", "Who, me?", "B: No."), ["A=Hi.", "A=Well?", "Who, me?", "B=No."]),
        (srt(">> A: Hi. >> B: Hello.", "[door slams]", "♪ (music) ♪"), ["A=Hi.", "B=Hello."]),
        (srt("(speaker 0) Hi.", "(speaker ?) Hm.", "(speaker 1) Bye."), ["0=Hi.", "Hm.", "1=Bye."]),
        (srt("(speaker\xa00)\xa0Hi.", "(speaker 1) Bye."), ["0=Hi.", "1=Bye."]),
        (
            srt("<u>No</u> way.", "No way.", "No <u>way.</u>", "<u>No</u> way.", "No <u>way.</u>"),
            ["No way.", "No way."],
        ),
        (srt("one", "one\ntwo", "one\ntwo\nthree", "two\nthree\nthree"), ["one two three three"]),
        (srt("Yes.", "Yes.", "Yes.", seconds=0), ["Yes.", "Yes.", "Yes."]),
    ],
)
def test_cues_become_sentences_under_their_speakers(read, content, expected):
    assert spoken(*read("a.srt", content)) == expected


@pytest.mark.parametrize("blank", [" ", ""])
def test_youtubes_rolling_captions_count_once(read, blank):
    cues = [
        ("00.000", "02.000", f"{blank}\nis<00:00:00.400><c> it</c>"),
        ("02.000", "02.010", f"is it\n{blank}"),
        ("02.010", "04.000", "is it\nis<00:00:02.400><c> it</c>"),
        ("04.000", "04.010", f"is it\n{blank}"),
    ]
    content = "WEBVTT\nKind: captions\n\n" + "".join(f"00:{a} --> 00:{b} align:start\n{p}\n\n" for a, b, p in cues)
    assert said(*read("a.vtt", content)) == [("", "is it", 0, 2), ("", "is it", 2.01, 4)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("A talk\n0:00\nis it free\n0:04\nyes it is\n", ["is it free", "yes it is"]),
        ("[by:whisper.cpp]\n[00:00.00] Hi.\n[00:02.00](speaker 1) Bye.\n", ["Hi.", "1=Bye."]),
        (srt("(speaker\xa00)\xa0Hi.", "(speaker 1) Bye."), ["0=Hi.", "1=Bye."]),
        (
            "whisper_init: loading\nmain: processing\n\n[00:00.000 --> 00:02.000]  Hi.\nwhisper_print_timings: 1 ms",
            ["Hi."],
        ),
        (
            "Hello there.\n[SPEAKER_00]: Hi.\n[SPEAKER_01]: Bye.\n",
            ["Hello there.", "SPEAKER_00=Hi.", "SPEAKER_01=Bye."],
        ),
        ("Host  0:01\nHi.\n\n0:04\nWho?\n\nHost  0:07\n4:30\n", ["Host=Hi.", "Who?", "Host=4:30"]),
        (
            "Host 0:01\nTomorrow 4:30\nGuest 0:04\nNo.\nHost 0:07\nWhy?\n",
            ["Host=Tomorrow 4:30", "Guest=No.", "Host=Why?"],
        ),
        ("Host [0:01] Hi.\nGuest [0:04] Bye.\n", ["Host=Hi.", "Guest=Bye."]),
        ("Host   0:01Hi.\nGuest   0:04Bye.\n", ["Host=Hi.", "Guest=Bye."]),
        ("Host\n00:01\nHi.\nGuest\n00:04\nBye.\n", ["Host=Hi.", "Guest=Bye."]),
        ("Host\nHi.\n\nGuest\nBye.\n\nHost\nWait.\n", ["Host=Hi.", "Guest=Bye.", "Host=Wait."]),
        (
            "See you at 4:30\nRemember: the room\n4:30 is fine\n",
            ["See you at 4:30", "Remember: the room", "4:30 is fine"],
        ),
        ("A: When?\nB:\n4:30\nA: Fine :)\n", ["A=When?", "B=4:30", "A=Fine :)"]),
    ],
)
def test_a_text_files_layout_is_found_from_all_of_it(read, content, expected):
    assert spoken(*read("a.txt", content)) == expected


def test_a_turn_that_is_too_long_for_a_message_is_cut_between_sentences(read):
    [dialogue] = read("a.txt", "A: " + "Well, fine. " * 4000)
    assert (len(dialogue.units), " ".join(u.text for u in dialogue.units)) == (3, ("Well, fine. " * 4000).strip())


def test_whisper_cpps_table_is_in_milliseconds_and_its_split_tokens_do_no_harm(read):
    assert said(*read("a.csv", 'start,end,speaker,text\n0,2000,1," Is it free? Fine."\n')) == [
        ("1", "Is it free?", 0, 2),
        ("1", "Fine.", 0, 2),
    ]
    assert read("a.csv", "start,end,text\n1,3,hello\n")[0].units[0].end == 3
    output = '{"transcription": [{"text": "好的", "tokens": [{"text": "?"}]}]}'.encode().replace(b"?", b"\xe5")
    assert spoken(*read("a.json", output)) == ["好的"]
    with pytest.raises(InputError, match="cut inside a character"):
        read("a.json", output.replace("好".encode(), b"\xe5"))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.txt", '<?xml version="1.0"?>\n<Trans><Turn>hi</Turn></Trans>', "XML"),
        ("a.txt", "<!DOCTYPE html><p>hi</p>", "HTML"),
        ("a.xml", '<tt xmlns="x"><p>hi</p></tt>', "TTML"),
        ("a.txt", "version: 2\nstories:\n- story: one\n", "YAML"),
        ("a.md", "# Notes\n\nSome prose.\n", "Markdown"),
        ("a.txt", "{\\rtf1 hi}", "RTF"),
        ("a.txt", "[Script Info]\nTitle: x\n", "SubStation"),
        ("a.csv", b"RIFF\xff\0\0\0WAVEfmt ", "audio"),
        ("a", b"%PDF-1.4\n\xe2\xe3", "PDF"),
        ("a.xls", b"\xd0\xcf\x11\xe0\0", "workbook"),
        ("a.bin", b"\1\0\2\xff", "not text"),
        ("a.json", '{"monologues": [{"elements": []}]}', "JSON in no layout"),
        ("a.jsonl", '{"text": ""}\n{"partial": "hi"}\n', "log of Vosk"),
        ("000001.log", b"dialog-module journal 1\n\0\xff", "journal"),
    ],
)
def test_another_kind_of_file_is_refused_by_its_name(read, name, content, kind):
    with pytest.raises(InputError, match=kind) as refusal:
        read(name, content)
    assert "--" not in str(refusal.value).partition(f"{name}: ")[2]
