"""Random cells of an area.

All scenarios walk one seeded shuffle of the grid and take the first cells that they map, so where they map the same
ground they get the same cells.
"""

from collections.abc import Callable

import numpy as np

from lsm_core.runtime.arrays import Array

SAMPLE_CELLS = 100_000
# An area of up to this many cells is taken whole, so that its counts are exact.
WHOLE_AREA_CELLS = 160_000
_BATCH = 2**18


def shuffled_cells(size: int, seed: int, start: int, stop: int) -> Array:
    """A stretch of a shuffle of `range(size)`, without holding the whole of it.

    Each step is a one-to-one map of the numbers below a power of two; those that land beyond `size` are skipped.
    """
    bits = max(size - 1, 3).bit_length()
    numbers = np.arange(start, min(stop, 2**bits), dtype=np.uint64)
    for multiplier, offset in np.random.default_rng(seed).integers(2**63, size=(4, 2), dtype=np.uint64):
        numbers = (numbers * (multiplier | np.uint64(1)) + offset) & np.uint64(2**bits - 1)
        numbers ^= numbers >> np.uint64(bits // 2)
    return numbers[numbers < size].astype(np.int64)


def sample_cells(size: int, seed: int, accept: Callable[[Array], Array]) -> tuple[Array, float]:
    """Accepted cells in random order, and how many cells of the grid each stands for."""
    found: list[Array] = []
    tried = 0
    for start in range(0, 2 * size + 4, _BATCH):
        cells = shuffled_cells(size, seed, start, start + _BATCH)
        tried += len(cells)
        found.append(cells[accept(cells)])
        if (count := sum(map(len, found))) > WHOLE_AREA_CELLS:
            return np.concatenate(found)[:SAMPLE_CELLS], count / tried * size / SAMPLE_CELLS
    return np.concatenate(found), 1.0
