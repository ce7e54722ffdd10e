"""Who may read the monitor. It shows what people said, so no other site and, off loopback, no stranger may.

Without a token the Host must be a loopback name, which defeats DNS rebinding. With one, any name may lead here.
"""

import hashlib
import hmac
import re
import secrets
from collections.abc import Mapping
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from dialog_module.errors import InputError
from dialog_module.protocol.endpoints import is_loopback

TOKEN_VARIABLE = "DIALOG_MODULE_MONITOR_TOKEN"
MIN_TOKEN_CHARACTERS = 16
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
        " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Token(NamedTuple):
    """A `generated` one has to be printed, since nobody else knows it."""

    text: str
    generated: bool


def choose_token(host: str, environment: Mapping[str, str]) -> Token | None:
    if given := environment.get(TOKEN_VARIABLE, "").strip():
        if len(given) < MIN_TOKEN_CHARACTERS:
            raise InputError(f"{TOKEN_VARIABLE}: a token needs at least {MIN_TOKEN_CHARACTERS} characters")
        return Token(given, generated=False)
    return None if is_loopback(host) else Token(secrets.token_urlsafe(24), generated=True)


def guard(token: Token | None, port: int) -> Middleware:
    cookie = f"dialog-module-{port}"  # browsers share cookies among a host's ports
    digest = _digest(token.text) if token else None

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        if digest is None and not is_loopback(re.sub(r":\d+$", "", host)):
            raise web.HTTPForbidden(text=f"Use a loopback address, or set {TOKEN_VARIABLE}.\n")
        if request.headers.get("Origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Another site may not read the monitor.\n")
        if digest is None or hmac.compare_digest(_digest(request.cookies.get(cookie, "")), _digest(digest)):
            return await handler(request)
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        offered = bearer.strip() if scheme.lower() == "bearer" else request.query.get("token", "")
        if not hmac.compare_digest(_digest(offered), digest):
            text = "This monitor needs its token: add ?token=TOKEN to the address.\n"
            raise web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})
        response = await handler(request)
        response.set_cookie(cookie, digest, httponly=True, samesite="Lax")  # so that links from other sites work
        return response

    return check


def _digest(text: str) -> str:
    """A `+` that is pasted into an address arrives as a space, so the two count as one."""
    return hashlib.sha256(text.replace("+", " ").encode(errors="replace")).hexdigest()
