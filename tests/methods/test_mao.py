import numpy as np
import pytest
from making import Site, read_raster
from sklearn.linear_model import PoissonRegressor

from lsm_core.factors.classes import natural_breaks, zones_of
from lsm_core.factors.grid import Grid
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.densities import poisson_prior, posterior_density
from lsm_core.methods.groups import group_breaks
from lsm_core.methods.profiles import profiles


def test_known_five_classes():
    densities = np.array([0.1, 0.2, 0.9, 1.1, 2, 2.4, 4, 4.2, 8], "float32")
    zones = zones_of(densities, natural_breaks(densities, 5))
    assert zones.tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 5]
    centres = np.bincount(zones, densities)[1:] / np.bincount(zones)[1:]
    assert centres == pytest.approx([0.15, 1, 2.2, 4.1, 8])
    assert ((densities - centres[zones - 1]) ** 2).sum() == pytest.approx(0.125, abs=1e-6)


def test_few_densities_spread_over_the_zones_and_zero_is_very_low():
    densities = np.array([0, 0, 3, 3, 9], "float32")
    assert zones_of(densities, group_breaks(densities)).tolist() == [1, 1, 3, 3, 5]


def test_known_area_and_circular_mean():
    assert 3 / (1600 * Grid(None, 0, 0, 25, 25, 40, 40).cell_km2) == pytest.approx(3)
    table = Table((Factor("aspect", "circular"),), np.array([[350, 30]], "float32"))
    assert profiles(table, np.zeros(2, int), 1)[0]["aspect"] == pytest.approx(10, abs=1e-4)


def test_the_prior_agrees_with_an_independent_poisson_fit():
    random = np.random.default_rng(0)
    means, areas = random.uniform(-1, 1, (2, 400)), random.uniform(50, 150, 400)
    counts = random.poisson(areas * np.exp(means[0] - 0.5 * means[1] ** 2))
    design = np.vstack([means, means**2]).T
    reference = PoissonRegressor(alpha=0, tol=1e-10).fit(design, counts / areas, areas).predict(design)
    assert poisson_prior(means, counts, areas) == pytest.approx(reference, rel=0.01)


def test_the_prior_is_worth_ten_landslides():
    estimate, share = posterior_density(np.array([2.0, 2.0]), np.array([30, 0]), np.array([5.0, 0]))
    assert (estimate.tolist(), share.tolist()) == ([4, 2], [0.5, 1])


def test_only_ca_aqd_finds_a_signal_in_the_width_of_an_interval(tmp_path):
    site = Site(tmp_path, (150, 150))
    middle, spread = 200 + 40 * site.field(), site.field()
    site.interval("rain", middle - 25 - 5 * spread, middle + 25 + 5 * spread)
    for name in ("first", "second", "third"):
        site.raster(name, site.field())
    site.landslides(1.5 * spread, 500)
    assert site.run("ca-aqd").auc > 0.8
    assert site.run("chameleon").auc == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("published", [False, True])
def test_the_group_table_is_the_map(site, published):
    result = site.every_kind().run("ca-aqd", validate=False, as_published=published, groups=40)
    groups, zones = result.learned.groups, read_raster(result.folder / "zones.tif")
    assert len(groups) == result.metrics["groups"] == pytest.approx(40, abs=4)
    assert sum(group["landslides"] for group in groups) == pytest.approx(300)
    for zone in range(1, 6):
        assert sum(group["area_km2"] for group in groups if group["zone"] == zone) == pytest.approx(
            (zones == zone).sum() * 0.0009
        )
    raw = [group["landslides"] / group["area_km2"] for group in groups]
    assert ([group["density"] for group in groups] == pytest.approx(raw)) == published


@pytest.mark.parametrize("method", ["chameleon", "ca-aqd"])
def test_very_low_ground_holds_few_held_out_landslides(site, method):
    shares = site.ordinary(600).run(method).metrics["held_out_zone_shares"]
    assert shares[0] < 0.05
    assert shares[3] + shares[4] > 0.6
