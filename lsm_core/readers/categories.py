"""Names for the class codes of a raster, from its attribute table."""

import contextlib
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from lsm_core.errors import InputError
from lsm_core.readers import names
from lsm_core.readers.external_links import check_vector
from lsm_core.readers.formats import sidecars_of
from lsm_core.readers.sources import Source


def category_names(source: Source) -> dict[float, str]:
    """From an ArcGIS .vat.dbf or a GDAL .aux.xml. Names only label the classes, so a damaged table gives none."""
    for file in sidecars_of(source.datasets[0]):
        with contextlib.suppress(ElementTree.ParseError, RuntimeError, ValueError, InputError):
            if file.name.lower().endswith(".vat.dbf"):
                from pyogrio.raw import read

                check_vector(file, source.name)
                meta, _, _, columns = read(file, read_geometry=False)
                return _names_in(pd.DataFrame(dict(zip(meta["fields"], columns, strict=True))))
            if file.name.lower().endswith(".aux.xml") and (found := _names_in_xml(file)):
                return found
    return {}


def _names_in_xml(file: Path) -> dict[float, str]:
    root = ElementTree.parse(file).getroot()
    listed = {
        float(code): entry.text for code, entry in enumerate(root.iterfind(".//CategoryNames/Category")) if entry.text
    }
    header = [field.findtext("Name") for field in root.iterfind(".//FieldDefn")]
    rows = [[cell.text for cell in row] for row in root.iterfind(".//Row")]
    return listed or _names_in(pd.DataFrame(rows, columns=header))


def _names_in(table: pd.DataFrame) -> dict[float, str]:
    codes = next((name for name in table.columns if names.words(name) in ("value", "code")), None)
    return names_for_codes(table, codes) if codes else {}


def names_for_codes(table: pd.DataFrame, codes: str) -> dict[float, str]:
    """The shortest column of words that has one distinct value for each code."""
    numbers = pd.to_numeric(table[codes], errors="coerce")
    candidates = []
    for name in table.columns:
        pairs = pd.DataFrame({"code": numbers, "text": table[name]}).dropna().drop_duplicates()
        is_text = pd.to_numeric(pairs["text"], errors="coerce").isna().all()
        if len(pairs) and is_text and pairs["code"].is_unique and pairs["text"].nunique() > len(pairs) / 2:
            candidates.append({float(code): str(text) for code, text in pairs.to_numpy()})
    return min(candidates, key=lambda found: (-len(set(found.values())), sum(map(len, found.values()))), default={})
