"""Scores the grid block by block and writes the maps."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lsm_core.factors.grid import Window
from lsm_core.factors.stack import Stack, spread
from lsm_core.mapping.geotiff import NODATA, new_geotiff, write_block
from lsm_core.mapping.predictor import ZONE_COLOURS, Predictor, zone_totals
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.cluster import map_blocks
from lsm_core.runtime.progress import Progress
from lsm_core.sampling.effort import SearchEffort
from lsm_core.schema import ZONE_NAMES
from lsm_core.storage.results import INDEX, SUSCEPTIBILITY, UNSEARCHED, ZONES


@dataclass(frozen=True)
class ScoredBlock:
    layers: dict[str, Array]
    zone_cells: Array


def score_block(
    stack: Stack, predictor: Predictor, effort: SearchEffort | None, wanted: Sequence[str], window: Window
) -> ScoredBlock:
    index, mapped = stack.computed(predictor.model.score, window)
    zones = predictor.zones(index)
    layers = {SUSCEPTIBILITY: (predictor.scale(index), NODATA), ZONES: (zones, 0), INDEX: (index, NODATA)}
    if effort:
        layers[UNSEARCHED] = (effort.is_unsearched(window)[mapped].astype(np.uint8), 255)
    return ScoredBlock({name: spread(layers[name][0], mapped, layers[name][1]) for name in wanted}, zone_totals(zones))


def write_maps(
    stack: Stack,
    predictor: Predictor,
    folder: Path,
    index_name: str | None,
    remark: str,
    progress: Progress,
    effort: SearchEffort | None = None,
) -> Array:
    """Returns the number of cells in each zone.

    With an `index_name`, the method's own index is written too. With an `effort`, so is the ground not searched.
    """
    layers = {
        SUSCEPTIBILITY: ("float32", NODATA, "Share of the surveyed area that scores lower"),
        ZONES: ("uint8", 0, "Zone: " + ", ".join(f"{zone} {name.lower()}" for zone, name in enumerate(ZONE_NAMES, 1))),
    } | ({INDEX: ("float32", NODATA, index_name)} if index_name else {})
    layers |= {UNSEARCHED: ("uint8", 255, "1 where landslides were not looked for, or hardly")} if effort else {}
    windows, zone_cells = stack.grid.blocks(), np.zeros(len(ZONE_NAMES), int)
    with ExitStack() as files:
        datasets = {
            name: files.enter_context(new_geotiff(folder / name, stack.grid, *layer)) for name, layer in layers.items()
        }
        colours = {zone: (*bytes.fromhex(colour[1:]), 255) for zone, colour in enumerate(ZONE_COLOURS, 1)}
        datasets[ZONES].write_colormap(1, {0: (0, 0, 0, 0)} | colours)
        for dataset in datasets.values():
            dataset.update_tags(TIFFTAG_IMAGEDESCRIPTION=remark)
        scored = map_blocks(partial(score_block, stack, predictor, effort, list(layers)), windows, progress)
        for window, block in zip(windows, scored, strict=True):
            for name, values in block.layers.items():
                write_block(datasets[name], window, values)
            zone_cells += block.zone_cells
    return zone_cells
