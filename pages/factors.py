import streamlit as st

from lsm_core.dashboard.factors_view import all_factors, one_factor
from lsm_core.dashboard.review_view import reviewed
from lsm_core.dashboard.search_view import search
from lsm_core.dashboard.session import next_step, page_study, require_data
from lsm_core.dashboard.tabs import lazy_tabs

study = page_study("Factors")
require_data(study)
with st.container():
    ready = reviewed(study)
if not ready:
    st.stop()
if ready[0].grid_fault or ready[0].inventory_fault or not ready[0].ready:
    next_step("Some of the data cannot be used yet. The Data page says why.", "data", "Go to Data")
lazy_tabs(
    {"One by one": one_factor, "All together": all_factors, "Find a subset": search}, "factors", study, ready[0].ready
)
