"""Long messages and requests keep nobody waiting, and change no event. Order shows that, with no clock."""

import asyncio
import datetime
import gc
import os
import threading
import weakref
from contextlib import asynccontextmanager

import pytest
import zmq

from dialog_module import Client, Close, Engine, Open, ProtocolError, Speech, Word, ask, control, events
from dialog_module.journal.entries import Inputs
from dialog_module.journal.folder import Folder
from dialog_module.model.model import Model
from dialog_module.node.options import NodeOptions
from dialog_module.node.service import running
from dialog_module.playback.player import events_of
from dialog_module.playback.recording import Recording

ANYWHERE = "tcp://127.0.0.1:*"
DATE = datetime.date(2019, 3, 1)


def long(session, **fields):
    """Each word is a unit, since a long pause follows it."""
    return Speech(session, "customer", words=tuple(Word("yes", 9.0 * n, 9.0 * n + 1) for n in range(400)), **fields)


def short(session):
    return Speech(session, "agent", "anything else", segmented=True)


def by_session(found):
    return sorted((event for event in found if not isinstance(event, events.Ack)), key=lambda event: event.session)


@asynccontextmanager
async def node_here(**options):
    async with (
        asyncio.timeout(120),
        running(NodeOptions(input=ANYWHERE, output=ANYWHERE, cores=1, **options)) as service,
    ):
        yield service


async def hear(node, messages):
    async with Client(node.inbox.endpoint, node.outbox.endpoint, timeout=60) as client:
        for message in messages:
            await client.send(message)
        await client.flush()
        return client.waiting()


async def test_others_are_answered_before_a_long_message_but_its_owners_sessions_keep_their_order(travel, tmp_path):
    messages = [Open("long", owner="o", date=DATE), Open("kin", owner="o", date=DATE), Open("other", date=DATE)]
    messages += [long("long"), short("long"), short("kin"), short("other"), long("long"), Close("long")]
    messages += [Open("long", owner="p", date=DATE), long("long", id=1), Close("kin"), Close("long"), Close("other")]
    async with node_here(journal=str(tmp_path)) as (node, _, _):
        heard = await hear(node, messages)
    assert next(event.session for event in heard if isinstance(event, events.Act)) == "other"
    assert by_session(heard) == by_session(Engine({"travel": travel}).process(messages))
    assert [event for event in events_of(Recording(tmp_path)) if not isinstance(event, events.Ack)] == heard


async def test_a_long_message_that_a_timer_releases_is_deferred_too(tmp_path):
    async with node_here(journal=str(tmp_path), flush=0.05, idle=0.5) as (node, _, _):
        await hear(node, [Speech("s", "a", "yes " * 3000, final=False)])
        while node.engine.state.sessions:
            await asyncio.sleep(0.01)
    ticks = [entry for entry in Folder(tmp_path).entries() if isinstance(entry, Inputs) and not entry.messages]
    assert any(tick.deferred == ("s",) for tick in ticks) and [tick.expired for tick in ticks].count(("s",)) == 1


async def test_without_a_child_process_the_node_does_the_work_itself(travel, monkeypatch, tmp_path):
    def no_memory():
        raise OSError(12, "Cannot allocate memory")

    monkeypatch.setattr(os, "fork", no_memory)
    monkeypatch.setattr("dialog_module.journal.writer.CHECKPOINT_BYTES", 1)
    messages = [Open("s", date=DATE), long("s")]
    async with node_here(journal=str(tmp_path)) as (node, _, _):
        assert await hear(node, messages) == by_session(Engine({"travel": travel}).process(messages))
        assert (await node.reply(control.AskState("s"))).unit > 100
    assert (tmp_path / "checkpoint").exists()


async def test_a_long_message_that_a_kill_interrupts_is_answered_once(start_node, travel, tmp_path):
    node = start_node("--journal", tmp_path)
    messages = [Open("s", date=DATE), *(long("s") for _ in range(5)), Open("t", date=DATE), Close("s")]
    async with Client(node.input, node.output, timeout=60) as client:
        for message in messages:
            await client.send(message)
        heard = [await anext(client)]
        while heard[-1].session != "t":
            heard.append(await anext(client))
        node.kill()
        await asyncio.to_thread(node.start)
        await client.flush()
        assert by_session(heard + client.waiting()) == by_session(Engine({"travel": travel}).process(messages))


