"""The typical factor values of groups of cells, in the factors' own units."""

from typing import Any

import numpy as np

from lsm_core.factors.table import Table
from lsm_core.methods.coding import direction_parts
from lsm_core.runtime.arrays import Array, group_means


def profiles(table: Table, labels: Array, count: int) -> list[dict[str, Any]]:
    """The mean; for an interval, of each bound; for directions, the circular mean; for categories, the commonest."""
    columns: dict[str, list[Any]] = {}
    for factor in table.factors:
        if factor.kind == "categorical":
            names = list(factor.categories.values())
            level = np.searchsorted(np.array(list(factor.categories), np.float32), table.value(factor))
            counts = np.bincount(labels * len(names) + level, minlength=count * len(names)).reshape(count, -1)
            columns[factor.name] = [names[commonest] for commonest in counts.argmax(axis=1)]
        elif factor.kind == "circular":
            east, north = group_means(np.array(direction_parts(table.value(factor))), labels, count)
            columns[factor.name] = (np.degrees(np.arctan2(east, north)) % 360).tolist()
        else:
            means = group_means(table.values[table.columns_of(factor)], labels, count)
            columns[factor.name] = (means.T if factor.kind == "interval" else means[0]).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
