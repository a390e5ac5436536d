"""Whenever the process dies, what is on disk is as it was before or as it would be after."""

import os
import shutil
import subprocess
import sys

import dying
import pytest
import shapely
from making import Site, centre, write_features

from lsm_core.export.study_zip import study_zip
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*") if file.is_file()}


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    start = folder / "start"
    site = Site(start / "home/studies/own", (40, 50)).ordinary(60)
    for place, name in ((site.folder / "data", "old"), (start / "upload", "new")):
        place.mkdir()
        points = shapely.points(*centre(*site.random.integers(40, size=(2, 60))))
        write_features(place / "slides.shp", points, survey=[name] * 60)
    site.open(
        inventory={"path": "data/slides.shp"}, scenarios={"first": {"method": "fr"}, "second": {"method": "logistic"}}
    )
    study = dying.own_study(start)
    study.run("first").save(start / "out")
    study.run("second")
    (start / "study.zip").write_bytes(study_zip(study))
    shutil.rmtree(start / "home/cache")
    subprocess.run([sys.executable, dying.__file__, start, folder], check=True, timeout=200)
    return folder


@pytest.mark.parametrize(("work", "moment"), [(work, n) for work, count in dying.MOMENTS.items() for n in range(count)])
def test_a_kill_loses_nothing_and_leaves_nothing_half_written(killed, work, moment):
    folder, ends = killed / f"{work}-{moment}", [killed / "start", killed / f"whole-{work}"]
    study, references = dying.own_study(folder), [dying.own_study(end) for end in ends]
    assert contents(study.file.parent / "data") in [contents(other.file.parent / "data") for other in references]
    assert study.scenarios in (["first", "second"], ["first", "second", "third"], ["first", "third"])

    for name in {"first", "second"} & set(study.scenarios):
        expected = references[0].result(name)
        assert study.result(name).metrics == expected.metrics
        for run in (study.store.folder / name).glob("[!.]*"):
            assert contents(run).keys() == contents(expected.folder).keys()
            assert all(
                contents(run)[file] == contents(expected.folder)[file] for file in ("susceptibility.tif", "zones.tif")
            )

    saved, whole = contents(folder / "out"), [contents(end / "out") for end in ends]
    assert saved in whole if "metrics.json" in saved else any(saved.items() <= end.items() for end in whole)

    for file in set(Workspace(folder / "home").studies().values()) - {study.file}:
        assert Study(file, study.workspace).run("first").auc == references[0].result("first").auc
    # What the kill left in the cache must not spoil the next run.
    same_data = next(
        other for other in references if contents(other.file.parent / "data") == contents(study.file.parent / "data")
    )
    assert study.run("first").auc == same_data.run("first").auc
