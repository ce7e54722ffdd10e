"""Serves the page, the view that it keeps asking for, and the metrics. Nothing here changes the node.

A page asks again only once it has drawn the last answer, so a slow one gets fewer answers and nothing queues up for it.
"""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from dialog_module.errors import InputError
from dialog_module.monitor.guard import HEADERS, Token, guard
from dialog_module.monitor.metrics import Metrics
from dialog_module.monitor.monitor import Monitor
from dialog_module.monitor.search import Search, as_csv
from dialog_module.monitor.transcript import Place

T = TypeVar("T", Search, Place)
PAGE = Path(__file__).parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host.strip("[]"), port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"{host}:{port}: cannot listen there: {cause}") from None


@asynccontextmanager
async def serving(monitor: Monitor, listener: socket.socket, token: Token | None) -> AsyncIterator[str]:
    """Gives the page's URL."""
    host, port = listener.getsockname()[:2]
    runner = web.AppRunner(_application(monitor, token, port), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        yield f"http://{host}:{port}/" + (f"?token={token.text}" if token and token.generated else "")
    finally:
        await runner.cleanup()


def _application(monitor: Monitor, token: Token | None, port: int) -> web.Application:
    files = {path.name: path for path in PAGE.iterdir() if path.suffix in TYPES}
    registry = CollectorRegistry()
    registry.register(Metrics(monitor))

    async def file(request: web.Request) -> web.Response:
        if (path := files.get(request.match_info.get("name", "index.html"))) is None:
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=TYPES[path.suffix], charset="utf-8")

    async def view(request: web.Request) -> web.Response:
        shown = monitor.view(_query(request, Search), _query(request, Place))
        return web.Response(body=msgspec.json.encode(shown), content_type="application/json")

    async def table(request: web.Request) -> web.Response:
        text = as_csv(monitor.history.store, _query(request, Search))
        return web.Response(body=text.encode("utf-8-sig"), content_type="text/csv")  # the mark tells Excel

    async def metrics(request: web.Request) -> web.Response:
        encode, kind = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": kind})

    async def protect(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    application = web.Application(middlewares=[guard(token, port)])
    application.on_response_prepare.append(protect)
    for path, handler in {"": file, "view": view, "sessions.csv": table, "metrics": metrics, "{name}": file}.items():
        application.router.add_get(f"/{path}", handler)
    return application


def _query(request: web.Request, kind: type[T]) -> T:
    """A field that holds a tuple may be given several times."""
    lists = {field.name for field in msgspec.structs.fields(kind) if field.default == ()}
    fields = {name: request.query.getall(name) if name in lists else value for name, value in request.query.items()}
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=f"{error}\n") from None
