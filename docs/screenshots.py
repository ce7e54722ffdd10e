"""Takes the pictures of the monitor, with the default model listening to model-written calls.

    python docs/screenshots.py [FOLDER]

It needs the `test` extra, and Chromium on PATH.
"""

import asyncio
import datetime
import shutil
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

from playwright.async_api import async_playwright, expect

from dialog_module.node.client import Client
from dialog_module.node.options import NodeOptions
from dialog_module.node.service import running
from dialog_module.protocol.messages import Close, Open, Speech

TODAY = datetime.date(2027, 3, 1)
SHOWN, UNFINISHED = "call-4127", "oh and do they have"
CALLS = {
    SHOWN: """
        agent: good morning travel desk how can i help you
        customer: hi um yeah i need a hotel in chicago for a couple of nights
        agent: sure and when would you like to check in
        customer: uh on march twelfth
        agent: okay one moment let me have a look
        agent: so there's the lakeview inn that's a hundred and forty dollars a night
        customer: mm-hm yeah that sounds good can you book that for me
        agent: so that's one room at the lakeview inn from march twelfth for two nights is that right
        customer: yes that's right
        agent: great you're all booked""",
    "call-4125": """
        agent: hello travel desk
        customer: yeah hi i'm looking for a flight from denver to seattle
        agent: okay what day do you want to leave
        customer: on the ninth in the morning if possible
        agent: there's one at seven fifteen for two hundred and ten dollars
        customer: hm that's a bit early is there anything later
        agent: how about ten forty
        customer: perfect i'll take that one
        agent: all right that's booked anything else
        customer: no that's it thanks a lot bye""",
    "call-4126": """
        agent: travel desk how can i help
        customer: i'd like to rent a car in phoenix tomorrow
        agent: i'm sorry we don't have any cars left for tomorrow
        customer: sorry what was that
        agent: there are no cars available tomorrow
        customer: no no that can't be right i called yesterday
        agent: sorry i couldn't find that reservation
        customer: no i didn't say reservation
        agent: goodbye
        customer: wait what about wednesday
        agent: sorry i can't book that either
        customer: no that's not what i asked""",
    "call-4128": """
        agent: good morning
        customer: morning i need two bus tickets to portland on saturday
        agent: and where are you leaving from
        customer: from uh sacramento""",
    "call-4129": """
        agent: travel desk
        customer: hi there could you find me a train to new york this thursday
        agent: of course for how many people""",
}


async def speak(client: Client) -> None:
    for name in CALLS:
        await client.send(Open(name, date=TODAY))
    calls = [
        [Speech(name, *line.strip().split(": ")) for line in text.strip().splitlines()] for name, text in CALLS.items()
    ]
    for turns in zip_longest(*calls):
        for speech in filter(None, turns):
            await client.send(speech)
        await asyncio.sleep(2)
    await client.send(Close("call-4125"))
    await client.send(Speech(SHOWN, "customer", UNFINISHED, final=False))


async def main(folder: Path) -> None:
    anywhere = "tcp://127.0.0.1:*"
    with tempfile.TemporaryDirectory() as journal:
        options = NodeOptions(input=anywhere, output=anywhere, journal=journal, monitor="127.0.0.1:0", flush=600)
        async with running(options) as (node, _, url), async_playwright() as playwright:
            async with Client(node.inbox.endpoint, node.outbox.endpoint) as client:
                await speak(client)
            browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for name, height, address, text in [
                ("monitor", 800, f"session={SHOWN}", UNFINISHED),
                ("monitor-sessions", 490, "view=table&sort=resets", "Save as CSV"),
            ]:
                page = await browser.new_page(viewport={"width": 1280, "height": height})
                await page.goto(f"{url}#{address}")
                await expect(page.locator("main")).to_contain_text(text)
                await page.screenshot(path=folder / f"{name}.png")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent))
