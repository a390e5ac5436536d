"""The choice of the scenarios to compare."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from lsm_core.dashboard.widgets.jobs import start_run
from lsm_core.dashboard.widgets.text import plain
from lsm_core.study import Result, Study
from lsm_core.study.comparison import Comparison


def choose_scenarios(study: Study, done: dict[str, Result]) -> Comparison:
    """Only current, validated results share their folds, so only they can be compared."""
    usable = {name: result for name, result in done.items() if result.is_current and result.auc is not None}
    if others := [name for name in done if name not in usable]:
        with st.container(horizontal=True, vertical_alignment="center"):
            titles = plain("; ".join(done[name].title for name in others))
            st.warning(f"Left out, because they are out of date or not validated: {titles}.", icon=":material/history:")
            if st.button("Run them again", type="primary"):
                for name in others:
                    start_run(study, name)
                st.rerun()
    if not usable:
        st.stop()
    first = [name for name in st.session_state.get("compare first", ()) if name in usable] or list(usable)
    names = st.multiselect(
        "Scenarios", list(usable), first, lambda name: usable[name].title, key=f"compared {list(usable)} {first}"
    )
    if not names:
        st.info("Choose at least one scenario above.", icon=":material/arrow_upward:")
        st.stop()
    chosen = [usable[name] for name in names]
    return _comparison(tuple((result.folder, result.title) for result in chosen), chosen)


@st.cache_resource(max_entries=4, ttl=600, show_spinner="Comparing")
def _comparison(key: tuple[tuple[Path, str], ...], _results: list[Result]) -> Comparison:
    return Comparison(_results)
