"""A result for other programs: styled cloud-optimised GeoTIFFs, and zones as GeoPackage and KMZ."""

from __future__ import annotations

import tempfile
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
import shapely
from rasterio.features import shapes
from rasterio.vrt import WarpedVRT

from lsm_core.export.tables import geopackage_bytes, xml_safe, zip_bytes
from lsm_core.figures.pictures import png
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, ZONE_STYLE
from lsm_core.mapping.fitted import ZONE_COLOURS, ZONE_NAMES
from lsm_core.readers.crs import WGS84
from lsm_core.runtime.threads import chunks
from lsm_core.storage.results import SUSCEPTIBILITY, ZONES
from lsm_core.study.outcomes import Outcome
from lsm_core.study.running import WHAT_IT_SHOWS

# Beyond this, the zones are millions of polygons or thousands of pictures, and the GeoTIFF serves better.
MOST_VECTOR_CELLS = 20_000_000
_OVERLAY_PIXELS = 2048


def _remark(outcome: Outcome) -> str:
    return f"{'Synthetic data. ' * outcome.metrics.get('synthetic', False)}{outcome.method_title}. {WHAT_IT_SHOWS}"


def _qgis_styles() -> dict[str, str]:
    colours = SUSCEPTIBILITY_STYLE.colours
    stops = "".join(
        f'<item value="{share:.4f}" color="{colour}" alpha="255" label="{share:.0%}"/>'
        for share, colour in zip(np.linspace(0, 1, len(colours)), colours, strict=True)
    )
    entries = "".join(
        f'<paletteEntry value="{zone}" color="{colour}" alpha="255" label="{name}"/>'
        for zone, (colour, name) in enumerate(zip(ZONE_COLOURS, ZONE_NAMES, strict=True), 1)
    )
    shader = f'<rastershader><colorrampshader colorRampType="INTERPOLATED">{stops}</colorrampshader></rastershader>'
    renderers = {
        SUSCEPTIBILITY: f'type="singlebandpseudocolor" classificationMin="0" classificationMax="1">{shader}',
        ZONES: f'type="paletted"><colorPalette>{entries}</colorPalette>',
    }
    return {
        name: (
            f'<qgis version="3.22.0"><pipe><rasterrenderer band="1" opacity="1" {body}</rasterrenderer></pipe></qgis>\n'
        )
        for name, body in renderers.items()
    }


def styled_geotiffs(outcome: Outcome) -> bytes:
    """A zip of both maps. QGIS applies the .qml of the same name when it opens one."""
    files: dict[str, bytes] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, style in _qgis_styles().items():
            copy = Path(folder) / name
            rasterio.shutil.copy(
                outcome.result.folder / name,
                copy,
                driver="COG",
                compress="deflate",
                resampling="nearest",
                bigtiff="if_safer",
            )
            files |= {name: copy.read_bytes(), copy.with_suffix(".qml").name: style.encode()}
    return zip_bytes(files)


def zone_geopackage(outcome: Outcome) -> bytes:
    with rasterio.open(outcome.result.folder / ZONES) as dataset:
        zones = dataset.read(1)
    found = [
        (shapely.geometry.shape(outline), int(zone))
        for outline, zone in shapes(zones, zones > 0, transform=outcome.grid.transform)
    ]
    table = pd.DataFrame({"zone": [zone for _, zone in found], "name": [ZONE_NAMES[zone - 1] for _, zone in found]})
    return geopackage_bytes(
        np.array([polygon for polygon, _ in found], object), table, outcome.grid.crs, "zones", _remark(outcome)
    )


def zone_kmz(outcome: Outcome) -> bytes:
    """Pictures draped on the ground at full resolution. As polygons, the zones would overwhelm Google Earth."""
    files: dict[str, bytes] = {}
    overlays = []
    with rasterio.open(outcome.result.folder / ZONES) as dataset, WarpedVRT(dataset, crs=WGS84) as warped:
        for rows in chunks(warped.height, _OVERLAY_PIXELS):
            for columns in chunks(warped.width, _OVERLAY_PIXELS):
                name, window = f"zones-{len(files)}.png", ((rows.start, rows.stop), (columns.start, columns.stop))
                files[name] = png(ZONE_STYLE.paint(warped.read(1, window=window).astype(np.float32)))
                box = "".join(
                    f"<{side}>{at}</{side}>"
                    for side, at in zip(("west", "south", "east", "north"), warped.window_bounds(window), strict=True)
                )
                overlays.append(
                    f"<GroundOverlay><name>Zones</name><color>c0ffffff</color><Icon><href>{name}</href></Icon><LatLonBox>{box}</LatLonBox></GroundOverlay>"
                )
    # A description is HTML inside XML, so it is escaped twice.
    description = escape(escape(_remark(outcome)) + ZONE_STYLE.legend())
    heading = f"<name>{escape(xml_safe(outcome.title))}</name><description>{description}</description>"
    document = f"<Document>{heading}{''.join(overlays)}</Document>"
    return zip_bytes(
        {
            "doc.kml": (
                f'<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2">{document}</kml>'
            ).encode()
        }
        | files
    )
