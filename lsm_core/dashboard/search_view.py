"""The search for a good subset of the factors."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.job_views import computed, start_run
from lsm_core.dashboard.tables import show_chart, show_table
from lsm_core.dashboard.text import interval_text, plain
from lsm_core.drafting.scenarios import add_scenario
from lsm_core.evaluation.search import most_for_every_subset
from lsm_core.figures.judging_charts import search_figure
from lsm_core.methods.registry import METHODS
from lsm_core.schema import ScenarioSpec, Search
from lsm_core.study import Study
from lsm_core.study.experiments import run_search

_STRATEGIES: dict[Search, str] = {
    "all": "Every subset",
    "forward": "Forward: keep adding the best factor",
    "backward": "Backward: keep dropping the worst",
    "drop-one": "Drop one: all but each factor",
    "add-one": "Add one: each alone, then one more",
}


def search(study: Study, names: list[str]) -> None:
    titles = {name: study.library.title(name) for name in names}
    chosen = st.multiselect("Factors to choose from", names, names, format_func=titles.__getitem__)
    with st.container(horizontal=True, gap="medium"):
        method = st.selectbox(
            "Method",
            list(METHODS),
            list(METHODS).index("fr"),
            format_func=lambda name: METHODS[name].title,
            help="Frequency ratio takes seconds. Methods with trees or groups can take many minutes.",
        )
        affordable = [
            name for name in _STRATEGIES if name != "all" or len(chosen) <= most_for_every_subset(METHODS[method])
        ]
        strategy = st.selectbox("Search", affordable, format_func=_STRATEGIES.__getitem__)
    if len(chosen) < 2:
        st.info("Choose at least two factors above.", icon=":material/arrow_upward:")
        return
    spec = ScenarioSpec(method=method, factors=chosen, search=strategy)
    scenario = study.checked_scenario("search", spec)
    found = computed(
        study,
        f"search {study.fingerprint(scenario)}",
        "Subset search",
        lambda progress: run_search(study, scenario, progress),
        "Search",
    )
    if not found:
        return
    searched = found.searched
    left, right = st.columns((3, 2), gap="medium")
    with left:
        show_chart(search_figure(searched, titles))
    with right:
        st.markdown(f"**Recommended: {plain(', '.join(titles[name] for name in searched.recommended))}**")
        st.caption(f"The smallest subset that cannot be told from the best of the {len(searched.aucs):,} tried.")
        st.markdown(f"**AUC {found.tested.roc.auc:.3f}**, 95% interval {interval_text(found.tested.interval())}")
        st.caption(
            "For this figure the whole search was run again without each region. The best dots in the chart are "
            "partly luck, so do not quote them."
        )
        if st.button("Make it a scenario", type="primary"):
            name = add_scenario(study, spec, f"{METHODS[method].title}, searched subset")
            start_run(study, name)
            st.session_state["following"] = name
            st.switch_page("pages/model.py")
    ranked = sorted(searched.aucs, key=lambda subset: -searched.aucs[subset])
    with st.expander("Every subset tried"):
        table = {
            "AUC within the search": [searched.aucs[subset] for subset in ranked],
            "Count": [len(subset) for subset in ranked],
            "Left out": [", ".join(titles[name] for name in chosen if name not in subset) for subset in ranked],
            "Factors": [", ".join(titles[name] for name in subset) for subset in ranked],
        }
        show_table(table, {"AUC within the search": "%.3f"})
