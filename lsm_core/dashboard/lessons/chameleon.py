"""Chameleon step by step, beside K-means."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from lsm_core.clustering.centres import kmeans_centres, nearest_centre
from lsm_core.clustering.graph import Graph, numbered_in_order
from lsm_core.clustering.two_phase import Hierarchy, two_phase
from lsm_core.dashboard.lessons.lesson import Lesson
from lsm_core.dashboard.tables import show_chart
from lsm_core.figures.curves import plain_layout
from lsm_core.figures.styles import DISTINCT, GREY
from lsm_core.runtime.arrays import Array

_SHAPES = 4
_STEPS = ("Points", "Graph", "Small parts", "Merging", "Nearly there", "Clusters")


@st.cache_resource(show_spinner="Making the shapes")
def _stages() -> tuple[Array, Graph, list[Array], Array]:
    random = np.random.default_rng(1)
    turn = random.uniform(0, np.pi, 230)
    arc = np.column_stack([np.cos(turn), np.sin(turn)])
    ring = 1.05 * np.column_stack([np.cos(2 * turn), np.sin(2 * turn)])
    centre = np.array([3.7, 0.25])
    points = np.vstack([arc, np.array([1, 0.45]) - arc, ring + centre, random.normal(centre, 0.14, (90, 2))])
    points += random.normal(0, 0.05, points.shape)
    hierarchy, nothing = Hierarchy.of(points, _SHAPES), np.zeros(len(points), int)
    merged = [hierarchy.labels_after(max(0, len(hierarchy.merges) - left)) for left in (len(hierarchy.merges), 40, 8)]
    k_means = nearest_centre(points, kmeans_centres(points, _SHAPES, random))[0]
    return points, hierarchy.graph, [nothing, nothing, *merged, two_phase(points, _SHAPES)], k_means


def _figure(points: Array, labels: Array, graph: Graph | None = None) -> go.Figure:
    figure = go.Figure()
    if graph:
        x, y = (
            np.column_stack([axis[graph.first], axis[graph.second], np.full(len(graph.first), np.nan)]).ravel()
            for axis in points.T
        )
        figure.add_scatter(x=x, y=y, mode="lines", line={"color": GREY, "width": 0.5}, name="Edges")
    colours = [DISTINCT[label % len(DISTINCT)] for label in numbered_in_order(labels)]
    figure.add_scatter(
        x=points[:, 0],
        y=points[:, 1],
        mode="markers",
        marker={"color": colours, "size": 3 if graph else 6},
        name="Points",
    )
    plain_layout(figure, "", "", 300).update_layout(showlegend=False, hovermode=False)
    return figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")


def _show() -> None:
    points, graph, stages, k_means = _stages()
    step = st.select_slider(
        "Step", _STEPS, help="The graph joins two points if each is among the other's nearest neighbours."
    )
    labels = stages[_STEPS.index(step)]
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Chameleon**" + (f": {len(np.unique(labels))} clusters" if labels.any() else ""))
        show_chart(_figure(points, labels, graph if step == "Graph" else None), "chameleon")
    with right:
        st.markdown(f"**K-means**, asked for {_SHAPES}")
        show_chart(_figure(points, k_means), "k-means")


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
