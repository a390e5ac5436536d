"""Keeps a workspace from growing without end."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from lsm_core.runtime.limits import setting
from lsm_core.schema import FORMAT
from lsm_core.storage.files import IN_USE_SECONDS, discard, discard_abandoned, read_stored, write_json
from lsm_core.storage.results import ResultStore
from lsm_core.storage.staged_uploads import UPLOAD_FOLDERS
from lsm_core.storage.workspace import Workspace

_CACHE_GB = 20
_CLEANUP_SECONDS = 600
_ORPHAN_SECONDS = 30 * 86400
_VISITOR_IN_USE_SECONDS = 60
_ORIGIN = "origin.json"


def clean_up_after(workspace: Workspace, study_file: Path) -> None:
    """After a run, delete what can be made again or is no longer wanted. A failure here spoils no result."""
    room, stamp = setting("LSM_CACHE_GB", _CACHE_GB) * 1e9, workspace.folder / "cache" / ".tidied"
    with contextlib.suppress(OSError):
        own = workspace.results(study_file)
        own.clean_up(_VISITOR_IN_USE_SECONDS if workspace.is_visitors else IN_USE_SECONDS)
        if not workspace.owns(study_file) and not (own.folder / _ORIGIN).exists():
            write_json(own.folder / _ORIGIN, {"format": FORMAT, "study": str(study_file)})
        if stamp.exists() and time.time() - stamp.stat().st_mtime < _CLEANUP_SECONDS:
            return
        stamp.touch()
        workspace.cache.trim(room)
        for folder in (
            workspace.folder / "results",
            workspace.folder / "studies",
            *(folder for name in UPLOAD_FOLDERS for folder in workspace.folder.glob(f"studies/*/{name}")),
        ):
            discard_abandoned(folder)
        for folder in workspace.folder.glob("results/[!.]*"):
            if _is_orphan(workspace, folder):
                discard(folder)
            ResultStore(folder).clean_up()


def _is_orphan(workspace: Workspace, results: Path) -> bool:
    """Results of long ago, from a study that is gone and was never opened in the dashboard."""
    if not (results / _ORIGIN).is_file():
        return False
    study_file = Path(read_stored(results / _ORIGIN)["study"])
    age = time.time() - max(path.stat().st_mtime for path in results.iterdir())
    return age > _ORPHAN_SECONDS and not study_file.exists() and study_file not in workspace.recent()
