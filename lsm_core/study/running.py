"""The steps of one run, in order."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import lsm_core
from lsm_core.evaluation.cross_validation import cross_validate, rescored
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.factors.stack import Stack
from lsm_core.factors.table import Table
from lsm_core.mapping.fitted import ZONE_NAMES, Fitted, zone_totals
from lsm_core.mapping.geotiff import map_bytes
from lsm_core.mapping.scoring import write_maps
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import working
from lsm_core.sampling.ground import sample_cells
from lsm_core.schema import FORMAT
from lsm_core.storage.files import write_json
from lsm_core.storage.results import DETAILS, INDEX, METRICS, Result
from lsm_core.study.preparing import Prepared, prepare
from lsm_core.study.study import Scenario, Study

WHAT_IT_SHOWS = "Ranks the ground by where landslides tend to start. It does not say how far they run, nor when."
CHANCE = "This map cannot be told from chance. Do not rely on it."


def run_scenario(study: Study, scenario: Scenario, validate: bool, index: bool, progress: Progress) -> Result:
    with working(progress):
        study.library.plan  # noqa: B018  A study with no factors is told so first.
        fingerprint = study.fingerprint(scenario)
        prepared = prepare(study, scenario, progress.part(0, 0.3))
        split = prepared.split if validate else None
        fitted, chosen = prepared.final(progress.part(0.3, 0.4, f"Fitting {scenario.method.title}"))
        held_out = split and cross_validate(
            prepared.fit, prepared.samples, split, progress.part(0.4, 0.7, "Testing on held-out regions")
        )
        stack = prepared.map_stack(chosen)
        study.library.cache.require_room(map_bytes(stack.grid))
        with study.results.adding(scenario.name) as (folder, result):
            remark = f"{'Synthetic data. ' * study.spec.synthetic}{scenario.method.title}. {WHAT_IT_SHOWS}"
            index_name = scenario.method.index_name if index else None
            zone_cells = write_maps(
                stack, fitted, folder, index_name, remark, progress.part(0.7, 0.98, "Drawing the map")
            )
            metrics: dict[str, Any] = _metrics(prepared, stack, fitted, zone_cells) | (
                {"index": INDEX} if index else {}
            )
            if held_out:
                metrics |= _validation(study, held_out, folder)
                metrics["notices"] += [CHANCE] * (metrics["auc_interval"][0] <= 0.5)
            write_json(folder / DETAILS, _details(prepared, stack, fitted, fingerprint))
            write_json(folder / METRICS, metrics)
            progress.report(1)
    return result


def _swaps(prepared: Prepared, stack: Stack) -> tuple[dict[str, Any], list[str]]:
    """For a map drawn with other layers than those fitted: how much of it the model has no experience of."""
    swaps, library, ground = prepared.scenario.spec.map_with, prepared.study.library, prepared.samples.ground.table
    if not swaps:
        return {}, []
    cells = stack.take(sample_cells(stack.grid.size, 0, stack.is_mapped)[0])
    outside = np.zeros(len(cells), bool)
    for factor in [factor for factor in stack.factors if factor.name in swaps and factor.kind != "circular"]:
        for bound in (Table.lower, Table.upper):
            seen, now = bound(ground, factor), bound(cells, factor)
            outside |= ~np.isin(now, seen) if factor.kind == "categorical" else (now < seen.min()) | (now > seen.max())
    changes = ", ".join(f"{library.title(new)} in place of {library.title(old)}" for old, new in swaps.items())
    notice = (
        f"Mapped with {changes}, on the fitted scale. In {outside.mean():.0%} of the cells that lies outside "
        "the fitted "
        "range, where the model cannot extrapolate. The AUC is that of the fitted factors."
    )
    return {"map_with": swaps, "outside_fitted_range": float(outside.mean())}, [notice]


def _metrics(prepared: Prepared, stack: Stack, fitted: Fitted, zone_cells: Array) -> dict[str, Any]:
    study, scenario, landslides, grid = prepared.study, prepared.scenario, prepared.samples.landslides, stack.grid
    at_landslides, on_map = stack.take_mapped(landslides.cells)
    in_zones = zone_totals(fitted.zones(fitted.model.score(at_landslides)), landslides.weights[on_map])
    mapped = {factor.name for factor in stack.factors}
    swaps, swap_notices = _swaps(prepared, stack)
    notices = [*swap_notices, *prepared.notices, *fitted.model.notices]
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
        "factors": [name for name in dict.fromkeys(scenario.spec.factors or scenario.factors) if name in mapped],
        **({"search": scenario.spec.search, "candidates": scenario.factors} if scenario.spec.search else {}),
        **swaps,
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


def _details(prepared: Prepared, stack: Stack, fitted: Fitted, fingerprint: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "fingerprint": fingerprint,
        "grid": asdict(prepared.stack.grid),
        "titles": {factor.name: factor.label for factor in stack.factors},
        "account": prepared.drawn.landslides.account(),
        "model": fitted.model.details(),
    }
