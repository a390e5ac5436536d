import streamlit as st

from lsm_core.dashboard.model.form import follow_run, go_to_new_map, scenario_form
from lsm_core.dashboard.model.scenarios import scenario_list
from lsm_core.dashboard.widgets.session import page_study, require_data

study = page_study("Model")
require_data(study)
go_to_new_map(study)
scenario_form(study)
with st.container():
    follow_run(study)
scenario_list(study)
