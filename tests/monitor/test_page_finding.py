"""Moving about in sessions, and finding things in and across them."""

import csv
import re

import pytest

from dialog_module.monitor.monitor import Monitor
from dialog_module.monitor.records import Snapshot
from dialog_module.playback.recording import Recording
from dialog_module.protocol.events import Matter
from dialog_module.protocol.messages import Argument, Close, Speech
from tests.monitor.talk import agreement, feed, recording_node, refusals, said, write_messages

expect = pytest.importorskip("playwright.async_api", reason="Playwright is not installed: pip install '.[test]'").expect
pytestmark = pytest.mark.asyncio(loop_scope="session")

UNITS, SECONDS_EACH = 1279, 1.4
NOTE_STATES = """() => new MutationObserver(() => {
  const [clock, state] = ["#clock", ".state.current text"].map((name) => document.querySelector(name).textContent);
  document.body.dataset.seen += `, ${clock} ${state}`;
}).observe(document.getElementById("clock"), {childList: true})"""


@pytest.fixture
def meeting(tmp_path):
    """Ann, Bob and Cy speak in turn. Every hundredth unit is a question, so Bob's are 100, 400, 700 and 1000."""

    def unit(n):
        act = "inform" if n % 100 else "elicit-inform" if n % 200 else "elicit-assessment"
        text = "we’ll meet at the cafe\u0301" if n == 7 else f"line {n}"
        return said(
            "meeting", ("Ann", "Bob", "Cy")[n % 3], text, act, start=10 + n * SECONDS_EACH, end=11 + n * SECONDS_EACH
        )

    return write_messages(tmp_path / "meeting.jsonl", map(unit, range(UNITS)))


@pytest.fixture
def calls(tmp_path):
    """120 calm calls, with three others among them."""
    calm = [message for n in range(120) for message in agreement(f"calm-{n:03}")]
    odd = [*agreement("odd")[:3], said("odd", "b", "thanks a lot", "thanks")]
    return write_messages(tmp_path / "calls.jsonl", [*calm, *agreement("=late", "friday"), *refusals("stuck"), *odd])


def current(page):
    return page.locator(".unit[aria-current] .speech")


async def tick(page, menu, *values):
    await page.locator(f"details[data-key={menu}] summary").click()
    for value in values:
        await page.locator(f"[name={menu}][value={value}]").check()


async def test_a_long_meeting_scrolls_to_its_first_unit_which_a_search_finds_too(show, meeting, page):
    await page.goto(await show(meeting, models=["conversation"]) + "#session=meeting")
    await expect(current(page)).to_have_text("line 1278")
    await expect(current(page)).to_be_in_viewport()
    for _ in range(2):
        await page.get_by_label("Units").evaluate("box => box.scrollTop = 0")
        await expect(page.get_by_text("line 0", exact=True)).to_be_in_viewport()
        await page.keyboard.press("End")
        await expect(current(page)).to_be_in_viewport()

    await page.keyboard.press("Escape")
    await page.get_by_label("Search sessions").fill("WE'LL café")
    await page.keyboard.press("Enter")
    await expect(page.locator("[aria-current] mark")).to_have_text(["we’ll", "cafe\u0301"])
    await expect(current(page)).to_be_in_viewport()


async def test_stepping_in_one_session_leaves_the_others_the_list_and_the_search_alone(show, calls, page):
    await page.goto(await show(calls) + "#session=stuck")
    await expect(page.locator(".unit")).to_have_count(8)
    await page.locator(".row", has_text="calm-000").click()
    await expect(page.locator(".agreed dd")).to_have_text("2026-03-03")
    await page.get_by_label("Step back").click()
    await expect(current(page)).to_have_text("let me see")
    await expect(page.locator(".agreed dd")).to_have_count(0)
    await expect(page.locator(".plan .leaf")).to_have_count(3)
    await expect(page.locator(".row:has(.alarm) b")).to_have_text(["odd", "stuck"])

    await page.go_back()
    await expect(page.locator(".unit")).to_have_count(8)
    await expect(current(page)).to_have_text("no way")
    await page.locator(".row", has_text="calm-000").click()
    await expect(current(page)).to_have_text("let me see")
    await page.get_by_label("Search sessions").fill('"a lot"')
    await expect(page.locator(".row b")).to_have_text(["odd"])


