"""The server's guards, asked directly."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import ROOT
from starlette.responses import PlainTextResponse

from lsm_core.runtime.limits import MB
from lsm_core.server import access, transfer_guards


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setattr(access, "serve_if_exposed", lambda: None)


def ask(guard, kind="http", client="127.0.0.1", method="GET", path="/", **headers):
    sent = []

    async def send(message):
        sent.append(message)

    listed = [
        (name.replace("_", "-").encode(), text.encode()) for name, text in ({"host": "localhost:1"} | headers).items()
    ]
    scope = {"type": kind, "client": (client, 1), "method": method, "path": path, "headers": listed}
    with ThreadPoolExecutor(1) as thread:  # Playwright holds this thread's event loop.
        thread.submit(asyncio.run, guard(PlainTextResponse("page"))(scope, None, send)).result()
    return sent[0]["status"], {name.decode(): text.decode() for name, text in sent[0]["headers"]}


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("request_", "alone", "serving"),
    [
        ({"client": "::1", "host": "[::1]:1"}, 200, 200),
        ({"client": "::ffff:127.0.0.1", "origin": "http://localhost:1"}, 200, 200),
        ({"client": "192.0.2.7"}, 403, 200),
        ({"host": "maps.example", "origin": "https://maps.example"}, 400, 200),
        ({"origin": "http://localhost:2"}, 403, 403),
        ({"origin": "null"}, 403, 403),
    ],
)
def test_who_is_served(monkeypatch, kind, request_, alone, serving):
    assert ask(access.guarded, kind, **request_)[0] == alone
    monkeypatch.setenv("LSM_SERVE", "1")
    assert ask(access.guarded, kind, **request_)[0] == serving


def test_the_cookie(monkeypatch):
    def cookie(**request):
        return ask(access.guarded, accept="text/html", **request)[1].get("set-cookie")

    assert cookie() is None
    monkeypatch.setenv("LSM_SERVE", "1")
    first = cookie()
    assert first.endswith("; HttpOnly; SameSite=Lax")
    assert cookie() != first == cookie(cookie=first.split(";")[0])
    assert "short" not in cookie(cookie="lsm_visitor=short")
    assert cookie(x_forwarded_proto="https").endswith("; Secure")
    assert cookie(sec_fetch_dest="iframe") is cookie(method="POST") is None


@pytest.mark.parametrize(
    ("length", "own", "all_", "status"), [(200, 0, 0, 200), (202, 0, 0, 413), (60, 150, 150, 413), (60, 0, 1000, 503)]
)
def test_a_server_bounds_the_uploads_that_it_holds(monkeypatch, length, own, all_, status):
    monkeypatch.setenv("LSM_SERVE", "1")
    monkeypatch.setattr(transfer_guards, "_held_bytes", lambda session=None: MB * (own if session == "tab" else all_))
    monkeypatch.setattr(transfer_guards, "_UPLOAD_PATIENCE_SECONDS", 0)
    request = {"method": "PUT", "path": "/_stcore/upload_file/tab/file", "content_length": str(length * MB)}
    assert ask(transfer_guards.bounded_uploads, **request)[0] == status


ASK_FOR_A_COOKIE = """
import fcntl, socket, struct, sys, urllib.request
from pathlib import Path
from driving import serving

fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 1))  # Switches this namespace's loopback on.
with serving(Path(sys.argv[1]), sys.argv[2:]) as address:
    page = urllib.request.urlopen(urllib.request.Request(address, headers={"Accept": "text/html"}))
    print(page.headers["Set-Cookie"])
"""


@pytest.mark.parametrize(
    "command",
    [
        ["lsm_core", "app", "--address", "0.0.0.0"],
        ["streamlit", "run", ROOT / "app.py", "--server.address", "0.0.0.0"],
        ["uvicorn", "app:app", "--app-dir", ROOT, "--host", "0.0.0.0"],
    ],
    ids=lambda command: command[0],
)
def test_listening_beyond_loopback_always_means_private_spaces(isolated, tmp_path, command):
    script = [sys.executable, "-c", ASK_FOR_A_COOKIE, tmp_path, sys.executable, "-m", *command]
    ran = subprocess.run([*isolated, *script], cwd=ROOT / "tests/browser", capture_output=True, text=True, timeout=100)
    assert ran.stdout.startswith("lsm_visitor="), ran.stderr
