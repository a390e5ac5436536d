"""CA-AQD: Chameleon with an adaptive quadratic distance between intervals (de Carvalho and Lechevallier 2009)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsm_core.runtime.arrays import Array, group_means

_SETTLED = 0.02


@dataclass(frozen=True)
class Attributes:
    """Arrays of shape (attributes, points). Only the numeric attributes listed in `intervals` have a row of `radii`.

    `extra` coordinates, for categories and directions, stay outside the learned matrix.
    """

    centres: Array
    radii: Array
    intervals: tuple[int, ...]
    extra: Array

    def rows(self, which: Array | slice) -> Attributes:
        return Attributes(self.centres[:, which], self.radii[:, which], self.intervals, self.extra[:, which])

    def mapped(self, matrix: Array | None = None) -> Array:
        """Coordinates, (dimensions, points), whose squared Euclidean distance is the quadratic one plus the extras'.

        The distance over both bounds equals 2 (dc' M dc + dr' M dr) for the differences of centres and radii.
        """
        parts = []
        for values, rows in ((self.centres, range(len(self.centres))), (self.radii, self.intervals)):
            if matrix is None or not len(values):
                parts.append(values * values.dtype.type(np.sqrt(2)))
            else:
                parts.append(np.linalg.cholesky(2 * matrix[np.ix_(rows, rows)]).T.astype(values.dtype) @ values)
        return np.vstack([*parts, self.extra])


def scatter_matrix(attributes: Attributes, labels: Array) -> Array:
    """The scatter of both bounds about their groups' prototypes."""
    centres, radii = (
        values - group_means(values, labels, labels.max() + 1)[:, labels]
        for values in (attributes.centres, attributes.radii)
    )
    scatter = 2 * centres @ centres.T
    scatter[np.ix_(attributes.intervals, attributes.intervals)] += 2 * radii @ radii.T
    return np.asarray(scatter)


def adapted_matrix(scatter: Array, shrinkage: float = 0.1) -> Array:
    """The matrix of determinant 1 that makes the groups tightest. Shrinkage keeps a singular scatter usable."""
    size = len(scatter)
    values, vectors = np.linalg.eigh((1 - shrinkage) * scatter + shrinkage * np.trace(scatter) / size * np.eye(size))
    values = np.maximum(values, 1e-12 * values.max())
    return np.asarray(np.exp(np.log(values).mean()) * (vectors / values) @ vectors.T)


def adaptive_groups(
    attributes: Attributes, group: Callable[[Array], Array], rounds: int = 5, shrinkage: float = 0.1
) -> tuple[Array, Array, int]:
    """Group and adapt in turn. Returns the last labels, the matrix that made them, and the number of rounds."""
    matrix = np.eye(len(attributes.centres))
    for done in range(1, rounds + 1):
        labels = group(attributes.mapped(matrix).T)
        scatter = scatter_matrix(attributes, labels)
        if done == rounds or np.trace(scatter) <= 1e-12:
            break
        adapted = adapted_matrix(scatter, shrinkage)
        if np.linalg.norm(adapted - matrix) < _SETTLED * np.linalg.norm(matrix):
            break
        matrix = adapted
    return labels, matrix, done
