import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from lsm_core.clustering import Chameleon
from lsm_core.clustering.graph import Graph, neighbour_graph, numbered_in_order
from lsm_core.clustering.modularity import Merger, structural_equivalence
from lsm_core.clustering.neighbours import NeighbourIndex
from lsm_core.clustering.prototypes import Prototypes

TRIANGLES = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5)]


def modularity(graph, labels):
    total = graph.weights.sum()
    inside = graph.weights[labels[graph.first] == labels[graph.second]].sum()
    return float(inside / total - ((np.bincount(labels, graph.degrees) / (2 * total)) ** 2).sum())


def unit_graph(edges):
    first, second = np.array(edges).T
    return Graph(second.max() + 1, first.copy(), second.copy(), np.ones(len(edges)))


@pytest.mark.parametrize(("count", "dimensions", "listed"), [(5, 1, 5), (700, 2, 16), (3000, 7, 16), (900, 20, 1)])
def test_neighbours_match_scipy(count, dimensions, listed):
    random = np.random.default_rng(count)
    points, queries = 5e6 + 1000 * random.normal(size=(2, count, dimensions))
    found, apart = NeighbourIndex.of(points).nearest(queries.T, listed)
    expected, _ = KDTree(points).query(queries, range(1, listed + 1))
    assert apart == pytest.approx(expected, rel=1e-4, abs=1e-2)
    assert np.linalg.norm(points[found] - queries[:, None], axis=2) == pytest.approx(expected, rel=1e-4, abs=1e-2)


def test_known_graph():
    graph = neighbour_graph(np.array([[0.0], [1], [3], [7]]), 1)
    assert (graph.first.tolist(), graph.second.tolist()) == ([0, 1, 2], [1, 2, 3])
    assert graph.weights == pytest.approx([0.6, 0.428571, 0.272727], abs=5e-7)


def test_known_merges_of_two_triangles():
    graph = unit_graph(TRIANGLES)
    assert structural_equivalence(graph).tolist() == [0, 1, 1, 2, 1, 1, 0]
    steps = (
        [0, 1, 2, 3, 4, 5],
        [0, 0, 2, 3, 4, 5],
        [0, 0, 2, 3, 4, 4],
        [0, 0, 0, 3, 4, 4],
        [0, 0, 0, 4, 4, 4],
        [0] * 6,
    )
    values = [modularity(graph, np.array(labels)) for labels in steps]
    assert values[0] == pytest.approx(-0.173469, abs=5e-7)
    assert np.diff(values) == pytest.approx([0.102041, 0.102041, 0.163265, 0.163265, -0.357143], abs=5e-7)
    assert Merger.of(graph).labels().tolist() == [0, 0, 0, 1, 1, 1]
    assert [Merger.of(graph).labels(gamma).max() + 1 for gamma in (0.2, 1, 3, 4)] == [1, 2, 4, 6]


@pytest.mark.parametrize(("stop_early", "groups", "value"), [(True, 9, 0.254438), (False, 3, 0.565089)])
def test_known_answers_with_a_star(stop_early, groups, value):
    graph = unit_graph(TRIANGLES + [(6, leaf) for leaf in range(7, 13)])
    labels = Merger.of(graph).labels(stop_early=stop_early)
    assert (labels.max() + 1, modularity(graph, labels)) == (groups, pytest.approx(value, abs=5e-7))


@pytest.mark.parametrize(("seed", "resolution"), [(0, 0.5), (1, 1), (2, 4), (3, 12)])
def test_merging_matches_a_dense_twin(seed, resolution):
    graph = neighbour_graph(np.random.default_rng(seed).random((150, 3)), 6)
    ties = np.zeros((150, 150))
    ties[graph.first, graph.second] = ties[graph.second, graph.first] = graph.weights
    edges = list(zip(graph.first, graph.second, strict=True))
    unlike = [np.linalg.norm(np.delete(ties[one] - ties[other], [one, other])) for one, other in edges]
    assert structural_equivalence(graph) == pytest.approx(unlike, abs=1e-7)
    labels, merged = np.arange(150), True
    while merged:
        merged = False
        for _, (one, other) in sorted(zip(np.round(unlike, 6), edges, strict=True)):
            here, there = labels == labels[one], labels == labels[other]
            expected = resolution * ties[here].sum() * ties[there].sum() / ties.sum()
            if labels[one] != labels[other] and ties[here][:, there].sum() > expected:
                labels[there], merged = labels[one], True
    assert Merger.of(graph).labels(resolution).tolist() == numbered_in_order(labels).tolist()


def test_modularity_chooses_the_blobs_and_reaches_a_wanted_count():
    points, truth = make_blobs(1500, 5, centers=12 * np.eye(5), random_state=0)
    assert adjusted_rand_score(truth, Chameleon().fit_predict(points)) > 0.95
    assert abs(Chameleon(60, merging="modularity").fit(points).n_clusters_ - 60) <= 2


def test_identical_rows_share_a_cluster_and_form_no_islands():
    points, _ = make_blobs(200, 2, centers=[[0, 0], [20, 0]], random_state=0)
    assert (
        Chameleon().fit_predict(np.repeat(points, 30, axis=0))[::30].tolist()
        == Chameleon().fit_predict(points).tolist()
    )


def test_prototypes_stand_in_for_the_nearest_sampled_cell():
    random = np.random.default_rng(0)
    points, others = random.random((2, 12_000, 4)) * [1, 0.6, 0.3, 0.1]
    labels = Chameleon(500, merging="modularity").fit_predict(points)
    exact = labels[KDTree(points).query(others)[1]]
    assert (Prototypes.of(points, labels).label(others.T) == exact).mean() > 0.999
    few = Prototypes.of(points, labels, 2000)
    assert len(few.groups) < 2300
    assert (few.label(others.T) == exact).mean() > 0.7
    # Where they differ, it is by a neighbouring group, which a smooth density hardly tells apart.
    means = np.bincount(labels, points[:, 0]) / np.bincount(labels)
    assert np.corrcoef(means[few.label(others.T)], means[exact])[0, 1] > 0.99
