"""Reads the cluster's stream of events for a bridge. It joins pieces and drops repeats."""

import secrets
from collections import Counter
from collections.abc import AsyncIterator
from typing import NamedTuple

import msgspec

from dialog_module.cluster.jetstream import EVENTS, Answers, Cluster
from dialog_module.journal.backlog import MAX_BYTES
from dialog_module.protocol.events import Event
from dialog_module.protocol.wire import decode_event

_decode_answers = msgspec.msgpack.Decoder(Answers).decode


class Logged(NamedTuple):
    """One message of the stream. `events` is None if the pieces before it can no longer be read."""

    place: int
    events: list[Event] | None
    inputs: list[int]


class EventLog:
    def __init__(self, cluster: Cluster, counters: Counter[str]) -> None:
        self._cluster, self._counters = cluster, counters
        self._published: Counter[int] = Counter()
        self._pieces: dict[int, bytearray] = {}

    async def bounds(self) -> tuple[int, int]:
        """The place after which about one backlog of events is stored, and the last place."""
        state = (await self._cluster.persist(lambda: self._cluster.streams.stream_info(EVENTS))).state
        return state.last_seq - min(state.messages, state.messages * MAX_BYTES // max(state.bytes, 1)), state.last_seq

    async def read(self, after: int) -> AsyncIterator[list[Logged]]:
        async for messages in self._cluster.read(EVENTS, "dialog.events.*", f"bridge-{secrets.token_hex(8)}", after):
            yield [self._read(m.metadata.sequence.stream, _decode_answers(m.data)) for m in messages]

    def _read(self, place: int, answers: Answers) -> Logged:
        if answers.size:
            whole = self._pieces.pop(answers.partition, bytearray())[: answers.offset]
            if len(whole) < answers.offset:
                return Logged(place, None, [])
            whole += answers.piece
            if len(whole) < answers.size:
                self._pieces[answers.partition] = whole
                return Logged(place, [], [])
            answers = _decode_answers(whole)
        seen = self._published[answers.partition]
        events = [decode_event(body) for number, body in answers.events if number > seen]
        self._counters["repeats"] += len(answers.events) - len(events)
        self._published[answers.partition] = max(seen, answers.through)
        return Logged(place, events, answers.inputs)
