import streamlit as st

from lsm_core.dashboard.start_view import example_card, new_study_card, study_list

st.title("Where do landslides tend to start?", anchor=False)
st.write("Turn terrain and a list of past landslides into a susceptibility map, and learn how far to trust it.")
left, right = st.columns(2, gap="medium")
with left:
    example_card()
with right:
    new_study_card()
study_list()
