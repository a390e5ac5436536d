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


def reduced(layer: Layer, step: float) -> Array:
    """One cell for every `step` each way."""
    grid = layer.grid
    rows, columns = (
        ((np.arange(max(1, math.floor(length / step))) + 0.5) * step).astype(int).clip(max=length - 1)
        for length in (grid.height, grid.width)
    )
    return layer.take((rows[:, None] * grid.width + columns).ravel()).reshape(len(rows), -1)


def shaded(pixels: Array, hillshade: Array | None) -> Array:
    """Colours darkened on the shady side of the hills."""
    if hillshade is None:
        return pixels
    light = np.clip(0.7 + 0.42 * np.nan_to_num(hillshade, nan=0.75), 0, 1)[..., None]
    return np.asarray(np.concatenate([pixels[..., :3] * light, pixels[..., 3:]], axis=-1), np.uint8)


def thumbnail(layer: Layer, style: Style, width: int = 300, height: int = 210) -> bytes:
    """The whole layer, centred on a clear ground of a fixed size."""
    pixels = style.paint(reduced(layer, max(layer.grid.width / width, layer.grid.height / height)))
    canvas = np.zeros((height, width, 4), np.uint8)
    top, left = (height - pixels.shape[0]) // 2, (width - pixels.shape[1]) // 2
    canvas[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return png(canvas)
