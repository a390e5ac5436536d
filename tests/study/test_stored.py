"""Workspaces saved in each format stay readable. The folders in tests/stored are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from making import read_raster

from lsm_core.export.report import report_html
from lsm_core.storage.workspace import Workspace
from lsm_core.study.outcomes import outcomes
from lsm_core.study.study import Study


@pytest.mark.parametrize("stored", sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name)
def test_a_saved_workspace_opens_with_its_results(stored, tmp_path):
    workspace = Workspace(shutil.copytree(stored, tmp_path / "home"))
    (file,) = workspace.studies().values()
    study = Study(file, workspace)
    assert study.scenarios == list(outcomes(study)) == ["fr-ann", "chameleon", "ca-aqd"]
    for name, outcome in outcomes(study).items():
        assert outcome.held_out.roc.auc == pytest.approx(outcome.metrics["auc"])
        zones = read_raster(study.result(name).folder / "zones.tif")
        assert [np.sum(zones == zone) for zone in range(1, 6)] == [zone["cells"] for zone in outcome.metrics["zones"]]
    assert "Saved in" in report_html(study)
