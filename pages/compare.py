import streamlit as st

from lsm_core.dashboard.ranking_view import choose_scenarios, ranking
from lsm_core.dashboard.scenario_views import finished
from lsm_core.dashboard.session import page_study

study = page_study("Compare")
with st.container():
    done = finished(study, "nothing to compare")
ranking(choose_scenarios(study, done))
