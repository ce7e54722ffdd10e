"""Play a journal, corpus, transcript or messages through the engine. `annotate` and `monitor` play files so too."""

import argparse
import asyncio
import datetime
import gc
import sys
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from dialog_module.cli import corpus_options
from dialog_module.cli.display import Display, harmless, json_lines, reading, verdict
from dialog_module.cli.options import add_flags, from_flags
from dialog_module.corpus.reading import Found
from dialog_module.engine.settings import Settings
from dialog_module.errors import InputError
from dialog_module.flow.file import parse_flow
from dialog_module.journal.entries import Entry
from dialog_module.model.model import Model
from dialog_module.model.store import load_model, read_text
from dialog_module.playback.comparison import Change, changes
from dialog_module.playback.parallel import spread
from dialog_module.playback.player import Player, timed
from dialog_module.playback.recording import Playing, Recording
from dialog_module.progress import log
from dialog_module.protocol.events import Act, Error, Event, Retract

T = TypeVar("T", bound=Event | Change)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a journal, a corpus, a transcript, or JSON Lines of messages")
    add("--json", action="store_true", help="print every event as one line of JSON, and nothing else")
    add("--hints", action="store_true", help="add hint events")
    add("--session", action="append", metavar="ID", help="only this session; may be repeated")
    add("--speed", type=float, metavar="X", help="keep the recorded pace, times X; the default is as fast as possible")
    add("--output", metavar="EP", help="publish on this loopback endpoint, once someone has subscribed")
    add("--compare", metavar="MODEL", help="list the units that this model, or flow file, reads differently")
    add("--jobs", type=int, default=1, metavar="N", help="processes to spread the sessions over")
    add_file_arguments(parser)
    add_flags(parser, Settings, "the engine (a journal has its own settings)", leave_out={"idle", "flush"})


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.jobs <= 256 or (args.speed is not None and not args.speed > 0):
        raise InputError("--jobs must be from 1 to 256, and --speed above 0")
    as_if_live = args.speed or args.output
    if as_if_live and (args.jobs > 1 or args.compare):
        raise InputError("--speed and --output cannot be combined with --jobs or --compare")
    recording = recording_from(args, args.file)
    replay = Replay(recording, set(args.session or ()), args.json, args.hints)
    if as_if_live:
        replay.as_if_live(args.speed, args.output)
    else:
        replay.at_once(args.compare, args.jobs)
    if recording.refused:
        raise InputError(recording.refused)
    sys.stdout.flush()
    log.info("%s: %s", args.file, harmless(str(replay.found())))


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2019-03-01") from None


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", action="append", help="a shipped name or a path (default: travel, or a journal's own)")
    add("--date", type=_date, metavar="YYYY-MM-DD", help='what "today" means, so that relative dates can be resolved')
    add("--dialect", default="auto", help="read the file as this recognizer's messages, in JSON")
    corpus_options.add_arguments(parser)


def recording_from(args: argparse.Namespace, path: Path) -> Recording:
    playing = Playing(
        models=args.model or (),
        date=args.date,
        settings=from_flags(args, Settings),
        read_options=corpus_options.options_from(args),
        dialect=args.dialect,
    )
    return Recording(path, playing)


class Replay:
    """Every session is played, since owners' habits tie them together; `sessions` only chooses what is shown."""

    def __init__(self, recording: Recording, sessions: set[str], as_json: bool, hints: bool) -> None:
        self._recording = recording
        self._sessions = sessions
        self._unseen = set(sessions)
        self._as_json = as_json
        self._hints = hints
        self._display = Display()
        self._speakers: set[str] = set()
        self._last_units: dict[tuple[str, int], list[int]] = defaultdict(list)  # of each utterance, by session
        gc.freeze()

    def found(self) -> Found:
        """What was played. How many utterances a stream of messages held is known only from the events."""
        found, heard = self._recording.found, sum(map(len, self._last_units.values()))
        return found if found.utterances else replace(found, speakers=self._speakers, utterances=heard)

    def _count(self, events: Sequence[Event | Change]) -> None:
        for event in events:
            if type(event) is Act and event.source.last:
                self._speakers.add(event.speaker)
                self._last_units[event.session, event.generation].append(event.unit)
            elif type(event) is Retract:
                units = self._last_units[event.session, event.generation]
                del units[bisect_left(units, event.unit) :]

    def at_once(self, compare: str | None, jobs: int) -> None:
        render = partial(self._render_changes, other=_substitute(compare)) if compare else self._render_events
        chunks = spread(self._recording, render, jobs) if jobs > 1 else render(self._recording.entries())
        sys.stdout.buffer.writelines(chunks)
        if self._unseen and jobs == 1 and not compare:
            raise InputError(f"{self._recording.path}: it has no session {min(self._unseen)!r}")

    def as_if_live(self, speed: float | None, endpoint: str | None) -> None:
        asyncio.run(self._play_live(speed, endpoint))

    def _chosen(self, events: list[T]) -> list[T]:
        recording = self._recording
        if not recording.found.utterances:
            self._count(events)
        if not recording.journal and not recording.refused:
            causes = (f"{recording.path}: session {e.session!r}: {e.cause}" for e in events if isinstance(e, Error))
            recording.refused = next(causes, None)
        if not self._sessions:
            return events
        self._unseen.difference_update(event.session for event in events)
        return [event for event in events if event.session in self._sessions]

    def _text(self, events: Sequence[Event]) -> bytes:
        return json_lines(events) if self._as_json else "".join(map(self._display.text, events)).encode()

    def _render_events(self, entries: Iterable[Entry]) -> Iterator[bytes]:
        for events in Player(self._recording, self._hints).play(entries):
            yield self._text(self._chosen(events))

    def _render_changes(self, entries: Iterable[Entry], other: Callable[[Model], Model]) -> Iterator[bytes]:
        for found in map(self._chosen, changes(self._recording, entries, other)):
            yield json_lines(found) if self._as_json else "".join(map(_change_text, found)).encode()

    async def _play_live(self, speed: float | None, endpoint: str | None) -> None:
        from dialog_module.node.outbox import Outbox
        from dialog_module.node.sockets import Sockets

        with ExitStack() as stack:
            outbox = Outbox(stack.enter_context(Sockets(linger_ms=-1)), endpoint, patient=True) if endpoint else None
            if outbox:
                log.info("Waiting for a subscriber on %s", outbox.endpoint)
                await outbox.subscribed.wait()
            origin = None
            for moment, event in timed(self._recording, self._hints):
                if not self._chosen([event]):
                    continue
                if speed:
                    origin = time.monotonic() - moment / speed if origin is None else origin
                    await asyncio.sleep(origin + moment / speed - time.monotonic())
                if outbox:
                    outbox.publish([event])
                else:
                    sys.stdout.buffer.write(self._text([event]))
                    sys.stdout.flush()


def _substitute(name: str) -> Callable[[Model], Model]:
    if not Path(name).is_file():
        other = load_model(name)
        return lambda _: other
    flow = read_text(Path(name))

    def with_flow(model: Model) -> Model:
        parse_flow(flow, name, model.labels)  # so that a mistake names this file
        return Model(replace(model.parts, flow=flow))

    return with_flow


def _change_text(change: Change) -> str:
    said = change.before or change.after
    assert said
    lines = [f"{change.session} {change.unit}  {said.speaker}: {said.text}"]
    for sign, unit in (("-", change.before), ("+", change.after)):
        lines.append(f"  {sign} {reading(unit)}; {verdict(unit)}" if unit else f"  {sign} no such unit")
    return "".join(f"{harmless(line)}\n" for line in lines)