async def test_a_link_shows_a_colleague_the_same_place(show, calls, page, browser):
    await page.goto(await show(calls))
    await page.get_by_label("Search sessions").fill("stuck")
    await page.keyboard.press("Enter")
    await page.get_by_label("Find in this session").fill("way")
    await page.keyboard.press("Enter")
    await expect(page).to_have_url(re.compile("unit=3"))
    colleague = await browser.new_page()
    await colleague.goto(page.url)
    await expect(colleague.locator(".unit[aria-current] .place")).to_have_text("3")
    await expect(colleague.locator(".finder .sum")).to_have_text("2 of 4 matches")
    await expect(colleague.get_by_label("Search sessions")).to_have_value("stuck")
    await expect(colleague.locator(".row b")).to_have_text(["stuck"])
    await colleague.close()


async def test_the_clock_is_the_files_own(show, page, tmp_path):
    cues = [("00:12", "00:20", "Good morning. We need a date. How about Monday?"), ("29:50", "30:00", "Fine.")]
    text = "".join(f"\n{start}.000 --> {end}.000\n<v {'ab'[n]}>{words}\n" for n, (start, end, words) in enumerate(cues))
    (tmp_path / "talk.vtt").write_text("WEBVTT\n" + text)
    await page.goto(await show(tmp_path / "talk.vtt"))
    await page.locator(".row").click()
    await expect(page.locator("#clock")).to_have_text("29:50 / 30:00")
    await expect(page.locator(".unit time").first).to_have_text("0:12")
    await expect(page.locator(".unit time")).to_have_count(await page.locator(".unit").count())


async def test_every_question_that_bob_asked(show, meeting, page):
    await page.goto(await show(meeting, models=["conversation"]) + "#session=meeting")
    await tick(page, "speakers", "Bob")
    await tick(page, "acts", "elicit-inform", "elicit-assessment")
    await expect(page.locator(".menu:visible")).to_contain_text("elicit-inform Asks for information.")
    await expect(page.locator(".finder .sum")).to_have_text("1 of 4 matches")
    await page.keyboard.press("Escape")
    for key, line in [("n", 400), ("N", 100), ("N", 1000)]:
        await page.keyboard.press(key)
        await expect(current(page)).to_have_text(f"line {line}")
        await expect(current(page)).to_be_in_viewport()
    await page.get_by_label("Only matches").check()
    await expect(page.locator(".unit .speech")).to_have_text(["line 100", "line 400", "line 700", "line 1000"])


async def test_units_are_found_by_argument_verdict_and_normal_value(show, calls, page):
    url = await show(calls)
    await page.goto(url + "#session=odd&only=true")
    await tick(page, "verdicts", "reset")
    await expect(page.locator(".unit .act")).to_have_text(["thanks"])
    for address in ("arguments=date", "find=2026-03-03"):
        await page.goto(f"{url}#session=odd&only=true&{address}")
        await page.reload()
        await expect(page.locator(".unit .act")).to_have_text(["suggestion"])


async def test_the_flow_follows_the_clock_from_the_start_of_a_long_meeting(show, meeting, page):
    await page.goto(await show(meeting, models=["conversation"]) + "#session=meeting&unit=98")
    await expect(page.locator(".state.current text")).to_have_text("after-inform")
    await page.evaluate(NOTE_STATES)
    await page.get_by_label("Speed").select_option("4")
    await page.locator("main").press("Space")
    await expect(page.locator("body")).to_have_attribute("data-seen", re.compile("2:30 / 30:00 after-elicit-inform"))
    await page.get_by_role("button", name="Pause").click()
    await expect(page.locator("#play")).to_have_text("Play")
    await page.locator("#seek").fill("100")
    await expect(page.locator("#clock")).to_have_text("2:30 / 30:00")
    await expect(current(page)).to_be_in_viewport()


async def test_all_sessions_can_be_paged_filtered_sorted_and_saved(show, calls, page):
    await page.goto(await show(calls))
    await page.get_by_text("Next ›").click()
    await expect(page.locator(".pager")).to_contain_text("101–123 of 123")
    await page.get_by_role("link", name="Table").click()
    names = page.locator("td.by-session")
    await page.locator("[name=alert]").select_option("no-date-suits")
    await expect(names).to_have_text(["stuck"])
    await page.get_by_text("Clear").click()
    await page.get_by_label("Resets, at least").fill("1")
    await expect(names).to_have_text(["odd"])
    await page.get_by_text("Clear").click()
    await page.get_by_label("Agreed").fill("date")
    await expect(page.locator(".filters .sum")).to_have_text("121 sessions")
    for first in ("calm-000", "=late"):
        await page.locator("th.by-agreed a").click()
        await expect(names.first).to_have_text(first)

    async with page.expect_download() as download:
        await page.get_by_text("Save as CSV").click()
    rows = list(csv.DictReader((await (await download.value).path()).read_text("utf-8-sig").splitlines()))
    assert len(rows) == 121
    assert [rows[0][name] for name in ("session", "units", "agreed")] == ["'=late", "4", "date=2026-03-06"]


