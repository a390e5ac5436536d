"""Inside a rated model: its ratings and, for FR+ANN, its weights and its non-landslide cells."""

from __future__ import annotations

from typing import Any

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.tables import show_chart, show_table
from lsm_core.export.result_tables import weight_table
from lsm_core.factors.classes import number_text
from lsm_core.figures.method_charts import criterion_figure, ranked_bars, ratings_figure
from lsm_core.figures.styles import HIGHLIGHT, swatch
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome


def ratings(study: Study, outcome: Outcome) -> None:
    titles, is_contrast = outcome.titles, outcome.metrics["method"] == "woe"
    rows = outcome.model["ratings"][st.selectbox("Factor", list(titles), format_func=titles.__getitem__, width=360)]
    word = "Contrast" if is_contrast else "Rating"
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(
            ratings_figure(
                [row["class"] for row in rows], [row["rating"] for row in rows], 0 if is_contrast else 1, title=word
            )
        )
        st.caption(
            f"Above {0 if is_contrast else 1}, a class has more landslides than its size would suggest. Set a "
            "factor's breaks on the Factors page."
        )
    table = {"Class": [row["class"] for row in rows], "Area, %": [100 * row["area"] for row in rows]}
    if outcome.metrics["method"] == "fr-ann":
        table["Non-landslide cells, %"] = [100 * row["others"] for row in rows]
    with right:
        show_table(
            table | {"Landslides": [row["landslides"] for row in rows], word: [row["rating"] for row in rows]},
            {word: "%.2f"},
        )
    unopposed = [row["class"] for row in rows if row["landslides"] and not row["others"]]
    if unopposed and outcome.metrics.get("form") == "as published":
        st.warning(
            f"{len(unopposed)} class(es) have landslides and no non-landslide cell. Their huge ratings can "
            "dominate the map.",
            icon=":material/warning:",
        )


def weights(study: Study, outcome: Outcome) -> None:
    runs = outcome.model["network_weights"]
    left, right = st.columns((3, 2), gap="medium")
    with left:
        show_chart(ranked_bars(runs, outcome.titles, "Weight", "One network"))
    with right:
        show_table(dict(weight_table(outcome).items()), {"Weight": "%.3f", "Spread over seeds": "%.3f"})
    unused = "This scenario is unweighted, so they only rank the factors. " * (
        outcome.metrics["options"].get("weighted") is False
    )
    st.caption(
        f"{unused}Weights ignore sign, and correlated factors share them. Agreement between seeds is no measure "
        "of sampling error."
    )


def profile_columns(means: list[dict[str, Any]], titles: dict[str, str]) -> dict[str, list[Any]]:
    """Numbers stay numbers, so that the table sorts by them."""

    def cell(value: Any) -> Any:
        return (
            " to ".join(map(number_text, value))
            if isinstance(value, list)
            else value
            if isinstance(value, str)
            else float(f"{value:.4g}")
        )

    return {f"{titles[name]} ": [cell(row[name]) for row in means] for name in means[0] if name in titles}


def clusters(study: Study, outcome: Outcome) -> None:
    twostep = outcome.model["twostep"]
    left, right = st.columns(2, gap="medium")
    with left:
        if twostep:
            show_chart(criterion_figure(twostep["criterion"], len(twostep["clusters"])))
            st.caption(
                "TwoStep does not take the lowest BIC. It stops where gains become small and the next merge is a "
                "clear jump."
            )
        else:
            st.info("This scenario did not use TwoStep for its non-landslide cells.", icon=":material/info:")
    with right:
        dots = web_maps.cell_overlay(study, outcome.grid, outcome.model["non_landslide_cells"], HIGHLIGHT)
        web_maps.show_map(outcome.grid, [*web_maps.hillshade(study), dots], "non-landslides", height=420)
        st.html(
            swatch(
                HIGHLIGHT,
                "Where the non-landslide cells came from (up to 2,000 shown)",
                "border-radius:50%;transform:scale(0.6)",
            )
        )
    if twostep:
        rows = twostep["clusters"]
        table = {
            "Cluster": list(range(1, len(rows) + 1)),
            "Area, km²": [row["area_km2"] for row in rows],
            "Landslides": [row["landslides"] for row in rows],
            "Per km²": [row["landslides"] / row["area_km2"] if row["area_km2"] else None for row in rows],
            "Used as non-landslide, %": [100 * row["taken"] for row in rows],
        }
        show_table(
            table | profile_columns([row["means"] for row in rows], outcome.result.details["titles"]),
            {"Per km²": "%.2f"},
        )
