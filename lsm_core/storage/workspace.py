"""The folder that holds one person's studies, results and caches."""

from __future__ import annotations

import os
import re
import secrets
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from lsm_core.errors import InputError
from lsm_core.schema import FORMAT
from lsm_core.storage.cache import Cache, key_of
from lsm_core.storage.files import new_folder, read_json, write_json
from lsm_core.storage.study_file import STUDY_FILE, write_study

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app and the example inside the package; a checkout has them beside it.
BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def copy_example(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: this is not an empty folder. Name a new or empty one for the example.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in (BUNDLE / "sample_data").iterdir():
        if file.is_file() and file.suffix != ".py":
            shutil.copyfile(file, folder / file.name)


def folder_name(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")[:48].strip("-")


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @staticmethod
    def default() -> Workspace:
        home = os.environ.get("LSM_HOME") or platformdirs.user_data_dir("lsm-workbench", appauthor=False)
        return Workspace(Path(home).expanduser().resolve())

    @property
    def cache(self) -> Cache:
        return Cache(self.folder / "cache")

    @cached_property
    def token(self) -> str:
        """An unguessable name for this workspace in URLs."""
        return str(self.cache.entry("token", lambda _: {"token": secrets.token_urlsafe(18)}).facts["token"])

    @property
    def scheduler(self) -> str:
        """The dashboard's Dask scheduler. It is never part of a study, which may have come from someone else."""
        file = self.folder / "settings.json"
        return str(read_json(file)["scheduler"]) if file.is_file() else ""

    def set_scheduler(self, address: str) -> None:
        write_json(self.folder / "settings.json", {"format": FORMAT, "scheduler": address})

    def owns(self, study_file: Path) -> bool:
        return study_file.parent.parent == self.folder / "studies"

    def study_key(self, study_file: Path) -> str:
        """A short name for a study, which for the workspace's own survives a move of the workspace."""
        return study_file.parent.name if self.owns(study_file) else "linked-" + key_of(study_file)[:12]

    def results_folder(self, study_file: Path) -> Path:
        """Outside the study's folder, which may be read-only."""
        return self.folder / "results" / self.study_key(study_file)

    def lock_file(self, study_file: Path) -> Path:
        return self.folder / "locks" / f"{self.study_key(study_file)}.lock"

    def studies(self) -> dict[str, Path]:
        """Study files by key, the last opened first. Those elsewhere on the machine are listed once opened."""
        own = sorted((self.folder / "studies").glob(f"[!.]*/{STUDY_FILE}"))
        return {self.study_key(file): file for file in (*self.recent(), *own) if file.is_file()}

    def recent(self) -> list[Path]:
        file = self.folder / "recent.json"
        return [self.folder / path for path in read_json(file)["studies"]] if file.is_file() else []

    def remember(self, study_file: Path) -> None:
        self._write_recent([file for file in dict.fromkeys([study_file, *self.recent()]) if file.is_file()])

    def _write_recent(self, files: list[Path]) -> None:
        paths = [str(file.relative_to(self.folder) if self.owns(file) else file) for file in files]
        write_json(self.folder / "recent.json", {"format": FORMAT, "studies": paths})

    def forget(self, study_file: Path) -> None:
        """Delete a study's results, and its folder if that is the workspace's own. Other files are never touched."""
        self._write_recent([file for file in self.recent() if file != study_file])
        shutil.rmtree(self.results_folder(study_file), ignore_errors=True)
        if self.owns(study_file):
            study_file.unlink()
            shutil.rmtree(study_file.parent, ignore_errors=True)

    def unused_folder(self, name: str) -> Path:
        return self.folder / "studies" / f"{folder_name(name) or 'study'}-{secrets.token_hex(3)}"

    def new_study(self, name: str) -> Path:
        folder = self.unused_folder(name)
        with new_folder(folder) as draft:
            write_study(draft / STUDY_FILE, {"format": FORMAT, "name": name})
        return folder / STUDY_FILE

    def example(self) -> Path:
        """The workspace's copy of the example, made on first use."""
        folder = self.folder / "studies" / "example"
        if not folder.is_dir():
            with new_folder(folder) as draft:
                copy_example(draft)
        return folder / STUDY_FILE
