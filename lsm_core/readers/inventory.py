"""Reads an inventory as one feature for each landslide."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from lsm_core import remedies
from lsm_core.errors import AmbiguousFileError, UnusableDataError
from lsm_core.readers import names
from lsm_core.readers.crs import Target
from lsm_core.readers.features import Features, comparable
from lsm_core.readers.sources import Source
from lsm_core.readers.tables import check_table_size
from lsm_core.readers.vectors import read_features
from lsm_core.runtime.arrays import Array
from lsm_core.schema import NO_FIELD
from lsm_core.storage.cache import Cache

_YES = {"1", "true", "t", "yes", "y", "si", "oui", "ja", "present", "presence", "unstable"}
_NO = {"0", "-1", "false", "f", "no", "n", "non", "nein", "absent", "absence"}
_LABEL_NAME = r"\b(label|class|clase|target|presence|present|occurr\w*|response|outcome|dn|gridcode|value|y)\b"
_OTHER_NAME = r"\b\w{0,2}id\b|fatal|injur|death|dead|activ|verif|check|valid|damag|road|visib|affect|people|person"
_MEASURE_NAME = r"area|size|volume|depth|length|width|height|count|number"
# Fewer zeros than this look like an attribute of landslides, not like a sample of stable ground.
_STABLE_SHARE = 0.2


def read_places(source: Source, cache: Cache, target: Target | None = None) -> Features:
    """Multipoints count point by point, and so do the parts of a file that is one multipart feature."""
    features = read_features(source, cache, target)
    is_only = len(features) == 1 and not source.is_raster and not features.left_out
    to_split = (shapely.get_dimensions(features.geometry) == 0) | is_only
    count = int(np.where(to_split, shapely.get_num_geometries(features.geometry), 1).sum())
    check_table_size(count, count * len(features.fields.columns), source.name)
    return features.split(to_split)


def split_labels(features: Features, label: str | None) -> tuple[Features, Array]:
    """The landslides, and which of `features` a label column marks as stable ground."""
    if label is None:
        label, question = _find_label(features)
        features = replace(features, questions=features.questions + question)
    if label is None or label.lower() == NO_FIELD:
        return features, np.zeros(len(features), bool)
    values = comparable(features.column(label, "label").tolist())
    stable, blank = _is_no(values), values == ""
    landslides = features.keep(~stable, f'are marked as no landslide in "{label}"')
    landslides = landslides.keep(~blank[~stable], f'have no value in "{label}"')
    if not len(landslides):
        raise UnusableDataError(
            f'{features.name}: the column "{label}" marks no row as a landslide. Mark landslides with 1.',
            remedies.NO_LABEL,
        )
    return landslides, stable


def _is_no(values: Array) -> Array:
    return np.isin(values, [value for value in set(values) if value in _NO or names.suggests_stable_ground(value)])


def _find_label(features: Features) -> tuple[str | None, tuple[AmbiguousFileError, ...]]:
    sure, possible = [], []
    for name in features.fields.columns:
        if names.suggests(f"{_OTHER_NAME}|{_MEASURE_NAME}", name) or features.fields[name].astype(str).nunique() > 12:
            continue
        values = comparable(features.fields[name].tolist())
        no = _is_no(values)
        others = set(values[~no]) - {""}
        is_binary = all(value in _YES or names.suggests_landslides(value) for value in others)
        is_named = names.suggests(_LABEL_NAME, name) or (
            names.suggests_landslides(name) and len(names.words(name).split()) < 3
        )
        says_stable = any(names.suggests_stable_ground(value) for value in set(values))
        if no.any() and others and is_binary and (is_named or says_stable):
            sure.append(name)
        elif (no.mean() >= _STABLE_SHARE and ((is_named and others) or says_stable or others == {"1"})) or (
            no.all() and is_named and not names.suggests(r"\b(value|dn|class)\b", name)
        ):
            possible.append(name)
    if len(sure) == 1 or not sure + possible:
        return (sure[0] if sure else None), ()
    choices = sure or possible
    cause = f"{features.name}: {' or '.join(choices)} may mark rows that are not landslides."
    wanted = f'the column that holds 1 for a landslide and 0 for none, or "{NO_FIELD}" if every row is a landslide'
    return (sure[0] if sure else None), (AmbiguousFileError(cause, "label", wanted, [*choices, NO_FIELD]),)
