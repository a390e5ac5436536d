"""A network's connection weights, and how they become factor importance."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from lsm_core.dashboard.lessons.lesson import Lesson
from lsm_core.dashboard.tables import show_chart
from lsm_core.figures.curves import plain_layout
from lsm_core.figures.method_charts import ranked_bars
from lsm_core.figures.styles import GREY, HIGHLIGHT
from lsm_core.methods.network import Network, input_importance

_INPUTS = ("Slope", "Rainfall", "Noise")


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


def _show() -> None:
    effect = st.slider(
        "How much rainfall really matters, against slope",
        -2.0,
        2.0,
        0.5,
        0.25,
        help="Below 0, more rain means fewer landslides.",
    )
    random = np.random.default_rng(0)
    inputs = random.normal(size=(len(_INPUTS), 1500))
    network = Network.train(inputs, random.logistic(size=1500) < 1.5 * (inputs[0] + effect * inputs[1]), random)
    weights = input_importance(network.input_weights, network.output_weights) / len(_INPUTS)
    left, right = st.columns((3, 2), gap="medium", vertical_alignment="center")
    with left:
        show_chart(_drawing(network))
        st.caption("Thick lines are large weights. Orange is positive, and blue negative.")
    with right:
        figure = ranked_bars(
            {name: [weight] for name, weight in zip(_INPUTS, weights, strict=True)},
            {name: name for name in _INPUTS},
            "Factor weight",
            "",
        )
        show_chart(figure.update_xaxes(range=[0, 1]))
        st.write(f"Rainfall gets **{weights[1]:.0%}** of the weight.")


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
