"""The study as it was read: its grid, its landslides, and a picture of each factor."""

from __future__ import annotations

import base64
from html import escape

import streamlit as st

from lsm_core.dashboard.data.corrections import corrections
from lsm_core.dashboard.data.questions import show_or_ask
from lsm_core.dashboard.widgets.session import go_button
from lsm_core.dashboard.widgets.text import plain, show_error, show_notices
from lsm_core.dashboard.widgets.transfers import show_picture
from lsm_core.dashboard.widgets.web_maps import LANDSLIDE_LEGEND
from lsm_core.figures.styles import swatch
from lsm_core.study import Study
from lsm_core.study_setup.changes import listing
from lsm_core.study_setup.items import Item
from lsm_core.study_setup.questions import factor_asked_about
from lsm_core.study_setup.review import FactorCard, Review
from lsm_core.text import counted, number_text


def show_status(study: Study, items: list[Item], found: Review | None, is_asking: bool) -> None:
    """With `is_asking`, a question about the files' roles stands above."""
    if found is None:
        return
    if found.grid_fault:
        factor = factor_asked_about(study, found.grid_fault)
        show_or_ask(study, items, found.grid_fault, factor) if factor else show_error(found.grid_fault)
        return
    faults = {str(fault): (name, fault) for name, fault in reversed(found.faults.items())}
    for name, fault in faults.values():
        show_or_ask(study, items, fault, name)
    if not study.has_inventory and not is_asking:
        st.info(
            "Next, add the landslides: points, polygons, or a table with their coordinates.",
            icon=":material/arrow_forward:",
        )
    elif study.has_inventory and found.inventory_fault and str(found.inventory_fault) not in faults:
        show_or_ask(study, items, found.inventory_fault)
    with st.container(border=True):
        _overview(study, found, is_ready=not (is_asking or found.inventory_fault))
    show_notices(found.notices)
    corrections(study, found)


def _overview(study: Study, found: Review, is_ready: bool) -> None:
    grid, (left, right) = study.grid, st.columns((5, 2), gap="medium")
    with left:
        account = f"**{plain(found.account)}**  \n" if found.account else ""
        st.markdown(
            f"{account}{counted(len(found.usable), 'factor')} on {grid.width:,} × {grid.height:,} cells of "
            f"{number_text(grid.cell_size, 4)} m, {plain(found.crs)}."
        )
        if is_ready:
            go_button("model", "Next: choose a model")
        if found.overview:
            st.caption("Check on the map that the landslides lie on the hills, and that each layer covers them.")
            keys = (
                swatch("none", listing(titles), f"border:2px solid {colour}")
                for colour, titles in found.overview.legend
            )
            st.html(LANDSLIDE_LEGEND * bool(found.account) + "".join(keys))
    if found.overview:
        with right:
            show_picture(found.overview.picture, "Where the layers and the landslides lie", "max-height:340px")


def show_pictures(found: Review) -> None:
    cards = "".join(_card(card, name in found.left_out) for name, card in found.ready.items())
    st.html(
        f'<div style="display:grid;grid-template-columns:repeat(auto-fill,minmax(170px,1fr));gap:20px">{cards}</div>'
    )


def _card(card: FactorCard, is_left_out: bool) -> str:
    title, values = escape(card.title), "Left out: made from the landslides" if is_left_out else escape(card.values)
    return (
        f'<figure style="margin:0"><img alt="Map of {title}" style="width:100%" '
        f'src="data:image/png;base64,{base64.b64encode(card.picture).decode()}">'
        f'<figcaption style="text-align:center;font-size:0.9rem;overflow-wrap:anywhere"><b>{title}</b><br>'
        f'<span style="opacity:0.7">{values}</span></figcaption></figure>'
    )
