"""Histograms of colors, over COLOR_CELLS of CIELAB. Shares are stored as 8-bit logarithms."""

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.color.pixels import Bytes, Floats
from engine.objects.memory import COLOR_CELLS

Cells = NDArray[np.int32]

_RAREST, _LEVELS_PER_NAT = 2e-5, 16
_ROOTS = np.expm1(np.arange(256, dtype=np.float32) / _LEVELS_PER_NAT) ** 0.5  # Of a level's count.
_AB_PER_CELL = 2.5
_SHADE = 0.8  # What is left in shade of L + 16, a and b, which is half of the light.


def color_cells(pixels: Bytes) -> tuple[Bytes, Cells]:
    """8-bit CIELAB, and each pixel's place in a flat array of COLOR_CELLS."""
    lab = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab), np.uint8)
    return lab, cells_of(lab)


def cells_of(lab: Bytes) -> Cells:
    levels, (_, side, _) = np.arange(256), COLOR_CELLS
    chroma = ((levels - 128) / _AB_PER_CELL + side / 2).clip(0, side - 1).astype(np.int32)
    tables = (levels // 16 * side * side, chroma * side, chroma)
    first, second, third = map(cv2.LUT, cv2.split(lab), (t.astype(np.int32) for t in tables))
    return np.asarray(first + second + third, np.int32)


def color_histogram(cells: Cells, weights: Floats) -> Bytes:
    """COLOR_CELLS: the smoothed share of each color."""
    counts = np.bincount(cells.ravel(), weights.ravel(), np.prod(COLOR_CELLS)).astype(np.float32)
    shares = counts.reshape(COLOR_CELLS) / max(float(counts.sum()), 1e-9)
    for axis, length in enumerate(COLOR_CELLS):
        sides = (shares.take(np.arange(length) + step, axis, mode="clip") for step in (-1, 1))
        shares = (next(sides) + next(sides)) * 0.25 + shares * 0.5
    return np.asarray(np.rint(np.log1p(shares / _RAREST) * _LEVELS_PER_NAT), np.uint8)


def nats(histogram: Bytes) -> Floats:
    """For each cell in a row, the log of its share over the rarest share that counts."""
    return np.asarray(histogram.ravel() / np.float32(_LEVELS_PER_NAT))


def with_shade(levels: Floats) -> Floats:
    """The `nats` of some colors, with each of them once more in shade."""
    present = np.flatnonzero(levels)
    # The cells of no light: L is -16 there, and a and b are 0.
    dark = np.array([[-0.16], [0.5], [0.5]]) * np.array(COLOR_CELLS)[:, None]
    places = (np.array(np.unravel_index(present, COLOR_CELLS)) + 0.5 - dark) * _SHADE + dark
    shaded = np.ravel_multi_index(tuple(places.astype(np.intp)), COLOR_CELLS, mode="clip")
    counts = np.expm1(levels)
    return np.asarray(np.log1p(counts + np.bincount(shaded, counts[present], len(counts))), "f4")


def color_overlap(first: Bytes, second: Bytes) -> float:
    """The Bhattacharyya coefficient of two histograms: 1 if they are equal, 0 if they are apart."""
    roots = [_ROOTS[histogram.ravel()] for histogram in (first, second)]
    sizes = [np.square(one).sum() for one in roots]
    return float((roots[0] * roots[1]).sum() / max(sizes[0] * sizes[1], 1e-9) ** 0.5)


def color_ratios(cells: Cells, taught: Bytes) -> Floats:
    """For each pixel, the log of how much more common its color is in `taught` than in them all."""
    own = color_histogram(cells, np.ones(cells.shape, np.float32))
    return np.asarray((nats(taught) - nats(own))[cells])
