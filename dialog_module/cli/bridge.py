"""Connect ZeroMQ clients to a NATS cluster."""

import argparse
from pathlib import Path

from msgspec.structs import fields

from dialog_module.cli import cluster_options
from dialog_module.cli.options import add_flags, from_flags
from dialog_module.engine.settings import Settings
from dialog_module.node.options import NodeOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    workers = {"model", "journal", "keep_days", "monitor", *(field.name for field in fields(Settings))}
    add_flags(parser, NodeOptions, "the sockets", leave_out=workers)
    cluster_options.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    import asyncio

    asyncio.run(_serve(args))


async def _serve(args: argparse.Namespace) -> None:
    server, options = cluster_options.server_from(args), from_flags(args, NodeOptions)
    from dialog_module.cli.connection import announce, stop_signal
    from dialog_module.cluster.bridge import Bridge
    from dialog_module.cluster.jetstream import connected
    from dialog_module.node.control import ControlServer
    from dialog_module.node.keys import read_node_keys
    from dialog_module.node.sockets import Sockets

    keys = read_node_keys(Path(options.keys)) if options.keys else None
    async with connected(server) as cluster:
        with Sockets(keys, options.insecure) as sockets:
            bridge = Bridge(cluster, sockets, options)
            await bridge.start()
            control = ControlServer(sockets, options.control, bridge.inbox.endpoint, bridge.reply)
            stop = stop_signal()
            announce(bridge.inbox.endpoint, bridge.outbox.endpoint, control.endpoint)
            await sockets.until(bridge.serve(stop))
