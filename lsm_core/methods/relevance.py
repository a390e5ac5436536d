"""Stretches each attribute by how much it says about landslides, so that groups are cut where it matters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lsm_core.clustering.quadratic import Attributes
from lsm_core.factors.classes import Classes, classes_of
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.coding import Coding, direction_parts, numeric_factors
from lsm_core.methods.ratings import class_totals, smoothed_ratings
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.samples import Samples

# No attribute shrinks below this share of the strongest, so one that matters only with others still counts.
_FLOOR = 0.1
_WEAK, _WEAK_IN_ALL = 0.25, 0.5
_RANK_DEVIATION = np.sqrt(1 / 12)
_RANK_EDGES = np.arange(1, 8, dtype=np.float32) / 8


def relevance(landslides: Array, background: Array) -> float:
    """About how widely log landslide density varies between classes: the G statistic beyond chance, per landslide."""
    total = landslides.sum()
    expected = total * np.maximum(background, 0.5) / background.sum()
    seen = landslides > 0
    statistic = 2 * (landslides[seen] * np.log(landslides[seen] / expected[seen])).sum()
    return float(np.sqrt(max(statistic - (np.count_nonzero(background) - 1), 0) / total))


@dataclass(frozen=True)
class RelevantCoding:
    """`stretch` has one number for each row of the centres, the radii and the extras, in that order."""

    coding: Coding
    stretch: Array
    by_factor: dict[str, float]

    def stretched(self, attributes: Attributes) -> Attributes:
        ends = np.cumsum([len(attributes.centres), len(attributes.radii)])
        centres, radii, extra = np.split(self.stretch.astype(np.float32)[:, None], ends)
        return Attributes(
            attributes.centres * centres, attributes.radii * radii, attributes.intervals, attributes.extra * extra
        )


def relevant_coding(ranks: Coding, samples: Samples) -> RelevantCoding:
    """Keeps the ranked numbers of `ranks`. A category becomes one coordinate, the logarithm of its rating."""
    landslides, background = samples.landslides, samples.background
    eighths = Classes(_RANK_EDGES, np.arange(8), ("",) * 8)
    row_factors = [*ranks.numeric, *(ranks.numeric[position] for position in ranks.radii)]
    found, deviations = [], []
    for column in (*ranks.centres, *ranks.radii.values()):
        totals = [
            np.bincount(eighths.classify(column(cells.table)), cells.weights, 8) for cells in (landslides, background)
        ]
        found.append(relevance(*totals))
        # Both bounds count in the distance, which doubles a number's square.
        deviations.append(_RANK_DEVIATION * np.sqrt(2))
    extras: list[Callable[[Table], list[Array]]] = []
    for factor in samples.factors:
        if factor not in numeric_factors(background.table):
            classes = classes_of(factor, np.empty(0))
            counts, areas = class_totals(classes, landslides, factor), class_totals(classes, background, factor)
            extras.append(_directions(factor) if factor.kind == "circular" else _rating(factor, classes, counts, areas))
            rows = 2 if factor.kind == "circular" else 1
            found, deviations, row_factors = (
                found + [relevance(counts, areas)] * rows,
                deviations + [1] * rows,
                row_factors + [factor] * rows,
            )
    strengths = np.array(found) / (max(found) or 1)
    # Dozens of weak attributes would together drown the strong ones, so they share the weight of a few.
    is_weak = strengths < _WEAK
    strengths = np.maximum(strengths, _FLOOR)
    strengths[is_weak] *= min(1, _WEAK_IN_ALL / max(float(np.linalg.norm(strengths[is_weak])), 1e-9))
    by_factor = {
        factor.name: max(float(strength) for strength, own in zip(strengths, row_factors, strict=True) if own == factor)
        for factor in samples.factors
    }
    return RelevantCoding(replace(ranks, extras=tuple(extras)), strengths / np.array(deviations), by_factor)


def _directions(factor: Factor) -> Callable[[Table], list[Array]]:
    return lambda table: direction_parts(table.value(factor))


def _rating(factor: Factor, classes: Classes, landslides: Array, areas: Array) -> Callable[[Table], list[Array]]:
    shares = areas / areas.sum()
    logarithms = np.log(smoothed_ratings(landslides, shares))
    standard = logarithms / (np.sqrt(shares @ (logarithms - shares @ logarithms) ** 2) + 0.01)

    def coordinate(table: Table) -> list[Array]:
        values = np.zeros(len(table), np.float32)
        classes.add_scores(table.value(factor), standard, values)
        return [values]

    return coordinate
