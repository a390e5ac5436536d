import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import normalized_mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from lsm_core.clustering import CAAQD, KPSO, Chameleon, FuzzyCMeans, TwoStep
from lsm_core.clustering.bisection import Bisector
from lsm_core.clustering.centres import (
    fuzzy_centres,
    kmeans_centres,
    memberships,
    nearest_centre,
    swarm_fitness,
    swarm_velocity,
)
from lsm_core.clustering.graph import Graph, neighbour_graph
from lsm_core.clustering.two_phase import Cluster, Ties, improved_score, original_score

LINE = np.array([[0.0], [1], [4], [5]])


@parametrize_with_checks([Chameleon(), Chameleon(2), CAAQD(), TwoStep(), FuzzyCMeans(), KPSO(max_iter=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_known_scores_of_the_two_phase_form():
    edges = {
        (0, 1): 4,
        (0, 3): 1,
        (1, 2): 1,
        (2, 3): 4,
        (2, 4): 1,
        (3, 5): 0.5,
        (4, 5): 3,
        (4, 6): 5,
        (4, 7): 2,
        (5, 6): 2,
        (6, 7): 3,
    }
    first, second = np.array(list(edges)).T.copy()
    graph = Graph(8, first, second, np.array(list(edges.values())))
    bisect = Bisector(np.array([[0.0], [2], [1], [3]] * 2), graph.adjacency())
    one, other = (
        Cluster(nodes, inner, Ties(*bisect(nodes, 0.5)[1:]))
        for nodes, inner in ((np.arange(4), Ties(10, 4)), (np.arange(4, 8), Ties(15, 5)))
    )
    assert (one.waist, other.waist) == ((2, 2), (9, 3))
    assert original_score(Ties(1.5, 2), one, other) == pytest.approx(0.272727 * 0.375**2, abs=5e-7)
    assert original_score(Ties(1.5, 2), one, other) == pytest.approx(0.038352, abs=5e-7)
    assert improved_score(Ties(1.5, 2), one, other) == pytest.approx(0.030375)


@pytest.mark.parametrize("seed", range(4))
def test_a_bisection_is_balanced_counted_right_and_no_worse_than_its_start(seed):
    points = np.random.default_rng(seed).random((400, 2)) * [2, 1]
    graph = neighbour_graph(points, 8)
    second, weight, edges = Bisector(points, graph.adjacency())(np.arange(400), 0.25)
    cut, halved = second[graph.first] != second[graph.second], points[:, 0] > np.median(points[:, 0])
    assert (weight, edges) == (pytest.approx(graph.weights[cut].sum()), cut.sum())
    assert 100 <= second.sum() <= 300
    assert weight < graph.weights[halved[graph.first] != halved[graph.second]].sum()


@pytest.mark.parametrize("name", ["t4.8k", "t5.8k", "t7.10k", "t8.8k"])
def test_recovers_the_chameleon_papers_shapes(shared, name):
    shapes = pd.read_csv(shared / "clustering" / f"chameleon_{name}.csv")
    count, real = shapes["label"].max() + 1, shapes["label"] >= 0
    labels = Chameleon(n_clusters=count).fit_predict(shapes[["x", "y"]])
    assert len(set(labels)) == count
    assert normalized_mutual_info_score(shapes["label"][real], labels[real]) >= 0.9


@pytest.mark.parametrize("merging", ["two-phase", "two-phase-1999"])
@pytest.mark.parametrize(
    "shapes", [make_moons(1000, noise=0.06, random_state=0), make_circles(1000, noise=0.04, factor=0.5, random_state=0)]
)
def test_follows_shapes_that_k_means_cannot(shapes, merging):
    assert normalized_mutual_info_score(shapes[1], Chameleon(2, merging=merging).fit_predict(shapes[0])) > 0.95


def test_known_k_means():
    centres = kmeans_centres(LINE, 2, np.random.default_rng(0))
    assert (sorted(centres.ravel()), (nearest_centre(LINE, centres)[1] ** 2).sum()) == ([0.5, 4.5], 1)


def test_k_means_is_as_tight_as_scikit_learns():
    points = np.random.default_rng(0).normal(size=(1500, 4))
    centres = kmeans_centres(points, 20, np.random.default_rng(0))
    labels, distances = nearest_centre(points, centres)
    assert labels.tolist() == np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1).tolist()
    assert (distances**2).sum() < 1.02 * KMeans(20, n_init=10, random_state=0).fit(points).inertia_


def test_known_fuzzy_c_means():
    start = np.array([[1.0], [4]])
    assert memberships(LINE, start)[:, 0] == pytest.approx([0.941176, 1, 0, 0.058824], abs=5e-7)
    assert fuzzy_centres(LINE, start, 1)[0].ravel() == pytest.approx([0.538462, 4.461538], abs=5e-7)
    assert fuzzy_centres(LINE, start)[0].ravel() == pytest.approx([0.4969, 4.5031], abs=5e-5)


def test_known_swarm_steps():
    points = np.array([[0.0], [1], [2], [10], [14]])
    assert swarm_fitness(points, np.array([[1.0], [12]])) == pytest.approx(1.333333, abs=5e-7)
    assert swarm_fitness(points, np.array([[1.0], [99]])) == np.inf
    assert swarm_velocity(0.5, 1, 2, 4, [0.5, 0.25]) == pytest.approx(2.2225)


def test_the_swarm_improves_on_its_k_means_start():
    points, _ = make_blobs(300, centers=4, random_state=0)
    assert KPSO(4).fit(points).fitness_ < KPSO(4, max_iter=0).fit(points).fitness_
