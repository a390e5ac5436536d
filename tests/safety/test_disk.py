"""A full disk, a read-only folder, files that change, and a damaged cache."""

import io
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import shapely
from making import centre, read_raster, susceptibility, write_features, write_raster

from lsm_core import InputError
from lsm_core.errors import as_input_error
from lsm_core.runtime.progress import Progress
from lsm_core.storage import cache
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study
from lsm_core.study_setup.intake import add_uploads

# Fills a small disk a little less each time, so that each step of a run meets its end. With the check for room switched
# off, the disk fills as it would if another program took the room meanwhile.
FILLING = """
import shutil, subprocess, sys
from pathlib import Path
from lsm_core.study_setup.scenarios import rename_scenario
from lsm_core.errors import InputError, as_input_error
from lsm_core.storage.cache import Cache
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study

disk = Path(sys.argv[2])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "disk", disk], check=True)
folder, home = shutil.copytree(sys.argv[1], disk / "study"), Workspace(disk / "home")
files = lambda place: {file.name: file.read_bytes() for file in place.glob("[!.]*")}
first = Study(folder, home).run()
good, saved, text = files(first.folder), files(first.save(disk / "out")), (folder / "study.toml").read_text()

def attempt(work):
    try:
        work()
        print("done")
    except (InputError, OSError) as error:
        print(as_input_error(error))
    assert files(Study(folder, home).result().folder)["susceptibility.tif"] == good["susceptibility.tif"]
    assert files(Study(folder, home).result().folder)["zones.tif"] == good["zones.tif"]
    assert files(disk / "out") == saved

def leave(free):
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free))

for checked in (True, False):
    for free in range(0, 200_000, 40_000) if checked else range(0, 1_300_000, 32_768):
        shutil.rmtree(home.cache.folder, ignore_errors=True)
        leave(free)
        attempt(lambda: Study(folder, home).run().save(disk / "out"))
    Cache.require_room = lambda *_: None
leave(0)
attempt(lambda: rename_scenario(Study(folder, home), "default", "New"))
(disk / "filler").unlink()
subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
elsewhere = Study(folder, Workspace(disk.with_name("home")))
attempt(lambda: rename_scenario(elsewhere, "default", "New"))
attempt(lambda: elsewhere.run().save(disk / "out"))
attempt(lambda: Study(folder, home).run())
attempt(lambda: elsewhere.run().save(disk.with_name("out")))
assert (folder / "study.toml").read_text() == text
"""