async def test_requests_about_a_long_session_are_answered_by_a_child_while_others_go_on(monkeypatch):
    monkeypatch.setattr("dialog_module.node.node.LONG_BACKLOG_BYTES", 1)
    async with node_here() as (node, server, _):
        heard = await hear(node, [long("s", id=1), long("s", id=2)])
        state = asyncio.ensure_future(node.reply(control.AskState("s")))
        await asyncio.sleep(0)
        assert not state.done()
        await state
        assert await ask(server.endpoint, control.AskState("s"), control.State) == node.engine.describe("s")
        assert (await ask(server.endpoint, control.AskEvents("s"), control.Events)).events == heard
        with pytest.raises(ProtocolError, match="no session 'x'"):
            await ask(server.endpoint, control.AskEvents("x"), control.Events)
        with pytest.raises(ProtocolError, match="has no act 'dance'"):
            await ask(server.endpoint, control.AskCorrect("s", "dance"), control.State)


async def test_the_loop_never_waits_for_the_disk(monkeypatch, tmp_path):
    threads = []
    monkeypatch.setattr("dialog_module.journal.writer.LOG_BYTES", 100)
    async with node_here(model=("scheduling",), journal=str(tmp_path), heartbeat=0.01) as (node, _, _):
        monkeypatch.setattr(os, "fsync", lambda _: threads.append(threading.current_thread()))
        await hear(node, [short("s"), short("s")])
        while not (tmp_path / "000002.snapshot").exists():
            await asyncio.sleep(0.01)
    assert threads and threading.current_thread() not in threads


async def test_a_batch_holds_fewer_messages_with_a_slower_model(monkeypatch, tmp_path):
    monkeypatch.setattr("dialog_module.node.pacing.unit_seconds", lambda _: 0.004)
    async with node_here(model=("scheduling",), journal=str(tmp_path)) as (node, _, _):
        await hear(node, [short(str(number)) for number in range(100)])
    sizes = [len(entry.messages) for entry in Folder(tmp_path).entries() if isinstance(entry, Inputs)]
    assert sum(sizes) == 100 and max(sizes) <= 30


async def test_reloading_keeps_no_model_that_is_not_in_use(tmp_path):
    def models():
        return weakref.WeakSet(thing for thing in gc.get_objects() if type(thing) is Model)

    async with node_here(model=("scheduling",), journal=str(tmp_path)) as (node, _, _):
        before = set(models())
        for _ in range(2):
            await node.reply(control.AskReload())
        assert set(models()) <= before


async def test_a_stop_waits_for_a_subscriber_that_reads_slowly(monkeypatch, context):
    monkeypatch.setattr("dialog_module.node.outbox.QUEUE", 300)
    monkeypatch.setattr("dialog_module.node.node.SUMMARIES_AT_ONCE", 100)
    async with node_here(model=("scheduling",)) as (node, _, _):
        node.engine.process([Open(f"{number:256}") for number in range(2000)])
        slow = context.socket(zmq.SUB)
        slow.rcvhwm, slow.rcvbuf, slow.rcvtimeo = 1, 1 << 16, 30_000
        slow.subscribe("summary/")
        slow.connect(node.outbox.endpoint)
        await node.outbox.subscribed.wait()
        (stop := asyncio.Event()).set()
        serving = asyncio.ensure_future(node.serve(stop))
        await asyncio.sleep(0.3)
        assert (
            len({topic for topic, _ in await asyncio.to_thread(lambda: [slow.recv_multipart() for _ in range(2000)])})
            == 2000
        )
        await serving


async def test_large_messages_past_their_rate_are_refused_unread_and_small_ones_go_on(monkeypatch):
    monkeypatch.setattr("dialog_module.node.inbox.LARGE_BYTES_A_SECOND", 1000)
    monkeypatch.setattr("dialog_module.node.inbox.BURST_SECONDS", 100)
    large = [Speech("s", "a", "hello", id=n, keywords=("x" * 20_000,) * 3) for n in range(2)]
    async with node_here(model=("scheduling",)) as (node, _, _):
        heard = await hear(node, [*large, short("s")])
    [error] = (event for event in heard if isinstance(event, events.Error))
    assert (error.id, "come faster than the limit" in error.cause) == (1, True)
    assert sum(isinstance(event, events.Act) for event in heard) == 2
