"""Maps another area with a fitted scenario."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lsm_core.errors import StudyFileError, nearest_hint
from lsm_core.factors.grid import Grid
from lsm_core.factors.standing_in import standing_in
from lsm_core.mapping.geotiff import map_bytes, new_geotiff, write_block
from lsm_core.mapping.scoring import write_maps
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import map_in_order, working
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import OUTSIDE, save_maps
from lsm_core.study.insight import Insight
from lsm_core.study.running import WHAT_IT_SHOWS
from lsm_core.study.study import Study

UNTESTED = "No landslide of this area has tested the model, so its accuracy here is unknown."
_SAME_CELLS = 0.15


@dataclass(frozen=True)
class Applied:
    """The maps are on the fitted scale. `outside.tif` is 1 outside the area of applicability, and 0 inside."""

    folder: Path
    grid: Grid
    outside_share: float

    def save(self, folder: Path) -> Path:
        return save_maps(self.folder, folder)


def apply_to(
    insight: Insight, other: Study, names: Mapping[str, str] | None = None, progress: Progress = SILENT
) -> Applied:
    """`names` gives the other study's factor for any fitted one whose name differs there."""
    refit, library = insight.refit, other.library
    theirs = [(names or {}).get(factor.name, factor.name) for factor in refit.stack.factors]
    for name in theirs:
        if name not in library.specs:
            raise StudyFileError(
                f'{other.file}: the model needs a factor "{name}". Add it. {nearest_hint(name, library.specs)}'
            )
    size = refit.stack.grid.cell_size
    if any(library.specs[name].source for name in theirs) and abs(library.plan.grid.cell_size / size - 1) > _SAME_CELLS:
        raise StudyFileError(
            f"{other.file}: its cells are {library.plan.grid.cell_size:.3g} m and the model's {size:.3g} m. Slope and "
            f"other terrain factors change with the cell size, so set cell_size = {size:.3g} there."
        )
    stack = standing_in(library.stack(theirs, progress.part(0, 0.4)), refit.stack.factors, library.cache)

    def build(folder: Path) -> dict[str, Any]:
        library.cache.require_room(map_bytes(stack.grid))
        remark = f"{'Synthetic data. ' * refit.prepared.study.spec.synthetic}{WHAT_IT_SHOWS} {UNTESTED}"
        cells = write_maps(stack, refit.fitted, folder, None, remark, progress.part(0.4, 0.7, "Drawing the map")).sum()
        windows, outside = stack.grid.blocks(), 0.0
        blocks = map_in_order(
            stack.blocks_of(insight.applicability.is_outside),
            windows,
            progress.part(0.7, 1, "Finding unfamiliar ground"),
        )
        with new_geotiff(
            folder / OUTSIDE, stack.grid, "uint8", 255, "1 where unlike any ground that the model learned from"
        ) as dataset:
            for window, values in zip(windows, blocks, strict=True):
                write_block(dataset, window, np.nan_to_num(values, nan=255).astype(np.uint8))
                outside += float(np.nansum(values))
        return {"outside": outside / max(int(cells), 1)}

    with working(progress):
        entry = library.cache.entry(
            key_of("applied", refit.fingerprint, [layer.key for layer in (*stack.layers, *stack.masks)]), build
        )
    return Applied(entry.folder, stack.grid, entry.facts["outside"])