def test_a_full_disk_and_a_read_only_one(site, tmp_path, isolated):
    site.ordinary().open(scenarios={"default": {"method": "fr"}})
    (tmp_path / "disk").mkdir()
    ran = subprocess.run(
        [*isolated, sys.executable, "-c", FILLING, site.folder, tmp_path / "disk"], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    *filling, edit, read_only_study, read_only_out, read_only_home, elsewhere = ran.stdout.splitlines()
    assert {line.split(".")[0].split(":")[0] for line in filling} == {
        "The disk is full",
        "The disk is too full",
        "done",
    }
    assert edit.startswith("The disk is full")
    assert read_only_study.startswith(f"{tmp_path}/disk/study: A file could not be read or written (Read-only")
    assert read_only_out.startswith(f"{tmp_path}/disk/out: A file could not be read or written (Read-only")
    assert read_only_home.startswith(f"{tmp_path}/disk/home/cache: A file could not be read or written (Read-only")
    assert elsewhere == "done"


def test_a_study_that_is_held_open_sees_a_changed_file_even_of_the_same_size_and_time(site):
    study = site.ordinary().open()
    before, status = study.run(), (site.folder / "signal.tif").stat()
    assert study.result().is_current
    site.raster("signal", site.field())
    os.utime(site.folder / "signal.tif", ns=(status.st_atime_ns, status.st_mtime_ns))
    after = study.run()
    assert tuple(study.afresh().matches(each.scenario, each.details.fingerprint) for each in (before, after)) == (
        False,
        True,
    )
    assert after.auc < before.auc - 0.1


def test_a_moved_file_puts_its_result_out_of_date_until_it_is_back(site):
    site.ordinary().open().run()
    moved = (site.folder / "signal.tif").rename(site.folder / "moved.tif")
    assert not site.open().result().is_current
    with pytest.raises(InputError, match=r"signal\.tif: this file is missing"):
        site.open().run()
    moved.rename(site.folder / "signal.tif")
    assert site.open().result().is_current


def test_a_file_that_changes_during_a_run_spoils_no_later_run(site, tmp_path):
    file, expected = site.folder / "signal.tif", site.ordinary().open().run()
    original, study = file.read_bytes(), Study(site.folder, Workspace(tmp_path / "home"))
    with pytest.raises(InputError, match=r"signal\.tif: it changed while it was in use"):
        study.run(progress=Progress(lambda _, label: "Signal" in label and write_raster(file, site.field())))
    assert study.result() is None
    file.write_bytes(original)
    assert study.run().auc == expected.auc


@pytest.mark.parametrize("damage", ["cut", "zeroed", "zeroed by a power cut", "deleted", "facts"])
def test_a_damaged_cache_is_rebuilt(site, tmp_path, monkeypatch, damage):
    site.ordinary().open()
    study = Study(site.folder, Workspace(tmp_path / "home"))
    before = study.run()
    time.sleep(0.02)  # File times are coarse.
    for file in study.workspace.cache.folder.glob("*/*"):
        status, content = file.stat(), file.read_bytes()
        if (file.name == "entry.json") != (damage == "facts"):
            continue
        if damage == "deleted":
            file.unlink()
        else:
            file.write_bytes(
                {"cut": content[:9], "facts": content.replace(b"30.0", b"60.0")}.get(damage, bytes(len(content)))
            )
        if damage.endswith("power cut"):
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    if damage.endswith("power cut"):
        restart = time.time()
        monkeypatch.setattr(cache, "_started", lambda: restart)
    after = study.run()
    assert after.metrics == before.metrics
    assert np.array_equal(susceptibility(after), susceptibility(before))


def test_a_damaged_result_is_not_shown_and_a_newer_one_is_refused(site):
    study = site.ordinary().open()
    first, second = study.run(), study.run()
    newer = json.dumps(second.metrics | {"format": 2})
    (second.folder / "metrics.json").write_text("{")
    assert study.result() == first
    (second.folder / "metrics.json").write_text(newer)
    with pytest.raises(InputError, match=r"newer LSM Workbench.*Upgrade"):
        study.result()


def test_all_that_is_stored_is_plain_data_with_a_format(tmp_path):
    workspace = Workspace(tmp_path)
    study = Study(workspace.example(), workspace)
    study.run()
    workspace.remember(study.file)
    workspace.set_scheduler("")
    files = [file for file in tmp_path.rglob("*.*") if file.is_file() and file.suffix not in ("", ".lock")]
    assert {file.suffix for file in files} <= {
        ".toml",
        ".json",
        ".tif",
        ".npz",
        ".npy",
        ".f32",
        ".wkb",
        ".csv",
        ".geojson",
    }
    assert {
        json.loads(file.read_text())["format"] for file in files if file.suffix == ".json" and "cache" not in file.parts
    } == {1}
    for file in [file for file in files if file.suffix == ".npz"]:
        with np.load(file, allow_pickle=False) as arrays:
            assert all(array.dtype.kind in "biuf" for array in arrays.values())


@pytest.mark.parametrize("name", ["zones.tif", "susceptibility.tif", "metrics.json"])
def test_out_never_replaces_a_file_of_the_users(site, lsm, tmp_path, name):
    site.ordinary().open()
    mine = write_raster(tmp_path / "default" / name, site.field())
    before = mine.read_bytes()
    status, _, errors = lsm("run", site.folder, "--out", tmp_path)
    assert (status, f"{name}: this is not a file that LSM Workbench wrote" in errors) == (2, True)
    assert lsm("report", site.folder, "--out", mine)[0] == 2
    assert (list(mine.parent.iterdir()), mine.read_bytes()) == ([mine], before)


def test_out_replaces_its_own_files_and_leaves_none_of_an_earlier_map(site, lsm, tmp_path):
    site.ordinary().open()
    out = tmp_path / "default"
    assert lsm("run", site.folder, "--out", tmp_path, "--index")[0] == 0
    (out / "notes.txt").write_text("mine")
    (out / "zones.tif.ovr").write_text("pyramids of the old map")
    assert lsm("run", site.folder, "--out", tmp_path)[0] == 0
    (kept,) = out.glob("*.old")
    assert {file.name for file in out.iterdir()} == {
        "susceptibility.tif",
        "zones.tif",
        "metrics.json",
        "notes.txt",
        kept.name,
    }
    mine = site.field()
    write_raster(out / "index.tif", mine)
    assert lsm("run", site.folder, "--out", tmp_path)[0] == 0
    assert np.array_equal(read_raster(out / "index.tif"), mine)
    assert [lsm("report", site.folder, "--out", out / "report.html")[0] for _ in range(2)] == [0, 0]


def test_deleting_a_study_touches_nothing_outside_the_workspace(site, tmp_path):
    workspace, file = Workspace(tmp_path / "home"), site.ordinary().open().file
    before = {path: path.read_bytes() for path in site.folder.iterdir()}
    own = shutil.copytree(site.folder, workspace.folder / "studies/own")
    (own / "linked").symlink_to(site.folder)
    (workspace.folder / "studies/link").symlink_to(site.folder)
    workspace.remember(file)
    Study(file, workspace).run(validate=False)
    assert len(workspace.studies()) == 3
    for listed in workspace.studies().values():
        workspace.forget(listed)
    assert not [*workspace.folder.glob("studies/*"), *workspace.folder.glob("results/*"), *workspace.studies()]
    assert {path: path.read_bytes() for path in site.folder.iterdir()} == before


@pytest.mark.parametrize("held", ["susceptibility.tif", "zones.tif", "metrics.json"])
def test_out_is_left_as_it_was_if_a_gis_holds_a_map_open(site, tmp_path, monkeypatch, held):
    out, rename = site.ordinary().run("fr").save(tmp_path / "out"), Path.rename
    before, other = {file: file.read_bytes() for file in out.iterdir()}, site.run("woe")

    def as_on_windows(source, target):
        if source == out / held:
            raise PermissionError(13, "In use", str(source), None, str(target))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    with pytest.raises(PermissionError) as refused:
        other.save(out)
    assert str(as_input_error(refused.value)).startswith(f"{out / held}: A file could not be read or written (In use")
    assert {file: file.read_bytes() for file in out.iterdir()} == before


def test_a_replaced_upload_takes_its_side_files_along_and_leaves_anothers(site, tmp_path):
    workspace = Workspace(tmp_path / "home")
    study, sent = Study(workspace.new_study("Mine"), workspace), tmp_path / "sent"

    def upload(*names):
        files = [file for name in names for file in sent.glob(name)]
        assert add_uploads(study, [(file.name, io.BytesIO(file.read_bytes())) for file in files]) == []
        return Study(study.file, workspace).library.plan.grid.left

    write_raster(sent / "dem.tif", site.field())
    write_features(sent / "dem.shp", [shapely.Point(centre(1, 1))])
    (sent / "dem.tif.aux.xml").write_text(
        "<PAMDataset><GeoTransform>499000,30,0,4320000,0,-30</GeoTransform></PAMDataset>"
    )
    (sent / "dem.tif.ovr").write_text("not overviews")
    assert upload("*") == upload("dem.tif") == 499_000
    write_raster(sent / "dem.tif", site.field())
    assert upload("dem.tif") == 500_000
    assert {file.name for file in study.file.parent.glob("data/.replaced/*/*")} == {"dem.tif", "dem.tif.aux.xml"}
