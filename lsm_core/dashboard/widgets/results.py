"""The choice of one of a study's results, which heads most pages."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.widgets.jobs import run_job, show_runs, start_run
from lsm_core.dashboard.widgets.rerunning import offer_run
from lsm_core.dashboard.widgets.session import next_step
from lsm_core.dashboard.widgets.text import plain, show_error
from lsm_core.errors import ChangedGroupsError
from lsm_core.study import Result, Study
from lsm_core.study_setup.scenarios import clear_zones


def finished(study: Study, purpose: str) -> dict[str, Result]:
    """The study's results. With none, show the run under way or say what to do, and stop."""
    running, done = show_runs(study), study.results()
    if not done and running:
        st.stop()
    if not done:
        errors = (job.fault for name in study.scenarios if (job := run_job(study, name)) and job.fault)
        for error in {error.page_text: error for error in errors}.values():
            show_error(error)
        if not study.spec.factors:
            next_step(f"There is {purpose} yet. Add your data first.", "data", "Go to Data")
        next_step(f"There is {purpose} yet. Choose factors and a method, and press Run.", "model", "Go to Model")
    return done


def pick_result(done: dict[str, Result]) -> Result:
    """The choice follows the user from page to page."""
    names = list(done)
    if (awaited := done.get(st.session_state.get("awaited", ""))) and awaited.is_current:
        st.session_state["scenario"] = st.session_state.pop("awaited")
    if st.session_state.get("scenario") not in names:
        st.session_state["scenario"] = names[0]
    labels = {name: result.title + ("" if result.is_current else " (out of date)") for name, result in done.items()}
    # A selectbox forgets its choice when that choice's label changes, so it is then made anew.
    key = f"pick {st.session_state['scenario']} {labels}"
    chosen = st.selectbox("Scenario", names, names.index(st.session_state["scenario"]), labels.__getitem__, key=key)
    if chosen != st.session_state["scenario"]:
        st.session_state["scenario"] = chosen
        del st.session_state[key]
        st.rerun()
    return done[chosen]


def warn_if_stale(study: Study, result: Result) -> None:
    if result.is_current:
        return
    job = run_job(study, result.name)
    if job and job.fault:
        show_error(job.fault)
    is_stuck = bool(job and isinstance(job.fault, ChangedGroupsError))

    def run(name: str) -> None:
        if is_stuck:
            clear_zones(study, name)
        start_run(study, name)
        if name != result.name:
            st.session_state["awaited"] = name
        st.rerun()

    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning("Out of date: the data or the settings have changed since this was run.", icon=":material/history:")
        offer_run(study, result.name, "Clear my zones and run again" if is_stuck else "Run again", run, is_main=True)


def auc_text(result: Result) -> str:
    sloping = f" ({result.summary.auc_sloping:.3f} on sloping ground)" if result.summary.differs_on_slopes else ""
    return "Not validated" if result.auc is None else f"AUC {result.auc:.3f}{sloping}"


def chosen_result(study: Study, purpose: str) -> Result:
    """Head a page that is about one scenario's result."""
    with st.container():
        done = finished(study, purpose)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        with st.container(width=420):
            result = pick_result(done)
        st.caption(f"{plain(result.method_title)}. {auc_text(result)}")
    warn_if_stale(study, result)
    return result
