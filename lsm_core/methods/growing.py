"""Grows decision trees on binned columns. Counting a node's samples by bin is much quicker than sorting them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

_BINS = 128


class Tree(NamedTuple):
    """Its nodes are in depth-first order, and have the names that scikit-learn gives them."""

    children_left: Array
    children_right: Array
    feature: Array
    threshold: Array
    value: Array
    n_features: int
    n_leaves: int
    max_depth: int

    def values_at(self, design: Array) -> Array:
        """For one small tree. `Trees` is quicker for many."""
        return np.asarray(self.value[_leaves(design, self.children_right, self.feature, self.threshold), 0, 0])


@dataclass(frozen=True)
class Bins:
    """`edges` has a row for each column. A value's bin is the number of edges below it."""

    edges: Array

    @staticmethod
    def of(design: Array) -> Bins:
        """At quantiles, or between the values of a column that has few."""
        edges = np.full((len(design), _BINS - 1), np.inf, np.float32)
        for row, column in zip(edges, np.sort(design, axis=1), strict=True):
            distinct = np.unique(column)
            cuts = np.unique(column[np.arange(1, _BINS) * len(column) // _BINS]) if len(distinct) > _BINS else distinct
            below = np.searchsorted(distinct, cuts[cuts < distinct[-1]])
            row[: len(below)] = distinct[below] + (distinct[below + 1] - distinct[below]) / 2
        return Bins(edges)

    def codes(self, design: Array) -> Array:
        pairs = zip(self.edges, design.astype(np.float32), strict=True)
        return np.array([np.searchsorted(edges, column) for edges, column in pairs], np.uint8)

    def grow(
        self,
        codes: Array,
        weights: Array,
        targets: Array,
        seed: int,
        *,
        curvatures: Array | None = None,
        leaf: int = 1,
        leaf_weight: float = 0,
        depth: int = 60,
        at_random: bool = False,
    ) -> Tree:
        """Each split is the one that most lowers the squared error, among the square root of the columns.

        Samples of weight 0 are left out. A leaf holds its mean target, or with `curvatures` Newton's step. With
        `at_random`, only one random threshold of each column is tried, as in extra trees.
        """
        rows = np.flatnonzero(weights).astype(np.int32)
        nodes, values = np.full((4, 2 * len(rows) + 1), -1, np.int64), np.zeros(2 * len(rows) + 1)
        sums = np.column_stack([weights, weights * targets, weights if curvatures is None else weights * curvatures])
        tried = max(1, int(len(codes) ** 0.5))
        count, deepest = _grow(
            codes, sums.astype(float), rows, (tried, leaf, depth), float(leaf_weight), at_random, seed, nodes, values
        )
        left, right, column, code = nodes[:, :count].copy()
        thresholds = self.edges[column, code].astype(float)
        return Tree(
            left, right, column, thresholds, values[:count, None, None].copy(), len(codes), (count + 1) // 2, deepest
        )


@kernel
def _grow(
    codes: Array,
    sums: Array,
    rows: Array,
    limits: tuple[int, int, int],
    leaf_weight: float,
    at_random: bool,
    seed: int,
    nodes: Array,
    values: Array,
) -> tuple[int, int]:
    np.random.seed(seed)  # noqa: NPY002  Numba keeps a generator for each thread.
    tried, leaf, most_depth = limits
    columns, histogram = np.arange(len(codes)), np.zeros((_BINS, 3))
    pending, count, deepest = [(0, len(rows), 0, -1)], 0, 0
    while pending:
        start, stop, depth, parent = pending.pop()
        node, count, deepest = count, count + 1, max(deepest, depth)
        if parent >= 0:
            nodes[1, parent] = node
        weight = total = curvature = 0.0
        for row in rows[start:stop]:
            weight, total, curvature = weight + sums[row, 0], total + sums[row, 1], curvature + sums[row, 2]
        values[node] = total / curvature if curvature > 1e-12 else 0.0
        if depth == most_depth or stop - start < 2 * leaf or total in (0.0, weight):
            continue
        best, varying = 1e-12 + total * total / weight, 0
        for position in range(len(columns)):
            if position >= tried and varying:
                break
            other = np.random.randint(position, len(columns))  # noqa: NPY002
            columns[position], columns[other] = columns[other], columns[position]
            low, high = _count(codes[columns[position]], sums, rows[start:stop], histogram)
            varying += high > low
            first, last = low, high - 1
            if at_random and high > low:
                first = last = np.random.randint(low, high)  # noqa: NPY002
            gain, code = _best_cut(histogram, low, first, last, (stop - start, weight, total), leaf, leaf_weight)
            histogram[low : high + 1] = 0
            if gain > best:
                best, nodes[2, node], nodes[3, node] = gain, columns[position], code
        if nodes[2, node] >= 0:
            middle = start + _part(rows[start:stop], codes[nodes[2, node]], nodes[3, node])
            nodes[0, node] = node + 1
            pending.append((middle, stop, depth + 1, node))
            pending.append((start, middle, depth + 1, -1))
    return count, deepest


@kernel
def _count(column: Array, sums: Array, rows: Array, histogram: Array) -> tuple[int, int]:
    """Adds each bin's samples, weight and weighted target. Returns the first and the last bin that has any."""
    low, high = _BINS, 0
    for row in rows:
        code = int(column[row])
        histogram[code, 0] += 1
        histogram[code, 1] += sums[row, 0]
        histogram[code, 2] += sums[row, 1]
        low, high = min(low, code), max(high, code)
    return low, high


@kernel
def _best_cut(
    histogram: Array, low: int, first: int, last: int, whole: tuple[int, float, float], leaf: int, leaf_weight: float
) -> tuple[float, int]:
    """Of the cuts after the bins `first` to `last`. Among empty bins, it lies in the middle."""
    count = weight = total = best = 0.0
    start = end = -1
    for code in range(low, last + 1):
        if histogram[code, 0] == 0 and code != first:
            end += end == code - 1
            continue
        count, weight, total = count + histogram[code, 0], weight + histogram[code, 1], total + histogram[code, 2]
        if code >= first and min(count, whole[0] - count) >= leaf and min(weight, whole[1] - weight) >= leaf_weight:
            gain = total * total / weight + (whole[2] - total) ** 2 / (whole[1] - weight)
            if gain > best:
                best, start, end = gain, code, code
    return best, (start + end) // 2


@kernel
def _part(rows: Array, column: Array, code: int) -> int:
    """Puts the rows whose bin is at most `code` first, and returns their number."""
    kept = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position], rows[kept] = rows[kept], row
        kept += column[row] <= code
    return kept


@kernel
def _leaves(design: Array, right: Array, column: Array, threshold: Array) -> Array:
    found = np.zeros(design.shape[1], np.int64)
    for sample in range(len(found)):
        node = 0
        while column[node] >= 0:
            node = right[node] if design[column[node], sample] > threshold[node] else node + 1
        found[sample] = node
    return found