async def test_the_overviews_rows_lead_to_their_sessions_and_units(show, calls, page):
    await page.goto(await show(calls))
    for card, row, name, unit in [
        ("raised", "no-date-suits", "stuck", "7"),
        ("resets", "thanks", "odd", "2"),
        ("hits", "reject", "stuck", "1"),
    ]:
        await page.locator(f".{card}").get_by_role("link", name=row).click()
        await expect(page.locator("td.by-session")).to_have_text([name])
        await page.locator("td.by-session a").click()
        await expect(page.locator(".unit[aria-current] .place")).to_have_text(unit)
        await page.get_by_role("link", name="Dialogue monitor").click()


async def test_a_reset_and_an_act_explain_themselves_without_pointing(show, page, tmp_path):
    never = said("call", "b", "not after four", "reject", Argument("time", "after four", (4, 14), "16:00/..", True))
    messages = [*agreement("call")[:3], said("call", "b", "thanks a lot", "thanks"), never]
    await page.goto(await show(write_messages(tmp_path / "call.jsonl", messages)) + "#session=call")
    await expect(page.locator(".normals").last).to_have_text("time ≠ from 16:00")
    await page.keyboard.press("ArrowLeft")
    await expect(page.locator(".meaning")).to_have_text("Says thank you.")
    await expect(page.locator(".why").first).to_have_text(
        "In proposed the flow expected suggestion, request-for-statement, request-for-suggestion, accept or reject,"
        " but thanks came from b. It goes on from thanked."
    )


async def test_a_partial_says_what_may_follow_and_each_matter_keeps_its_values(show, page, tmp_path):
    with recording_node(tmp_path) as node:
        feed(node, [*agreement("call"), Speech("call", "a", "see you", final=False)])
        monitor = Monitor.of(Recording(tmp_path))
    matters = [Matter({"date": "2026-03-03/2026-03-05"}, "hotel", booked=True), Matter({"time": "../09:00"}, "flight")]
    matters[1].agreed["duration"] = "PT1H30M"
    monitor.history.snapshot = lambda *_: Snapshot(matters=matters)
    await page.goto(await show(monitor) + "#session=call")
    await expect(page.locator(".partial .analysis")).to_contain_text(re.compile(r"then [a-z-]+$"))
    await expect(page.locator(".agreed h4")).to_have_text(["hotel booked", "flight"])
    await expect(page.locator(".agreed dd")).to_have_text(
        ["2026-03-03 to 2026-03-05", "until 09:00", "1 hour 30 minutes"]
    )


async def test_other_analyses_show_without_pointing(show, page, tmp_path):
    doubtful = Speech("call", "a", "zebra quartz then maybe", segmented=True)
    await page.goto(await show(write_messages(tmp_path / "call.jsonl", [doubtful])) + "#session=call")
    await expect(page.locator(".others")).to_contain_text(re.compile(r"Or: [a-z-]+ \d+%"))


async def test_all_that_a_state_allows_can_be_reached_at_1280_by_720(show, meeting, page):
    await page.goto(await show(meeting, models=["conversation"]) + "#session=meeting")
    await expect(page.locator(".ways li").nth(3)).to_be_in_viewport(ratio=1)
    await page.locator(".state[data-key=after-assess]").click()
    await page.get_by_label("Allowed acts").hover()
    await page.mouse.wheel(0, 1000)
    await expect(page.locator(".ways li").last).to_be_in_viewport(ratio=0.9)
    await expect(page.locator(".ways h4")).to_have_text("Allowed from after-assess")


async def test_silence_buries_no_trouble_and_alerts_end_with_their_cause(show, page, tmp_path, monkeypatch):
    with recording_node(tmp_path) as node:
        quiet = [said(f"quiet-{n:03}", "a", "hello", "greeting") for n in range(200)]
        feed(node, [*quiet, *refusals("stuck"), said("rude", "a", "bye", "bye")])
        later = node.clock.now() + 120
        monkeypatch.setattr(node.clock, "now", lambda: later)
        while node.engine.next_timer <= later:
            node.answer([])
        await page.goto(await show(tmp_path) + "#session=quiet-000")
        await expect(page.locator(".banner")).to_contain_text("Nobody has spoken")
        await expect(page.locator("nav h2")).to_have_text(["Needs attention", "Silent"])
        await expect(page.locator(".row .alarm")).to_have_text(["no-agreement", "no-date-suits"])
        await expect(page).to_have_title(re.compile(r"^\(2\) "))

        feed(node, [said("quiet-000", "b", "hi", "greeting"), said("rude", "b", "but yes", "accept"), Close("stuck")])
        await expect(page.locator(".banner")).to_have_count(0)
        await expect(page.locator(".row .alarm")).to_have_count(0)
