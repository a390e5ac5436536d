"""Quick, seeded runs of benchmarks/calibration.py. The limits are 2.5 standard errors of so few runs."""

import numpy as np
import pytest
from calibration import called_different, interval_covers, search_over_noise


def test_the_interval_covers_the_true_auc():
    assert 0.89 <= np.mean([interval_covers(seed) for seed in range(80)]) < 1


def test_equally_good_scenarios_are_seldom_called_different():
    assert 0 < np.mean([called_different(seed) for seed in range(80)]) <= 0.11


def test_a_search_over_noise_reports_chance_though_its_best_subset_looks_better():
    reported, best = np.mean([search_over_noise(seed) for seed in range(12)], axis=0)
    assert reported == pytest.approx(0.5, abs=0.025)
    assert best > reported + 0.025
