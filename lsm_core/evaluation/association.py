"""How much the factors repeat each other."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from lsm_core.factors.classes import classes_of
from lsm_core.factors.table import Table
from lsm_core.methods.coding import numeric_factors
from lsm_core.runtime.arrays import Array

_MOST_INFLATION = 1000
_NEAR_DUPLICATE = 0.8


def cramers_v(first: Array, second: Array) -> float:
    counts = np.bincount(first * (second.max() + 1) + second, minlength=(first.max() + 1) * (second.max() + 1)).reshape(
        first.max() + 1, -1
    )
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(np.sqrt(((counts - expected) ** 2 / expected).sum() / counts.sum() / max(min(counts.shape) - 1, 1)))


def _rank_correlations(table: Table) -> Array:
    from scipy.stats import rankdata

    ranks = np.array([rankdata(table.value(factor)) for factor in numeric_factors(table)]).reshape(-1, len(table))
    standard = (ranks - ranks.mean(axis=1, keepdims=True)) / (ranks.std(axis=1, keepdims=True) + 1e-12)
    return np.asarray(standard @ standard.T / len(table))


def associations(table: Table) -> Array:
    """Spearman's correlation of two numbers; Cramér's V of their classes if either is a category or direction."""
    numeric = [table.factors.index(factor) for factor in numeric_factors(table)]
    matrix = np.eye(len(table.factors))
    matrix[np.ix_(numeric, numeric)] = _rank_correlations(table)
    classes = [classes_of(factor, table.value(factor)).classify(table.value(factor)) for factor in table.factors]
    for one, other in combinations(range(len(classes)), 2):
        if one not in numeric or other not in numeric:
            matrix[one, other] = matrix[other, one] = cramers_v(classes[one], classes[other])
    return matrix


def variance_inflation(table: Table) -> dict[str, float]:
    """Of the numeric factors' ranks: 1 / (1 - R²) when each is predicted from the others."""
    correlations = _rank_correlations(table)
    inverse = np.linalg.inv(correlations + 1e-9 * np.eye(len(correlations)))
    return {
        factor.name: min(float(value), _MOST_INFLATION)
        for factor, value in zip(numeric_factors(table), np.diag(inverse), strict=True)
    }


def redundant(table: Table, merit: dict[str, float], most: float = 10) -> list[str]:
    """Factors to drop, one at a time, until no inflation passes `most`. Of those that do, the least useful goes."""
    names, dropped = [factor.name for factor in numeric_factors(table)], []
    while len(names) > 1 and (
        inflated := [name for name, value in variance_inflation(table.only(names)).items() if value > most]
    ):
        dropped.append(min(inflated, key=merit.__getitem__))
        names.remove(dropped[-1])
    return dropped


def near_duplicates(table: Table, matrix: Array) -> list[tuple[str, str]]:
    """Pairs that are nearly the same map. Variance inflation covers pairs of measurements, so those are not listed."""
    pairs = [
        (table.factors[one], table.factors[other]) for one, other in np.argwhere(np.triu(matrix, 1) > _NEAR_DUPLICATE)
    ]
    numeric = numeric_factors(table)
    return [(one.name, other.name) for one, other in pairs if one not in numeric or other not in numeric]
