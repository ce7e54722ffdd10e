"""Print a running node's events."""

import argparse
import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from dialog_module.cli import connection
from dialog_module.cli.display import Display, json_lines
from dialog_module.node.client import TOPICS, Client
from dialog_module.progress import log
from dialog_module.protocol.events import Event, Gap, Hint
from dialog_module.protocol.wire import prefixes, session_suffix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--session", action="append", metavar="ID", help="only this session; may be repeated")
    parser.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    parser.add_argument("--hints", action="store_true", help="also print hints")
    connection.add_arguments(parser, "output")


def run(args: argparse.Namespace) -> None:
    asyncio.run(_watch(args))


@asynccontextmanager
async def printing(
    client: Client, as_json: bool, wanted: Callable[[Event], bool] | None = None
) -> AsyncIterator[asyncio.Task[None]]:
    """Print events as they come, and at the end those that are still waiting."""
    display = Display()

    def show(events: list[Event]) -> None:
        events = list(filter(wanted, events))
        sys.stdout.write(json_lines(events).decode() if as_json else "".join(map(display.text, events)))
        sys.stdout.flush()

    async def keep_showing() -> None:
        async for event in client:
            show([event, *client.waiting()])

    task = asyncio.create_task(keep_showing())
    try:
        yield task
    finally:
        task.cancel()
        show(client.waiting())


async def _watch(args: argparse.Namespace) -> None:
    kinds = [*TOPICS, *prefixes(Gap | Hint if args.hints else Gap)]
    topics = [kind + session_suffix(name).decode() for kind in kinds for name in args.session or ()] or kinds
    log.info("Waiting for a node on %s", args.output)
    async with Client(None, args.output, topics=topics, key=connection.key_from(args), timeout=None) as client:
        log.info("Connected")
        async with printing(client, args.json) as task:
            await task
