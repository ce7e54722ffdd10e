import asyncio

import zmq

from dialog_module.node import sockets
from dialog_module.node.outbox import Outbox
from dialog_module.protocol.events import Error


async def test_a_stalled_subscriber_is_counted_and_the_others_get_everything(context, monkeypatch):
    monkeypatch.setattr("dialog_module.node.outbox.QUEUE", 50)
    with sockets.Sockets(linger_ms=0) as own:
        outbox = Outbox(own, "tcp://127.0.0.1:*")
        stalled, healthy = context.socket(zmq.SUB), context.socket(zmq.SUB)
        for name, subscriber in (("stalled", stalled), ("healthy", healthy)):
            subscriber.rcvhwm, subscriber.rcvtimeo = 1, 30_000
            subscriber.subscribe("error/")
            subscriber.subscribe(f"welcome/{name}/")
            subscriber.connect(outbox.endpoint)
            while not subscriber.poll(10):
                outbox.publish([])
            subscriber.recv_multipart()
        for number in range(400):
            outbox.publish([Error(str(number), "x" * 100_000)])
            assert healthy.recv_multipart()[0] == b"error/%d/" % number
        assert outbox.counters["stalls"] >= 1


async def test_a_subscriber_that_takes_none_of_many_large_events_is_cut_off(context, monkeypatch, caplog):
    monkeypatch.setattr("dialog_module.node.subscribers.MAX_BYTES_BEHIND", 5_000_000)
    with sockets.Sockets(linger_ms=0) as own:
        outbox = Outbox(own, "tcp://127.0.0.1:*")
        stalled = context.socket(zmq.SUB)
        stalled.rcvhwm = 1
        stalled.subscribe("error/")
        stalled.connect(outbox.endpoint)
        await outbox.subscribed.wait()
        for _ in range(1000):
            if "has stopped reading" not in caplog.text:
                outbox.publish([Error("s", "x" * 500_000)])
                await asyncio.sleep(0.001)
        assert "has stopped reading" in caplog.text
