import streamlit as st

from lsm_core.dashboard import inside_any, inside_mao, inside_tang, months_view
from lsm_core.dashboard.scenario_views import chosen_outcome
from lsm_core.dashboard.session import page_study
from lsm_core.dashboard.tabs import lazy_tabs

# Each view, and the part of a model that it shows.
VIEWS = {
    "Ratings": (inside_tang.ratings, "ratings"),
    "Weights": (inside_tang.weights, "network_weights"),
    "Non-landslide cells": (inside_tang.clusters, "twostep"),
    "Groups": (inside_mao.groups, "groups"),
    "Distance": (inside_mao.distance, "matrix"),
    "Importance": (inside_any.importance, None),
    "Other months or changes": (months_view.other_months, None),
}

study = page_study("Inside")
with st.container():
    outcome = chosen_outcome(study, "no model to look inside")
lazy_tabs(
    {title: view for title, (view, part) in VIEWS.items() if part in (None, *outcome.model)}, "inside", study, outcome
)
