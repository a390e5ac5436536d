import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from lsm_core.clustering import TwoStep
from lsm_core.clustering.preclustering import precluster
from lsm_core.clustering.summaries import Summariser, distances
from lsm_core.clustering.twostep import choose_count, fit_twostep

NUMBERS, LETTERS = np.array([[0.0], [1], [4], [5]]), np.array([[0], [0], [1], [1]])
IRIS, NONE = load_iris().data, np.empty((150, 0))
RANDOM = np.random.default_rng(0)


def test_known_distances_and_criterion():
    summariser = Summariser.fit(NUMBERS, LETTERS)
    records = summariser.summarise(NUMBERS, LETTERS)
    assert distances(records, records, summariser.layout)[0, 1:3] == pytest.approx([0.043172, 1.920377], abs=5e-7)
    fit = fit_twostep(NUMBERS, LETTERS, RANDOM)
    assert fit.gaps[0] == pytest.approx(3.805476, abs=5e-7)
    assert fit.criterion[:2] == pytest.approx([11.942524, 8.490455], abs=5e-7)
    assert precluster(records, summariser.layout, 0.1)[:, 0].tolist() == [2, 2]


def test_known_answers_for_iris():
    fit = fit_twostep(IRIS, NONE, RANDOM)
    assert fit.criterion[:4] == pytest.approx([453.970, 263.847, 245.823, 260.555], abs=5e-4)
    assert fit.criterion[0] == pytest.approx(600 * np.log(1 + 149 / 150) + 8 * np.log(150))
    aic = fit_twostep(IRIS, NONE, RANDOM, criterion="aic").criterion
    assert aic[:4] == pytest.approx([429.885, 215.677, 173.568, 164.215], abs=5e-4)
    gains = np.diff(fit.criterion)
    assert gains[1:3] / gains[0] == pytest.approx([0.0948, -0.0775], abs=5e-5)
    assert fit.gaps[:2] / fit.gaps[1:3] == pytest.approx([3.962, 2.292], abs=5e-4)
    assert fit.clusters[:, 0].tolist() == [49, 101]
    assert fit.assign(IRIS, NONE).tolist() == [0] * 50 + [1] * 100


def test_a_close_second_jump_takes_the_larger_count():
    criterion = np.array([100.0, 60, 30, 10, 9.9, 9.8])
    assert choose_count(criterion, np.array([80, 40, 21, 20, 19, 18.0]), 15) == 3
    assert choose_count(criterion, np.array([160, 40, 21, 20, 19, 18.0]), 15) == 2
    assert choose_count(criterion[::-1], np.ones(6), 15) == 1


@pytest.mark.parametrize("seed", range(4))
def test_distance_matches_a_plain_numpy_twin(seed):
    random = np.random.default_rng(seed)
    numbers, letters = random.normal(size=(40, 3)), random.integers(4, size=(40, 2))
    standard = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0, ddof=1)

    def likelihood(rows):
        shares = [np.unique(column, return_counts=True)[1] / len(column) for column in letters[rows].T]
        entropy = sum(-(share * np.log(share)).sum() for share in shares)
        return -len(letters[rows]) * (0.5 * np.log(1 + standard[rows].var(axis=0)).sum() + entropy)

    summariser = Summariser.fit(numbers, letters)
    groups = np.add.reduceat(summariser.summarise(numbers, letters), [0, 15])
    expected = likelihood(slice(15)) + likelihood(slice(15, 40)) - likelihood(slice(40))
    assert distances(groups, groups, summariser.layout)[0, 1] == pytest.approx(expected)


def test_the_tree_keeps_every_record_in_at_most_512_entries():
    numbers, letters = RANDOM.normal(size=(8000, 4)), RANDOM.integers(5, size=(8000, 1))
    summariser = Summariser.fit(numbers, letters)
    records = summariser.summarise(numbers, letters)
    entries = precluster(records, summariser.layout)
    assert 30 < len(entries) <= 512
    assert entries.sum(axis=0) == pytest.approx(records.sum(axis=0), abs=1e-6)


def test_finds_the_number_of_blobs_through_the_tree():
    points, truth = make_blobs(6000, 4, centers=8 * np.eye(4), random_state=0)
    assert adjusted_rand_score(truth, TwoStep().fit_predict(points)) > 0.99
