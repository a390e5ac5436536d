"""Serves map tiles and Leaflet on the dashboard's own port."""

from __future__ import annotations

import threading
from collections import OrderedDict

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from xstatic.pkg import leaflet

from lsm_core.figures.tiles import Tiles
from lsm_core.storage.cache import key_of
from lsm_core.storage.workspace import Workspace

# As seen from the map's frame, which is two levels below the app, whatever path the app is served under.
ROOT = "../../lsm"
ASSETS = f"{ROOT}/assets"
_MOST_LAYERS = 2000
_MOST_ZOOM = 24

_published: OrderedDict[tuple[str, str], Tiles] = OrderedDict()
_lock = threading.Lock()


def tile_url(workspace: Workspace, tiles: Tiles) -> str:
    """Only layers published here can be asked for, and only with the workspace's token. No URL names a file."""
    key = workspace.token, key_of(repr(tiles))
    with _lock:
        _published[key] = _published.pop(key, tiles)
        while len(_published) > _MOST_LAYERS:
            _published.popitem(last=False)
    return f"{ROOT}/tiles/{key[0]}/{key[1]}/{{z}}/{{x}}/{{y}}.png"


def _tile(request: Request) -> Response:
    address = request.path_params
    tiles = _published.get((address["token"], address["layer"]))
    if (
        tiles is None
        or address["z"] > _MOST_ZOOM
        or max(address["x"], address["y"]) >= 2 ** address["z"]
        or not tiles.file.exists()
    ):
        return Response(status_code=404)
    headers = {"Cache-Control": "private, max-age=86400, immutable", "Cross-Origin-Resource-Policy": "same-origin"}
    return Response(tiles.tile(address["z"], address["x"], address["y"]), media_type="image/png", headers=headers)


def routes() -> list[BaseRoute]:
    base = "/".join(["", *filter(None, str(st.get_option("server.baseUrlPath")).split("/")), "lsm"])
    return [
        Route(base + "/tiles/{token}/{layer}/{z:int}/{x:int}/{y:int}.png", _tile),
        Mount(f"{base}/assets/leaflet", StaticFiles(directory=leaflet.BASE_DIR)),
    ]
