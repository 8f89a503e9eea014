"""Haze removal by the dark channel prior (He, Sun and Tang, 2011)."""

import math

import numpy as np

from engine.base.jit import fast_kernel
from engine.color.pixels import Floats
from engine.spatial.effect import Kind, Parameter, Values
from engine.spatial.light import (
    FROM_PROPHOTO,
    ONE,
    TINY,
    TO_PROPHOTO,
    ZERO,
    F,
    clipped,
    encoded,
    encoded_of,
    linear,
    luminance,
    transformed,
)
from engine.spatial.overview import Overview

_LEAST_TRANSMISSION = 0.1


def _veil(overview: Overview, values: Values) -> Floats:
    """The slope and offset of the haze's thickness, its color, and the least transmission.

    All are in a wide gamut.
    """
    wide = np.einsum("ij,jn->in", np.reshape(TO_PROPHOTO, (3, 3)), overview.color)
    smooth = overview.at_pixels(overview.blurred(wide, 2 ** values["smoothing"]))
    haze, thickest = _airlight(overview, smooth, smooth.min(axis=0))
    thickness = _dark_channel(smooth, haze)
    if values["erosion"]:
        eroded = _eroded(_dark_channel(wide, haze), overview, 1)
        thickness += values["erosion"] * (eroded - thickness)
    least = (thickest / max(2 * float(wide[:, overview.shown].max()), 1)) ** values["depth"]
    return _refined(overview, values, thickness, wide[2], haze, least)


def _patch_veil(overview: Overview, values: Values) -> Floats:
    """The same as darktable finds it: in encoded colors, from the darkest pixel of each patch."""
    color, reach = encoded_of(overview.color), 2 ** values["patch"] * max(overview.shape)
    # The overview's pixels are means, so a patch's darkest is looked for a little further.
    haze, thickest = _airlight(overview, color, _eroded(color.min(axis=0), overview, reach + 0.5))
    eroded = _eroded(_dark_channel(color, haze), overview, reach)
    opened = 1 - _eroded(1 - eroded, overview, reach)
    guide = color.mean(axis=0)
    return _refined(overview, values, opened, guide, haze, thickest ** values["depth"])


def _dark_channel(color: Floats, haze: Floats) -> Floats:
    return (color / haze[:, None]).min(axis=0).clip(0, 1)


def _airlight(overview: Overview, color: Floats, dark: Floats) -> tuple[Floats, float]:
    """The color of the brightest of the haziest pixels, and the dark channel where those begin."""
    seen, dark = color[:, overview.shown][:, ::3], dark[overview.shown][::3]
    haziest = seen[:, dark >= (thickest := _top(dark))]
    brightness = haziest.sum(axis=0)
    haze = np.maximum(haziest[:, brightness >= _top(brightness)].mean(axis=1), 0.02)
    return haze, max(thickest, 0)


def _refined(
    overview: Overview, values: Values, thickness: Floats, guide: Floats, haze: Floats, least: float
) -> Floats:
    edges = 4 ** values["edges"] - 1
    line = overview.guided(thickness, guide, 2 ** values["radius"], edges, box=True)
    constants = np.append(haze, max(least, _LEAST_TRANSMISSION)).astype(np.float32)
    return np.concatenate([line, np.broadcast_to(constants[:, None, None], (4, *line.shape[1:]))])


def _top(values: Floats) -> float:
    """Where the highest twentieth begins."""
    rank = len(values) * 19 // 20
    return float(np.partition(values, rank)[rank])


def _eroded(plane: Floats, overview: Overview, reach: float) -> Floats:
    """The least value within so many pixels. A part of a pixel goes that part of the way."""
    for done in range(math.ceil(reach)):
        shown = plane if overview.alpha is None else np.where(overview.alpha > 0, plane, 1)
        least = np.pad(shown.reshape(overview.shape), 1, mode="edge")
        for _ in range(2):
            least = np.minimum(np.minimum(least[:-2], least[2:]), least[1:-1]).T
        plane = plane + np.float32(min(reach - done, 1)) * (least.reshape(-1) - plane)
    return plane


@fast_kernel
def _dehaze(color: Floats, veil: Floats, amounts: Floats) -> Floats:
    amount, saturation = amounts[0], amounts[1]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        red, green, blue = transformed(TO_PROPHOTO, color[0, at], color[1, at], color[2, at])
        darkest = max(min(red / veil[2, at], green / veil[3, at], blue / veil[4, at]), ZERO)
        # No pixel loses more light than it has.
        removed = min(amount * clipped(veil[0, at] * blue + veil[1, at]), darkest)
        boost = ONE / max(ONE - removed, veil[5, at]) - ONE
        haze = transformed(FROM_PROPHOTO, veil[2, at], veil[3, at], veil[4, at])
        gray = max(luminance(color[0, at], color[1, at], color[2, at]), TINY)
        gain = ONE + boost * (
            ONE - (ONE - saturation) * luminance(haze[0], haze[1], haze[2]) / gray
        )
        result[0, at] = color[0, at] * gain - saturation * boost * haze[0]
        result[1, at] = color[1, at] * gain - saturation * boost * haze[1]
        result[2, at] = color[2, at] * gain - saturation * boost * haze[2]
    return result


@fast_kernel
def _dehaze_encoded(color: Floats, veil: Floats, amounts: Floats) -> Floats:
    amount = amounts[0]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        red, green, blue = encoded(color[0, at]), encoded(color[1, at]), encoded(color[2, at])
        thickness = clipped(veil[0, at] * (red + green + blue) * F(1 / 3) + veil[1, at])
        boost = ONE / max(ONE - amount * thickness, veil[5, at]) - ONE
        result[0, at] = linear(red + boost * (red - veil[2, at]))
        result[1, at] = linear(green + boost * (green - veil[3, at]))
        result[2, at] = linear(blue + boost * (blue - veil[4, at]))
    return result


HAZE = Kind(
    "haze",
    {
        "radius": Parameter(-6.5, -8.3, -3, 0.7),
        "smoothing": Parameter(-7.5, -11, -4, 0.7),
        "edges": Parameter(7, 0, 9, 1.5, True),
        "erosion": Parameter(0, 0, 1, 0.3, True),
        "depth": Parameter(0.28, 0, 2, 0.15, True),
    },
    {"amount": Parameter(0, -1, 0.95, 0.7), "saturation": Parameter(0.5, 0, 1, 0.3, True)},
    _veil,
    _dehaze,
    lambda values: "haze removed" if values["amount"] > 0 else "haze added",
)
PATCH_HAZE = Kind(
    "patch_haze",
    {
        "radius": Parameter(-6.4, -8.3, -3, 0.7),
        "patch": Parameter(-7.2, -11, -5, 0.7),
        "edges": Parameter(3.4, 0, 9, 1, True),
        "depth": Parameter(0.25, 0, 2, 0.15),
    },
    {"amount": HAZE.amounts["amount"]},
    _patch_veil,
    _dehaze_encoded,
    HAZE.words,
)
