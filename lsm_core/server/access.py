"""Decides who may ask the server for what. Every request passes through here."""

from __future__ import annotations

import hmac
import secrets
from collections.abc import Mapping
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil
import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lsm_core.runtime.limits import is_serving, start_serving
from lsm_core.storage import visitors
from lsm_core.storage.workspace import Workspace

COOKIE = "lsm_visitor"
# Another site can point its own name at 127.0.0.1, and would then count as this app's own origin.
_OWN_NAMES = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_COOKIE_SECONDS = 400 * 86400  # The most that browsers allow. The server decides when a workspace expires.
_KEY = secrets.token_bytes(32)


def base_path() -> str:
    return "/".join(["", *filter(None, str(st.get_option("server.baseUrlPath")).split("/"))])


def workspace_for(cookies: Mapping[str, str]) -> Workspace:
    return visitors.workspace_of(cookies.get(COOKIE)) if is_serving() else Workspace.default()


def token_of(workspace: Workspace) -> str:
    """An unguessable name for a workspace, which marks its tiles and downloads."""
    return hmac.new(_KEY, bytes(workspace.folder), "sha256").hexdigest()[:32]


def asker_token(connection: HTTPConnection) -> str | None:
    """None for a visitor with no cookie, and for a request made by a page of another site."""
    if connection.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return None
    if is_serving() and not visitors.is_secret(connection.cookies.get(COOKIE)):
        return None
    return token_of(workspace_for(connection.cookies))


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:  # A proxy's header can put any text here.
        return False


def serve_if_exposed() -> None:
    """Asks the system and not the settings, so that it holds however the app was started."""
    listening = [link for link in psutil.Process().net_connections("tcp") if link.status == psutil.CONN_LISTEN]
    if not all(_is_loopback(link.laddr.ip) for link in listening):
        start_serving()


def _refusal(connection: HTTPConnection) -> Response | None:
    host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
    if not is_serving():
        if connection.client and not _is_loopback(connection.client.host):
            return PlainTextResponse("This serves only the computer that it runs on. For others, use --serve.", 403)
        if urlsplit(f"//{host}").hostname not in _OWN_NAMES:
            return PlainTextResponse("Open it as 127.0.0.1 or localhost. Behind a proxy, use --serve.", 400)
    if origin is not None and origin.lower().partition("://")[2] != host:
        return PlainTextResponse("Pages of other sites are refused. A proxy must pass on the Host header.", 403)
    return None


def guarded(app: ASGIApp) -> ASGIApp:
    # Some servers begin to listen only after the app has started.
    check_once = cache(serve_if_exposed)

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await app(scope, receive, send)
            return
        check_once()
        connection = HTTPConnection(scope)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if is_serving() and _is_page(connection):
                    headers.append("Set-Cookie", _cookie(connection))
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await (_refusal(connection) or app)(scope, receive, send_marked)

    return guard


def _is_page(connection: HTTPConnection) -> bool:
    """Not another site's frame or form, which sends no cookie, so that a new one would replace the visitor's."""
    headers = connection.headers
    is_whole_page = headers.get("sec-fetch-dest", "document") == "document" and "text/html" in headers.get("accept", "")
    return is_whole_page and connection.scope["method"] == "GET"


def _cookie(connection: HTTPConnection) -> str:
    held = connection.cookies.get(COOKIE)
    secure = "; Secure" * ("https" in (connection.url.scheme, connection.headers.get("x-forwarded-proto")))
    secret = held if visitors.is_secret(held) else visitors.new_secret()
    return f"{COOKIE}={secret}; Max-Age={_COOKIE_SECONDS}; Path={base_path() or '/'}; HttpOnly; SameSite=Lax{secure}"
