import streamlit as st

from lsm_core.dashboard.learn import biased_inventory, chameleon, fooling, frequency_ratio, intervals, network, roc
from lsm_core.dashboard.learn.lesson import show_lessons

st.header("Learn", anchor=False)
show_lessons(
    [module.LESSON for module in (frequency_ratio, roc, network, chameleon, intervals, fooling, biased_inventory)]
)
