"""Dialogues for the `scheduling` model. Acts are given with the speech, so that no model's guess matters."""

import asyncio
import datetime
from contextlib import asynccontextmanager, suppress

import aiohttp
import msgspec

from dialog_module.node.client import Client
from dialog_module.node.node import Node
from dialog_module.node.options import NodeOptions
from dialog_module.protocol.messages import Argument, Open, Speech

MONDAY = datetime.date(2026, 3, 2)


def said(session, speaker, text, act, *arguments, **fields):
    return Speech(session, speaker, text, segmented=True, act=act, arguments=arguments, **fields)


def agreement(session, day="tomorrow"):
    return [
        Open(session, date=MONDAY),
        said(session, "a", "hello", "greeting"),
        said(session, "a", f"🙂 how about {day} then", "suggestion", Argument("date", day, (12, 12 + len(day)))),
        said(session, "b", "let me see", "deliberation"),
        said(session, "b", "fine", "accept"),
    ]


def refusals(session):
    """The last of them, whose id is 7, raises `no-date-suits`."""
    turns = [("a", "then?", "suggestion"), ("b", "no way", "reject")] * 4
    return [said(session, *turn, id=number) for number, turn in enumerate(turns)]


async def tell(node, *messages):
    async with Client(node.input, node.output, timeout=60) as client:
        for message in messages:
            await client.send(message)


def recording_node(journal, model="scheduling", **options):
    """One in this process, for `with`. It is told things by `feed`."""
    anywhere = "tcp://127.0.0.1:*"
    return Node(NodeOptions(model=(model,), input=anywhere, output=anywhere, journal=str(journal), cores=1, **options))


def feed(node, messages):
    for message in messages:
        node.answer([message])


def write_messages(path, messages):
    path.write_bytes(msgspec.json.Encoder().encode_lines(messages))
    return path


@asynccontextmanager
async def following(monitor):
    task = asyncio.create_task(monitor.follow())
    await asyncio.sleep(0)  # a task that has not begun would not clean up
    try:
        yield monitor
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def get(url, **headers):
    async with aiohttp.request("GET", url, headers=headers) as response:
        await response.read()
        return response


async def eventually(url, wanted):
    async with asyncio.timeout(60):
        while wanted not in (text := await (await get(url)).text()):
            await asyncio.sleep(0.05)
    return text
