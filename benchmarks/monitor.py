"""What the monitor costs a node with 1,000 live sessions, and how its page then responds.

    python benchmarks/monitor.py CORPORA [--rounds N] [--journal]

Every session speaks one unit of travel/dev each half second, and an application subscribes to the events. Each round
starts a fresh node for each condition. The node's time is the CPU time of all its threads. It needs Chromium on PATH.
"""

import argparse
import asyncio
import re
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil
from playwright.async_api import Browser, Page, async_playwright

from dialog_module.corpus.reading import read_corpus
from dialog_module.node.client import Client
from dialog_module.protocol.messages import Speech

SESSIONS, WAVES, WARM_UP, PERIOD = 1000, 30, 2, 0.5
CONDITIONS = ("no monitor", "monitor", "monitor and page")
Figures = dict[str, list[float]]

# From an input to the frame after the one that shows its result, by the page's own clock.
RESPONSE = """async ([action, name]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const started = performance.now();
  if (action === "search") {
    document.querySelector("#search").value = name;
    document.querySelector("#search").dispatchEvent(new Event("input", {bubbles: true}));
  } else document.querySelector(".row").click();
  while (document.querySelector(action === "search" ? ".row b" : ".title").textContent !== name) await frame();
  await frame();
  return performance.now() - started;
}"""
WATCH_FRAMES = """() => {
  window.gaps = [];
  let last = performance.now();
  const note = (now) => { gaps.push(now - last); last = now; requestAnimationFrame(note); };
  requestAnimationFrame(note);
}"""


def script(corpora: Path) -> list[list[Speech]]:
    """A session that reaches the end of its dialogue begins it again."""
    dialogues = islice(cycle(read_corpus(corpora / "travel" / "dev.jsonl.gz")), SESSIONS)
    spoken = [
        [Speech(f"call-{number:04}", unit.speaker, unit.text, segmented=True) for unit in islice(cycle(d.units), WAVES)]
        for number, d in enumerate(dialogues)
    ]
    return [list(wave) for wave in zip(*spoken, strict=True)]


@asynccontextmanager
async def running_node(monitor: bool, journal: str | None) -> AsyncIterator[tuple[psutil.Process, list[str]]]:
    """Gives the process, and its input, output and monitor's addresses."""
    flags = ["--input", "tcp://127.0.0.1:*", "--output", "tcp://127.0.0.1:*", *["--monitor", "127.0.0.1:0"] * monitor]
    flags += ["--journal", journal] if journal else []
    line = sys.executable, "-m", "dialog_module", "run", "--cores", "1", *flags
    process = await asyncio.create_subprocess_exec(*line, stdout=asyncio.subprocess.PIPE)
    try:
        addresses: list[str] = []
        while len(addresses) < 2 + monitor:
            if not (text := (await process.stdout.readline()).decode()):
                raise SystemExit("the node did not start")
            addresses += re.findall(r"(?:tcp|http)://[^\s,]+", text)
        yield psutil.Process(process.pid), addresses
    finally:
        process.terminate()
        await process.wait()


async def speak(client: Client, waves: list[list[Speech]]) -> None:
    for wave in waves:
        due = time.monotonic() + PERIOD
        for speech in wave:
            await client.send(speech)
        await client.flush()
        client.waiting()
        await asyncio.sleep(due - time.monotonic())


async def browse(page: Page, figures: Figures) -> None:
    await page.evaluate(WATCH_FRAMES)
    for number in range(50, SESSIONS, 90):
        for action in ("search", "open"):
            figures[f"page: {action}, ms"].append(await page.evaluate(RESPONSE, [action, f"call-{number:04}"]))
        await page.fill("#search", "")
        await asyncio.sleep(2 * PERIOD)
    figures["page: time between frames, ms"] += await page.evaluate("() => gaps")
    figures["page: one answer, kB"].append(len(await (await page.request.get(view_of(page))).body()) / 1e3)


def view_of(page: Page) -> str:
    return page.url.replace("#", "view?")


async def measure(condition: str, journal: bool, waves: list[list[Speech]], browser: Browser, figures: Figures) -> None:
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if journal else None
        node, addresses = await stack.enter_async_context(running_node(condition != "no monitor", folder))
        client = await stack.enter_async_context(Client(*addresses[:2], timeout=60))
        await speak(client, waves[:WARM_UP])
        work = []
        if condition == "monitor and page":
            page = await stack.enter_async_context(await browser.new_page(viewport={"width": 1440, "height": 900}))
            await page.goto(addresses[2])
            await page.wait_for_selector(".row")
            work.append(browse(page, figures))
        processes = dict(zip(("node", "monitor"), (node, *node.children()), strict=False))
        before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
        await asyncio.gather(speak(client, waves[WARM_UP:]), *work)
        for name, process in processes.items():
            spent = sum(process.cpu_times()[:2]) - before[name]
            figures[f"{name}'s CPU µs a unit, {condition}"].append(spent * 1e6 / SESSIONS / (WAVES - WARM_UP))
        if "monitor" in processes:
            figures["monitor's memory, MB"].append(processes["monitor"].memory_info().rss / 1e6)


async def main(corpora: Path, rounds: int, journal: bool) -> None:
    waves, figures = script(corpora), defaultdict(list)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for number in range(rounds):
            for condition in CONDITIONS[number % 3 :] + CONDITIONS[: number % 3]:
                await measure(condition, journal, waves, browser, figures)
    print("| Measure | Median | Least | Most |\n|---|---:|---:|---:|")
    for name, values in sorted(figures.items()):
        print(f"| {name} | {median(values):.1f} | {max(0, min(values)):.1f} | {max(values):.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--journal", action="store_true", help="give the node a journal, which the monitor replays")
    args = parser.parse_args()
    asyncio.run(main(args.corpora, args.rounds, args.journal))
