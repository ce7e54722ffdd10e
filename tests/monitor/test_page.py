"""The page in a browser, following real nodes."""

import asyncio

import pytest

from dialog_module.monitor.guard import Token
from dialog_module.protocol.messages import Argument, Close, Correct, Speech
from tests.monitor.talk import agreement, refusals, said, tell, write_messages

expect = pytest.importorskip("playwright.async_api", reason="Playwright is not installed: pip install '.[test]'").expect
pytestmark = pytest.mark.asyncio(loop_scope="session")

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script> &amp; <b>bold</b>'


async def test_a_live_session_shows_as_it_goes(monitored, page):
    node = monitored()
    await page.goto(node.url)
    await expect(page.locator("#status b")).to_have_text("Live")
    await tell(node, *agreement("one")[:3])
    await expect(page.locator(".row")).to_contain_text(["2 units"])
    await expect(page.locator(".throughput")).to_contain_text("units a second")

    await page.locator(".row").click()
    await expect(page.locator(".unit .act")).to_have_text(["greeting", "suggestion"])
    await expect(page.locator(".argument")).to_have_text(["tomorrow"])
    await expect(page.locator(".normals")).to_have_text("date = 2026-03-03")
    await expect(page.locator(".state.current text")).to_have_text("proposed")
    await expect(page.locator(".next li")).to_have_count(3)
    await expect(page.locator(".agreed")).to_contain_text("proposed date 2026-03-03")

    await tell(node, *agreement("one")[3:], Speech("one", "a", "so we", final=False))
    await expect(page.locator(".partial .speech")).to_have_text("so we")
    await expect(page.locator(".unit.deviation .speech")).to_have_text("let me see")
    await expect(page.locator(".state.visited text")).to_have_text(["start", "greeted", "proposed", "accepted"])
    await expect(page.locator(".graph path.taken")).to_have_count(3)
    await expect(page.locator(".agreed dd")).to_have_text("2026-03-03")
    await expect(page.locator(".plan .exchange h4")).to_have_text(["greeting", "proposal"])

    await tell(node, Speech("one", "a", ""))
    await expect(page.locator(".partial")).to_have_count(0)

    await tell(node, *agreement("two"), Correct("two", "reject"))
    await page.locator(".row", has_text="two").click()
    await expect(page.locator(".unit .act")).to_have_text(["greeting", "suggestion", "deliberation", "reject"])
    await expect(page.locator(".state.current text")).to_have_text("rejected")

    await tell(node, Close("two"), said("two", "a", "hello again", "greeting"))
    await expect(page.locator(".heading .tag")).to_have_text("closed")
    await expect(page.locator(".row b")).to_have_text(["one", "two #2", "two"])
    await page.locator(".row", has_text="#2").click()
    await expect(page.locator(".title")).to_have_text("two #2")


async def test_an_alert_comes_first_and_the_keyboard_reaches_everything(monitored, page):
    node = monitored()
    await page.goto(node.url)
    await tell(node, *agreement("calm"), *agreement("easy"), *refusals("stuck"))
    await expect(page.locator(".row b")).to_have_text(["stuck", "calm", "easy"])
    await expect(page.locator(".row .alarm")).to_have_text("no-date-suits")
    await expect(page).to_have_title("(1) Dialogue monitor")

    for key in ("j", "j", "k", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator(".banner")).to_contain_text("One proposal after another is rejected.")
    await expect(page.locator(".state.current text")).to_have_text("rejected")
    await page.get_by_label("Units").focus()
    for key in ("Tab", "ArrowUp"):
        await page.keyboard.press(key)
    await expect(page.locator(".ways h4")).to_have_text("Allowed from proposed")

    await page.keyboard.press("/")
    await page.keyboard.insert_text("EAS tomorrow")  # pasted, with Enter before any answer has come
    await page.keyboard.press("Enter")
    await expect(page.locator(".title")).to_have_text("easy")
    await expect(page.locator("mark")).to_have_text(["tomorrow"])
    await page.keyboard.press("Escape")
    await expect(page.locator(".title")).to_have_text("All sessions")
    await expect(page.locator(".raised td")).to_have_text(["no-date-suits", "1"])


