"""Landslide susceptibility mapping. Start with `open_study`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lsm_core.errors import InputError

if TYPE_CHECKING:
    from os import PathLike

    from lsm_core.study import Study

__version__ = "0.1.0"
__all__ = ["InputError", "open_study"]


def open_study(path: str | PathLike[str]) -> Study:
    """Open a `study.toml`, or the folder that holds one."""
    from lsm_core.study import Study  # Late, so that `lsm --help` loads no GIS library.

    study = Study(path)
    for name in study.spec.scenarios:
        study.scenario(name)
    return study
