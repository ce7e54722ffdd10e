"""The cluster's subjects, streams and store, and a reader that gives a stream in order through any failure.

The server maps `dialog.session.KIND.TOKEN` to `dialog.partition.KIND.N.TOKEN`, and so decides the partitions.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple, TypeVar

import nats
from msgspec import Raw, Struct
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NotFoundError
from nats.js.object_store import ObjectStore

from dialog_module.errors import InputError
from dialog_module.progress import log

T = TypeVar("T")
INPUTS, EVENTS, STORE = "dialog-inputs", "dialog-events", "dialog-store"
PUBLISHED = "dialog-published"  # the number of each partition's last event, which outlives the event
ORDER = "Dialog-Order"  # a header: a number for an ordered sender and session, and the message's `seq`
TIMEOUT = 2.0  # seconds for one request to the server
COMPLAIN_AFTER = 5.0
FETCH = 256
PROBES = 2048  # sessions that are sent through the mapping, to find how many partitions it has
HEADER_BYTES = 512  # of a message's room in `max_payload`, for what goes around its content
_FULL = {10023, 10028, 10047, 10077}  # JetStream's codes for a store that has no room


class Server(NamedTuple):
    """`replicas` and `keep_days` count only for whoever first makes the streams."""

    urls: Sequence[str]
    credentials: str | None = None
    replicas: int | None = None
    keep_days: float | None = None


class Answers(Struct, array_like=True, omit_defaults=True):
    """Events of one partition with their numbers there, by which repeats are known, and the inputs that they answer.

    One that is too large for a message is encoded, and goes as several that each hold a `piece` at an `offset`.
    """

    partition: int
    events: list[tuple[int, Raw]]
    through: int
    inputs: list[int]
    piece: bytes = b""
    offset: int = 0
    size: int = 0


def session_subject(kind: str, session: str) -> str:
    """A hash keeps the user's text out of the subject."""
    return f"dialog.session.{kind}.{hashlib.sha256(session.encode()).hexdigest()[:16]}"


def partition_subject(kind: str, partition: int | str, token: str = "*") -> str:
    return f"dialog.partition.{kind}.{partition}.{token}"


class Cluster:
    """`problem` says why the servers are not doing what they are asked, while that lasts."""

    store: ObjectStore

    def __init__(self, client: Client, partitions: int) -> None:
        self.client, self.partitions = client, partitions
        self.streams = client.jetstream(timeout=TIMEOUT)
        self.problem: str | None = None

    @property
    def room(self) -> int:
        """The bytes that one message can hold."""
        return self.client.max_payload - HEADER_BYTES

    async def persist(self, attempt: Callable[[], Awaitable[T]], on_full: Callable[[str], object] | None = None) -> T:
        """Try until the servers answer. They cannot while they elect a leader, or have no room."""
        began, problem = time.monotonic(), None
        while True:
            try:
                result = await attempt()
            except (NatsError, TimeoutError) as error:
                if isinstance(error, APIError) and error.err_code in _FULL:
                    problem = f"the cluster's store is full ({error.description})"
                    if on_full:
                        on_full(problem)
                        on_full = None
                elif time.monotonic() > began + COMPLAIN_AFTER:
                    problem = f"JetStream does not answer ({error or 'timeout'})"
                if problem and problem != self.problem:
                    log.warning("Waiting, because %s", problem)
                    self.problem = problem
                await asyncio.sleep(0.25)
            else:
                self.problem = None if problem else self.problem
                return result

    async def append(
        self,
        subject: str,
        payload: bytes,
        identity: str,
        on_full: Callable[[str], object] | None = None,
        order: str | None = None,
    ) -> int:
        """Store a message once, however often it has to be sent. Returns its place in the stream."""
        headers = {"Nats-Msg-Id": identity} | ({ORDER: order} if order else {})
        return (await self.persist(lambda: self.streams.publish(subject, payload, headers=headers), on_full)).seq

    async def last(self, stream: str, subject: str) -> bytes | None:
        async def attempt() -> bytes | None:
            try:
                return (await self.streams.get_last_msg(stream, subject)).data
            except NotFoundError:
                return None

        return await self.persist(attempt)

    async def request(self, subject: str, body: bytes, seconds: float) -> bytes | None:
        """A worker's reply, which comes in pieces and ends with an empty one. None if no worker is there."""
        inbox = await self.client.subscribe(self.client.new_inbox())
        try:
            await self.client.publish(subject, body, reply=inbox.subject)
            pieces = []
            while piece := (await inbox.next_msg(seconds)).data:
                pieces.append(piece)
            return b"".join(pieces) or None
        except (NatsError, TimeoutError):
            return None
        finally:
            with suppress(NatsError):
                await inbox.unsubscribe()

    async def respond(self, request: Msg, body: bytes) -> None:
        for start in (*range(0, len(body), self.room), len(body)):
            await request.respond(body[start : start + self.room])

    async def read(self, stream: str, subject: str, consumer: str, after: int) -> AsyncIterator[list[Msg]]:
        """Every message past `after`, once and in order. At any doubt the consumer starts again from the last one."""
        while True:
            with suppress(NatsError, TimeoutError):
                async for messages in self._read_while_sure(stream, subject, consumer, after):
                    after = messages[-1].metadata.sequence.stream
                    yield messages
            await asyncio.sleep(0.25)

    async def _read_while_sure(self, stream: str, subject: str, name: str, after: int) -> AsyncIterator[list[Msg]]:
        with suppress(NotFoundError):
            await self.streams.delete_consumer(stream, name)
        config = api.ConsumerConfig(
            durable_name=name, filter_subject=subject, ack_policy=api.AckPolicy.ALL, ack_wait=5,
            deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE, opt_start_seq=after + 1, inactive_threshold=3600,
        )  # fmt: skip
        await self.streams.add_consumer(stream, config)
        subscription = await self.streams.pull_subscribe_bind(name, stream)
        delivered = 0
        try:
            while True:
                messages = []
                with suppress(TimeoutError):
                    messages = await subscription.fetch(FETCH, timeout=1)
                if not messages:
                    if (await subscription.consumer_info()).num_ack_pending:
                        return  # something was sent that never came
                    continue
                for message in messages:
                    delivered += 1
                    if message.metadata.sequence.consumer != delivered or message.metadata.sequence.stream <= after:
                        return
                    after = message.metadata.sequence.stream
                await messages[-1].ack()
                yield messages
        finally:
            with suppress(NatsError):
                await subscription.unsubscribe()


