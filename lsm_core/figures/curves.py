"""ROC curves."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape

import numpy as np
import plotly.graph_objects as go

from lsm_core.evaluation.roc import Roc
from lsm_core.figures.styles import DISTINCT, GREY

_MOST_POINTS = 3000
_MOST_IN_CORNER = 7
_DASHES = ("solid", "dash", "dashdot", "longdash", "longdashdot")


def plain_layout(figure: go.Figure, x_title: str, y_title: str, height: int = 360) -> go.Figure:
    figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        xaxis_title=x_title,
        yaxis_title=y_title,
        colorway=DISTINCT,
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
    )
    return figure


def line_of(number: int) -> dict[str, object]:
    """Colour first and then dashes, so that any number of lines can be told apart."""
    return {"color": DISTINCT[number % 6], "dash": _DASHES[number // 6 % len(_DASHES)], "width": 2.5}


def roc_figure(
    curves: Mapping[str, Roc], slope: Roc | None = None, height: int = 520, points: int = _MOST_POINTS
) -> go.Figure:
    """The background is random, so the horizontal axis is also the share of the area, as in a prediction-rate curve."""
    figure = go.Figure(
        go.Scatter(
            x=[0, 1], y=[0, 1], mode="lines", line={"color": GREY, "width": 1}, showlegend=False, hoverinfo="skip"
        )
    )
    lines = [(name, roc, line_of(number)) for number, (name, roc) in enumerate(curves.items())]
    for name, roc, line in lines + (
        [("Slope alone", slope, {"color": GREY, "dash": "dot", "width": 2})] if slope else []
    ):
        x, y = roc.corners()
        # Thinning a curve of more points than pixels changes its area by less than the last printed digit.
        kept = np.unique(np.linspace(0, len(x) - 1, min(len(x), points)).astype(int))
        hover = "The top %{x:.0%} of the area holds %{y:.0%} of the landslides<extra>%{fullData.name}</extra>"
        figure.add_scatter(
            x=x[kept],
            y=y[kept],
            mode="lines",
            name=f"{escape(name, quote=False)}: {roc.auc:.3f}",
            line=line,
            hovertemplate=hover,
        )
    plain_layout(
        figure,
        "Share of the area flagged (false positive rate)",
        "Share of held-out landslides caught (true positive rate)",
        height,
    )
    figure.update_layout(legend={"orientation": "v", "x": 0.99, "xanchor": "right", "y": 0.02, "title": "AUC"})
    if len(curves) > _MOST_IN_CORNER:  # More would cover the curves.
        below = {"orientation": "h", "x": 0, "xanchor": "left", "y": 0, "yref": "container", "yanchor": "bottom"}
        figure.update_layout(legend=below, height=height + 11 * len(curves))
    figure.update_xaxes(range=[0, 1.005], tickformat=".0%", showgrid=True, dtick=0.2)
    return figure.update_yaxes(range=[0, 1.005], tickformat=".0%", dtick=0.2)
