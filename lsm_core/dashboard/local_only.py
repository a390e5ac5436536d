"""Keeps the dashboard to its own computer, whatever address it listens on, since it can read the user's files."""

from __future__ import annotations

from ipaddress import ip_address

from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_OWN_NAMES = ["127.0.0.1", "localhost"]


def local_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_local = not scope.get("client") or ip_address(scope["client"][0].removeprefix("::ffff:")).is_loopback
        refusal = PlainTextResponse("LSM Workbench serves only the computer that it runs on.", 403)
        await (app if is_local else refusal)(scope, receive, send)

    return guarded


def guards() -> list[Middleware]:
    # Another site can point its own name at 127.0.0.1, and would then count as this app's own origin.
    return [Middleware(local_only), Middleware(TrustedHostMiddleware, allowed_hosts=_OWN_NAMES)]
