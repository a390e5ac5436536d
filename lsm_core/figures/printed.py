"""Figures for paper, drawn with matplotlib."""

from __future__ import annotations

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from lsm_core.evaluation.roc import Roc
from lsm_core.factors.grid import Grid
from lsm_core.factors.north import true_north
from lsm_core.figures.pictures import MapSheet
from lsm_core.figures.styles import DISTINCT, GREY, SUSCEPTIBILITY_STYLE, UNSEARCHED_STYLE, ZONE_STYLE
from lsm_core.readers.crs import crs_label
from lsm_core.runtime.arrays import Array
from lsm_core.storage.results import ZONES

_WIDTH_INCHES = 7.1
_MOST_PIXELS, _HATCHED_PIXELS = 2400, 600
_lock = threading.Lock()


def figure_bytes(figure: Figure, ending: str, dpi: int = 300) -> bytes:
    """`ending` is png, svg or pdf. Text stays text, so that it can be searched and edited."""
    buffer = io.BytesIO()
    with _lock, rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), warnings.catch_warnings(action="ignore"):
        figure.savefig(buffer, format=ending, dpi=dpi, bbox_inches="tight")
    return buffer.getvalue()


def printed_map(sheet: MapSheet) -> Figure:
    """With a legend, a scale bar, a north arrow and coordinates."""
    grid, file, pixels = sheet.grid, sheet.file.name, sheet.pixels(_MOST_PIXELS)
    left, bottom, right, top = grid.bounds
    figure = Figure((_WIDTH_INCHES, float(np.clip(5.4 * (top - bottom) / (right - left), 2.5, 8))))
    axes = figure.subplots()
    interpolation = "none" if max(pixels.shape) < 900 else "antialiased"
    axes.imshow(pixels, extent=(left, right, bottom, top), interpolation=interpolation)
    axes.set_title(sheet.title, fontsize=11, loc="left", parse_math=False)
    handles: list[object] = [
        Patch(facecolor=colour, edgecolor="#666", label=name)
        for colour, name in zip(ZONE_STYLE.colours, ZONE_STYLE.labels, strict=True)
        if file == ZONES
    ]
    if (unsearched := sheet.unsearched(_HATCHED_PIXELS)) is not None:
        handles.append(_hatch(axes, unsearched, grid))
    if sheet.landslides:
        x, y = sheet.landslides
        size = 7 if len(x) < 1000 else 1.5
        handles.append(
            axes.scatter(x, y, size, "#10151c", linewidths=0, label="Known landslide", rasterized=len(x) > 10_000)
        )
    if handles:
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8)
    if file != ZONES:
        colours = ScalarMappable(
            Normalize(0, 100), LinearSegmentedColormap.from_list("susceptibility", list(SUSCEPTIBILITY_STYLE.colours))
        )
        bar = figure.colorbar(colours, axes.inset_axes((1.05, 0, 0.035, 0.75)))
        bar.set_label("Susceptibility: % of the area that ranks lower", fontsize=8)
        bar.ax.tick_params(labelsize=8)
    _frame(axes, grid, textwrap.fill(sheet.caption, 100))
    return figure


def _hatch(axes: Axes, marks: Array, grid: Grid) -> Patch:
    """Hatches the cells that are 1, and returns the legend's entry."""
    left, bottom, right, top = grid.bounds
    lines, colour = "\\" * 3, UNSEARCHED_STYLE.colour
    hatched = axes.contourf(
        np.nan_to_num(marks),
        [0.5, 1.5],
        colors="none",
        hatches=[lines],
        extent=(left, right, bottom, top),
        origin="upper",
    )
    hatched.set(edgecolor=colour, linewidth=0)
    return Patch(facecolor="none", edgecolor=colour, hatch=lines, label=UNSEARCHED_STYLE.label)


def _frame(axes: Axes, grid: Grid, caption: str) -> None:
    left, bottom, right, top = grid.bounds
    axes.set(xlim=(left, right), ylim=(bottom, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.tick_params(labelsize=8)
    axes.set_xlabel(f"Easting, m; {crs_label(grid.crs)}\n{caption}", fontsize=8, parse_math=False)
    axes.set_ylabel("Northing, m", fontsize=8)
    power = 10 ** math.floor(math.log10((right - left) / 4))
    length = max(times * power for times in (1, 2, 5) if times * power <= (right - left) / 4)
    label, height = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m", 0.008 * (top - bottom)
    backing: dict[str, Any] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8}
    bar = AnchoredSizeBar(
        axes.transData, length, label, "lower left", 0.3, 0.8, size_vertical=height, fontproperties={"size": 8}
    )
    bar.patch.set(**backing)
    axes.add_artist(bar)
    north = true_north(np.array([right]), np.array([top]), grid.crs)[0]
    offset = -30 * np.array([north.real, north.imag])
    arrow = {"facecolor": "black", "edgecolor": "white", "width": 3, "headwidth": 9, "headlength": 10}
    axes.annotate(
        "N",
        (0.94, 0.97),
        tuple(offset),
        "axes fraction",
        "offset points",
        arrow,
        ha="center",
        va="center",
        fontsize=9,
        bbox=backing | {"pad": 1.5},
    )


def printed_curves(curves: Mapping[str, Roc], slope: Roc | None) -> Figure:
    figure = Figure((4.6, 4.6))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    lines = [
        axes.plot(*roc.corners(), color=DISTINCT[number % 6], linestyle=("-", "--", "-.")[number // 6 % 3])[0]
        for number, roc in enumerate(curves.values())
    ]
    labels = [f"{title}: {roc.auc:.3f}" for title, roc in curves.items()]
    if slope:
        lines, labels = (
            [*lines, *axes.plot(*slope.corners(), ":", color=GREY)],
            [*labels, f"Slope alone: {slope.auc:.3f}"],
        )
    for text in axes.legend(
        lines, labels, title="AUC", loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=9
    ).get_texts():
        text.set_parse_math(False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Share of the area flagged", ylabel="Share of held-out landslides caught")
    return figure
