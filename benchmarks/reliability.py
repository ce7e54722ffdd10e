"""Kills, soaks and fuzzes real nodes on loopback, and says what survived.

python benchmarks/reliability.py CORPORA [equal kills bridge stop reloads largest fuzz oversize soak long restart]
"""

import argparse
import asyncio
import contextlib
import datetime
import json
import multiprocessing
import random
import string
import subprocess
import tempfile
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import msgpack
import zmq
from msgspec.structs import replace
from rig import COMMAND, Line, Process, dialogues, free_endpoint, interleaved, started

from dialog_module import (
    Alternative,
    Argument,
    Client,
    Close,
    Engine,
    Open,
    Parse,
    Speech,
    Word,
    ask,
    control,
    events,
    load_model,
)
from dialog_module.playback.player import events_of
from dialog_module.playback.recording import Recording
from dialog_module.protocol.endpoints import control_endpoint
from dialog_module.protocol.wire import encode

TODAY = datetime.date(2019, 3, 1)
GOLDEN = Path(__file__).parent.parent / "protocols" / "golden.jsonl"
NATS = Path(__file__).parent.parent / "examples" / "nats.conf"
MINUTES = 10.0
Sessions = dict[str, list[events.Event]]


def by_session(found: Iterable[events.Event]) -> Sessions:
    sessions = defaultdict(list)
    for event in found:
        if not isinstance(event, events.Ack):
            sessions[event.session].append(event)
    return sessions


def equal(corpora: Path) -> str:
    """All of travel/test, interleaved over sockets, against `replay`."""
    spoken = dialogues(corpora, "travel", "test")
    messages = [*(Open(d.name, date=TODAY) for d in spoken), *interleaved(spoken), *(Close(d.name) for d in spoken)]
    with started("run") as node:
        line = Line(node, "act/", "next/", "summary/")
        for message in messages:
            line.send(encode(message))
        live = [msgpack.unpackb(line.receive(b"")) for _ in range(2 * len(messages) - 2 * len(spoken))]
    flags = ["replay", corpora / "travel" / "test.jsonl.gz", "--json", "--date", str(TODAY)]
    printed = subprocess.run([*COMMAND, *flags], capture_output=True, check=True).stdout.splitlines()
    replayed = [event for event in map(json.loads, printed) if event["type"] in ("act", "next", "summary")]
    same = sorted(live, key=lambda e: e["session"]) == sorted(replayed, key=lambda e: e["session"])
    return f"{sum(event['type'] == 'act' for event in live)} units answered; equal to replay: {same}"


def kills(corpora: Path) -> str:
    """A quarter of the sessions share ten owners."""
    with tempfile.TemporaryDirectory() as folder, started("run", "--journal", folder) as node:
        result, unbroken = asyncio.run(_kills(corpora, node, owners=True))
        node.kill()
        replayed = by_session(events_of(Recording(Path(folder))))
    return f"{result}; so does the journal's replay: {replayed == unbroken}"


def bridge(corpora: Path) -> str:
    """The same through a bridge, which is what is killed. It needs `nats-server` on PATH."""
    url = free_endpoint().replace("tcp", "nats")
    with tempfile.TemporaryDirectory() as folder:
        line = ["nats-server", "-c", NATS, "-p", url.rpartition(":")[2]]
        with subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL) as server:
            try:
                with (
                    started("worker", "--partitions", "0-7", "--server", url, sockets=False),
                    started("bridge", "--server", url) as front,
                ):
                    return asyncio.run(_kills(corpora, front, owners=False))[0]
            finally:
                server.kill()


async def _kills(corpora: Path, victim: Process, owners: bool, count: int = 100) -> tuple[str, Sessions]:
    """Each kill comes a random moment into the answers to a burst. A plain `Client` is all that asks for anything.

    Every hundredth dialogue is also said as one long turn, which a node answers in the background.
    """
    spoken, rng, messages = dialogues(corpora, "travel", "dev", "test", "train")[:2500], random.Random(0), []
    for first in range(0, len(spoken), 100):
        group = spoken[first : first + 100]
        for number, dialogue in enumerate(group):
            messages.append(
                Open(dialogue.name, date=TODAY, owner=f"{number % 40}" if owners and number % 4 == 0 else None)
            )
        messages.append(Speech(group[0].name, "customer", " ".join(u.text for d in group for u in d.units)[:20_000]))
        messages += [*interleaved(group), *(Close(dialogue.name) for dialogue in group)]
    unbroken = by_session(Engine({"travel": load_model()}).process(messages))
    burst, in_flight, heard = len(messages) // count + 1, 0, []
    async with Client(victim.input, victim.output, timeout=120) as client:
        for first in range(0, len(messages), burst):
            for message in messages[first : first + burst]:
                await client.send(message)
            await asyncio.sleep(rng.uniform(0, 0.06))
            victim.kill()
            in_flight += bool(client._unacknowledged)
            await asyncio.to_thread(victim.start)
            await client.flush()
        with contextlib.suppress(TimeoutError):
            while True:
                heard += [await asyncio.wait_for(anext(client), 5), *client.waiting()]
    return (
        f"{count} kills, {in_flight} with messages in flight; {len(messages)} messages; {len(heard)} events of "
        f"{sum(map(len, unbroken.values()))}, {client.lost} reports of loss; they equal an unbroken run's: "
        f"{by_session(heard) == unbroken}"
    ), unbroken


