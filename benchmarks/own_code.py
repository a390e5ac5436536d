"""Our own code beside the library call that it stands in for, on one thread: `python benchmarks/own_code.py`."""

import os

import numpy as np
import pyflwdir
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize
from scipy.spatial import KDTree
from sites import markdown
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits
from timing import seconds

from lsm_core.clustering.neighbours import NeighbourIndex
from lsm_core.factors import flow
from lsm_core.methods import network

RANDOM = np.random.default_rng(0)


def neighbours():
    """As when Chameleon gives each cell the group of the nearest prototype."""
    points, queries = (
        RANDOM.random((count, 9), "float32") * np.linspace(1, 0.2, 9, dtype="f4") for count in (2000, 300_000)
    )
    index, by_column = NeighbourIndex.of(points), np.ascontiguousarray(queries.T)
    tree, brute = KDTree(points), NearestNeighbors(n_neighbors=1, algorithm="brute").fit(points)
    ours = seconds(lambda: index.nearest(by_column))
    yield "Nearest neighbours", ours, "SciPy's `KDTree`", seconds(lambda: tree.query(queries))
    yield "The same", ours, "scikit-learn's brute force", seconds(lambda: brute.kneighbors(queries))


def minimiser():
    """Ninety networks, as for one validated FR+ANN map. Both use the same compiled loss, and stop at the same one."""
    inputs = RANDOM.normal(size=(8, 1024)).astype("float32")
    targets = (RANDOM.logistic(size=1024) < inputs[0] + inputs[1] / 2).astype("float32")
    starts, activations = RANDOM.uniform(-0.5, 0.5, (90, 171)), np.empty((17, 1024), "float32")

    def loss(parameters):
        gradient = np.empty(len(parameters))
        return network.loss_and_gradient(parameters, inputs, targets, activations, gradient), gradient

    def ours(start):
        network._minimise(parameters := start.copy(), inputs, targets, 17)
        return loss(parameters)[0]

    def theirs(start):
        return minimize(loss, start, jac=True, method="L-BFGS-B", options={"gtol": 1e-5, "maxiter": 500}).fun

    assert abs(ours(starts[0]) - theirs(starts[0])) < 1e-4
    times = [seconds(lambda train=train: list(map(train, starts))) for train in (ours, theirs)]
    yield "L-BFGS", times[0], "SciPy's `minimize`", times[1]


def accumulation():
    heights = gaussian_filter(RANDOM.normal(size=(2000, 2000)), 6).astype("float32") * 500
    directions = pyflwdir.dem.fill_depressions(heights)[1]
    below = pyflwdir.from_array(directions, "d8").idxs_ds.astype("int32")

    def ours():
        upstream = np.ones(len(below), "int32")
        flow._accumulate(below, np.zeros(len(below), "int8"), upstream, np.empty_like(below))
        return upstream

    def theirs():
        return pyflwdir.Flwdir(below).accuflux(np.ones(len(below), "int32"))

    assert np.array_equal(ours(), theirs())
    yield "Flow accumulation", seconds(ours), "pyflwdir's `accuflux`", seconds(theirs)


if __name__ == "__main__":
    os.environ["LSM_THREADS"] = "1"
    with threadpool_limits(1):
        found = [*neighbours(), *minimiser(), *accumulation()]
    rows = [[work, f"{ours:.2f}", peer, f"{theirs:.2f}", f"{theirs / ours:.1f}"] for work, ours, peer, theirs in found]
    print(markdown(["Work", "Seconds", "Library", "Its seconds", "Times faster"], rows))
