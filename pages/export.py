import streamlit as st

from lsm_core.dashboard.apply_view import another_area
from lsm_core.dashboard.export_view import downloads
from lsm_core.dashboard.scenario_views import chosen_outcome
from lsm_core.dashboard.session import page_study
from lsm_core.dashboard.tabs import lazy_tabs

study = page_study("Export")
with st.container():
    outcome = chosen_outcome(study, "nothing to export")
lazy_tabs({"Downloads": downloads, "Apply to another area": another_area}, "export", study, outcome)