def stop(_: Path) -> str:
    """SIGTERM with 150,000 messages waiting, each for a session of its own, and a subscriber that reads slowly."""
    count = 150_000
    with started("run") as node:
        line = Line(node, "act/", "summary/")
        node.process.suspend()
        for number in range(count):
            line.send(encode(Speech(str(number), "customer", "hello", segmented=True)))
        node.process.terminate()
        node.process.resume()
        kinds, line.events.rcvtimeo = Counter(), 10_000
        with contextlib.suppress(zmq.Again):
            while kinds[b"summary"] < count:
                kinds[line.events.recv_multipart()[0].partition(b"/")[0]] += 1
        return f"{kinds[b'act']} acts and {kinds[b'summary']} summaries of {count}; exit status {node.process.wait()}"


def reloads(_: Path) -> str:
    with tempfile.TemporaryDirectory() as folder, started("run", "--journal", folder) as node, beside(node) as waits:
        sizes = []
        for _ in range(21):
            asyncio.run(ask(control_endpoint(node.input), control.AskReload(), control.Status, timeout=60))
            sizes.append(node.megabytes)
    return f"MB after 1, 11 and 21 reloads: {', '.join(f'{size:.0f}' for size in sizes[::10])}; {summed_up(waits)}"


def largest(corpora: Path) -> str:
    """Under a 1 GB cap, the largest legal messages of every kind as fast as the node takes them, beside good speech.

    A subscriber to everything never reads. Meanwhile the longest session's state is asked for. At the end, `kill -9`.
    """
    kinds = list(largest_messages(" ".join(u.text for d in dialogues(corpora, "travel", "dev") for u in d.units)))
    rng, peak, sent = random.Random(0), 0.0, 0
    with (
        tempfile.TemporaryDirectory() as folder,
        started("run", "--journal", folder, "--flush", 2, prefix=["prlimit", f"--as={1 << 30}"]) as node,
    ):
        line, stalled = Line(node, "act/long/"), zmq.Context.instance().socket(zmq.SUB)
        line.pump(Speech("long", "customer", "i need a flight to boston", segmented=True) for _ in range(30_000))
        stalled.rcvhwm, stalled.linger = 1, 0
        stalled.subscribe("")
        stalled.connect(node.output)
        flood, end = Line(node, queue=4), time.monotonic() + 60 * MINUTES
        with beside(node) as waits:
            while time.monotonic() < end:
                session = f"large-{rng.randrange(200)}"
                flood.send(
                    encode(Close(session) if rng.random() < 0.05 else replace(rng.choice(kinds), session=session))
                )
                if (sent := sent + 1) % 2000 == 0:  # no more often, since reading its memory holds the node up
                    peak = max(peak, node.all_megabytes)
                    asyncio.run(ask(control_endpoint(node.input), control.AskState("long"), control.State, timeout=120))
        counters = asyncio.run(ask(control_endpoint(node.input), control.AskStatus(), control.Status)).counters
        longest = max(path.stat().st_size for path in Path(folder).glob("*.log")) / 1e6
        node.kill()
        began = time.monotonic()
        node.start()
        Line(node, "act/after/").pump([Speech("after", "customer", "hello", segmented=True)])
        return (
            f"{sent} messages in {MINUTES:g} min, {counters['error']} refused; at most {peak:.0f} MB in all; "
            f"largest file {longest:.0f} MB; {summed_up(waits)}; back {time.monotonic() - began:.1f} s after a kill"
        )


