import streamlit as st

from lsm_core.dashboard.model import live
from lsm_core.dashboard.model.factor_boxes import rate_factors
from lsm_core.dashboard.model.form import scenario_form
from lsm_core.dashboard.model.keeping import keep_controls
from lsm_core.dashboard.model.scenarios import scenario_list
from lsm_core.dashboard.model.subsets import subsets_by_methods
from lsm_core.dashboard.widgets.jobs import show_runs
from lsm_core.dashboard.widgets.session import page_study, require_data

study = page_study("Model")
require_data(study)
left, right = st.columns((2, 4), gap="medium")
with left:
    draft = scenario_form(study)
tries = live.tries_of(study)
with right:
    with st.container():
        keep_controls(study, draft, tries.latest)
    status, shown = st.container(), st.container()
    with status:
        is_current = live.update_trial(study, draft, tries)
    with shown:
        live.show_trial(study, tries, is_current)
    with st.container():
        show_runs(study)
    subsets_by_methods(study, draft.table["factors"])
scenario_list(study)
if is_current:
    rate_factors(study)
