"""Applies a fitted scenario to another of the user's studies."""

from __future__ import annotations

import contextlib

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.refits import needs_current
from lsm_core.dashboard.text import plain, show_fault, show_notices
from lsm_core.dashboard.transfers import download_button
from lsm_core.drafting.review import data_key
from lsm_core.errors import InputError
from lsm_core.export.tables import zip_bytes
from lsm_core.factors.standing_in import UnmatchedClassesError
from lsm_core.factors.table import Factor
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

    matches_key = f"classes {outcome.result.details['fingerprint']} {key} {chosen}"
    classes = dict(st.session_state.get(matches_key, {}))

    def work(progress: Progress) -> Applied | UnmatchedClassesError:
        insight = Insight.of(Refit.of(study, outcome.name, progress.part(0, 0.2)), progress.part(0.2, 0.6))
        try:
            return apply_to(insight, other, chosen, classes=classes, progress=progress.part(0.6, 1))
        except UnmatchedClassesError as question:
            return question

    job = key_of("apply", outcome.result.details["fingerprint"], key, data_key(other), chosen, classes)
    if classes and st.button("Match the classes again"):
        del st.session_state[matches_key]
        st.rerun()
    if not (applied := computed(study, job, other.name, work, None if classes else "Apply")):
        return
    if isinstance(applied, UnmatchedClassesError):
        if match := _match_classes(applied.old, applied.new):
            st.session_state[matches_key] = classes | {applied.old.name: match}
            st.rerun()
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
    show_notices(applied.notices)


def _match_classes(old: Factor, new: Factor) -> dict[float, str] | None:
    """The model's class for each of the other area's codes, once the user has said."""
    with st.form(f"classes of {old.name}"):
        st.warning(
            f"Two files seldom number their classes alike. For **{plain(new.label)}**, say which of the model's "
            "classes each one is. Leave a class empty if the model has nothing like it.",
            icon=":material/help:",
        )
        grid = st.grid(5)
        chosen = {
            code: grid.selectbox(f"Class {plain(label)} is", old.categories.values(), None, placeholder="None of them")
            for code, label in new.categories.items()
        }
        with st.container(horizontal=True):
            if st.form_submit_button("Use these classes", type="primary"):
                if any(chosen.values()):
                    return {code: label or f"{new.categories[code]} (unmatched)" for code, label in chosen.items()}
                show_fault("Choose the model's class for at least one of them.")
            if old.categories.keys() & new.categories.keys() and st.form_submit_button("The codes mean the same"):
                return {code: old.categories.get(code, label) for code, label in new.categories.items()}
    return None
