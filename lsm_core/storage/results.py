"""Finished runs. Each is a new folder that is never rewritten, since a viewer may hold its files open."""

from __future__ import annotations

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.storage.files import new_file, new_folder, read_json

SUSCEPTIBILITY = "susceptibility.tif"
ZONES = "zones.tif"
INDEX = "index.tif"
METRICS = "metrics.json"
DETAILS = "details.json"
# A replaced result stays this long, since a script or another tab may still be using it.
_GRACE_SECONDS = 3600


@dataclass(frozen=True)
class Result:
    """One finished run of a scenario."""

    folder: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return dict(read_json(self.folder / METRICS))

    @cached_property
    def details(self) -> dict[str, Any]:
        """What the method learned, and the fingerprint of the inputs."""
        return dict(read_json(self.folder / DETAILS))

    @property
    def auc(self) -> float | None:
        """The AUC in spatial cross-validation, or None if the run was not validated."""
        return self.metrics.get("auc")

    def arrays(self, name: str) -> dict[str, Array] | None:
        file = self.folder / f"{name}.npz"
        if not file.is_file():
            return None
        with np.load(file) as stored:
            return dict(stored)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the maps and `metrics.json` into `folder`."""
        target = Path(folder)
        # An earlier run's metrics.json goes first and the new one comes last, so none stands beside the wrong maps.
        earlier = (target / METRICS).read_bytes() if (target / METRICS).is_file() else b""
        if f'"{INDEX}"'.encode() in earlier:
            (target / INDEX).unlink(missing_ok=True)
        (target / METRICS).unlink(missing_ok=True)
        for name in (SUSCEPTIBILITY, ZONES, INDEX, METRICS):
            if (self.folder / name).is_file():
                with new_file(target / name) as draft:
                    shutil.copyfile(self.folder / name, draft)
        return target


@dataclass(frozen=True)
class ResultStore:
    """The results of one study, by scenario."""

    folder: Path

    def history(self, scenario: str) -> list[Result]:
        """Newest first."""
        return [Result(file.parent) for file in sorted((self.folder / scenario).glob(f"[!.]*/{METRICS}"), reverse=True)]

    @contextmanager
    def adding(self, scenario: str) -> Iterator[tuple[Path, Result]]:
        """Yield a folder to fill, and the result that it becomes once the block has ended well."""
        earlier = self.history(scenario)
        number = int(earlier[0].folder.name.split("-")[0]) + 1 if earlier else 1
        result = Result(self.folder / scenario / f"{number:06d}-{secrets.token_hex(4)}")
        with new_folder(result.folder) as draft:
            yield draft, result
        for replacement, replaced in pairwise(earlier):
            if replacement.folder.exists() and time.time() - replacement.folder.stat().st_mtime > _GRACE_SECONDS:
                shutil.rmtree(replaced.folder, ignore_errors=True)

    def delete(self, scenario: str) -> None:
        shutil.rmtree(self.folder / scenario, ignore_errors=True)
