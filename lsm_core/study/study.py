"""A study file, opened."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine

from lsm_core.errors import InputError, StudyFileError, nearest_hint
from lsm_core.factors.library import FactorLibrary
from lsm_core.factors.stack import has_data
from lsm_core.methods.base import Method, Options
from lsm_core.methods.ratings import ClassOptions
from lsm_core.methods.registry import METHODS
from lsm_core.readers.sources import Sources
from lsm_core.runtime.cluster import using_scheduler
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.sampling.folds import Regions, make_regions
from lsm_core.sampling.landslides import Landslides, load_landslides
from lsm_core.schema import InventorySpec, ScenarioSpec, StudySpec, ZoneRule, checked, default_zone_rule
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import Result
from lsm_core.storage.study_file import STUDY_FILE, Document, editing, read_study
from lsm_core.storage.tidying import tidy_after
from lsm_core.storage.workspace import Workspace
from lsm_core.study.corrections import FACTOR_SETS, Corrections


@dataclass(frozen=True)
class Scenario:
    """A scenario of the study file, with its method, options and factors checked."""

    name: str
    spec: ScenarioSpec
    method: type[Method[Any]]
    options: Options
    factors: list[str]

    @property
    def title(self) -> str:
        return self.spec.title or self.name

    @property
    def zones(self) -> ZoneRule:
        return self.spec.zones or default_zone_rule(getattr(self.options, "as_published", False))


class Study:
    """The study as its file stood when it was opened. Open it again to see later edits."""

    def __init__(
        self, path: str | PathLike[str], workspace: Workspace | None = None, spec: StudySpec | None = None
    ) -> None:
        given = Path(path).expanduser().resolve()
        self.file = given / STUDY_FILE if given.is_dir() else given
        self.workspace = workspace or Workspace.default()
        self.spec = spec or read_study(self.file)
        self.workspace.finish_uploads(self.file)
        sources = Sources(self.file.parent, self.workspace.cache, self.workspace.is_visitors)
        self.library = FactorLibrary(self.spec, sources)
        self.results = self.workspace.results(self.file)
        self.scenario_specs = self.spec.scenarios or {"default": ScenarioSpec()}

    def afresh(self) -> Study:
        """The same settings, with the data files as they are now."""
        return Study(self.file, self.workspace, self.spec)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def scenarios(self) -> list[str]:
        return list(self.scenario_specs)

    def scenario(self, name: str | None = None) -> Scenario:
        """With no name, the first."""
        name = name or self.scenarios[0]
        if name not in self.scenario_specs:
            raise StudyFileError(f'{self.file}: there is no scenario "{name}". {nearest_hint(name, self.scenarios)}')
        return self.checked_scenario(name, self.scenario_specs[name])

    def checked_scenario(self, name: str, spec: ScenarioSpec) -> Scenario:
        known = list(self.library.specs)
        words = [("method", spec.method, list(METHODS)), *(("factors", factor, known) for factor in spec.factors or ())]
        used = spec.factors or known
        sources = [source for factor in used if factor in known and (source := self.library.specs[factor].source)]
        words += [("map_with", factor, [*used, *sources]) for factor in spec.map_with]
        words += [("map_with", factor, known) for factor in spec.map_with.values()]
        for key, word, valid in words:
            if word not in valid:
                raise StudyFileError(
                    f'{self.file}: scenarios.{name}.{key}: unknown value "{word}". {nearest_hint(word, valid)}'
                )
        method = METHODS[spec.method]
        options = checked(method.options_type, spec.options, str(self.file), f"scenarios.{name}.options")
        options.check_names(known)
        # In the study's order, so that the order in which factors were ticked changes nothing.
        return Scenario(name, spec, method, options, [factor for factor in known if factor in (spec.factors or known)])

    @contextmanager
    def editing(self) -> Iterator[Document]:
        """Edit the file as it is now on disk. It is saved whole, and only if it stays valid."""
        with self.workspace.locked(self.file), editing(self.file) as document:
            yield document

    @property
    def inventory(self) -> InventorySpec:
        if not (self.spec.inventory and self.spec.inventory.path):
            raise StudyFileError(
                f"{self.file}: the study has no landslides. Add an [inventory] with the path of their file."
            )
        return self.spec.inventory

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections(self.library, self.inventory)

    @property
    def crs(self) -> str | None:
        """The grid's CRS: an EPSG code, or WKT if it has none."""
        return self.library.plan.grid.crs

    @property
    def transform(self) -> Affine:
        """From a cell's column and row to its coordinates in `crs`."""
        return self.library.plan.grid.transform

    def factor(self, name: str) -> np.ma.MaskedArray[Any, Any]:
        """A factor on the grid, of shape (rows, columns). An interval has shape (2, rows, columns): lower and upper.

        Cells are masked where it has no data, outside the study area, and on the sea.
        """
        library = self.afresh().library
        if name not in library.specs:
            raise StudyFileError(f'{self.file}: there is no factor "{name}". {nearest_hint(name, library.specs)}')
        table, mapped = library.stack([name]).read(library.plan.grid.whole)
        values = np.where(mapped, table.values.reshape(-1, *mapped.shape), np.nan)
        values = values[0] if len(values) == 1 else values
        return np.ma.MaskedArray(values, np.isnan(values))  # type: ignore[no-untyped-call]

    @cached_property
    def landslides(self) -> Landslides:
        """Those that lie in the study area and were surveyed, whatever the factors."""
        return self.landslides_in(self.inventory)

    def landslides_in(self, inventory: InventorySpec) -> Landslides:
        landslides = load_landslides(self.library, inventory)
        area = (self.library.build(self.library.outline(self.spec.area)),) if self.spec.area else ()
        for masks, reason in (
            (area, "lie outside the study area"),
            (self.corrections.surveyed, "lie outside the surveyed area"),
            (self.library.land, "lie in the sea"),
        ):
            landslides = landslides.keep(has_data(masks, landslides.cells), reason)
        return landslides.required()

    @cached_property
    def regions(self) -> Regions:
        """The folds, which all scenarios share. They are balanced over the ground that the grid's own factor covers."""
        reference, landslides = self.library.plan.reference, self.landslides
        if reference:
            covered = has_data(tuple(self.library.layers(reference)), landslides.cells)
            landslides = landslides.keep(covered, "lie where a factor has no data")
        return make_regions(landslides, self.library.plan.grid, self.spec.validation.folds, self.spec.validation.seed)

    def fingerprint(self, scenario: Scenario, sets: int = FACTOR_SETS) -> str:
        """Changes whenever the scenario's result would. `sets` is as for `Corrections.key`."""
        library = self.library
        names = [*scenario.factors, *scenario.spec.map_with.values()]
        orders = [order for name in names for order in library.orders(name)] + library.mask_orders(scenario.factors)
        settings = [
            scenario.spec.model_dump(exclude={"title", "factors", "options"}, exclude_defaults=True),
            scenario.options.plain(),
        ]
        keys: list[object] = [order.key for order in orders]
        keys += [library.specs[name].breaks for name in scenario.factors if isinstance(scenario.options, ClassOptions)]
        keys += [library.specs[name].model_dump(include={"independent", "classes", "height_unit"}) for name in names]
        corrections = self.corrections.key(sets)
        return key_of(keys, scenario.factors, corrections, settings, self.spec.validation.plain())

    def result(self, name: str | None = None) -> Result | None:
        """The scenario's last finished run, current or not."""
        return self.results.latest(name or self.scenarios[0])

    def is_current(self, name: str, result: Result) -> bool:
        return self.afresh().matches(name, result)

    def matches(self, name: str, result: Result) -> bool:
        """Whether the result is of the data as this object first read it."""
        try:
            scenario = self.scenario(name)
            return any(
                result.details["fingerprint"] == self.fingerprint(scenario, sets) for sets in range(FACTOR_SETS + 1)
            )
        except InputError:
            return False

    def run(
        self,
        scenario: str | None = None,
        validate: bool = True,
        *,
        index: bool = False,
        scheduler: str | None = None,
        progress: Progress = SILENT,
    ) -> Result:
        """Fit, validate and map a scenario; by default the first. With `index`, the method's own index is kept."""
        from lsm_core.study.running import run_scenario

        with using_scheduler(scheduler):
            result = run_scenario(self.afresh(), self.scenario(scenario), validate, index, progress)
        tidy_after(self.workspace, self.file)
        return result
