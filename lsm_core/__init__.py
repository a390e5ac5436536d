"""Landslide susceptibility mapping. Start with `open_study` or `create_study`.

The GIS libraries are imported on first use, so that `lsm --help` is quick.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsm_core.errors import InputError
from lsm_core.version import __version__ as __version__

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from os import PathLike

    import pandas as pd

    from lsm_core.study import Result, Study
    from lsm_core.study.comparison import Comparison
    from lsm_core.study.model import FittedModel

__all__ = ["Comparison", "FittedModel", "InputError", "Result", "Study", "compare", "create_study", "open_study"]
_MODULES = {"Study": "study", "Result": "result", "FittedModel": "model", "Comparison": "comparison"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lsm_core' has no attribute '{name}'")
    return getattr(import_module(f"lsm_core.study.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]


def open_study(path: str | PathLike[str]) -> Study:
    """Open a study.

    Parameters
    ----------
    path : str or path
        A `study.toml`, or the folder that holds one.

    Examples
    --------
    >>> lsm_core.open_study("study.toml").scenarios
    ['fr-ann', 'chameleon', 'ca-aqd']
    """
    from lsm_core.study import Study

    study = Study(path)
    for name in study.spec.scenarios:
        study.scenario(name)
    return study


def create_study(
    folder: str | PathLike[str],
    inventory: Any = None,
    factors: Mapping[str, Any] | None = None,
    *,
    transform: Any = None,
    crs: Any = None,
    overwrite: bool = False,
    **settings: Any,
) -> Study:
    """Write a `study.toml` in a folder, and open it. Files stay where they are, and data in memory is saved there.

    Parameters
    ----------
    folder : str or path
        It is made if it does not exist. Calling again with the same data opens the same study.
    inventory : path, GeoDataFrame, DataFrame, array or dict
        The landslides. A DataFrame needs coordinate columns, and an array is above 0 at the landslides. A dict holds
        keys of the study file, such as `{"path": slides, "date": "year"}`.
    factors : dict
        For each name: a path, a GeoDataFrame, an array of rows and columns, `(array, transform)`, `(array, transform,
        crs)`, or a dict of keys. Lines and points give the distance to them in metres. NaN or masked is missing.
    transform : affine.Affine, optional
        Places the arrays that have none of their own.
    crs : str, optional
        The working CRS, such as "EPSG:32643". It is also taken for data that has none.
    overwrite : bool
        Replace a different `study.toml` in the folder.
    **settings
        Other keys of the study file, such as `terrain_from`, `cell_size` in metres, or `area`.

    Examples
    --------
    >>> factors = {"elevation": "elevation.tif", "roads": "roads.geojson"}
    >>> valley = lsm_core.create_study("valley", "landslides.csv", factors, terrain_from="elevation")
    >>> valley.factors[:3]
    ['elevation', 'roads', 'slope']
    """
    from lsm_core.study_setup.creating import NewStudy

    new = NewStudy(Path(folder).expanduser().resolve(), transform, crs)
    return open_study(new.write(inventory, factors or {}, settings, overwrite))


def compare(results: Iterable[Result], reference: Result | str | None = None) -> pd.DataFrame:
    """Compare validated results of one study, on the same held-out landslides. `Comparison` has more views.

    Parameters
    ----------
    results : list of Result
    reference : Result or str, optional
        One of the results, its scenario's name, or "slope alone". Default: the first.

    Returns
    -------
    pandas.DataFrame
        A row for each result, with its `auc`, its `difference` from the reference, half that difference's 95% interval
        as `margin`, and a `verdict`: "better", "worse", "cannot be told apart" or "reference".

    Examples
    --------
    >>> lsm_core.compare([result, study.run(factors=["aspect"])]).verdict.tolist()
    ['reference', 'worse']
    """
    from lsm_core.study.comparison import SLOPE, Comparison

    table = Comparison(results).table(reference)
    return table[(table["scenario"] != SLOPE) | (table["verdict"] == "reference")]
