"""Which study this browser tab has open. All other state is the study on disk."""

from __future__ import annotations

from pathlib import Path
from typing import NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from lsm_core.dashboard.widgets.context import context_controls
from lsm_core.dashboard.widgets.text import plain, show_error
from lsm_core.errors import InputError
from lsm_core.server.access import workspace_for
from lsm_core.server.jobs import unexpected
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study


def workspace() -> Workspace:
    return workspace_for(st.context.cookies)


def open_file() -> Path | None:
    """The study in the tab's address, which Back changes; else the tab's own; in a new tab, the last one opened.

    A tab whose study is gone never moves on to another by itself.
    """
    home, own = workspace(), st.session_state.get("study")
    studies = home.studies()
    last = next((key for key in map(home.study_key, home.recent()) if key in studies), None)
    key = st.query_params.get("study") or own or last
    if key is None:
        return None
    if own and key != own:
        st.session_state.clear()
    st.session_state["study"] = key
    if st.query_params.get("study") != key:
        st.query_params["study"] = key
    return studies.get(key)


def switch_to(file: Path, page: str) -> NoReturn:
    workspace().remember(file)
    # What was chosen in one study means nothing in another.
    st.session_state.clear()
    st.session_state["study"] = workspace().study_key(file)
    go_to(page)


def page_study(title: str, has_maps: bool = True) -> Study:
    """Head the page, and return its study. With none open, say what to do and stop."""
    file = open_file()
    if file is None:
        st.header(title)
        if "study" in st.session_state:
            whose = ", or it belongs to another browser" * workspace().is_visitors
            next_step(f"This study was deleted{whose}. Nothing was changed.", "start", "Go to Start")
        next_step("No study is open. Open the example, or make a study of your own.", "start", "Go to Start")
    study = Study(file, workspace())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, width="content", anchor=False)
        st.markdown(f":gray[{plain(study.name)}]", width="content")
        if study.spec.synthetic:
            st.badge("Synthetic data", color="violet", help="Made up by a script. It is no real place.")
        if has_maps and study.spec.factors:
            st.space("stretch")
            context_controls(study)
    return study


def require_data(study: Study) -> None:
    if not (study.spec.factors and study.has_inventory):
        next_step("This page needs at least one factor and a file of landslides. Add them first.", "data", "Go to Data")


def next_step(message: str, page: str, label: str) -> NoReturn:
    st.info(message, icon=":material/arrow_forward:")
    go_button(page, label)
    st.stop()


def go_button(page: str, label: str) -> None:
    if st.button(label, type="primary"):
        go_to(page)


def go_to(page: str) -> NoReturn:
    """The address keeps the study, so that Back finds it again."""
    # A slow browser goes on asking for this page's progress bar, and names this page when it does. Streamlit would then
    # run this page again over the new one, and leave a blank. It ignores such requests for a fragment that is gone.
    if context := get_script_run_ctx():
        context.fragment_storage.clear()
    st.switch_page(f"pages/{page}.py", query_params={"study": st.session_state.get("study", [])})


def show_script_error(error: Exception) -> bool:
    """Streamlit has logged the traceback, and none reaches the page."""
    show_error(error if isinstance(error, InputError | OSError) else unexpected(error))
    return True
