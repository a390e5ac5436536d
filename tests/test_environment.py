"""The product on computers unlike the developer's."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from conftest import ROOT
from making import write_raster

from lsm_core.readers import rasters


def python(*arguments, before=(), cwd=None, **environment):
    command = [*before, sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, timeout=200)


@pytest.fixture
def package(tmp_path):
    """A folder with a copy of the package, which Python imports when it starts there."""
    shutil.copytree(ROOT / "lsm_core", tmp_path / "copy/lsm_core", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "copy"


def test_kernels_run_with_no_writable_folder_for_their_cache(isolated, package):
    script = (
        "import numpy as np; from lsm_core.runtime import compiled; print(compiled.fast_exp(np.float32(0)))\n"
        "with compiled.kernel_cache(): import pyflwdir"
    )
    libraries = sys.prefix
    locks = "".join(
        f"mount --bind {folder} {folder} && mount -o remount,ro,bind {folder} && " for folder in (package, libraries)
    )
    shell = [*isolated, "sh", "-c", f'{locks} cd {package} && exec "$@"', "sh"]
    ran = python("-c", script, before=shell, HOME=str(package), XDG_CACHE_HOME=str(package))
    assert ran.stdout.strip() == b"1.0", ran.stderr


def test_a_changed_kernel_reaches_its_cached_callers_in_other_files(package):
    header = "from lsm_core.runtime.compiled import kernel\n"
    (package / "lsm_core/caller.py").write_text(
        f"{header}from lsm_core.called import one\n@kernel\ndef call():\n    return one()\n"
    )
    for value in (b"1", b"22"):
        (package / "lsm_core/called.py").write_text(f"{header}@kernel\ndef one():\n    return {int(value)}\n")
        assert python("-c", "from lsm_core.caller import call; print(call())", cwd=package).stdout.strip() == value


@pytest.mark.parametrize("encoding", ["cp1251", "cp874", "cp1252"])
def test_redirected_output_in_a_windows_code_page(site, encoding):
    write_raster(site.folder / "坡度.tif", site.field())
    ran = python("-m", "lsm_core", "inspect", site.folder / "坡度.tif", PYTHONIOENCODING=encoding)
    assert ran.returncode == 0, ran.stderr
    assert r"\u5761\u5ea6.tif: 100 by 80 cells" in ran.stdout.decode(encoding)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_threads_follow_the_cores_that_the_process_may_use():
    script = (
        "import os; os.environ.pop('LSM_THREADS', 0); os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})\n"
        "from lsm_core.runtime.threads import thread_count; print(thread_count())"
    )
    assert python("-c", script).stdout.strip() == b"1"


def test_no_window_is_read_from_an_ascii_grid_itself(site, monkeypatch):
    values = (40 * site.field()).round(2)
    values[5:9, 7:20] = -9999
    write_raster(site.folder / "height.asc", values, driver="AAIGrid", nodata=-9999)
    site.document["factors"]["height"] = {"path": "height.asc"}
    read, read_tile = [], rasters.Raster._read_tile
    monkeypatch.setattr(
        rasters.Raster,
        "_read_tile",
        lambda self, dataset, *rest: read.append(dataset.name[-4:]) or read_tile(self, dataset, *rest),
    )
    with rasterio.open(site.folder / "height.asc") as dataset:
        assert np.array_equal(site.layer("height"), dataset.read(1, masked=True).filled(np.nan), equal_nan=True)
    assert set(read) == {".tif"}


def test_off_a_terminal_progress_takes_a_few_lines(site, lsm, tmp_path):
    for number in range(20):
        site.raster(f"noise{number}", site.field())
    site.ordinary().open(scenarios={"plain": {"method": "fr"}})
    lines = [line for line in lsm("run", site.folder, "--out", tmp_path / "out")[2].splitlines() if "%" in line]
    assert 1 <= len(lines) <= 6


@pytest.mark.parametrize("command", ["run", "compare", "report", "apply", "inspect", "init", "sample"])
def test_a_command_with_no_arguments_says_what_is_missing(lsm, command):
    status, _, errors = lsm(command)
    assert (status, "Missing argument" in errors) == (2, True)