async def test_markup_is_shown_as_text_and_fits_a_narrow_screen(monitored, page):
    node = monitored()
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.goto(node.url)
    name = MARKUP + "#&=%/" + "w" * 100
    await tell(node, said(name, MARKUP, MARKUP, MARKUP, Argument(MARKUP, MARKUP, (0, len(MARKUP)))))
    await expect(page.locator(".row b")).to_have_text(name)
    await page.locator(".row").click()
    for selector in (".speech", ".speaker", ".unit .act"):
        await expect(page.locator(selector)).to_have_text(MARKUP)
    await expect(page.locator(".plan .leaf")).to_contain_text(MARKUP)
    assert await page.locator(":is(main, nav) :is(img, script)").count() == 0
    assert await page.title() == f"{name} · Dialogue monitor"
    assert await page.evaluate("() => document.documentElement.scrollWidth") == 360


async def test_the_page_catches_up_and_outlasts_restarts_of_the_node_and_the_monitor(
    start_node, start_monitor, page, tmp_path
):
    node = start_node("--model", "scheduling", "--journal", tmp_path / "journal")
    await tell(node, *agreement("call")[:3])
    flags = "--input", node.input, "--output", node.output
    monitor = start_monitor(*flags)
    await page.goto(monitor.url + "#session=call")
    await expect(page.locator(".unit")).to_have_count(2)

    node.kill()
    await expect(page.locator("#status b")).to_have_text("No node")
    node.start()
    await tell(node, *agreement("call")[3:])
    await expect(page.locator("#status b")).to_have_text("Live")
    await expect(page.locator(".unit .act")).to_have_text(["greeting", "suggestion", "deliberation", "accept"])

    monitor.terminate()
    await expect(page.locator("#status b")).to_have_text("Offline")
    start_monitor(*flags, listen=monitor.url.split("/")[2])
    await tell(node, said("call", "a", "bye", "bye"))
    await expect(page.locator(".unit")).to_have_count(5)

    node.kill()
    (tmp_path / "journal").rename(tmp_path / "away")
    node.start()
    await expect(page.locator("main")).to_contain_text("knows no such session")


async def test_without_a_journal_the_page_has_what_the_node_kept_and_sees_what_it_lost(start_node, start_monitor, page):
    node = start_node("--model", "scheduling")
    await tell(node, *agreement("call"))
    await page.goto(start_monitor("--input", node.input, "--output", node.output).url + "#session=call")
    await expect(page.locator(".unit")).to_have_count(4)
    await expect(page.locator(".agreed dd")).to_have_text("2026-03-03")
    node.kill()
    node.start()
    await expect(page.locator(".heading .tag")).to_have_text("gone from the node")
    await tell(node, *agreement("call")[:2])
    await expect(page.locator(".row b")).to_have_text(["call #2", "call"])


async def test_a_token_is_asked_for_once_and_links_from_other_sites_then_work(show, page, tmp_path):
    token = "a+token of/my own=="
    url = await show(write_messages(tmp_path / "call.jsonl", agreement("call")), Token(token, generated=False))
    await page.goto(f"{url}?token={token}")
    await expect(page.locator(".row")).to_have_count(1)
    assert "token" not in page.url

    def another_site(_, writer):
        writer.write(f'HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<a href="{url}#session=call">see</a>'.encode())
        writer.write_eof()

    async with await asyncio.start_server(another_site, "127.0.0.1", 0) as server:
        await page.goto(f"http://localhost:{server.sockets[0].getsockname()[1]}/")
        await page.get_by_text("see").click()
        await expect(page.locator(".unit")).to_have_count(4)
