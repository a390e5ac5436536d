"""Lists the pages and starts the app: `streamlit run app.py`."""

import streamlit as st

from lsm_core.dashboard.shell import show_pages
from lsm_core.dashboard.widgets.session import show_script_error
from lsm_core.server.lifecycle import server_settings

PAGES = [
    ("pages/start.py", "Start", "home"),
    ("pages/data.py", "Data", "layers"),
    ("pages/factors.py", "Factors", "bar_chart"),
    ("pages/model.py", "Model", "tune"),
    ("pages/map.py", "Map", "map"),
    ("pages/inside.py", "Inside", "search"),
    ("pages/compare.py", "Compare", "show_chart"),
    ("pages/trust.py", "Trust", "verified"),
    ("pages/export.py", "Export", "download"),
    ("pages/learn.py", "Learn", "school"),
]


def main() -> None:
    show_pages(PAGES)


app = st.App(main, on_script_error=show_script_error, **server_settings())
