import streamlit as st

from lsm_core.dashboard.compare import folds, learning, many_maps, ranking, threshold, two_maps
from lsm_core.dashboard.compare.choice import choose_scenarios
from lsm_core.dashboard.widgets.results import finished
from lsm_core.dashboard.widgets.session import page_study
from lsm_core.dashboard.widgets.tables import lazy_tabs

VIEWS = {
    "ROC curves": ranking.ranking,
    "Spatial folds": folds.folds,
    "Many maps": many_maps.many_maps,
    "Two maps": two_maps.two_maps,
    "Threshold": threshold.threshold,
    "Learning curves": learning.learning,
}

study = page_study("Compare")
with st.container():
    comparison = choose_scenarios(study, finished(study, "nothing to compare"))
lazy_tabs(VIEWS, "compare", study, comparison)
