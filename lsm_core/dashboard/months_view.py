"""One fitted model, mapped with another month's rainfall or any other changed factor."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.job_views import run_job, start_run
from lsm_core.dashboard.refits import needs_current, outside_layer
from lsm_core.dashboard.text import plain, show_fault
from lsm_core.drafting.scenarios import add_scenario, find_scenario
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, Hatching
from lsm_core.figures.web_map import Overlay
from lsm_core.storage.results import SUSCEPTIBILITY
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome, outcomes


def other_months(study: Study, outcome: Outcome) -> None:
    if not needs_current(outcome):
        return
    library, spec, fitted = study.library, study.scenario_specs[outcome.name], outcome.metrics["factors"]
    spare = {
        name: [other for other in library.specs if other not in fitted and library.kind(other) == library.kind(name)]
        for name in fitted
    }
    # The elevation model can be swapped also where only its terrain factors are used.
    for name in dict.fromkeys(library.specs[name].source for name in fitted):
        if name and name not in spare:
            spare[name] = [
                other for other in library.specs if other not in (name, *fitted) and library.kind(other) == "continuous"
            ]
    swappable = sorted((name for name in spare if spare[name]), key=lambda name: library.kind(name) != "interval")
    if not swappable or spec.map_with:
        st.info(
            "Choose a scenario that was fitted on one month's rainfall, and add another month on the Data page. Any "
            "factor can be swapped for an unused one of its kind.",
            icon=":material/arrow_forward:",
        )
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        old = st.selectbox("Fitted on", swappable, format_func=library.title)
        new = st.selectbox("Map with", spare[old], format_func=library.title)
        changed = spec.model_copy(update={"title": None, "map_with": {old: new}})
        name = find_scenario(study, changed) or ""
        other = outcomes(study).get(name)
        if st.button("Map it", type="primary", disabled=bool(other and other.current)):
            start_run(study, add_scenario(study, changed, f"{outcome.title}, with {library.title(new)}"))
            st.rerun()
    st.caption(
        "The model, its scale and its zones stay as they were fitted, so the two maps can be compared. Nothing "
        "forces a wetter month to rank higher."
    )
    if (job := run_job(study, name)) and job.fault:
        show_fault(job.fault)
    if not (other and other.current):
        return
    unfamiliar = outside_layer(study, other)
    hatched = [Overlay(web_maps.layer_url(study, unfamiliar, Hatching()))] if unfamiliar else []
    for column, shown, factor in zip(st.columns(2, gap="medium"), (outcome, other), (old, new), strict=True):
        with column:
            high = sum(zone["cells"] for zone in shown.metrics["zones"][3:]) / shown.metrics["cells"]
            st.markdown(f"**{plain(library.title(factor))}**: {high:.0%} of the area is high or very high")
            layer = Overlay(web_maps.result_url(study, shown, SUSCEPTIBILITY, SUSCEPTIBILITY_STYLE), 0.75)
            web_maps.show_map(
                shown.grid,
                [*web_maps.hillshade(study), layer, *hatched * (factor == new)],
                f"month {factor == old}",
                height=440,
            )
            st.html(SUSCEPTIBILITY_STYLE.legend() + Hatching().legend() * (factor == new))
    outside = other.metrics["outside_fitted_range"]
    message = (
        f"In {outside:.0%} of the cells, {plain(library.title(new))} lies outside the fitted range. The model cannot "
        "extrapolate there."
    )
    (st.warning if outside > 0.05 else st.caption)(message)
