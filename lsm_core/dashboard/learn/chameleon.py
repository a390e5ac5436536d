"""Chameleon step by step, beside K-means."""

import streamlit as st

from lsm_core.dashboard.learn.lesson import Lesson
from lsm_core.dashboard.widgets.tables import show_chart
from lsm_core.teaching import algorithms

_STEPS = ("Points", "Graph", "Small parts", "Merging", "Nearly there", "Clusters")


def _show() -> None:
    hint = "The graph joins two points if each is among the other's nearest neighbours."
    step = st.select_slider("Step", range(len(_STEPS)), format_func=_STEPS.__getitem__, help=hint)
    figure, count, k_means = algorithms.chameleon_step(step)
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Chameleon**" + f": {count} clusters" * bool(count))
        show_chart(figure, "chameleon")
    with right:
        st.markdown(f"**K-means**, asked for {algorithms.SHAPES}")
        show_chart(k_means, "k-means")


LESSON = Lesson(
    "chameleon",
    "Chameleon",
    "Chameleon joins each point to its nearest neighbours, cuts that graph into small parts, and then merges the parts "
    "that are tied to each other about as strongly as they are within themselves. It never measures a distance "
    "to a centre.",
    r"\text{score} = \text{RI} \cdot \text{RC}^2",
    "Relative interconnectivity and closeness compare the total and the mean weight of the edges between two "
    "parts with "
    "those inside them. We average this score of 1999 with Chameleon 2's.",
    "Why can K-means never separate the ring from the blob inside it?",
    "K-means gives each point to the nearest centre, and the ring and the blob have the same centre.",
    _show,
)
