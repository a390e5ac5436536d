"""Compares scenarios on the cells that they share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lsm_core.evaluation.held_out import HeldOut, Scored, margin_of
from lsm_core.runtime.arrays import Array

# With few landslides, two models differ by the luck of their training too, and pairing cancels none of that.
_FEW_LANDSLIDES = 25


def _keys(part: Scored, by_landslide: bool) -> Array:
    return part.ids + (part.landslide_ids.astype(np.int64) << 36 if by_landslide else 0)


def on_shared_cells(results: Sequence[HeldOut]) -> list[HeldOut]:
    """Each result, cut down to the landslides and the background that all of them were tested on."""

    def shared(parts: list[Scored], by_landslide: bool = False) -> list[Scored]:
        keys = [_keys(part, by_landslide) for part in parts]
        if all(np.array_equal(keys[0], other) for other in keys):
            return parts
        common = reduce(np.intersect1d, keys)
        return [part.rows(np.isin(own, common)) for part, own in zip(parts, keys, strict=True)]

    landslides = shared([result.landslides for result in results], by_landslide=True)
    background, stable = (
        shared([result.background for result in results]),
        shared([result.stable for result in results]),
    )
    return [
        result
        if len(parts[0]) == len(result.landslides) and len(parts[1]) == len(result.background)
        else HeldOut(*parts).with_both_classes()
        for result, *parts in zip(results, landslides, background, stable, strict=True)
    ]


@dataclass(frozen=True)
class Difference:
    """One AUC minus another, with half its 95% interval."""

    value: float
    margin: float

    @property
    def verdict(self) -> str:
        if abs(self.value) <= self.margin:
            return "cannot be told apart"
        return "better" if self.value > 0 else "worse"


def paired_difference(result: HeldOut, reference: HeldOut) -> Difference:
    """Both are resampled by the same blocks, so what they have in common cancels."""
    first, second = on_shared_cells([result, reference])
    (effects, sizes), (reference_effects, _) = first.block_effects, second.block_effects
    widening = float(np.sqrt(1 + _FEW_LANDSLIDES / first.landslides.weights.sum()))
    return Difference(first.roc.auc - second.roc.auc, widening * margin_of(effects - reference_effects, sizes))
