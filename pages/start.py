import streamlit as st

from lsm_core.dashboard.start.cards import example_card, import_card, new_study_card, real_example_card, study_list

st.title("Where do landslides tend to start?", anchor=False)
st.write("Turn terrain and a list of past landslides into a susceptibility map, and learn how far to trust it.")
for cards in ((example_card, new_study_card), (real_example_card, import_card)):
    for column, card in zip(st.columns(2, gap="medium"), cards, strict=True):
        with column:
            card()
study_list()
