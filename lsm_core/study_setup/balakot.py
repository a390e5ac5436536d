"""Downloads the Balakot data from its public home, as a study."""

from __future__ import annotations

import copy
import os
import shutil
from pathlib import Path

from lsm_core.errors import InputError
from lsm_core.readers.sources import Sources
from lsm_core.runtime.progress import Progress
from lsm_core.schema import FORMAT
from lsm_core.storage.files import new_folder
from lsm_core.storage.study_file import STUDY_FILE, write_study
from lsm_core.storage.workspace import Workspace
from lsm_core.study_setup.guessing import Guesser
from lsm_core.study_setup.items import list_items, paths_in

HOME = "https://raw.githubusercontent.com/BGR-EGHA/LSAT-TestData/4c229c2320b680de973ecd321c23491392992fc8"
CREDIT = (
    "Data: Georisk Assessment Northern Pakistan (BGR and the Geological Survey of Pakistan), from GitHub "
    "BGR-EGHA/LSAT-TestData. Inventory: Torizin et al. 2017. Geology and faults: Calkins et al. 1975. Land cover: "
    "Fuchs and Khalid 2015. Elevation: JAXA AW3D30."
)
CHECKSUMS = {
    "AW3D30.tif": "46081cd43c3680eae6ec7caf2cca5e752eb971f41d8209afce8086c4b0ba4040",
    "Geology.tif": "8fc59477e117a81aab5af0e604c1f593b2b5c15f778ab21699c85b8e7715313e",
    "Landcover.tif": "6f364cc4a2158be7dab274a4e27cfcf8b97bfa4219648112fc3a8a7a5ed86302",
    "Geology.shp": "a66682483c7eda71542ba9c5428de66b57da28e5c33b58b8f6694a3e2e45cf9d",
    "Geology.shx": "1e1b9eb09977ca0f9c6fcad758da8d984e97cd4638eae9a2d70a36fc3bb51685",
    "Geology.dbf": "90479a18136ed5615b0d97945763b9db99f58ce933db78c3cc1ead41c34c0d3e",
    "Landcover.shp": "28cbe689c5de4907c82b8a2c152d4533f7c2ec3fbf5f133f77873ef5211f1934",
    "Landcover.shx": "3c5293b3bb633c4be079290e4bad19006b9f247bf0bce253d7b0415d9c024a9a",
    "Landcover.dbf": "9deac39c9b14ec9262353f93e99f50d5eb5ad79239d5d40bf7bd3d372c1d5acc",
    "Confirmed_faults.shp": "481357e0e57e9fdea00be03254a2b4d491f6e90deda3d20e6e045eb0d470d36a",
    "Confirmed_faults.shx": "e12062411219cdaabdcac9728d37e0616d31205d4d85af02bbe46207493fb52b",
    "Confirmed_faults.dbf": "3d4d8029fed6abf5dd1529f0f44ed2ca9e353f8e429756ba33563cc12b7be9dd",
    "landslides.shp": "a735dfadb2812e0651c28a15c4dd6a0d373553d5c4e03ba95ea0ce74953817d9",
    "landslides.shx": "20f10c18b1e55e51614d150db5b82686d687f069faa8f38f66837e38be7846b6",
    "landslides.dbf": "e4501fdfdde4c329e8b03b2baf87fa7d102871b3d0a3e3e12dbc9b31295f3028",
}
_BYTES = 30 * 2**20  # The download, and its copy.
_STUDY = {
    "format": FORMAT,
    "name": "Balakot, Pakistan",
    "description": CREDIT,
    "crs": "EPSG:32643",
    "inventory": {"path": "landslides.shp", "date": "Year_obs", "cells": "source"},
    "factors": {
        "elevation": {"path": "AW3D30.tif"},
        **{derive: {"derive": derive, "from": "elevation"} for derive in ("slope", "aspect", "curvature", "spi")},
        "geology": {"path": "Geology.tif", "kind": "categorical"},
        "land_cover": {"path": "Landcover.tif", "kind": "categorical"},
        "fault_distance": {"title": "Distance to faults", "path": "Confirmed_faults.shp", "derive": "distance"},
    },
    "scenarios": {"fr-ann": {"title": "FR+ANN, eight factors", "method": "fr-ann"}},
}


def download(workspace: Workspace, progress: Progress) -> Path:
    """Returns the study file. LSM_BALAKOT_URL names a mirror, such as one on a classroom's own network."""
    import pooch

    folder = workspace.folder / "studies" / "balakot"
    if not folder.is_dir():
        workspace.cache.require_room(_BYTES)
        home = os.environ.get("LSM_BALAKOT_URL", HOME).rstrip("/")
        with new_folder(folder) as draft:
            for index, (name, checksum) in enumerate(CHECKSUMS.items()):
                progress.step(index, len(CHECKSUMS), f"Downloading {name}")
                try:
                    file = pooch.retrieve(
                        f"{home}/{name}", f"sha256:{checksum}", name, workspace.cache.folder / "downloads"
                    )
                except OSError as error:
                    if error.filename:  # The disk, and not the network.
                        raise
                    raise InputError(
                        f"{name} could not be downloaded from {home}. Check the internet connection and try again. The "
                        "synthetic example needs no network."
                    ) from error
                except ValueError as error:
                    raise InputError(
                        f"{name} arrived changed or damaged: its checksum is wrong. Try again, or on another network."
                    ) from error
                shutil.copyfile(file, draft / name)
            document, sources = copy.deepcopy(_STUDY), Sources(draft, workspace.cache)
            Guesser(document, list_items(paths_in(draft, draft), sources), sources).name_classes()
            write_study(draft / STUDY_FILE, document)
    return folder / STUDY_FILE
