import msgpack
import pytest
import zmq


class Peer:
    """A client that shares no code with the product."""

    def __init__(self, context, node, topics=("",)):
        self.events, self.speech = context.socket(zmq.SUB), context.socket(zmq.XPUB)
        self.events.rcvtimeo = self.speech.rcvtimeo = 30_000
        self.events.rcvhwm = self.speech.sndhwm = 0
        for topic in (*topics, "welcome/peer/"):
            self.events.subscribe(topic)
        self.events.connect(node.output)
        self.early = self.until("welcome")[:-1]
        self.speech.connect(node.input)
        self.speech.recv()

    def send(self, **fields):
        self.speech.send_multipart([b"asr", msgpack.packb(fields)])

    def until(self, kind):
        """The events up to the first of this type, each with its `topic`."""
        events = []
        while not events or events[-1]["type"] != kind:
            topic, body = self.events.recv_multipart()
            events.append(msgpack.unpackb(body) | {"topic": topic.decode()})
        return events


@pytest.fixture
def context():
    context = zmq.Context()
    context.linger = 0
    yield context
    context.destroy(0)


@pytest.fixture(params=["node", "bridge"])
def either(request, spawn, start_node):  # in this order, the bridge stops before its server does
    """A node with the `scheduling` model, or a bridge to a cluster with it. Both speak the same protocol."""
    if request.param == "node":
        return start_node("--model", "scheduling")
    server = "--server", request.getfixturevalue("start_nats")().url
    request.getfixturevalue("start_worker")(*server, "--model", "scheduling", "--hints")
    return start_node(*server, command="bridge")


@pytest.fixture
def peer(context):
    return lambda node, *topics: Peer(context, node, topics or ("",))
