import streamlit as st

from lsm_core.dashboard.compared import choose_scenarios
from lsm_core.dashboard.learning_view import learning
from lsm_core.dashboard.ranking_view import ranking
from lsm_core.dashboard.regions_view import regions
from lsm_core.dashboard.scenario_views import finished
from lsm_core.dashboard.session import page_study
from lsm_core.dashboard.tabs import lazy_tabs
from lsm_core.dashboard.threshold_view import threshold
from lsm_core.dashboard.two_maps_view import two_maps

VIEWS = {
    "ROC curves": ranking,
    "Regions": regions,
    "Two maps": two_maps,
    "Threshold": threshold,
    "Learning curves": learning,
}

study = page_study("Compare")
with st.container():
    compared = choose_scenarios(study, finished(study, "nothing to compare"))
lazy_tabs(VIEWS, "compare", study, compared)
