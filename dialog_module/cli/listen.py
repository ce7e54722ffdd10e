"""Follow recordings or a microphone: voice detection, Whisper with the hints, and the engine or a node."""

import argparse
import asyncio
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

from dialog_module.cli import connection
from dialog_module.cli.display import Display, json_lines
from dialog_module.errors import InputError
from dialog_module.node.call import Call
from dialog_module.progress import log
from dialog_module.protocol.endpoints import DEFAULT_INPUT, DEFAULT_OUTPUT
from dialog_module.protocol.events import Error, Event, Hint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="AUDIO", help="a file for each speaker, or one with a channel for each")
    add("--mic", nargs="?", const="", metavar="DEVICE", help="record from the default input device, or from this one")
    add("--speakers", type=_names, default=(), metavar="A,B", help="a name for each file or channel")
    add("--model", help="a shipped name or a path (default: travel); with --node, one that the node has loaded")
    add("--whisper", default="small", metavar="NAME", help="a size, a name on the hub or a folder (default: small)")
    add("--language", metavar="CODE", help="such as en or de; the default is to detect it")
    add("--no-hints", action="store_true", help="give Whisper no prompt")
    add("--json", action="store_true", help="print each event as a line of JSON")
    add("--node", action="store_true", help="send to a running node; any flag for finding it does so too")
    add("--session", metavar="ID", help="on a node it stays open afterwards; the default is a new one")
    add("--close", action="store_true", help="close the session at the end")
    connection.add_arguments(parser, "input", "output")


def run(args: argparse.Namespace) -> int:
    if bool(args.files) == (args.mic is not None):
        raise InputError("give either audio files or --mic")
    if not find_spec("faster_whisper"):
        raise InputError("faster-whisper is not installed: in a clone, pip install '.[whisper]'")
    return asyncio.run(_listen(args))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


class _Printer:
    def __init__(self, as_json: bool) -> None:
        self.failed = False
        self._as_json, self._display = as_json, Display()

    async def __call__(self, event: Event) -> None:
        self.failed = self.failed or isinstance(event, Error)
        if not isinstance(event, Hint):
            sys.stdout.write(json_lines([event]).decode() if self._as_json else self._display.text(event))
            sys.stdout.flush()


async def _listen(args: argparse.Namespace) -> int:
    from dialog_module.audio.sources import Microphone, open_files
    from dialog_module.audio.utterances import utterances
    from dialog_module.audio.whisper import Whisper

    microphone = None if args.files else Microphone(args.mic, args.speakers)
    heard = utterances(microphone.source if microphone else open_files(args.files, args.speakers))
    remote = args.node or args.key or (args.input, args.output) != (DEFAULT_INPUT, DEFAULT_OUTPUT)
    node = (args.input, args.output) if remote else None
    call = Call(args.model, session=args.session, node=node, key=connection.key_from(args))
    printer, previous = _Printer(args.json), ""
    whisper = Whisper(args.whisper, args.language)
    async with call.follow(printer, close=args.close or not (node and args.session)):
        if microphone:
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, microphone.stop)
        while utterance := await asyncio.to_thread(next, heard, None):
            context = () if args.no_hints else (call.keywords, previous)
            if text := await asyncio.to_thread(whisper.transcribe, utterance.samples, *context):
                call.hear(utterance.speaker, text, start=utterance.start, end=utterance.end)
                await call.flush()
                previous = text
    if not previous:
        log.warning("No speech was found.")
    return int(printer.failed)
