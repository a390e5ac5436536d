"""The steps of one run, in order."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import lsm_core
from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.cross_validation import Split, cross_validate, rescored
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.factors.stack import Stack
from lsm_core.mapping.fitted import ZONE_NAMES, Fitted, zone_totals
from lsm_core.mapping.scoring import write_maps
from lsm_core.methods.base import Method
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import Progress, cancellable
from lsm_core.sampling.samples import Drawn, Samples, constant_factors, draw_samples
from lsm_core.schema import FORMAT
from lsm_core.storage.files import write_json
from lsm_core.storage.results import DETAILS, METRICS, Result
from lsm_core.study.study import Scenario, Study

WHAT_IT_SHOWS = "Ranks the ground by where landslides tend to start. It does not say how far they run, nor when."


@contextmanager
def working(progress: Progress) -> Iterator[None]:
    """A sum that BLAS splits over threads rounds differently with their number, so only our own threads are used."""
    with threadpool_limits(1, "blas"), cancellable(progress):
        yield


@dataclass(frozen=True)
class Prepared:
    """A scenario's layers and samples, and its method ready to fit."""

    stack: Stack
    drawn: Drawn
    method: Method[Any]
    notices: list[str]

    def fit(self, samples: Samples) -> Fitted:
        return Fitted.of(self.method.fit(samples), samples)


def prepare(study: Study, scenario: Scenario, progress: Progress) -> Prepared:
    library, names, seed = study.library, scenario.factors, study.spec.validation.seed
    progress.part(0, 0, "Reading the landslides")
    notices, landslides = list(library.plan.notices), study.landslides
    stack = library.stack(names, progress.part(0.05, 0.9))
    progress.part(0.9, 1, "Sampling the ground")
    drawn = draw_samples(stack, landslides, study.surveyed, seed)
    if constant := constant_factors(drawn):
        # Nobody asked for each factor of `terrain_from` by name, so a useless one of those is just dropped.
        asked = [
            name
            for name in constant
            if name in study.spec.factors or scenario.spec.factors or len(constant) == len(names)
        ]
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
    notices += [*landslides.notices, *drawn.notices]
    progress.part(1, 1, f"Fitting {scenario.method.title}")
    return Prepared(
        stack, drawn, scenario.method(scenario.options, drawn.area, scenario.spec.seed), list(dict.fromkeys(notices))
    )


def spatial_split(study: Study, prepared: Prepared) -> Split:
    return Split.spatial(study.regions, prepared.drawn.samples, prepared.drawn.landslides)


def run_scenario(study: Study, scenario: Scenario, validate: bool, index: bool, progress: Progress) -> Result:
    with working(progress):
        study.library.plan  # noqa: B018  A study with no factors is told so first.
        fingerprint = study.fingerprint(scenario)
        prepared = prepare(study, scenario, progress.part(0, 0.3))
        stack, samples = prepared.stack, prepared.drawn.samples
        split = spatial_split(study, prepared) if validate else None
        fitted = Fitted.of(prepared.method.for_map(prepared.method.fit(samples)), samples)
        held_out = split and cross_validate(
            prepared.fit, samples, split, progress.part(0.4, 0.7, "Testing on held-out regions")
        )
        with study.results.adding(scenario.name) as (folder, result):
            remark = f"{'Synthetic data. ' * study.spec.synthetic}{scenario.method.title}. {WHAT_IT_SHOWS}"
            index_name = scenario.method.index_name if index else None
            zone_cells = write_maps(
                stack, fitted, folder, index_name, remark, progress.part(0.7, 0.98, "Drawing the map")
            )
            metrics = _metrics(study, scenario, prepared, fitted, zone_cells)
            if held_out:
                metrics |= _validation(study, held_out, folder)
            write_json(folder / DETAILS, _details(study, scenario, prepared, fitted, fingerprint))
            write_json(folder / METRICS, metrics)
            progress.report(1)
    return result


def _metrics(study: Study, scenario: Scenario, prepared: Prepared, fitted: Fitted, zone_cells: Array) -> dict[str, Any]:
    landslides, grid = prepared.drawn.samples.landslides, prepared.stack.grid
    in_zones = zone_totals(fitted.zones(fitted.model.score(landslides.table)), landslides.weights)
    notices = [*prepared.notices, *fitted.model.notices]
    if len(fitted.breaks) < len(ZONE_NAMES) - 1:
        notices.append(
            f"The index has too few distinct values for five zones, so the map has {len(fitted.breaks) + 1}."
        )
    published = scenario.options.model_dump().get("as_published")
    return {
        "format": FORMAT,
        "study": study.name,
        **({"synthetic": True} if study.spec.synthetic else {}),
        "method": scenario.method.name,
        **({} if published is None else {"form": "as published" if published else "mended"}),
        "options": scenario.options.plain(),
        "seed": scenario.spec.seed,
        "factors": [factor.name for factor in prepared.stack.factors],
        "cells": int(zone_cells.sum()),
        "cell_size": grid.cell_size,
        "landslides": len(prepared.drawn.landslides),
        "landslides_left_out": dict(prepared.drawn.landslides.left_out),
        **fitted.model.metrics(),
        "zones": [
            {
                "zone": zone,
                "name": name,
                "cells": int(cells),
                "area_km2": float(cells * grid.cell_km2),
                "landslides": float(count),
            }
            for zone, (name, cells, count) in enumerate(zip(ZONE_NAMES, zone_cells, in_zones, strict=True), 1)
        ],
        "zone_breaks": fitted.breaks.tolist(),
        "notices": notices,
        "version": lsm_core.__version__,
    }


def _validation(study: Study, held_out: HeldOut, folder: Path) -> dict[str, Any]:
    np.savez(folder / "held_out.npz", allow_pickle=False, **held_out.arrays())
    caught = zone_totals(held_out.landslides.zones, held_out.landslides.weights)
    metrics = {
        "auc": held_out.roc.auc,
        "auc_interval": list(held_out.interval()),
        "fold_aucs": list(held_out.fold_aucs().values()),
        "held_out_zone_shares": (caught / caught.sum()).tolist(),
    }
    if order := study.library.slope():
        slope = rescored(held_out, study.library.build(order).take)
        np.savez(
            folder / "slope.npz",
            landslides=slope.landslides.scores,
            ground=slope.ground.scores,
            stable=slope.stable.scores,
        )
        metrics["slope_auc"] = slope.roc.auc
    return metrics


def _details(study: Study, scenario: Scenario, prepared: Prepared, fitted: Fitted, fingerprint: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "fingerprint": fingerprint,
        "grid": asdict(prepared.stack.grid),
        "titles": {factor.name: factor.label for factor in prepared.stack.factors},
        "account": prepared.drawn.landslides.account(),
        "model": fitted.model.details(),
    }
