"""Measures how reports of landslides fall off away from roads, paths and settlements.

A cut slope fails within about 100 m of its road. A fall in reports beyond that is mostly a fall in looking.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lsm_core.factors.layers import Layer
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.expected import Census

BESIDE_METRES = 100
# The fall is corrected if a landslide is this likely to lie nearer to a road than expected, and clearly so.
_LEAST_NEARNESS, _STANDARD_ERRORS = 0.6, 2.5
# No road makes the slopes beside it 25 times as likely to fail. Such a step is cut to 10, and the rest is searching.
_MOST_REAL_EFFECT, _KEPT_EFFECT = 25, 10
_LANDSLIDES_A_BAND, _MOST_BANDS = 25, 16
_MOST_CLASSES = 40
_MOST_UNSTEADY = 1.6


@dataclass(frozen=True)
class Ruler:
    """Turns a distance factor's values into metres: linear between `values`, which rise."""

    values: list[float]
    metres: list[float]

    def __call__(self, values: Array) -> Array:
        return np.asarray(np.interp(values, self.values, self.metres))

    def bounds(self, is_classed: bool) -> tuple[float, float]:
        """The range of values to which the factor is clipped, so that it says only "beside a road" or "not"."""
        order = np.argsort(self.metres)
        metres, values = np.array(self.metres)[order], np.array(self.values)[order]
        last = values[min(int(np.searchsorted(metres, BESIDE_METRES, "right")), len(values) - 1)]
        limit = float(last if is_classed else np.interp(BESIDE_METRES, metres, values))
        return (-math.inf, limit) if order[0] == 0 else (limit, math.inf)


def measured_ruler(layer: Layer, cells: Array) -> tuple[Ruler, bool] | None:
    """For a raster of distances in any unit, or of classes of distance; and whether it has classes.

    None if its values do not rise at one steady rate, as a distance does.
    """
    grid = layer.grid
    here, east, south = _with_neighbours(layer, cells, 1)
    levels, sizes = np.unique(here, return_counts=True)
    if len(levels) < 3:
        return None
    if len(levels) > _MOST_CLASSES:
        # A raster that was copied from larger cells is steady only over several.
        for steps in (1, 4, 16):
            here, east, south = _with_neighbours(layer, cells, steps)
            rates = np.hypot((east - here) / grid.cell_width, (south - here) / grid.cell_height) / steps
            low, middle, high = np.quantile(rates, [0.25, 0.5, 0.75]) if len(rates) else (0, 0, 0)
            if high < _MOST_UNSTEADY * low:
                return Ruler([float(levels[0]), float(levels[-1])], [0, float(np.ptp(levels) / middle)]), False
        return None
    # A band is as wide as its area divided by the length of its edges. Steps on a grid overstate a length by 4 / π.
    crossings = [sum(((here <= level) != (other <= level)).sum() for other in (east, south)) for level in levels[:-1]]
    edges = np.maximum(crossings, 1) * math.pi / 4 / grid.cell_size
    widths = sizes / ((np.append(edges[0], edges) + np.append(edges, edges[-1])) / 2)
    # The class along the roads is the long, thin one, at whichever end of the codes it stands.
    step = 1 if edges[0] / widths[0] >= edges[-1] / widths[-1] else -1
    metres = (np.cumsum(widths[::step]) - widths[::step] / 2)[::step]
    metres[0 if step == 1 else -1] = 0
    return Ruler(levels.tolist(), metres.tolist()), True


def _with_neighbours(layer: Layer, cells: Array, steps: int) -> Array:
    """Rows of the values at the cells, `steps` to their east and `steps` to their south, where all three are known."""
    grid = layer.grid
    cells = cells[(cells % grid.width < grid.width - steps) & (cells < grid.size - steps * grid.width)]
    values = np.array([layer.take(cells + offset) for offset in (0, steps, steps * grid.width)], float)
    return np.asarray(values[:, ~np.isnan(values).any(axis=0)])


