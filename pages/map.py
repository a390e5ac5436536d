import streamlit as st

from lsm_core.dashboard import map_view
from lsm_core.dashboard.scenario_views import finished, pick_outcome, warn_if_stale
from lsm_core.dashboard.session import page_study
from lsm_core.study.notices import what_it_shows

study = page_study("Map")
with st.container():
    done = finished(study, "no map")
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    outcome = pick_outcome(done)
    layer, base, opacity = map_view.map_controls(study, outcome)
    with st.container(width=140):
        map_view.downloads(study, outcome)
with st.container():
    warn_if_stale(study, outcome)
    st.caption(what_it_shows(outcome.metrics))
map_view.map_with_legend(study, outcome, layer, base, opacity)
map_view.zones_against_landslides(outcome)
