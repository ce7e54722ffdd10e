"""Type to a running node, or pipe a recognizer into it."""

import argparse
import asyncio
import contextlib
import os
import secrets
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from itertools import chain

from dialog_module.cli import connection
from dialog_module.cli.watch import printing
from dialog_module.corpus.formats.script import typed_line
from dialog_module.node.client import Client
from dialog_module.progress import log
from dialog_module.protocol.events import Act, Error, Event, Summary
from dialog_module.protocol.messages import Close, Message, Open, Refused, Speech
from dialog_module.protocol.wire import encode
from dialog_module.recognizers.dialects import DIALECTS, Translator
from dialog_module.recognizers.intake import Intake
from dialog_module.recognizers.lines import message_lines

LINES_AHEAD = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="*", help="`speaker: text`; without any, lines of that or of JSON are read from standard input")
    add("--session", metavar="ID", help="it stays open afterwards; the default is a new one, closed at the end")
    add("--speaker", metavar="NAME", help="the speaker of lines that name none")
    add("--model", metavar="NAME", help="one of the models that the node has loaded")
    add("--dialect", choices=DIALECTS, default="auto", help="the recognizer's format (default: %(default)s)")
    add("--close", action="store_true", help="close the session at the end")
    add("--json", action="store_true", help="print each event as a line of JSON")
    connection.add_arguments(parser, "input", "output")


def run(args: argparse.Namespace) -> int:
    return asyncio.run(_send(args))


class _Ours:
    """Picks out the events of the sessions that were sent to, and notes what they say about the sending."""

    def __init__(self) -> None:
        self.sessions: set[str] = set()
        self.failed = False
        self.answered = asyncio.Event()
        self._held: Speech | None = None
        self.answered.set()

    def sending(self, message: Message) -> None:
        self.sessions.add(message.session)
        if isinstance(message, Speech) and message.final and message.start is not None and not message.verbatim:
            self._held = message
            self.answered.clear()

    def __call__(self, event: Event) -> bool:
        if event.session not in self.sessions:
            return False
        self.failed = self.failed or isinstance(event, Error)
        held = self._held and isinstance(event, Act) and event.source.last and event.source.end == self._held.end
        if held or isinstance(event, Summary):
            self.answered.set()
        return True


async def _send(args: argparse.Namespace) -> int:
    session, ours = args.session or f"send-{secrets.token_hex(3)}", _Ours()
    intake = Intake(Translator(args.dialect, session, args.speaker))
    key = connection.key_from(args)
    async with Client(args.input, args.output, key=key) as client, printing(client, args.json, ours):
        if args.model:
            ours.sessions.add(session)
            await client.send(Open(session, model=args.model))
            await client.flush()
            await asyncio.sleep(0)  # lets the answer be printed
            if ours.failed:
                return 1
        if not args.text and sys.stdin.isatty():
            log.info("Connected. Type `speaker: text`, and Ctrl-D to end.")
        async for number, line in _lines(args.text):
            for message in _messages(line, intake):
                if isinstance(message, Refused):
                    log.error("dialog-module: line %d: %s", number, message.cause)
                    ours.failed = True
                else:
                    ours.sending(message)
                    await client.send(message)
        if args.close or (session in ours.sessions and not args.session):
            ours.sessions.add(session)
            await client.send(Close(session))
        await client.flush()
        with contextlib.suppress(TimeoutError):  # with --reorder, a final with audio times waits in the node
            await asyncio.wait_for(ours.answered.wait(), 1)
    return int(ours.failed)


def _messages(line: bytes, intake: Intake) -> Sequence[Message]:
    if line.startswith(b"{"):
        return intake.read(b"", line)
    try:
        said = typed_line(line.decode())
    except UnicodeDecodeError:
        return [Refused("", "it is not UTF-8 text")]
    return intake.read(b"", encode({"type": "speech", **said._asdict(), "verbatim": said.start is not None}))


async def _lines(given: list[str]) -> AsyncIterator[tuple[int, bytes]]:
    """Standard input is read by a thread that nobody waits for, so that Ctrl-C ends the command at once."""
    if given:
        yield 1, os.fsencode(" ".join(given))
        return
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[tuple[int, bytes] | None] = asyncio.Queue()
    room = threading.Semaphore(LINES_AHEAD)

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as file:
            for line in chain(message_lines(file.readline), [None]):
                room.acquire()
                loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        room.release()
        yield line
