"""The study as it was read: its grid, its landslides, and a picture of each factor."""

from __future__ import annotations

import base64
from html import escape

import streamlit as st

from lsm_core.dashboard.data.corrections import corrections
from lsm_core.dashboard.data.questions import show_or_ask
from lsm_core.dashboard.widgets.session import go_button
from lsm_core.dashboard.widgets.text import plain, show_error, show_notices
from lsm_core.study import Study
from lsm_core.study_setup.review import FactorCard, Review


def show_status(study: Study, found: Review) -> None:
    if found.grid_fault:
        show_error(found.grid_fault)
        return
    for name, fault in {str(fault): (name, fault) for name, fault in reversed(found.faults.items())}.values():
        show_or_ask(study, fault, name if name in study.spec.factors else study.spec.terrain_from)
    if not study.has_inventory:
        st.info(
            "Next, add the landslides: points, polygons, or a table with their coordinates.",
            icon=":material/arrow_forward:",
        )
    elif found.inventory_fault:
        show_or_ask(study, found.inventory_fault)
    else:
        grid, count = study.grid, len(found.usable)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{plain(found.account)}**  \n{count} factor{'s' * (count != 1)} on "
                f"{grid.width:,} × {grid.height:,} cells of {grid.cell_size:.4g} m, {plain(found.crs)}.",
                width="stretch",
            )
            go_button("model", "Next: choose a model")
    show_notices(found.notices)
    corrections(study, found)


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
