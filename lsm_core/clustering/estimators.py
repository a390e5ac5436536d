"""scikit-learn estimators over the algorithms of this package."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from lsm_core.clustering.centres import fuzzy_centres, memberships, nearest_centre, swarm_centres, swarm_fitness
from lsm_core.clustering.chameleon import Grouper, Merging
from lsm_core.clustering.prototypes import Prototypes
from lsm_core.clustering.quadratic import Attributes, adaptive_groups
from lsm_core.clustering.twostep import Criterion, fit_twostep
from lsm_core.runtime.arrays import Array

Seed = int | np.random.RandomState | None


class _Clusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_clusters: int | None
    labels_: Array

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        points = validate_data(self, X, dtype=np.float64)
        if self.n_clusters is not None:
            check_scalar(self.n_clusters, "n_clusters", (int, np.integer), min_val=1)
            if self.n_clusters > len(points):
                raise ValueError(f"n_samples={len(points)} should be at least n_clusters={self.n_clusters}.")
        self.labels_ = self._fit(points)
        self.n_clusters_ = len(np.unique(self.labels_))
        return self

    def predict(self, X: Any) -> Array:
        """The cluster of each new row."""
        check_is_fitted(self)
        return self._predict(validate_data(self, X, dtype=np.float64, reset=False))

    def _fit(self, points: Array) -> Array:
        raise NotImplementedError

    def _predict(self, points: Array) -> Array:
        raise NotImplementedError


def _generator(seed: Seed) -> np.random.Generator:
    return np.random.default_rng(check_random_state(seed).randint(2**31))


def _check_choice(value: str, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


class Chameleon(_Clusterer):
    """Clustering on a nearest-neighbour graph.

    `merging` is "modularity" (Mao et al. 2021), "two-phase" (Karypis et al. 1999, with Chameleon 2's improvements),
    "two-phase-1999" (with the original score) or "auto": two-phase when `n_clusters` is given, since it follows shapes
    best, and else modularity, which chooses the count. There a higher `resolution` gives more clusters, and
    `stop_early` is the paper's own stopping rule. A new row joins the cluster of the nearest fitted one.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | None = None,
        merging: Merging | Literal["auto"] = "auto",
        resolution: float | None = None,
        stop_early: bool = False,
    ) -> None:
        self.n_clusters, self.n_neighbors, self.merging = n_clusters, n_neighbors, merging
        self.resolution, self.stop_early = resolution, stop_early

    def _fit(self, points: Array) -> Array:
        labels = _grouper(self.n_clusters, self.n_neighbors, self.merging, self.resolution, self.stop_early)(points)
        self.prototypes_ = Prototypes.of(points, labels)
        return labels

    def _predict(self, points: Array) -> Array:
        return self.prototypes_.label(points.T)


def _grouper(
    count: int | None,
    neighbours: int | None,
    merging: Merging | Literal["auto"],
    resolution: float | None = None,
    stop_early: bool = False,
) -> Grouper:
    _check_choice(merging, "merging", ("auto", *get_args(Merging)))
    if merging == "auto":
        merging = "modularity" if count is None else "two-phase"
    return Grouper(count, neighbours, merging, stop_early=stop_early, resolution=resolution)


