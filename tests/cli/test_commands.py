import json
import subprocess
import sys
from pathlib import Path

import pytest

from dialog_module import Client, events, read_corpus
from dialog_module.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as stop:
        main([name, "--help"])
    assert (stop.value.code, f"usage: dialog-module {name}" in capsys.readouterr().out) == (0, True)


def test_the_demo_shows_a_deviation_a_reset_and_an_agreement(command):
    done = command("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(part in done.stdout for part in ("DEVIATION", "RESET", "agreed: date=", "time=10:00"))


def test_run_node_is_the_run_command():
    done = subprocess.run([sys.executable, ROOT / "run_node.py", "--help"], capture_output=True, text=True, check=True)
    assert "usage: dialog-module run" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["replay", "missing.csv"], "missing.csv: no such file"),
        (["run", "--model", "nowhere"], "nowhere: neither a model's folder"),
        (["run", "--idle", "soon"], "--idle soon: Expected `float`"),
        (["run", "--config", "typo.toml"], "typo.toml"),
        (["run", "--input", "5580"], "an endpoint looks like"),
        (["train", "--output", "model"], "nothing to learn from"),
        (["train", "--output", "typo.toml/model"], "needs a folder"),
        (["evaluate", "typo.toml", "--html", "typo.toml"], "ends in .html"),
        (["replay", "typo.toml"], "it is a file of settings"),
        (["train", "journal", "--output", "model"], "journal: it is a journal"),
        (["evaluate", "journal"], "dialog-module annotate journal"),
        (["replay", "open.jsonl"], "open.jsonl: session 's': no model 'nowhere'"),
        (["journal", "export", ".", "--session", "s"], "not a journal"),
    ],
)
def test_bad_input_gives_one_line_and_a_failure(command, tmp_path, free_endpoint, arguments, cause):
    (tmp_path / "typo.toml").write_text("idel = 3")
    (tmp_path / "journal").mkdir()
    (tmp_path / "journal" / "000001.log").write_text("dialog-module journal 1\n")
    (tmp_path / "open.jsonl").write_text('{"type": "open", "session": "s", "model": "nowhere"}')
    done = command(*arguments, *(["--output", free_endpoint()] * (arguments[0] == "run")), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True), done.stderr


def test_send_takes_typed_lines_and_a_recognizers_output_and_status_shows_them(start_node, command):
    node = start_node("--model", "scheduling")
    lines = 'a: hello\n{\n  "partial" : "good"\n}\n{\n  "text" : "goodbye"\n}\n'
    ends = ("--input", node.input, "--output", node.output)
    done = command("send", *ends, "--session", "s", "--speaker", "b", "--json", input=lines)
    heard = [(e["type"], e["speaker"], e["text"]) for e in map(json.loads, done.stdout.splitlines()) if "text" in e]
    assert heard == [("act", "a", "hello"), ("partial", "b", "good"), ("act", "b", "goodbye")]
    assert "s: 2 units, in state closed" in command("status", "--input", node.input, "--session", "s").stdout
    prompt = command("status", "--input", node.input, "--session", "s", "--prompt").stdout
    assert "Stage: phase closing, state closed\nLast unit: bye (from b)\n" in prompt
    assert "needs --session" in command("status", "--input", node.input, "--prompt").stderr
    assert command("status", "--input", node.input).returncode == 0
    node.stop()
    assert command("status", "--input", node.input, "--timeout", 0.1).returncode == 1


def test_watch_prints_events_and_speech_cannot_steer_the_terminal(start_node, command):
    node = start_node("--model", "scheduling")
    line = [sys.executable, "-m", "dialog_module", "watch", "--output", node.output]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=ROOT) as watch:
        try:
            assert [watch.stderr.readline().split()[0] for _ in range(2)] == ["Waiting", "Connected"]
            command("send", "--input", node.input, "--output", node.output, "--session", "s", "a: hello\x1b[2J")
            assert [watch.stdout.readline() for _ in range(3)][::2] == ["--- s\n", "  0  a: hello [2J\n"]
        finally:
            watch.kill()


