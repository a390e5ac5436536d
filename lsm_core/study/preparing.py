"""Gathers a scenario's layers and samples, and fits it: for the map, and again for each fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.cross_validation import Split, cross_validate
from lsm_core.evaluation.search import Searched, search_subsets
from lsm_core.factors.stack import Stack
from lsm_core.factors.standing_in import standing_in
from lsm_core.mapping.fitted import Fitted
from lsm_core.methods.base import Method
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
        """All that sees the landslides happens here: the search for factors, the model, the scale and the zones."""
        return self._fit(samples, self._chosen(samples), for_map=False)

    def final(self, progress: Progress = SILENT) -> tuple[Fitted, tuple[str, ...]]:
        """The fit that draws the map, and the factors that it uses."""
        names = self._chosen(self.samples, progress)
        return self._fit(self.samples, names, for_map=True), names

    def _chosen(self, samples: Samples, progress: Progress = SILENT) -> tuple[str, ...]:
        return (
            self.search(samples, progress).recommended
            if self.scenario.spec.search
            else tuple(factor.name for factor in samples.factors)
        )

    def _fit(self, samples: Samples, names: tuple[str, ...], for_map: bool) -> Fitted:
        method, spec = self.method(names), self.scenario.spec
        model = method.fit(samples.only(names))
        fitted = Fitted.of(method.for_map(model) if for_map else model, samples)
        if spec.zones == "landslides":
            # A model ranks its own landslides too high, so the shares are aimed at with held-out ones.
            inner = Split.spatial(self.study.regions, samples)
            unseen = cross_validate(
                lambda part: Fitted.of(method.fit(part.only(names)), part), samples, inner
            ).landslides
            shares = np.cumsum(spec.zone_shares[:-1])
            return fitted.cut_at(
                np.quantile(unseen.susceptibility, shares, weights=unseen.weights, method="inverted_cdf").tolist(),
                samples,
            )
        cuts = {"quantile": [0.2, 0.4, 0.6, 0.8], "breaks": spec.zone_breaks}.get(spec.zones)
        return fitted.cut_at(cuts, samples) if cuts else fitted

    def map_stack(self, names: Sequence[str]) -> Stack:
        """The layers to map, each under the name that the model knows it by."""
        library, swaps = self.study.library, self.scenario.spec.map_with
        return standing_in(
            library.stack([swaps.get(name, name) for name in names]), library.stack(names).factors, library.cache
        )


def prepare(study: Study, scenario: Scenario, progress: Progress = SILENT) -> Prepared:
    library, names, seed = study.library, scenario.factors, study.spec.validation.seed
    progress.part(0, 0, "Reading the landslides")
    notices, landslides = list(library.plan.notices), study.landslides
    stack = library.stack(names, progress.part(0.05, 0.9))
    progress.part(0.9, 1, "Sampling the ground")
    drawn = draw_samples(stack, landslides, study.surveyed, seed)
    if constant := constant_factors(drawn):
        # Nobody asked for each factor of `terrain_from` by name, so a useless one of those is just dropped.
        asked = [name for name in constant if name in study.spec.factors or len(constant) == len(names)]
        if asked:
            raise UnusableDataError(
                f'{library.orders(asked[0])[0].name}: the factor "{asked[0]}" is constant: it is '
                f"{constant[asked[0]]:g} "
                "all over the mapped area, so it cannot tell one place from another. Leave it out of the scenario, or "
                "check its file and its nodata."
            )
        notices.append(f"Left out, being constant here: {', '.join(map(library.title, constant))}.")
        stack = library.stack([name for name in names if name not in constant])
        drawn = draw_samples(stack, landslides, study.surveyed, seed)
    notices += [notice for layer in (*stack.layers, *stack.masks, *study.surveyed) for notice in layer.facts["notices"]]
    return Prepared(study, scenario, stack, drawn, list(dict.fromkeys([*notices, *landslides.notices, *drawn.notices])))
