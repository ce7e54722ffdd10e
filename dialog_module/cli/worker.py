"""Serve partitions of a NATS cluster."""

import argparse
import re

from dialog_module.cli import cluster_options
from dialog_module.cli.options import add_flags, from_flags
from dialog_module.engine.settings import Settings


def _partitions(text: str) -> list[int]:
    """
    >>> _partitions("0-2,7")
    [0, 1, 2, 7]
    """
    if not re.fullmatch(r"\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*", text):
        raise argparse.ArgumentTypeError("expected numbers and ranges, such as 0-3,8")
    ranges = [part.split("-") for part in text.split(",")]
    return sorted({number for ends in ranges for number in range(int(ends[0]), int(ends[-1]) + 1)})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--partitions", type=_partitions, required=True, metavar="LIST", help="such as 0-3,8")
    parser.add_argument("--model", action="append", help="a shipped name or a path; repeat it to load several")
    parser.add_argument("--hints", action="store_true", help="also publish hints")
    cluster_options.add_arguments(parser)
    add_flags(parser, Settings, "the engine")


def run(args: argparse.Namespace) -> None:
    import asyncio

    asyncio.run(_serve(args))


async def _serve(args: argparse.Namespace) -> None:
    server, settings = cluster_options.server_from(args), from_flags(args, Settings)
    import asyncio
    import contextlib

    from dialog_module.cli.connection import stop_signal
    from dialog_module.cluster.jetstream import TIMEOUT, connected
    from dialog_module.cluster.worker import Partition, Worker
    from dialog_module.model.store import load_models

    models = load_models(args.model or ["travel"])
    async with connected(server) as cluster:
        worker = Worker(cluster, models, settings, args.hints)
        await worker.share_models()
        partitions = [Partition(worker, number) for number in args.partitions]
        await asyncio.gather(*(partition.resume() for partition in partitions))
        stop = stop_signal()
        print(f"Serving partitions {', '.join(map(str, args.partitions))}", flush=True)
        work = [stop.wait(), *(job() for p in partitions for job in (p.serve, p.tick, p.keep_recording))]
        done, others = await asyncio.wait(map(asyncio.ensure_future, work), return_when=asyncio.FIRST_COMPLETED)
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        with contextlib.suppress(TimeoutError):  # the servers may have stopped first
            await asyncio.wait_for(asyncio.gather(*(p.record_published() for p in partitions)), TIMEOUT)
        done.pop().result()
