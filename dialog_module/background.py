"""Runs long work away from the loop, so that it holds nobody up."""

import asyncio
import contextlib
import os
import signal
import socket
import sys
from collections.abc import Callable, Collection
from typing import NoReturn, TypeVar

from dialog_module.progress import log

T = TypeVar("T")
SWITCH_SECONDS = 0.0001
TIMEOUT = 300  # seconds
NICENESS = 10


async def in_thread(work: Callable[[], T]) -> T:
    """For work that makes objects. The loop lets go of the interpreter often, and would wait 5 ms each time."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        return await asyncio.to_thread(work)
    finally:
        sys.setswitchinterval(interval)


async def in_child(work: Callable[[], bytes], keep: Collection[int] = ()) -> bytearray:
    """For work that reads the state. A forked child has it as it was at the call, with only the files in `keep`.

    After a `ChildProcessError` the caller does the work itself, and so meets any error in it.
    """
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            try:
                child = os.fork()
            except OSError as error:
                log.warning("No process could be started for long work, so sessions wait for it: %s", error.strerror)
                raise ChildProcessError from None
            if not child:
                _be_child(work, theirs, keep)
        ours.setblocking(False)
        result = bytearray()
        try:
            while piece := await asyncio.get_running_loop().sock_recv(ours, 1 << 20):
                result += piece
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            _, status = os.waitpid(child, 0)
    if status:
        raise ChildProcessError
    return result


def _be_child(work: Callable[[], bytes], parent: socket.socket, keep: Collection[int]) -> NoReturn:
    """It lets go of the ports and the journal's lock first, so that a killed parent can start again at once."""
    try:
        signal.set_wakeup_fd(-1)
        for descriptor in {*map(int, os.listdir("/dev/fd"))} - {parent.fileno(), *keep}:  # noqa: PTH208
            with contextlib.suppress(OSError):
                os.close(descriptor)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(TIMEOUT)
        os.nice(NICENESS)
        if sys.platform == "linux":  # a core without children: even a nice one keeps its core until the next tick
            os.sched_setaffinity(0, sorted(cores := os.sched_getaffinity(0))[1:] or cores)
        parent.sendall(work())
        os._exit(0)
    finally:
        os._exit(1)
