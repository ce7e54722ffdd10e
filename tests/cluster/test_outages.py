"""Outages that outlast what the servers keep: an hour of events, and ten minutes of messages' identities."""

import asyncio

import msgpack
import pytest
import zmq
import zmq.asyncio

from dialog_module import Client, Speech, events
from dialog_module.journal.entries import Inputs
from dialog_module.protocol.wire import encode

pytest.importorskip("nats", reason="needs the `cluster` extra")
from dialog_module.cluster.jetstream import EVENTS, INPUTS, PUBLISHED, Answers, Server, connected

ONE_PARTITION = """jetstream { store_dir: data }
mappings { "dialog.session.*.*": "dialog.partition.{{wildcard(1)}}.{{partition(1,2)}}.{{wildcard(2)}}" }"""


@pytest.fixture
def url(start_nats):
    return start_nats(config=ONE_PARTITION).url


@pytest.fixture
def worker(url, start_worker):
    return lambda: start_worker("--server", url, "--model", "scheduling", partitions="0")


async def send(bridge, messages):
    """Returns the texts of the acts and the numbers of the receipts, up to the last message's act and `ack`."""
    with zmq.asyncio.Context() as context, context.socket(zmq.XPUB) as speech:
        speech.linger = 0
        speech.connect(bridge.input)
        async with asyncio.timeout(60), Client(None, bridge.output, topics=["act/", "ack/", "gap/"]) as client:
            await speech.recv()
            for message in messages:
                await speech.send_multipart([b"asr", msgpack.packb({"speaker": "a", "segmented": True} | message)])
            texts, seqs = [], []
            while messages[-1]["text"] not in texts or messages[-1]["seq"] not in seqs:
                event = await anext(client)
                if isinstance(event, events.Act):
                    texts.append(event.text)
                else:
                    seqs.append(event.seq)
            return texts, seqs


@pytest.mark.parametrize("end", ["terminate", "kill"])
async def test_events_that_have_expired_are_not_published_again(url, worker, start_node, end):
    first, bridge = worker(), start_node("--server", url, command="bridge")
    async with asyncio.timeout(120), connected(Server([url])) as cluster:
        async with Client(bridge.input, bridge.output, topics=["act/"], timeout=60) as client:
            await client.send(Speech("s", "a", "hello", segmented=True))
            await anext(client)
        through = Answers(*msgpack.unpackb(await cluster.last(EVENTS, "dialog.events.0"))).through
        while end == "kill" and await cluster.last(PUBLISHED, "dialog.published.0") != b"%d" % through:
            await asyncio.sleep(0.01)
        getattr(first, end)()
        first.wait()
        bridge.stop()
        await cluster.streams.purge_stream(EVENTS)
        bridge.start()
        async with Client(bridge.input, bridge.output, topics=["act/"], timeout=60) as client:
            await asyncio.to_thread(worker)
            await client.send(Speech("s", "b", "bye", segmented=True))
            act = await anext(client)
    assert (act.text, act.unit) == ("bye", 1)


async def test_an_ordered_senders_message_counts_once_after_the_duplicate_window(url, worker, start_node):
    worker()
    bridge = start_node("--server", url, command="bridge")
    messages = [
        {"session": session, "text": str(seq), "seq": seq, "sender": "me", "oldest": 0}
        for seq, session in enumerate("sstss")
    ]
    async with asyncio.timeout(120), connected(Server([url])) as cluster:
        config = (await cluster.streams.stream_info(INPUTS)).config
        await cluster.streams.update_stream(config.evolve(duplicate_window=0.1))
        assert sorted((await send(bridge, messages[:4]))[0]) == ["0", "1", "2", "3"]
        tick = "dialog.partition.in.0.test", encode(Inputs([])), "later"
        place = await cluster.append(*tick)
        while await cluster.append(*tick) == place:  # until the server has forgotten it, and so all before it
            await asyncio.sleep(0.05)
        bridge.kill()
        bridge.start()
        assert (await send(bridge, messages))[0] == ["4"]


async def test_a_sessions_own_numbers_outlive_the_bridge(url, worker, start_node):
    worker()
    bridge = start_node("--server", url, command="bridge")
    messages = [{"session": "s", "text": str(seq), "seq": seq} for seq in range(3)]
    assert await send(bridge, messages[:2]) == (["0", "1"], [0, 1])
    bridge.kill()
    bridge.start()
    assert await send(bridge, messages) == (["2"], [0, 1, 2])
