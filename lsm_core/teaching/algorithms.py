"""Single algorithms on small made-up data, as plotly figures."""

from __future__ import annotations

from functools import cache

import numpy as np
import plotly.graph_objects as go

from lsm_core.clustering.centres import kmeans_centres, nearest_centre
from lsm_core.clustering.graph import Graph, numbered_in_order
from lsm_core.clustering.neighbours import NeighbourIndex
from lsm_core.clustering.quadratic import Attributes, adapted_matrix, scatter_matrix
from lsm_core.clustering.two_phase import Hierarchy, two_phase
from lsm_core.figures.curves import plain_layout
from lsm_core.figures.judging_charts import LANDSLIDE_COLOUR
from lsm_core.figures.styles import DISTINCT, GREY, HIGHLIGHT
from lsm_core.methods.network import Network, input_importance
from lsm_core.runtime.arrays import Array

_INPUTS = ("Slope", "Rainfall", "Noise")
SHAPES, NEIGHBOURS = 4, 24


def trained_network(effect: float) -> tuple[go.Figure, list[tuple[str, float]]]:
    """Its drawing and each input's weight, if rainfall matters `effect` times as much as slope."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(len(_INPUTS), 1500))
    network = Network.train(inputs, random.logistic(size=1500) < 1.5 * (inputs[0] + effect * inputs[1]), random)
    weights = input_importance(network.input_weights, network.output_weights) / len(_INPUTS)
    return _drawing(network), list(zip(_INPUTS, weights.tolist(), strict=True))


def _drawing(network: Network) -> go.Figure:
    inputs, hidden = np.linspace(0.8, 0.2, network.inputs), np.linspace(1, 0, network.hidden)
    links = [
        ((0, 1), (float(inputs[source]), float(hidden[node])), weight)
        for (source, node), weight in np.ndenumerate(network.input_weights)
    ]
    links += [
        ((1, 2), (height, 0.5), weight) for height, weight in zip(hidden, network.output_weights[:, 0], strict=True)
    ]
    lines = [
        go.Scatter(
            x=x,
            y=y,
            mode="lines",
            line={"width": 0.3 + 5 * abs(weight), "color": "#e08214" if weight > 0 else HIGHLIGHT},
            opacity=0.75,
        )
        for x, y, weight in links
    ]
    nodes = go.Scatter(
        x=[0] * len(inputs) + [1] * len(hidden) + [2],
        y=[*inputs, *hidden, 0.5],
        mode="markers+text",
        marker={"size": 24, "color": GREY},
        text=[*_INPUTS, *[""] * len(hidden), "Landslide?"],
        textposition="top center",
        name="Nodes",
    )
    figure = plain_layout(go.Figure([*lines, nodes]), "", "", 380).update_layout(showlegend=False, hovermode=False)
    return figure.update_xaxes(visible=False, range=[-0.3, 2.3]).update_yaxes(visible=False)


def chameleon_step(step: int) -> tuple[go.Figure, int, go.Figure]:
    """Chameleon's figure and number of clusters at a step from 0 to 5, and the figure of K-means."""
    points, graph, stages, k_means = _stages()
    count = len(np.unique(stages[step])) if stages[step].any() else 0
    return _figure(points, stages[step], graph if step == 1 else None), count, _figure(points, k_means)


@cache
def _stages() -> tuple[Array, Graph, list[Array], Array]:
    random = np.random.default_rng(1)
    turn = random.uniform(0, np.pi, 230)
    arc = np.column_stack([np.cos(turn), np.sin(turn)])
    ring = 1.05 * np.column_stack([np.cos(2 * turn), np.sin(2 * turn)])
    centre = np.array([3.7, 0.25])
    points = np.vstack([arc, np.array([1, 0.45]) - arc, ring + centre, random.normal(centre, 0.14, (90, 2))])
    points += random.normal(0, 0.05, points.shape)
    hierarchy, nothing = Hierarchy.of(points, SHAPES), np.zeros(len(points), int)
    merged = [hierarchy.labels_after(max(0, len(hierarchy.merges) - left)) for left in (len(hierarchy.merges), 40, 8)]
    k_means = nearest_centre(points, kmeans_centres(points, SHAPES, random))[0]
    return points, hierarchy.graph, [nothing, nothing, *merged, two_phase(points, SHAPES)], k_means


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


def neighbourhood(both_bounds: bool, learned: bool) -> tuple[go.Figure, int]:
    """One cell's nearest neighbours by a distance, and how many of them are of its own kind."""
    # Three kinds of ground along one diagonal: steady rain, erratic rain of the same mean, and steady but wetter.
    random, kinds = np.random.default_rng(2), np.repeat([0, 1, 2], 50)
    slope = random.uniform(0, 1, len(kinds))
    rain = 0.8 * slope + 0.2 * (kinds == 2) + random.normal(0, 0.025, len(kinds))
    radius, chosen = np.where(kinds == 1, 0.25, 0.02), int(np.abs(slope[:50] - 0.5).argmin())
    cells = Attributes(np.array([slope, rain]), radius[None] * both_bounds, (1,), np.empty((0, len(kinds))))
    matrix = adapted_matrix(scatter_matrix(cells, kinds)) if learned else np.eye(2)
    found, apart = NeighbourIndex.of(cells.mapped(matrix).T).nearest(cells.mapped(matrix)[:, [chosen]], NEIGHBOURS + 1)
    near, turn = np.isin(np.arange(len(kinds)), found), np.linspace(0, 2 * np.pi, 80)
    rim = cells.centres[:, [chosen]] + apart.max() * np.linalg.solve(
        np.linalg.cholesky(2 * matrix).T, [np.cos(turn), np.sin(turn)]
    )
    figure = go.Figure(
        go.Scatter(x=rim[0], y=rim[1], mode="lines", line={"color": HIGHLIGHT, "dash": "dash"}, name="Neighbourhood")
    )
    for name, rows, colour in (
        ("Other cells", ~near, GREY),
        ("Neighbours of its kind", near & (kinds == 0), HIGHLIGHT),
        ("Neighbours of another kind", near & (kinds > 0), LANDSLIDE_COLOUR),
    ):
        bars = {"array": radius[rows], "thickness": 0.6 if colour == GREY else 1.5, "width": 0}
        figure.add_scatter(
            x=slope[rows],
            y=rain[rows],
            error_y=bars,
            mode="markers",
            marker_color=colour,
            name=name,
            opacity=0.5 if colour == GREY else 1,
        )
    figure.add_scatter(
        x=slope[[chosen]],
        y=rain[[chosen]],
        mode="markers",
        marker={"symbol": "star", "size": 18, "color": "#e69f00"},
        name="This cell",
    )
    plain_layout(figure, "Slope, scaled", "Rainfall interval, scaled", 380).update_layout(hovermode=False)
    return figure.update_yaxes(range=[-0.25, 1.1]), int((near & (kinds == 0)).sum()) - 1
