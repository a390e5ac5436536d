"""The papers' own forms and experiments, from the study file."""

import numpy as np
import pandas as pd
import pytest
from making import centre, read_raster, susceptibility
from pyproj import Transformer

import lsm_core
from lsm_core.errors import InputError
from lsm_core.evaluation.confusion import Confusion
from lsm_core.evaluation.cross_validation import cross_validate
from lsm_core.evaluation.learning_curve import SHARES, training_size
from lsm_core.schema import ScenarioSpec
from lsm_core.study.training import prepare
from lsm_core.study_setup.scenarios import add_ladder, choose_zone, ladder_sizes


def test_known_measures():
    measures = Confusion(268, 25, 200, 13).measures()
    known = {
        "kappa": 0.847127,
        "sensitivity": 0.914676,
        "specificity": 0.938967,
        "accuracy": 0.924901,
        "precision": 0.953737,
        "f1": 0.933798,
    }
    assert measures == pytest.approx(known, abs=5e-7)
    assert Confusion(0, 5, 5, 0).measures()["precision"] is None
    at_half = Confusion.of(np.array([0.9, 0.8, 0.6, 0.4]) >= 0.5, np.array([0.7, 0.4, 0.3, 0.2, 0.1]) >= 0.5).measures()
    assert (at_half["sensitivity"], at_half["specificity"], at_half["accuracy"]) == pytest.approx((0.75, 0.8, 0.775))


def test_the_published_index_sums_weighted_raw_ratios(site):
    site.every_kind().open(scenarios={"paper": {"factors": ["rock", "steep"], "options": {"as_published": True}}})
    result = site.open().run(validate=False, index=True)
    ratings, weights = result.learned.ratings, result.metrics["weights"]
    assert (result.metrics["form"], len(ratings["steep"])) == ("as published", 5)
    for row in ratings["steep"]:
        assert row["rating"] == pytest.approx(row["landslides"] / 300 / (row["others"] or 0.5 / 300))
    highest = sum(weights[name] * max(row["rating"] for row in rows) for name, rows in ratings.items())
    assert read_raster(result.folder / "index.tif").max() == pytest.approx(highest, rel=1e-5)


def test_class_breaks_by_rule_by_factor_and_by_scenario(site):
    def classes(**options):
        ratings = site.run(validate=False, **options).learned.ratings
        return [row["class"] for row in ratings["signal"]], [row["area"] for row in ratings["noise"]]

    site.ordinary().document["factors"]["signal"]["breaks"] = [1, -0.5]
    assert classes(classes=4) == (["under -0.5", "-0.5 to 1", "1 and over"], [0.25] * 4)
    typed, equal = classes(breaks={"signal": [0]}, class_rule="equal")
    assert (typed, max(equal) > 0.25) == (["under 0", "0 and over"], True)


def test_the_users_own_stable_points(site):
    site.ordinary()
    with pytest.raises(InputError, match="needs stable points"):
        site.run(non_landslides="stable")
    cells = np.argsort(site.layer("signal").ravel())[:2000:10]
    pd.DataFrame(dict(zip("xy", centre(*np.divmod(cells, 100)), strict=True))).to_csv(
        site.folder / "stable.csv", index=False
    )
    site.document["inventory"]["stable"] = "stable.csv"
    result = site.run(non_landslides="stable")
    assert set(result.learned.non_landslide_cells) == set(cells)
    assert sorted(result.held_out.stable.ids) == sorted(cells)


def test_the_ladder_ranks_again_in_each_fold(site):
    assert ladder_sizes(8) == [8, 6, 5, 4]
    for name in ("first", "second", "third", "fourth"):
        site.raster(name, site.field())
    names = add_ladder(site.ordinary().open(), ScenarioSpec())
    study = lsm_core.open_study(site.folder)
    assert [(study.scenario(name).options.keep, study.scenario(name).options.weighted) for name in names[:4]] == [
        (None, True),
        (None, False),
        (5, True),
        (5, False),
    ]
    trainer, kept = prepare(study, study.scenario(names[-1])), []

    def fit(samples):
        fitted = trainer.fit(samples)
        kept.append(frozenset(fitted.model.weights))
        return fitted

    cross_validate(fit, trainer.samples, trainer.split)
    assert all(len(factors) == 3 and "signal" in factors for factors in kept)
    assert len(set(kept)) > 1


