import streamlit as st

from lsm_core.dashboard.job_views import show_runs
from lsm_core.dashboard.model_view import follow_run, scenario_form
from lsm_core.dashboard.scenario_views import scenario_list
from lsm_core.dashboard.session import page_study, require_data

study = page_study("Model")
require_data(study)
scenario_form(study)
with st.container():
    follow_run(study)
    show_runs(study)
scenario_list(study)
