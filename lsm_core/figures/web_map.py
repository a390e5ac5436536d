"""The folium map."""

from __future__ import annotations

from dataclasses import dataclass

import folium
import numpy as np

from lsm_core.factors.grid import Grid
from lsm_core.figures.tiles import display_crs
from lsm_core.readers.crs import WGS84, transform, transform_bounds

BASE_MAPS = {
    "Street": ("https://tile.openstreetmap.org/{z}/{x}/{y}.png", "&copy; OpenStreetMap contributors"),
    "Satellite": (
        "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery/MapServer/tile/{z}/{y}/{x}",
        "Imagery: Esri, Maxar, Earthstar Geographics",
    ),
}
_MOST_ZOOM = 21
_STYLE = """<style>
.leaflet-container { background: #8881 !important; border-radius: 8px; cursor: crosshair !important; font-size: 12px; }
.leaflet-tile { mix-blend-mode: normal !important; }
.multiplied { mix-blend-mode: multiply; }
</style>"""


@dataclass(frozen=True)
class Overlay:
    """`url` is a tile address with {z}, {x} and {y}. A `multiplied` overlay tints what is under it."""

    url: str
    opacity: float = 1.0
    multiplied: bool = False


def corners_of(grid: Grid) -> list[list[float]]:
    west, south, east, north = transform_bounds(grid.bounds, display_crs(grid), WGS84)
    return [[south, west], [north, east]]


def base_map(grid: Grid, assets: str) -> folium.Map:
    """An empty map fitted to the grid. Leaflet comes from `assets`, so the map needs no network."""
    web_map = folium.Map(tiles=None, control_scale=False, zoom_snap=0.25, max_zoom=_MOST_ZOOM)
    web_map.default_js = [("leaflet", f"{assets}/leaflet/leaflet.js")]
    web_map.default_css = [("leaflet", f"{assets}/leaflet/leaflet.css")]
    web_map.get_root().header.add_child(folium.Element(_STYLE))
    web_map.add_child(_Fitted(corners_of(grid)))
    return web_map


class _Fitted(folium.MacroElement):  # type: ignore[misc]
    """Adds the scale bar and fits the view. A frame has no width until it is laid out, so the fit waits for one."""

    _template = folium.template.Template("""
        {% macro script(this, kwargs) %}
        (function (map) {
            L.control.scale({imperial: false}).addTo(map);
            map.attributionControl.setPrefix(false);
            var fitted = false;
            new ResizeObserver(function () {
                map.invalidateSize();
                if (!fitted && map.getSize().x > 0) {
                    fitted = true;
                    map.fitBounds({{ this.corners|tojson }}, {animate: false});
                }
            }).observe(map.getContainer());
        })({{ this._parent.get_name() }});
        {% endmacro %}
    """)

    def __init__(self, corners: list[list[float]]) -> None:
        super().__init__()
        self.corners = corners


def layer_group(
    grid: Grid, overlays: list[Overlay], base: str | None = None, marker: tuple[float, float] | None = None
) -> folium.FeatureGroup:
    """What the map shows. Swapping this group keeps the view where the user left it."""
    group = folium.FeatureGroup()
    if base in BASE_MAPS:
        url, credit = BASE_MAPS[base]
        folium.TileLayer(url, attr=credit, max_zoom=_MOST_ZOOM, max_native_zoom=18).add_to(group)
    for order, overlay in enumerate(overlays, 2):
        folium.TileLayer(
            overlay.url, attr=" ", opacity=overlay.opacity, max_zoom=_MOST_ZOOM, max_native_zoom=_MOST_ZOOM,
            bounds=corners_of(grid), z_index=order, class_name="multiplied" if overlay.multiplied else "",
        ).add_to(group)  # fmt: skip
    if marker:
        folium.CircleMarker(marker, radius=7, color="#0072b2", weight=3, interactive=False).add_to(group)
    return group


def cell_at(grid: Grid, latitude: float, longitude: float) -> int | None:
    x, y = transform(np.array([longitude]), np.array([latitude]), WGS84, display_crs(grid))
    cell = int(grid.cells_at(x, y)[0])
    return cell if cell >= 0 else None
