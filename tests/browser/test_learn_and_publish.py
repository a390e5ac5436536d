import io
import re
import zipfile

import openpyxl
import pyogrio
import pytest
from driving import free_port, mirror, serving
from making import Site
from PIL import Image
from playwright.sync_api import expect

LESSONS = {
    "frequency-ratio": "The steepest class has",
    "roc": r"\d+ caught",
    "network": "Rainfall gets",
    "chameleon": r"^Chameleon(: \d+ clusters)?$",
    "intervals": "nearest neighbours are of its own kind",
    "fooling-yourself": r"AUC [01]\.\d+\. ",
    "biased-inventory": "The AUC that you would report",
}


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_has_a_link_and_answers_its_slider(visit, server, name):
    dashboard = visit(server, f"/learn?lesson={name}", re.compile(LESSONS[name]))
    reading = dashboard.page.locator("p").filter(has_text=re.compile(LESSONS[name])).last
    before = reading.inner_text()
    dashboard.photograph(f"lesson-{name}")
    dashboard.page.get_by_role("slider").last.press("End")
    expect(reading).not_to_have_text(before)
    if name == "chameleon":
        expect(reading).to_have_text("Chameleon: 4 clusters")
    dashboard.press("Formula")
    expect(dashboard.page.locator(".katex").first).to_be_visible()
    dashboard.page.keyboard.press("Escape")


def test_every_export_and_the_way_back(dashboard, site, tmp_path):
    dashboard.new_study("To publish", site.ordinary().folder.iterdir())
    dashboard.see("300 of 300")
    dashboard.run("GAM", ["Signal", "Noise"], "Smooth")
    auc = dashboard.page.get_by_text(re.compile(r"^AUC 0")).inner_text()
    dashboard.go("Export")
    dashboard.see("A map for print")
    assert Image.open(dashboard.download("PNG")).width > 1500
    assert b"Very high" in dashboard.download("SVG").read_bytes()
    assert dashboard.download("PDF").read_bytes().startswith(b"%PDF")
    for label, member in (("GeoTIFFs", "zones.qml"), ("Zones (KMZ)", "doc.kml"), ("CSV files", "ratings.csv")):
        assert member in zipfile.ZipFile(dashboard.download(label)).namelist()
    assert pyogrio.read_info(dashboard.download("Zones (GeoPackage)").rename(tmp_path / "zones.gpkg"))["features"] > 5
    assert "ROC" in openpyxl.load_workbook(io.BytesIO(dashboard.download("Workbook (xlsx)").read_bytes())).sheetnames
    packed = dashboard.download("Study (zip)").rename(tmp_path / "study.zip")
    dashboard.go("Start")
    dashboard.upload([packed])
    dashboard.see(auc)

    other = Site(tmp_path / "other", seed=1)
    other.raster("signal", other.field() + 3)
    other.raster("noise", other.field())
    dashboard.new_study("Next valley", other.folder.iterdir())
    dashboard.see("Next, add the landslides")
    dashboard.go("Start")
    dashboard.page.get_by_role("button", name="Open", exact=True).nth(1).click()
    dashboard.see(auc)
    dashboard.go("Export")
    dashboard.tab("Apply to another area")
    dashboard.press("Apply")
    dashboard.see(re.compile(r"[3-8]\d% of this area is hatched"))
    dashboard.wait_for_map()
    dashboard.photograph("applied")
    assert "outside.tif" in zipfile.ZipFile(dashboard.download("GeoTIFFs with the mask")).namelist()
    dashboard.go("Start")
    dashboard.page.get_by_role("button", name="Delete", exact=True).nth(1).click()
    dashboard.press("Delete it")
    expect(dashboard.page.get_by_text("Next valley")).to_have_count(0)


def test_the_real_example_offline_tampered_and_whole(visit, shared, tmp_path):
    port = free_port()
    (tmp_path / "AW3D30.tif").write_bytes(b"something else")
    with serving(tmp_path / "home", LSM_BALAKOT_URL=f"http://127.0.0.1:{port}") as address:
        dashboard = visit(address)
        dashboard.see("Geological Survey of Pakistan")
        dashboard.press("Download Balakot")
        dashboard.see("Check the internet connection")
        with mirror(tmp_path, port):
            dashboard.press("Download Balakot")
            dashboard.see("checksum is wrong")
        with mirror(shared / "pakistan_balakot", port):
            dashboard.press("Download Balakot")
            dashboard.see("3,815 of 3,820")
        dashboard.wait_for_map()
