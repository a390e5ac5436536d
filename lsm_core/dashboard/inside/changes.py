"""One fitted model, mapped with another month's rainfall or any other changed factor."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.widgets import web_maps
from lsm_core.dashboard.widgets.jobs import run_job, start_run
from lsm_core.dashboard.widgets.models import needs_current, outside_hatching
from lsm_core.dashboard.widgets.text import plain, show_error, show_notices
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, Hatching
from lsm_core.storage.results import SUSCEPTIBILITY
from lsm_core.study import Result, Study
from lsm_core.study.comparison import Comparison
from lsm_core.study_setup.scenarios import add_scenario, find_scenario


def other_months(study: Study, result: Result) -> None:
    if not needs_current(result):
        return
    spec, spare = result.scenario.spec, study.replacements(result.summary.factors)
    st.caption(
        "Map a change, such as another month's rainfall or a new road. First add the changed layer on the Data page, "
        "as a factor that this scenario does not use. The model and its zones stay as they are."
    )
    if not spare or spec.map_with:
        cause = "This scenario is already a changed one." if spec.map_with else "The study has no such layer yet."
        st.info(f"{cause} Choose another scenario, or add a layer.", icon=":material/arrow_forward:")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        old = st.selectbox("Replace", list(spare), format_func=study.title)
        if not (new := st.selectbox("With", spare[old], None, study.title, placeholder="Choose the changed layer")):
            return
        changed = spec.model_copy(update={"title": None, "map_with": {old: new}})
        name = find_scenario(study, changed) or ""
        other = study.results().get(name)
        if st.button("Map it", type="primary", disabled=bool(other and other.is_current)):
            start_run(study, add_scenario(study, changed, f"{result.title}, with {study.title(new)}"))
            st.rerun()
    if (job := run_job(study, name)) and job.fault:
        show_error(job.fault)
    if other and other.is_current:
        _before_and_after(study, {old: result, new: other})


def _before_and_after(study: Study, pair: dict[str, Result]) -> None:
    before, after = pair.values()
    with st.container():
        hatched = outside_hatching(study, after)
    areas = Comparison([before, after]).zone_changes(before, after)
    total, highs = areas.to_numpy().sum(), (areas.iloc[-2:], areas.iloc[:, -2:])
    for column, (factor, shown), high in zip(st.columns(2, gap="medium"), pair.items(), highs, strict=True):
        with column:
            st.markdown(f"**{plain(study.title(factor))}**: {high.to_numpy().sum() / total:.0%} is high or very high")
            layer, is_after = web_maps.result_overlay(study, shown, SUSCEPTIBILITY), shown is after
            overlays = [*web_maps.hillshade(study), layer, *hatched * is_after]
            web_maps.show_map(shown.grid, overlays, f"change {is_after}", height=440)
            st.html(SUSCEPTIBILITY_STYLE.legend() + Hatching().legend() * is_after)
    st.caption(
        f"These shares are of the {total:,.1f} km² that both maps cover. {total - areas.to_numpy().trace():,.2f} km² "
        "changed zone. The model learned only from the landslides, so a wetter month does not always rank higher."
    )
    show_notices(notice for notice in after.notices if notice not in before.notices)