def largest_messages(talk: str) -> Iterator[Speech | Open]:
    rng = random.Random(0)

    def noise(size: int) -> str:
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(size // 6))

    text, timed = talk[:20_000], {"start": 0.0, "end": 1500.0}
    arguments = tuple(Argument("date", noise(5000)) for _ in range(200))
    for fields in (
        {"text": text},
        {"text": text, "segmented": True},
        {"text": text, "final": False},
        {
            "text": text,
            "id": 1,
            "words": tuple(Word(w, n / 3, n / 3 + 0.3) for n, w in enumerate(text.split())),
            **timed,
        },
        {"text": "".join(chr(rng.randrange(0x4E00, 0x9000)) for _ in range(20_000)), "segmented": True},
        {"text": noise(20_000)},
        {"words": tuple(Word("a", 5.0 * n, 5.0 * n + 0.1) for n in range(10_000))},
        {"words": tuple(Word("a", 5.0 * n, 5.0 * n + 0.1) for n in range(10_000)), "id": 2},
        {"text": "hello", "words": tuple(Word(noise(20_000)) for _ in range(50))},
        {"alternatives": tuple(Alternative(noise(10_000)) for _ in range(100))},
        {"text": "hello", "arguments": arguments},
        {"text": "hello", "arguments": arguments, "final": False, "id": 3},
        {"text": "hello", "arguments": tuple(Argument("date", f"march {n % 31} {noise(60)}") for n in range(200))},
        {
            "text": "hello",
            "parses": tuple(Parse("inform", "", (Argument("date", noise(24)),) * 200) for _ in range(100)),
        },
        {"text": "hello", "keywords": tuple(noise(1000) for _ in range(1000))},
    ):
        yield Speech("", "customer", **fields)
    yield Open("", roles={f"{number:256}": "agent" for number in range(1000)})


@contextlib.contextmanager
def beside(node: Process) -> Iterator[list[float]]:
    """Another process speaks 50 times a second in a good session. Afterwards the list has the waits for its answers."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    speaker = context.Process(target=_speak, args=(SimpleNamespace(input=node.input, output=node.output), theirs))
    speaker.start()
    theirs.close()
    ours.recv()
    try:
        yield (waits := [])
        ours.send(None)
        waits += ours.recv()
    finally:
        speaker.kill()


def _speak(node: Process, pipe: Connection) -> None:
    line, waits, sent = Line(node, "act/good/"), [], deque()
    pipe.send(None)
    due = time.monotonic()
    while not pipe.poll() or sent:
        if not pipe.poll() and time.monotonic() >= due:
            line.send(encode(Speech("good", "customer", "i need a flight to boston", segmented=True)))
            sent.append(time.monotonic())
            due += 0.02
        if line.events.poll(max(1, 1000 * (due - time.monotonic()))):
            line.receive(b"act/")
            waits.append(time.monotonic() - sent.popleft())
    pipe.send(waits)


def summed_up(waits: list[float]) -> str:
    median, p99, longest = (1000 * sorted(waits)[int(share * (len(waits) - 1))] for share in (0.5, 0.99, 1))
    return (
        f"{len(waits)} good units waited {median:.1f} ms, {p99:.0f} ms at the 99th percentile, {longest:.0f} ms at most"
    )


def _odd_value(rng: random.Random, depth: int = 0) -> object:
    plain = [None, True, -1, 0, 2**63, 1e300, float("nan"), -0.5, "", " ", "a+", "+", "東京", "\0", "x" * 300, b"\xff"]
    if depth < 3 and rng.random() < 0.3:
        values = [_odd_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        return rng.choice([values, {rng.choice(["text", "p", "act", "name", "start"]): value for value in values}])
    return rng.choice([*plain, rng.uniform(0, 9), rng.randrange(9), "february 30th 25:61 pm", [5, 2], [-9, 900]])


def _mutated(rng: random.Random, value: Any) -> Any:
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        copy = value.copy()
        key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
        copy[key] = _mutated(rng, copy[key])
        return copy
    return _odd_value(rng)


def fuzz(corpora: Path, count: int = 150_000) -> str:
    """Golden messages with fields mixed, values swapped and bytes flipped, beside good sessions."""
    seeds = [entry["value"] for entry in map(json.loads, GOLDEN.open()) if entry["schema"] == "message"]
    good, rng = interleaved(dialogues(corpora, "travel", "dev")[:80]), random.Random(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        started("run", "--model", "travel", "--model", "scheduling", "--journal", folder, "--interchange") as node,
    ):
        line, answers = Line(node, "act/train", "act/dev", "act/test", "hint/1/"), []
        for speech in good:
            for _ in range(count // len(good) + 1):
                value = rng.choice(seeds) | rng.choice(seeds) | {"session": str(rng.randrange(20))}
                value = {key: item for key, item in value.items() if rng.random() < 0.85}
                body = bytearray(msgpack.packb(_mutated(rng, value) if rng.random() < 0.7 else value))
                if rng.random() < 0.2:
                    body[rng.randrange(len(body))] = rng.randrange(256)
                line.send(body)
            line.send(encode(speech))
            answers.append(line.receive(b"act/"))
        node.kill()
        node.start()
        alone = Engine({"travel": load_model()}).process(good, today=datetime.date.today())
    strip = [{**msgpack.unpackb(body), "interchange": None} for body in answers]
    same = strip == [{**msgpack.unpackb(encode(e)), "interchange": None} for e in alone if isinstance(e, events.Act)]
    return f"{count} mutated messages, and a recovery from them; the good sessions are unchanged: {same}"


def oversize(_: Path) -> str:
    with started("run", prefix=["prlimit", f"--as={1 << 30}"]) as node:
        line, causes = Line(node, "error/", "act/"), []
        bombs = [b"\xdd\xff\xff\xff\xff", b"\x81\xa5words\xdd\x7f\xff\xff\xff", b"\x91" * 1_000_000, bytes(8_000_000)]
        for body in bombs * 20:
            line.send(body)
            causes.append(msgpack.unpackb(line.receive(b"error/"))["cause"])
        line.send(bytes(1_500_000_000))
        Line(node, "act/").pump([Speech("s", "a", "hello", segmented=True)])
        return f"1 GB cap: {len(causes)} errors, a 1.5 GB frame dropped, still answering in {node.megabytes:.0f} MB"


def soak(corpora: Path) -> str:
    """A million units: 100 rounds of 1,000 sessions that each speak ten units and close."""
    units, sizes = cycle(interleaved(dialogues(corpora, "travel", "train"))), []
    with tempfile.TemporaryDirectory() as folder, started("run", "--journal", folder) as node:
        line = Line(node, "act/", "summary/")
        for turn in range(100):
            line.pump(replace(unit, session=f"{turn}-{n % 1000}") for n, unit in enumerate(islice(units, 10_000)))
            line.pump((Close(f"{turn}-{n}") for n in range(1000)), b"summary/")
            sizes.append(node.megabytes)
    return "MB after 10, 25, 50, 75 and 100% of it: " + ", ".join(f"{sizes[n - 1]:.0f}" for n in (10, 25, 50, 75, 100))


def long(corpora: Path) -> str:
    units = [speech for d in dialogues(corpora, "travel", "dev", "test") for speech in interleaved([d])][:10_000]
    costs = []
    with started("run") as node:
        line = Line(node, "act/")
        for length in (10_000, 100, 10_000):  # the first warms the caches
            speeches, cpu = (
                [replace(u, session=f"{len(costs)}-{n // length}", id=n) for n, u in enumerate(units)],
                node.cpu,
            )
            line.pump(speeches)
            costs.append((node.cpu - cpu) / len(units) * 1e6)
    return f"CPU for each unit: {costs[1]:.0f} µs in sessions of 100, {costs[2]:.0f} µs in one of 10,000"


def restart(corpora: Path) -> str:
    """The kill comes just before a checkpoint would, which is the worst time."""
    units = cycle(interleaved(dialogues(corpora, "travel", "train")))
    with tempfile.TemporaryDirectory() as folder, started("run", "--journal", folder) as node:
        line = Line(node, "act/")
        line.pump(replace(unit, session=str(n % 10_000)) for n, unit in enumerate(islice(units, 170_000)))
        node.process.terminate()
        node.process.communicate()
        node.start()
        Line(node, "act/").pump(replace(u, session=str(n % 10_000)) for n, u in enumerate(islice(units, 29_000)))
        node.kill()
        start = time.perf_counter()
        node.start()
        seconds = time.perf_counter() - start
        status = asyncio.run(ask(control_endpoint(node.input), control.AskStatus(), control.Status))
    return f"{status.sessions} sessions of 20 units are back {seconds:.1f} s after the command"


if __name__ == "__main__":
    trials = {
        trial.__name__: trial
        for trial in (equal, kills, bridge, stop, reloads, largest, fuzz, oversize, soak, long, restart)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("trials", nargs="*", default=list(trials))
    parser.add_argument("--minutes", type=float, default=MINUTES, help="of `largest`")
    args = parser.parse_args()
    MINUTES = args.minutes
    for name in args.trials:
        print(f"{name}: {trials[name](args.corpora)}", flush=True)
