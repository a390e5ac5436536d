"""Tabs that draw only the one that is open."""

from collections.abc import Callable, Mapping

import streamlit as st


def lazy_tabs(views: Mapping[str, Callable[..., None]], key: str, *arguments: object) -> None:
    for tab, view in zip(
        st.tabs(list(views), key=f"{key} {list(views)}", on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                view(*arguments)
