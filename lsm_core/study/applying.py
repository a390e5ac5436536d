"""Maps another area with a fitted scenario."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lsm_core.errors import StudyFileError, nearest_hint
from lsm_core.factors.grid import Grid
from lsm_core.factors.standing_in import standing_in
from lsm_core.factors.table import Factor
from lsm_core.mapping.geotiff import map_bytes, new_geotiff, write_block
from lsm_core.mapping.scoring import write_maps
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import map_in_order, working
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import OUTSIDE, save_maps
from lsm_core.study.insight import Insight
from lsm_core.study.notices import map_remark
from lsm_core.study.running import origin
from lsm_core.study.study import Study

UNTESTED = "No landslide of this area has tested the model, so its accuracy here is unknown."
_SAME_CELLS = 0.15


@dataclass(frozen=True)
class Applied:
    """The maps are on the fitted scale. `outside.tif` is 1 outside the area of applicability, and 0 inside."""

    folder: Path
    grid: Grid
    outside_share: float
    notices: list[str]

    def save(self, folder: Path) -> Path:
        return save_maps(self.folder, folder)


def _named(factor: Factor, classes: Mapping[float, str] | None) -> Factor:
    return replace(factor, categories=factor.categories | dict(classes), has_names=True) if classes else factor


def apply_to(
    insight: Insight,
    other: Study,
    names: Mapping[str, str] | None = None,
    same_codes: Collection[str] = (),
    classes: Mapping[str, Mapping[float, str]] | None = None,
    progress: Progress = SILENT,
) -> Applied:
    """`names` gives the other study's factor for any fitted one whose name differs there.

    `same_codes` lists the fitted factors whose class codes, the user says, mean the same in both studies. `classes`
    gives, for a fitted factor, the model's name for each of the other study's codes.
    """
    refit, library = insight.refit, other.library
    study, fitted = refit.prepared.study, refit.stack.factors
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
    own = library.stack(theirs, progress.part(0, 0.4))
    own = replace(
        own,
        factors=tuple(_named(new, (classes or {}).get(old.name)) for old, new in zip(fitted, own.factors, strict=True)),
    )
    one_file = [
        factor.name
        for factor, name in zip(fitted, theirs, strict=True)
        if study.library.contents(factor.name) == library.contents(name)
    ]
    stand_in = standing_in(own, fitted, library.cache, [*same_codes, *one_file])
    stack, notices = stand_in.stack, library.notices((*own.layers, *own.masks))
    notices += [
        f'The model has never seen these classes of "{study.library.title(name)}", so they count as outside its area '
        f"of applicability: {', '.join(labels)}."
        for name, labels in stand_in.unknown.items()
    ]

    def build(folder: Path) -> dict[str, Any]:
        library.cache.require_room(map_bytes(stack.grid))
        remark = f"{map_remark(origin(study), refit.prepared.scenario.method.title)} {UNTESTED}"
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
    return Applied(entry.folder, stack.grid, entry.facts["outside"], list(dict.fromkeys(notices)))
