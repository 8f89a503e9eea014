"""Shadows and highlights on a base layer from a bilateral grid (Chen, Paris and Durand, 2007).

As in darktable, the grid holds how far the neighbors pull a pixel of each of five lightnesses. That
is not normalized, so a pixel that is unlike all around it is its own base.
"""

import math

import numpy as np

from engine.base.jit import fast_kernel
from engine.color.pixels import Floats
from engine.spatial.effect import Kind, Values, radius
from engine.spatial.light import ONE, ZERO, F, clipped, luminance, to_lightness
from engine.spatial.maps import centers
from engine.spatial.overview import Overview
from engine.spatial.tones import OVERLAY

_LEVELS = 5
_AMOUNTS = {name: each for name, each in OVERLAY.amounts.items() if name != "light"}


@fast_kernel
def _pulls(lightness: Floats) -> Floats:
    """Toward a neighbor: all the way if it is within one level, and not at all from three."""
    result = np.empty((_LEVELS, len(lightness)), np.float32)
    for level in range(_LEVELS):
        for at in range(len(lightness)):
            away = clipped(lightness[at]) * F(_LEVELS - 1) - F(level)
            most = max(F(1.5) - F(0.5) * abs(away), ZERO)
            result[level, at] = min(max(away, -most), most) * F(1 / (_LEVELS - 1))
    return result


def _grid(overview: Overview, values: Values) -> Floats:
    size = 2 ** values["radius"]
    grid = overview.boxed(_pulls(overview.lightness), size, 3)
    down, across = (
        _inside(centers(cells), size * max(overview.shape) / side)
        for cells, side in zip(grid.shape[1:], overview.shape, strict=True)
    )
    return grid * (down[:, None] * across)


def _inside(places: Floats, size: float) -> Floats:
    """How much of a Gaussian at each place lies within the frame. Nothing pulls from beyond it."""
    half = np.array(
        [math.erf(place / (size * 2**0.5)) / 2 for place in places.tolist()], np.float32
    )
    return half + half[::-1]


@fast_kernel
def _sliced(color: Floats, grid: Floats) -> Floats:
    """Each pixel's base, as a slope of 1 and an offset."""
    line = np.ones((2, color.shape[1]), np.float32)
    for at in range(color.shape[1]):
        own = to_lightness(luminance(color[0, at], color[1, at], color[2, at]))
        place, pull = clipped(own) * F(_LEVELS - 1), ZERO
        for level in range(_LEVELS):
            pull += grid[level, at] * max(ONE - abs(place - F(level)), ZERO)
        line[1, at] = pull
    return line


BILATERAL = Kind(
    "bilateral",
    {"radius": radius(-3.5)},
    _AMOUNTS,
    _grid,
    lambda color, grid, amounts: OVERLAY.change(color, _sliced(color, grid), amounts),
    OVERLAY.words,
    settings=lambda values: np.array([*map(values.get, _AMOUNTS), 0], np.float32),
)
