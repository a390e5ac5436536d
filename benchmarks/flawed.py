"""Maps from flawed inventories, judged on landslides that they never saw: `python benchmarks/flawed.py [PART ...]`.

The parts are sides, roads, complete and zones. They print the tables of docs/corrections.md and docs/methods.md.
"""

import os
import sys
import tempfile
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio
import shapely
import tomlkit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.stats import rankdata
from sites import DATA, markdown

import lsm_core
from lsm_core.storage.workspace import Workspace, copy_example
from lsm_core.study_setup.intake import initialise

FOLDERS = {
    "Ecuador": "ecuador",
    "Balakot": "pakistan_balakot",
    "Auckland": "new_zealand_auckland",
    "La Arenosa": "colombia_la_arenosa",
    "Raigad": "india_raigad",
}


def as_initialised(name, scratch):
    """The study file that `lsm init` writes for a site, in a folder of links to its files."""
    folder = scratch / name
    if not folder.exists():
        if name == "Example":
            copy_example(folder)
        else:
            folder.mkdir()
            for file in (DATA / FOLDERS[name]).iterdir():
                if file.name != "samples.csv":
                    (folder / file.name.replace("Fuentes", "landslides")).symlink_to(file)
            initialise(folder, Workspace.default())
    return folder, tomlkit.parse((folder / "study.toml").read_text(encoding="utf-8")).unwrap()


def variant(folder, document, **changes):
    (folder / "variant.toml").write_text(tomlkit.dumps(document | changes), encoding="utf-8")
    return lsm_core.open_study(folder / "variant.toml")


def read(result, name="susceptibility"):
    with rasterio.open(result.folder / f"{name}.tif") as dataset:
        return dataset.read(1, masked=True).astype("float32").filled(np.nan)


def auc(result, cells, among):
    """Of the landslides at `cells`, against all mapped cells `among` the grid."""
    values = read(result).ravel()
    among = np.flatnonzero(among.ravel() & ~np.isnan(values))
    ranks = np.full(len(values), np.nan)
    ranks[among] = (rankdata(values[among]) - 0.5) / len(among)
    return float(np.nanmean(ranks[cells]))


def write_points(folder, grid, cells):
    pd.DataFrame(dict(zip("xy", grid.centres(cells), strict=True))).to_csv(folder / "given.csv", index=False)
    return {"path": "given.csv"}


def write_mask(folder, grid, mask):
    profile = {"width": grid.width, "height": grid.height, "crs": grid.crs, "transform": grid.transform}
    with rasterio.open(folder / "half.tif", "w", "GTiff", count=1, dtype="uint8", **profile) as dataset:
        dataset.write(mask.astype("uint8"), 1)
    return {"surveyed": "half.tif"}


def sides(scratch):
    """Each half of the landslides in turn, west, east, north and south, is withheld."""
    rows = []
    for name in ("Ecuador", "Balakot", "Auckland"):
        folder, document = as_initialised(name, scratch)
        study = lsm_core.open_study(folder)
        grid, cells, found = study.grid, study.landslides.middle_cells, []
        for position in np.indices((grid.height, grid.width)):
            for given in (before := position < np.median(position.ravel()[cells]), ~before):
                inventory = write_points(folder, grid, cells[given.ravel()[cells]])
                settings = ({"complete": True}, {}, write_mask(folder, grid, given))
                results = [variant(folder, document, inventory=inventory | each).run(None, False) for each in settings]
                withheld, both = cells[~given.ravel()[cells]], (given | True, ~given)
                found.append([auc(result, withheld, among) for among in both for result in results])
        against = zip(("the whole area", "the withheld half"), np.mean(found, axis=0).reshape(2, 3), strict=True)
        rows += [[name, among, *aucs] for among, aucs in against]
    return table(["Site", "Against", "Not corrected", "Default", "Given the true `surveyed`"], rows)


