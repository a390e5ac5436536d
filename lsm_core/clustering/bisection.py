"""Cuts parts of a graph in two across few, light edges, by Fiduccia and Mattheyses' refinement."""

from __future__ import annotations

import heapq
import math

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel
from lsm_core.runtime.threads import map_in_order

Adjacency = tuple[Array, Array, Array]
_PASSES = 4
# A pass gives up after this many moves that did not improve on its best cut.
_PATIENCE = 150
_WORTH_THREADS = 500


class Bisector:
    def __init__(self, points: Array, adjacency: Adjacency) -> None:
        self._points, self._adjacency = points, adjacency

    def __call__(self, nodes: Array, least_share: float) -> tuple[Array, float, int]:
        """Which of `nodes` go to the second side, and the weight and the number of the edges cut.

        It starts from the median cuts across the two widest directions, and keeps the better result.
        """
        centred = self._points[nodes] - self._points[nodes].mean(axis=0)
        least = max(1, min(len(nodes) // 2, math.floor(least_share * len(nodes))))

        def cut_across(direction: Array) -> tuple[Array, float, int]:
            sides = np.full(len(self._points), -1, np.int8)
            sides[nodes] = 0
            sides[nodes[np.argsort(centred @ direction, kind="stable")[len(nodes) // 2 :]]] = 1
            weight, edges = _refine(nodes, sides, least, *self._adjacency)
            return sides[nodes] == 1, weight, edges

        directions = list(np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2])
        cuts = (map_in_order if len(nodes) >= _WORTH_THREADS else map)(cut_across, directions)
        return min(cuts, key=lambda cut: cut[1])


@kernel
def _refine(
    nodes: Array, sides: Array, least: int, starts: Array, neighbours: Array, weights: Array
) -> tuple[float, int]:
    """`sides` is 0 or 1 for `nodes` and -1 elsewhere. Within a pass, a node that has moved is marked by adding 2."""
    moved, gains, improved = np.empty(len(nodes), np.int64), np.empty(len(sides)), True
    for attempt in range(_PASSES + 1):
        cut, edges, second_size = 0.0, 0, 0
        waiting = [(0.0, 0)][:0]
        for node in nodes:
            gains[node], edges_before = 0.0, edges
            second_size += sides[node]
            for position in range(starts[node], starts[node + 1]):
                if sides[neighbours[position]] == sides[node]:
                    gains[node] -= weights[position]
                elif sides[neighbours[position]] >= 0:
                    gains[node] += weights[position]
                    cut, edges = cut + weights[position], edges + 1
            if edges > edges_before:
                heapq.heappush(waiting, (-gains[node], node))
        if attempt == _PASSES or not improved:
            break
        count, kept, gained, best = 0, 0, 0.0, 1e-9
        while waiting and count - kept < _PATIENCE:
            loss, node = heapq.heappop(waiting)
            size_after = second_size + 1 - 2 * sides[node]
            # The balance may slip by one node on the way, so that two nodes can change places.
            if sides[node] > 1 or loss != -gains[node] or min(size_after, len(nodes) - size_after) < least - 1:
                continue
            for position in range(starts[node], starts[node + 1]):
                other = neighbours[position]
                if 0 <= sides[other] <= 1:
                    gains[other] += 2 * weights[position] * (1 if sides[other] == sides[node] else -1)
                    heapq.heappush(waiting, (-gains[other], other))
            sides[node], second_size, moved[count] = 3 - sides[node], size_after, node
            count, gained = count + 1, gained - loss
            if gained > best and min(second_size, len(nodes) - second_size) >= least:
                kept, best = count, gained
        for position in range(count):
            sides[moved[position]] = sides[moved[position]] - 2 if position < kept else 3 - sides[moved[position]]
        improved = kept > 0
    return cut / 2, edges // 2
