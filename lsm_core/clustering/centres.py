"""Methods that describe each cluster by a centre: K-means, fuzzy c-means and KPSO. Arrays are (points, dimensions)."""

from __future__ import annotations

import numpy as np

from lsm_core.runtime.arrays import Array, group_means
from lsm_core.runtime.compiled import vector_kernel
from lsm_core.runtime.progress import check_cancelled

_INERTIA, _PULL = 0.72, 1.49
_TILE = 256


def nearest_centre(points: Array, centres: Array) -> tuple[Array, Array]:
    """Each point's nearest centre and its distance. Centres move at every step, so no index would repay its making."""
    check_cancelled()
    labels, squares = np.zeros(len(points), np.int64), np.empty(len(points), points.dtype)
    _nearest(np.ascontiguousarray(points.T), np.ascontiguousarray(centres, points.dtype), labels, squares)
    return labels, np.sqrt(squares)


def kmeans_centres(points: Array, count: int, random: np.random.Generator, starts: int = 10, rounds: int = 50) -> Array:
    """Lloyd's iterations from k-means++, the best of `starts`. scikit-learn's sums depend on its number of threads."""
    points = np.asfortranarray(points)
    runs = []
    for _ in range(starts):
        centres, before = _spread_start(points, count, random), np.inf
        for _ in range(rounds):
            labels, distances = nearest_centre(points, centres)
            error = float(np.square(distances, dtype=float).sum())
            used = np.bincount(labels, minlength=len(centres)) > 0
            centres[used] = group_means(points.T, labels, len(centres)).T[used]
            if error >= before * (1 - 1e-3):
                break
            before = error
        runs.append((error, centres))
    return min(runs, key=lambda run: run[0])[1]


def _spread_start(points: Array, count: int, random: np.random.Generator) -> Array:
    rows, squares = [int(random.integers(len(points)))], np.full(len(points), np.inf)
    while len(rows) < count:
        squares = np.minimum(squares, nearest_centre(points, points[rows[-1:]])[1] ** 2)
        totals = np.cumsum(squares)
        if totals[-1] == 0:  # There are fewer distinct points than centres.
            break
        rows.append(int(np.searchsorted(totals, (1 - random.random()) * totals[-1])))
    return np.array(points[rows], order="C")


def memberships(points: Array, centres: Array) -> Array:
    """Shape (points, centres), for the exponent 2. A point on a centre belongs wholly to it."""
    check_cancelled()
    shares = np.empty((len(centres), len(points)), points.dtype)
    _memberships(np.ascontiguousarray(points.T), np.ascontiguousarray(centres, points.dtype), shares)
    return shares.T


def fuzzy_centres(points: Array, centres: Array, rounds: int = 300, tolerance: float = 1e-5) -> tuple[Array, int]:
    """Stops when no membership moves by `tolerance`. Returns the centres and the number of rounds."""
    points = np.asfortranarray(points)
    shares = memberships(points, centres)
    for done in range(1, rounds + 1):  # noqa: B007
        weights = (shares * shares).T
        centres = weights @ points / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
        before, shares = shares, memberships(points, centres)
        before -= shares
        if max(before.max(), -before.min()) < tolerance:
            break
    return centres, done


def swarm_fitness(points: Array, centres: Array) -> float:
    """The mean over clusters of the mean distance to the centre; infinite if a cluster is empty."""
    labels, distances = nearest_centre(points, centres)
    sizes = np.bincount(labels, minlength=len(centres))
    return float((np.bincount(labels, distances) / sizes).mean()) if sizes.all() else np.inf


def swarm_velocity(velocity: Array, position: Array, own_best: Array, best: Array, draws: Array) -> Array:
    return np.asarray(
        _INERTIA * velocity + _PULL * draws[0] * (own_best - position) + _PULL * draws[1] * (best - position)
    )


def swarm_centres(
    points: Array, count: int, random: np.random.Generator, particles: int = 10, rounds: int = 100
) -> Array:
    """Each particle is a full set of centres. One starts from K-means, and the others from random points."""
    points = np.asfortranarray(points)
    first = kmeans_centres(points, count, random, starts=1)
    positions = np.array(
        [first, *(points[random.choice(len(points), len(first), replace=False)] for _ in range(particles - 1))]
    )
    velocities, own_bests = np.zeros_like(positions), positions.copy()
    own_fitness = np.array([swarm_fitness(points, position) for position in positions])
    for _ in range(rounds):
        draws = random.random((2, *positions.shape), np.float32)
        velocities = swarm_velocity(velocities, positions, own_bests, own_bests[own_fitness.argmin()], draws)
        positions = np.clip(positions + velocities, points.min(axis=0), points.max(axis=0))
        fitness = np.array([swarm_fitness(points, position) for position in positions])
        better = fitness < own_fitness
        own_bests[better], own_fitness[better] = positions[better], fitness[better]
    return np.asarray(own_bests[own_fitness.argmin()])


@vector_kernel
def _squares_to(columns: Array, start: int, centre: Array, squares: Array) -> None:
    squares[:] = 0
    for axis in range(len(columns)):
        values, at = columns[axis, start : start + len(squares)], centre[axis]
        for point in range(len(squares)):
            squares[point] += (values[point] - at) * (values[point] - at)


@vector_kernel
def _nearest(columns: Array, centres: Array, labels: Array, least: Array) -> None:
    scratch = np.empty(_TILE, least.dtype)
    for start in range(0, len(labels), _TILE):
        best, chosen = least[start : start + _TILE], labels[start : start + _TILE]
        squares = scratch[: len(best)]
        _squares_to(columns, start, centres[0], best)
        for centre in range(1, len(centres)):
            _squares_to(columns, start, centres[centre], squares)
            for point in range(len(best)):
                chosen[point] = centre if squares[point] < best[point] else chosen[point]
                best[point] = min(best[point], squares[point])


@vector_kernel
def _memberships(columns: Array, centres: Array, shares: Array) -> None:
    tiny, one = np.float32(1e-30), np.float32(1)
    for start in range(0, shares.shape[1], _TILE):
        totals = np.zeros(min(_TILE, shares.shape[1] - start), shares.dtype)
        for centre in range(len(centres)):
            row = shares[centre, start : start + _TILE]
            _squares_to(columns, start, centres[centre], row)
            for point in range(len(row)):
                row[point] = one / (row[point] + tiny)
                totals[point] += row[point]
        for centre in range(len(centres)):
            row = shares[centre, start : start + _TILE]
            for point in range(len(row)):
                row[point] /= totals[point]
