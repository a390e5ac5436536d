"""Scores cells with scikit-learn's fitted trees, in a compiled kernel."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

_TILE = 256


@dataclass(frozen=True)
class Trees:
    """The sum of some trees. A node's two `children` begin at `2 * node`; a leaf's are itself."""

    roots: Array
    columns: Array
    thresholds: Array
    children: Array
    values: Array

    @staticmethod
    def of(fitted: Iterable[Any], times: float) -> Trees:
        """A leaf's value is its last: the share of landslides in a classifier, and the one number in a regressor."""
        trees = [estimator.tree_ for estimator in fitted]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        children = [
            root
            + np.where(
                tree.children_left < 0, np.arange(tree.node_count), [tree.children_left, tree.children_right]
            ).T.ravel()
            for root, tree in zip(roots, trees, strict=True)
        ]
        exact = np.concatenate([tree.threshold for tree in trees])
        # The largest float32 that is not above the threshold parts float32 values just as the threshold does.
        thresholds = exact.astype(np.float32)
        thresholds = np.where(thresholds > exact, np.nextafter(thresholds, np.float32(-np.inf)), thresholds)
        return Trees(
            roots.astype(np.uint32),
            (np.concatenate([tree.feature for tree in trees]).clip(0) * _TILE).astype(np.uint32),
            thresholds,
            np.concatenate(children).astype(np.uint32),
            np.concatenate([tree.value[:, 0, -1] for tree in trees]) * times,
        )

    def __call__(self, design: Array) -> Array:
        totals = np.zeros(design.shape[1])
        _add_trees(
            np.ascontiguousarray(design, np.float32),
            self.roots,
            self.columns,
            self.thresholds,
            self.children,
            self.values,
            totals,
        )
        return totals


@kernel
def _add_trees(
    design: Array, roots: Array, columns: Array, thresholds: Array, children: Array, values: Array, totals: Array
) -> None:
    # A tile of cells goes down each tree together, a level at a time, so there is no branch to guess.
    tile = np.empty(len(design) * _TILE, np.float32)
    nodes, cells = np.empty(_TILE, np.uint32), np.empty(_TILE, np.uint32)
    reached = np.empty(_TILE, np.uint32)
    for start in range(0, len(totals), _TILE):
        count = min(_TILE, len(totals) - start)
        for column in range(len(design)):
            for cell in range(count):
                tile[column * _TILE + cell] = design[column, start + cell]
        for root in roots:
            for cell in range(count):
                nodes[cell], cells[cell] = root, cell
            active = count
            while active:
                kept = np.uint32(0)
                for place in range(active):
                    node, cell = nodes[place], cells[place]
                    child = node
                    for _ in range(3):
                        node = child
                        child = children[
                            np.uint32(2 * node + (tile[np.uint32(columns[node] + cell)] > thresholds[node]))
                        ]
                    nodes[kept], cells[kept], reached[cell] = child, cell, child
                    kept = np.uint32(kept + (child != node))
                active = int(kept)
            for cell in range(count):
                totals[start + cell] += values[reached[cell]]
