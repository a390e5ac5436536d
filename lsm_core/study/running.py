"""The steps of one run, in order."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import lsm_core
from lsm_core.evaluation.cross_validation import rescored
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.factors.library import SLOPING_DEGREES
from lsm_core.factors.stack import Stack
from lsm_core.factors.table import Table
from lsm_core.mapping.fitted import ZONE_NAMES, Fitted, zone_totals
from lsm_core.mapping.geotiff import map_bytes
from lsm_core.mapping.scoring import write_maps
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import working
from lsm_core.sampling.effort import LEAST_EFFORT
from lsm_core.sampling.ground import sample_cells
from lsm_core.schema import FORMAT
from lsm_core.storage.files import write_json
from lsm_core.storage.results import DETAILS, INDEX, METRICS, Result
from lsm_core.study.notices import accuracy_notices, map_remark
from lsm_core.study.preparing import Prepared, prepare
from lsm_core.study.study import Scenario, Study

_FIXED_ZONES = (
    "There are too few landslides to hold some out, so the zones could not be cut by their shares. They begin at a "
    "susceptibility of 40%, 60%, 80% and 90%."
)


def run_scenario(study: Study, scenario: Scenario, validate: bool, index: bool, progress: Progress) -> Result:
    with working(progress):
        study.library.plan  # noqa: B018  A study with no factors is told so first.
        prepared = prepare(study, scenario, progress.part(0, 0.3))
        fingerprint = study.fingerprint(scenario, study.corrections.sets_asked)
        testing = progress.part(0.3, 0.6, f"Fitting {scenario.method.title} without each region, to test it")
        held_out = prepared.validate(testing) if validate else prepared.validate_for_zones(testing)
        fitted, chosen = prepared.final(
            partial(prepared.zone_breaks, held_out=held_out),
            progress.part(0.6, 0.7, f"Fitting {scenario.method.title}"),
        )
        stack, effort = prepared.map_stack(chosen), study.corrections.effort
        study.library.cache.require_room(map_bytes(stack.grid))
        with study.results.adding(scenario.name) as (folder, result):
            zone_cells = write_maps(
                stack,
                fitted,
                folder,
                scenario.method.index_name if index else None,
                map_remark(origin(study), scenario.method.title),
                progress.part(0.7, 0.98, "Drawing the map"),
                effort if (effort.at(prepared.drawn.area_cells) < LEAST_EFFORT).any() else None,
            )
            metrics: dict[str, Any] = _metrics(prepared, stack, fitted, zone_cells) | (
                {"index": INDEX} if index else {}
            )
            if validate and held_out:
                metrics |= _validation(study, held_out.zoned(fitted.cuts), folder)
                metrics["notices"] += accuracy_notices(metrics)
            metrics["notices"] += [_FIXED_ZONES] * (scenario.zones == "landslides" and not held_out)
            write_json(folder / DETAILS, _details(prepared, stack, fitted, fingerprint))
            write_json(folder / METRICS, metrics)
            progress.report(1)
    return result


def origin(study: Study) -> dict[str, Any]:
    """What every map of the study must say of its data."""
    learned = study.inventory.cells if study.landslides.has_outlines else "points"
    return ({"synthetic": True} if study.spec.synthetic else {}) | {"learned_from": learned}


def _swaps(prepared: Prepared, stack: Stack) -> tuple[dict[str, Any], list[str]]:
    """For a map drawn with other layers than those fitted: how much of it the model has no experience of."""
    swaps, library, ground = prepared.scenario.spec.map_with, prepared.study.library, prepared.samples.ground.table
    if not swaps:
        return {}, []
    cells = stack.take(sample_cells(stack.grid.size, 0, stack.is_mapped)[0])
    outside = np.zeros(len(cells), bool)
    derived = [factor for factor in stack.factors if library.specs[factor.name].source in swaps]
    for factor in [factor for factor in stack.factors if factor.name in swaps or factor in derived]:
        for bound in (Table.lower, Table.upper) if factor.kind != "circular" else ():
            seen, now = bound(ground, factor), bound(cells, factor)
            outside |= ~np.isin(now, seen) if factor.kind == "categorical" else (now < seen.min()) | (now > seen.max())
    changes = ", ".join(f"{library.title(new)} in place of {library.title(old)}" for old, new in swaps.items())
    again = " Its terrain factors were derived again." * bool(derived)
    notice = (
        f"Mapped with {changes}, on the fitted scale.{again} In {outside.mean():.0%} of the cells that lies outside "
        "the fitted range, where the model cannot extrapolate. The AUC is that of the fitted factors."
    )
    return {"map_with": swaps, "outside_fitted_range": float(outside.mean())}, [notice]


def _corrections(prepared: Prepared) -> dict[str, Any]:
    """What the notices say, as numbers."""
    study, cells = prepared.study, prepared.drawn.area_cells
    effort, grid = study.corrections.effort, study.library.plan.grid
    found = {
        "gap_share": study.corrections.gap_share,
        "access": {
            access.name: {"metres": access.falloff.metres, "effort": access.falloff.effort}
            for access in effort.access
            if access.falloff and access.is_corrected
        },
        "factors_left_out": study.corrections.leaks(prepared.scenario.factors),
        "sea_km2": sum((grid.size - land.facts["valid"]) * grid.cell_km2 for land in study.library.land),
    }
    return {
        "surveyed_share": float(effort.at(cells).mean()),
        "surveyed_km2": len(prepared.samples.ground) * prepared.samples.ground_km2,
        "corrections": {key: value for key, value in found.items() if value},
    }


def _metrics(prepared: Prepared, stack: Stack, fitted: Fitted, zone_cells: Array) -> dict[str, Any]:
    study, scenario, landslides, grid = prepared.study, prepared.scenario, prepared.samples.landslides, stack.grid
    at_landslides, on_map = stack.take_mapped(landslides.cells)
    in_zones = zone_totals(
        fitted.zones(fitted.model.score(at_landslides)),
        (landslides.weights * prepared.drawn.landslides.reports[landslides.owners])[on_map],
    )
    mapped = {factor.name for factor in stack.factors}
    swaps, swap_notices = _swaps(prepared, stack)
    notices = [*swap_notices, *prepared.notices, *fitted.model.notices]
    if (count := np.count_nonzero(zone_cells)) < len(ZONE_NAMES):
        notices.append(f"The index has too few distinct values for five zones, so the map has {count}.")
    published = scenario.options.model_dump().get("as_published")
    return {
        "format": FORMAT,
        "study": study.name,
        **origin(study),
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
        **_corrections(prepared),
        **fitted.model.metrics(),
        "zone_rule": scenario.zones,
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
    areas = zone_totals(held_out.ground.zones)
    metrics = {
        "auc": held_out.roc.auc,
        "auc_interval": list(held_out.interval()),
        "fold_aucs": list(held_out.fold_aucs().values()),
        "held_out_zone_shares": (caught / caught.sum()).tolist(),
        "held_out_zone_areas": (areas / areas.sum()).tolist(),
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
    if degrees := study.library.slope_in_degrees():
        sloping = held_out.where(lambda cells: degrees.take(cells) >= SLOPING_DEGREES)
        if len(sloping.landslides):
            metrics |= {"auc_sloping": sloping.roc.auc, "auc_sloping_interval": list(sloping.interval())}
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
