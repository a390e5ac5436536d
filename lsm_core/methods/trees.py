"""Scores cells with scikit-learn's fitted trees, in a compiled kernel."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel
from lsm_core.runtime.progress import check_cancelled
from lsm_core.runtime.threads import chunks

_TILE = 4096


@dataclass(frozen=True)
class Trees:
    """The sum of some trees, with their nodes in one list. A leaf's `columns` entry is negative."""

    roots: Array
    columns: Array
    thresholds: Array
    children: Array
    values: Array
    depth: int

    @staticmethod
    def of(fitted: Iterable[Any], times: float) -> Trees:
        """A leaf's value is its last: the share of landslides in a classifier, and the one number in a regressor."""
        trees = [estimator.tree_ for estimator in fitted]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        children = [
            root + np.column_stack([tree.children_left, tree.children_right])
            for root, tree in zip(roots, trees, strict=True)
        ]
        exact = np.concatenate([tree.threshold for tree in trees])
        # The largest float32 that is not above the threshold parts float32 values just as the threshold does.
        thresholds = exact.astype(np.float32)
        return Trees(
            roots,
            np.concatenate([tree.feature for tree in trees]),
            np.where(thresholds > exact, np.nextafter(thresholds, np.float32(-np.inf)), thresholds),
            np.vstack(children),
            np.concatenate([tree.value[:, 0, -1] for tree in trees]) * times,
            max(tree.max_depth for tree in trees),
        )

    def __call__(self, design: Array) -> Array:
        totals, stack = np.zeros(design.shape[1]), np.empty((self.depth + 2, 4), np.int64)
        for cells in chunks(len(totals), _TILE):
            check_cancelled()
            tile = np.ascontiguousarray(design[:, cells], np.float32)
            _add_trees(
                tile, self.roots, self.columns, self.thresholds, self.children, self.values, stack, totals[cells]
            )
        return totals


@kernel
def _add_trees(
    tile: Array,
    roots: Array,
    columns: Array,
    thresholds: Array,
    children: Array,
    values: Array,
    stack: Array,
    totals: Array,
) -> None:
    # Each node sorts its cells into the two ends of a list, so there is no branch to guess for each cell.
    # Row 0 of `lists` is all cells in order. Rows 1 and 2 take turns.
    lists, one = np.empty((3, len(totals)), np.uint16), np.uint64(1)
    for cell in range(len(totals)):
        lists[0, cell] = cell
    for root in roots:
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = root, 0, 0, len(totals)
        height = 1
        while height:
            height -= 1
            node, row, start, stop = stack[height, 0], stack[height, 1], stack[height, 2], stack[height, 3]
            if columns[node] < 0:
                value = values[node]
                for place in range(np.uint64(start), np.uint64(stop)):
                    totals[lists[row, place]] += value
                continue
            column, threshold, other = columns[node], thresholds[node], row % 2 + 1
            left, right = np.uint64(start), np.uint64(stop - 1)
            for place in range(np.uint64(start), np.uint64(stop)):
                member = lists[row, place]
                lists[other, left] = lists[other, right] = member
                above = np.uint64(tile[column, member] > threshold)
                left, right = left + (one - above), right - above
            for side, low, high in ((0, start, np.int64(left)), (1, np.int64(left), stop)):
                stack[height, 0], stack[height, 1], stack[height, 2], stack[height, 3] = (
                    children[node, side],
                    other,
                    low,
                    high,
                )
                height += int(low < high)
