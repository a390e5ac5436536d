"""Where landslides were looked for, and how hard: a search effort from 0 to 1 for each cell.

A background that includes ground where nobody looked teaches a model where people looked, and cross-validation rewards
it for that. So the background is drawn in proportion to the effort, for learning and for judging alike.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lsm_core.factors.grid import Grid, Window, shape_of
from lsm_core.factors.layers import Layer
from lsm_core.factors.stack import Stack
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.access import Falloff, Ruler, bands_of, falls_clearly, measure_falloff
from lsm_core.sampling.expected import Census
from lsm_core.sampling.gaps import dispersion_of, find_gaps, gap_step, squares_of

# Ground with less effort than this is shown as not searched.
LEAST_EFFORT = 0.1


@dataclass(frozen=True)
class Access:
    """The distance to something that people report from, such as roads. `name` is the factor that gave it."""

    name: str
    layer: Layer
    ruler: Ruler
    is_classed: bool = False
    falloff: Falloff | None = None

    @property
    def is_corrected(self) -> bool:
        return bool(self.falloff and self.falloff.is_clear)

    def metres(self, cells: Array) -> Array:
        return self.ruler(self.layer.take(cells))


@dataclass(frozen=True)
class SearchEffort:
    """`surveyed` masks the ground that the user says was searched. `gaps` marks squares inferred not to have been."""

    grid: Grid
    surveyed: tuple[Layer, ...] = ()
    gaps: Array | None = None
    access: tuple[Access, ...] = ()

    @property
    def is_inferred(self) -> bool:
        return self.gaps is not None or any(access.is_corrected for access in self.access)

    @property
    def is_even(self) -> bool:
        return not (self.surveyed or self.is_inferred)

    def in_gap(self, cells: Array) -> Array:
        return np.zeros(len(cells), bool) if self.gaps is None else np.asarray(self.gaps[squares_of(cells, self.grid)])

    def at(self, cells: Array) -> Array:
        return self._effort(self.in_gap(cells), lambda layer: layer.take(cells))

    def _effort(self, in_gap: Array, read: Callable[[Layer], Array]) -> Array:
        effort = (~in_gap).astype(float)
        for mask in self.surveyed:
            effort *= ~np.isnan(read(mask))
        for access in self.access:
            if access.falloff and access.is_corrected:
                effort *= access.falloff.effort_at(access.ruler(read(access.layer)))
        return np.asarray(effort)

    def draws(self, cells: Array) -> Array:
        """Whether each cell may be background. Its luck depends only on its number, so all scenarios agree."""
        mixed = (cells.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        return np.asarray((mixed >> np.uint64(11)) / 2**53 < self.at(cells))

    def is_unsearched(self, window: Window) -> Array:
        rows, columns = (np.arange(span.start, span.stop) // gap_step(self.grid) for span in window)
        in_gap = np.zeros(shape_of(window), bool) if self.gaps is None else self.gaps[np.ix_(rows, columns)]
        return self._effort(in_gap, lambda layer: layer.read(window)) < LEAST_EFFORT


@dataclass(frozen=True)
class Explanation:
    """One factor. `is_distance` is true for metres to something natural, such as faults or streams."""

    stack: Stack
    is_distance: bool


def expected_by_slope(census: Census, slope: Stack | None) -> Array:
    even = np.ones(len(census.cells) - len(census.weights))
    return census.steady_rates(slope, even, rising=True) if slope else even


def infer_effort(
    stated: SearchEffort,
    census: Census,
    landslide_cells: Array,
    slope: Stack | None,
    others: Iterator[list[Explanation]],
) -> tuple[SearchEffort, int]:
    """Adds the gaps and the fall of reports away from each access to what the user has `stated`.

    Slope cannot stand for a place, so it alone raises the suspicion. While that lasts, each set of `others` in turn is
    asked whether what it shows inside the searched ground explains the emptiness, as a fault or a strong rock would.
    Also returns how many sets were asked.
    """
    inference = _Inference(census, landslide_cells, expected_by_slope(census, slope))
    effort = suspected = inference.with_falloffs(inference.with_gaps(stated))
    asked = 0
    if slope:
        inference.stacks.append(slope)
        inference.placeless.append(slope)
    while effort.is_inferred and (explanations := next(others, None)) is not None:
        for explanation in explanations:
            inference.add(explanation, suspected)
        # Each starts from the first suspicion. Gaps that fed on gaps would eat all but the densest clusters.
        effort, asked = inference.with_falloffs(inference.with_gaps(inference.with_falloffs(suspected))), asked + 1
    # With nothing that describes the terrain, an empty plain cannot be told from hills that nobody searched.
    if not (slope or any(map(census.is_local, inference.placeless))):
        effort = replace(effort, gaps=None)
    return effort, asked


@dataclass
class _Inference:
    """`base` is the rate that slope gives each cell of the area. The factors in `stacks` may adjust it.

    Gaps heed only those in `placeless`. A measurement that trends across the area would explain any gap away.
    """

    census: Census
    landslide_cells: Array
    base: Array
    stacks: list[Stack] = field(default_factory=list)
    placeless: list[Stack] = field(default_factory=list)

    @property
    def area(self) -> Array:
        return self.census.parts(self.census.cells)[1]

    def _classes(self, stacks: list[Stack], searched: Array) -> list[Array]:
        return [labels for stack in stacks for labels in self.census.classes(stack, searched)]

    def add(self, explanation: Explanation, effort: SearchEffort) -> None:
        """If landslides thin out away from a fault within the searched ground, they go on thinning out beyond it."""
        census, stack = self.census, explanation.stack
        self.stacks.append(stack)
        if stack.factors[0].kind == "categorical" or census.is_local(stack):
            self.placeless.append(stack)
        metres = stack.layers[0].take(census.cells)
        if explanation.is_distance and falls_clearly(census, metres, self.base * effort.at(self.area)):
            exposure = self.base * replace(effort, gaps=None).at(self.area)
            self.base = self.base * census.steady_rates(stack, exposure, rising=False)

    def with_gaps(self, effort: SearchEffort) -> SearchEffort:
        if effort.surveyed:
            return effort
        known, census = effort.at(self.area), self.census
        rates = self.base * census.product(census.ratings(self._classes(self.placeless, known > 0), self.base * known))
        rates *= census.weights.sum() / (rates @ known)
        # Clustering can be measured only once the gaps are roughly known.
        dispersion = 1 if effort.gaps is None else dispersion_of(census, rates * known)
        gaps = find_gaps(census, rates * replace(effort, gaps=None).at(self.area), self.landslide_cells, dispersion)
        return replace(effort, gaps=gaps if gaps.any() else None)

    def with_falloffs(self, effort: SearchEffort) -> SearchEffort:
        census = self.census
        for position, access in enumerate(effort.access):
            before, after = effort.access[:position], effort.access[position + 1 :]
            metres, known = access.metres(census.cells), replace(effort, access=before + after).at(self.area)
            bands = bands_of(census, metres, known > 0)
            ratings = census.ratings([bands, *self._classes(self.stacks, known > 0)], self.base * known)
            rates = self.base * known * census.product(ratings[1:])
            falloff = measure_falloff(census, metres, bands, rates * census.weights.sum() / rates.sum())
            effort = replace(effort, access=(*before, replace(access, falloff=falloff), *after))
        return effort
