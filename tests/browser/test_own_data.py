import io
import re

import numpy as np
import pytest
from affine import Affine
from making import CELL, LEFT, TOP, TRANSFORM, Site, centre, write_raster
from PIL import Image
from playwright.sync_api import expect
from pyproj import Transformer


def test_balakot_from_its_raw_files(dashboard, shared):
    dashboard.new_study("Balakot", [file for file in (shared / "pakistan_balakot").iterdir() if file.suffix != ".md"])
    dashboard.see("3,815 of 3,820 landslides are used")
    for derived in ("Aspect", "Plan curvature", "Stream power", "Distance to streams"):
        dashboard.press(derived)
        expect(dashboard.page.get_by_alt_text(f"Map of {derived}", exact=True)).to_be_visible()
    dashboard.photograph("balakot-data")
    names = ["FR+ANN", "Chameleon", "CA-AQD"]
    dashboard.go("Model")
    for method in names:
        dashboard.keep(
            method, ["Elevation", "Slope", "Landcover", "Stream power", "Distance to confirmed faults"], method
        )
    dashboard.photograph("balakot-map")
    dashboard.go("Compare")
    curves = dict(trace.rsplit(": ", 1) for trace in dashboard.charts()[0][1:])
    assert list(curves) == [*names, "Slope alone"]
    assert all(0.5 < float(auc) < 0.85 for auc in curves.values())
    assert all(float(curves[name]) > float(curves["Slope alone"]) + 0.02 for name in names)


def test_a_model_and_a_table_reach_a_validated_map_in_four_clicks(dashboard, shared):
    dashboard.press("New study")
    dashboard.see("Drop all your files here")
    dashboard.upload([shared / "ecuador/elev.tif", shared / "ecuador/landslides.csv"])
    dashboard.press("Next: choose a model")
    dashboard.press("Keep and open its map")
    dashboard.wait_for_map()
    dashboard.see(re.compile(r"AUC 0\.[78]"))


def test_a_known_cell_lies_in_its_true_place(dashboard, tmp_path):
    # Far north and at the edge of a UTM zone, where an unwarped picture would be hundreds of metres off.
    transform, (row, column) = Affine(CELL, 0, 330_000, 0, -CELL, 6_900_000), (12, 385)
    site = Site(tmp_path, (400, 400))
    marks = np.where(site.field(9) > 0, 2, 3).astype("uint8")
    marks[row, column] = 1
    site.raster("marks", marks, transform=transform)
    site.points(*(transform @ tuple(site.random.uniform(100, 300, (2, 60)))))
    dashboard.new_study("Place", site.folder.iterdir())
    dashboard.see("60 of 60")
    dashboard.run("FR+ANN", ["Marks"], "Marks")
    dashboard.choose("Layer", "Marks")
    dashboard.page.get_by_role("slider").press("End")
    dashboard.settle()
    x, y = transform @ (column + 0.5, row + 0.5)
    longitude, latitude = Transformer.from_crs(32633, 4326, always_xy=True).transform(x, y)
    dashboard.in_map("(_, place) => { window.map.setView(place, 15, {animate: false}) }", [latitude, longitude])
    dashboard.wait_for_map()
    dashboard.page.wait_for_timeout(600)
    pixels = np.asarray(Image.open(io.BytesIO(dashboard.map.locator("#map_div").screenshot())).convert("RGB")).astype(
        int
    )
    marked = np.argwhere(np.abs(pixels - [0x00, 0x72, 0xB2]).sum(axis=2) < 12)
    metres = 40_075_016 * np.cos(np.radians(latitude)) / 2**15 / 256
    assert len(marked) * metres**2 == pytest.approx(CELL**2, rel=0.3)
    assert np.hypot(*(marked.mean(axis=0) - np.array(pixels.shape[:2]) / 2)) * metres < CELL / 4
    dashboard.map.locator("#map_div").click()
    dashboard.see(f"{x:.0f}, {y:.0f}")


def test_a_study_with_no_crs_is_mapped_without_a_base_map(dashboard, site):
    site.landslides(site.raster("measure", site.field(), crs=None))
    dashboard.new_study("No CRS", site.folder.iterdir())
    dashboard.see("coordinates were taken as metres")
    dashboard.run("FR+ANN", ["Measure"], "Local")
    dashboard.map.locator("#map_div").click()
    dashboard.see(re.compile(rf"{(LEFT + 1500) // 1000:.0f}\d{{3}}, {(TOP - 1200) // 1000:.0f}\d{{3}}"))
    dashboard.page.get_by_role("combobox", name="Base map").click()
    expect(dashboard.page.get_by_role("option")).to_have_text(["Hillshade"])


