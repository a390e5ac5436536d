"""Where true north lies on a grid. Away from a projection's central meridian, it is not straight up."""

import numpy as np

from lsm_core.factors.grid import Grid
from lsm_core.readers.crs import WGS84, transform
from lsm_core.runtime.arrays import Array

_MESH = 17
# No elevation model gives an aspect this exactly, so a smaller turn is not worth its time.
_NEGLIGIBLE_DEGREES = 0.1


def true_north(x: Array, y: Array, crs: str | None) -> Array:
    """The direction of true north at each point, as a complex number of length 1: east + i·north on the grid."""
    if crs is None:
        return np.full(x.shape, 1j)
    longitude, latitude = transform(x, y, crs, WGS84)
    start, end = (transform(longitude, np.clip(latitude + step, -90, 90), WGS84, crs) for step in (-1e-4, 1e-4))
    return np.asarray(np.exp(1j * np.arctan2(end[1] - start[1], end[0] - start[0])))


def is_turned(grid: Grid) -> bool:
    return bool(np.abs(np.angle(_on_mesh(grid) / 1j, deg=True)).max() > _NEGLIGIBLE_DEGREES)


def to_true_axes(east: Array, north: Array, grid: Grid) -> tuple[Array, Array]:
    """A vector at each cell of `grid`, from the grid's axes to true east and true north."""
    turn = (1j / _on_mesh(grid)).astype(np.complex64)
    for length in (grid.height, grid.width):
        node, share = np.divmod(np.linspace(0, _MESH - 1 - 1e-9, length), 1)
        before, after = turn[node.astype(int)], turn[node.astype(int) + 1]
        turn = (before + (after - before) * share.astype(np.float32)[:, None]).T
    turned = (east + 1j * north) * (turn / np.abs(turn))
    return turned.real, turned.imag


def _on_mesh(grid: Grid) -> Array:
    x, y = np.meshgrid(*(np.linspace(axis[0], axis[-1], _MESH) for axis in (grid.column_centres, grid.row_centres)))
    return true_north(x, y, grid.crs)
