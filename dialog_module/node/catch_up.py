"""Answers the steps that were deferred: short ones on the loop, and long ones in a forked child.

The child's change is recorded when it is adopted, so a journal replays in the order in which events went out.
"""

import asyncio
import heapq
import time
from collections.abc import Callable, Iterator

import msgspec

from dialog_module.background import in_child
from dialog_module.engine.deferral import DeferredStep, SessionChange
from dialog_module.engine.engine import Engine
from dialog_module.journal.backlog import Encoded
from dialog_module.journal.entries import Inputs
from dialog_module.node.pacing import SESSION_SECONDS, Pacer, owner_of
from dialog_module.node.sockets import Sockets
from dialog_module.protocol.messages import Open
from dialog_module.protocol.wire import encode

CHILD_SECONDS = 0.15  # estimated, beyond a child's first step. What it gives back has to be published at once
REST_SECONDS = 0.03  # between adopting and the next fork, so that speech does not wait for both in a row
Commit = Callable[[Inputs, Encoded, float], None]
Queue = tuple[bool, str]  # of an owner's sessions, or of one session that has no owner
_decode = msgspec.msgpack.Decoder(tuple[SessionChange, Encoded, float]).decode


class CatchUp:
    """Two tasks share the work. One takes the oldest step and one the smallest, so that no kind waits for the other."""

    def __init__(self, engine: Engine, pacer: Pacer, sockets: Sockets, commit: Commit) -> None:
        self._engine, self._pacer, self._commit = engine, pacer, commit
        self._in_child: set[Queue] = set()
        self._changed = asyncio.Event()
        sockets.start(self._work(lambda step: step.number))
        sockets.start(self._work(lambda step: step.size))

    def notify(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._changed.wait()

    async def _work(self, rank: Callable[[DeferredStep], int]) -> None:
        while True:
            await self.until(lambda: bool(self._queues()))
            queues = self._queues()
            queue = min(queues, key=lambda queue: rank(next(self._steps(queues[queue]))))
            steps, is_long = self._next_run(queues[queue])
            if not (is_long and await self._answer_in_child(queue, steps)):
                began, names = time.process_time(), tuple(step.session for step in steps)
                self._record(names, Encoded.of(self._engine.catch_up(names)), time.process_time() - began)
            self.notify()
            await asyncio.sleep(REST_SECONDS if is_long else 0)

    def _queues(self) -> dict[Queue, list[str]]:
        state, queues = self._engine.state, dict[Queue, list[str]]()
        for name in state.deferred:
            owner = owner_of(state, name)
            if (queue := (False, name) if owner is None else (True, owner)) not in self._in_child:
                queues.setdefault(queue, []).append(name)
        return queues

    def _steps(self, names: list[str]) -> Iterator[DeferredStep]:
        deferred = self._engine.state.deferred
        return iter(heapq.merge(*(deferred[name] for name in names), key=lambda step: step.number))

    def _next_run(self, names: list[str]) -> tuple[list[DeferredStep], bool]:
        """A run ends before an `open`, which may bring another owner, and a long one is of one open session."""
        sessions, run, total, is_long = self._engine.state.sessions, list[DeferredStep](), 0.0, False
        for step in self._steps(names):
            total += self._pacer.estimate(sessions.get(step.session), step.message, step.expires)
            if not run:
                is_long = total > SESSION_SECONDS and step.session in sessions and not isinstance(step.message, Open)
            elif is_long:
                if total > CHILD_SECONDS or step.session != run[0].session or run[-1].closes:
                    break
            elif total > SESSION_SECONDS:
                break
            if run and isinstance(step.message, Open):
                break
            run.append(step)
        return run, is_long

    async def _answer_in_child(self, queue: Queue, steps: list[DeferredStep]) -> bool:
        name, count = steps[0].session, len(steps)

        def work_out() -> bytes:
            began = time.process_time()
            change, events = self._engine.work_out(name, count)
            return encode((change, Encoded.of(events), time.process_time() - began))

        self._in_child.add(queue)
        try:
            change, events, seconds = _decode(await in_child(work_out))
        except ChildProcessError:
            return False
        finally:
            self._in_child.remove(queue)
        self._record((name,) * count, events + Encoded.of(self._engine.adopt(name, count, change)), seconds)
        return True

    def _record(self, names: tuple[str, ...], events: Encoded, seconds: float) -> None:
        self._commit(Inputs([], self._engine.state.time, caught_up=names), events, seconds)
