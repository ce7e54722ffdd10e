"""The page holds all that the journal does, and says when it does not."""

import asyncio
import json
import re
import signal
import sys
from collections import Counter

import pytest

from dialog_module.monitor import node as links
from dialog_module.monitor.history import journal as journals
from dialog_module.monitor.monitor import LiveMonitor
from dialog_module.node.client import Client
from dialog_module.protocol.messages import Close, Correct
from tests.monitor.talk import agreement, eventually, feed, get, recording_node, refusals, said, tell

expect = pytest.importorskip("playwright.async_api", reason="Playwright is not installed: pip install '.[test]'").expect
pytestmark = pytest.mark.asyncio(loop_scope="session")


def live(node, journal=None):
    return LiveMonitor(links.NodeLink(node.output, None, node.control, None), journal)


async def totals(url, name):
    text = await (await get(url + "metrics")).text()
    found = re.findall(rf'^dialog_module_{name}_total{{\w+="(.*)"}} (.*)', text, re.MULTILINE)
    return +Counter({label: float(value) for label, value in found})


async def test_open_and_closed_sessions_outlast_two_restarts(monitored, page, tmp_path):
    node = monitored("--journal", tmp_path)
    await tell(node, *agreement("open"), *agreement("over"), Close("over"))
    await page.goto(node.url + "#session=open")
    for end in (node.stop, node.kill):
        await expect(page.locator("#status b")).to_have_text("Live")
        end()
        await expect(page.locator("#notice")).to_contain_text("The node has stopped, and its monitor with it.")
        node.start()
    await page.reload()
    await expect(page.locator(".unit .act")).to_have_text(["greeting", "suggestion", "deliberation", "accept"])
    await expect(page.locator(".row")).to_contain_text(["open", "over"])
    await expect(page.locator(".row .facts")).to_contain_text(["4 units", "4 units"])


async def test_a_kill_under_traffic_counts_no_unit_twice(start_node, show, page, tmp_path):
    node = start_node("--model", "scheduling", "--journal", tmp_path)
    url = await show(live(node))
    await page.goto(url)
    async with Client(node.input, node.output, timeout=60) as client:
        for number in range(2800):
            await client.send(said(f"call-{number % 20}", "a", "well", "deliberation"))
            if number == 1400:
                await anext(client)
                node.kill()
                node.start()
    await expect(page.locator(".tiles")).to_contain_text("of 2,800 units")
    await expect(page.locator("#status b")).to_have_text("Live")
    assert await totals(url, "units") == {"deviation": 2800}


async def test_page_watch_and_metrics_agree_after_revisions_and_a_kill(monitored, page, tmp_path):
    node = monitored("--journal", tmp_path)
    pipe = asyncio.subprocess.PIPE
    line = sys.executable, "-m", "dialog_module", "watch", "--json", "--output", node.output
    watch = await asyncio.create_subprocess_exec(*line, stdout=pipe, stderr=pipe)
    try:
        await watch.stderr.readuntil(b"Connected")
        await tell(node, *refusals("mended"), *refusals("revised"), *agreement("corrected"))
        await tell(node, said("revised", "b", "no, never", "reject", id=7))
        watched = await watch.stdout.readuntil(b"no, never")
        node.kill()
        node.start()
        await tell(node, said("mended", "b", "all right", "accept", id=7), Correct("corrected", "thanks"))
        await tell(node, said("corrected", "a", "the end", "deviation"))
        watched += await watch.stdout.readuntil(b"the end") + await watch.stdout.readline()
    finally:
        watch.terminate()
        await watch.wait()
    standing = []
    for event in map(json.loads, watched.splitlines()):
        if event["type"] == "retract":
            standing = [e for e in standing if e["session"] != event["session"] or e["unit"] < event["unit"]]
        elif event["type"] in ("act", "alert"):
            standing.append(event)
    verdicts = Counter(event["flow"]["verdict"] for event in standing if event["type"] == "act")
    alerts = Counter(event["name"] for event in standing if event["type"] == "alert")
    assert (verdicts, alerts) == ({"ok": 18, "deviation": 2, "reset": 1}, {"no-date-suits": 1})

    await page.goto(node.url)
    await expect(page.locator(".tiles")).to_contain_text("Resets4.8%of 21 unitsDeviations9.5%")
    await expect(page.locator(".raised td")).to_have_text(["no-date-suits", "1"])
    assert (await totals(node.url, "units"), await totals(node.url, "alerts")) == (verdicts, alerts)


async def test_a_retracted_alert_is_gone_and_a_revised_one_counts_once_without_a_journal_too(start_node, show, page):
    node = start_node("--model", "scheduling")
    await page.goto(await show(live(node)))
    await expect(page.locator("#status b")).to_have_text("Live")
    await tell(node, *refusals("call"), said("call", "b", "no, never", "reject", id=7))
    await expect(page.locator(".row .last")).to_have_text("no, never")
    await expect(page.locator(".raised td")).to_have_text(["no-date-suits", "1"])
    await tell(node, said("call", "b", "all right", "accept", id=7))
    await expect(page.locator(".raised")).to_contain_text("None.")
    await expect(page.locator(".row .alarm")).to_have_count(0)


async def test_a_journals_open_sessions_stay_open_and_raise_no_alert(show, page, tmp_path):
    with recording_node(tmp_path) as node:
        feed(node, [*agreement("open")[:3], *agreement("broken off")[:3], Close("broken off")])
    await page.goto(await show(tmp_path))
    await expect(page.locator("nav h2")).to_have_text(["Open", "Closed"])
    await expect(page.locator(".row:has(.alarm) b")).to_have_text(["broken off"])
    await expect(page.locator(".raised td")).to_have_text(["no-agreement", "1"])


async def test_it_is_live_only_when_all_is_read_and_the_node_answers(start_node, show, page, tmp_path, monkeypatch):
    node = start_node("--model", "scheduling", "--journal", tmp_path)
    await tell(node, *agreement("call"))
    with monkeypatch.context() as slow:
        slow.setattr(journals, "work_for", lambda steps, seconds: True)
        await page.goto((url := await show(live(node, tmp_path))) + "#search=hello")
        await expect(page.locator("#status b")).to_have_text("Catching up")
        await expect(page.locator("#notice")).to_contain_text("Still reading (0%)")
        await expect(page.locator("#sessions")).to_have_text("None in what has been read so far.")
        await eventually(url + "metrics", "monitor_behind 1.0")
    await expect(page.locator("#status b")).to_have_text("Live")
    await expect(page.locator(".row")).to_contain_text("4 units")

    node.process.send_signal(signal.SIGSTOP)
    try:
        await expect(page.locator("#status b")).to_have_text("Node not answering")
        await eventually(url + "metrics", "node_up 0.0")
    finally:
        node.process.send_signal(signal.SIGCONT)
    await expect(page.locator("#status b")).to_have_text("Live")
    node.kill()
    await expect(page.locator("#status b")).to_have_text("No node")
    await expect(page.locator(".row")).to_contain_text("4 units")


async def test_the_heading_names_the_model_that_stands_in(show, page, tmp_path):
    with recording_node(tmp_path) as node:
        feed(node, agreement("call"))
    await page.goto(await show(tmp_path, models=["conversation"]) + "#session=call")
    await expect(page.locator(".heading .facts")).to_contain_text("conversation · 4 units")
    assert not (tmp_path / "index").exists()
