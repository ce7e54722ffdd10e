"""A whole running node: the node itself, its control socket, and the monitor's process if it has one."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from dialog_module.errors import InputError
from dialog_module.node.children import python_module
from dialog_module.node.control import ControlServer
from dialog_module.node.keys import NODE
from dialog_module.node.node import Node
from dialog_module.node.options import NodeOptions


class Service(NamedTuple):
    node: Node
    control: ControlServer
    monitor_url: str | None


@asynccontextmanager
async def running(options: NodeOptions) -> AsyncIterator[Service]:
    if options.keep_days is not None and (not options.journal or not options.keep_days > 0):
        raise InputError("--keep-days needs --journal, and a number above 0")
    async with AsyncExitStack() as stack:
        gc.disable()  # the node collects when it has to, and then need not walk what has been imported
        gc.freeze()
        stack.callback(gc.enable)
        stack.callback(gc.unfreeze)
        node = stack.enter_context(Node(options))
        control = ControlServer(node.sockets, options.control, node.inbox.endpoint, node.reply)
        monitor = await stack.enter_async_context(_monitor(options.monitor, node, control)) if options.monitor else None
        yield Service(node, control, monitor)


@asynccontextmanager
async def _monitor(address: str, node: Node, control: ControlServer) -> AsyncIterator[str]:
    """The monitor ends when its standard input closes, which happens even if the node is killed."""
    options = node.options
    flags = ["--listen", address, "--input", node.inbox.endpoint, "--output", _reachable(node.outbox.endpoint)]
    flags += ["--control", _reachable(control.endpoint)] if options.control else []
    flags += ["--key", str(Path(options.keys) / NODE)] if options.keys else []
    flags += [f"--journal={options.journal}"] if options.journal else []
    pipe, (command, env) = asyncio.subprocess.PIPE, python_module("dialog_module")
    process = await asyncio.create_subprocess_exec(
        *command, "monitor", "--until-stdin-closes", *flags, stdin=pipe, stdout=pipe, env=env, start_new_session=True
    )
    assert process.stdin and process.stdout
    try:
        if not (announcement := await process.stdout.readline()):
            raise InputError(f"--monitor {address}: the monitor did not start")
        yield announcement.decode().split()[-1]
    finally:
        process.stdin.close()
        await process.wait()


def _reachable(bound: str) -> str:
    return bound.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
