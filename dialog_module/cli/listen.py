"""Follow recordings or a microphone: voice detection, Whisper with the hints, and the engine or a node."""

import argparse
import asyncio
import signal
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from dialog_module.cli import connection
from dialog_module.cli.display import Display, json_lines
from dialog_module.errors import InputError
from dialog_module.hints.language_models import LanguageModels
from dialog_module.model.store import load_model
from dialog_module.node.call import Call
from dialog_module.progress import log
from dialog_module.protocol.endpoints import DEFAULT_INPUT, DEFAULT_OUTPUT
from dialog_module.protocol.events import Error, Event, Hint, Next


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="AUDIO", help="a file for each speaker, or one with a channel for each")
    add("--mic", nargs="?", const="", metavar="DEVICE", help="record from the default input device, or from this one")
    add("--speakers", type=_names, default=(), metavar="A,B", help="a name for each file or channel")
    add("--model", help="a shipped name or a path (default: travel); a node must have loaded it")
    add("--whisper", default="small", metavar="NAME", help="a size, a name on the hub or a folder (default: small)")
    add("--language", metavar="CODE", help="such as en or de; the default is to detect it")
    add("--no-hints", action="store_true", help="run plain Whisper")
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
    """Also notes whether a message was refused, and which model the session has."""

    def __init__(self, as_json: bool) -> None:
        self.failed = False
        self.model = ""
        self._as_json, self._display = as_json, Display()

    async def __call__(self, event: Event) -> None:
        self.failed = self.failed or isinstance(event, Error)
        if isinstance(event, Next) and event.model:
            self.model = event.model
        if not isinstance(event, Hint):
            sys.stdout.write(json_lines([event]).decode() if self._as_json else self._display.text(event))
            sys.stdout.flush()


async def _listen(args: argparse.Namespace) -> int:
    from dialog_module.audio.sources import Microphone, open_files
    from dialog_module.audio.utterances import utterances
    from dialog_module.audio.whisper import Transcriber, Whisper

    microphone = None if args.files else Microphone(args.mic, args.speakers)
    heard = utterances(microphone.source if microphone else open_files(args.files, args.speakers))
    remote = args.node or args.key or (args.input, args.output) != (DEFAULT_INPUT, DEFAULT_OUTPUT)
    node = (args.input, args.output) if remote else None
    call = Call(args.model, session=args.session, node=node, key=connection.key_from(args))
    whisper, printer, silent = Whisper(args.whisper, args.language), _Printer(args.json), True
    async with call.follow(printer, close=args.close or not (node and args.session)):
        transcriber = Transcriber(whisper, None if args.no_hints else _language_models(args.model or printer.model))
        if microphone:
            _on_first_signal(microphone.stop)
        while utterance := await asyncio.to_thread(next, heard, None):
            hint = None if args.no_hints else call.hint
            if text := await asyncio.to_thread(transcriber.transcribe, utterance.samples, hint):
                call.hear(utterance.speaker, text, start=utterance.start, end=utterance.end)
                await call.flush()
                silent = False
    if silent:
        log.warning("No speech was found.")
    return int(printer.failed)


def _language_models(name: str) -> LanguageModels | None:
    try:
        model = load_model(name)
    except InputError:
        log.warning("Whisper gets only a prompt. For all the hints, give --model the path of the session's model.")
        return None
    return LanguageModels(model.hinter.weights.counts, model.labels)


def _on_first_signal(stop: Callable[[], None]) -> None:
    """What was recorded is still transcribed. A second Ctrl-C ends the command at once."""
    loop = asyncio.get_running_loop()

    def handle(number: int) -> None:
        loop.remove_signal_handler(number)
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, handle, number)
