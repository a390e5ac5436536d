"""Experiments on the synthetic example, whose true susceptibility is known."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from lsm_core.evaluation.confusion import Confusion
from lsm_core.evaluation.roc import Roc
from lsm_core.figures.pictures import png, shaded
from lsm_core.figures.styles import Style
from lsm_core.mapping.geotiff import read_window
from lsm_core.mapping.scale import share_below
from lsm_core.methods.bivariate import FrequencyRatio
from lsm_core.methods.ratings import ClassOptions
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT
from lsm_core.schema import InventorySpec
from lsm_core.storage.cache import key_of
from lsm_core.storage.workspace import BUNDLE
from lsm_core.study import Study
from lsm_core.study.training import Trainer, prepare
from lsm_core.study.validation_schemes import Validation, validation_schemes

Bias = Literal["roads", "west"]
_FACTORS = ["elevation", "slope", "aspect", "lithology", "stream_distance", "road_distance", "vegetation"]
# For each level of bias: the metres in which reports fall to a third, and the share of the area that was searched.
_FADING_METRES, _SEARCHED_SHARES = (np.inf, 1200, 600, 300, 150), (1, 0.7, 0.5, 0.35, 0.2)
_LANDSLIDES = 400


def _study() -> Study:
    """The bundled example, and not the user's copy, which may have been edited."""
    return Study(BUNDLE / "sample_data")


@cache
def _trainer(method: str, **options: int) -> Trainer:
    study = _study()
    return prepare(study, study.scenario(method=method, factors=_FACTORS, options=options))


@cache
def true_susceptibility() -> Array:
    study = _study()
    return read_window(study.file.parent / "true_susceptibility.tif", study.grid.whole)


def picture(values: Array, style: Style, dots: Array | None = None) -> bytes:
    """A PNG of a map of the example. `dots` are cells."""
    hillshade = _study().hillshade()
    pixels = shaded(style.paint(values), hillshade.read(hillshade.grid.whole) if hillshade else None)
    for row, column in zip(*np.divmod(dots, values.shape[1]), strict=True) if dots is not None else ():
        pixels[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = (16, 21, 28, 255)
    return png(pixels)


def slope_ratios(low: float, high: float) -> tuple[pd.DataFrame, Array]:
    """The frequency ratios of three classes of slope, and their map."""
    trainer = _trainer("fr")
    method = FrequencyRatio(ClassOptions(breaks={"slope": [low, high]}), trainer.drawn.area.only(["slope"]), 0)
    model, stack = method.fit(trainer.samples.only(["slope"])), trainer.study.library.stack(["slope"])
    table = pd.DataFrame(model.details()["ratings"]["slope"])
    table["landslide_share"] = table["landslides"] / trainer.samples.landslide_count
    return table, stack.blocks_of(model.score)(stack.grid.whole)


@cache
def held_out_scores() -> tuple[Array, Array, Roc]:
    """Of the landslides and of the background, from 0 to 1, with their ROC curve."""
    tested = _trainer("gam").validate()
    landslides, background = tested.landslides.scores, tested.background.scores[::20]
    low, span = min(landslides.min(), background.min()), np.ptp(np.append(landslides, background))
    return (landslides - low) / span, (background - low) / span, Roc.of(landslides, background)


def confusion_at(threshold: float) -> dict[str, Any]:
    landslides, background, _ = held_out_scores()
    matrix = Confusion.of(landslides >= threshold, background >= threshold)
    return asdict(matrix) | matrix.measures()


@cache
def forest_schemes() -> tuple[dict[str, Validation], Roc]:
    """A forest that memorises its landslides, under each validation scheme; and the curve of the true map."""
    trainer, truth = _trainer("random-forest", trees=25, leaf=1), true_susceptibility().ravel()
    best = Roc.of(truth[trainer.samples.landslides.ids], truth[trainer.samples.background.ids[:5000]])
    return validation_schemes(trainer, None, SILENT), best


@dataclass(frozen=True)
class BiasedTrial:
    reported_auc: float
    true_auc: float
    susceptibility: Array
    cells: Array


@cache
def biased_trial(bias: Bias, level: int, corrects: bool) -> BiasedTrial:
    """FR+ANN, from landslides that were reported only where people looked. `level` runs from 0 (no bias) to 4."""
    base, rates = _study(), np.exp(4.5 * true_susceptibility().astype(float) ** 2).ravel()
    grid = base.grid
    if bias == "roads":
        seen = np.exp(-base.factor("road_distance").data.ravel() / _FADING_METRES[level])
    else:
        seen = np.arange(grid.size) % grid.width < _SEARCHED_SHARES[level] * grid.width
    cells = np.random.default_rng(0).choice(grid.size, _LANDSLIDES, False, rates * seen / (rates @ seen))

    def write(folder: Path) -> dict[str, Any]:
        np.savetxt(folder / "reports.csv", np.column_stack(grid.centres(cells)), "%.1f", ",", header="x,y", comments="")
        return {}

    file = base.workspace.cache.entry(key_of("reports", cells.tolist()), write).folder / "reports.csv"
    inventory = InventorySpec(path=file.as_posix(), complete=not corrects)
    study = Study(base.file, base.workspace, base.spec.model_copy(update={"inventory": inventory}))
    trainer = prepare(study, study.scenario(factors=[*_FACTORS, "rain_july"]))
    scores = trainer.stack.blocks_of(trainer.fit(trainer.samples).model.score)(grid.whole)
    ranks = share_below(np.sort(scores, None), scores.ravel())
    true_auc = float(np.average(ranks, weights=rates))
    return BiasedTrial(trainer.validate().roc.auc, true_auc, ranks.reshape(scores.shape), cells)
