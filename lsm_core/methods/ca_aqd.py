"""CA-AQD (Mao et al. 2021): Chameleon on intervals, with a learned quadratic distance."""

from __future__ import annotations

from lsm_core.clustering.quadratic import Attributes, adaptive_groups
from lsm_core.methods.chameleon import ChameleonMethod
from lsm_core.runtime.arrays import Array

# The matrix has few numbers to learn, so its rounds run on part of the sample, with groups of the same size.
_LEARNING_CELLS = 4000


class CaAqdMethod(ChameleonMethod):
    name = "ca-aqd"
    title = "CA-AQD"
    summary = "Chameleon with a learned distance, which also uses both bounds of interval factors (Mao et al. 2021)."
    uses_intervals = True

    def learn_matrix(self, attributes: Attributes) -> Array | None:
        if not len(attributes.centres):
            return None
        count = max(2, round(self.count * min(1, _LEARNING_CELLS / len(self.members))))
        return adaptive_groups(attributes.rows(slice(_LEARNING_CELLS)), self.grouper(count))[1]
