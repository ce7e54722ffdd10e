import itertools
import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest
import zmq

from dialog_module import Client
from dialog_module.corpus.reading import read_corpus

SAMPLE = Path(__file__).parents[2] / "models" / "scheduling" / "dialogues.csv"
SCHEDULING = ("--model", "scheduling")


def test_interleaved_dialogues_over_sockets_equal_their_replay(either, peer, command):
    client = peer(either, "act/", "next/", "summary/")
    dialogues = list(read_corpus(SAMPLE))
    for dialogue in dialogues:
        client.send(type="open", session=dialogue.name, date="2019-03-01")
    for row in itertools.zip_longest(*([(d.name, unit) for unit in d.units] for d in dialogues)):
        for name, unit in filter(None, row):
            client.send(session=name, speaker=unit.speaker, text=unit.text, segmented=True)
    for dialogue in dialogues:
        client.send(type="close", session=dialogue.name)
    live = [event for _ in dialogues for event in client.until("summary")]
    for event in live:
        del event["topic"]
    replayed = map(
        json.loads, command("replay", SAMPLE, *SCHEDULING, "--json", "--date", "2019-03-01").stdout.splitlines()
    )
    replayed = [event for event in replayed if event["type"] in ("act", "next", "summary")]
    assert sorted(live, key=lambda e: e["session"]) == sorted(replayed, key=lambda e: e["session"])


def test_bad_messages_get_errors_and_harm_nothing_else(either, peer):
    client = peer(either, "error/", "act/")
    deep = b"\x81\xa1x" + b"\x91" * 100_000 + b"\xc0"
    for frames, topic, cause in [
        ([b"asr"], "error//", "two frames"),
        ([b"asr", *[b"x"] * 5000], "error//", "two frames"),
        ([b"asr", b"\xc1"], "error//", "not a map"),
        ([b"asr", b'{"session": "s", "text": "", "id": 123456789012345678901234567890}'], "error/s/", ""),
        ([b"asr", deep], "error//", "nested"),
        ([b"asr", b"\x81\xa4type" + b"\x91" * 1020 + b"\xc0"], "error//", ""),
        ([b"asr", b"\x81\xa1x" + b"\xdd\x00\x0f\x00\x00" * 900 + bytes(990_000)], "error//", "cut short"),
        ([b"asr", msgpack.packb({"speaker": "a", "text": "hi"})], "error//", "`session`"),
        ([b"asr", msgpack.packb({"session": "a/b", "text": 7})], "error/a%2Fb/", "$.text"),
        ([b"asr", msgpack.packb({"session": "s", "speaker": "a"})], "error/s/", "needs `text`"),
        ([b"asr", msgpack.packb({"session": "s", "type": "dance"})], "error/s/", "dance"),
        ([b"asr", msgpack.packb({"session": "s", "text": "", "start": float("nan")})], "error/s/", "$.start"),
        ([b"asr", msgpack.packb({"session": "s", "text": "x" * 20_001})], "error/s/", "20000"),
        ([b"asr", msgpack.packb({"session": "s", "text": "x" * 2_000_000})], "error/s/", "limit is 1048576"),
        ([b"asr", msgpack.packb({"session": "s", "type": "open", "timezone": "../x"})], "error/s/", "timezone"),
    ]:
        client.speech.send_multipart(frames)
        [error] = client.until("error")
        assert (error["topic"], cause in error["cause"]) == (topic, True), error
    client.send(session="s", speaker=0, text="hello", segmented=True, start=None, novel={"field": 1})
    [unit] = client.until("act")
    assert (unit["unit"], unit["speaker"], unit["act"]) == (0, "0", "greeting")


def test_mutated_messages_never_stop_the_node(either, peer):
    client, rng = peer(either, "summary/good/"), random.Random(0)
    golden = (SAMPLE.parents[2] / "protocols" / "golden.jsonl").read_text().splitlines()
    bodies = [bytes.fromhex(entry["msgpack"]) for entry in map(json.loads, golden) if entry["schema"] == "message"]
    client.send(session="good", speaker="a", text="hello")
    for _ in range(2000):
        body = bytearray(rng.choice(bodies))
        body[rng.randrange(len(body))] = rng.randrange(256)
        client.speech.send_multipart([b"asr", body])
    client.send(session="good", type="close")
    assert client.until("summary")[-1]["counts"]["units"] == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_sessions_and_ends_the_node_cleanly(start_node, peer, number):
    node = start_node(*SCHEDULING, "--cores", 2)
    assert node.input in node.announcement and node.output in node.announcement
    client = peer(node)
    client.send(session="s", speaker="a", text="hello")
    client.until("act")
    node.process.send_signal(number)
    assert client.until("summary")[-1]["reason"] == "shutdown"
    assert (node.process.communicate()[1], node.process.returncode) == (b"", 0)
    assert not Path(node.control.removeprefix("ipc://")).exists()


