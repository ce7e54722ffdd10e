"""What a journal keeps and removes, driven without a node so that days can pass."""

import errno
import json
import shutil

import msgspec
import pytest

from dialog_module import Argument, Close, Engine, Open, Settings, Speech, events, load_model
from dialog_module.engine.stream import RULES
from dialog_module.journal import records, writer
from dialog_module.journal.backlog import Encoded
from dialog_module.journal.entries import Configuration, Inputs, apply
from dialog_module.journal.erasure import erase, mentions
from dialog_module.journal.folder import Folder, snapshot_file
from dialog_module.journal.retention import DAY
from dialog_module.journal.writer import Journal
from dialog_module.playback.player import events_of
from dialog_module.playback.recording import Recording
from dialog_module.protocol.messages import Chunk, Word

START = 1000 * DAY


class Run:
    """One run of a node, from `now` on."""

    def __init__(self, folder, model, now=START, keep_days=None, **settings):
        self.engine, self.journal, self.now = Engine({"scheduling": model}), Journal(folder, keep_days), now
        self.engine.state.time = now
        self.backlog = self.journal.start(self.engine, now)
        self.backlog.resume(now)
        self._apply(Configuration({"scheduling": model.hash}, Settings(idle=9 * DAY, **settings), now, RULES))

    def send(self, *messages, after=1, **fields):
        self.now += after
        answers = self._apply(Inputs(list(messages), self.now, **fields))
        self.backlog.append(Encoded.of(answers), self.now)
        return answers

    def save(self, new_log=False):
        self.journal.save(self.engine.state, self.backlog, self.now, new_log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.journal.close()

    def _apply(self, entry):
        self.journal.record(entry)
        return apply(self.engine, entry, self.journal.folder.model)


def say(session, text, **fields):
    return Speech(session, "a", text, segmented=True, **fields)


def content(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


@pytest.fixture
def fill_disk(monkeypatch):
    """From the call on, no new file can be written until the folder has shrunk."""

    def fill(folder):
        def size():
            return sum(path.stat().st_size for path in folder.glob("*.log"))

        def write(path, payloads, full=size(), real=records.write_records):  # noqa: B008
            if size() >= full:
                raise OSError(errno.ENOSPC, "No space left on device")
            real(path, payloads)

        for module in (records, writer):
            monkeypatch.setattr(module, "write_records", write)

    return fill


@pytest.mark.parametrize("lost", [[], ["checkpoint"], ["checkpoint", "000003.snapshot"], ["000001.log", "checkpoint"]])
async def test_a_journal_that_was_saved_in_the_background_recovers_with_or_without_its_last_files(
    tmp_path, scheduling, lost
):
    with Run(tmp_path, scheduling) as run:
        for _ in range(2):
            run.send(say("s", "hello"), after=DAY)
            await run.journal.save_in_background(run.engine.state, run.backlog, run.now)
        last = run.send(say("s", "bye"))
    assert [log.name for log in Folder(tmp_path).logs()] == ["000001.log", "000002.log", "000003.log"]
    for name in lost:
        (tmp_path / name).unlink()
    with Run(tmp_path, scheduling, run.now) as again:
        assert (again.engine.describe("s"), again.backlog.cursor.acts) == (run.engine.describe("s"), 3)
        assert again.backlog.since("s", 2, (0, 3)).events[-2:] == last[-2:]
        assert snapshot_file(Folder(tmp_path).logs()[-1]).exists()
    units = [event.unit for event in events_of(Recording(tmp_path)) if isinstance(event, events.Act)]
    assert units == ([1, 2] if "000001.log" in lost else [0, 1, 2])


def test_a_damaged_checkpoint_is_passed_over(tmp_path, scheduling):
    with Run(tmp_path, scheduling) as run:
        run.send(say("s", "hello"))
    (tmp_path / "checkpoint").write_bytes(b"damaged")
    with Run(tmp_path, scheduling) as again:
        assert again.engine.describe("s") == run.engine.describe("s")


def test_a_checkpoint_is_due_after_much_work_or_many_bytes_and_keeps_only_an_hour_of_events(tmp_path, scheduling):
    with Run(tmp_path, scheduling) as run:
        run.send(say("s", "private words"), Close("s"))
        assert not run.journal.is_due(run.now)
        for entry, seconds in ((Inputs([]), 2), (Inputs([say("s", "x" * 20_000)] * 1000), 0)):
            run.journal.record(entry, seconds)
            assert run.journal.is_due(run.now)
            run.save()
        assert b"private" in (tmp_path / "checkpoint").read_bytes()
        run.send(after=3700)
        run.save()
        assert b"private" not in (tmp_path / "checkpoint").read_bytes()


def test_files_go_when_their_speech_is_old_even_if_the_folder_was_copied(tmp_path, scheduling):
    with Run(tmp_path / "first", scheduling) as run:
        for day in range(4):
            run.send(say(f"day {day}", "hello"), Close(f"day {day}"))
            run.send(after=DAY)
            run.save()
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copyfile)
    with Run(copy, scheduling, run.now, keep_days=2.5) as again:
        for later, left in ((0, {"day 2", "day 3"}), (DAY, {"day 3"})):
            again.journal.expire(run.now + later)
            assert {event.session for event in events_of(Recording(copy))} == left


@pytest.mark.parametrize("is_full", [False, True])
def test_a_restart_after_a_long_rest_removes_the_old_speech_and_keeps_the_sessions(
    tmp_path, scheduling, fill_disk, is_full
):
    with Run(tmp_path, scheduling) as run:
        run.send(say("closed", "private words " * 1000), Close("closed"), say("open", "private hello"))
        run.save()
    if is_full:
        fill_disk(tmp_path)
    with Run(tmp_path, scheduling, START + 100 * DAY, keep_days=30) as again:
        assert b"private" not in content(tmp_path)
        assert again.send(say("open", "hello"))[0].unit == 1


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("whose", ["owner", "session", "owner, whose records have expired"])
def test_erasing_leaves_no_byte_of_the_id_the_sender_or_the_speech(tmp_path, scheduling, fill_disk, whose, is_full):
    phone, numbers = "+15550100", iter(range(99))

    def numbered(*messages):
        return [msgspec.structs.replace(m, seq=next(numbers), sender=f"line {phone}") for m in messages]

    with Run(tmp_path, scheduling) as run:
        run.send(*numbered(Open(phone, owner="them"), say(phone, "private")), Open("kept", owner="us"))
        run.send(*numbered(say(phone, "private too"), Close(phone)), say("kept", "hello"), deferred=(phone,))
        run.save(new_log=True)
        run.send(caught_up=(phone, phone))
        run.send(Close(phone), say("kept", "bye"))
        run.save(new_log=True)
    folder = Folder(tmp_path)
    for log in folder.logs()[:2] if "expired" in whose else ():
        log.unlink()
    if is_full and "expired" not in whose:
        fill_disk(tmp_path)
    assert mentions(folder, lambda session, _: session == phone)
    erase(folder, lambda session, owner: session == phone if whose == "session" else owner == "them")
    assert [word for word in (phone, "private", "them") if word.encode() in content(tmp_path)] == ["them"] * (
        whose == "session"
    )
    with Run(tmp_path, scheduling, run.now) as again:
        assert again.engine.describe("kept") == run.engine.describe("kept")


def test_an_export_replays_flushed_partials_as_the_units_that_they_were(tmp_path, scheduling, command):
    with Run(tmp_path / "journal", scheduling, flush=2) as run:
        live = run.send(Speech("s", "a", "good morning", final=False))
        live += run.send(after=3) + run.send(Speech("s", "a", "how about monday at ten", final=False))
        live += run.send(after=3) + run.send(Speech("s", "a", "how about monday at two"), Close("s"))
    (tmp_path / "s.jsonl").write_text(command("journal", "export", tmp_path / "journal", "--session", "s").stdout)
    again = map(json.loads, command("replay", tmp_path / "s.jsonl", "--json").stdout.splitlines())
    assert [event for event in again if event["type"] != "ack"] == json.loads(msgspec.json.encode(live))


def test_an_export_names_the_model_that_it_was_recorded_with(tmp_path, command):
    travel = load_model("travel")
    with Run(tmp_path / "journal", travel) as run:  # under the name of another shipped model
        [live] = (event for event in run.send(Speech("s", "a", "i need a flight")) if isinstance(event, events.Act))
    (tmp_path / "s.jsonl").write_text(command("journal", "export", tmp_path / "journal", "--session", "s").stdout)
    assert f"--model DIR/models/{travel.hash}" in command("replay", tmp_path / "s.jsonl").stderr
    done = command("replay", tmp_path / "s.jsonl", "--json", "--model", tmp_path / "journal" / "models" / travel.hash)
    assert [event["act"] for event in map(json.loads, done.stdout.splitlines()) if event["type"] == "act"] == [live.act]


def test_an_export_has_what_only_a_snapshot_holds(tmp_path, scheduling, command):
    folder, monday = tmp_path / "journal", (Argument("date", "monday"),)
    with Run(folder, scheduling) as run:
        run.send(Open("s", owner="desk"), say("s", "on monday", act="suggestion", arguments=monday))
        run.send(say("s", "last words", act="bye"), Speech("s", "b", "waiting words", final=False))
        run.save(new_log=True)
    Folder(folder).logs()[0].unlink()
    (tmp_path / "desk.jsonl").write_text(text := command("journal", "export", folder, "--owner", "desk").stdout)
    opening, *_, habits = map(json.loads, text.splitlines())
    assert (opening["owner"], habits["journal"]["habits"]["scheduling"]["entries"] > 0) == ("desk", True)
    done = command("replay", tmp_path / "desk.jsonl", "--json")
    first, last, *waiting = (event for event in map(json.loads, done.stdout.splitlines()) if event["type"] == "act")
    assert (first["act"], first["arguments"][0]["value"], last["text"]) == ("suggestion", "monday", "last words")
    assert (" ".join(unit["text"] for unit in waiting), done.returncode) == ("waiting words", 0)


def propose(session, value, **fields):
    return say(session, f"on {value}", act="suggestion", arguments=(Argument("date", value),), **fields)


def replayed(folder):
    return [event for event in events_of(Recording(folder)) if getattr(event, "reason", None) != "end"]


@pytest.mark.parametrize("rest", [2, 29, 100])
def test_a_restart_carries_no_old_words_into_the_new_file(tmp_path, scheduling, rest):
    with Run(tmp_path, scheduling, keep_days=30, reorder=60) as run:
        run.send(propose("s", "private monday", id=1), Speech("s", "b", "yes", act="accept"))
        run.send(Speech("s", "a", "private chunk", chunk=Chunk(start=0, ends=True), start=0, end=1))
        run.send(Speech("s", "b", "private partial", final=False))
        run.send(say("late", "private step"), deferred=("late",))
        run.save()
    with Run(tmp_path, scheduling, START + rest * DAY, keep_days=30) as again:
        [error] = again.send(caught_up=("late",))
        live = again.send(say("s", "hello"), Close("s"))
        again.journal.expire(START + 31 * DAY)
    assert (b"private" in content(tmp_path), "expired" in error.cause, live[0].unit) == (False, True, 2)
    assert replayed(tmp_path) == [error, *live]


async def test_a_session_that_stays_open_keeps_the_values_of_today_and_yesterday(tmp_path, scheduling):
    with Run(tmp_path, scheduling, keep_days=3) as run:
        live = []
        for day in range(6):
            live += run.send(propose("s", f"march 1{day}", id=day), Speech("s", "b", "yes", act="accept"))
            live += run.send(after=DAY)
            await run.journal.save_in_background(run.engine.state, run.backlog, run.now)
        assert replayed(tmp_path) == live
        run.journal.expire(run.now)
        state = run.engine.describe("s")
    assert ([value.value for value in state.memory], state.unit, bool(state.agreed)) == (["march 15"], 12, True)
    assert [day for day in range(6) if f"march 1{day}".encode() in content(tmp_path)] == [3, 4, 5]
    assert (rest := replayed(tmp_path)) == live[-len(rest) :]
    (tmp_path / "checkpoint").unlink()
    with Run(tmp_path, scheduling, run.now, keep_days=3) as again:
        assert again.engine.describe("s") == state


def test_closed_ids_and_senders_expire_and_a_replay_gives_the_same_generations(tmp_path, scheduling):
    with Run(tmp_path, scheduling, keep_days=30) as run:
        live = run.send(say("+15550100", "hello", seq=0, sender="line 7"), Close("+15550100"))
        for days in (0, 1, 2):
            run.send(after=days * DAY)
            run.save()
            live += run.send(say("again", "hello"), Close("again"))
        assert [event.generation for event in live if isinstance(event, events.Summary)] == [0, 0, 1, 0]
        assert replayed(tmp_path) == live
        run.journal.expire(START + 32 * DAY)
    assert [word for word in (b"+15550100", b"line 7") if word in content(tmp_path)] == []


def test_erasing_leaves_no_id_that_was_dated_to_expire(tmp_path, scheduling):
    with Run(tmp_path, scheduling, keep_days=30) as run:
        run.send(Open("private 1", owner="them"), Open("private 2", owner="them"), Close("private 2"))
        run.send(after=DAY)
        run.save()
    erase(Folder(tmp_path), lambda _, owner: owner == "them")
    assert b"private" not in content(tmp_path)


@pytest.mark.parametrize("name", ["000001.log", "checkpoint.new"])
def test_a_session_that_is_only_in_a_torn_record_or_a_draft_is_erased(tmp_path, scheduling, command, name):
    with Run(tmp_path, scheduling) as run:
        run.send(say("kept", "hello"))
        whole = (log := tmp_path / "000001.log").read_bytes()
        run.send(say("+15550100", "private words"))
    torn = log.read_bytes()[:-5]
    log.write_bytes(whole)
    (tmp_path / name).write_bytes(torn)
    assert "holds nothing" in command("journal", "erase", tmp_path, "--session", "another").stderr
    assert command("journal", "erase", tmp_path, "--session", "+15550100").returncode == 0
    assert (b"private" in content(tmp_path), log.read_bytes()) == (False, whole)


@pytest.mark.parametrize("defer", [(), ("s",)])
def test_a_refused_chunk_opens_no_session(scheduling, defer):
    engine = Engine({"scheduling": scheduling})
    long = Speech("s", "a", "hi", chunk=Chunk(start=0), words=(Word("y" * 15_000),) * 2)
    answers = engine.schedule([long], 0, None, defer).answer() + engine.catch_up(defer)
    assert ([type(event) for event in answers], engine.state.sessions) == ([events.Error], {})