def test_a_zone_set_by_hand_changes_the_map_and_not_the_validation(site):
    before = site.ordinary().run("chameleon", groups=30)
    safest = min(before.learned.groups, key=lambda group: group["density"])
    choose_zone(site.open(), "test", before.metrics["grouping"], safest["group"], 5, "Old scarps")
    after = lsm_core.open_study(site.folder).run()
    changed = read_raster(before.folder / "zones.tif") != read_raster(after.folder / "zones.tif")
    assert changed.sum() * 0.0009 == pytest.approx(safest["area_km2"])
    assert (read_raster(after.folder / "zones.tif")[changed] == 5).all()
    assert susceptibility(after)[changed].min() > 0.8
    assert after.auc == before.auc
    assert after.metrics["choices"] == {str(safest["group"]): {"zone": 5, "reason": "Old scarps"}}
    site.raster("noise", site.field())
    with pytest.raises(InputError, match="would now fall on other ground"):
        lsm_core.open_study(site.folder).run()


@pytest.mark.parametrize("method", ["ca-aqd", "fr-ann"])
def test_another_month_is_mapped_on_the_fitted_scale(site, method):
    rain = 200 + 30 * site.field(4)
    site.landslides(rain / 30)
    for name, shift in (("july", 0), ("same", 0), ("april", -60)):
        site.interval(name, rain - 20 + shift, rain + 20 + shift)
    fitted = {"method": method, "factors": ["july"]}
    study = site.open(
        scenarios={"july": fitted} | {name: fitted | {"map_with": {"july": name}} for name in ("same", "april")}
    )
    july, same, april = (study.run(name, validate=False) for name in study.scenarios)
    assert np.array_equal(susceptibility(july), susceptibility(same))
    assert susceptibility(april).mean() < 0.2
    assert april.metrics["zone_breaks"] == july.metrics["zone_breaks"]
    assert (same.metrics["outside_fitted_range"], april.metrics["outside_fitted_range"]) == pytest.approx(
        (0, (rain - 60 < rain.min()).mean()), abs=1e-3
    )


def test_vietnams_monthly_totals_become_an_interval(shared, tmp_path):
    folder = (shared / "vietnam_rainfall").as_posix()
    (tmp_path / "study.toml").write_text(
        f'cell_size = 200\narea = "{folder}/Project_area-27_09_11.shp"\n[factors.rain]\npath = '
        f'"{folder}/monthly_totals.csv"\nderive = "gauges"\nmonth = 10'
    )
    library = lsm_core.open_study(tmp_path).library
    october = pd.read_csv(f"{folder}/monthly_totals.csv").query("month == 10 and station == 'Tra Mi'")
    cell = library.plan.grid.cells_at(
        *Transformer.from_crs(4326, 32648, always_xy=True).transform(october["lon"], october["lat"])
    )[:1]
    assert [layer.take(cell)[0] for layer in library.layers("rain")] == pytest.approx(
        [october["rain_mm"].min(), october["rain_mm"].max()], rel=1e-3
    )


def test_the_learning_curve(site):
    assert [training_size(share, 506) for share in SHARES] == [101, 152, 202, 253, 304, 354, 405]
    for number in range(6):
        site.raster(f"noise{number}", site.field(1))
    study = site.ordinary(200).open(scenarios={"plain": {"method": "fr"}})
    curve = study.learning_curve(repeats=6)
    aucs = curve.groupby("landslides").auc.mean()
    assert list(aucs.index) == [40, 60, 80, 100, 120, 140, 160]
    assert 0.6 < aucs[40] < aucs[160] - 0.02 < 0.8
    assert list(curve.kappa) == pytest.approx(list(2 * curve.accuracy - 1))
