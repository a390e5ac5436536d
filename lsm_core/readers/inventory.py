"""Reads an inventory as one feature for each landslide."""

from __future__ import annotations

import numpy as np
import shapely

from lsm_core.readers.crs import Target
from lsm_core.readers.features import Features
from lsm_core.readers.sources import Source
from lsm_core.readers.tables import check_table_size
from lsm_core.readers.vectors import read_features
from lsm_core.storage.cache import Cache


def read_places(source: Source, cache: Cache, target: Target | None = None) -> Features:
    """Multipoints count point by point, and so do the parts of a file that is one multipart feature."""
    features = read_features(source, cache, target)
    is_only = len(features) == 1 and not source.is_raster and not features.left_out
    to_split = (shapely.get_dimensions(features.geometry) == 0) | is_only
    count = int(np.where(to_split, shapely.get_num_geometries(features.geometry), 1).sum())
    check_table_size(count, count * len(features.fields.columns), source.name)
    return features.split(to_split)
