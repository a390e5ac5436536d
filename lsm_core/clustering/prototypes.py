"""Extends a grouping of sampled points to any other points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.clustering.graph import distinct_rows
from lsm_core.clustering.neighbours import NeighbourIndex, split_parts
from lsm_core.runtime.arrays import Array, group_means


@dataclass(frozen=True)
class Prototypes:
    """A point takes the group of its nearest prototype."""

    index: NeighbourIndex
    groups: Array

    @staticmethod
    def of(points: Array, labels: Array, about: int | None = None) -> Prototypes:
        """Stand `about` so many means in for the groups' members; with None, every member stands for itself."""
        rows, _ = distinct_rows(points)
        points, labels = points[rows], labels[rows]
        if about is None or len(points) <= about:
            return Prototypes(NeighbourIndex.of(points), labels)
        parts = split_parts(points, labels, -(-len(points) // max(about - (labels.max() + 1) // 2, 1)))
        means = group_means(points.T, parts, parts.max() + 1).T.astype(points.dtype)
        return Prototypes(NeighbourIndex.of(means), labels[np.unique(parts, return_index=True)[1]])

    def label(self, coordinates: Array) -> Array:
        """`coordinates` is of shape (dimensions, points)."""
        return np.asarray(self.groups[self.index.nearest(coordinates)[0][:, 0]])
