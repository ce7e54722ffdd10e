"""What the monitor keeps beside a journal: it is whole, private, and holds nothing that the journal does not."""

import os
import random

import pytest

from dialog_module.journal import writer
from dialog_module.journal.folder import Folder
from dialog_module.monitor.history import journal as journals
from dialog_module.monitor.monitor import Monitor
from dialog_module.monitor.search import Search
from dialog_module.monitor.transcript import Place
from dialog_module.playback.player import Player
from dialog_module.playback.recording import Recording
from dialog_module.protocol.messages import Close
from tests.monitor.talk import agreement, feed, following, recording_node, refusals, said, until


def opened(journal):
    return following(Monitor.of(Recording(journal)))


async def read_whole(journal):
    async with opened(journal) as monitor:
        await until(lambda: not monitor.history.behind)
    return monitor


def view(monitor, session=None):
    return monitor.view(Search(), Place(session))


def names(monitor):
    return sorted(row.session for row in view(monitor).listing.rows)


def spoken(monitor, session):
    return [line.unit.event.text for line in view(monitor, session).detail.blocks[0]]


def index_bytes(journal):
    return b"".join(path.read_bytes() for path in journal.glob("index/*"))


@pytest.fixture
def rotate(monkeypatch):
    """Makes a node begin a new log."""
    monkeypatch.setattr(writer, "LOG_BYTES", 1)
    return lambda node: node.journal.save(node.engine.state, node.outbox.backlog, node.clock.now())


async def test_an_index_made_in_many_sittings_equals_one_made_at_once(tmp_path, rotate, monkeypatch):
    monkeypatch.setattr(journals, "MESSAGES_BETWEEN_CHECKPOINTS", 12)
    chance = random.Random(0)
    messages = [*refusals("a"), *agreement("b"), said("a", "b", "yes", "accept", id=7), Close("b")] * 4
    with recording_node(tmp_path) as node:
        for message in messages:
            feed(node, [message])
            if chance.random() < 0.1:
                rotate(node)
            if chance.random() < 0.2:
                await read_whole(tmp_path)
    views = []
    for _ in range(2):
        monitor = await read_whole(tmp_path)
        views.append([view(monitor, name) for name in "ab"])
        Folder(tmp_path).drop_index()
    assert views[0] == views[1] and names(monitor) == ["a", "b", "b", "b", "b"]


async def test_a_journal_that_has_its_index_is_not_played_again(tmp_path, monkeypatch):
    monkeypatch.setattr(journals, "MESSAGES_BETWEEN_CHECKPOINTS", 1)
    with recording_node(tmp_path) as node:
        feed(node, agreement("call"))
    await read_whole(tmp_path)
    played, step = [], Player.step
    monkeypatch.setattr(Player, "step", lambda self, entry: played.append(type(entry).__name__) or step(self, entry))
    async with opened(tmp_path) as monitor:
        assert (len(spoken(monitor, "call")), played) == (4, ["Snapshot"])
        assert {path.stat().st_mode & 0o077 for path in [tmp_path / "index", *tmp_path.glob("index/*")]} == {0}


async def test_a_second_monitor_reads_the_index_and_takes_over_from_the_first(tmp_path):
    with recording_node(tmp_path) as node:
        first, second = Monitor.of(Recording(tmp_path)), Monitor.of(Recording(tmp_path))
        async with following(second):
            async with following(first):
                feed(node, agreement("one"))
                await until(lambda: names(second) == ["one"])
            feed(node, [said("one", "a", "bye", "bye")])
            await until(lambda: view(second).overview.tally.units == 5)


@pytest.mark.parametrize("watching", [False, True])
async def test_an_erased_session_leaves_the_index_and_the_page(tmp_path, command, watching):
    with recording_node(tmp_path) as node:
        feed(node, [*agreement("kept"), said("private-id", "a", "my secret", "greeting")])
    async with opened(tmp_path) as monitor:
        await until(lambda: b"my secret" in index_bytes(tmp_path))
        if watching:
            assert command("journal", "erase", tmp_path, "--session", "private-id").returncode == 0
            await until(lambda: names(monitor) == ["kept"])
    if not watching:
        assert command("journal", "erase", tmp_path, "--session", "private-id").returncode == 0
    assert b"secret" not in index_bytes(tmp_path) and b"private-id" not in index_bytes(tmp_path)


@pytest.mark.parametrize("watching", [False, True])
async def test_expired_speech_leaves_the_index_and_an_open_session_keeps_its_plan(tmp_path, rotate, watching):
    with recording_node(tmp_path, keep_days=1) as node:
        feed(node, [*agreement("going on")[:3], said("private-id", "a", "my secret", "greeting"), Close("private-id")])
        rotate(node)
        feed(node, [said("going on", "b", "yes", "accept")])

        def expire():
            os.utime(node.journal.folder.logs()[0], (0, 0))
            node.journal.expire(node.clock.now())
            assert index_bytes(tmp_path) == b""

        async with opened(tmp_path) as monitor:
            await until(lambda: names(monitor) == ["going on", "private-id"])
            if watching:
                expire()
                await until(lambda: names(monitor) == ["going on"])
        if not watching:
            expire()
        feed(node, [said("going on", "a", "bye", "bye")])
    async with opened(tmp_path) as monitor:
        await until(lambda: not monitor.history.behind)
        detail = view(monitor, "going on").detail
        assert (names(monitor), spoken(monitor, "going on")) == (["going on"], ["", "", "yes", "bye"])
        assert detail.snapshot.agreed == {"date": "2026-03-03"} and detail.plan
        assert not any(word in index_bytes(tmp_path) for word in (b"secret", b"how about"))


async def test_a_damaged_index_is_made_anew(tmp_path):
    with recording_node(tmp_path) as node:
        feed(node, agreement("call"))
    (await read_whole(tmp_path)).history.store.close()
    [path] = tmp_path.glob("index/*")
    path.write_bytes(b"not a database" * 1000)
    async with opened(tmp_path) as monitor:
        await until(lambda: names(monitor) == ["call"])


async def test_a_damaged_journal_is_shown_up_to_the_damage_which_is_named(tmp_path):
    with recording_node(tmp_path) as node:
        for name in ("whole", "damaged", "beyond"):
            feed(node, agreement(name))
    [log] = Folder(tmp_path).logs()
    log.write_bytes(log.read_bytes().replace(b"damaged", b"DAMAGED"))
    async with opened(tmp_path) as monitor:
        await until(lambda: view(monitor).problem)
        assert names(monitor) == ["whole"] and "is damaged" in view(monitor).problem