def made_up_roads(study, seed, follows_terrain):
    """No site has a road layer, so eight random places are joined: straight, or by the least steep way."""
    grid, heights, random = study.grid, study.factor("elevation"), np.random.default_rng(seed)
    step = max(1, grid.width // 150)
    coarse, heights = grid.coarser(step), heights[::step, ::step]
    ends = random.choice(np.flatnonzero(~heights.mask), 8)
    if not follows_terrain:
        return [shapely.LineString(np.column_stack(coarse.centres(pair))) for pair in ends.reshape(4, 2)]
    number, heights = np.arange(coarse.size).reshape(heights.shape), heights.filled(9000).ravel()
    first, second = np.r_[number[:, :-1].flat, number[:-1].flat], np.r_[number[:, 1:].flat, number[1:].flat]
    costs = 1 + 60 * ((heights[first] - heights[second]) / coarse.cell_size) ** 2
    previous = dijkstra(csr_array((costs, (first, second)), (coarse.size,) * 2), False, ends[0], True)[1]
    ways = [[end] for end in ends[1:]]
    for way in ways:
        while previous[way[-1]] >= 0:
            way.append(previous[way[-1]])
    return [shapely.LineString(np.column_stack(coarse.centres(np.array(way)))) for way in ways if len(way) > 1]


def roads(scratch):
    """Half of the landslides, at random, are the test. The rest are thinned away from roads, or left as they are."""
    rows = []
    for name in ("Ecuador", "Balakot", "Auckland"):
        folder, document = as_initialised(name, scratch)
        document["factors"]["roads"] = {"path": "roads.gpkg", "derive": "distance"}
        study = lsm_core.open_study(folder)
        grid, cells, found = study.grid, study.landslides.middle_cells, []
        # Where the whole inventory has gaps, an empty place says nothing against a map.
        searched = ~study.corrections.effort.is_unsearched(grid.whole)
        for seed in range(6):
            lines, random = made_up_roads(study, seed, seed % 2), np.random.default_rng(seed)
            (folder / "roads.gpkg").unlink(missing_ok=True)
            geopandas.GeoSeries(lines, crs=grid.crs).to_file(folder / "roads.gpkg")
            metres = variant(folder, document).factor("roads")
            given, tested = np.array_split(random.permutation(cells), 2)
            chances = np.exp(-metres.data.ravel()[given] / np.ma.median(metres))
            row = []
            for kept in (given[random.random(len(given)) < chances**2], given):
                inventory = write_points(folder, grid, kept)
                for settings in ({"complete": True}, {}):
                    result = variant(folder, document, inventory=inventory | settings).run(None, False)
                    row.append(auc(result, tested, searched))
            found.append(row)
        rows.append([name, *np.mean(found, axis=0)])
    return table(["Site", "Thinned, not corrected", "Thinned, default", "Whole, not corrected", "Whole, default"], rows)


def complete(scratch):
    """The sites as they are, with and without the corrections."""
    rows = []
    for name in ("Example", *FOLDERS):
        folder, document = as_initialised(name, scratch)
        off, on = (
            variant(folder, document, inventory=document["inventory"] | {"complete": each}).run()
            for each in (True, False)
        )
        found = on.metrics["corrections"]
        rows.append(
            [
                name,
                on.metrics["surveyed_share"],
                found.get("gap_share", 0.0),
                "yes" if "access" in found else "no",
                off.auc,
                on.auc,
            ]
        )
    return table(["Site", "`surveyed_share`", "In gaps", "Road rule", "AUC, not corrected", "AUC, default"], rows)


def zones(scratch):
    rows = []
    for name in ("Example", *FOLDERS):
        folder, document = as_initialised(name, scratch)
        scenarios = {method: {"method": method} for method in ("fr-ann", "chameleon", "ca-aqd")}
        study = variant(folder, document, scenarios=scenarios | {f"seed{seed}": {"seed": seed} for seed in (1, 2, 3)})
        results = [study.run(scenario) for scenario in study.scenarios]
        first = read(results[0], "zones")
        changed = max((read(other, "zones") != first)[first > 0].mean() for other in results[3:])
        areas = [
            [100 * zone["cells"] / each.metrics["cells"] for zone in each.metrics["zones"]] for each in results[:3]
        ]
        rows.append([name, *(", ".join(f"{share:.1f}" for share in each) for each in areas), f"{changed:.1%}"])
    return markdown(["Site", "FR+ANN", "Chameleon", "CA-AQD", "Cells that change zone with FR+ANN's seed"], rows)


def table(header, rows):
    return markdown(header, [[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ.setdefault("LSM_HOME", f"{name}/home")
        for part in (sides, roads, complete, zones):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                print(part(Path(name)), flush=True)
