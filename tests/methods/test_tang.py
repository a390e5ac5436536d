import numpy as np
import pytest
from making import susceptibility
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit

from lsm_core.factors.classes import classes_of
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.network import PENALTY, Network, input_importance, loss_and_gradient
from lsm_core.methods.ratings import AdditiveModel, Rated, published_ratings, smoothed_ratings

INPUT_WEIGHTS = np.array([[1.0, -2], [-3, 1], [0, 1]])


def test_known_ratings():
    assert published_ratings(np.array([10, 30, 60]), np.array([500, 300, 200])) == pytest.approx([0.2, 1, 3])
    assert published_ratings(np.array([0, 4, 6, 0]), np.array([50, 50, 0, 0])) == pytest.approx([0, 0.8, 120, 1])
    assert smoothed_ratings(np.array([0, 10, 0]), np.array([0.8, 0.2, 0])) == pytest.approx([0.2, 3, 1])


def test_known_factor_weights():
    assert input_importance(INPUT_WEIGHTS, np.array([[3.0], [-1]])) == pytest.approx([0.9375, 1.875, 0.1875])
    assert input_importance(INPUT_WEIGHTS, np.array([[3.0, 1], [-1, 1]])) == pytest.approx([1.03125, 1.6875, 0.28125])
    with_dead_node = np.column_stack([INPUT_WEIGHTS, np.zeros(3)])
    assert input_importance(with_dead_node, np.array([[3.0], [-1], [9]])) == pytest.approx([0.9375, 1.875, 0.1875])


@pytest.mark.parametrize(
    ("weights", "index", "normalised"),
    [((0.3125, 0.625, 0.0625), (0.4375, 1.59375, 1.6875), 0.925), ((1, 1, 1), (1.7, 3.5, 6), 0.418605)],
)
def test_known_index(weights, index, normalised):
    factors = tuple(Factor(name, "continuous") for name in "abc")
    ratings = np.array([[0.2, 1, 3], [0.5, 2, 1], [1, 0.5, 2]])
    rated = [
        Rated(factor, classes_of(factor, None, rule=[1, 2]), None, None, row, row)
        for factor, row in zip(factors, ratings, strict=True)
    ]
    scores = AdditiveModel(rated, dict(zip("abc", weights, strict=True))).score(
        Table(factors, np.tile(np.arange(3, dtype="float32"), (3, 1)))
    )
    assert scores == pytest.approx(index)
    assert (scores[1] - scores[0]) / np.ptp(scores) == pytest.approx(normalised, abs=1e-6)


def training_set():
    random = np.random.default_rng(0)
    inputs = random.random((8, 1000))
    targets = random.random(1000) < expit(np.array([9, 6, 4.5, 3, 1.5, 0, 0, 0]) @ (inputs - 0.5))
    return ((inputs - inputs.mean(axis=1, keepdims=True)) / inputs.std(axis=1, keepdims=True)).astype(
        "float32"
    ), targets


def plain_outputs(parameters, inputs):
    first, second, thresholds, last = np.split(parameters, [136, 153, 170])
    return expit(second @ expit(first.reshape(17, 8) @ inputs - thresholds[:, None]) - last)


def plain_loss(parameters, inputs, targets):
    return ((plain_outputs(parameters, inputs) - targets) ** 2).mean() + PENALTY * (parameters[:153] ** 2).sum()


def compiled_loss(parameters, inputs, targets):
    gradient = np.empty(171)
    return loss_and_gradient(
        parameters, inputs, targets.astype("float32"), np.empty((17, 1000), "float32"), gradient
    ), gradient


def test_back_propagation_matches_a_numpy_twin():
    data, parameters = training_set(), np.random.default_rng(1).normal(size=171)
    loss, gradient = compiled_loss(parameters, *data)
    assert loss == pytest.approx(plain_loss(parameters, *data), rel=1e-5)
    assert gradient == pytest.approx(approx_fprime(parameters, plain_loss, 1e-7, *data), abs=1e-5)
    assert Network(8, 17, parameters).predict(data[0]) == pytest.approx(plain_outputs(parameters, data[0]), abs=1e-4)


def test_training_finds_the_known_order_and_as_low_a_loss_as_scipy():
    data = training_set()
    networks = [Network.train(*data, np.random.default_rng(seed)) for seed in range(10)]
    weights = (
        np.mean([input_importance(network.input_weights, network.output_weights) for network in networks], axis=0) / 8
    )
    assert np.argsort(-weights)[:4].tolist() == [0, 1, 2, 3]
    assert (weights[5:] < 0.05).all()
    best = minimize(compiled_loss, np.random.default_rng(0).uniform(-0.5, 0.5, 171), data, "L-BFGS-B", jac=True).fun
    assert max(plain_loss(network.parameters, *data) for network in networks) < best * 1.02


def test_the_weights_find_the_factor_that_matters_and_change_the_map(site):
    weighted = site.ordinary().run(validate=False)
    assert weighted.metrics["weights"]["signal"] > 0.7
    assert sum(weighted.metrics["weights"].values()) == pytest.approx(1)
    assert not np.array_equal(susceptibility(weighted), susceptibility(site.run(validate=False, weighted=False)))


def test_non_landslide_cells_come_from_the_safest_four_fifths(site):
    details = site.every_kind().run(validate=False, clusters=8).learned
    clusters = sorted(details.twostep.clusters, key=lambda row: row["landslides"] / row["area_km2"])
    taken, areas = (np.array([row[key] for row in clusters]) for key in ("taken", "area_km2"))
    assert (np.diff(taken) <= 0).all()
    assert taken @ areas / areas.sum() == pytest.approx(0.8)
    assert not set(details.non_landslide_cells) & set(site.open().landslides.cells)
