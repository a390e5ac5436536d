import streamlit as st

from lsm_core.dashboard.data import derived_factors, files, status
from lsm_core.dashboard.widgets.review import reviewed
from lsm_core.dashboard.widgets.session import page_study

study = page_study("Data")
files.drop_box(study)
with st.container(horizontal=True):
    files.path_box(study)
    derived_factors.settings_controls(study)
top = st.container()
items = files.file_table(study)
if not study.spec.factors:
    top.info(
        "Add an elevation model, such as a GeoTIFF of heights, and a file of landslides.", icon=":material/upload:"
    )
    st.stop()

st.subheader("Factors", anchor=False)
derived_factors.terrain_controls(study)
with st.container(horizontal=True):
    derived_factors.combining_controls(study, items)
with top:
    review = reviewed(study)
    if review:
        status.show_status(study, review)
if review:
    status.show_pictures(review)
