"""Uploads and downloads. Streamlit holds both in memory, and would give a download to anyone who has its address."""

from __future__ import annotations

import asyncio
import base64
import mimetypes
import secrets
import threading
import time
from collections.abc import Callable
from html import escape
from typing import IO, Any

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from lsm_core.dashboard.access import asker_token, token_of
from lsm_core.dashboard.session import workspace
from lsm_core.dashboard.text import show_fault
from lsm_core.errors import InputError, explain
from lsm_core.runtime.limits import GB, MB, is_serving, limits, size_text

Uploads = list[tuple[str, IO[bytes]]]
_OWNER = "; owner="
_MOST_HELD_BYTES = 1 * GB
_UPLOAD_PATIENCE_SECONDS = 60
# Reading and drawing files takes memory, so a class takes turns.
heavy_work = threading.Semaphore(2)


def upload_box(label: str, name: str, take: Callable[[Uploads], list[str]], **options: Any) -> None:
    """`take` stores the files, and returns a message for each that it refuses. The box is then emptied."""
    round_ = st.session_state.get(f"{name} round", 0)
    options = {"accept_multiple_files": True, "max_upload_size": limits().upload_bytes // MB} | options
    if dropped := st.file_uploader(label, key=f"{name} {round_}", **options):
        uploads = dropped if isinstance(dropped, list) else [dropped]
        with st.spinner("Reading the files"), heavy_work:
            try:
                refusals = take([(upload.name, upload) for upload in uploads])
            except (InputError, OSError) as error:
                refusals = [explain(error)]
            st.session_state.update({f"{name} round": round_ + 1, f"{name} refusals": refusals})
            context = get_script_run_ctx()
            for upload in uploads if context else ():
                _uploaded().remove_file(context and context.session_id, upload.file_id)
        st.rerun()
    for refusal in st.session_state.get(f"{name} refusals", ()):
        show_fault(refusal)


def download_button(label: str, make: Callable[[], bytes], file_name: str, **options: Any) -> None:
    """The file is made only when the button is pressed."""

    def make_in_turn() -> bytes:
        with heavy_work:
            return make()

    # Streamlit tells large files apart by their type and three samples, and two maps can agree in all three.
    kind = mimetypes.guess_type(file_name)[0] or "application/octet-stream"
    marked = f"{kind}{_OWNER}{token_of(workspace())}; copy={secrets.token_hex(8)}"
    options = {"icon": ":material/download:"} | options
    st.download_button(label, make_in_turn, file_name, marked, f"download {file_name}", on_click="ignore", **options)


def show_picture(png: bytes, description: str, width: str = "100%") -> None:
    """Within the page, so that it has no address."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    st.html(f'<img alt="{escape(description)}" style="max-width:{width}" src="{source}">')


def _uploaded() -> Any:
    return get_instance().uploaded_file_mgr


def _held_bytes(session: str | None = None) -> int:
    sessions = dict(_uploaded().file_storage)
    return sum(
        len(file.data) for name, files in sessions.items() if session in (None, name) for file in list(files.values())
    )


def private_downloads(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        refused = False

        async def send_if_own(message: Message) -> None:
            nonlocal refused
            headers = MutableHeaders(scope=message) if message["type"] == "http.response.start" else None
            if headers is not None and _OWNER in headers.get("content-type", ""):
                kind, _, mark = headers["content-type"].partition(_OWNER)
                headers.update({"Content-Type": kind, "Cache-Control": "private, no-store"})
                if refused := mark.split(";")[0] != asker_token(HTTPConnection(scope)):
                    await Response(status_code=404)(scope, receive, send)
            if not refused:
                await send(message)

        await app(scope, receive, send_if_own)

    return guard


def bounded_uploads(app: ASGIApp) -> ASGIApp:
    """On a server for others, one drop is limited as a whole, and uploads wait while too much is held."""
    arriving: list[tuple[str, int]] = []

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope.get("method") == "PUT" and is_serving()):
            await app(scope, receive, send)
            return
        session, most = scope["path"].rpartition("/")[0].rpartition("/")[2], limits().upload_bytes
        length = HTTPConnection(scope).headers.get("content-length", "")
        size, deadline = (
            int(length) if length.isdecimal() else most + MB + 1,
            time.monotonic() + _UPLOAD_PATIENCE_SECONDS,
        )
        while True:
            if size + _held_bytes(session) + sum(part for name, part in arriving if name == session) > most + MB:
                await PlainTextResponse(f"Upload at most {size_text(most)} at once.", 413)(scope, receive, send)
                return
            if size + _held_bytes() + sum(part for _, part in arriving) <= _MOST_HELD_BYTES:
                break
            if time.monotonic() > deadline:
                await PlainTextResponse("The server is busy. Try again shortly.", 503)(scope, receive, send)
                return
            await asyncio.sleep(0.2)
        arriving.append((session, size))
        try:
            await app(scope, receive, send)
        finally:
            arriving.remove((session, size))

    return guard
