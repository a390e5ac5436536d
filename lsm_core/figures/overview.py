"""One small map of where each of a study's files lies, with the landslides."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image, ImageDraw

from lsm_core.factors.grid import Grid
from lsm_core.factors.layers import Layer
from lsm_core.figures.pictures import draw_dots, png, reduced
from lsm_core.figures.styles import HILLSHADE_STYLE
from lsm_core.runtime.arrays import Array

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294", "#8c510a")
_SIDE, _MARGIN = 680, 40
_MOST_SHAPES, _MOST_DOTS = 5000, 4000


def overview_picture(grid: Grid, hillshade: Layer | None, files: Sequence[Array], landslide_cells: Array) -> bytes:
    """`files` has the shapes of each file, in the grid's CRS. They take the `COLOURS` in turn."""
    step = max(grid.width, grid.height) / _SIDE
    width, height = max(1, int(grid.width / step)), max(1, int(grid.height / step))
    picture = Image.new("RGBA", (width + 2 * _MARGIN, height + 2 * _MARGIN))
    ground = Image.fromarray(HILLSHADE_STYLE.paint(reduced(hillshade, step))) if hillshade else None
    if ground:  # Pale, so that the dots and the lines stand out.
        ground = ground.point([150 + level * 100 // 255 for level in range(256)] * 3 + list(range(256)))
    picture.paste(ground or Image.new("RGBA", (width, height), "#e4e6e9"), (_MARGIN, _MARGIN))
    pen, scale = ImageDraw.Draw(picture), np.array([grid.cell_width, -grid.cell_height]) * step
    for number, shapes in enumerate(files):
        colour = COLOURS[number % len(COLOURS)]
        in_pixels = shapely.transform(
            shapes, lambda points: (points - (grid.bounds[0], grid.bounds[3])) / scale + _MARGIN
        )
        outlines = np.where(shapely.get_dimensions(in_pixels) == 2, shapely.boundary(in_pixels), in_pixels)
        parts = shapely.get_parts(shapely.clip_by_rect(outlines, 0, 0, *picture.size))
        for part in parts[:: len(parts) // _MOST_SHAPES + 1]:
            points = shapely.get_coordinates(part)
            if len(points) == 1:
                pen.circle(points[0].tolist(), 7, colour, "white")
            else:
                pen.line(points.ravel().tolist(), colour, 3)
    rows, columns = np.divmod(landslide_cells[:: len(landslide_cells) // _MOST_DOTS + 1], grid.width)
    draw_dots(picture, (columns + 0.5) / step + _MARGIN, (rows + 0.5) / step + _MARGIN, 5 if len(rows) < 500 else 3)
    return png(np.asarray(picture))
