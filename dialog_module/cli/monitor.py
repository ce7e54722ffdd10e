"""Serve the monitor page, for a running node or a recording."""

import argparse
import asyncio
import os
import re
import sys
from pathlib import Path

from dialog_module.cli import connection, replay
from dialog_module.errors import InputError

DEFAULT_ADDRESS = "127.0.0.1:5582"
NICENESS = 5  # where cores are short, the node goes first


def _address(text: str) -> tuple[str, int]:
    """
    >>> _address("8080"), _address("[::1]:0")
    (('127.0.0.1', 8080), ('[::1]', 0))
    """
    found = re.fullmatch(r"(?:(\[[^\]]+\]|[^:/\s]*):)?([0-9]{1,5})", text.strip())
    if not found or int(found[2]) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:PORT, such as {DEFAULT_ADDRESS}")
    return (found[1] or "127.0.0.1").lower(), int(found[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", nargs="?", type=Path, help="a journal, corpus or transcript to show in place of a running node")
    add(
        "--listen",
        type=_address,
        default=DEFAULT_ADDRESS,
        metavar="HOST:PORT",
        help="where to serve (default: %(default)s); off loopback the page needs a token, which is taken from"
        " DIALOG_MODULE_MONITOR_TOKEN or else made and printed",
    )
    add("--until-stdin-closes", action="store_true", help=argparse.SUPPRESS)
    connection.add_arguments(parser, "input", "output", "control")
    replay.add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if not args.recording and (args.model or args.date):
        raise InputError("--model and --date are for a recording; a running node has its own")
    from dialog_module.monitor.guard import choose_token
    from dialog_module.monitor.live import Live
    from dialog_module.monitor.recorded import Recorded
    from dialog_module.monitor.server import listen, serving

    async def serve(source: Live | Recorded) -> None:
        stop = connection.stop_signal()
        if args.until_stdin_closes:
            asyncio.get_running_loop().add_reader(sys.stdin, stop.set)  # the node writes nothing, so this is its end
        async with serving(source, listener, token) as url:
            tasks: list[asyncio.Task[object]] = [asyncio.create_task(stop.wait())]
            if isinstance(source, Live):
                os.nice(NICENESS)
                tasks.append(asyncio.create_task(source.follow()))
            print(f"Monitor: {url}", flush=True)
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()

    token = choose_token(args.listen[0], os.environ)
    with listen(*args.listen) as listener:
        if args.recording:
            asyncio.run(serve(Recorded(replay.recording_from(args, args.recording))))
        else:
            asyncio.run(serve(Live(args.output, connection.key_from(args), connection.control_from(args))))
