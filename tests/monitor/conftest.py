import os
import shutil
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
import pytest_asyncio

from dialog_module.monitor.guard import TOKEN_VARIABLE
from dialog_module.monitor.monitor import Monitor
from dialog_module.monitor.server import listen, serving
from dialog_module.playback.recording import Playing, Recording
from tests.monitor.talk import following

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 30_000


@pytest.fixture
def start_monitor():
    """Runs `dialog-module monitor` with these arguments, and gives its process, with `url` set."""
    processes = []

    def start(*arguments, listen="127.0.0.1:0", token=""):
        line = [sys.executable, "-m", "dialog_module", "monitor", "--listen", listen, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), TOKEN_VARIABLE: token}
        processes.append(process := subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment))
        process.url = process.stdout.readline().split()[-1]
        return process

    yield start
    for process in processes:
        process.terminate()
        process.communicate()
    assert [process.returncode for process in processes] == [0] * len(processes)


@pytest.fixture
def monitored(start_node, free_endpoint):
    """Starts a node that starts its own monitor, with `url` set."""

    def start(*flags, model="scheduling"):
        address = free_endpoint().removeprefix("tcp://")
        node = start_node("--model", model, "--monitor", address, "--heartbeat", "0.2", *flags)
        node.url = f"http://{address}/"
        assert f"Monitor: {node.url}" in node.announcement
        return node

    return start


@pytest_asyncio.fixture(loop_scope="session")
async def show():
    """Serves a monitor, or a recording, from this process, and gives the URL."""
    async with AsyncExitStack() as stack:

        async def serve(source, token=None, models=None):
            if isinstance(source, Path):
                models = (() if source.is_dir() else ["scheduling"]) if models is None else models
                source = Monitor.of(Recording(source, Playing(models=models)))
            await stack.enter_async_context(following(source))
            return await stack.enter_async_context(serving(source, listen("127.0.0.1", 0), token))

        yield serve


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def browser():
    from playwright.async_api import async_playwright, expect

    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip(f"no browser: none of {', '.join(BROWSERS)} is on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest_asyncio.fixture(loop_scope="session")
async def page(browser):
    """A script error, or anything that the page's policy blocks, fails the test."""
    faults = []
    page = await browser.new_page(viewport={"width": 1280, "height": 720})
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield page
    await page.close()
    assert faults == []
