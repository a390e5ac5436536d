import base64
import io
import re

import numpy as np
import pytest
from making import CELL, centre, write_features
from PIL import Image
from pyproj import Transformer
from shapely import buffer, points
from sklearn.metrics import cohen_kappa_score

import lsm_core


def test_samples_hold_the_factors_at_their_places_and_the_folds_of_the_validation(site):
    site.every_kind().raster("weight", site.field())
    write_features(site.folder / "slides.gpkg", buffer(points(*centre(*site.random.uniform(5, 75, (2, 90)))), 50))
    study = site.open(inventory={"path": "slides.gpkg", "complete": True})
    samples, tested = study.samples(), study.run(method="fr").held_out
    columns, rows = np.array(~study.transform @ (samples.x.to_numpy(), samples.y.to_numpy()), int)
    assert np.array_equal(samples.steep, study.factor("steep")[rows, columns])
    assert np.array_equal(samples.weight_factor, study.factor("weight")[rows, columns])
    assert np.array_equal(samples[["rain_lower", "rain_upper"]].T, study.factor("rain")[:, rows, columns])
    landslides, background = samples[samples.landslide == 1], samples[samples.landslide == 0]
    assert landslides.weight.sum() == pytest.approx(90)
    assert background.area_km2.sum() == pytest.approx(8000 * CELL**2 / 1e6)
    assert np.array_equal(np.bincount(landslides.fold - 1), np.bincount(tested.landslides.folds))
    assert np.array_equal(background.fold, study.fold_map().array()[rows, columns][samples.landslide == 0])


def test_a_run_with_settings_equals_its_scenario_and_replaces_nothing(site):
    study = site.ordinary().open(scenarios={"fr": {"method": "fr", "factors": ["signal"], "seed": 3}})
    stored, before = study.run("fr"), study.file.read_bytes()
    same, changed = study.run(method="fr", factors=["signal"], seed=3), study.run("fr", factors=["noise"])
    assert (same.auc, same.zones().tolist()) == (stored.auc, stored.zones().tolist())
    assert (changed.summary.method, changed.summary.seed, changed.summary.factors) == ("fr", 3, ["noise"])
    assert (study.result("fr"), study.file.read_bytes()) == (stored, before)
    with pytest.raises(lsm_core.InputError, match='mean "seed"'):
        study.run(sead=1)


def test_results_of_other_data_are_never_paired_or_explained(site):
    before = site.ordinary().open().run()
    site.landslides()
    study = site.open()
    with pytest.raises(lsm_core.InputError, match="Run it again"):
        study.result().importance()
    with pytest.raises(lsm_core.InputError, match="same data and folds"):
        lsm_core.compare([before, study.run()])
    with pytest.raises(lsm_core.InputError, match="not validated"):
        lsm_core.compare([study.run(validate=False)])


def test_a_comparison_against_known_answers(site):
    study = site.ordinary().open()
    first, second = (study.run(method="fr", factors=[name], title="Same") for name in ("signal", "noise"))
    comparison = lsm_core.Comparison([first, second])
    table = comparison.table(second)
    assert table.title.tolist() == ["Same", "Same (2)"]
    assert table.difference.tolist() == pytest.approx([first.auc - second.auc, 0])
    assert np.array_equal(
        comparison.difference_map(first, second).array(), second.susceptibility() - first.susceptibility()
    )
    scores = first.held_out
    truth = np.repeat([1, 0], [len(scores.landslides), len(scores.background)])
    flagged = np.append(scores.landslide_shares, scores.background_shares) >= 0.7
    weights = np.append(scores.landslides.weights, scores.background_weights)
    assert comparison.thresholds(0.7).kappa[0] == pytest.approx(
        cohen_kappa_score(truth, flagged, sample_weight=weights)
    )


def test_the_folium_map_puts_a_cell_in_its_true_place_and_keeps_a_title_as_text(site):
    marks = np.zeros(site.shape, "float32")
    marks[10:14, 70:74] = 1
    site.raster("marks", marks + 0.01 * site.field(), {"kind": "continuous", "independent": True})
    site.landslides(site.layer("marks") * 3 + site.layer("marks") * 30 * (marks == 0))
    site.raster("marks", marks + np.float32(0.001) * (np.arange(100) % 2), {"kind": "continuous", "independent": True})
    result = site.open().run(
        method="logistic", zones="breaks", zone_breaks=[0.1, 0.2, 0.3, 0.998], title="<i>{{ 6 * 7 }}"
    )
    web_map = result.map("zones")
    page = web_map.get_root().render()
    assert "&lt;i&gt;{{ 6 * 7 }}" in page
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(re.search(r"png;base64,([^\"]+)", page)[1]))))
    down, across = np.argwhere((pixels[..., :3] == (0xBD, 0x00, 0x26)).all(axis=2)).mean(axis=0) / pixels.shape[:2]
    (south, west), (north, east) = next(each.bounds for each in web_map._children.values() if hasattr(each, "bounds"))
    place = Transformer.from_crs(4326, 32633).transform(north + down * (south - north), west + across * (east - west))
    assert place == pytest.approx(centre(11.5, 71.5), abs=CELL / 3)


def test_slips_in_a_comparison_are_named(site):
    study = site.ordinary().open()
    first, second = study.run(method="fr"), study.run(method="woe")
    assert lsm_core.compare([first, second], second.title).verdict[1] == "reference"
    with pytest.raises(lsm_core.InputError, match="as one list"):
        lsm_core.compare(first, second)
    with pytest.raises(lsm_core.InputError, match=r"70% is 0\.7"):
        lsm_core.Comparison([first]).thresholds(70)
    with pytest.raises(lsm_core.InputError, match='use method="chameleon"'):
        study.run("chameleon")
    other = site.open(factors={"other": {"path": "signal.tif"}}).run(method="fr")
    with pytest.raises(lsm_core.InputError, match="same data and folds"):
        lsm_core.compare([first, other])


@pytest.mark.parametrize("reference", ["slope alone", "Slope alone"])
def test_slope_alone_has_a_row_when_it_is_the_reference(site, reference):
    site.ordinary().raster("slope", np.abs(10 * site.field()))
    table = lsm_core.compare([site.open().run(method="fr")], reference)
    assert table.scenario[table.verdict == "reference"].tolist() == ["slope alone"]
