"""Chameleon (Mao et al. 2021): groups of similar cells from a neighbour graph, each rated by its landslides."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from lsm_core.clustering.chameleon import Grouper, Merging
from lsm_core.clustering.prototypes import Prototypes
from lsm_core.methods.groups import GroupMethod, GroupOptions
from lsm_core.runtime.arrays import Array
from lsm_core.schema import AnyCase

_PROTOTYPES_PER_GROUP = 4
_LEAST_PROTOTYPES = 2000
_COUNT_TOLERANCE = 0.1


class ChameleonOptions(GroupOptions):
    neighbours: int = Field(default=15, ge=2, le=100, title="Neighbours")
    """How many of its nearest cells each cell is joined to in the graph."""

    merging: Annotated[Merging, AnyCase] = Field(default="modularity", title="Merging")
    """Mao et al.'s merging by structural equivalence and modularity, or Karypis et al.'s two phases."""


class ChameleonMethod(GroupMethod[ChameleonOptions]):
    name = "chameleon"
    title = "Chameleon"
    summary = "Groups similar cells on a neighbour graph, and rates each group by its landslides (Mao et al. 2021)."
    options_type = ChameleonOptions

    def grouper(self, count: int) -> Grouper:
        return Grouper(count, self.options.neighbours, self.options.merging, _COUNT_TOLERANCE)

    def cluster(self, points: Array) -> tuple[Array, Prototypes]:
        labels = self.grouper(self.count)(points)
        return labels, Prototypes.of(points, labels, max(_LEAST_PROTOTYPES, _PROTOTYPES_PER_GROUP * self.count))
