import re

import numpy as np
import shapely
from making import Hills, Site, centre, write_features
from playwright.sync_api import expect
from scipy.ndimage import gaussian_filter


def test_gaps_road_bias_and_a_leak_are_shown_and_each_can_be_overruled(dashboard, tmp_path):
    site = Hills(tmp_path / "hills")
    cells = site.reported((site.columns < 140) * np.exp(-site.lines("roads") / 400), 600)
    site.raster("soil", gaussian_filter(np.isin(np.arange(site.law.size), cells).reshape(site.shape).astype("f4"), 2))
    dashboard.new_study("Flawed", site.folder.iterdir())
    for text in ("Some parts of the area were searched less", "Fewer landslides are reported", "is left out"):
        dashboard.see(text)
    dashboard.wait_for_map()
    assert dashboard.charts() == [["Reported", "Search effort"]]
    dashboard.photograph("corrections")

    dashboard.go("Model")
    expect(dashboard.page.get_by_role("checkbox", name=re.compile("Soil"))).to_be_disabled()
    dashboard.run("FR+ANN", ["Slope", "Distance to roads"], "Corrected")
    dashboard.see("Taken as not searched")
    expect(dashboard.map.locator(".leaflet-layer")).to_have_count(4)
    dashboard.photograph("corrected-map")

    dashboard.go("Data")
    dashboard.press("This was all searched")
    dashboard.see("the inventory is not corrected")
    dashboard.go("Map")
    dashboard.see("Out of date")
    dashboard.see("Taken as not searched")
    dashboard.go("Data")
    dashboard.press("Check it for gaps")
    dashboard.see("Some parts of the area were searched less")
    dashboard.go("Map")
    expect(dashboard.page.get_by_text("Out of date")).to_have_count(0)
    dashboard.go("Data")
    dashboard.press("It is independent: use it")
    dashboard.see("19 factors on")
    expect(dashboard.page.get_by_text("is left out")).to_have_count(0)
    dashboard.press("Leave it out")
    dashboard.see("18 factors on")


def test_outlines_are_learned_from_their_tops_whichever_file_comes_first_and_the_sea_can_be_land(dashboard, tmp_path):
    site = Hills(tmp_path / "hills")
    site.raster("elevation", (site.heights * np.clip((site.columns - 90) / 40, 0, 1)).round().astype("int16"))
    cells = site.reported(site.columns > 130, 150)
    outlines = shapely.buffer(shapely.points(*centre(*np.divmod(cells, 250))), 70)
    dashboard.new_study("Coast", [write_features(tmp_path / "landslides.gpkg", outlines)])
    dashboard.see("150 polygons")
    dashboard.upload([site.folder / "elevation.tif"])
    dashboard.see("It was taken as sea")
    dashboard.run("FR+ANN", ["Slope"], "Tops")
    dashboard.see("It learned from the highest third of each landslide")
    dashboard.go("Data")
    dashboard.press("It is land: map it")
    dashboard.see("flat ground at sea level is land")


def test_another_areas_class_codes_are_asked_for(dashboard, tmp_path):
    for name, codes in (("There", [30, 20, 10]), ("Here", [1, 2, 3])):
        site = Site(tmp_path / name, seed=len(name))
        rock = np.digitize(site.field(4), [-0.5, 0.5])
        site.raster("rock", np.array(codes, "uint8")[rock])
        site.landslides(1.5 * rock)
        dashboard.new_study(name, site.folder.iterdir())
        dashboard.see("300 of 300")
    dashboard.run("GAM", ["Rock"], "By rock")
    dashboard.go("Export")
    dashboard.tab("Apply to another area")
    dashboard.choose("Apply to", "There")
    dashboard.press("Apply")
    dashboard.see("Two files rarely use the same class codes")
    for code, match in (("10", "3"), ("20", "2"), ("30", "1")):
        dashboard.choose(f"Class {code} of There is", match)
    dashboard.photograph("matching")
    dashboard.press("Use these classes")
    dashboard.see(re.compile(r"^0% of this area is hatched"))


def test_zones_set_by_hand_are_explained_and_can_be_cleared_when_the_groups_change(dashboard, site):
    dashboard.new_study("By hand", site.ordinary().folder.iterdir())
    dashboard.see("300 of 300")
    dashboard.run("Chameleon", ["Signal", "Noise"], "Groups")
    dashboard.map.locator("#map_div").click()
    group = dashboard.page.get_by_text(re.compile(r"^group \d+$")).inner_text().title()
    dashboard.go("Inside")
    dashboard.choose("Group", group)
    dashboard.choose("Set its zone", "Very low")
    dashboard.type("Reason", "Hard granite")
    dashboard.press("Save and redraw")
    dashboard.see("Set by hand: Hard granite")
    dashboard.go("Map")
    dashboard.wait_for_map()
    dashboard.map.locator("#map_div").click()
    dashboard.see("The reason given is: Hard granite")
    site.raster("noise", site.field())
    dashboard.go("Data")
    dashboard.upload([site.folder / "noise.tif"])
    dashboard.page.wait_for_timeout(1500)
    dashboard.go("Map")
    dashboard.press("Run again")
    dashboard.see("Earlier group")
    expect(dashboard.page.get_by_text("Out of date")).to_have_count(0)
    dashboard.go("Inside")
    dashboard.see("very low: Hard granite")
    dashboard.page.get_by_role("button", name="Set for group").click()
    dashboard.see("Set by hand: Hard granite")
    expect(dashboard.page.get_by_text("Earlier group")).to_have_count(0)
