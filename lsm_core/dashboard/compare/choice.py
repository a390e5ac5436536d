"""The choice of the scenarios to compare."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from lsm_core.dashboard.widgets.jobs import start_run
from lsm_core.dashboard.widgets.review import known_review
from lsm_core.dashboard.widgets.text import plain
from lsm_core.study import Result, Study
from lsm_core.study.comparison import Comparison
from lsm_core.study_setup.scenarios import obstacle


def choose_scenarios(study: Study, done: dict[str, Result]) -> Comparison:
    """Only current, validated results share their folds, so only they can be compared."""
    usable = {name: result for name, result in done.items() if result.is_current and result.auc is not None}
    if others := [name for name in done if name not in usable]:
        with st.container(horizontal=True, vertical_alignment="center"):
            titles = plain("; ".join(done[name].title for name in others))
            st.warning(f"Left out, because they are out of date or not validated: {titles}.", icon=":material/history:")
            found = known_review(study)
            able = [name for name in others if not obstacle(study, study.scenario_specs[name], found)]
            if able and st.button("Run them again", type="primary"):
                for name in able:
                    start_run(study, name)
                st.rerun()
    if not usable:
        st.stop()
    # What is left out is remembered, so that a new scenario is compared too.
    hidden = st.session_state.get("not compared", set())
    first = [name for name in usable if name not in hidden]
    key = f"compared {[(name, result.title) for name, result in usable.items()]}"
    names = st.multiselect("Scenarios", list(usable), first, lambda name: usable[name].title, key=key)
    st.session_state["not compared"] = (hidden - usable.keys()) | (usable.keys() - set(names))
    if not names:
        st.info("Choose at least one scenario above.", icon=":material/arrow_upward:")
        st.stop()
    chosen = [usable[name] for name in names]
    return _comparison(tuple((result.folder, result.title) for result in chosen), chosen)


@st.cache_resource(max_entries=4, ttl=600, show_spinner="Comparing")
def _comparison(key: tuple[tuple[Path, str], ...], _results: list[Result]) -> Comparison:
    return Comparison(_results)
