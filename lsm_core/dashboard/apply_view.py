"""Applies a fitted scenario to another of the user's studies."""

from __future__ import annotations

import contextlib

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.refits import needs_current
from lsm_core.dashboard.text import plain
from lsm_core.dashboard.transfers import download_button
from lsm_core.drafting.review import data_key
from lsm_core.errors import InputError
from lsm_core.export.tables import zip_bytes
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, Hatching
from lsm_core.figures.web_map import Overlay
from lsm_core.runtime.progress import Progress
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import OUTSIDE, SUSCEPTIBILITY
from lsm_core.study import Study
from lsm_core.study.applying import UNTESTED, Applied, apply_to
from lsm_core.study.insight import Insight, Refit
from lsm_core.study.outcomes import Outcome


def _other_studies(study: Study) -> dict[str, Study]:
    others = {}
    for key, file in study.workspace.studies().items():
        with contextlib.suppress(InputError):
            if file != study.file and (other := Study(file, study.workspace)).spec.factors:
                others[key] = other
    return others


def another_area(study: Study, outcome: Outcome) -> None:
    if not needs_current(outcome):
        return
    if not (others := _other_studies(study)):
        st.info(
            "Make a new study with the same factors for the other area, then come back. It needs no landslides.",
            icon=":material/arrow_forward:",
        )
        return
    key = st.selectbox("Apply to", list(others), format_func=lambda key: others[key].name, width=420)
    other, grid = others[key], st.grid(5)
    theirs = list(other.library.specs)
    names = {
        name: grid.selectbox(
            plain(study.library.title(name)),
            theirs,
            theirs.index(name) if name in theirs else None,
            format_func=other.library.title,
            key=f"apply {key} {name}",
            placeholder="Its factor",
        )
        for name in outcome.metrics["factors"]
    }
    chosen = {name: factor for name, factor in names.items() if factor}
    if len(chosen) < len(names):
        st.info("Choose the other study's factor for each of the model's.", icon=":material/arrow_upward:")
        return

    def work(progress: Progress) -> Applied:
        insight = Insight.of(Refit.of(study, outcome.name, progress.part(0, 0.2)), progress.part(0.2, 0.6))
        return apply_to(insight, other, chosen, progress.part(0.6, 1))

    job = key_of("apply", outcome.result.details["fingerprint"], key, data_key(other), chosen)
    if not (applied := computed(study, job, other.name, work, "Apply")):
        return
    left, right = st.columns((7, 2.4), gap="medium")
    with left:
        ranking = Overlay(
            web_maps.file_url(study, applied.folder / SUSCEPTIBILITY, applied.grid, SUSCEPTIBILITY_STYLE), 0.75
        )
        hatched = Overlay(web_maps.file_url(study, applied.folder / OUTSIDE, applied.grid, Hatching()))
        web_maps.show_map(applied.grid, [*web_maps.hillshade(other), ranking, hatched], "applied", height=500)
    with right:
        st.html(SUSCEPTIBILITY_STYLE.legend() + Hatching().legend())
        st.warning(f"{applied.outside_share:.0%} of this area is hatched. {UNTESTED}", icon=":material/warning:")
        download_button(
            "GeoTIFFs with the mask",
            lambda: zip_bytes({file.name: file.read_bytes() for file in applied.folder.glob("*.tif")}),
            f"{outcome.name}-applied.zip",
        )
