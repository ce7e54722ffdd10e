import csv
import json
import resource

import pytest
from openpyxl import load_workbook

from dialog_module.annotation.drafts import Draft, least_certain
from dialog_module.cli.main import main
from dialog_module.corpus.reading import read_corpus
from dialog_module.protocol.events import Act, FlowStatus, Reading, Source


@pytest.fixture
def annotate(tmp_path):
    """Annotate these JSON lines into sheet.csv, and give its rows."""

    def run(records, *flags):
        source, sheet = tmp_path / "in.jsonl", tmp_path / "sheet.csv"
        source.write_text("".join(json.dumps(record) + "\n" for record in records))
        assert main(["annotate", str(source), "--model", "scheduling", "--output", str(sheet), *flags]) == 0
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return run


def test_no_cell_is_a_formula_and_the_text_comes_back(annotate, tmp_path):
    texts = ["=1+1", "+49 30 1", "-uh", "@A1", "\t=1", "'=1", "'cause", 'a "b", c;d', "two\nlines", "10:30", "東京 ß"]
    rows = annotate({"dialogue": "=d", "speaker": "@a", "text": text} for text in texts)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@", "\t"))]
    [dialogue] = read_corpus(tmp_path / "sheet.csv")
    assert (dialogue.name, [(u.speaker, u.text) for u in dialogue.units]) == ("=d", [("@a", text) for text in texts])


def test_guesses_are_read_back_as_labels_with_spans_and_the_date(annotate, tmp_path):
    annotate([{"text": "how about tuesday"}], "--date", "2027-01-04")
    [dialogue] = read_corpus(tmp_path / "sheet.csv")
    [unit] = dialogue.units
    assert (unit.act, [(a.name, a.span) for a in unit.arguments]) == ("suggestion", [("date", (10, 17))])
    assert str(dialogue.date) == "2027-01-04"


@pytest.mark.parametrize("act", ["my-own", "reject"])
def test_a_persons_labels_are_kept_and_never_marked(annotate, act):
    given = {"text": "good morning", "act": act, "arguments": "time=morning"}
    rows = annotate([given, {"text": "goodbye"}, {"text": "goodbye"}], "--check", "1", "--only-marked")
    assert [rows[0][name] for name in ("act", "arguments", "check", "confidence")] == [act, "time=morning", "", ""]
    assert sorted((row["act"], row["check"]) for row in rows[1:]) == [("", ""), ("bye", "?")]


def test_an_existing_sheet_is_never_written_over(tmp_path, capsys):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("text,act\nhello,mine\n")
    assert main(["annotate", str(sheet), "--model", "scheduling", "--output", str(sheet)]) == 1
    assert "may hold corrections" in capsys.readouterr().err
    assert sheet.read_text() == "text,act\nhello,mine\n"


def test_a_revised_unit_appears_once_and_a_reused_session_is_another_dialogue(annotate):
    speech = {"session": "s", "speaker": "a", "segmented": True, "id": 1}
    messages = [speech | {"text": "yellow"}, speech | {"text": "hello"}, {"session": "s", "type": "close"}]
    rows = annotate([*messages, speech | {"text": "bye"}])
    assert [(row["dialogue"], row["text"]) for row in rows] == [("s", "hello"), ("s~2", "bye")]


def test_marks_go_to_the_closest_calls_and_repeated_words_come_last():
    guesses = [("um", [0.5, 0.5]), ("Um.", [0.5, 0.4]), ("x", [0.4, 0.1]), ("y", [0.6, 0.4]), ("z", [1.0, 0.0])]
    units = []
    for number, (text, shares) in enumerate([*guesses, ("given", [1.0])]):
        readings = [Reading(act, "", p) for act, p in zip("ab", shares, strict=False)]
        source, flow = Source((0, 0), True), FlowStatus("", "ok")
        units.append(Act("d", number, "", text, "a", "", shares[0], False, source, readings, (), flow))
    marked = [sorted(number for _, number in least_certain([Draft("d", units)], count)) for count in (1, 2, 4, 9)]
    assert marked == [[0], [0, 3], [0, 2, 3, 4], [0, 1, 2, 3, 4]]


def test_a_workbook_holds_only_text_and_comes_back(tmp_path):
    texts = [
        "=1+1",
        "+49 30 1",
        "\t=1",
        "'=1",
        "007",
        "10:30",
        "TRUE",
        "a\x07b",
        "two\nlines",
        "<r>x</r>",
        "#N/A",
        "東京",
    ]
    (tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"speaker": "@a", "text": t, "start": 1.5}) + "\n" for t in texts)
    )
    sheet = tmp_path / "sheet.xlsx"
    assert main(["annotate", str(tmp_path / "in.jsonl"), "--model", "scheduling", "--output", str(sheet)]) == 0
    assert {cell.data_type for row in load_workbook(sheet).active["D:F"] for cell in row} == {"s"}
    [dialogue] = read_corpus(sheet)
    assert [(unit.speaker, unit.text, unit.start) for unit in dialogue.units] == [("@a", text, 1.5) for text in texts]


def test_rasas_examples_come_back_with_their_intents_and_entities(tmp_path):
    (tmp_path / "in.yml").write_text(
        'nlu:\n- intent: no\n  examples: |\n    - not to [Köln]{"entity": "city", "role": "to"}: # on [Monday](date)\n'
    )
    assert (
        main(["annotate", str(tmp_path / "in.yml"), "--model", "scheduling", "--output", str(tmp_path / "out.yml")])
        == 0
    )
    assert list(read_corpus(tmp_path / "out.yml")) == list(read_corpus(tmp_path / "in.yml"))


def test_a_sheet_that_cannot_be_written_whole_is_not_left_behind(command, tmp_path):
    (tmp_path / "call.txt").write_text("a: hello\nb: goodbye\n" * 20)
    done = command(
        *("annotate", "call.txt", "--model", "scheduling", "--output", "sheet.csv"),
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert (done.returncode, done.stderr) == (1, "dialog-module: sheet.csv: File too large\n")
    assert [path.name for path in tmp_path.iterdir()] == ["call.txt"]


@pytest.mark.parametrize("name", ["again.csv", "again.xlsx", "again.yml"])
def test_a_normal_value_stays_if_a_person_wrote_it_and_none_is_added(tmp_path, name):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(
        "text,act,arguments\nTylenol on March 3rd 2027,inform,drug=Tylenol -> paracetamol; date=March 3rd 2027\n"
    )
    assert main(["annotate", str(sheet), "--output", str(tmp_path / name)]) == 0
    [dialogue] = read_corpus(tmp_path / name)
    assert [argument.normal for argument in dialogue.units[0].arguments] == ["paracetamol", None]


def test_an_intent_whose_examples_are_misspelt_is_reported(tmp_path, caplog):
    source = tmp_path / "nlu.yml"
    source.write_text("nlu:\n- intent: greet\n  examples: |\n    - hi\n- intent: bye\n  example: |\n    - bye\n")
    assert main(["annotate", str(source), "--output", str(tmp_path / "sheet.csv")]) == 0
    assert "left out: the intent 'bye'" in caplog.text
