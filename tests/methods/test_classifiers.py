import numpy as np
import pytest
from making import centre
from scipy.special import expit
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from lsm_core.factors.grid import Grid
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.dtu import Records, gain_and_ratio, grow, left_share
from lsm_core.methods.growing import Bins
from lsm_core.methods.nbu import Normal
from lsm_core.methods.registry import BUILT_IN
from lsm_core.methods.svm import fit_svm
from lsm_core.methods.training import Training, fit_logistic
from lsm_core.methods.trees import Trees
from lsm_core.sampling.samples import Samples, SampleSet

RAIN = (Factor("rain", "interval"),)
INTERVALS = Table(RAIN, np.array([[0, 2, 4, 6], [4, 6, 8, 10]], "float32"))
TARGETS = np.array([False, False, True, True])


def test_known_tree_for_uncertain_data():
    for threshold, left in ((4, [1.5, 0]), (6, [2, 0.5])):
        shares = left_share(*INTERVALS.values, threshold)
        assert [shares[:2].sum(), shares[2:].sum()] == left
        gain, ratio = gain_and_ratio(np.array([[left, np.subtract(2, left)]]))
        assert (gain[0], ratio[0]) == pytest.approx((0.548795, 0.574995), abs=5e-7)
    tree = grow(Records(INTERVALS, np.arange(4), np.ones(4)), TARGETS, depth=1, least=0)
    assert tree.test.threshold == 4
    assert tree.score(Table(RAIN, np.array([[3], [5]], "float32"))) == pytest.approx([0.4])


def test_known_naive_bayes_for_uncertain_data():
    stable, slid = Normal.of(*INTERVALS.values[:, :2]), Normal.of(*INTERVALS.values[:, 2:])
    assert (stable.mean, slid.mean, stable.variance, slid.variance) == pytest.approx(
        (3, 7, 2.333333, 2.333333), abs=5e-7
    )
    bounds = np.array([[5.0, 6, 900], [7, 6, 901]])
    assert expit(slid.log_likelihood(*bounds) - stable.log_likelihood(*bounds)) == pytest.approx(
        [0.816781, 0.847391, 1], abs=5e-7
    )


@pytest.mark.parametrize(("name", "threshold"), [("svm", 0), ("ann", 0.5), ("random-forest", 0.5)])
def test_known_labels(name, threshold):
    def cells(values):
        return SampleSet.of_cells(
            Table((Factor("x", "continuous"),), np.array([values], "float32")),
            np.array(values),
            Grid(None, 0, 0, 30, 30, 30, 1),
        )

    method = BUILT_IN[name](BUILT_IN[name].options_type(), cells([*range(10), *range(20, 30)]).table, 0)
    model = method.fit(Samples(cells(range(20, 30)), cells(range(10)), cells([])))
    assert (model.score(cells([5, 25]).table) > threshold).tolist() == [False, True]


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    design = random.normal(size=(5, 3000)).round(1).astype("float32")
    targets = random.random(700) < expit(design[0, :700] + design[1, :700] * design[2, :700])
    return design, Training(None, targets, random.uniform(0.5, 2, 700))


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
def test_forests_score_as_in_scikit_learn(data, kind):
    design, training = data
    forest = kind(30, random_state=0).fit(design.T[:700], training.targets)
    assert Trees.of([each.tree_ for each in forest.estimators_], 1 / 30)(design) == pytest.approx(
        forest.predict_proba(design.T)[:, 1], abs=1e-6
    )


@pytest.mark.parametrize("seed", range(12))
def test_trees_of_any_size_score_any_number_of_cells_as_in_scikit_learn(seed):
    random = np.random.default_rng(seed)
    learned, scored = (1, 2, 40, 6000)[seed % 4], (1, 2048, 2500)[seed % 3]
    design = random.normal(size=(random.integers(1, 7), max(learned, scored))).round(seed % 5).astype("float32")
    forest = ExtraTreesRegressor(3, random_state=seed).fit(design.T[:learned], random.random(learned))
    forest.estimators_ += (
        RandomForestRegressor(3, random_state=seed).fit(design.T[:learned], random.random(learned)).estimators_
    )
    expected = sum(tree.predict(design.T[:scored]) for tree in forest.estimators_)
    assert Trees.of([each.tree_ for each in forest.estimators_], 1)(design[:, :scored]) == pytest.approx(
        expected, abs=1e-12
    )


