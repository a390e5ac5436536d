"""Matches another area's factors to those of a fitted model, and holds the maps made there."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from lsm_core import remedies
from lsm_core.errors import StudyFileError, nearest_hint
from lsm_core.factors.grid import Grid
from lsm_core.factors.stack import Stack
from lsm_core.factors.substitution import substitute
from lsm_core.factors.table import Factor
from lsm_core.mapping.geotiff import read_window
from lsm_core.notices import Notice, distinct
from lsm_core.runtime.arrays import MaskedArray, masked
from lsm_core.runtime.progress import Progress
from lsm_core.storage.results import SUSCEPTIBILITY, save_maps
from lsm_core.study.inputs import StudyInputs
from lsm_core.text import number_text

_SAME_CELLS = 0.15


@dataclass(frozen=True, repr=False)
class AppliedMap:
    """Another area, mapped on the fitted scale. `outside_share` of it is outside the area of applicability."""

    folder: Path
    grid: Grid
    outside_share: float
    notices: list[Notice]

    def susceptibility(self) -> MaskedArray:
        """From 0 to 1, on the other study's grid."""
        return masked(read_window(self.folder / SUSCEPTIBILITY, self.grid.whole))

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the maps into `folder`. `outside.tif` is 1 outside the area of applicability, and 0 inside."""
        return save_maps(self.folder, Path(folder))

    def __repr__(self) -> str:
        return f"<AppliedMap: {self.outside_share:.0%} is outside the area of applicability, accuracy unknown>"


def matched_stack(
    study: StudyInputs,
    fitted: Stack,
    other: StudyInputs,
    factors: Mapping[str, str],
    same_codes: Collection[str],
    classes: Mapping[str, Mapping[float, str]],
    progress: Progress,
) -> tuple[Stack, list[Notice]]:
    """The other study's layers, under the names and the class codes of the fitted ones."""
    library, size = other.library, fitted.grid.cell_size
    theirs = {factor.name: factors.get(factor.name, factor.name) for factor in fitted.factors}
    if missing := [name for name in theirs.values() if name not in library.specs]:
        hint = nearest_hint(missing[0], library.specs)
        raise StudyFileError(f'The model needs a factor "{missing[0]}". Add it. {hint}', where=other.file)
    has_terrain = any(library.specs[name].source for name in theirs.values())
    if has_terrain and abs(other.grid.cell_size / size - 1) > _SAME_CELLS:
        raise StudyFileError(
            f"The other area's cells are {number_text(other.grid.cell_size)} m and the model's {number_text(size)} m. "
            "Slope and other terrain factors change with the cell size.",
            remedies.CELLS_OF.format(metres=float(f"{size:.3g}")),
            other.file,
        )
    own = library.stack(list(theirs.values()), progress)
    named = tuple(_named(new, classes.get(old)) for old, new in zip(theirs, own.factors, strict=True))
    one_file = [old for old, new in theirs.items() if study.library.contents(old) == library.contents(new)]
    found = substitute(replace(own, factors=named), fitted.factors, library.cache, [*same_codes, *one_file])
    notices = library.notices((*own.layers, *own.masks)) + [
        Notice.of("unseen_classes", factor=study.title(name), classes=", ".join(labels))
        for name, labels in found.unknown.items()
    ]
    return found.stack, distinct([*notices, Notice.of("untested_area")])


def _named(factor: Factor, classes: Mapping[float, str] | None) -> Factor:
    return replace(factor, categories=factor.categories | dict(classes), has_names=True) if classes else factor
