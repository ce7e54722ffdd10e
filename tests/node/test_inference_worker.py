import asyncio
import itertools
import json
import random
from collections import Counter

import psutil
import pytest

from dialog_module import ask, control
from dialog_module.node.inference_worker import InferenceWorker

TEXTS = ["hello", "how about monday at ten", "no, friday", "yes fine", "zxqv blorp", "February 30th", "東京へ", ""]
EXTRAS = [
    {}, {}, {}, {"id": 1}, {"act": "accept"}, {"act": "never-seen"}, {"final": False}, {"segmented": False},
    {"alternatives": [{"text": "on monday"}, {"text": "one day"}]}, {"arguments": [{"name": "date", "value": "today"}]},
    {"parses": [{"act": "suggestion", "arguments": [{"name": "time", "value": "noon"}]}]},
]  # fmt: skip
FLAGS = "--model", "scheduling", "--flush", 600, "--cores", 2


def rush(client, name, midway=lambda: None):
    rng = random.Random(0)
    for turn, session in itertools.product(range(12), range(150)):
        fields = {"speaker": rng.choice("ab"), "text": rng.choice(TEXTS), "segmented": True} | rng.choice(EXTRAS)
        client.send(session=f"{name}{session}", **fields)
        if (turn, session) == (6, 0):
            midway()
    for session in range(150):
        client.send(type="close", session=f"{name}{session}")
    return [event for _ in range(150) for event in client.until("summary")]


@pytest.fixture
def assisted(start_node, peer, tmp_path):
    """A node whose inference worker has begun to work, and a client."""
    node = start_node(*FLAGS, "--journal", tmp_path)
    client = peer(node, "act/", "next/", "partial/", "retract/", "clarify/", "summary/")
    for attempt in range(100):
        rush(client, f"warm-{attempt}-")
        if asyncio.run(ask(node.control, control.AskStatus(), control.Status, timeout=60)).counters.get("assisted"):
            return node, client
    pytest.fail("the worker never took a wave")


@pytest.mark.parametrize("fate", ["kill", "suspend"])
def test_the_worker_changes_no_event_even_if_it_dies_or_hangs(assisted, start_node, peer, fate):
    node, client = assisted
    [worker] = psutil.Process(node.process.pid).children()
    alone = start_node(*FLAGS, "--cores", 1)
    expected = rush(peer(alone, "act/", "next/", "partial/", "retract/", "clarify/", "summary/"), "s")
    assert rush(client, "s", getattr(worker, fate)) == expected
    assert psutil.Process(alone.process.pid).children() == []


def test_overlapping_batches_are_journalled_in_order(assisted, command, tmp_path):
    live = [event for event in rush(assisted[1], "s") if event["session"] == "s7"]
    assisted[0].stop()
    replayed = map(json.loads, command("replay", tmp_path, "--json", "--session", "s7").stdout.splitlines())
    for event in live:
        del event["topic"]
    assert [event for event in replayed if event["type"] != "alert"] == live


def test_the_worker_ends_with_a_killed_node_and_is_replaced_by_a_reload(start_node, command):
    node = start_node(*FLAGS)
    [first] = psutil.Process(node.process.pid).children()
    assert command("reload", "--control", node.control).returncode == 0
    first.wait(60)
    [second] = psutil.Process(node.process.pid).children()
    node.kill()  # which waits for every holder of the node's standard error to let go
    assert not second.is_running() or second.open_files() == []


def test_the_worker_that_cannot_start_takes_no_work(monkeypatch, caplog, scheduling):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    worker = InferenceWorker(Counter())
    worker.start(["scheduling"])
    assert not worker.takes(scheduling.hash, 100)
    assert "One core does the work" in caplog.text