@dataclass(frozen=True)
class Falloff:
    """By band of distance, the first being beside the road: its middle, and the landslides seen and expected in it.

    `effort` is how fully each band was searched, from 0 to 1. It is applied only if the fall `is_clear`.
    """

    metres: list[float]
    seen: list[float]
    expected: list[float]
    effort: list[float]
    is_clear: bool

    def effort_at(self, metres: Array) -> Array:
        """1 where the distance is unknown."""
        beyond = np.interp(metres, self.metres[1:], self.effort[1:])
        return np.where(metres > BESIDE_METRES, beyond, 1.0)


def bands_of(census: Census, metres: Array, searched: Array) -> Array:
    """Each cell's band: 0 beside the road, and after it bands that are narrow where landslides are many."""
    at_landslides, at_area = census.parts(metres)
    beyond = [part[part > BESIDE_METRES] for part in (at_landslides, at_area[searched])]
    count = int(np.clip(len(beyond[0]) // _LANDSLIDES_A_BAND, 2, _MOST_BANDS))
    cuts = [np.quantile(part, np.arange(1, count) / count, method="lower") for part in beyond if len(part)]
    edges = np.unique(np.concatenate([[BESIDE_METRES], *cuts]))
    edges = np.unique([BESIDE_METRES, *edges[2::2]]) if len(edges) > _MOST_BANDS // 2 else edges
    return np.asarray(np.searchsorted(edges, np.nan_to_num(metres)))


def measure_falloff(census: Census, metres: Array, bands: Array, expected: Array) -> Falloff | None:
    """`expected` is for the cells of the area, were distance of no account. None if all lies beside a road."""
    from scipy.optimize import isotonic_regression

    (at_landslides, at_area), count = census.parts(bands), bands.max() + 1
    seen, due = np.bincount(at_landslides, census.weights, count), np.bincount(at_area, expected, count)
    middles = np.bincount(at_area, expected * np.nan_to_num(census.parts(metres)[1]), count) / np.maximum(due, 1e-9)
    kept = np.append(True, due[1:] > 0)
    seen, due, middles = seen[kept], due[kept], middles[kept]
    if len(seen) < 2:
        return None
    # A little is added, so that a band with no landslide keeps some background.
    rates = isotonic_regression((seen[1:] + 0.1) / (due[1:] + 0.1), weights=due[1:], increasing=False).x
    # The nearest class of a classed distance may reach well beyond the slopes that a road can affect.
    beside = seen[0] / max(due[0], 1) * max(1, metres[metres > BESIDE_METRES].min() / 2 / BESIDE_METRES)
    only_beside = bool(beside * due[1:].sum() > _MOST_REAL_EFFECT * (seen[1:].sum() + 1))
    top = max(rates[0], beside / _KEPT_EFFECT) if only_beside else rates[0]
    is_clear = only_beside or falls_clearly(census, metres, expected)
    return Falloff(middles.tolist(), seen.tolist(), due.tolist(), [1.0, *(rates / top).tolist()], is_clear)


def falls_clearly(census: Census, metres: Array, expected: Array) -> bool:
    """The error comes from blocks of the area, so that one cluster that happens to lie by a road is no evidence."""
    at_landslides, at_area = census.parts(metres)
    landslides, area = at_landslides > BESIDE_METRES, at_area > BESIDE_METRES
    if not (landslides.any() and expected[area].any()):
        return False
    order = np.argsort(at_area[area])
    nearer = np.append(0, np.cumsum(expected[area][order])) / expected[area].sum()
    ends = (np.searchsorted(at_area[area][order], at_landslides[landslides], side) for side in ("left", "right"))
    nearness, weights = 1 - sum(nearer[end] for end in ends) / 2, census.weights[landslides]
    mean = np.average(nearness, weights=weights)
    blocks = census.blocks_of(census.parts(census.cells)[0][landslides])
    pulls = np.bincount(blocks, weights * (nearness - mean)) / weights.sum()
    error = max(float(np.linalg.norm(pulls)), math.sqrt(1 / 12 / weights.sum()))
    return bool(mean >= max(_LEAST_NEARNESS, 0.5 + _STANDARD_ERRORS * error) and len(np.unique(blocks)) > 2)
