"""Gathers a scenario's layers and samples, and fits it: for the map, and again for each fold."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.cross_validation import Split, cross_validate
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.evaluation.search import Searched, search_subsets
from lsm_core.factors.stack import Stack
from lsm_core.factors.standing_in import codes_agree, standing_in
from lsm_core.mapping.fitted import Fitted
from lsm_core.mapping.zones import EQUAL_AREAS, breaks_at, breaks_holding
from lsm_core.methods.base import Method, Model
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.sampling.samples import Drawn, Samples, constant_factors, draw_samples
from lsm_core.study.study import Scenario, Study

_REMEMBERED_SUBSETS = 64


@dataclass(frozen=True)
class Prepared:
    study: Study
    scenario: Scenario
    stack: Stack
    drawn: Drawn
    notices: list[str]
    _methods: dict[tuple[str, ...], Method[Any]] = field(default_factory=dict)

    @property
    def samples(self) -> Samples:
        return self.drawn.samples

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(factor.name for factor in self.stack.factors)

    @cached_property
    def split(self) -> Split:
        return Split.spatial(self.study.regions, self.samples)

    def method(self, names: Sequence[str]) -> Method[Any]:
        """The method, readied for some of the factors."""
        method = self._methods.get(tuple(names))
        if method is None:
            method = self.scenario.method(self.scenario.options, self.drawn.area.only(names), self.scenario.spec.seed)
            if len(self._methods) >= _REMEMBERED_SUBSETS:
                self._methods.clear()
            self._methods[tuple(names)] = method
        return method

    def search(self, samples: Samples, progress: Progress = SILENT) -> Searched:
        assert self.scenario.spec.search
        return search_subsets(self.method, samples, self.study.regions, self.scenario.spec.search, progress)

    def fit(self, samples: Samples) -> Fitted:
        """All that sees the landslides happens here: the search for factors, the model and its scale.

        Zones that hold shares of held-out landslides need the other folds, so `final` cuts those.
        """
        names = self._chosen(samples)
        return self._zoned(self.method(names).fit(samples.only(names)), samples)

    def validate(self, progress: Progress = SILENT) -> HeldOut:
        return cross_validate(self.fit, self.samples, self.split, progress)

    def final(self, breaks: Callable[[Fitted], Array], progress: Progress = SILENT) -> tuple[Fitted, tuple[str, ...]]:
        """The fit that draws the map, with the zone `breaks` found for it, and the factors that it uses."""
        names = self._chosen(self.samples, progress)
        fitted = self._zoned(self.method(names).fit_finally(self.samples.only(names)), self.samples)
        found = breaks(fitted)
        return Fitted(self.method(names).for_map(fitted.model, found), fitted.scale, found), names

    def zone_breaks(self, fitted: Fitted, held_out: HeldOut | None) -> Array:
        """By the scenario's rule. With too few landslides to hold any out, the default typed breaks stand in."""
        if self.scenario.zones != "landslides":
            return fitted.breaks
        spec, ground = self.scenario.spec, fitted.model.score(self.samples.ground.table)
        if held_out is None:
            return breaks_at(spec.zone_breaks, fitted.scale, ground)
        area = ground if self.drawn.area is self.samples.ground.table else fitted.model.score(self.drawn.area)
        unseen = held_out.landslides
        return breaks_holding(spec.zone_shares, unseen.susceptibility, unseen.weights, ground, area)

    def validate_for_zones(self, progress: Progress = SILENT) -> HeldOut | None:
        """For a run that reports no accuracy. None if its zones need no validation, or none can be made."""
        with contextlib.suppress(UnusableDataError):
            if self.scenario.zones == "landslides":
                return self.validate(progress)
        return None

    def _chosen(self, samples: Samples, progress: Progress = SILENT) -> tuple[str, ...]:
        return self.search(samples, progress).recommended if self.scenario.spec.search else self.names

    def _zoned(self, model: Model, samples: Samples) -> Fitted:
        fitted = Fitted.of(model, samples)
        cuts = {"quantile": EQUAL_AREAS, "breaks": self.scenario.spec.zone_breaks}.get(self.scenario.zones)
        if not cuts:
            return fitted
        return replace(fitted, breaks=breaks_at(cuts, fitted.scale, fitted.model.score(samples.ground.table)))

    def map_stack(self, names: Sequence[str]) -> Stack:
        """The layers to map, each under the name that the model knows it by."""
        library, swaps = self.study.library, self.scenario.spec.map_with
        fitted = self.stack if names == self.names else self.study.corrections.clipped(library.stack(names))
        if not swaps:
            return fitted
        stack = library.swapped(swaps).stack(names)
        # On the same ground, the cells themselves show whether two files use the same codes.
        same = [name for name in names if codes_agree(fitted, stack, name, self.drawn.area_cells)]
        return standing_in(stack, fitted.factors, library.cache, same).stack


def prepare(study: Study, scenario: Scenario, progress: Progress = SILENT) -> Prepared:
    library, corrections, seed = study.library, study.corrections, study.spec.validation.seed
    progress.part(0, 0, "Reading the landslides")
    landslides = study.landslides
    stack = library.stack(scenario.factors, progress.part(0.05, 0.8))
    progress.part(0.8, 0.9, "Checking the inventory")
    leaks, notices = corrections.leaks(scenario.factors), corrections.notices(scenario.factors)
    if not (names := [name for name in scenario.factors if name not in leaks]):
        raise UnusableDataError(
            f"{' '.join(notices[: len(leaks)])} No factor is left. Add others, such as an elevation model."
        )
    stack = corrections.clipped(library.stack(names) if leaks else stack)
    progress.part(0.9, 1, "Sampling the ground")
    drawn = draw_samples(stack, landslides, corrections.effort, seed)
    if constant := constant_factors(drawn):
        # Nobody asked for each factor of `terrain_from` by name, so a useless one of those is just dropped.
        asked = [name for name in constant if name in study.spec.factors or len(constant) == len(names)]
        clipped = [factor.name for factor in stack.factors if factor.bounds and len(constant) < len(names)]
        asked = [name for name in asked if name not in clipped]
        if asked:
            raise UnusableDataError(
                f'{library.orders(asked[0])[0].name}: the factor "{asked[0]}" is constant: it is '
                f"{constant[asked[0]]:g} "
                "all over the mapped area, so it cannot tell one place from another. Leave it out of the scenario, or "
                "check its file and its nodata."
            )
        notices.append(f"Left out, being constant here: {', '.join(map(library.title, constant))}.")
        stack = corrections.clipped(library.stack([name for name in names if name not in constant]))
        drawn = draw_samples(stack, landslides, corrections.effort, seed)
    notices += library.notices((*stack.layers, *stack.masks, *corrections.surveyed))
    return Prepared(study, scenario, stack, drawn, list(dict.fromkeys([*notices, *landslides.notices, *drawn.notices])))
