"""Fuzzes the parsing that is our own: `python tests/safety/fuzzing.py [SECONDS] [FIRST_SEED]`.

Each seed mutates a good file. Reading it may succeed or raise InputError; anything else is a finding, printed with its
seed. `test_fuzzing.py` keeps past findings.
"""

import io
import json
import os
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio.shutil
import shapely
import tomlkit

sys.path.insert(0, str(Path(__file__).parents[1]))
from making import Site, centre, write_features, write_netcdf

from lsm_core import InputError
from lsm_core.export.study_zip import import_study, study_zip
from lsm_core.readers.inventory import read_places
from lsm_core.readers.labels import split_labels
from lsm_core.storage.files import discard
from lsm_core.storage.study_file import spec_of
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study
from lsm_core.study_setup.guessing import Guesser
from lsm_core.study_setup.items import list_items, study_items
from lsm_core.study_setup.review import review

STUDY = """# A study
name = "Fuzzed"  # Its name
crs = "EPSG:32633"
cell_size = 30
area = "steep.tif"
validation = { folds = 2, seed = 1 }

[inventory]
path = "landslides.csv"
x = "x"
y = "y"
cells = "all"
date = "year"
label = "none"
where = { year = [2005, 2006] }

# The factors
[factors.elevation]
path = ["steep.tif"]
band = 1
nodata = -9999
breaks = [-1, 0.5]

[factors.tpi]
derive = "tpi"
from = "elevation"
radius = 60

[factors.near]
path = "landslides.csv"
derive = "density"
radius = 100

[factors.rain]
kind = "interval"
lower = "rain_lower.tif"
upper = "rain_upper.tif"

[scenarios.one]
method = "fr"
factors = ["elevation", "tpi", "near", "rain"]
map_with = { tpi = "near" }
zones = "breaks"
zone_breaks = [0.1, 0.2, 0.3, 0.4]
options = { classes = 4 }
"""
TABLES = [
    "x,y,date,label\n500015,4319985,2005-03-01,1\n500115,4319885,38412,0\n500215.5,4319785,1.2.06,1\n",
    "Survey\n\nlon;lat;Größe\n15,001;39,0281;a\n15,002;39,0272;b\n15,003;39,0263;c\n",
    'name\tlongitude\tlatitude\n"a"\t15°00\'05"E\t39°01\'40"N\nb\t15 0 9 E\t39 1 38 N\n',
    'id,wkt\n1,"POINT (500015 4319985)"\n2,"POLYGON ((500015 4319985, 500115 4319985, 500115 4319885, 500015 '
    '4319985))"\n',
    "station x y jul_min jul_max\na 500015 4319985 10 20\nb 500215 4319785 15 30\n",
    "x,y,month,rain\n500015,4319985,July,10\n500015,4319985,7,30\n500215,4319785,8,1.5\n",
    "x,y,date,tmin,RR\n" + "".join(f"500015,4319985,{day}/02/2010,3,{day % 3 * 20}\n" for day in range(1, 29)),
    'time,k,.geo\n1262304000000,Có,"{""type"":""Point"",""coordinates"":[15.001,39.028]}"\n'
    '1293840000000,Không,"{""type"":""Point"",""coordinates"":[15.002,39.027]}"\n',
]
VALUES = [
    "0", "-1", "2", "1e308", "1e-300", "nan", "inf", "-inf", "9" * 30, "true", '""', '" "',
    '"."', '"/"', '".."', '"a\\u0000b"',
    f'"{"x" * 300}"', "[]", "[[]]", '[""]', "[1, 1]", "[1e300]", "[nan]", "[{}]", "{}", "{ a = 1 }",
    '{ "" = [] }', "2005-03-01",
    '"steep.tif"', '"landslides.csv"', '"study.toml"', '"steep.tif/a"', '"a.gpkg/b"', '"circular"', '"categorical"',
    '"distance"', '"gauges"', '"ndvi"', '"twi"', '"source"', '"EPSG:4326"', '"EPSG:4978"',
    '"EPSG:3031"', "4326", '"elevation"',
    '"monthly"', '"rain_*.tif"', '"*"', '["landslides.csv", "steep.tif"]',
]  # fmt: skip
WORDS = [
    *",;\t|\"'#[]=.-°\n\r\0\\", '"""', "nan", "inf", "1e999", "1e308", "9" * 400, "²", "٣", "x", "y", "lat",
    "wkt", "month", "\ufeff", "POINT EMPTY", "POINT (nan 1)", "LINESTRING (0 0)",
    "GEOMETRYCOLLECTION (POINT (500015 4319985))", "CIRCULARSTRING (0 0, 1 1, 2 0)",
]  # fmt: skip


