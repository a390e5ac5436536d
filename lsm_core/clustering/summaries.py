"""TwoStep's cluster features and its log-likelihood distance.

A summary is one row: the count, the sums and the sums of squares of the continuous variables, and the count of each
level of each categorical variable. Summaries merge by addition.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel


class Layout(NamedTuple):
    """`n_log_n[n]` is n ln n, for every count that can occur."""

    continuous: int
    categorical: int
    n_log_n: Array


@dataclass(frozen=True)
class Summariser:
    """Standardises records and turns each into a summary of one. Constant variables are dropped."""

    varying: Array
    means: Array
    deviations: Array
    levels: list[Array]
    layout: Layout

    @staticmethod
    def fit(continuous: Array, categorical: Array) -> Summariser:
        """Both are of shape (records, variables)."""
        varying = np.ptp(continuous, axis=0) > 0
        kept = continuous[:, varying].astype(float)
        counts = np.arange(2 * len(continuous) + 2.0)
        layout = Layout(kept.shape[1], categorical.shape[1], counts * np.log(np.maximum(counts, 1)))
        deviations = kept.std(axis=0, ddof=1) if kept.size else np.empty(0)
        return Summariser(
            varying, kept.mean(axis=0), deviations, [np.unique(column) for column in categorical.T], layout
        )

    @property
    def parameters(self) -> int:
        """How many numbers describe one cluster."""
        return 2 * self.layout.continuous + sum(len(levels) - 1 for levels in self.levels)

    def summarise(self, continuous: Array, categorical: Array) -> Array:
        standard = (continuous[:, self.varying] - self.means) / self.deviations
        levels = [column[:, None] == known for column, known in zip(categorical.T, self.levels, strict=True)]
        return np.ascontiguousarray(np.hstack([np.ones((len(standard), 1)), standard, standard**2, *levels]))


@kernel
def merged_cost(first: Array, one: int, second: Array, other: int, layout: Layout) -> float:
    """Minus the log-likelihood, xi, of the summaries `first[one]` and `second[other]` merged."""
    count = first[one, 0] + second[other, 0]
    share = 1 / count
    logarithm, product = 0.0, 1.0
    for column in range(1, 1 + layout.continuous):
        mean = (first[one, column] + second[other, column]) * share
        square = (first[one, column + layout.continuous] + second[other, column + layout.continuous]) * share
        product *= 1 + max(square - mean * mean, 0.0)
        if product > 1e200:
            logarithm, product = logarithm + np.log(product), 1.0
    cost = 0.5 * count * (logarithm + np.log(product)) + layout.categorical * layout.n_log_n[int(count)]
    for column in range(1 + 2 * layout.continuous, first.shape[1]):
        cost -= layout.n_log_n[int(first[one, column] + second[other, column])]
    return float(cost)


@kernel
def own_cost(summaries: Array, row: int, layout: Layout) -> float:
    # Doubling every count and sum doubles the cost.
    return merged_cost(summaries, row, summaries, row, layout) / 2


@kernel
def distances(first: Array, second: Array, layout: Layout) -> Array:
    """The log-likelihood distance from each summary of `first` to each of `second`."""
    costs = np.empty(len(second))
    for other in range(len(second)):
        costs[other] = own_cost(second, other, layout)
    found = np.empty((len(first), len(second)))
    for one in range(len(first)):
        cost = own_cost(first, one, layout)
        for other in range(len(second)):
            found[one, other] = max(merged_cost(first, one, second, other, layout) - cost - costs[other], 0.0)
    return found
