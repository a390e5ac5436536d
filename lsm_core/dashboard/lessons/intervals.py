"""What a midpoint loses, and how the learned distance reshapes a neighbourhood."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from lsm_core.clustering.neighbours import NeighbourIndex
from lsm_core.clustering.quadratic import Attributes, adapted_matrix, scatter_matrix
from lsm_core.dashboard.lessons.lesson import Lesson
from lsm_core.dashboard.tables import show_chart
from lsm_core.figures.curves import plain_layout
from lsm_core.figures.judging_charts import LANDSLIDE_COLOUR
from lsm_core.figures.styles import GREY, HIGHLIGHT

_DISTANCES = ("Midpoints", "Both bounds", "Learned distance")
_NEIGHBOURS = 24


def _show() -> None:
    distance = st.select_slider(
        "Distance",
        _DISTANCES,
        help="An interval is a lowest and a highest value, such as a month's rainfall over many years.",
    )
    # Three kinds of ground along one diagonal: steady rain, erratic rain of the same mean, and steady but wetter.
    random, kinds = np.random.default_rng(2), np.repeat([0, 1, 2], 50)
    slope = random.uniform(0, 1, len(kinds))
    rain = 0.8 * slope + 0.2 * (kinds == 2) + random.normal(0, 0.025, len(kinds))
    radius, chosen = np.where(kinds == 1, 0.25, 0.02), int(np.abs(slope[:50] - 0.5).argmin())
    cells = Attributes(
        np.array([slope, rain]), radius[None] * (distance != "Midpoints"), (1,), np.empty((0, len(kinds)))
    )
    matrix = adapted_matrix(scatter_matrix(cells, kinds)) if distance == "Learned distance" else np.eye(2)
    found, apart = NeighbourIndex.of(cells.mapped(matrix).T).nearest(cells.mapped(matrix)[:, [chosen]], _NEIGHBOURS + 1)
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
    show_chart(
        plain_layout(figure, "Slope, scaled", "Rainfall interval, scaled", 380)
        .update_layout(hovermode=False)
        .update_yaxes(range=[-0.25, 1.1])
    )
    st.write(f"**{(near & (kinds == 0)).sum() - 1} of its {_NEIGHBOURS}** nearest neighbours are of its own kind.")


LESSON = Lesson(
    "intervals",
    "Intervals",
    "Steady rain and erratic rain can have the same midpoint. Using both bounds tells them apart. CA-AQD also learns a "
    "distance from the groups' shapes, so that a neighbourhood stretches along a group and stays narrow across it.",
    r"d^2 = (x_L - y_L)^\top M (x_L - y_L) + (x_U - y_U)^\top M (x_U - y_U)",
    "L and U are the lower and upper bounds. M is learned from the scatter within groups; here, within the "
    "three kinds.",
    "Which wrong neighbours go away with both bounds, and which only with the learned distance?",
    "Both bounds remove the cells with wide intervals. The learned distance removes those of the wetter band above.",
    _show,
)
