"""Small pictures of layers, in the grid's own CRS."""

import io
import math

import numpy as np
from PIL import Image

from lsm_core.factors.layers import Layer
from lsm_core.figures.styles import Style
from lsm_core.runtime.arrays import Array


def png(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def thumbnail(layer: Layer, style: Style, width: int = 300, height: int = 210) -> bytes:
    """The whole layer, centred on a clear ground of a fixed size."""
    grid = layer.grid
    step = max(grid.width / width, grid.height / height)
    rows, columns = (
        ((np.arange(max(1, math.floor(length / step))) + 0.5) * step).astype(int).clip(max=length - 1)
        for length in (grid.height, grid.width)
    )
    pixels = style.paint(layer.take((rows[:, None] * grid.width + columns).ravel()).reshape(len(rows), -1))
    canvas = np.zeros((height, width, 4), np.uint8)
    top, left = (height - len(rows)) // 2, (width - len(columns)) // 2
    canvas[top : top + len(rows), left : left + len(columns)] = pixels
    return png(canvas)
