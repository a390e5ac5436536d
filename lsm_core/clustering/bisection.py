"""Cuts parts of a graph in two across few, light edges, by Fiduccia and Mattheyses' refinement."""

from __future__ import annotations

import math

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import inline_kernel, kernel
from lsm_core.runtime.threads import map_in_order

Adjacency = tuple[Array, Array, Array]
_PASSES = 4
# A pass gives up after this many moves that did not improve on its best cut.
_PATIENCE = 150
_WORTH_THREADS = 3000


class Bisector:
    def __init__(self, points: Array, adjacency: Adjacency) -> None:
        self._points, self._adjacency = points, adjacency

    def __call__(self, nodes: Array, least_share: float) -> tuple[Array, float, int]:
        """Which of `nodes` go to the second side, and the weight and the number of the edges cut.

        It starts from the median cuts across the two widest directions, and keeps the better result.
        """
        centred = self._points.take(nodes, axis=0)
        centred -= centred.mean(axis=0)
        least, half = max(1, min(len(nodes) // 2, math.floor(least_share * len(nodes)))), len(nodes) // 2
        part = _subgraph(nodes, *self._adjacency)

        def cut_across(direction: Array) -> tuple[Array, float, int]:
            along = centred @ direction
            median = np.partition(along, half)[half]
            second = along >= median
            second[np.flatnonzero(along == median)[: second.sum() - (len(nodes) - half)]] = False
            return second, *_refine(nodes, second, least, *part)

        directions = list(np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2])
        cuts = (map_in_order if len(nodes) >= _WORTH_THREADS else map)(cut_across, directions)
        return min(cuts, key=lambda cut: cut[1])


@kernel
def _subgraph(nodes: Array, starts: Array, neighbours: Array, weights: Array) -> Adjacency:
    """The edges among `nodes`, which are numbered by their place in it."""
    place, most = np.full(len(starts), -1, np.int32), 0
    for index, node in enumerate(nodes):
        place[node] = index
        most += starts[node + 1] - starts[node]
    own_starts, own, own_weights = np.zeros(len(nodes) + 1, np.uint32), np.empty(most, np.uint32), np.empty(most)
    count = 0
    for index, node in enumerate(nodes):
        for edge in range(starts[node], starts[node + 1]):
            own[count], own_weights[count] = place[neighbours[edge]], weights[edge]
            count += place[neighbours[edge]] >= 0
        own_starts[index + 1] = count
    return own_starts, own, own_weights


@inline_kernel
def _before(one: int, other: int, gains: Array, names: Array) -> bool:
    return bool(gains[one] > gains[other] or (gains[one] == gains[other] and names[one] < names[other]))


@inline_kernel
def _sift(node: int, at: int, size: int, heap: Array, places: Array, gains: Array, names: Array) -> None:
    """Put a node in its place in a heap that starts at 1, beginning from the gap `at`."""
    while at > 1 and _before(node, heap[at >> 1], gains, names):
        heap[at] = heap[at >> 1]
        places[heap[at]] = at
        at >>= 1
    while 2 * at <= size:
        child = 2 * at + (2 * at < size and _before(heap[2 * at + 1], heap[2 * at], gains, names))
        if not _before(heap[child], node, gains, names):
            break
        heap[at] = heap[child]
        places[heap[at]] = at
        at = child
    heap[at], places[node] = node, at


@kernel
def _refine(
    names: Array, second: Array, least: int, starts: Array, neighbours: Array, weights: Array
) -> tuple[float, int]:
    """Moves nodes between the sides, the greatest gain first, and among equal gains the lowest of `names`."""
    count = len(second)
    gains, crossing, changed = np.empty(count), np.empty(count, np.int32), np.ones(count, np.bool_)
    heap, places, moves = np.empty(count + 2, np.uint32), np.empty(count, np.int32), np.empty(count, np.uint32)
    improved = True
    for attempt in range(_PASSES + 1):
        for node in np.flatnonzero(changed):
            gain, edges = 0.0, 0
            for edge in range(starts[node], starts[node + 1]):
                crosses = second[neighbours[edge]] != second[node]
                gain, edges = gain + weights[edge] * (2 * crosses - 1), edges + crosses
            gains[node], crossing[node], changed[node] = gain, edges, False
        if attempt == _PASSES or not improved:
            break
        # A node's place is 0 while it is not in the heap, and -1 once it has moved.
        places[:], size = 0, 0
        for node in np.flatnonzero(crossing):
            size += 1
            _sift(node, size, size, heap, places, gains, names)
        second_size, moved, kept, gained, best = second.sum(), 0, 0, 0.0, 1e-9
        while size and moved - kept < _PATIENCE:
            node, size = heap[1], size - 1
            _sift(heap[size + 1], 1, size, heap, places, gains, names)
            places[node], size_after = 0, second_size + 1 - 2 * second[node]
            # The balance may slip by one node on the way, so that two nodes can change places.
            if min(size_after, count - size_after) < least - 1:
                continue
            for edge in range(starts[node], starts[node + 1]):
                other = neighbours[edge]
                changed[other] = True
                if places[other] >= 0:
                    gains[other] += weights[edge] * (4 * (second[other] == second[node]) - 2)
                    size += places[other] == 0
                    _sift(other, places[other] or size, size, heap, places, gains, names)
            second[node], second_size, moves[moved] = not second[node], size_after, node
            places[node], changed[node] = -1, True
            moved, gained = moved + 1, gained + gains[node]
            if gained > best and min(second_size, count - second_size) >= least:
                kept, best = moved, gained
        for node in moves[kept:moved]:
            second[node] = not second[node]
        improved = kept > 0
    cut = 0.0
    for node in np.flatnonzero(crossing):
        for edge in range(starts[node], starts[node + 1]):
            cut += weights[edge] * (second[neighbours[edge]] != second[node])
    return cut / 2, crossing.sum() // 2
