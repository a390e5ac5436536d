"""The Data page's summary of the study as it was read: grid, landslides and a picture of each factor."""

from __future__ import annotations

import base64
from html import escape

import streamlit as st

from lsm_core.dashboard.corrections_view import corrections
from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.jobs import JOBS
from lsm_core.dashboard.questions import show_or_ask
from lsm_core.dashboard.session import go_button
from lsm_core.dashboard.text import plain, show_fault, show_notices
from lsm_core.drafting.review import Review, data_key, review
from lsm_core.factors.classes import number_text
from lsm_core.figures.pictures import thumbnail
from lsm_core.figures.styles import factor_style, with_unit
from lsm_core.readers.crs import crs_label
from lsm_core.runtime.progress import Progress
from lsm_core.study import Study

_REVIEW = "review "


def reviewed(study: Study) -> tuple[Review, str] | None:
    """The review and the factors' pictures, or None while the factors are being prepared."""
    key = _REVIEW + data_key(study)
    for job in JOBS.active(study.file):
        if job.key.startswith(_REVIEW) and job.key != key:
            job.stop.set()

    def work(progress: Progress) -> tuple[Review, str]:
        found = review(study, progress)
        return found, "".join(_card(study, name, name in found.leaks) for name in found.ready)

    return computed(study, key, "Preparing the factors", work)


def _card(study: Study, name: str, is_left_out: bool) -> str:
    factor, layers = study.library.factor(name), study.library.layers(name)
    picture = base64.b64encode(thumbnail(layers[-1], factor_style(factor, layers[-1]))).decode()
    if is_left_out:
        values = "Left out: made from the landslides"
    elif factor.kind == "categorical":
        values = f"{len(factor.categories)} classes"
    elif factor.kind == "circular":
        values = "Direction"
    else:
        extremes = layers[0].facts["percentiles"][0], layers[-1].facts["percentiles"][100]
        values = ("Interval, " if factor.kind == "interval" else "") + with_unit(
            " to ".join(map(number_text, extremes)), factor.unit
        )
    return (
        f'<figure style="margin:0"><img alt="Map of {escape(factor.label)}" style="width:100%" '
        f'src="data:image/png;base64,{picture}">'
        '<figcaption style="text-align:center;font-size:0.9rem;'
        f'overflow-wrap:anywhere"><b>{escape(factor.label)}</b><br>'
        f'<span style="opacity:0.7">{escape(values)}</span></figcaption></figure>'
    )


def show_status(study: Study, found: Review) -> None:
    if found.grid_fault:
        show_fault(found.grid_fault)
        return
    for name, fault in {str(fault): (name, fault) for name, fault in reversed(found.faults.items())}.values():
        show_or_ask(study, fault, name if name in study.spec.factors else study.spec.terrain_from)
    if not (study.spec.inventory and study.spec.inventory.path):
        st.info(
            "Next, add the landslides: points, polygons, or a table with their coordinates.",
            icon=":material/arrow_forward:",
        )
    elif found.inventory_fault:
        show_or_ask(study, found.inventory_fault)
    else:
        grid = study.library.plan.grid
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{plain(found.account)}**  \n{len(found.ready) - len(found.leaks)} factors on "
                f"{grid.width:,} × {grid.height:,} cells of {grid.cell_size:.4g} m, {plain(crs_label(grid.crs))}.",
                width="stretch",
            )
            go_button("model", "Next: choose a model")
    show_notices(found.notices)
    corrections(study, found)


def show_pictures(cards: str) -> None:
    st.html(
        f'<div style="display:grid;grid-template-columns:repeat(auto-fill,minmax(170px,1fr));gap:20px">{cards}</div>'
    )
