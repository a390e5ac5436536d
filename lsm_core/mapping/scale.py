"""The frozen scale of a map: the share of the surveyed area that scores lower, with ties counting half."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

_KNOTS = 4096
_TILE = 256


def share_below(ordered: Array, scores: Array) -> Array:
    """Exact, against sorted reference scores."""
    order, below = np.argsort(scores), np.empty(len(scores))
    rising = scores[order]  # Searches in rising order are several times as fast.
    below[order] = np.searchsorted(ordered, rising) + np.searchsorted(ordered, rising, "right")
    return below / (2 * len(ordered))


@dataclass(frozen=True)
class Scale:
    """Exact at each knot, and linear between. Every score that 1 in 4,000 cells share is a knot."""

    knots: Array
    at: Array
    after: Array
    slopes: Array

    @staticmethod
    def of(scores: Array) -> Scale:
        ordered = np.sort(scores)
        knots = np.unique(ordered)
        if len(knots) >= _KNOTS:
            knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS - 1).astype(int)])
        below, up_to = (np.searchsorted(ordered, knots, side) / len(ordered) for side in ("left", "right"))
        slopes = np.append((below[1:] - up_to[:-1]) / np.diff(knots.astype(float)), 0)
        # A first knot far below every score, and far ones above, make the search a fixed number of steps.
        padding = _KNOTS - 1 - len(knots)
        padded = np.concatenate([[-1e38], knots, np.full(padding, np.inf)]).astype(np.float32)
        return Scale(padded, *(np.pad(values, (1, padding)) for values in ((below + up_to) / 2, up_to, slopes)))

    def __call__(self, scores: Array) -> Array:
        shares = np.empty(len(scores), np.float32)
        _look_up(scores, self.knots, self.at, self.after, self.slopes, shares)
        return shares


@kernel
def _look_up(scores: Array, knots: Array, at: Array, after: Array, slopes: Array, shares: Array) -> None:
    # A tile's searches advance in step, so that the processor overlaps them and has no branch to guess.
    found = np.empty(_TILE, np.uint32)
    for start in range(0, len(scores), _TILE):
        tile = scores[start : start + _TILE]
        found[:] = 0
        step = np.uint32(_KNOTS // 2)
        while step:
            for cell in range(len(tile)):
                found[cell] += step * np.uint32(knots[np.uint32(found[cell] + step)] <= tile[cell])
            step = np.uint32(step >> 1)
        for cell in range(len(tile)):
            knot = found[cell]
            beyond = np.float64(tile[cell]) - knots[knot]
            shares[start + cell] = at[knot] if beyond == 0 else after[knot] + beyond * slopes[knot]
