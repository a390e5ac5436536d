"""The factors against each other."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.factors.one_factor import SUSPICION
from lsm_core.dashboard.widgets.jobs import computed
from lsm_core.dashboard.widgets.tables import show_chart, show_table
from lsm_core.dashboard.widgets.text import plain
from lsm_core.figures.method_charts import matrix_figure, ranked_bars
from lsm_core.study import Study
from lsm_core.study.screening import Screening
from lsm_core.study_setup.review import Review, data_key


def all_factors(study: Study, review: Review) -> None:
    titles = review.usable
    if not titles:
        st.info("Every factor is left out. The Data page says why.", icon=":material/info:")
        return
    key = f"screening {data_key(study)}"
    if not (
        found := computed(study, key, "Comparing the factors", lambda progress: study.screen(list(titles), progress))
    ):
        return
    _advice(found, titles)
    left, right = st.columns((2, 3), gap="medium")
    with left:
        if tested := {row.factor: [row.auc_alone] for row in found.table.dropna(subset="auc_alone").itertuples()}:
            bars = ranked_bars(tested, titles, "AUC alone", "").update_xaxes(range=[0.4, 1])
            show_chart(bars.add_vline(0.5, line={"dash": "dot", "width": 1, "color": "gray"}))
        show_table(found.table.drop(columns="suspicious"), titles)
    with right:
        matrix = found.associations
        show_chart(matrix_figure([titles[name] for name in matrix], matrix.to_numpy(), "Association", 1))
        st.caption(
            "For two measurements, this is Spearman's correlation. For classes or directions, it is Cramér's V. A "
            "variance inflation above 10 means that a factor can almost be predicted from the others."
        )


def _advice(found: Screening, titles: dict[str, str]) -> None:
    for name in found.table["factor"][found.table["suspicious"]]:
        st.warning(f"**{plain(titles[name])}** {SUSPICION}", icon=":material/warning:")
    if (found.families["count"] > 1).any():
        st.caption(
            "Factors of one family, such as slope at several scales, are meant to be alike, so their own variance "
            "inflation is high. The advice is therefore given by family, and each family's best factor stands for it."
        )
        show_table(found.families, titles)
    lines = []
    if found.redundant:
        names = "; ".join(titles[name] for name in found.redundant)
        lines.append(
            f"Consider dropping these and their families, since other factors say nearly the same: {plain(names)}."
        )
    if found.near_duplicates:
        pairs = "; ".join(f"{titles[one]} and {titles[other]}" for one, other in found.near_duplicates)
        lines.append(f"These are nearly the same map, so keep one of each pair: {plain(pairs)}.")
    advice = " In frequency ratio and similar methods, such factors count twice. They do little harm to the ensemble."
    st.info(
        " ".join(lines) + advice if lines else "No factor repeats the others, so there is no need to drop any.",
        icon=":material/lightbulb:",
    )
