"""The array type, and small array steps that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ranges_of(counts: Array) -> tuple[Array, Array]:
    """For counts (2, 3): the owners (0, 0, 1, 1, 1) and the positions (0, 1, 0, 1, 2) within each owner."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def group_means(values: Array, groups: Array, count: int) -> Array:
    """Mean of each row of `values` (columns, cells) in each group: shape (columns, groups). Empty groups give 0."""
    sizes = np.maximum(np.bincount(groups, minlength=count), 1)
    return np.array([np.bincount(groups, row, count) / sizes for row in values]).reshape(len(values), count)
