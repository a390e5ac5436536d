"""Times whole maps from Python, from the command line and in a browser: `python benchmarks/speed.py`.

Peers run in the same process, on the same threads. Times are medians of three, with kernels compiled.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import rasterio
from grids import FACTORS, MAO_CELLS, MAO_SHAPE, make_study
from sites import DATA, ROOT, balakot, markdown, raigad

import lsm_core
from lsm_core.methods.registry import METHODS
from lsm_core.schema import ScenarioSpec
from lsm_core.study.experiments import run_search

PAPERS = ["fr-ann", "chameleon", "ca-aqd"]


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times):.2f} s"


def command(folder, method, repeats=3):
    """The time and the peak memory of `lsm run`."""
    peaks = []

    def run():
        arguments = [sys.executable, "-m", "lsm_core", "run", folder, "--out", folder / "out", "--scenario", method]
        process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peaks.append(process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0

    return seconds(run, repeats), f"{max(peaks) / 1e9:.2f} GB"


def in_browser(folder, home):
    """From pressing Run to the first tile of the new map."""
    sys.path.insert(0, str(ROOT / "tests/browser"))
    from driving import Dashboard, serving
    from playwright.sync_api import sync_playwright

    times = {}
    with (
        serving(home, [sys.executable, "-m", "lsm_core", "app", str(folder)]) as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        dashboard = Dashboard(browser.new_page(viewport={"width": 1440, "height": 900}), address)

        def run():
            dashboard.page.get_by_role("button", name="Run", exact=False).filter(
                has=dashboard.page.get_by_text("Run", exact=True)
            ).click()
            dashboard.map.locator(".leaflet-layer:nth-child(2) img.leaflet-tile-loaded").first.wait_for(
                state="attached"
            )

        for number, method in enumerate([PAPERS[0], *PAPERS]):  # The first run warms the server up.
            dashboard.go("Model")
            dashboard.tick(METHODS[method].title)
            dashboard.type("Scenario name", f"Timed {number}")
            times[method] = seconds(run, 1)
            dashboard.wait_for_map()
    return times


def read_files(folder):
    def read(name):
        with rasterio.open(folder / f"{name}.tif") as dataset:
            return dataset.read(1), dataset.profile

    return [read(name if name != "rain" else "rain_upper") for name in FACTORS]


def plain_script(folder):
    """Frequency ratio as a competent user writes it: no validation, no zones and no compression."""
    layers = read_files(folder)
    profile = layers[0][1]
    x, y = np.loadtxt(folder / "landslides.csv", delimiter=",", skiprows=1).T
    slides, total = rasterio.transform.rowcol(profile["transform"], x, y), np.zeros(layers[0][0].shape, "float32")
    for values, _ in layers:
        classes = (
            values
            if values.dtype == "uint8"
            else np.digitize(values, np.quantile(values[::7, ::7], np.arange(1, 8) / 8))
        )
        shares = np.bincount(classes.ravel(), minlength=9) / classes.size
        total += (np.bincount(classes[slides], minlength=9) / len(x) / np.maximum(shares, 1e-9)).astype("float32")[
            classes
        ]
    with rasterio.open(folder / "plain.out", "w", **profile) as dataset:
        dataset.write(total, 1)


def k_means(cells):
    from sklearn.cluster import KMeans

    KMeans(500, random_state=0).fit(cells[np.random.default_rng(0).integers(len(cells), size=100_000)]).predict(cells)


def mao_grid(scratch):
    folder = make_study(scratch / "mao", MAO_SHAPE, MAO_CELLS, 1081, ["fr", *PAPERS])
    for method in ("fr", *PAPERS):
        assert lsm_core.open_study(folder).run(method).metrics["cells"] == MAO_CELLS
    cells = np.column_stack([values.ravel()[:MAO_CELLS] for values, _ in read_files(folder)])
    script, clustering = (
        seconds(partial(plain_script, folder)),
        seconds(partial(k_means, (cells - cells.mean(axis=0)) / cells.std(axis=0)), 1),
    )
    rows = [
        [
            METHODS[method].title,
            seconds(lambda method=method: lsm_core.open_study(folder).run(method)),
            *command(folder, method),
        ]
        for method in ("fr", *PAPERS)
    ]
    browser = in_browser(folder, scratch / "home")
    peers = [f"{script}, a NumPy script"] * 2 + [f"{clustering}, `KMeans`"] * 2
    rows = [
        [*row, browser.get(method, ""), peer] for row, method, peer in zip(rows, ("fr", *PAPERS), peers, strict=True)
    ]
    print(markdown(["5,672,922 cells", "Python", "`lsm run`", "Its peak memory", "Browser", "Peer"], rows), flush=True)


def real_data(scratch):
    folder = raigad(scratch / "raigad", PAPERS).file.parent
    rows = [["Raigad, FR+ANN, from the files", *command(folder, "fr-ann", 1)]]
    rows += [[f"Raigad, {METHODS[method].title}, stack cached", *command(folder, method, 1)] for method in PAPERS]
    study = balakot(scratch / "balakot")
    scenario = study.checked_scenario("search", ScenarioSpec(method="fr", search="all"))
    rows.append(
        [
            "Balakot, all 255 subsets with `fr`, searched again in each fold (Python)",
            seconds(partial(run_search, study, scenario)),
            "",
        ]
    )
    print(markdown(["Work", "Time", "Peak memory"], rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["LSM_HOME"] = str(Path(name) / "home")
        mao_grid(Path(name))
        if DATA.is_dir():
            real_data(Path(name))
