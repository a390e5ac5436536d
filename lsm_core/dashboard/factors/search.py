"""The search for a good subset of the factors."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.widgets.jobs import computed, open_map, start_run
from lsm_core.dashboard.widgets.tables import show_chart, show_table
from lsm_core.dashboard.widgets.text import interval_text, plain
from lsm_core.methods.registry import all_methods
from lsm_core.schema import ScenarioSpec, Search
from lsm_core.study import Study
from lsm_core.study_setup.review import Review, data_key
from lsm_core.study_setup.scenarios import add_scenario

_STRATEGIES: dict[Search, str] = {
    "all": "Every subset",
    "forward": "Forward: keep adding the best factor",
    "backward": "Backward: keep dropping the worst",
    "drop-one": "Drop one: all but each factor",
    "add-one": "Add one: each alone, then one more",
}


def search(study: Study, review: Review) -> None:
    titles = review.usable
    names, methods = list(titles), all_methods()
    chosen = st.multiselect("Factors to choose from", names, names, format_func=titles.__getitem__)
    with st.container(horizontal=True, gap="medium"):
        method = st.selectbox(
            "Method",
            list(methods),
            list(methods).index("fr"),
            format_func=lambda name: methods[name].title,
            help="Frequency ratio takes seconds. Methods with trees or groups can take many minutes.",
        )
        strategies = sorted(study.search_strategies(method, chosen), key=list(_STRATEGIES).index)
        strategy = st.selectbox("Search", strategies, format_func=_STRATEGIES.__getitem__)
    if len(chosen) < 2:
        st.info("Choose at least two factors above.", icon=":material/arrow_upward:")
        return
    found = computed(
        study,
        f"search {data_key(study)} {method} {sorted(chosen)} {strategy}",
        "Subset search",
        lambda progress: study.search(method, chosen, strategy, progress=progress),
        "Search",
    )
    if not found:
        return
    left, right, table = *st.columns((3, 2), gap="medium"), found.table()
    with left:
        show_chart(found.figure())
    with right:
        st.markdown(f"**Recommended: {plain('; '.join(titles[name] for name in found.recommended))}**")
        st.caption(
            f"Of the {len(table):,} subsets tried, this is the smallest that is not clearly worse than the best."
        )
        st.markdown(f"**AUC {found.auc:.3f}**, 95% interval {interval_text(found.auc_interval)}")
        st.caption(
            "Report this AUC. For it, the whole search was run again without each part of the area. The highest dots "
            "in the chart are partly luck."
        )
        if st.button("Make it a scenario", type="primary"):
            spec = ScenarioSpec(method=method, factors=chosen, search=strategy)
            name = add_scenario(study, spec, f"{methods[method].title}, searched subset")
            start_run(study, name)
            open_map(name)
    with st.expander("Every subset tried"):
        show_table(table, titles)
