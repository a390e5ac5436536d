"""Inside a model of groups: the group table with its map, and the learned distance."""

from __future__ import annotations

from typing import Any

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.inside_tang import profile_columns
from lsm_core.dashboard.job_views import computed, start_run
from lsm_core.dashboard.tables import show_chart, show_table
from lsm_core.dashboard.text import plain, show_fault
from lsm_core.drafting.scenarios import choose_zone
from lsm_core.errors import InputError
from lsm_core.figures.method_charts import matrix_figure, ranked_bars
from lsm_core.figures.styles import HIGHLIGHT, ZONE_STYLE, Swatches
from lsm_core.figures.web_map import Overlay
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.storage.results import ZONES
from lsm_core.study import Study
from lsm_core.study.insight import Refit
from lsm_core.study.outcomes import Outcome


def groups(study: Study, outcome: Outcome) -> None:
    rows, choices = outcome.model["groups"], outcome.metrics.get("choices", {})
    overall = sum(row["landslides"] for row in rows) / sum(row["area_km2"] for row in rows)
    rows = sorted(rows, key=lambda row: -row["density"])
    empty = [row for row in rows if not row["landslides"]]
    if st.toggle(f"Only the {len(empty)} of {len(rows)} groups with no landslide", disabled=not empty):
        rows = empty
    table = {
        "Group": [row["group"] for row in rows],
        "Zone": [ZONE_NAMES[row["zone"] - 1] for row in rows],
        "Flag": [
            "Set by hand" if str(row["group"]) in choices else "" if row["landslides"] else "No landslide"
            for row in rows
        ],
        "Area, km²": [row["area_km2"] for row in rows],
        "Landslides": [row["landslides"] for row in rows],
        "Expected": [overall * row["area_km2"] for row in rows],
        "Raw density": [row["landslides"] / row["area_km2"] if row["area_km2"] else None for row in rows],
        "Mapped density": [row["density"] for row in rows],
        "Prior's share, %": [100 * row["prior_share"] for row in rows],
    } | profile_columns([row["means"] for row in rows], outcome.titles)
    key = f"groups {outcome.metrics['grouping']} {len(rows)}"

    def select() -> None:
        for position in st.session_state[key].selection.rows:
            st.session_state[f"{key} chosen"] = rows[position]["group"]

    show_table(
        table,
        dict.fromkeys(("Area, km²", "Raw density", "Mapped density"), "%.2f"),
        height=280,
        key=key,
        on_select=select,
        selection_mode="single-row",
    )
    st.caption(
        "Densities are landslides per km². Expected is the count at the area's average rate: under 3, having no "
        "landslide says little. Select a row to see where its group lies."
    )
    left, right = st.columns((5, 2), gap="medium")
    with right:
        by_number = {row["group"]: row for row in rows}
        number = st.selectbox(
            "Group", list(by_number), key=f"{key} chosen", format_func=lambda number: f"Group {number}"
        )
        _zone_form(study, outcome, by_number[number], choices.get(str(number)))
    with left:
        _group_map(study, outcome, number)


def _group_map(study: Study, outcome: Outcome, number: int) -> None:
    if not outcome.current:
        st.info("Run the scenario again to see where its groups lie.", icon=":material/history:")
        return
    key = f"groups {outcome.result.details['fingerprint']}"
    layer = computed(
        study,
        key,
        "Mapping the groups",
        lambda progress: Refit.of(study, outcome.name, progress.part(0, 0.4)).group_layer(progress.part(0.4, 1)),
    )
    if layer:
        zones = Overlay(web_maps.result_url(study, outcome, ZONES, ZONE_STYLE), 0.25)
        chosen = Overlay(web_maps.layer_url(study, layer, Swatches((number,), (HIGHLIGHT,), ("",))))
        web_maps.show_map(outcome.grid, [*web_maps.hillshade(study, 0.45), zones, chosen], "group", height=480)


def _zone_form(study: Study, outcome: Outcome, row: dict[str, Any], choice: dict[str, Any] | None) -> None:
    st.markdown(
        f"Shown in blue. **{ZONE_NAMES[row['zone'] - 1]}**: {row['landslides']:.3g} landslide(s) on "
        f"{row['area_km2']:.3g} km²."
    )
    if choice:
        st.markdown(f"Set by hand: {plain(choice['reason'])}")
    with st.form(f"zone {row['group']}"):
        zone = st.selectbox(
            "Set its zone",
            range(6),
            choice["zone"] if choice else 0,
            format_func=["Leave it to the model", *ZONE_NAMES].__getitem__,
        )
        reason = st.text_input("Reason", choice["reason"] if choice else "", max_chars=300)
        if st.form_submit_button("Save and redraw", disabled=not outcome.current):
            try:
                choose_zone(study, outcome.name, outcome.metrics["grouping"], row["group"], zone or None, reason)
            except InputError as error:
                show_fault(error)
                return
            start_run(study, outcome.name)
            st.rerun()
    st.caption(
        "Your choices change the map, and not the AUC. You have seen every landslide, so no fold could test "
        "them fairly."
    )


def distance(study: Study, outcome: Outcome) -> None:
    matrix, relevance = outcome.model["matrix"], outcome.model["relevance"]
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**The learned matrix M**")
        if matrix:
            show_chart(matrix_figure(matrix["names"], matrix["values"], "M"))
            st.caption(
                "A large value on the diagonal stretches that factor. A negative one beside it discounts two factors "
                "that rise together. Classes and directions stay outside M."
            )
        else:
            st.info("Only CA-AQD learns a matrix, and only for measurements and intervals.", icon=":material/info:")
    with right:
        st.markdown("**Relevance**")
        if relevance:
            show_chart(
                ranked_bars(
                    {name: [value] for name, value in relevance.items()},
                    outcome.titles,
                    "Stretch, against the most relevant factor",
                    "",
                )
            )
            st.caption("Before grouping, each factor is stretched by how much it says about the training landslides.")
        else:
            st.info("In the published form, all factors count alike.", icon=":material/info:")
