"""The frame round every page, and the app's server settings."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st

import lsm_core
from lsm_core.dashboard.local_only import guards
from lsm_core.dashboard.routes import routes
from lsm_core.dashboard.session import open_file, show_script_error
from lsm_core.dashboard.text import show_fault
from lsm_core.errors import InputError, explain
from lsm_core.storage.workspace import BUNDLE, Workspace
from lsm_core.study import Study

NAME = "LSM Workbench"
_LOGO = Path(__file__).with_name("logo.svg")
_ICON = Path(__file__).with_name("icon.svg")
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 4rem 2.5rem 3rem; max-width: 1500px; }
@media (max-width: 1250px) {
  [data-testid="stTopNavLink"] span:has(> span > [data-testid="stIconMaterial"]) { display: none; }
}
.clicked-cell td { padding: 1px 0; vertical-align: top; }
</style>"""
# Not streamlit_folium, which registers its frame only when a page imports it.
_SLOW_IMPORTS = ("lsm_core.study.running", "lsm_core.readers.inventory", "lsm_core.figures.web_map", "rio_tiler.io")


def show_pages(pages: Sequence[tuple[str, str, str]]) -> None:
    """`pages` lists each page's script, title and icon."""
    st.set_page_config(NAME, str(_ICON), layout="wide")  # A Material icon here would be fetched from Google.
    st.logo(str(_LOGO), size="large")
    st.html(_STYLE)
    page = st.navigation(
        [st.Page(script, title=title, icon=f":material/{icon}:") for script, title, icon in pages], position="top"
    )
    open_file()
    try:
        page.run()
    except (InputError, OSError) as error:
        show_fault(explain(error))


def _warm_up() -> None:
    """Import what the first map needs and, in a new installation, compile its kernels by running the example."""
    for name in _SLOW_IMPORTS:
        import_module(name)
    if not any((Path(lsm_core.__file__).parent / "methods/__pycache__").glob("network.*.nbi")):
        with tempfile.TemporaryDirectory() as folder:
            Study(BUNDLE / "sample_data", Workspace(Path(folder))).run()


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    print(
        f"{NAME} is at http://{st.get_option('server.address')}:{st.get_option('server.port')}. Press Ctrl+C to "
        "stop it.",
        flush=True,
    )
    # While the browser opens and the user reads the first page.
    threading.Thread(target=_warm_up, daemon=True).start()
    yield


def server_settings() -> dict[str, Any]:
    return {"routes": routes(), "middleware": guards(), "lifespan": _lifespan, "on_script_error": show_script_error}
