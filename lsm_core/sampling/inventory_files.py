"""Reads each file of an inventory in its own way, and joins their landslides."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from lsm_core.errors import AmbiguousFileError
from lsm_core.factors.library import FactorLibrary
from lsm_core.readers import names
from lsm_core.readers.dates import date_field, parse_years
from lsm_core.readers.features import Features
from lsm_core.readers.inventory import read_places
from lsm_core.readers.labels import split_labels
from lsm_core.readers.layer_choice import merged
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.positions import Reports, distinct_reports, well_placed
from lsm_core.schema import NO_FIELD, InventoryFile, InventorySpec

_SAME_METRES = 2


def read_reports(library: FactorLibrary, spec: InventorySpec) -> tuple[Reports, Array]:
    """The landslides, with their dates as the one field "date"; and the shapes of stable ground."""
    target, parts = library.plan.target(), spec.parts
    files: dict[str, Features] = {}
    landslides: list[Features] = []
    steps, stable = [], []
    path = ""
    try:
        for path, keys in parts.items():
            files[path] = read_places(library.sources.find(path, keys), library.cache, target).settled()
        for path, as_read in files.items():
            keys, places = _own_keys(parts[path], as_read, list(files.values())), as_read.placed(target)
            features, is_stable = split_labels(places, keys.label, keys.label_value)
            date = keys.date or date_field(features.fields) or NO_FIELD
            features, rounding = well_placed(features.settled(), as_read.crs, keys.accuracy, library.plan.grid)
            dates = [""] * len(features) if date.lower() == NO_FIELD else features.column(date, "date").tolist()
            features = replace(features, fields=pd.DataFrame({"date": list(map(str, dates))}))
            is_new = ~_repeats(features, landslides)
            landslides.append(features.keep(is_new, "are in another of the files too"))
            steps.append(rounding[is_new])
            stable.append(places.geometry[is_stable])
    except AmbiguousFileError as question:
        question.path = path
        raise
    if spec.stable:
        stable.append(
            read_places(library.sources.find(spec.stable), library.cache, target).settled().placed(target).geometry
        )
    return distinct_reports(merged(landslides, landslides[0].name), np.concatenate(steps)), np.concatenate(stable)


def _own_keys(keys: InventoryFile, file: Features, files: list[Features]) -> InventoryFile:
    """A field that only some of the files have is asked only of those."""

    def has(features: Features, field: str) -> bool:
        return names.words(field) in map(names.words, features.fields.columns)

    elsewhere = [
        key
        for key in ("label", "date", "accuracy")
        if (field := getattr(keys, key)) and not has(file, field) and any(has(other, field) for other in files)
    ]
    return keys.model_copy(update=dict.fromkeys(elsewhere))


def _repeats(features: Features, earlier: list[Features]) -> Array:
    """Which lie on a landslide of an earlier file, and are not of another year. Converting a file moves it a little."""
    repeats = np.zeros(len(features), bool)
    for other in earlier:
        own, theirs = shapely.STRtree(shapely.centroid(other.geometry)).query(
            shapely.centroid(features.geometry), "dwithin", _SAME_METRES
        )
        apart = parse_years(features.fields["date"].tolist())[own] - parse_years(other.fields["date"].tolist())[theirs]
        repeats[own[~(np.abs(apart) > 0)]] = True
    return repeats
