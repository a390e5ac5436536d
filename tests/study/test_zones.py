import numpy as np
import pytest
from making import Hills, read_raster, susceptibility
from scipy.stats.mstats import hdquantiles

from lsm_core.mapping.zones import smooth_quantiles

RULES = [{}, {"zones": "natural"}, {"zones": "quantile"}, {"zones": "breaks"}]


def zones(result):
    return read_raster(result.folder / "zones.tif")


@pytest.fixture
def hills(tmp_path):
    site = Hills(tmp_path, seed=2)
    site.reported(count=500)
    return site


@pytest.mark.parametrize("method", ["fr-ann", "chameleon", "random-forest"])
def test_default_zones_hold_their_shares_of_new_landslides_with_or_without_validation(hills, method):
    options = {"trees": 30} if method == "random-forest" else {}
    result, unvalidated = (hills.run(method, validate, **options) for validate in (True, False))
    assert np.array_equal(zones(result), zones(unvalidated))
    assert unvalidated.auc is None
    true_shares = np.bincount(zones(result).astype(int).ravel(), hills.law.ravel())[1:] / hills.law.sum()
    assert true_shares == pytest.approx([0.02, 0.06, 0.12, 0.3, 0.5], abs=0.06)
    assert true_shares[0] < 0.04


def test_zones_hardly_change_with_the_seed(hills):
    hills.document["terrain_from"] = "elevation"
    first, *others = (zones(hills.run(validate=False, seed=seed)) for seed in range(3))
    assert max((other != first).mean() for other in others) < 0.08


def test_no_zone_is_a_sliver_even_for_a_very_strong_factor(site):
    signal = site.raster("signal", site.field(4))
    site.landslides(3 * signal, 100)
    assert min(zone["cells"] for zone in site.run("logistic").metrics["zones"]) >= 0.03 * 8000


def test_a_class_that_holds_most_landslides_is_very_high(site):
    weak = site.raster("rock", (site.field() > 1).astype("uint8"))
    site.landslides(4.0 * weak)
    result = site.run("fr")
    assert set(zones(result)[weak == 1]) == {5}
    assert result.metrics["held_out_zone_shares"][4] == pytest.approx(result.metrics["zones"][4]["landslides"] / 300)


def test_published_forms_keep_natural_breaks(hills):
    assert [hills.run(as_published=each).metrics["zone_rule"] for each in (True, False)] == ["natural", "landslides"]


def test_too_few_landslides_to_hold_out_still_give_zones(site):
    result = site.ordinary(6).run("logistic", validate=False)
    assert np.array_equal(zones(result), np.digitize(susceptibility(result), [0.4, 0.6, 0.8, 0.9]) + 1)


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_the_zone_table_has_one_zoning(hills, rule):
    study = hills.open(scenarios={"test": rule})
    result = study.run()
    table, tested = result.zone_table(), result.held_out
    assert table.held_out_background_share.tolist() == pytest.approx(table.area_share.tolist(), abs=0.02)
    counts = [np.bincount(part.zones, minlength=6)[1:] for part in (tested.landslides, tested.background)]
    assert table.held_out_per_km2.tolist() == pytest.approx(counts[0] / (counts[1] * 0.0009))


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_groups_are_listed_explained_and_set_in_the_maps_own_zones(site, rule):
    choices = {str(zone): {"zone": zone, "reason": "Seen in the field"} for zone in range(1, 6)}
    study = site.ordinary().open(
        scenarios={"test": rule | {"method": "chameleon", "options": {"groups": 60, "choices": choices}}}
    )
    result = study.run()
    groups = result.model().groups().array().astype(int)
    listed = np.array([group["zone"] for group in result.learned.groups])
    assert np.array_equal(listed[groups - 1], zones(result))
    assert listed[:5].tolist() == [1, 2, 3, 4, 5]


def test_smooth_quantiles_match_scipy():
    values, levels = np.random.default_rng(0).random(40), np.array([0.02, 0.2, 0.5])
    assert smooth_quantiles(values, np.ones(40), levels) == pytest.approx(hdquantiles(values, levels).data)


def test_skill_that_comes_only_from_a_plain_is_shown_for_what_it_is(hills, lsm, tmp_path):
    hills.raster(
        "elevation", np.where(hills.field(12) > 0, hills.heights, hills.heights * 0.01 + 400).astype("float32")
    )
    hills.landslides(np.where(hills.layer("slope") >= 5, 0, np.nan), 500)
    metrics = hills.run().metrics
    assert metrics["auc"] > 0.65
    assert metrics["auc_sloping"] == pytest.approx(0.5, abs=0.05)
    assert f"on sloping ground {metrics['auc_sloping']:.3f}" in lsm("run", hills.folder, "--out", tmp_path / "out")[1]


@pytest.mark.parametrize(
    ("count", "follows_slope", "cause"),
    [(15, False, "too few"), (300, False, "wrong places"), (300, True, "slope alone")],
)
def test_a_map_no_better_than_chance_names_the_likely_cause(hills, count, follows_slope, cause):
    hills.raster("noise", hills.field(0))
    hills.landslides(np.log(hills.law) * follows_slope, count)
    (notice,) = (str(each) for each in hills.run("fr", factors=["noise"]).notices if each.code.startswith("chance"))
    assert "no better than chance" in notice
    assert cause in notice


@pytest.mark.parametrize(("safer_share", "wanted"), [(0.1, 2), (0.3, 3), (0.7, 4)])
def test_ground_with_one_score_takes_the_zone_of_its_middle_landslide(site, safer_share, wanted):
    is_safer = site.random.random(site.shape) < 0.85
    site.raster("rock", np.where(is_safer, 3, 8).astype("int16"), {"kind": "categorical"})
    site.landslides(np.log(np.where(is_safer, safer_share / 0.85, (1 - safer_share) / 0.15)), 500)
    result = site.run("fr")
    assert np.array_equal(zones(result), np.where(is_safer, wanted, 5))
    assert [notice.code for notice in result.notices if notice.severity == "warning"] == ["few_zones"]
