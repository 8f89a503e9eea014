"""Clarity by the local Laplacian filter (Paris et al., 2011), in Aubry et al.'s fast form (2014).

Four bands are worked out on the overview. All that is finer makes one more, for each pixel.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats, Pixels
from engine.spatial.effect import Kind, Parameter, Values
from engine.spatial.light import HALF, ONE, ZERO, F, from_lab, to_lab
from engine.spatial.maps import Weights, as_weights, centers, filtered
from engine.spatial.overview import Overview
from engine.spatial.tones import CONTRAST

_LEVELS = 6
_BANDS = 4
_LONGEST = 4  # A picture that is longer than so many widths is taken to be that much wider.
_SLACK = 0.04  # Cells, by which the overview's shape may differ from the picture's.
_REMAPPING = {
    "amount": Parameter(0, -1, 4, 1),
    "midtones": Parameter(0.5, 0.05, 1, 0.1, True),
    "shadows": Parameter(0.25, -1, 1, 0.1, True),
    "highlights": Parameter(0.25, -1, 1, 0.1, True),
}


@inline
def _remapped(detail: float, amounts: Floats) -> float:
    """What is added to a difference of lightness: small ones grow, and large ones shrink."""
    spread = F(1.45) * (detail / amounts[1]) * (detail / amounts[1])
    gain = amounts[0] / (ONE + spread * (ONE + spread * (HALF + spread * F(0.25))))
    return detail * (gain - amounts[2] * max(detail, ZERO) - amounts[3] * max(-detail, ZERO))


@inline
def _place(lightness: float) -> float:
    """Among the levels of lightness, from 0."""
    return min(max(lightness * F(_LEVELS) - HALF, ZERO), F(_LEVELS - 1))


@fast_kernel
def _at_each_level(lightness: Floats, amounts: Floats) -> Floats:
    """The lightness itself, and then its remapping about each level."""
    result = np.empty((1 + _LEVELS, len(lightness)), np.float32)
    for at in range(len(lightness)):
        result[0, at] = lightness[at]
    for level in range(_LEVELS):
        for at in range(len(lightness)):
            result[1 + level, at] = _remapped(lightness[at] - F((level + 0.5) / _LEVELS), amounts)
    return result


class _Axis(NamedTuple):
    """One direction of a pyramid: into each level, up into each but the last, and back to a map."""

    reductions: list[Weights]
    expansions: list[Weights]
    crop: Weights


@lru_cache(maxsize=16)
def _axis(pixels: int, length: float) -> _Axis:
    """For a side of the overview that is `length` cells of the coarsest level long.

    The nodes lie as darktable's do, which shapes the widest bands: from one such cell before the
    picture to one after it, with the outermost nodes copying their neighbors.
    """
    counts = [math.ceil((length + 2 - _SLACK) * 2**finer) for finer in range(_BANDS, -1, -1)]
    step = pixels / length / 2**_BANDS
    nodes = (np.arange(counts[0]) - 2**_BANDS) * step
    bounds = np.r_[-np.inf, np.arange(1, pixels), np.inf] - nodes[:, None]
    # A smooth step of the variance that the finer levels add up to.
    reach = (bounds / max(1.3 * step, 1)).clip(-1, 1)
    reductions, expansions = [np.diff(reach * (3 - reach**2) / 4, axis=1)], []
    for fine, coarse in pairwise(counts):
        away = np.arange(fine) - 2 * np.arange(coarse)[:, None]
        taps = np.interp(np.abs(away), (0, 1, 2, 3), (6, 4, 1, 0))
        reductions.append(taps[np.arange(coarse).clip(1, coarse - 2)])
        expansions.append(taps.T[np.arange(fine).clip(1, 2 * coarse - 3)])
    places = centers(min(math.ceil(2 * length * 2**_BANDS), pixels)) * pixels
    crop = np.interp(np.abs(places[:, None] - nodes) / step, (0, 0.5, 1, 1.5), (6, 4, 1, 0))

    def means(matrix: Pixels) -> Weights:
        return as_weights(matrix / matrix.sum(axis=1, keepdims=True))

    return _Axis([*map(means, reductions)], [*map(means, expansions)], means(crop))


def _pyramid(overview: Overview, values: Values) -> Floats:
    """For each level of lightness: what the bands add, less the finest blur of the remapping."""
    amounts = np.array([values[name] for name in _REMAPPING], np.float32)
    cell = values["cell"] * max(min(overview.shape), max(overview.shape) / _LONGEST)
    down, across = (_axis(size, max(size / cell, 1)) for size in overview.shape)
    planes = _at_each_level(overview.lightness, amounts)
    if overview.alpha is not None:
        planes = np.vstack([planes * overview.alpha, overview.alpha])
    planes, levels = planes.reshape(-1, *overview.shape), []
    for reduction in zip(down.reductions, across.reductions, strict=True):
        planes = filtered(planes, *reduction)
        levels.append(planes if overview.alpha is None else planes[:-1] / (planes[-1] + F(1e-20)))
    # The first plane of a level is free once it has been used, and takes the sum of the bands.
    coarse = levels.pop().copy()
    coarse[0] = 0
    for at, fine in reversed(list(enumerate(levels))):
        expanded = filtered(coarse, down.expansions[at], across.expansions[at])
        coarse = np.concatenate([_with_band(fine, expanded), fine[1:]])
    return filtered(coarse[:1] - coarse[1:], down.crop, across.crop)


@fast_kernel
def _with_band(fine: Floats, expanded: Floats) -> Floats:
    """The sum so far, and the band of the remapping about each node's own lightness."""
    result = expanded[:1].copy()
    for level in range(_LEVELS):
        for y in range(fine.shape[1]):
            for x in range(fine.shape[2]):
                place = _place(fine[0, y, x])
                band = fine[1 + level, y, x] - expanded[1 + level, y, x]
                result[0, y, x] += band * max(ONE - abs(place - F(level)), ZERO)
    return result


@fast_kernel
def _clarify(color: Floats, pyramid: Floats, amounts: Floats) -> Floats:
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        own, a, b = to_lab(color[0, at], color[1, at], color[2, at])
        place = _place(own)
        below = min(np.floor(place), F(_LEVELS - 2))
        away, share = own - (below + HALF) * F(1 / _LEVELS), place - below
        own += (ONE - share) * _remapped(away, amounts)
        own += share * _remapped(away - F(1 / _LEVELS), amounts)
        for level in range(_LEVELS):
            own += pyramid[level, at] * max(ONE - abs(place - F(level)), ZERO)
        result[0, at], result[1, at], result[2, at] = from_lab(max(own, ZERO), a, b)
    return result


LAPLACIAN = Kind(
    "laplacian",
    {"cell": Parameter(0.5, 0.25, 0.5, 0.2), **_REMAPPING},
    _REMAPPING,
    _pyramid,
    _clarify,
    CONTRAST.words,
)