class CAAQD(_Clusterer):
    """Chameleon with an adaptive quadratic distance, for interval-valued data (Mao et al. 2021).

    `intervals` lists the pairs of columns that hold a lower and an upper bound; "pairs" means columns 0 and 1, 2 and
    3, and so on. Other columns are point values. With `scale`, each attribute is first scaled to 0 to 1.
    `matrix_` is the learned matrix, over the intervals and then the other columns.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        intervals: Sequence[tuple[int, int]] | Literal["pairs"] | None = None,
        n_neighbors: int | None = None,
        merging: Merging | Literal["auto"] = "modularity",
        shrinkage: float = 0.1,
        max_iter: int = 5,
        scale: bool = True,
    ) -> None:
        self.n_clusters, self.intervals, self.n_neighbors, self.merging = n_clusters, intervals, n_neighbors, merging
        self.shrinkage, self.max_iter, self.scale = shrinkage, max_iter, scale

    def _bounds(self, points: Array) -> tuple[Array, Array, int]:
        columns = points.shape[1]
        if isinstance(self.intervals, str):
            _check_choice(self.intervals, "intervals", ("pairs",))
            if columns % 2:
                raise ValueError('intervals="pairs" needs an even number of columns.')
            pairs = np.arange(columns).reshape(-1, 2)
        else:
            pairs = np.array([] if self.intervals is None else self.intervals, int).reshape(-1, 2)
        others = np.setdiff1d(np.arange(columns), pairs)
        lower, upper = (points[:, np.append(bound, others)].T for bound in pairs.T)
        if (lower > upper).any():
            raise ValueError("A lower bound is above its upper bound. Each pair of intervals is (lower, upper).")
        return lower, upper, len(pairs)

    def _attributes(self, points: Array) -> Attributes:
        lower, upper, count = self._bounds(points)
        centres, radii = ((lower + upper) / 2 - self.offsets_) / self.spans_, (upper - lower) / 2 / self.spans_
        return Attributes(centres, radii[:count], tuple(range(count)), np.empty((0, len(points))))

    def _fit(self, points: Array) -> Array:
        lower, upper, _ = self._bounds(points)
        self.offsets_ = lower.min(axis=1, keepdims=True)
        spans = upper.max(axis=1, keepdims=True) - self.offsets_
        self.spans_ = np.where((spans > 0) & self.scale, spans, 1)
        attributes, group = self._attributes(points), _grouper(self.n_clusters, self.n_neighbors, self.merging)
        labels, self.matrix_, self.n_iter_ = adaptive_groups(attributes, group, self.max_iter, self.shrinkage)
        self.prototypes_ = Prototypes.of(attributes.mapped(self.matrix_).T, labels)
        return labels

    def _predict(self, points: Array) -> Array:
        return self.prototypes_.label(self._attributes(points).mapped(self.matrix_))


class TwoStep(_Clusterer):
    """TwoStep cluster analysis (Chiu et al. 2001), for continuous and categorical columns together.

    `categorical` lists the columns that hold class codes. With `n_clusters=None`, a count up to `max_clusters` is
    chosen by `criterion`, "bic" or "aic". `criterion_[j - 1]` is its value for j clusters.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        categorical: Sequence[int] | None = None,
        max_clusters: int = 15,
        criterion: Criterion = "bic",
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters, self.categorical, self.max_clusters = n_clusters, categorical, max_clusters
        self.criterion, self.random_state = criterion, random_state

    def _split(self, points: Array) -> tuple[Array, Array]:
        columns = [] if self.categorical is None else list(self.categorical)
        return np.delete(points, columns, axis=1), points[:, columns]

    def _fit(self, points: Array) -> Array:
        _check_choice(self.criterion, "criterion", ("bic", "aic"))
        self.model_ = fit_twostep(
            *self._split(points), _generator(self.random_state), self.n_clusters, self.max_clusters, self.criterion
        )
        self.criterion_ = self.model_.criterion
        return self._predict(points)

    def _predict(self, points: Array) -> Array:
        return self.model_.assign(*self._split(points))


class _CentreClusterer(_Clusterer):
    cluster_centers_: Array

    def _count(self, points: Array) -> int:
        """These methods cannot choose a count, so TwoStep chooses it for them."""
        return self.n_clusters or int(TwoStep().fit(points).n_clusters_)

    def _predict(self, points: Array) -> Array:
        return nearest_centre(points, self.cluster_centers_)[0]


class FuzzyCMeans(_CentreClusterer):
    """Fuzzy c-means with exponent 2. `memberships_` has each row's share in each cluster; its label is the largest."""

    def __init__(
        self, n_clusters: int | None = None, *, max_iter: int = 300, tol: float = 1e-5, random_state: Seed = 0
    ) -> None:
        self.n_clusters, self.max_iter, self.tol, self.random_state = n_clusters, max_iter, tol, random_state

    def _fit(self, points: Array) -> Array:
        from sklearn.cluster import kmeans_plusplus

        start, _ = kmeans_plusplus(points, self._count(points), random_state=self.random_state)
        self.cluster_centers_, self.n_iter_ = fuzzy_centres(points, start, self.max_iter, self.tol)
        self.memberships_ = memberships(points, self.cluster_centers_)
        return self._predict(points)


class KPSO(_CentreClusterer):
    """K-means refined by a particle swarm (van der Merwe and Engelbrecht 2003). `fitness_` is what it minimises."""

    def __init__(
        self, n_clusters: int | None = None, *, n_particles: int = 10, max_iter: int = 100, random_state: Seed = 0
    ) -> None:
        self.n_clusters, self.n_particles, self.max_iter, self.random_state = (
            n_clusters,
            n_particles,
            max_iter,
            random_state,
        )

    def _fit(self, points: Array) -> Array:
        random = _generator(self.random_state)
        self.cluster_centers_ = swarm_centres(points, self._count(points), random, self.n_particles, self.max_iter)
        self.fitness_, self.n_iter_ = swarm_fitness(points, self.cluster_centers_), self.max_iter
        return self._predict(points)
