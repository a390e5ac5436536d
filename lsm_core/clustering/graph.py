"""The weighted nearest-neighbour graph on which Chameleon works."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.clustering.neighbours import NeighbourIndex
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel


@dataclass(frozen=True)
class Graph:
    """Each edge once, with `first < second`, sorted by `first` and then `second`."""

    nodes: int
    first: Array
    second: Array
    weights: Array

    @property
    def degrees(self) -> Array:
        return np.bincount(self.first, self.weights, self.nodes) + np.bincount(self.second, self.weights, self.nodes)

    def adjacency(self) -> tuple[Array, Array, Array]:
        """Node `i` has the neighbours and weights at `starts[i]:starts[i + 1]`."""
        counts = np.bincount(self.first, minlength=self.nodes) + np.bincount(self.second, minlength=self.nodes)
        starts = np.append(0, np.cumsum(counts))
        neighbours, weights = np.empty(starts[-1], np.int64), np.empty(starts[-1])
        _fill_rows(self.first, self.second, self.weights, starts.copy(), neighbours, weights)
        return starts, neighbours, weights


def distinct_rows(points: Array) -> tuple[Array, Array]:
    """The rows where each distinct point first occurs, and for every row its point's position among those."""
    rows = np.ascontiguousarray(points + 0.0)
    as_bytes = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[inverse]


def neighbour_graph(points: Array, neighbours: int, mutual: bool = False) -> Graph:
    """Joins distinct points if either lists the other; with `mutual`, if both do. Weights: 1 / (1 + d / median)."""
    count = len(points)
    listed, apart = NeighbourIndex.of(points).nearest(points.T, min(neighbours + 1, count))
    own = np.arange(count)[:, None]
    is_other = listed != own
    typical = float(np.median(apart[apart > 0])) if apart.any() else 1.0
    returned = _lists_back(listed)
    kept = is_other & (returned & (own < listed) if mutual else ~returned | (own < listed))
    first, second = np.minimum(own, listed)[kept], np.maximum(own, listed)[kept]
    order = np.argsort(first * count + second)
    return Graph(count, first[order], second[order], 1 / (1 + apart[kept][order].astype(float) / typical))


def numbered_in_order(labels: Array) -> Array:
    """The same grouping, numbered from 0 in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[inverse])


@kernel
def _lists_back(listed: Array) -> Array:
    returned = np.empty(listed.shape, np.bool_)
    for node in range(len(listed)):
        for place in range(listed.shape[1]):
            other, found = listed[node, place], False
            for position in range(listed.shape[1]):
                found |= listed[other, position] == node
            returned[node, place] = found
    return returned


@kernel
def _fill_rows(first: Array, second: Array, weights: Array, free: Array, neighbours: Array, row_weights: Array) -> None:
    for edge in range(len(first)):
        for node, other in ((first[edge], second[edge]), (second[edge], first[edge])):
            neighbours[free[node]], row_weights[free[node]] = other, weights[edge]
            free[node] += 1
