"""Turns the marked cells of a raster into polygons, one for each patch of touching cells."""

import numpy as np
import pandas as pd
import shapely
from rasterio.features import shapes

from lsm_core.errors import UnusableDataError
from lsm_core.readers.features import Features
from lsm_core.readers.sources import Source
from lsm_core.readers.survey import survey_raster
from lsm_core.readers.tables import check_table_size
from lsm_core.runtime.threads import chunks
from lsm_core.storage.cache import Cache

_STRIP_CELLS = 16_000_000


def read_patches(source: Source, cache: Cache) -> Features:
    """Cells above 0 are marked. Cells of one value that touch, at a corner too, form a patch."""
    survey = survey_raster(source, cache, kind="categorical")
    raster = survey.raster
    pieces, values, cut = [], [], []
    for rows in chunks(raster.height, max(1, _STRIP_CELLS // raster.width)):
        block = raster.read(rows, slice(0, raster.width))
        if (block[block > 0] % 1 != 0).any():
            raise UnusableDataError(
                f"{source.name}: it holds measurements, not marked cells. Use a raster with 1 at the features and 0 "
                "elsewhere."
            )
        for outline, value in shapes(block, mask=block > 0, connectivity=8):
            piece = shapely.transform(
                shapely.geometry.shape(outline), lambda points, top=rows.start: np.add(points, [0, top])
            )
            pieces.append(piece)
            check_table_size(len(pieces), 0, source.name)
            values.append(value)
            cut.append(piece.bounds[1] == rows.start > 0 or piece.bounds[3] == rows.stop < raster.height)
    patches, kept_values = _rejoined(
        shapely.make_valid(np.array(pieces, object)), np.array(values), np.array(cut, bool)
    )
    geometry = shapely.transform(patches, lambda points: np.column_stack(raster.transform @ tuple(points.T)))
    notices = survey.ignoring_zero().notices
    return Features(source.name, geometry, pd.DataFrame({"value": kept_values}), raster.crs, notices)


def _rejoined(pieces: np.ndarray, values: np.ndarray, cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the pieces of patches that the edges of strips cut apart."""
    if not cut.any():
        return pieces, values
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edge, edge_values = pieces[cut], values[cut]
    first, second = shapely.STRtree(edge).query(edge, predicate="intersects")
    same = edge_values[first] == edge_values[second]
    count, patch = connected_components(coo_array((same[same], (first[same], second[same])), shape=(len(edge),) * 2))
    joined = [shapely.union_all(edge[patch == number]) for number in range(count)]
    joined_values = edge_values[np.unique(patch, return_index=True)[1]]
    return np.concatenate([pieces[~cut], np.array(joined, object)]), np.concatenate([values[~cut], joined_values])
