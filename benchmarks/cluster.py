"""Three NATS servers, two workers and a bridge on loopback: throughput, then a worker and a server killed under load.

    python benchmarks/cluster.py CORPORA

It needs `nats-server` on PATH. The server that is killed is the leader of the input log.
"""

import asyncio
import datetime
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import nats
from reliability import by_session
from rig import dialogues, free_endpoint, interleaved, started

from dialog_module import Client, Engine, Open, Speech, events, load_model

CONFIG = Path(__file__).parent.parent / "examples" / "nats.conf"
RATE = 500  # units a second while things fail


def start_servers(stack: ExitStack) -> tuple[dict[str, subprocess.Popen[bytes]], list[str]]:
    urls, routes = ([free_endpoint().replace("tcp", "nats") for _ in range(3)] for _ in range(2))
    servers = {}
    for name, url, route in zip("abc", urls, routes, strict=True):
        flags = ["-p", url.rpartition(":")[2], "-n", name, "--cluster_name", "trial", "--cluster", route]
        line = ["nats-server", "-c", CONFIG, *flags, "--routes", ",".join(routes)]
        servers[name] = subprocess.Popen(
            line, cwd=stack.enter_context(tempfile.TemporaryDirectory()), stderr=subprocess.DEVNULL
        )
        stack.callback(lambda server=servers[name]: (server.kill(), server.wait()))
    return servers, urls


async def stretch(
    client: Client, units: Sequence[Speech], heard: list[events.Event], fault: Callable[[], Awaitable[None]] | None
) -> tuple[float, float]:
    """Send units, steadily if there is to be a fault. Returns units a second, and the longest that one waited."""
    due: dict[str, list[float]] = {}
    start, longest = time.perf_counter(), 0.0

    async def speak() -> None:
        for number, unit in enumerate(units):
            moment = start + number / RATE if fault else time.perf_counter()
            await asyncio.sleep(moment - time.perf_counter())
            due.setdefault(unit.session, []).append(moment)
            await client.send(unit)

    async def fail() -> None:
        await asyncio.sleep(1)
        await (fault() if fault else asyncio.sleep(0))

    work, left = asyncio.gather(speak(), fail()), len(units)
    while left:
        heard.append(event := await asyncio.wait_for(anext(client), 120))
        if isinstance(event, events.Act):
            longest, left = max(longest, time.perf_counter() - due[event.session].pop(0)), left - 1
    rate = len(units) / (time.perf_counter() - start)
    await work
    return rate, longest


async def main(corpora: Path) -> None:
    spoken = dialogues(corpora, "travel", "test", "dev")
    opens, units = [Open(d.name, date=datetime.date(2019, 3, 1)) for d in spoken], interleaved(spoken)
    with ExitStack() as stack:
        servers, urls = start_servers(stack)
        flags = [flag for url in urls for flag in ("--server", url)]
        workers = [
            stack.enter_context(started("worker", "--partitions", p, *flags, sockets=False)) for p in ("0-3", "4-7")
        ]
        bridge = stack.enter_context(started("bridge", *flags))

        async def replace_worker() -> None:
            workers[0].kill()
            await asyncio.to_thread(workers[0].start)

        async def kill_leader() -> None:
            async with await nats.connect(urls) as connection:
                leader = (await connection.jetstream().stream_info("dialog-inputs")).cluster.leader
            servers[leader].kill()

        heard: list[events.Event] = []
        async with Client(bridge.input, bridge.output, timeout=120) as client:
            for opening in opens:
                await client.send(opening)
            await client.flush()
            first, second, third = (units[a:b] for a, b in pairwise([0, 10_000, 13_000, len(units)]))
            used = [-process.cpu for process in (bridge, *workers)]
            rate, _ = await stretch(client, first, heard, None)
            used = [(before + p.cpu) / len(first) * 1e6 for before, p in zip(used, (bridge, *workers), strict=True)]
            print(f"{rate:,.0f} units a second; CPU a unit: bridge {used[0]:.0f} µs, workers {sum(used[1:]):.0f} µs")
            for part, fault in ((second, replace_worker), (third, kill_leader)):
                _, longest = await stretch(client, part, heard, fault)
                print(f"{fault.__name__}: the longest wait was {longest:.1f} s")
            await client.flush()
            heard += client.waiting()
    single = Engine({"travel": load_model()}).process([*opens, *units])
    print(f"{len(units)} units; the events equal a single node's: {by_session(heard) == by_session(single)}")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]))) if len(sys.argv) == 2 else sys.exit(__doc__)
