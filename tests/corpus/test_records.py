import datetime
import gzip
import json
from pathlib import Path

import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.reading import read_corpus
from dialog_module.errors import InputError
from dialog_module.protocol.messages import Alternative, Argument, Parse

SAMPLES = Path(__file__).parent / "samples"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_every_field_of_a_unit_is_read_from_lines_an_array_or_gzip(read):
    record = {"dialogue": 7, "speaker": 1, "text": "Monday", "act": ["a", "b"], "concept": None, "start": 1, "x": 0}
    record |= {"arguments": "date=Monday", "alternatives": [{"text": "one day"}], "parses": [{"act": "a"}]}
    arguments = (Argument("date", "Monday", (0, 6)),)
    unit = Unit("1", "Monday", "a+b", "", arguments, (Alternative("one day"),), (Parse("a"),), start=1.0)
    expected = [Dialogue("7", [unit, unit])]
    assert read("a.jsonl", "\ufeff" + lines(record) + "\n" + lines(record)) == expected
    assert read("a.json", lines(record, record)) == expected
    assert read("a.json", json.dumps([record, record], indent=1)) == expected
    assert read("a.jsonl", json.dumps([record, record])) == expected
    assert read("a.jsonl.gz", gzip.compress(lines(record, record).encode())) == expected


def test_interleaved_dialogues_are_kept_apart(read):
    found = read("a.jsonl", lines(*({"Conversation_ID": text[0], "utterance": text} for text in ["a1", "b1", "a2"])))
    assert {d.name: [unit.text for unit in d.units] for d in found} == {"a": ["a1", "a2"], "b": ["b1"]}


def test_a_dialogue_is_handed_on_before_later_ones_are_built(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(lines({"dialogue": "a", "text": "hi"}, {"dialogue": "b", "text": []}))
    assert next(read_corpus(path)).name == "a"


def test_nan_as_python_writes_it_is_no_value(read):
    assert read("a.jsonl", lines({"text": 'a "NaN"', "act": float("nan")}))[0].units == [Unit("", 'a "NaN"')]


@pytest.mark.parametrize("name", ["x" * 300, ""])
def test_any_name_becomes_a_valid_session_id(read, name):
    [dialogue] = read("a.json", json.dumps({"dialogue_id": name, "turns": [{"speaker": "a", "utterance": "hi"}]}))
    assert 0 < len(dialogue.name) <= 256


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: "),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}\n]', "line 3: "),
        ("a.json", '[{"text": "a"}, {"said": "b"}]', "record 2: .*--column"),
        (
            "a.jsonl",
            lines({"text": "a", "arguments": [{"name": "n", "value": "a", "span": [0, 2]}]}),
            "line 1: the span",
        ),
        ("a.json", "[" * 100_000, "line 1: it is nested too deeply"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}')[:-9], "Compressed file ended"),
        ("a.jsonl.gz", gzip.compress(b"{" + b" " * 2**24, 1), "line 1: it is longer than"),
        ("a.xlsx", b"PK\3\4", "it is a damaged ZIP or Office file"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        read(name, content)


def test_sgd_is_read_in_the_terms_of_the_travel_model():
    arguments = (Argument("city", "Oslo", (5, 9)), Argument("date", "Monday", (14, 20), "2019-03-04"))
    units = [
        Unit("customer", "Book Oslo for Monday.", "inform+inform-intent", "hotel+location+temporal", arguments),
        Unit("agent", "Done.", "notify-success", "", ()),
    ]
    assert list(read_corpus(SAMPLES / "sgd.json")) == [Dialogue("15_00001", units, datetime.date(2019, 3, 1))]


def test_convlab_gives_intents_domains_and_values_of_the_chosen_split():
    arguments = (Argument("price_range", "cheap"), Argument("people", "2", (24, 25)))
    units = [Unit("user", "Thanks, a cheap one for 2.", "inform+thank", "hotel", arguments), Unit("system", "Hm.")]
    assert list(read_corpus(SAMPLES / "convlab.json", ReadOptions(split="train"))) == [Dialogue("c-train-0", units)]


def test_a_folder_is_read_in_natural_order_with_a_name_for_each_dialogue(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ["10.txt", "2.txt", "more/2.txt", "README.txt", ".hidden.txt", "audio.wav"]:
        (tmp_path / name).write_text("A|yes|aa\n")
    (tmp_path / "2.csv").write_text("text\nhello\n")
    (tmp_path / "empty.csv").touch()
    assert [dialogue.name for dialogue in read_corpus(tmp_path)] == ["2", "2~2", "10", "more/2"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        list(read_corpus(tmp_path / "gone.csv"))
