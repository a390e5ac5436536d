import streamlit as st

from lsm_core.dashboard.job_views import show_runs
from lsm_core.dashboard.model_view import follow_run, scenario_form
from lsm_core.dashboard.scenario_views import scenario_list
from lsm_core.dashboard.session import next_step, page_study

study = page_study("Model")
if not (study.spec.factors and study.spec.inventory and study.spec.inventory.path):
    next_step("A model needs at least one factor and a file of landslides. Add them first.", "data", "Go to Data")
scenario_form(study)
with st.container():
    follow_run(study)
    show_runs(study)
scenario_list(study)