def mutated_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        # In a zip, the structure is at the start of each header.
        headers = [found.start() for found in re.finditer(b"PK", data)]
        at = chance.choice(headers) + chance.randrange(60) if headers else chance.randrange(len(data) + 1)
        data[at : at + chance.choice([1, 1, 1, 1, 0, 9])] = chance.choice([b"\0", b"\xff", b"/", chance.randbytes(1)])
    return bytes(data)


def mutated_text(text, chance):
    parts = re.findall(r"[\w.]+|\W", text)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(parts) + 1)
        parts[at : at + chance.choice([0, 1, 1, 1, 5])] = [chance.choice([*chance.choice([WORDS, parts]), ""])]
    data = "".join(parts).encode(chance.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")
    return mutated_bytes(data, chance) if chance.random() < 0.1 else data


def mutated_study(chance):
    if chance.random() < 0.3:
        return mutated_text(STUDY, chance)
    lines = STUDY.splitlines()
    for _ in range(chance.randint(1, 2)):
        at = chance.choice([number for number, line in enumerate(lines) if " = " in line])
        key = chance.choice([lines[at], lines[at], chance.choice(lines[at:] + lines)]).split(" = ")[0]
        lines[at] = f"{key} = {chance.choice(VALUES)}" if chance.random() < 0.9 else ""
    return "\n".join(lines).encode()


def mutated_archive(study, chance):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", chance.choice([0, 8, 8, 12, 14])) as zipped:
        for name in ("study.toml", "landslides.csv", "steep.tif"):
            parts = chance.choices(
                [name, "a", "..", ".", "", "C:", "é" * 150, "a.gdb", "a.zip", "study.toml"], k=chance.randrange(3)
            )
            zipped.writestr(chance.choice("/\\").join([*parts, name]), (study.file.parent / name).read_bytes())
    return mutated_bytes(buffer.getvalue(), chance) if chance.random() < 0.7 else buffer.getvalue()


def read_study(study, data):
    (file := study.file.with_name("fuzzed.toml")).write_bytes(data)
    fuzzed = Study(file, study.workspace)
    with fuzzed.editing() as document:
        document["description"] = "Edited"
    saved = tomlkit.parse(file.read_bytes().decode()).unwrap()
    assert json.dumps(saved, sort_keys=True, default=str) == json.dumps(document, sort_keys=True, default=str)
    study_items(fuzzed.spec, fuzzed.library.sources)
    review(fuzzed)
    fuzzed.run()
    study_zip(fuzzed)


def read_table(study, data):
    (file := study.file.with_name("fuzzed.csv")).write_bytes(data)
    sources, target = study.afresh().library.sources, study.library.plan.target()
    list_items([file.name], sources)
    split_labels(read_places(sources.find(file.name), sources.cache, target).settled().placed(target), None)


def read_archive(study, data):
    (file := study.file.with_name("fuzzed.zip")).write_bytes(data)
    list_items([file.name], study.afresh().library.sources)
    study.workspace.forget(import_study(io.BytesIO(data), "fuzzed.zip", study.workspace))


def read_format(study, chance):
    """One part of a dataset in another format is mutated, and the dataset then takes its likeliest role."""
    good = chance.choice(sorted((study.file.parents[1] / "formats").iterdir()))
    for part in good.iterdir():
        shutil.copyfile(part, study.file.with_name(part.name))
    part = study.file.with_name(chance.choice(sorted(good.iterdir())).name)
    data = part.read_bytes()
    part.write_bytes(
        mutated_text(data.decode(), chance) if data.isascii() and b"\0" not in data else mutated_bytes(data, chance)
    )
    sources, document = study.afresh().library.sources, {"factors": {"steep": {"path": "steep.tif"}}}
    items = list_items([f"fuzzed{Path(good.name).suffix}"], sources)
    if items[0].fault:
        raise items[0].fault
    Guesser(document, items, sources).add(items)
    review(Study(study.file, study.workspace, spec_of(document, study.file)))


def write_formats(site):
    def place(name):
        (folder := site.folder.parent / "formats" / name).mkdir(parents=True)
        return folder / f"fuzzed{Path(name).suffix}"

    for name, driver in (("a.bil", "EHdr"), ("a.dat", "ENVI"), ("a.rst", "RST"), ("classic.nc", "netCDF")):
        rasterio.shutil.copy(site.folder / "rain_lower.tif", place(name), driver=driver)
    rain = site.random.uniform(0, 300, (14, 4, 4)).astype("float32")
    axes = pd.date_range("2010", periods=14, freq="MS"), np.arange(38.9, 39.09, 0.05), np.arange(14.9, 15.09, 0.05)
    write_netcdf(place("series.nc"), {"precip": rain}, *axes)
    for name in ("a.tab", "a.mif"):
        write_features(place(name), shapely.points(*centre(range(9), range(9))), year=range(2001, 2010))
    points = '<wpt lon="15.001" lat="39.028"><name>A</name></wpt><wpt lon="15.002" lat="39.027"/>'
    track = '<trk><trkseg><trkpt lon="15.001" lat="39.028"/><trkpt lon="15.003" lat="39.026"/></trkseg></trk>'
    place("a.gpx").write_text(f'<?xml version="1.0"?><gpx version="1.1">{points}{track}</gpx>')


def good_study(folder):
    site = Site(folder / "study", (20, 25)).every_kind(count=40)
    site.points(
        500_015 + 30 * site.random.integers(25, size=40), 4_319_985 - 30 * site.random.integers(20, size=40), year=2005
    )
    (site.folder / "study.toml").write_text(STUDY)
    write_formats(site)
    # A visitor's, so that no mutated path leads out of the folder.
    return Study(site.folder, Workspace(folder / "home", quota=2**30))


def try_seed(study, seed):
    """Returns whether the file was read."""
    chance = random.Random(seed)
    for earlier in study.file.parent.glob("fuzzed.*"):
        earlier.unlink()
    try:
        if seed % 4 == 3:
            read_format(study, chance)
        elif seed % 4 == 0:
            read_study(study, mutated_study(chance))
        elif seed % 4 == 1:
            read_table(study, mutated_text(chance.choice(TABLES), chance))
        else:
            read_archive(study, mutated_archive(study, chance))
    except InputError:
        return False
    return True


def main(study, seconds, first):
    study.run()
    end, seed, read, findings = time.monotonic() + seconds, first, 0, set()
    while time.monotonic() < end:
        try:
            read += try_seed(study, seed)
        except Exception as error:
            frames = [
                frame
                for frame in traceback.extract_tb(error.__traceback__)
                if "site-packages" not in frame.filename and "/lib/" not in frame.filename
            ]
            if (finding := (type(error).__name__, Path(frames[-1].filename).name, frames[-1].lineno)) not in findings:
                findings.add(finding)
                print(f"Seed {seed}:", *finding, str(error)[:150], flush=True)
        seed += 1
        if seed % 10 == 0:
            discard(study.workspace.cache.folder)
    print(f"{seed - first:,} files, of which {read:,} were read and the rest refused; {len(findings)} findings.")
    return bool(findings)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["LSM_SERVE"] = "1"  # For its low limits.
        given = [int(argument) for argument in sys.argv[1:]]
        sys.exit(main(good_study(Path(name)), *given, *[60, 0][len(given) :]))
