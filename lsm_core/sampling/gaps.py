"""Finds the parts of the area that are too empty of landslides to have been searched."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from lsm_core.factors.grid import Grid
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.expected import Census

# By chance, a disc that should hold this many landslides is empty about once in 160,000 times.
LEAST_EXPECTED = 12
# Landslides come in clusters, so in a large inventory a hole must also be large to mean anything.
LEAST_SHARE = 0.03
_SQUARES_A_SIDE, _MARGIN = 150, 75
_RADIUS_GROWTH, _WIDEST_RADIUS = 1.2, 150
# How far, in mean spacings of the landslides, an empty disc reaches into searched ground before it meets one.
_RIM_SPACINGS = 0.75
_MEDIAN_CHI_SQUARED = 0.455
# Clustering is measured from few blocks, and a missed gap is the worse error, so it raises the bar only so far.
_MOST_ALLOWANCE = 1.5


def gap_step(grid: Grid) -> int:
    """Gaps are found on squares that are this many cells wide."""
    return max(1, round(math.sqrt(grid.size) / _SQUARES_A_SIDE))


def squares_of(cells: Array, grid: Grid) -> tuple[Array, Array]:
    row, column = np.divmod(cells, grid.width)
    return row // gap_step(grid), column // gap_step(grid)


def find_gaps(census: Census, expected: Array, landslide_cells: Array, dispersion: float = 1) -> Array:
    """True for each square in a disc that should hold many landslides and holds none, strays apart.

    `dispersion` is the variance of counts over their mean. Clustered landslides leave larger holes by chance.
    """
    from scipy.ndimage import distance_transform_edt

    grid = census.grid
    coarse = grid.coarser(gap_step(grid))
    # The chance of no landslide in a negative binomial count is that of a Poisson count with this much less.
    allowance = min((dispersion - 1) / math.log(dispersion), _MOST_ALLOWANCE) if dispersion > 1 else 1
    least = max(LEAST_EXPECTED * allowance, LEAST_SHARE * census.weights.sum())
    totals, counts = np.zeros((2, coarse.height, coarse.width), np.float32)
    at_landslides, at_area = census.parts(census.cells)
    np.add.at(totals, squares_of(at_area, grid), expected)
    np.add.at(counts, squares_of(at_landslides, grid), census.weights)
    # A disc centred beyond the edge can take in a whole side of the area.
    totals, counts = np.pad(totals, _MARGIN), np.pad(counts, _MARGIN)
    smallest = max(1.0, math.sqrt(least / totals.max() / math.pi) - 1)

    # A stray is the chance report from ground that nobody searched. The disc round it is all but empty.
    is_stray = np.zeros(counts.shape, bool)
    for _, balance in _disc_sums(totals - LEAST_EXPECTED * counts, smallest):
        is_stray |= balance >= least
    if not ((counts > 0) & ~is_stray).any():
        return np.zeros((coarse.height, coarse.width), bool)
    room, gaps = distance_transform_edt((counts == 0) | is_stray), np.zeros_like(is_stray)
    for radius, within in _disc_sums(totals, smallest):
        if (centres := (room > radius) & (within >= least)).any():
            gaps |= distance_transform_edt(~centres) <= radius
    gaps, totals = gaps[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], totals[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    gaps[squares_of(landslide_cells, grid)] = False
    if not gaps.any():
        return gaps
    # Discs run right up to the outermost landslides. Left so, the rim of the searched ground would look crowded.
    spacing = math.sqrt(np.count_nonzero(totals[~gaps]) / census.weights.sum())
    return np.asarray(distance_transform_edt(gaps) > _RIM_SPACINGS * spacing)


def dispersion_of(census: Census, expected: Array) -> float:
    """How much more the counts in blocks vary than Poisson counts would. A block is about as large as the least gap."""
    grid, (at_landslides, at_area) = census.grid, census.parts(census.cells)
    searched = np.count_nonzero(expected) / len(expected) * census.area_km2 / grid.cell_km2
    coarse = grid.coarser(math.ceil(math.sqrt(searched * LEAST_EXPECTED / census.weights.sum())))
    seen, due = (
        np.bincount(coarse.cells_at(*grid.centres(cells)), weights, coarse.size)
        for cells, weights in ((at_landslides, census.weights), (at_area, expected))
    )
    full = due > LEAST_EXPECTED / 4
    # The median, since the blocks that gaps or a stray cluster have spoilt are the very thing in question.
    return float(np.median((seen - due)[full] ** 2 / due[full]) / _MEDIAN_CHI_SQUARED) if full.sum() > 3 else 1.0


def _disc_sums(values: Array, radius: float) -> Iterator[tuple[float, Array]]:
    """For radii from `radius` up: the sum of the values within that many squares of each square."""
    from scipy import fft

    # Padded so that no disc wraps round.
    shape = [fft.next_fast_len(length + _WIDEST_RADIUS - _MARGIN, True) for length in values.shape]
    down, across = (np.minimum(np.arange(length), length - np.arange(length)) for length in shape)
    spectrum, distances = fft.rfft2(values, shape), np.hypot(down[:, None], across)
    while radius <= _WIDEST_RADIUS:
        sums = fft.irfft2(spectrum * fft.rfft2((distances <= radius).astype(np.float32)), shape)
        yield radius, sums[: len(values), : values.shape[1]]
        radius *= _RADIUS_GROWTH
