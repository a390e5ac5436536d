"""What a person waits for in the dashboard, in headless Chromium on the same cores as the server."""

import json
import shutil
import statistics
import sys
import time
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import sync_playwright
from sites import ROOT, markdown
from timing import seconds

from lsm_core.methods.registry import BUILT_IN

sys.path.insert(0, str(ROOT / "tests/browser"))
from driving import Dashboard, serving

PAPERS = ("fr-ann", "chameleon", "ca-aqd")
_TILES_IN = (
    "() => document.querySelector('.leaflet-tile') && "
    "!document.querySelector('.leaflet-tile:not(.leaflet-tile-loaded)')"
)


def _wait_for(page, script):
    page.wait_for_function(script, polling=20)


def _wait_for_tiles(page):
    _wait_for(
        page,
        "() => document.querySelector('iframe[title*=st_folium]')?.contentDocument?.querySelector('.leaflet-tile')",
    )
    _wait_for(page.query_selector("iframe[title*=st_folium]").content_frame(), _TILES_IN)


def _text(page, text):
    _wait_for(page, f"() => document.body.innerText.includes({text!r})")


def _choose_method(dashboard, method):
    dashboard.go("Model")
    if method in PAPERS:
        dashboard.tick(BUILT_IN[method].title)
    else:
        dashboard.tick("Another method")
        dashboard.choose("Other method", BUILT_IN[method].title)
    dashboard.see("95% interval")
    dashboard.wait_for_jobs()


def tick_time(dashboard, method, repeats=3):
    """From a tick until the new AUC, curve and tiles are all on screen. Each subset is new, so no tile is cached."""
    _choose_method(dashboard, method)
    page = dashboard.page
    frame = page.query_selector("iframe[title*=st_folium]").content_frame()
    layer = "[...document.querySelectorAll('img.leaflet-tile')].at(-1)?.src"
    curve = "document.querySelector('.js-plotly-plot').data?.[1].y"
    times = []
    for number in range(repeats):
        box = page.locator('[class*="st-key-members-"] label').nth(number).bounding_box()
        before = json.dumps(frame.evaluate(layer)), json.dumps(page.evaluate(f"JSON.stringify({curve})"))
        start = time.perf_counter()
        page.mouse.click(box["x"] + 8, box["y"] + box["height"] / 2)
        _wait_for(frame, f"() => {layer} && {layer} != {before[0]} && ({_TILES_IN})()")
        _wait_for(page, f"() => JSON.stringify({curve}) != {before[1]}")
        times.append(time.perf_counter() - start)
        dashboard.wait_for_jobs()
    dashboard.press("All")
    dashboard.wait_for_jobs()
    return statistics.median(times)


def _run_time(dashboard, method):
    """Of keeping a try that is on screen."""
    _choose_method(dashboard, method)
    dashboard.type("Scenario name", f"Timed {time.time():.0f}")
    button = dashboard.page.get_by_role("button", name="Keep and open its map")
    took = seconds(lambda: (button.click(), _text(dashboard.page, "Opacity"), _wait_for_tiles(dashboard.page)), 1)
    dashboard.settle()
    return took


@contextmanager
def _browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@contextmanager
def _dashboard(browser, folder, home):
    """After one run, which warms the server up. The study file is put back, without the timed scenarios."""
    text = (folder / "study.toml").read_text()
    with serving(home, [sys.executable, "-m", "lsm_core", "app", str(folder)]) as address:
        dashboard = Dashboard(browser.new_page(viewport={"width": 1440, "height": 900}), address)
        dashboard.page.set_default_timeout(600_000)
        _run_time(dashboard, "fr-ann")
        yield dashboard
        dashboard.page.close()
    (folder / "study.toml").write_text(text)


def method_times(folder, home):
    with _browser() as browser, _dashboard(browser, folder, home) as dashboard:
        return {method: tick_time(dashboard, method, 1) for method in BUILT_IN}


def _study_times(dashboard):
    page = dashboard.page
    methods = ("fr", "woe", "gam", *PAPERS)
    times = {f"A tick, with `{method}`": tick_time(dashboard, method) for method in methods}
    times["Keep, to the saved CA-AQD map"] = _run_time(dashboard, "ca-aqd")
    times["A new screen of tiles"] = seconds(
        lambda: (dashboard.in_map("() => { window.map.zoomIn(1, {animate: false}) }"), _wait_for_tiles(page))
    )
    box = page.locator("iframe[title*=st_folium]").bounding_box()
    shown = "document.querySelector('.clicked-cell')?.innerText"

    def click(across):
        before = json.dumps(page.evaluate(shown))
        page.mouse.click(box["x"] + across * box["width"], box["y"] + box["height"] / 2)
        _wait_for(page, f"() => {shown} != {before}")

    for title, across in (("The first click on the map", 0.5), ("A later click", 0.4)):
        times[title] = seconds(partial(click, across), 1)
        dashboard.see("It is in group")
    link = page.get_by_test_id("stTopNavLink").filter(has_text="Model")
    return times | {"A page change": seconds(lambda: (link.click(), _text(page, "Scenario name")), 1)}


def table(folders, home):
    with _browser() as browser:
        columns = {}
        for title, folder in folders.items():
            with _dashboard(browser, folder, home) as dashboard:
                columns[title] = _study_times(dashboard)
        page, start = browser.new_page(), time.perf_counter()
        with serving(home.with_name("fresh")) as address:
            page.goto(address)
            page.get_by_role("button", name="Open the example").click()
            _wait_for_tiles(page)
            example = time.perf_counter() - start
    rows = [[wait, *(f"{times[wait]:.2f}" for times in columns.values())] for wait in next(iter(columns.values()))]
    return f"{markdown(['Wait', *columns], rows)}\nFrom starting the app to the example's drawn map: {example:.1f} s.\n"
