"""The clustering methods that Mao et al. compare with. Each replaces only Chameleon's grouping step."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from lsm_core.clustering.centres import fuzzy_centres, kmeans_centres, nearest_centre, swarm_centres
from lsm_core.clustering.prototypes import Prototypes
from lsm_core.methods.groups import GroupMethod, GroupOptions
from lsm_core.runtime.arrays import Array


def _groups_of(points: Array, centres: Array) -> tuple[Array, Prototypes]:
    used, labels = np.unique(nearest_centre(points, centres)[0], return_inverse=True)
    return labels, Prototypes.of(centres[used], np.arange(len(used)))


class KMeansOptions(GroupOptions):
    starts: int = Field(default=3, ge=1, le=100, title="Starts")
    """K-means is run from so many k-means++ starts, and the tightest result is kept."""


class KMeansMethod(GroupMethod[KMeansOptions]):
    name = "kmeans"
    title = "K-means"
    summary = "Groups cells round their nearest centre, and rates each group by its landslides."
    options_type = KMeansOptions

    def cluster(self, points: Array) -> tuple[Array, Prototypes]:
        return _groups_of(points, kmeans_centres(points, self.count, self.random(), self.options.starts))


class FuzzyOptions(GroupOptions):
    rounds: int = Field(default=30, ge=1, le=1000, title="Rounds")
    """The most rounds of updating memberships and centres."""


class FuzzyMethod(GroupMethod[FuzzyOptions]):
    name = "fcm"
    title = "Fuzzy c-means"
    summary = "Gives each cell a share in every group, and rates the group in which its share is largest."
    options_type = FuzzyOptions

    def cluster(self, points: Array) -> tuple[Array, Prototypes]:
        start = kmeans_centres(points, self.count, self.random(), starts=1, rounds=1)
        return _groups_of(points, fuzzy_centres(points, start, self.options.rounds)[0])


class SwarmOptions(GroupOptions):
    particles: int = Field(default=10, ge=2, le=100, title="Particles")
    """Each particle is a full set of centres. One starts from K-means."""

    rounds: int = Field(default=20, ge=1, le=1000, title="Rounds")
    """How many times the swarm moves."""


class SwarmMethod(GroupMethod[SwarmOptions]):
    name = "kpso"
    title = "KPSO"
    summary = "K-means refined by a particle swarm, with each group rated by its landslides."
    options_type = SwarmOptions

    def cluster(self, points: Array) -> tuple[Array, Prototypes]:
        return _groups_of(
            points, swarm_centres(points, self.count, self.random(), self.options.particles, self.options.rounds)
        )
