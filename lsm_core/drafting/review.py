"""Tries every part of a study, and collects what is wrong with each instead of stopping at the first."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field

from lsm_core.drafting.inspection import summary
from lsm_core.drafting.items import Item, study_paths
from lsm_core.drafting.roles import ROLE_TITLES, use_of
from lsm_core.errors import AmbiguousFileError, InputError
from lsm_core.factors.layers import Layer
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.sampling.effort import SearchEffort
from lsm_core.sampling.leakage import Leak
from lsm_core.sampling.samples import coverage_losses
from lsm_core.storage.cache import key_of
from lsm_core.study import Study


@dataclass
class Review:
    """`faults` is by factor. `account` says how many landslides are used. `leaks` were made from the inventory."""

    grid_fault: InputError | None = None
    inventory_fault: InputError | None = None
    faults: dict[str, InputError] = field(default_factory=dict)
    ready: list[str] = field(default_factory=list)
    account: str = ""
    notices: list[str] = field(default_factory=list)
    leaks: dict[str, Leak] = field(default_factory=dict)
    effort: SearchEffort | None = None
    gap_share: float = 0.0
    land: tuple[Layer, ...] = ()


def data_key(study: Study) -> str:
    """Changes with anything that a review depends on."""
    digests = []
    for path in study_paths(study.spec):
        with contextlib.suppress(InputError):
            digests.append(study.library.sources.find(path).digest)
    return key_of(study.spec.model_dump(exclude={"scenarios", "name"}), digests)


def review(study: Study, progress: Progress = SILENT) -> Review:
    library, found = study.library, Review()
    try:
        found.notices += library.plan.notices
    except InputError as error:
        return Review(grid_fault=error)
    for index, name in enumerate(library.specs):
        try:
            layers = library.layers(
                name, progress.step(index, len(library.specs) + 1, f"Preparing {library.title(name)}")
            )
            found.notices += [notice for layer in layers for notice in layer.facts["notices"]]
            found.ready.append(name)
        except InputError as error:
            found.faults[name] = error
    progress.step(len(library.specs), len(library.specs) + 1, "Checking the landslides")
    found.land = library.land
    try:
        landslides = study.landslides
        found.account = landslides.account()
        found.notices += landslides.notices
        corrections = study.corrections
        found.leaks = corrections.leaks(found.ready)
        found.effort, found.gap_share = corrections.effort, corrections.gap_share
        if usable := [name for name in found.ready if name not in found.leaks]:
            found.notices += coverage_losses(library.stack(usable), landslides, study.spec.validation.seed)
    except InputError as error:
        found.inventory_fault = error
    found.notices = list(dict.fromkeys(found.notices))
    return found


def elevation_of(study: Study) -> str | None:
    """The factor that terrain is derived from, even if the grid cannot be made."""
    try:
        return study.library.plan.elevation
    except InputError:
        return study.spec.terrain_from


def draft_report(study: Study, items: list[Item]) -> str:
    """What each file was taken for, and what the user has yet to settle."""
    elevation, lines = elevation_of(study), []
    for item in items:
        role = ROLE_TITLES[use_of(item, study.spec, elevation).role]
        lines.append(f"Not read: {item.fault}" if item.fault else f"{item.label}: {role} ({summary(item.facts)})")
    try:
        lines += [*study.library.plan.notices, study.landslides.account(), *study.landslides.notices]
        lines += study.corrections.notices(study.corrections.readable(study.spec.factors))
    except InputError as error:
        lines.append(f"{'Question' if isinstance(error, AmbiguousFileError) else 'To mend'}: {error}")
    return "\n".join(lines)
