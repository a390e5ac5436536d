"""Finished runs. Each is a new folder that is never rewritten, since a viewer may hold its files open."""

from __future__ import annotations

import contextlib
import secrets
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
from lsm_core.storage.files import IN_USE_SECONDS, discard, discard_abandoned, new_folder, read_stored
from lsm_core.storage.outputs import save_together

SUSCEPTIBILITY = "susceptibility.tif"
ZONES = "zones.tif"
INDEX = "index.tif"
OUTSIDE = "outside.tif"
UNSEARCHED = "unsearched.tif"
METRICS = "metrics.json"
DETAILS = "details.json"
_SAVED = (SUSCEPTIBILITY, ZONES, INDEX, OUTSIDE, UNSEARCHED, METRICS)


def save_maps(source: Path, folder: Path) -> Path:
    present = {name: source / name for name in _SAVED if name in (SUSCEPTIBILITY, ZONES) or (source / name).is_file()}
    return save_together(present, folder, _SAVED[::-1])


@dataclass(frozen=True)
class Result:
    """One finished run of a scenario."""

    folder: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return read_stored(self.folder / METRICS)

    @cached_property
    def details(self) -> dict[str, Any]:
        """What the method learned, and the fingerprint of the inputs."""
        return read_stored(self.folder / DETAILS)

    @property
    def auc(self) -> float | None:
        """The AUC in spatial cross-validation, or None if the run was not validated."""
        return self.metrics.get("auc")

    def is_whole(self) -> bool:
        try:
            return bool(self.metrics and self.details) and all(
                (self.folder / name).is_file() for name in (SUSCEPTIBILITY, ZONES)
            )
        except (OSError, ValueError):
            return False

    def arrays(self, name: str) -> dict[str, Array] | None:
        file = self.folder / f"{name}.npz"
        if not file.is_file():
            return None
        with np.load(file) as stored:
            return dict(stored)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the maps and `metrics.json` into `folder`."""
        return save_maps(self.folder, Path(folder))


@dataclass(frozen=True)
class ResultStore:
    """The results of one study, by scenario."""

    folder: Path

    def _runs(self, scenario: str) -> list[Path]:
        """Newest first."""
        return sorted((self.folder / scenario).glob("[0-9]*-*"), reverse=True)

    def latest(self, scenario: str) -> Result | None:
        return next(filter(Result.is_whole, map(Result, self._runs(scenario))), None)

    @contextmanager
    def adding(self, scenario: str) -> Iterator[tuple[Path, Result]]:
        """Yield a folder to fill, and the result that it becomes once the block has ended well."""
        earlier = self._runs(scenario)
        number = int(earlier[0].name.split("-")[0]) + 1 if earlier else 1
        result = Result(self.folder / scenario / f"{number:06d}-{secrets.token_hex(4)}")
        with new_folder(result.folder) as draft:
            yield draft, result

    def tidy(self, in_use_seconds: float = IN_USE_SECONDS) -> None:
        """Delete replaced results. Each stays a while, since a script or another tab may still be using it."""
        discard_abandoned(self.folder)
        for scenario in self.folder.glob("[!.]*"):
            discard_abandoned(scenario)
            runs = self._runs(scenario.name)
            for replacement, replaced in reversed(list(pairwise(runs))):
                with contextlib.suppress(OSError):
                    if time.time() - replacement.stat().st_mtime > in_use_seconds:
                        discard(replaced)

    def delete(self, scenario: str) -> None:
        discard(self.folder / scenario)
