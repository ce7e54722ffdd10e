"""Times each interface on small and large inputs. Run it on a quiet machine.

python benchmarks/speed.py CORPORA [sockets crowd commands scaling api encoder]
"""

import argparse
import gc
import gzip
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby, islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from msgspec.structs import replace
from rig import COMMAND, Line, dialogues, interleaved, started

from dialog_module import Alternative, Engine, Listener, Recipe, Speech, load_model, train_model
from dialog_module.protocol.wire import encode

RUNS = 5
Row = Sequence[object]


class Setting(NamedTuple):
    corpora: Path
    scratch: Path

    def travel(self, split: str) -> Path:
        return self.corpora / "travel" / f"{split}.jsonl.gz"


def seconds(*arguments: object, runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(
            [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
        )
        times.append(time.perf_counter() - start)
    return median(times)


def sockets(setting: Setting) -> Iterator[Row]:
    units = interleaved(dialogues(setting.corpora, "travel", "test", "dev"))

    meetings = enumerate(interleaved(dialogues(setting.corpora, "ami", "test")))
    talk = [Speech(str(n % 500), u.speaker, u.text) for n, u in meetings if u.text and u.text.strip()]

    def hypotheses(text: str) -> tuple[Alternative, ...]:
        words = text.split()
        return (Alternative(text, 0.5), *(Alternative(" ".join(words[:n] + words[n + 1 :]), 0.1) for n in range(4)))

    cases: dict[str, tuple[list[Speech], list[str]]] = {
        "units": (units, []),
        "unsegmented finals": ([replace(u, segmented=False) for u in units], []),
        "finals with ids and times": ([replace(u, id=n, start=n, end=n + 1) for n, u in enumerate(units)], []),
        "partials": ([replace(u, final=False) for u in units], []),
        "five hypotheses each": ([replace(u, alternatives=hypotheses(u.text or "")) for u in units], []),
        "numbered and acknowledged": ([replace(u, seq=n, sender="s") for n, u in enumerate(units)], []),
        "one session, never waiting": ([replace(u, session="s") for u in units[:5000]], []),
        "`conversation`, unsegmented": (talk, ["--model", "conversation"]),
    }
    yield "over sockets", "messages/s"
    for name, (messages, flags) in cases.items():
        rates = []
        for _ in range(3):
            with started("run", *flags) as node:
                answer = "act/" if messages[0].final else "partial/"
                line = Line(node, answer, "next/", "ack/")
                rates.append(line.pump(messages, answer.encode()))
        yield name, median(rates)


def crowd(setting: Setting) -> Iterator[Row]:
    """10,000 sessions of 20 units. The last 30,000 come at a steady 3,000 a second, timed from when each is due."""
    spoken = [d for d in dialogues(setting.corpora, "travel", "train") if len(d.units) >= 20]
    units = interleaved(
        replace(d, name=str(n), units=d.units[:20]) for n, d in enumerate(islice(cycle(spoken), 10_000))
    )
    gc.freeze()  # or this process's own collector would add to the delays
    with started("run") as node:
        line, empty = Line(node, "act/", "next/"), node.megabytes
        line.pump(units[:-30_000])
        bodies, delays, sent = list(map(encode, units[-30_000:])), [], 0
        start = time.perf_counter()
        while len(delays) < len(bodies):
            while sent < len(bodies) and start + sent / 3000 <= time.perf_counter():
                line.send(bodies[sent])
                sent += 1
            if len(delays) < sent and line.events.poll(0):
                if line.events.recv_multipart()[0].startswith(b"act/"):
                    delays.append(time.perf_counter() - start - len(delays) / 3000)
            else:
                time.sleep(0.00005)
        cuts = quantiles(delays, n=100)
        yield "10,000 sessions at 3,000 units/s", "median, ms", "99%, ms", "kB for each session", "children, MB"
        children = sum(child.memory_info().rss for child in node.process.children()) / 1e6
        yield "", f"{cuts[49] * 1e3:.2f}", f"{cuts[98] * 1e3:.2f}", f"{(node.megabytes - empty) / 10:.1f}", children


def first_answer() -> float:
    start = time.perf_counter()
    with started("run") as node:
        Line(node, "act/").pump([Speech("s", "customer", "a flight on march third", segmented=True)])
        return time.perf_counter() - start


def transcripts(units: list[Speech]) -> dict[str, str]:
    """The same talk in each format, as one long call."""

    def clock(second: int, mark: str) -> str:
        return f"{time.strftime('%H:%M:%S', time.gmtime(second))}{mark}000"

    cues = [(3 * n, 3 * n + 2, u.speaker, " ".join((u.text or "").split())) for n, u in enumerate(units)]
    timed = [(a + n / len(t.split()), s, word) for a, _, s, t in cues for n, word in enumerate(t.split())]
    return {
        "txt": "".join(f"{s}: {t}\n" for _, _, s, t in cues),
        "vtt": "WEBVTT\n\n" + "".join(f"{clock(a, '.')} --> {clock(b, '.')}\n<v {s}>{t}\n\n" for a, b, s, t in cues),
        "srt": "".join(f"{a}\n{clock(a, ',')} --> {clock(b, ',')}\n{t}\n\n" for a, b, _, t in cues),
        "stm": "".join(f"call A {s} {a} {b} {t}\n" for a, b, s, t in cues),
        "ctm": "".join(f"call {s} {a:.2f} 0.02 {word}\n" for a, s, word in timed),
        "json": json.dumps({"segments": [{"start": a, "end": b, "text": t} for a, b, _, t in cues]}),
    }


def commands(setting: Setting) -> Iterator[Row]:
    spoken = dialogues(setting.corpora, "travel", "test")
    units = [speech for dialogue in spoken for speech in interleaved([dialogue])]
    yield "command", "small, s", "large, s"
    yield "`--help`", f"{seconds('--help', runs=RUNS):.2f}", ""
    yield "`run`, to its first answer", f"{median(first_answer() for _ in range(RUNS)):.2f}", ""
    yield "`demo`", f"{seconds('demo', runs=3):.2f}", ""
    files: dict[str, list[Path]] = {}
    for part in (units[:20], units):
        lines = "".join(f"{json.dumps({'session': u.session, 'speaker': u.speaker, 'text': u.text})}\n" for u in part)
        for suffix, text in {"jsonl": lines, **transcripts(part)}.items():
            files.setdefault(suffix, []).append(setting.scratch / f"{len(part)}.{suffix}")
            files[suffix][-1].write_text(text)
        files.setdefault("journal", []).append(setting.scratch / f"{len(part)}.journal")
        with started("run", "--journal", files["journal"][-1]) as node:
            Line(node, "act/").pump(sorted(part, key=lambda u: part is units and hash(u.text) % 18))
    for suffix, paths in files.items():
        yield f"`replay`, {suffix}", *(f"{seconds('replay', path, '--json', runs=3):.2f}" for path in paths)


def scaling(setting: Setting) -> Iterator[Row]:
    with gzip.open(setting.travel("train"), "rt") as file:
        groups = [list(lines) for _, lines in groupby(file, lambda line: json.loads(line)["dialogue"])]
    paths = [setting.scratch / "tenth.jsonl", setting.scratch / "whole.jsonl"]
    for path, step in zip(paths, (10, 1), strict=True):
        path.write_text("".join(line for group in groups[::step] for line in group))
    yield "command", "a tenth of `travel/train`, s", "all 63,130 units, s"
    for name, flags in {
        "train": ["--output", setting.scratch / "model"],
        "train --method ngram": ["--output", setting.scratch / "model"],
        "evaluate": [],
        "replay --json": [],
        "replay --json --jobs 2": [],
        "replay --json --hints": [],
    }.items():
        yield f"`{name}`", *(f"{seconds(*name.split(), path, *flags):.1f}" for path in paths)


def api(setting: Setting) -> Iterator[Row]:
    spoken, model = dialogues(setting.corpora, "travel", "test"), load_model()
    units = interleaved(spoken)
    yield "in Python", "µs a unit"
    start = time.perf_counter()
    for dialogue in spoken:
        listener = Listener(model)
        for unit in dialogue.units:
            listener.hear(unit.speaker, unit.text)
    yield "`Listener.hear`", (time.perf_counter() - start) / len(units) * 1e6
    for size in (1, 16, 256):
        engine, start = Engine({"travel": model}), time.perf_counter()
        for first in range(0, len(units), size):
            engine.process(units[first : first + size])
        yield f"`Engine.process`, {size} at a time", (time.perf_counter() - start) / len(units) * 1e6


def encoder(setting: Setting) -> Iterator[Row]:
    """It needs the extra. No text comes twice, since the encoder has a cache."""
    start = time.perf_counter()
    model = train_model(dialogues(setting.corpora, "banking", "train"), None, Recipe(encoder="Xenova/all-MiniLM-L6-v2"))
    yield "with the encoder, on banking", "figure"
    yield "training, s", time.perf_counter() - start
    units = interleaved(dialogues(setting.corpora, "banking", "test"))
    for size, own in ((1, units[::2]), (16, units[1::2])):
        engine, start = Engine({"banking": model}), time.perf_counter()
        for first in range(0, len(own), size):
            engine.process(own[first : first + size])
        yield f"µs a unit, {size} at a time", (time.perf_counter() - start) / len(own) * 1e6


if __name__ == "__main__":
    tables = {table.__name__: table for table in (sockets, crowd, commands, scaling, api, encoder)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("tables", nargs="*", default=list(tables))
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.tables:
            for number, row in enumerate(tables[name](Setting(args.corpora, Path(folder)))):
                cells = [cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in row]
                print(f"| {' | '.join(cells)} |" + f"\n{'|---' * len(cells)}|" * (number == 0), flush=True)
            print()
