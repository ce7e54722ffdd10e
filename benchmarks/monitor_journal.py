"""How long the monitor takes to open a large journal, and to search it.

    python benchmarks/monitor_journal.py CORPORA [--units N] [--journal DIR]

A node records the dialogues of travel/dev again and again, 200 at a time. The monitor opens that journal twice: first
with no index, and then with the one that it made. With --journal, the recording is kept there and used again.
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil
from msgspec.structs import replace
from rig import COMMAND, dialogues, interleaved, started

from dialog_module.journal.folder import Folder, is_journal
from dialog_module.node.client import Client
from dialog_module.protocol.messages import Close

AT_ONCE = 200
QUESTIONS = {
    "the overview": {},
    "a word that nobody said": {"search": "zeppelin"},
    "a common word": {"search": "the"},
    "four words": {"search": "flight seattle march economy"},
    "an id": {"search": "call-777"},
    "an act, sorted by its count": {"act": "request", "sort": "act"},
    "an agreed value, sorted": {"agreed": "date", "sort": "agreed"},
    "one session": {"session": "call-777"},
}


async def record(corpora: Path, journal: Path, units: int) -> None:
    calls = (replace(d, name=f"call-{n}") for n, d in zip(count(), cycle(dialogues(corpora, "travel", "dev"))))
    with started("run", "--journal", journal) as node:
        async with Client(node.input, node.output, topics=(), timeout=600) as client:
            while units > 0:
                group = list(islice(calls, AT_ONCE))
                speech = interleaved(group)[:units]
                units -= len(speech)
                for message in (*speech, *(Close(dialogue.name) for dialogue in group)):
                    await client.send(message)


@contextmanager
def monitor(journal: Path) -> Iterator[tuple[psutil.Popen, str]]:
    with psutil.Popen([*COMMAND, "monitor", journal, "--listen", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def view(url: str, **fields: str) -> dict:
    with urlopen(f"{url}view?{urlencode(fields)}") as response:
        return json.load(response)


def measure(journal: Path) -> None:
    def report(what: str, since: float, shown: dict) -> None:
        units, found = shown["overview"]["tally"]["units"], shown["listing"]["matches"]
        print(f"| {what} | {time.monotonic() - since:.2f} | {units:,} | {found:,} |", flush=True)

    print("| Measure | Seconds | Units read | Sessions found |\n|---|---:|---:|---:|")
    Folder(journal).drop_index()
    for opening in ("with no index", "with its index"):
        began = time.monotonic()
        with monitor(journal) as (process, url):
            report(f"first answer, {opening}", began, shown := view(url))
            while shown["behind"]:
                time.sleep(1)
                shown = view(url)
            report(f"all read, {opening}", began, shown)
            for name, fields in QUESTIONS.items() if opening == "with its index" else ():
                report(name, time.monotonic(), view(url, **fields))
            memory = process.memory_info().rss
    logs, index = (sum(path.stat().st_size for path in journal.glob(name)) for name in ("*.log", "index/*"))
    print(f"\nLogs {logs / 1e6:.0f} MB, index {index / 1e6:.0f} MB, the monitor's memory {memory / 1e6:.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--units", type=int, default=1_000_000)
    parser.add_argument("--journal", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.journal or Path(scratch)
        if not is_journal(folder):
            asyncio.run(record(args.corpora, folder, args.units))
        measure(folder)
