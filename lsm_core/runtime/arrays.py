"""The array type, and small array steps that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MaskedArray = np.ma.MaskedArray[Any, Any]


def masked(values: Array, dtype: type = np.float32) -> MaskedArray:
    """Masked where the values are NaN."""
    missing = np.isnan(values)
    data = values if dtype is np.float32 else np.where(missing, 0, values).astype(dtype)
    return np.ma.MaskedArray(data, missing)  # type: ignore[no-untyped-call]


def ranges_of(counts: Array) -> tuple[Array, Array]:
    """For counts (2, 3): the owners (0, 0, 1, 1, 1) and the positions (0, 1, 0, 1, 2) within each owner."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def group_means(values: Array, groups: Array, count: int) -> Array:
    """Mean of each row of `values` (columns, cells) in each group: shape (columns, groups). Empty groups give 0."""
    sizes = np.maximum(np.bincount(groups, minlength=count), 1)
    return np.array([np.bincount(groups, row, count) / sizes for row in values]).reshape(len(values), count)
