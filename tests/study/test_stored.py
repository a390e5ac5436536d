"""Workspaces saved in each format stay readable. The folders in tests/stored are never regenerated."""

import json
import shutil
from pathlib import Path, PurePosixPath

import numpy as np
import pytest
from making import read_raster

from lsm_core.export.report import report_html
from lsm_core.export.result_tables import scenario_table
from lsm_core.storage import cache
from lsm_core.storage.workspace import Workspace
from lsm_core.study.study import Study

STORED = Path(__file__).parents[1] / "stored"


def test_a_saved_workspace_opens_with_its_results(tmp_path):
    workspace = Workspace(shutil.copytree(STORED / "format-1", tmp_path / "home"))
    (file,) = workspace.studies().values()
    study = Study(file, workspace)
    assert study.scenarios == list(study.results()) == ["fr-ann", "chameleon", "ca-aqd"]
    for name, result in study.results().items():
        assert result.held_out.roc.auc == pytest.approx(result.metrics["auc"])
        zones = read_raster(study.result(name).folder / "zones.tif")
        assert [np.sum(zones == zone) for zone in range(1, 6)] == [zone["cells"] for zone in result.metrics["zones"]]
        assert result.tables()["zones"].held_out_landslide_share.sum() == pytest.approx(1)
    assert len(scenario_table(list(study.results().values()))) == 3
    assert "Saved in" in report_html(study)


@pytest.mark.parametrize("revision", [cache.REVISION, 99])
def test_a_study_outside_the_workspace_keeps_its_results_and_its_zones_set_by_hand(revision, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "REVISION", revision)
    stored = shutil.copytree(STORED / "format-1-linked", tmp_path / "stored")
    workspace = Workspace(stored / "home")
    study = Study(stored / "valley", workspace)
    # Results are filed under the path that the study had when it was saved.
    (saved_at,) = json.loads((stored / "home/recent.json").read_text())["studies"]
    shutil.copytree(workspace.results(PurePosixPath(saved_at)).folder, study.store.folder)
    saved, again = study.result("by-hand"), study.run("by-hand")
    assert again.metrics["grouping"] == saved.metrics["grouping"] == "1eabf8e7"
    assert again.metrics["choices"] == saved.metrics["choices"] == {"12": {"zone": 4, "reason": "Old scarps"}}
    assert again.learned.groups[11]["zone"] == 4


def test_outputs_of_format_1_are_known_as_ours(lsm, tmp_path):
    out, study = shutil.copytree(STORED / "format-1-outputs", tmp_path / "out"), STORED / "format-1-linked/valley"
    before = {file: file.read_bytes() for file in out.rglob("*.*")}
    for _ in range(2):
        assert lsm("run", study, "--out", out / "run")[0] == 0
        assert lsm("apply", study, "--to", study, "--out", out / "applied")[0] == 0
        assert lsm("report", study, "--out", out / "report.html")[0] == 0
    assert [file for file, content in before.items() if file.exists() and file.read_bytes() == content] == []