def test_settings_come_from_a_file_and_flags_win_and_idle_sessions_close(start_node, peer, tmp_path):
    (tmp_path / "node.toml").write_text('model = "scheduling"\nidle = 0.2\npredictions = 1\nheartbeat = 0.05')
    client = peer(start_node("--config", tmp_path / "node.toml", "--predictions", 5))
    client.send(session="s", speaker="a", text="hello")
    assert len(client.until("next")[-1]["acts"]) == 5
    assert client.until("summary")[-1]["reason"] == "idle"
    beat = client.until("heartbeat")[-1]
    assert (beat["sessions"], beat["counters"]["act"]) == (0, 1)


def test_a_late_subscriber_gets_the_current_hint(either, peer):
    speaker = peer(either, "act/")
    speaker.send(session="s", speaker="a", text="hello")
    speaker.until("act")
    late = peer(either, "hint/s/")
    [hint] = late.early or late.until("hint")
    assert (hint["unit"], sum(share["p"] for share in hint["lm"])) == (1, pytest.approx(1))


def test_the_node_subscribes_to_a_recognizer_and_outlives_its_oversized_frame(start_node, peer, context, free_endpoint):
    recognizer, endpoint = context.socket(zmq.XPUB), free_endpoint()
    recognizer.rcvtimeo, recognizer.xpub_verboser = 30_000, 1
    recognizer.bind(endpoint)
    client = peer(start_node(*SCHEDULING, "--connect", endpoint), "act/")
    assert recognizer.recv() == b"\1asr"
    recognizer.send_multipart([b"asr", bytes(9 << 20)])
    assert {recognizer.recv(), recognizer.recv()} == {b"\0asr", b"\1asr"}
    recognizer.send_multipart([b"asr/call/b", b'{"text": "goodbye", "result": []}'])
    [unit] = client.until("act")
    assert (unit["session"], unit["speaker"], unit["act"]) == ("call", "b", "bye")


def test_events_can_go_out_in_the_form_of_psi(start_node, context):
    node = start_node(*SCHEDULING, "--form", "psi", "--heartbeat", 0.05)
    events = context.socket(zmq.SUB)
    events.rcvtimeo = 30_000
    events.subscribe("heartbeat//")
    events.connect(node.output)
    first, second = (msgpack.unpackb(events.recv_multipart()[1]) for _ in range(2))
    assert (first["message"]["type"], first["originatingTime"] < second["originatingTime"]) == ("heartbeat", True)


def test_the_id_of_a_whisper_segment_does_not_make_it_a_revision(start_node, peer):
    client = peer(start_node(*SCHEDULING), "summary/")
    for start, text in enumerate(["hello", "goodbye"]):
        client.send(session="s", speaker="a", id=0, seek=0, start=start, end=start + 1, text=text, avg_logprob=-0.1)
    client.send(session="s", type="close")
    assert client.until("summary")[-1]["counts"]["units"] == 2


async def test_a_node_runs_with_its_standard_output_closed(spawn, free_endpoint):
    ends = free_endpoint(), free_endpoint()
    line = [sys.executable, "-m", "dialog_module", "run", *SCHEDULING, "--input", ends[0], "--output", ends[1]]
    node = spawn(*line, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    async with Client(*ends, timeout=60):
        node.terminate()
    assert (node.communicate()[1], node.returncode) == (b"", 0)


@pytest.mark.parametrize("module", ["msgspec", "dialog_module.cli.options", "numpy"])
def test_ctrl_c_while_the_command_is_still_importing_prints_nothing(module, free_endpoint):
    interrupt = f"lambda event, details: event == 'import' and details[0] == {module!r} and signal.raise_signal(2)"
    code = "import runpy, signal, sys; signal.signal(2, signal.default_int_handler)\n"  # a background job ignores it
    code += f"sys.addaudithook({interrupt}); runpy.run_path('run_node.py', None, '__main__')"
    line = [sys.executable, "-c", code, *SCHEDULING, "--input", free_endpoint(), "--output", free_endpoint()]
    done = subprocess.run(line, capture_output=True, cwd=SAMPLE.parents[2], timeout=60)
    assert (done.stderr, done.returncode in (130, -signal.SIGINT)) == (b"", True)


def test_a_stop_answers_every_message_that_was_sent_before_it(start_node, peer):
    node = start_node(*SCHEDULING)
    client = peer(node, "summary/")
    node.process.send_signal(signal.SIGSTOP)
    for _ in range(60_000):
        client.send(type="close", session="nobody")
    client.send(session="last", speaker="a", text="hello", segmented=True)
    node.process.terminate()
    node.process.send_signal(signal.SIGCONT)
    assert client.until("summary")[-1]["counts"]["units"] == 1
    assert (node.process.communicate()[1], node.process.returncode) == (b"", 0)
