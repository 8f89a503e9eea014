"""Maps: what surrounds each place of a picture, held at a low resolution.

A map is (planes, height, width) float32 and covers the whole picture, whatever its size. Radii
are shares of the picture's longer side, and places are shares of its height and width.
"""

import math
from functools import lru_cache

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats, Pixels
from engine.spatial.light import HALF, F, clipped

_CELLS_PER_RADIUS = 3  # A blur this finely sampled can be enlarged linearly without facets.
_FEWEST_CELLS = 32

Weights = tuple[Floats, Pixels]  # (outputs, inputs), and (2, outputs) where each row's are not 0.


def blurred(planes: Floats, radius: float, *, box: bool = False) -> Floats:
    """A map under a Gaussian or a box, at the lowest resolution that holds the result."""
    sizes = planes.shape[1:]
    wanted = max(_CELLS_PER_RADIUS / radius, _FEWEST_CELLS)
    shrink = 2 ** max(int(math.log2(max(sizes) / wanted)), 0)
    cells = [-(-size // shrink) for size in sizes]
    if shrink > 1:
        planes = averaged(planes, *cells)
    for size, count in zip(sizes, cells, strict=True):
        reach = radius * max(sizes) * count / size
        planes = _filter_and_transpose(planes, *_blurring(count, reach, box, shrink > 1))
    return planes


def averaged(planes: Floats, rows: int, columns: int) -> Floats:
    """(planes, rows + 2, columns + 2): means of cells, within a rim of the outermost lines."""
    return filtered(planes, _averaging(planes.shape[1], rows), _averaging(planes.shape[2], columns))


def filtered(planes: Floats, down: Weights, across: Weights) -> Floats:
    """A map under a separable filter, which may change its resolution."""
    return _filter_and_transpose(_filter_and_transpose(planes, *down), *across)


def as_weights(matrix: Pixels) -> Weights:
    """One axis of a filter, from its (outputs, inputs) matrix."""
    used = matrix != 0
    spans = np.stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)])
    return np.ascontiguousarray(matrix, np.float32), spans


@lru_cache(maxsize=32)
def _averaging(size: int, cells: int) -> Weights:
    bounds, lines = np.arange(cells + 1)[:, None] * (size / cells), np.arange(size)
    weights = np.vstack(
        [lines == 0, np.diff((bounds - lines).clip(0, 1), axis=0), lines == size - 1]
    )
    return as_weights(weights / weights.sum(axis=1, keepdims=True))


@lru_cache(maxsize=64)
def _blurring(cells: int, radius: float, box: bool, rim: bool) -> Weights:
    """As in editors, a Gaussian continues the picture with its edge, and a box is cut off there."""
    reach = int(radius + 1 if box else 3.5 * radius + 1)
    away = np.abs(np.arange(-reach, reach + 1))
    if box:
        taps = (max(radius, 0.5) + 0.5 - away).clip(0, 1)
    else:
        taps = (np.exp(-0.5 * (away / radius) ** 2) - 0.002).clip(0)
    return _banded(taps, cells, box, int(rim))


@fast_kernel
def _banded(taps: Floats, cells: int, cut: bool, rim: int) -> Weights:
    reach, length = len(taps) // 2, cells + 2 * rim
    weights, spans = np.zeros((cells, length), np.float32), np.empty((2, cells), np.int64)
    for cell in range(cells):
        total = 0.0
        for tap in range(len(taps)):
            at = cell + tap - reach
            if not cut or 0 <= at < cells:
                weights[cell, min(max(at + rim, 0), length - 1)] += taps[tap]
                total += taps[tap]
        spans[0, cell] = max(cell + rim - reach, 0)
        spans[1, cell] = min(cell + rim + reach + 1, length)
        for at in range(spans[0, cell], spans[1, cell]):
            weights[cell, at] /= total
    return weights, spans


@fast_kernel
def _filter_and_transpose(planes: Floats, weights: Floats, spans: Pixels) -> Floats:
    count, _, width = planes.shape
    result = np.empty((count, width, len(weights)), np.float32)
    total = np.empty(width, np.float32)
    for plane in range(count):
        for cell in range(len(weights)):
            for x in range(width):
                total[x] = 0
            for y in range(spans[0, cell], spans[1, cell]):
                weight = weights[cell, y]
                for x in range(width):
                    total[x] += weight * planes[plane, y, x]
            for x in range(width):
                result[plane, x, cell] = total[x]
    return result


@lru_cache(maxsize=16)
def centers(count: int) -> Floats:
    """The middles of `count` pixels, as shares of their whole length. Not to be changed."""
    return ((np.arange(count) + 0.5) / count).astype(np.float32)


@fast_kernel
def enlarged(planes: Floats, rows: Floats, columns: Floats) -> Floats:
    """(planes, rows * columns): a map on a grid of places, interpolated linearly."""
    count, height, width = planes.shape
    length = len(columns)
    result = np.empty((count, len(rows) * length), np.float32)
    lefts, shares = np.empty(length, np.uint32), np.empty(length, np.float32)
    for x in range(length):
        lefts[x], shares[x] = _cell(columns[x], width)
    # The two rows of the map that are in use, stretched. Each is kept by the parity of its number.
    lines, held = np.empty((2, count, length), np.float32), np.full(2, -1)
    right = np.uint32(width > 1)
    for row in range(len(rows)):
        top, down = _cell(rows[row], height)
        bottom = min(top + 1, height - 1)
        for y in range(top, bottom + 1):
            for plane in range(count if held[y % 2] != y else 0):
                source, line = planes[plane, y], lines[y % 2, plane]
                for x in range(length):
                    start = source[lefts[x]]
                    line[x] = start + shares[x] * (source[lefts[x] + right] - start)
            held[y % 2] = y
        for plane in range(count):
            upper, lower = lines[top % 2, plane], lines[bottom % 2, plane]
            line = result[plane, row * length : (row + 1) * length]
            for x in range(length):
                line[x] = upper[x] + down * (lower[x] - upper[x])
    return result


def stretched(planes: Floats, shape: tuple[int, ...]) -> Floats:
    """A map at another resolution."""
    if planes.shape[1:] == shape:
        return planes
    return enlarged(planes, *map(centers, shape)).reshape(-1, *shape)


def in_cosines(planes: Floats, *, inverse: bool = False) -> Floats:
    """A map's orthonormal discrete cosine transform."""
    return filtered(planes, *(_cosines(size, inverse) for size in planes.shape[1:]))


@lru_cache(maxsize=8)
def _cosines(size: int, inverse: bool) -> Weights:
    waves = np.cos(np.pi * np.arange(size)[:, None] * (np.arange(size) + 0.5) / size)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return as_weights(waves.T if inverse else waves)


@fast_kernel
def sampled(planes: Floats, rows: Floats, columns: Floats) -> Floats:
    """(planes, places): like `enlarged`, at scattered places."""
    count, height, width = planes.shape
    result = np.empty((count, len(rows)), np.float32)
    for at in range(len(rows)):
        (top, down), (left, along) = _cell(rows[at], height), _cell(columns[at], width)
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        for plane in range(count):
            upper, lower = planes[plane, top, left], planes[plane, bottom, left]
            upper += along * (planes[plane, top, right] - upper)
            lower += along * (planes[plane, bottom, right] - lower)
            result[plane, at] = upper + down * (lower - upper)
    return result


@inline
def _cell(share: float, size: int) -> tuple[int, float]:
    """The map goes on in a line through its outermost half cell, and is level past the frame."""
    place = clipped(share) * F(size) - HALF
    cell = max(min(int(place), size - 2), 0)
    return cell, place - F(cell)
