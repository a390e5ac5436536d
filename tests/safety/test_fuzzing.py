"""What fuzzing has found, and a few of its seeds."""

import io
import struct
import zipfile

import fuzzing
import pytest

from lsm_core import InputError
from lsm_core.export.study_zip import import_study, study_zip
from lsm_core.export.tables import zip_bytes
from lsm_core.study import Study
from lsm_core.study_setup.items import list_items


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fuzzing.good_study(tmp_path_factory.mktemp("fuzzed"))


def test_the_files_before_mutation_are_read_and_after_it_some_are_refused(study):
    fuzzing.read_study(study, fuzzing.STUDY.encode())
    for table in fuzzing.TABLES:
        fuzzing.read_table(study, table.encode())
    assert {fuzzing.try_seed(study, seed) for seed in range(90)} == {True, False}


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ("cell_size = 30", "cell_size = 1e308", "cell_size: .* at most"),
        ("cell_size = 30", f"cell_size = {'9' * 30}", "cell_size: .* at most"),
        ('area = "steep.tif"', f'area = "{"x" * 300}"', "this file is missing"),
    ],
)
def test_study_files(study, good, bad, words):
    with pytest.raises(InputError, match=words):
        fuzzing.read_study(study, fuzzing.STUDY.replace(good, bad).encode())


def test_a_table_with_a_zero_byte(study):
    (study.file.parent / "zero.csv").write_text(fuzzing.TABLES[0].replace("4319885", "4319\x0085").replace("-03", "\0"))
    (item,) = list_items(["zero.csv"], study.library.sources)
    assert (item.facts["count"], item.facts["left_out"]) == (2, {"have no coordinates": 1})


def test_a_folder_with_the_name_of_a_table(study):
    (study.file.parent / "odd.zip").write_bytes(zip_bytes({"folder.csv/table.csv": fuzzing.TABLES[0].encode()}))
    (item,) = list_items(["odd.zip"], study.library.sources)
    assert item.facts["count"] == 3


def test_a_study_that_names_its_own_folder_can_be_sent(site, study):
    site.raster("signal", site.field(), {"path": "."})
    archive = io.BytesIO(study_zip(site.open()))
    assert any(name.endswith("signal.tif") for name in zipfile.ZipFile(archive).namelist())
    assert Study(import_study(archive, "sent.zip", study.workspace), study.workspace).library.plan.grid.size == 8000


def test_a_netcdf_that_crashes_its_library(study):
    (study.file.parent / "crash.nc").write_bytes(b"CDF\x01" + struct.pack(">3I", 0, 10, 2**31 - 1) + bytes(range(200)))
    (item,) = list_items(["crash.nc"], study.library.sources)
    assert "damaged" in str(item.fault)