@asynccontextmanager
async def connected(server: Server) -> AsyncIterator[Cluster]:
    async def complain(error: Exception) -> None:
        causes.append(str(error))
        del causes[:-1]

    causes = ["no answer"]
    try:
        async with asyncio.timeout(5):
            client = await nats.connect(
                list(server.urls), user_credentials=server.credentials, error_cb=complain,
                max_reconnect_attempts=-1, reconnect_time_wait=0.25, ping_interval=5,
            )  # fmt: skip
    except (NatsError, TimeoutError):
        raise InputError(f"--server: cannot connect to NATS: {causes[0]}") from None
    try:
        cluster = Cluster(client, await _count_partitions(client))
        replicas = server.replicas or min(3, max(len(server.urls), len(client.discovered_servers)))
        cluster.store = await cluster.persist(lambda: _prepare(cluster.streams, replicas, server.keep_days))
        yield cluster
    finally:
        await client.close()


async def _count_partitions(client: Client) -> int:
    probes = await client.subscribe(partition_subject("probe", "*"))
    for number in range(PROBES):
        await client.publish(session_subject("probe", str(number)))
    try:
        return 1 + max([int((await probes.next_msg(TIMEOUT)).subject.split(".")[3]) for _ in range(PROBES)])
    except TimeoutError:
        raise InputError("--server: its configuration lacks the mapping of dialog.session.*.* to partitions") from None
    finally:
        await probes.unsubscribe()


async def _prepare(streams: JetStreamContext, replicas: int, keep_days: float | None) -> ObjectStore:
    for name, subject, age in (
        (INPUTS, partition_subject("in", "*"), (keep_days or 0) * 86_400),
        (EVENTS, "dialog.events.*", 3600),
    ):
        try:
            await streams.stream_info(name)
        except NotFoundError:
            window = min(600, age or 600)
            await streams.add_stream(
                name=name, subjects=[subject], num_replicas=replicas, max_age=age, duplicate_window=window
            )
    try:
        await streams.stream_info(PUBLISHED)
    except NotFoundError:
        copies = (await streams.stream_info(EVENTS)).config.num_replicas
        await streams.add_stream(
            name=PUBLISHED, subjects=["dialog.published.*"], num_replicas=copies, max_msgs_per_subject=1
        )
    try:
        return await streams.object_store(STORE)
    except NotFoundError:
        return await streams.create_object_store(STORE, api.ObjectStoreConfig(bucket=STORE, replicas=replicas))
