"""A network's connection weights, and how they become factor importance."""

import streamlit as st

from lsm_core.dashboard.learn.lesson import Lesson
from lsm_core.dashboard.widgets.tables import show_chart
from lsm_core.figures.method_charts import ranked_bars
from lsm_core.teaching import algorithms


def _show() -> None:
    effect = st.slider(
        "How much rainfall really matters, against slope",
        -2.0,
        2.0,
        0.5,
        0.25,
        help="Below 0, more rain means fewer landslides.",
    )
    drawing, weights = algorithms.trained_network(effect)
    left, right = st.columns((3, 2), gap="medium", vertical_alignment="center")
    with left:
        show_chart(drawing)
        st.caption("Thick lines are large weights. Orange is positive, and blue is negative.")
    with right:
        bars = {name: [weight] for name, weight in weights}
        show_chart(ranked_bars(bars, {name: name for name in bars}, "Factor weight", "").update_xaxes(range=[0, 1]))
        st.write(f"Rainfall gets **{weights[1][1]:.0%}** of the weight.")


LESSON = Lesson(
    "network",
    "Network weights",
    "A network learns to tell landslides from other ground by adjusting the weights of its connections. Follow each "
    "factor's connections through the hidden nodes to the output, and their sizes say how much the network "
    "relies on it.",
    r"W_i = \sum_j \frac{|w_{ij}|}{\sum_i |w_{ij}|} \cdot \frac{|v_j|}{\sum_j |v_j|}",
    "w joins factor i to hidden node j, and v joins that node to the output.",
    "Compare the settings 1 and −1. Can the factor weights tell them apart?",
    "No. They use only the sizes of the connections, so they say how much a factor matters and not in which direction.",
    _show,
)
