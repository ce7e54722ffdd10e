import asyncio
import json
import random
import resource
import shutil

import msgspec
import pytest

from dialog_module import Client, Close, Engine, InputError, Open, Speech, ask, control, events
from dialog_module.journal.records import HEADER, read_records, write_records
from dialog_module.model.store import find_model

TALK = ["hello", "how about monday at ten am", "no that is bad", "friday at two pm then", "yes fine", "bye"]
KINDS = ["act/", "next/", "alert/", "summary/", "partial/", "retract/", "clarify/", "error/"]


def talk(session, texts=TALK):
    return [Speech(session, "ab"[number % 2], text, segmented=True) for number, text in enumerate(texts)]


def printed(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
async def recorded(start_node, tmp_path):
    """A journal with two owners' sessions, a flushed partial and a session that idled out, and its live events."""
    folder = tmp_path / "journal"
    node = start_node("--model", "scheduling", "--journal", folder, "--idle", 1.5, "--flush", 0.1)
    async with Client(node.input, node.output, topics=KINDS) as client:
        for name, owner in (("one", "ours"), ("two", "ours"), ("secret", "theirs")):
            for message in (Open(name, owner=owner), *talk(name, [*TALK, f"{name} words"]), Close(name)):
                await client.send(message)
        await client.send(Speech("quiet", "a", "good morning", final=False))
        live = [await anext(client)]
        while not (isinstance(live[-1], events.Summary) and live[-1].reason == "idle"):
            live.append(await anext(client))
    node.stop()
    return folder, json.loads(msgspec.json.encode(live))


def test_a_replay_gives_the_live_events_with_timers_and_habits(recorded, command):
    folder, live = recorded
    assert [event for event in printed(command("replay", folder, "--json")) if event["type"] != "ack"] == live
    spread = [event for event in printed(command("replay", folder, "--json", "--jobs", 3)) if event["type"] != "ack"]
    assert sorted(spread, key=lambda e: e["session"]) == sorted(live, key=lambda e: e["session"])
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])


def test_an_owner_can_be_exported_and_erased_and_the_rest_stays(recorded, command, tmp_path):
    folder, live = recorded
    (tmp_path / "theirs.jsonl").write_text(command("journal", "export", folder, "--owner", "theirs").stdout)
    again = printed(command("replay", tmp_path / "theirs.jsonl", "--json"))
    assert [event for event in again if event["type"] != "ack"] == [e for e in live if e["session"] == "secret"]
    assert command("journal", "erase", folder, "--owner", "theirs").returncode == 0
    files = [path.read_bytes() for path in folder.iterdir() if path.is_file()]
    assert not any(b"secret" in content or b"theirs" in content for content in files)
    rest = [event for event in printed(command("replay", folder, "--json")) if event["type"] != "ack"]
    assert rest == [event for event in live if event["session"] != "secret"]
    assert "holds nothing" in command("journal", "erase", folder, "--owner", "theirs").stderr


def test_compare_lists_only_the_units_that_another_flow_reads_differently(recorded, command, travel):
    folder, live = recorded
    assert printed(command("replay", folder, "--json", "--compare", "scheduling")) == []
    changes = printed(command("replay", folder, "--json", "--compare", "travel", "--session", "one"))
    units, changed = [e for e in live if e["type"] == "act" and e["session"] == "one"], [c["before"] for c in changes]
    assert changed == [unit for unit in units if unit in changed or unit["act"] not in travel.labels.acts] != []
    flow = find_model("scheduling") / "flow.toml"
    assert printed(command("replay", folder, "--json", "--compare", flow)) == []


async def test_after_kills_under_load_the_events_equal_an_unbroken_run(start_node, tmp_path, scheduling):
    model = shutil.copytree(find_model("scheduling"), tmp_path / "scheduling")
    node = start_node("--model", model, "--journal", tmp_path / "journal", "--cores", 2)
    names = [f"s{number}" for number in range(20)]
    messages = [Open(name, owner="o") for name in names]
    messages += [speech for row in zip(*(talk(name, TALK * 5) for name in names), strict=True) for speech in row]
    heard = []
    async with Client(node.input, node.output, timeout=60) as client:
        for number, message in enumerate(messages):
            await client.send(message)
            if number == len(names):
                await client.flush()  # every session has opened with the first model
            if number % 200 == 100:
                heard += [*client.waiting(), await anext(client)]
                node.kill()
                shutil.copytree(find_model("travel"), model, dirs_exist_ok=True)  # open sessions keep the recorded one
                await asyncio.to_thread(node.start)
        await client.flush()
        heard += client.waiting()
    today = (await ask(node.control, control.AskState("s0"), control.State)).date
    unbroken = Engine({"scheduling": scheduling}).process(messages, today=today)
    assert (heard, client.lost) == ([event for event in unbroken if not isinstance(event, events.Ack)], 0)
    assert (await ask(node.control, control.AskEvents("s0"), control.Events)).events == [
        event for event in heard if event.session == "s0"
    ]


def test_two_nodes_cannot_share_a_journal(start_node, command, free_endpoint, tmp_path):
    start_node("--model", "scheduling", "--journal", tmp_path)
    second = command("run", "--journal", tmp_path, "--input", free_endpoint(), "--output", free_endpoint())
    assert (second.returncode, "another process is using this journal" in second.stderr) == (1, True)


async def test_a_full_disk_stops_the_node_loudly_and_the_torn_tail_is_cut(start_node, tmp_path):
    flags = ("--model", "scheduling", "--journal", tmp_path)
    start_node(*flags).stop()
    room = (tmp_path / "000001.log").stat().st_size + 2000
    node = start_node(*flags, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    async with Client(node.input, node.output, topics=["act/", "error/"], timeout=60) as client:
        await client.send(Speech("s", "a", "hello " * 1000, segmented=True))
        assert "the journal cannot be written" in (await anext(client)).cause
        assert (b"the journal cannot be written" in node.process.communicate()[1], node.process.returncode) == (True, 1)
        await asyncio.to_thread(node.start)
        assert (await anext(client)).unit == 0
    assert "cut a torn tail" in node.stop()


def test_a_file_cut_anywhere_gives_its_whole_records_and_a_flipped_bit_is_never_read(tmp_path):
    path, payloads = tmp_path / "log", [b"one", b"", b"three" * 9, b"last"]
    write_records(path, payloads)
    whole, ends = path.read_bytes(), [end for _, end in read_records(path)]
    for size in range(len(HEADER), len(whole)):
        path.write_bytes(whole[:size])
        assert [payload for payload, _ in read_records(path)] == payloads[: sum(end <= size for end in ends)]
    for place in range(ends[-2]):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << random.Random(place).randrange(8)
        path.write_bytes(flipped)
        with pytest.raises(InputError):
            list(read_records(path))


async def test_erasing_an_owner_whose_first_open_was_refused_leaves_none_of_its_speech(start_node, command, tmp_path):
    node = start_node("--model", "scheduling", "--journal", tmp_path)
    async with Client(node.input, node.output) as client:
        for message in (Open("s", model="typo"), Open("s", owner="them"), Speech("s", "a", "private words")):
            await client.send(message)
    node.stop()
    assert command("journal", "erase", tmp_path, "--owner", "them").returncode == 0
    assert not any(b"private" in path.read_bytes() for path in tmp_path.iterdir() if path.is_file())
