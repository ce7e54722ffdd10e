"""Whatever is lost between a node and a subscriber, the subscriber has each event once, or is told what it has not."""

import asyncio
import random

import pytest

from dialog_module import Client
from dialog_module.journal import backlog as backlog_module
from dialog_module.journal.backlog import Backlog, Encoded
from dialog_module.node import sockets
from dialog_module.node.outbox import Outbox
from dialog_module.node.sequencer import Sequencer
from dialog_module.protocol.events import Act, Error, FlowStatus, Mark, Retract, Source
from dialog_module.protocol.wire import encode, missed_batches


def act(number, text=""):
    return Act("s", number, "a", text, "x", "", 1.0, False, Source((0, 0), True), [], (), FlowStatus("x", "ok"))


class Link:
    """A backlog, and a subscriber to its `act` events behind a connection that loses frames."""

    def __init__(self):
        self.backlog, self.delivered, self.losses = Backlog.new(1), [], []
        self.sequencer = Sequencer((b"act/",), self.delivered.extend, lambda *loss: self.losses.append(loss))
        self.publish([])

    def publish(self, events, arrives=lambda: True):
        after, encoded = self.backlog.cursor, Encoded.of(events)
        self.backlog.append(encoded, 0)
        frames = zip(encoded.topics, encoded.bodies, strict=True)
        self.sequencer.held += [frame for frame in frames if frame[0].startswith(b"act/") and arrives()]
        if arrives():
            self.sequencer.end_batch(Mark("", after, self.backlog.cursor, b" ".join(encoded.topics).decode()))
        while (request := self.sequencer.request) and arrives():
            self.sequencer.fill(request, self.backlog.between(*missed_batches(request)))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kept", [1500, 1 << 20])
def test_every_event_comes_once_and_in_order_or_is_counted_as_missed(seed, kept, monkeypatch):
    monkeypatch.setattr(backlog_module, "MAX_BYTES", kept)
    monkeypatch.setattr(backlog_module, "REPLY_BYTES", 1000)
    rng, link, numbers = random.Random(seed), Link(), {}
    for _ in range(300):
        acts = [act(len(numbers) + n) for n in range(rng.randrange(4))]
        numbers |= {encode(event): event.unit for event in acts}
        chance = rng.choice([0, 0.5, 1])
        link.publish([*acts, Retract("s", 0)], lambda chance=chance: rng.random() < chance)
    link.publish([])
    heard = [numbers[body] for _, body in link.delivered]
    assert heard == sorted(set(heard))
    assert len(heard) + sum(acts for _, acts in link.losses) == len(numbers)
    assert bool(link.losses) == (kept == 1500)


def test_units_that_a_power_cut_took_from_the_node_are_reported_and_later_ones_come():
    link = Link()
    synced = link.backlog.cursor
    link.publish([act(0)])
    link.backlog = Backlog.at(synced)
    link.backlog.resume(2)
    link.publish([act(0, "again")])
    assert [body for _, body in link.delivered] == [encode(act(0)), encode(act(0, "again"))]
    assert "no longer knows 1 units" in link.losses[0][0]


@pytest.mark.parametrize(("kept", "form"), [(1 << 25, "native"), (1 << 25, "psi"), (1 << 20, "native")])
async def test_a_client_that_stalls_gets_what_overflowed_its_queue_or_hears_how_much_is_gone(monkeypatch, kept, form):
    monkeypatch.setattr("dialog_module.node.outbox.QUEUE", 10)
    monkeypatch.setattr("dialog_module.node.client.SOCKET_QUEUE", 10)
    monkeypatch.setattr(backlog_module, "MAX_BYTES", kept)
    with sockets.Sockets(linger_ms=0) as own:
        outbox = Outbox(own, "tcp://127.0.0.1:*", form)
        async with asyncio.timeout(60), Client(None, outbox.endpoint) as client:
            for number in range(1000):  # without a turn for the client
                outbox.publish_batch(Encoded.of([act(number, "x" * 20_000)]), 0)
            heard = []
            while not heard or getattr(heard[-1], "unit", 0) < 999:
                await asyncio.sleep(0.01)
                outbox.publish([])  # as a heartbeat would
                heard += client.waiting()
    units = [event.unit for event in heard if isinstance(event, Act)]
    assert outbox.counters["stalls"] and units == sorted(set(units)) and len(units) + client.missed == 1000
    assert any(isinstance(event, Error) for event in heard) == bool(client.missed) == (kept == 1 << 20)
