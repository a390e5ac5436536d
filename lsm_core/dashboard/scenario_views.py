"""The list of a study's scenarios, and the choice of one of their results."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.job_views import run_job, show_runs, start_run
from lsm_core.dashboard.model_view import copy_into_form, run_and_follow
from lsm_core.dashboard.session import next_step
from lsm_core.dashboard.text import plain, show_fault
from lsm_core.drafting.scenarios import delete_scenario, rename_scenario
from lsm_core.methods.registry import METHODS
from lsm_core.schema import ScenarioSpec
from lsm_core.study import Study
from lsm_core.study.notices import auc_text
from lsm_core.study.outcomes import Outcome, outcomes


def scenario_list(study: Study) -> None:
    done = outcomes(study)
    listed = {name: spec for name, spec in study.scenario_specs.items() if name in study.spec.scenarios or name in done}
    if listed:
        st.subheader("Scenarios", anchor=False)
    for name, spec in reversed(listed.items()):
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"scenario-{name}"):
            _scenario_row(study, name, spec, done.get(name))


def _scenario_row(study: Study, name: str, spec: ScenarioSpec, outcome: Outcome | None) -> None:
    library, job = study.library, run_job(study, name)
    factors = [
        library.title(factor) if factor in library.specs else f"{factor} (removed)" for factor in spec.factors or ()
    ]
    method = METHODS[spec.method].title if spec.method in METHODS else spec.method
    st.markdown(
        f"**{plain(spec.title or name)}**  \n:gray[:small[{plain(method)}: "
        f"{plain(', '.join(factors) or 'all factors')}]]",
        width="stretch",
    )
    if job and job.is_active:
        st.badge("Running", color="blue")
    elif outcome is None or not outcome.current:
        st.badge(
            "Out of date" if outcome else "Failed" if job and job.fault else "Not run",
            color="orange",
            help=plain(job.fault) if job and job.fault else None,
        )
        if st.button("Run again" if outcome else "Run now", key=f"run {name}"):
            run_and_follow(study, name)
    else:
        st.badge("Not validated" if outcome.result.auc is None else auc_text(outcome.metrics), color="gray")
        if st.button("See map", key=f"see {name}"):
            st.session_state["scenario"] = name
            st.switch_page("pages/map.py")
    action = st.menu_button("More", ["Duplicate", "Rename", "Delete"], key=f"more {name}")
    if action == "Duplicate":
        copy_into_form(spec)
        st.toast("Its settings are now in the form above. Change them, and press Run.")
        st.rerun()
    elif action == "Rename":
        _rename(study, name, spec.title or name)
    elif action == "Delete":
        _delete(study, name, spec.title or name)


@st.dialog("Rename the scenario")
def _rename(study: Study, name: str, title: str) -> None:
    with st.form("rename", border=False):
        new = st.text_input("New name", title, max_chars=100)
        if st.form_submit_button("Save", type="primary"):
            rename_scenario(study, name, new)
            st.rerun()


@st.dialog("Delete the scenario?")
def _delete(study: Study, name: str, title: str) -> None:
    st.write(f"**{plain(title)}** and its map will be deleted. Your data files stay.")
    if st.button("Delete it", type="primary"):
        if job := run_job(study, name):
            job.stop.set()
        delete_scenario(study, name)
        st.rerun()


def finished(study: Study, purpose: str) -> dict[str, Outcome]:
    """The study's results. With none, show the run under way or say what to do, and stop."""
    running, done = show_runs(study), outcomes(study)
    if not done and running:
        st.stop()
    if not done:
        for fault in dict.fromkeys(
            job.fault for name in study.scenarios if (job := run_job(study, name)) and job.fault
        ):
            show_fault(fault)
        if not study.spec.factors:
            next_step(f"There is {purpose} yet. Add your data first.", "data", "Go to Data")
        next_step(f"There is {purpose} yet. Choose factors and a method, and press Run.", "model", "Go to Model")
    return done


def pick_outcome(done: dict[str, Outcome], label: str = "Scenario") -> Outcome:
    """The choice follows the user from page to page."""
    names = list(done)
    if st.session_state.get("scenario") not in names:
        st.session_state["scenario"] = names[0]
    labels = {name: outcome.title + ("" if outcome.current else " (out of date)") for name, outcome in done.items()}
    # A selectbox forgets its choice when that choice's label changes, so it is then made anew.
    key = f"pick {st.session_state['scenario']} {labels}"
    chosen = st.selectbox(label, names, names.index(st.session_state["scenario"]), labels.__getitem__, key=key)
    if chosen != st.session_state["scenario"]:
        st.session_state["scenario"] = chosen
        del st.session_state[key]
        st.rerun()
    return done[chosen]


def warn_if_stale(study: Study, outcome: Outcome) -> None:
    if outcome.current:
        return
    if (job := run_job(study, outcome.name)) and job.fault:
        show_fault(job.fault)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning("Out of date: the data or the settings have changed since this was run.", icon=":material/history:")
        if st.button("Run again", type="primary", key=f"refresh {outcome.name}"):
            start_run(study, outcome.name)
            st.rerun()


def chosen_outcome(study: Study, purpose: str) -> Outcome:
    """Head a page that is about one scenario's result."""
    with st.container():
        done = finished(study, purpose)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        with st.container(width=420):
            outcome = pick_outcome(done)
        auc = "" if outcome.result.auc is None else f", {auc_text(outcome.metrics)}"
        st.caption(f"{outcome.method_title}{auc}")
    warn_if_stale(study, outcome)
    return outcome
