import streamlit as st

from lsm_core.dashboard.places_view import places
from lsm_core.dashboard.scenario_views import chosen_outcome
from lsm_core.dashboard.session import page_study
from lsm_core.dashboard.tabs import lazy_tabs
from lsm_core.dashboard.trust_view import by_design, doubts

study = page_study("Trust")
with st.container():
    outcome = chosen_outcome(study, "no map to judge")
lazy_tabs({"Test designs": by_design, "Where to doubt it": doubts, "My places": places}, "trust", study, outcome)
