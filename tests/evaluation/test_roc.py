import numpy as np
import pytest
from scipy.stats import norm, rankdata
from sklearn.metrics import roc_auc_score

from lsm_core.evaluation.roc import Roc
from lsm_core.figures.curves import roc_figure
from lsm_core.mapping.scale import Scale, share_below

FIRST = Roc.of(np.array([0.9, 0.8, 0.6, 0.4]), np.array([0.7, 0.4, 0.3, 0.2, 0.1]))


def delong_variance(ranks, leads):
    """The AUC's variance if all points were independent. For a difference of two AUCs, pass the differences."""
    return float(ranks.var(ddof=1) / len(ranks) + leads.var(ddof=1) / len(leads))


def test_known_curve_and_variance():
    assert FIRST.false_rates == pytest.approx([0, 0, 0, 0.2, 0.2, 0.4, 0.6, 0.8, 1])
    assert FIRST.true_rates == pytest.approx([0, 0.25, 0.5, 0.5, 0.75, 1, 1, 1, 1])
    assert FIRST.ranks == pytest.approx([1, 1, 0.8, 0.7])
    assert FIRST.leads == pytest.approx([0.5, 0.875, 1, 1, 1])
    assert FIRST.auc == pytest.approx(0.875)
    assert delong_variance(FIRST.ranks, FIRST.leads) == pytest.approx(0.015)


def test_known_paired_difference():
    second = Roc.of(np.array([0.8, 0.5, 0.7, 0.2]), np.array([0.6, 0.3, 0.4, 0.1, 0.55]))
    variance = delong_variance(FIRST.ranks - second.ranks, FIRST.leads - second.leads)
    score = (FIRST.auc - second.auc) / np.sqrt(variance)
    assert (second.auc, variance, score, 2 * norm.sf(score)) == pytest.approx(
        (0.7, 0.036042, 0.921798, 0.356634), abs=5e-7
    )


@pytest.mark.parametrize("seed", range(5))
def test_weighted_auc_with_ties_matches_scikit_learn_and_the_drawn_curve(seed):
    random = np.random.default_rng(seed)
    scores, weights, is_landslide = random.integers(30, size=400), random.random(400), np.arange(400) < 90
    roc = Roc.of(scores[:90] + 4, scores[90:], weights[:90], weights[90:])
    assert roc.auc == pytest.approx(roc_auc_score(is_landslide, scores + 4 * is_landslide, sample_weight=weights))
    drawn = roc_figure({"Model": roc}).data[1]
    assert np.trapezoid(drawn.y, drawn.x) == pytest.approx(roc.auc)
    assert drawn.name == f"Model: {roc.auc:.3f}"


@pytest.mark.parametrize("levels", [1, 7, 3000, 10**7])
def test_the_scale_is_the_share_that_scores_lower(levels):
    random = np.random.default_rng(levels)
    scores = np.maximum(random.integers(levels, size=50_000), levels // 3).astype("float32")
    scale = Scale.of(scores)
    assert scale(scores) == pytest.approx((rankdata(scores) - 0.5) / len(scores), abs=3e-4 if levels > 4000 else 1e-6)
    others = random.uniform(-levels, 2 * levels, 5000).astype("float32")
    assert scale(others) == pytest.approx(share_below(np.sort(scores), others), abs=3e-4)
