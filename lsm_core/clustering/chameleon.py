"""Chameleon, from points to groups."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lsm_core.clustering.graph import distinct_rows, neighbour_graph
from lsm_core.clustering.modularity import Merger
from lsm_core.clustering.two_phase import two_phase
from lsm_core.runtime.arrays import Array

Merging = Literal["modularity", "two-phase", "two-phase-1999"]


@dataclass
class Grouper:
    """Groups points. It remembers the last resolution that gave `count` groups, as the next call's first guess."""

    count: int | None = None
    neighbours: int | None = None
    merging: Merging = "modularity"
    tolerance: float = 0.0
    stop_early: bool = False
    resolution: float | None = None

    def __call__(self, points: Array) -> Array:
        # Identical points would fill each other's lists of neighbours, and form islands.
        rows, node_of = distinct_rows(points)
        if self.merging != "modularity":
            return np.asarray(
                two_phase(points[rows], self.count, self.neighbours, self.merging != "two-phase")[node_of]
            )
        merger = Merger.of(neighbour_graph(points[rows], self.neighbours or 15))
        if self.count is None or self.stop_early:
            return np.asarray(merger.labels(self.resolution or 1.0, self.stop_early)[node_of])
        labels, self.resolution = merger.labels_for(self.count, self.tolerance, self.resolution)
        return np.asarray(labels[node_of])
