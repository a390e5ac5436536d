"""One scenario under several test designs. The design moves the AUC far more than the method does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.cross_validation import Split, cross_validate, parts_of, scored
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.evaluation.roc import Roc
from lsm_core.mapping.fitted import Fitted
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import working
from lsm_core.sampling.samples import Cells, Samples
from lsm_core.schema import InventorySpec
from lsm_core.study.preparing import Prepared

_EASY_SHARE = 0.2


@dataclass(frozen=True)
class Design:
    title: str
    meaning: str
    roc: Roc
    landslides: int
    interval: tuple[float, float] | None = None

    @staticmethod
    def of(title: str, meaning: str, tested: HeldOut) -> Design:
        return Design(title, meaning, tested.roc, round(tested.landslides.weights.sum()), tested.interval())


def split_years(prepared: Prepared) -> list[int]:
    """The years after which some dated landslides are left to test on. The one nearest to two thirds comes first."""
    years = prepared.drawn.landslides.years[np.unique(prepared.samples.landslides.owners)]
    years = years[np.isfinite(years)]
    return sorted((int(year) for year in np.unique(years)[:-1]), key=lambda year: abs((years <= year).mean() - 2 / 3))


def _tested_on(prepared: Prepared, fitted: Fitted, samples: Samples) -> HeldOut:
    """One model on all of `samples`, ranked within each region, as in the spatial design."""
    split = Split.spatial(prepared.study.regions, samples)
    parts = zip(parts_of(samples), split.folds, split.blocks, strict=True)
    return HeldOut(
        *(replace(scored(fitted, cells, 0, blocks), folds=folds) for cells, folds, blocks in parts)
    ).with_both_classes()


def in_time(prepared: Prepared, year: int) -> Design:
    samples = prepared.samples
    years = prepared.drawn.landslides.years[samples.landslides.owners]
    earlier, later = (
        replace(samples, landslides=samples.landslides.rows(rows)) for rows in (years <= year, years > year)
    )
    meaning = (
        f"Learns from {earlier.landslide_count:,.0f} landslides up to {year}, and is tested on later ones. If an "
        "earthquake or one storm caused most of either set, this also tests a change of trigger."
    )
    return Design.of(f"In time, after {year}", meaning, _tested_on(prepared, prepared.fit(earlier), later))


def second_inventory(prepared: Prepared, fitted: Fitted, path: str) -> Design:
    study, stack = prepared.study, prepared.stack
    second = study.landslides_in(InventorySpec(path=path, cells=study.inventory.cells))
    repeated = np.isin(second.owners, second.owners[np.isin(second.cells, prepared.samples.landslides.cells)])
    fresh = second.keep(~repeated & stack.is_mapped(second.cells), "are in the first inventory too, or not mapped")
    if not len(fresh):
        raise UnusableDataError(
            f"{path}: none of its landslides can test the model. {fresh.account()} Use another file."
        )
    samples = replace(
        prepared.samples, landslides=Cells(stack.take(fresh.cells), fresh.cells, fresh.weights, fresh.owners)
    )
    return Design.of("Second inventory", f"Tested on {path}. {fresh.account()}", _tested_on(prepared, fitted, samples))


def designs(prepared: Prepared, year: int | None = None, progress: Progress = SILENT) -> list[Design]:
    study, samples = prepared.study, prepared.samples
    with working(progress):
        spatial = prepared.validate(progress.part(0, 0.4, "Holding out regions"))
        dealt = prepared.split.shuffled(
            samples, study.spec.validation.folds, np.random.default_rng(study.spec.validation.seed)
        )
        shuffled = cross_validate(
            prepared.fit, samples, dealt, progress.part(0.4, 0.8, "Holding out random landslides")
        )
        fitted = prepared.fit(samples)
        slides, ground = shuffled.landslides, shuffled.ground.susceptibility
        easy = Roc.of(slides.susceptibility, ground[ground <= np.quantile(ground, _EASY_SHARE)], slides.weights)
        own = Roc.of(
            fitted.model.score(samples.landslides.table),
            fitted.model.score(samples.ground.table),
            samples.landslides.weights,
        )
        count = round(samples.landslide_count)
        found = [
            Design.of(
                "Spatial (the headline)",
                "Whole regions are held out. This is how the map does on ground that it has not seen.",
                spatial,
            )
        ]
        progress.part(0.8, 1, "Trying the other designs")
        if years := split_years(prepared):
            found.append(in_time(prepared, year if year in years and year else years[0]))
        if study.inventory.second:
            found.append(second_inventory(prepared, fitted, study.inventory.second))
    return [
        *found,
        Design.of(
            "Random split",
            "The papers' design. A held-out landslide has neighbours in training, which flatters the model.",
            shuffled,
        ),
        Design(
            "Training data",
            "The model is tested on what it learned from. This says little about new ground.",
            own,
            count,
        ),
        Design(
            "Chosen non-landslides",
            "A random split, against only the safest fifth of the ground, much as in Tang et al. It flatters "
            "any model.",
            easy,
            count,
        ),
    ]