def test_bad_input_gets_a_plain_message_and_loses_nothing(dashboard, site, tmp_path):
    site.ordinary()
    dashboard.new_study("*Faults* <b>", site.folder.iterdir())
    dashboard.see("*Faults* <b>")
    dashboard.see("300 of 300")
    dashboard.run("FR+ANN", ["Signal"], "Good")

    def add(name, message, make):
        dashboard.go("Data")
        make(tmp_path / name)
        dashboard.upload([tmp_path / name])
        dashboard.see(message)

    add("signal.tif", "this raster is damaged", lambda path: path.write_bytes(b"broken"))
    dashboard.see("300 of 300")
    add(
        "far.tif",
        "does not overlap",
        lambda path: write_raster(path, site.field()[:40], Affine.translation(9e4, 0) @ TRANSFORM),
    )
    dashboard.photograph("fault")
    dashboard.choose("Use far.tif as", "Not used")
    expect(dashboard.page.get_by_text("does not overlap")).to_have_count(0)
    add("level.tif", "level.tif", lambda path: write_raster(path, np.full(site.shape, 2.5, "float32")))
    dashboard.choose("Use level.tif as", "Factor: measurement")
    dashboard.go("Model")
    dashboard.tick("Level")
    dashboard.press("Keep and open its map")
    dashboard.see('the factor "Level" is constant')

    def table(rows):
        return lambda path: np.savetxt(
            path, np.column_stack(centre(rows, rows)), delimiter=",", header="x,y", comments=""
        )

    add("landslides.csv", "nothing in it lies in the study area", table(np.arange(900, 920)))
    add("landslides.csv", "4 of 4", table(np.arange(4)))
    dashboard.go("Map")
    dashboard.see("Out of date")
    dashboard.press("Run again")
    dashboard.see("too few for 5 folds")
    dashboard.wait_for_map()


def test_a_named_folder_whose_file_goes_missing(dashboard, site):
    site.ordinary()
    dashboard.new_study("Folder")
    dashboard.press("Use a folder on this computer")
    dashboard.type("Full path of a folder or a file", str(site.folder))
    dashboard.press("Add")
    dashboard.see("300 of 300")
    dashboard.page.keyboard.press("Escape")
    dashboard.run("FR+ANN", ["Signal", "Noise"], "Both")
    (site.folder / "noise.tif").unlink()
    for page in ("Data", "Model"):
        dashboard.go(page)
        dashboard.see("this file is missing")
    dashboard.go("Map")
    dashboard.see("Out of date")
    dashboard.wait_for_map()


def test_an_ambiguous_table_is_asked_about(dashboard, site):
    site.raster("measure", site.field())
    rows = "".join(
        f"{number};{y};{x}\n" for number, (x, y) in enumerate(zip(*centre(range(30), range(30)), strict=True))
    )
    (site.folder / "slides.csv").write_text("Nr;Oben;Seite\n" + rows)
    dashboard.new_study("Question", site.folder.iterdir())
    dashboard.see("has no known names for coordinate columns")
    dashboard.photograph("question")
    dashboard.choose("Column with x", "Seite")
    dashboard.choose("Column with y", "Oben")
    dashboard.press("Use this")
    dashboard.see("30 of 30 landslides are used")


def test_a_run_can_be_cancelled_and_a_reload_finds_it(dashboard, site):
    dashboard.new_study("Cancelled", site.ordinary().folder.iterdir())
    dashboard.see("300 of 300")
    dashboard.go("Model")
    dashboard.tick("Another method")
    dashboard.choose("Other method", "KPSO")
    dashboard.page.get_by_text("Options", exact=True).click()
    dashboard.type("Rounds", "1000")
    dashboard.type("Scenario name", "Endless")
    dashboard.press("Keep and open its map")
    dashboard.page.reload()
    dashboard.see("Cross-validating KPSO")
    dashboard.press("Cancel")
    dashboard.go("Model")
    row = dashboard.page.locator(".st-key-scenario-endless")
    expect(row).to_contain_text("Not run")
    dashboard.press("More", row)
    dashboard.page.get_by_role("menuitem", name="Rename").click()
    dashboard.type("New name", "Given up")
    dashboard.press("Save")
    expect(row).to_contain_text("Given up")
    dashboard.press("More", row)
    dashboard.page.get_by_role("menuitem", name="Delete").click()
    dashboard.press("Delete it")
    expect(row).to_have_count(0)
    dashboard.run("FR+ANN", ["Signal"], "After the cancel")


def test_editing_how_files_are_read_and_combined(dashboard, site):
    site.raster("elevation", 900 + 40 * site.field(4))
    site.raster("dry", 50 + site.field())
    site.raster("wet", 90 + site.field())
    site.points(*centre(range(60), range(60)), year=[2005] * 40 + [2010] * 20)
    x, y = centre([5, 70], [5, 90])
    (site.folder / "gauges.csv").write_text(
        f"x,y,Apr min,Apr max,Jul min,Jul max\n{x[0]},{y[0]},1,2,5,9\n{x[1]},{y[1]},2,3,6,8\n"
    )
    dashboard.new_study("Edits", site.folder.iterdir())
    dashboard.see("20 factors on 100 × 80 cells")

    def submit(button, outcome):
        dashboard.press(button)
        dashboard.see(outcome)
        dashboard.page.keyboard.press("Escape")

    dashboard.page.get_by_text("Recommended terrain set").click()
    dashboard.see("4 factors on")
    dashboard.press("Interval from two rasters")
    dashboard.choose("Upper bound", "wet.tif")
    submit("Add the interval", "3 factors on")
    dashboard.press("Rainfall for a month")
    dashboard.choose("Month", "April")
    submit("Add the month", "April rainfall")
    dashboard.press("Study settings")
    dashboard.type("Cell size in metres", "60")
    submit("Save", "50 × 40 cells of 60 m")
    dashboard.page.get_by_role("button", name="Details").nth(3).click()
    dashboard.choose("Keep only some landslides", "year")
    dashboard.choose("Values to keep", "2005 (40)")
    dashboard.page.get_by_text("True CRS").click()
    dashboard.photograph("details")
    submit("Save", "40 of 60 landslides are used")
