"""Layers derived from an elevation model that reaches beyond the grid, and then clipped to it."""

from collections.abc import Callable
from functools import partial

from lsm_core.factors.flow import Flow, refined
from lsm_core.factors.grid import Grid, Window
from lsm_core.factors.layers import Layer, Recipe
from lsm_core.factors.terrain import Terrain
from lsm_core.notices import Notice
from lsm_core.runtime.arrays import Array


def local_recipe(elevation: Layer, derive: str, radius: float | None, grid: Grid) -> Recipe:
    block = partial(_clipped, Terrain(elevation, derive, radius).block, elevation.grid, grid)
    return Recipe(block, notices=elevation.notices, portable=True)


def flow_recipe(elevation: Layer, flow: Flow, step: int, derive: str, threshold: float | None, grid: Grid) -> Recipe:
    """`flow` was routed on cells `step` times as wide."""
    notices = elevation.notices
    if step > 1:
        notices += (Notice.of("coarse_flow", metres=step * elevation.grid.cell_size),)
    block = partial(_clipped, refined(flow.blocks(derive, threshold), step, elevation), elevation.grid, grid)
    return Recipe(block, derive == "streams", {0.0: "No stream", 1.0: "Stream"}, notices)


def _clipped(block: Callable[[Window], Array], frame: Grid, grid: Grid, window: Window) -> Array:
    return block(frame.window_of(grid.part(window).bounds))
