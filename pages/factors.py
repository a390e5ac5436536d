import streamlit as st

from lsm_core.dashboard.factors.all_factors import all_factors
from lsm_core.dashboard.factors.one_factor import one_factor
from lsm_core.dashboard.factors.search import search
from lsm_core.dashboard.widgets.review import reviewed
from lsm_core.dashboard.widgets.session import next_step, page_study, require_data
from lsm_core.dashboard.widgets.tables import lazy_tabs

study = page_study("Factors")
require_data(study)
with st.container():
    review = reviewed(study)
if not review:
    st.stop()
if review.grid_fault or review.inventory_fault or not review.ready:
    next_step("Some of the data cannot be used yet. The Data page says why.", "data", "Go to Data")
lazy_tabs({"One by one": one_factor, "All together": all_factors, "Find a subset": search}, "factors", study, review)
