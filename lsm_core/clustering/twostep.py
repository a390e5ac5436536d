"""TwoStep cluster analysis (Chiu et al. 2001): pre-clustering, agglomeration and an automatic cluster count."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lsm_core.clustering.preclustering import MOST_SUBCLUSTERS, precluster
from lsm_core.clustering.summaries import Layout, Summariser, distances, own_cost
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.threads import chunks, map_in_order

Criterion = Literal["bic", "aic"]
_SMALL_GAIN = 0.04
_CLEAR_LEAD = 1.15


@dataclass(frozen=True)
class TwoStepFit:
    """`criterion[j - 1]` is the BIC or AIC of j clusters, and `gaps[j - 1]` the distance of the merge that leaves j."""

    summariser: Summariser
    clusters: Array
    criterion: Array
    gaps: Array

    def assign(self, continuous: Array, categorical: Array) -> Array:
        def nearest(rows: slice) -> Array:
            records = self.summariser.summarise(continuous[rows], categorical[rows])
            return np.asarray(distances(records, self.clusters, self.summariser.layout).argmin(axis=1))

        return np.concatenate([np.empty(0, int), *map_in_order(nearest, chunks(len(continuous), 8192))])


def fit_twostep(
    continuous: Array,
    categorical: Array,
    random: np.random.Generator,
    count: int | None = None,
    most: int = 15,
    criterion: Criterion = "bic",
    sample_size: int = 50_000,
    skip_tree: bool = False,
) -> TwoStepFit:
    """`continuous` and `categorical` are of shape (records, variables). With no `count`, one up to `most` is chosen."""
    uses_tree = len(continuous) > MOST_SUBCLUSTERS and not skip_tree
    rows = random.permutation(len(continuous))[:sample_size] if uses_tree else np.arange(len(continuous))
    summariser = Summariser.fit(continuous[rows], categorical[rows])
    layout, records = summariser.layout, summariser.summarise(continuous[rows], categorical[rows])
    levels, gaps = _agglomerate(
        precluster(records, layout) if uses_tree else records, layout, max(most, count or 0) + 1
    )
    penalty = summariser.parameters * (np.log(len(rows)) if criterion == "bic" else 2)
    values = np.array(
        [2 * sum(own_cost(level, row, layout) for row in range(len(level))) + penalty * len(level) for level in levels]
    )
    chosen = min(count or choose_count(values, gaps, most), len(levels))
    return TwoStepFit(summariser, levels[chosen - 1], values, gaps)


def _agglomerate(summaries: Array, layout: Layout, kept: int) -> tuple[list[Array], Array]:
    """The clusters when 1 to `kept` are left, and the distances of the merges that led there."""
    summaries, count = summaries.copy(), len(summaries)
    apart = distances(summaries, summaries, layout)
    apart[np.tril_indices(count)] = np.inf
    alive = np.ones(count, bool)
    levels, gaps = [], []
    for left in range(count, 0, -1):
        if left <= kept:
            levels.append(summaries[alive])
        if left > 1:
            first, second = divmod(int(apart.argmin()), count)
            gaps.append(apart[first, second])
            summaries[first] += summaries[second]
            alive[second] = False
            to_merged = np.where(alive, distances(summaries[first : first + 1], summaries, layout)[0], np.inf)
            apart[first, first + 1 :], apart[:first, first] = to_merged[first + 1 :], to_merged[:first]
            apart[second] = apart[:, second] = np.inf
    return levels[::-1], np.array(gaps[::-1][:kept])


def choose_count(criterion: Array, gaps: Array, most: int) -> int:
    """SPSS's two stages: a ceiling from the criterion's gains, then the clearest jump in merge distance below it."""
    gains = -np.diff(criterion)
    if not len(gains) or gains[0] <= 0:
        return 1
    small = np.flatnonzero(gains / gains[0] < _SMALL_GAIN)
    ceiling = min(int(small[0]) + 1 if len(small) else most, most, len(criterion))
    jumps = {
        count: gaps[count - 2] / gaps[count - 1]
        for count in range(2, min(ceiling, len(gaps)) + 1)
        if gaps[count - 1] > 1e-9
    }
    ranked = sorted(jumps, key=lambda count: -jumps[count])
    if len(ranked) < 2:
        return ranked[0] if ranked else ceiling
    return ranked[0] if jumps[ranked[0]] > _CLEAR_LEAD * jumps[ranked[1]] else max(ranked[:2])
