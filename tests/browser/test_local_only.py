import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import PlainTextResponse

from lsm_core.dashboard.local_only import local_only


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("client", "status"), [("127.0.0.1", 200), ("::1", 200), ("::ffff:127.0.0.1", 200), ("192.0.2.7", 403)]
)
def test_only_this_computer_is_served(kind, client, status):
    sent = []

    async def send(message):
        sent.append(message)

    request = local_only(PlainTextResponse("page"))({"type": kind, "client": (client, 1)}, None, send)
    with ThreadPoolExecutor(1) as thread:  # Playwright holds this thread's event loop.
        thread.submit(asyncio.run, request).result()
    assert sent[0]["status"] == status
