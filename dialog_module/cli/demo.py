"""Show two sample dialogues going through a real node, over real sockets."""

import argparse
import asyncio
import sys
import webbrowser

from dialog_module.cli.watch import printing
from dialog_module.node.client import Client
from dialog_module.node.options import NodeOptions
from dialog_module.protocol.messages import Close, Open, Speech

ANY_PORT = "tcp://127.0.0.1:*"
INTRODUCTION = """\
A node listens over ZeroMQ to two model-written dialogues. For each unit it gives the act, the flow's verdict, and what
it expects next. First the default model follows a call, and splits each turn into units. Then the `scheduling` model
follows two people who fix a date: its unit 4 is a deviation, and unit 7, thanks before any answer, forces a reset.
"""
CALL = [
    ("agent", "good morning how can i help"),
    ("customer", "yeah hi i need a train to uh york a week from friday"),
    ("agent", "okay let me check there's one at six fifteen a m"),
    ("customer", "oh that's way too early"),
    ("agent", "how about nine forty a m"),
    ("customer", "yeah that's not bad"),
    ("agent", "all right you're all booked"),
    ("customer", "great thanks a lot bye"),
]
MEETING = [
    ("a", "good morning"),
    ("b", "hello"),
    ("a", "we need to find a date for our next meeting"),
    ("a", "how about next tuesday"),
    ("b", "let me look at my calendar"),
    ("b", "no tuesday does not work for me"),
    ("b", "could we meet on thursday at ten am"),
    ("a", "thank you very much"),
    ("a", "yes that is fine with me"),
    ("b", "so we meet on thursday at ten am"),
    ("a", "goodbye"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--monitor", action="store_true", help="also open the monitor page, and run until Ctrl-C")
    parser.add_argument("--pause", type=float, metavar="S", help="seconds between turns (default: 0.8 on a terminal)")


def run(args: argparse.Namespace) -> None:
    pause = (2 if args.monitor else 0.8 * sys.stdout.isatty()) if args.pause is None else args.pause
    asyncio.run(_demo(pause, args.monitor))


async def _demo(pause: float, monitor: bool) -> None:
    from dialog_module.node.service import running

    address = "127.0.0.1:0" if monitor else None
    options = NodeOptions(model=("travel", "scheduling"), input=ANY_PORT, output=ANY_PORT, monitor=address)
    print(INTRODUCTION)
    async with running(options) as (node, _, url):
        if url:
            print(f"Monitor: {url}\n", flush=True)
            await asyncio.to_thread(webbrowser.open, url)
        async with Client(node.inbox.endpoint, node.outbox.endpoint) as client, printing(client, as_json=False):
            for session, model, turns in ("call", "travel", CALL), ("meeting", "scheduling", MEETING):
                await client.send(Open(session, model=model))
                for speaker, text in turns:
                    await client.send(Speech(session, speaker, text, segmented=turns is MEETING))
                    await asyncio.sleep(pause)
                await client.send(Close(session))
            await client.flush()
        if url:
            print("\nThe monitor is still there. Ctrl-C ends it.", flush=True)
            await node.serve(asyncio.Event())
