import streamlit as st

from lsm_core.dashboard import deriving_view, files_view, review_view
from lsm_core.dashboard.session import page_study

study = page_study("Data")
files_view.drop_box(study)
with st.container(horizontal=True):
    files_view.path_box(study)
    deriving_view.settings_controls(study)
status = st.container()
items = files_view.file_table(study)
if not study.spec.factors:
    status.info(
        "Add an elevation model, such as a GeoTIFF of heights, and a file of landslides.", icon=":material/upload:"
    )
    st.stop()

st.subheader("Factors", anchor=False)
deriving_view.terrain_controls(study)
with st.container(horizontal=True):
    deriving_view.combining_controls(study, items)
with status:
    ready = review_view.reviewed(study)
    if ready:
        review_view.show_status(study, ready[0])
if ready:
    review_view.show_pictures(ready[1])