def test_boosting_scores_as_in_scikit_learn(data):
    design, training = data
    boosted = GradientBoostingClassifier(n_estimators=30, init="zero").fit(design.T[:700], training.targets)
    assert Trees.of([each.tree_ for each in boosted.estimators_[:, 0]], 0.1)(design) == pytest.approx(
        boosted.decision_function(design.T), abs=1e-6
    )


def test_the_svm_scores_as_in_scikit_learn(data):
    design, training = data
    reference = SVC().fit(design.T[:700], training.targets, training.weights).decision_function(design.T)
    assert fit_svm(design[:, :700], training, 1)(design) == pytest.approx(reference, abs=2e-3)


def test_logistic_regression_agrees_with_scikit_learn(data):
    design, training = data
    reference = LogisticRegression(C=0.5, tol=1e-9).fit(
        design.T[:700].astype(float), training.targets, training.weights
    )
    coefficients, intercept = fit_logistic(design[:, :700], training, 2 * np.eye(5))
    assert [*coefficients, intercept] == pytest.approx([*reference.coef_[0], *reference.intercept_], abs=1e-5)


def test_ratios_and_contrasts_match_a_hand_count_where_a_factor_is_half_missing(site):
    rock = np.broadcast_to(np.where(np.arange(100) < 25, 13, 17), site.shape).astype("float32")
    rock[40:] = np.nan
    site.raster("rock", rock)
    # 30 landslides on a quarter of the ground with data, 10 on the rest, and 20 where there is no data.
    site.points(*centre([*range(30), *range(10), *range(50, 70)], [5] * 30 + [60] * 10 + [5] * 20))
    result = site.run("fr", validate=False)
    assert [row["rating"] for row in result.learned.ratings["rock"]] == pytest.approx([3, 1 / 3])
    assert result.metrics["landslides_left_out"] == {"lie where a factor has no data": 20}
    contrast = site.run("woe", validate=False).learned.ratings["rock"][0]["rating"]
    assert contrast == pytest.approx(2 * np.log(30.5 / 10.5))


def test_the_gam_recovers_a_hump(site):
    values = site.raster("height", site.field(1))
    site.landslides(-(values**2), 900)
    ratings = [row["rating"] for row in site.run("gam", validate=False).learned.ratings["height"]]
    middles = np.quantile(values, (np.arange(48) + 0.5) / 48)
    # The outer classes hold almost no landslides, so they cannot show how far the curve falls.
    assert np.corrcoef(np.log(ratings)[2:-2], -(middles[2:-2] ** 2))[0, 1] > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_binned_tree_is_scikit_learns_where_bins_lose_nothing(seed):
    random = np.random.default_rng(seed)
    design = random.integers(60, size=(1, 2000)).astype("float32")
    targets, weights = np.sin(design[0] / 7) + random.normal(size=2000), random.uniform(0.5, 2, 2000)
    bins = Bins.of(design)
    tree = bins.grow(bins.codes(design), weights, targets, seed, leaf=40, depth=4)
    theirs = DecisionTreeRegressor(min_samples_leaf=40, max_depth=4).fit(design.T, targets, weights)
    assert tree.values_at(design) == pytest.approx(theirs.predict(design.T))
    assert Trees.of([tree], 1)(design) == pytest.approx(theirs.predict(design.T))


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
def test_a_binned_forest_finds_a_known_law_as_well_as_scikit_learn(kind):
    random = np.random.default_rng(0)
    design = random.uniform(-1, 1, (5, 6000)).astype("float32")
    law = 1 / (1 + np.exp(-3 * design[0] * design[1] - 2 * design[2]))
    known, targets, is_extra = design[:, :3000], random.random(3000) < law[:3000], kind is ExtraTreesRegressor
    bins = Bins.of(known)
    resamples = np.ones((100, 3000)) if is_extra else random.multinomial(3000, np.full(3000, 1 / 3000), 100)
    trees = [
        bins.grow(bins.codes(known), weights, targets, seed, leaf=5, at_random=is_extra)
        for seed, weights in enumerate(resamples)
    ]
    theirs = kind(100, min_samples_leaf=5, max_features="sqrt", random_state=0).fit(known.T, targets).predict(design.T)
    errors = [np.abs(scores - law)[3000:].mean() for scores in (Trees.of(trees, 0.01)(design), theirs)]
    assert errors[0] < 1.05 * errors[1]
