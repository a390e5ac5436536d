"""The list of a study's scenarios."""

from __future__ import annotations

from functools import partial

import streamlit as st

from lsm_core.dashboard.model.form import copy_into_form
from lsm_core.dashboard.widgets.jobs import forget_run, run_job, start_run
from lsm_core.dashboard.widgets.rerunning import offer_run
from lsm_core.dashboard.widgets.results import auc_text
from lsm_core.dashboard.widgets.session import go_to
from lsm_core.dashboard.widgets.text import error_text, plain
from lsm_core.factors.catalogue import readable
from lsm_core.methods.registry import find_method
from lsm_core.schema import ScenarioSpec
from lsm_core.study import Result, Study
from lsm_core.study_setup.scenarios import delete_scenario, differences, rename_scenario


def scenario_list(study: Study) -> None:
    done = study.results()
    listed = {name: spec for name, spec in study.scenario_specs.items() if name in study.spec.scenarios or name in done}
    if listed:
        st.subheader("Scenarios", anchor=False)
    for name, spec in reversed(listed.items()):
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"scenario-{name}"):
            _scenario_row(study, name, spec, done.get(name))


def _scenario_row(study: Study, name: str, spec: ScenarioSpec, result: Result | None) -> None:
    job, method, title = run_job(study, name), find_method(spec.method), study.scenario_titles[name]
    used = (
        [name for name in result.summary.factors if name in result.factor_titles]
        if (spec.factors or spec.search or spec.options) and result and result.is_current
        else spec.factors or ()
    )
    factors = "; ".join(study.title(each) if each in study.factors else f"{readable(each)} (removed)" for each in used)
    settings = f"{method.title if method else spec.method}: {factors or 'all factors'}"
    settings += "".join(f". {text}" for text in differences(spec))
    st.markdown(f"**{plain(title)}**  \n:gray[:small[{plain(settings)}]]", width="stretch")
    if job and job.fault and not (result and result.is_current):
        st.markdown(f":red[:small[{error_text(job.fault)}]]", width="stretch")
    if job and job.is_active:
        st.badge("Running", color="blue")
    elif result is None or not result.is_current:
        st.badge(
            "Out of date" if result else "Failed" if job and job.fault else "Not run",
            color="orange",
        )
        offer_run(study, name, "Run again" if result else "Run now", partial(_run, study))
    else:
        st.badge(auc_text(result), color="gray")
        if st.button("See map", key=f"see {name}"):
            st.session_state["scenario"] = name
            go_to("map")
    action = st.menu_button("More", ["Edit", "Duplicate", "Rename", "Delete"], key=f"more {name}")
    if action in ("Edit", "Duplicate"):
        copy_into_form(spec, name if action == "Edit" else None)
        st.toast("Its settings are now in the form above.")
        st.rerun()
    elif action == "Rename":
        _rename(study, name, title)
    elif action == "Delete":
        _delete(study, name, title)


def _run(study: Study, name: str) -> None:
    start_run(study, name)
    st.rerun()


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
        forget_run(study, name)
        delete_scenario(study, name)
        st.rerun()