def test_replay_of_messages_goes_on_past_a_bad_line_and_then_fails_naming_it(command, tmp_path):
    good = '{"session": "s", "speaker": "a", "text": "hello"}\n'
    (tmp_path / "in.jsonl").write_text(f"\ufeff{good}\n{{broken\n{good}")
    done = command("replay", "in.jsonl", "--model", "scheduling", "--json", "--hints", cwd=tmp_path)
    kinds = [json.loads(line)["type"] for line in done.stdout.splitlines()]
    assert kinds[:9] + kinds[-1:] == ["next", "hint", "act", "next", "hint", "error", "act", "next", "hint", "summary"]
    assert (done.returncode, done.stderr.startswith("dialog-module: in.jsonl: line 3: ")) == (1, True)


async def test_replay_publishes_as_if_live(free_endpoint, tmp_path):
    (tmp_path / "call.txt").write_text("a: hello\nb: goodbye\n")
    endpoint = free_endpoint()
    line = ["replay", tmp_path / "call.txt", "--model", "scheduling", "--output", endpoint, "--speed", "50"]
    with subprocess.Popen([sys.executable, "-m", "dialog_module", *line], cwd=ROOT) as replay:
        async with Client(None, endpoint, topics=["act/", "summary/"], timeout=60) as client:
            first, second, last = [await anext(client) for _ in range(3)]
    assert (first.act, second.act, type(last), replay.returncode) == ("greeting", "bye", events.Summary, 0)


def test_send_waits_for_a_held_final_reads_psi_and_stops_at_an_unknown_model(start_node, command):
    node = start_node("--model", "scheduling", "--form", "psi", "--reorder", 0.3)
    send = ("send", "--input", node.input, "--output", node.output, "--session", "s")
    refused = command(*send, "--model", "typo", "a: goodbye")
    assert (refused.returncode, "goodbye" in refused.stdout) == (1, False)
    assert "  0  a: hello" in command(*send, input='{"speaker": "a", "text": "hello", "start": 1, "end": 2}').stdout


def test_labels_typed_in_another_case_are_the_same_labels(command, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "1.csv").write_text("speaker,text,act\na,hello,Greeting\nb,goodbye,BYE\n")
    (tmp_path / "corpus" / "2.csv").write_text("speaker,text,act\na,hello,GREETING\n")
    assert [unit.act for d in read_corpus(tmp_path / "corpus") for unit in d.units] == ["Greeting", "BYE", "Greeting"]
    report = json.loads(command("evaluate", tmp_path / "corpus", "--model", "scheduling", "--json").stdout)
    assert report["act"]["value"] == 1
    files = sorted((tmp_path / "corpus").iterdir())
    assert "2 acts" in command("train", *files, "--method", "ngram", "--output", tmp_path / "model").stdout


def test_replay_says_what_it_found_on_standard_error(command, tmp_path):
    (tmp_path / "call.srt").write_text("1\n0:00:01,0 --> 0:00:02,0\nA: Hello.\nB: Bye.\n")
    messages = [{"session": "s", "speaker": "a", "text": text, "id": 1} for text in ("yellow", "hello")]
    (tmp_path / "log.json").write_text(json.dumps([message | {"final": True} for message in messages]))
    for line, found in [
        (["call.srt", "--jobs", 2], "call.srt: SRT, 2 speakers, 2 utterances\n"),
        (["log.json"], "log.json: input messages, 1 speaker, 1 utterance\n"),
    ]:
        done = command("replay", *line, "--model", "scheduling", "--json", cwd=tmp_path)
        assert (done.returncode, done.stderr, done.stdout[0]) == (0, found, "{")


def test_a_node_puts_late_audio_in_its_place_and_a_deepgram_utterance_survives_a_kill(start_node, command, tmp_path):
    node = start_node("--model", "scheduling", "--journal", tmp_path)

    def send(*lines):
        ends = ("--input", node.input, "--output", node.output, "--session", "s", "--json")
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        printed = map(json.loads, command("send", *ends, input=text).stdout.splitlines())
        return [event.get("text", "retract") for event in printed if event["type"] in ("act", "retract")]

    def chunk(start, text, **fields):
        return {"channel": {"alternatives": [{"transcript": text}]}, "start": start, "duration": 1, **fields}

    late = [{"speaker": "b", "text": "goodbye", "start": 5}, {"speaker": "a", "text": "hello", "start": 3}]
    stamped = "[00:00:06.000 --> 00:00:07.000]   fine [BLANK_AUDIO]"
    assert send(*late, stamped, chunk(8, "how about")) == ["goodbye", "retract", "hello", "goodbye", "fine"]
    node.kill()
    node.start()
    assert send(chunk(9, "monday", speech_final=True)) == ["how about monday"]
