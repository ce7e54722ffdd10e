"""Start the node."""

import argparse
from pathlib import Path

from msgspec.structs import fields

from dialog_module.cli.options import add_flags, from_flags
from dialog_module.engine.settings import Settings
from dialog_module.node.options import NodeOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file with any of the settings below")
    add_flags(parser, NodeOptions, "the node", leave_out={field.name for field in fields(Settings)})
    add_flags(parser, Settings, "the engine")


def run(args: argparse.Namespace) -> None:
    import asyncio

    from dialog_module.node.allocator import restrain_allocator

    restrain_allocator()
    asyncio.run(_serve(from_flags(args, NodeOptions, args.config)))


async def _serve(options: NodeOptions) -> None:
    from dialog_module.cli.connection import announce, stop_signal
    from dialog_module.node.service import running

    stop = stop_signal()
    async with running(options) as (node, control, monitor_url):
        state = node.engine.state
        journal = options.journal and f"{options.journal}, with {len(state.sessions)} open sessions"
        announce(
            node.inbox.endpoint,
            node.outbox.endpoint,
            control.endpoint,
            models=", ".join(state.names),
            journal=journal,
            monitor=monitor_url,
        )
        await node.serve(stop)
