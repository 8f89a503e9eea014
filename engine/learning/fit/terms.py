"""The shapes that a trend is made of, each like a tool that people edit with.

A term is a covariance between colors: a product of one-dimensional Matérn curves along its axes,
times a scale at either color. Being a product, it is cheap to tabulate on a grid of its own axes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats
from engine.learning.algebra import Doubles

AXES = 11
# HUED is near 1 for any color with a clear hue and 0 for grays. VIVID is the chroma, but less for
# dark colors. ONE is the constant 1.
RED, GREEN, BLUE, LUMA, HUE, SATURATION, VALUE, CHROMA, HUED, VIVID, ONE = range(AXES)
STEPS = 2048  # Coordinates are rounded to this many steps, an eighth of a level each.
# A table's knots along one axis. Short terms are faint, so coarse tables do for them.
CURVE_KNOTS, KNOTS_PER_LENGTH, FEWEST_KNOTS, MOST_KNOTS, MOST_HUES = 257, 6, 11, 33, 97
TALL = 3000  # Levels. Bumps this tall mostly cancel, which single precision can't follow.


@dataclass(frozen=True, eq=False)
class Term:
    """`lengths` gives the distance over which the term varies along each of up to three axes.

    `variance` is in levels squared, and `scale` is the axis that the term grows in step with.
    """

    lengths: dict[int, float]
    variance: float
    scale: int = ONE


def _cube(length: float) -> dict[int, float]:
    return dict.fromkeys((RED, GREEN, BLUE), length)


# The variances are where the search for a pair's own values starts.
LOOK_TERMS = (
    Term(_cube(6), 8000),  # Nearly linear: channel mixer, white balance.
    Term(_cube(0.45), 25),
    Term(_cube(0.1), 0.3),
    *(Term({axis: 0.5}, 12) for axis in (RED, GREEN, BLUE)),  # Curves.
    Term({LUMA: 0.35}, 30),  # Split toning.
    Term(_cube(0.55), 250, VIVID),  # Whatever spares the grays.
    Term({HUE: 0.2}, 50, VIVID),  # Hue and saturation sliders.
    Term({HUE: 0.12, SATURATION: 0.8, VALUE: 0.7}, 80, VIVID),  # A range of colors, selected.
    Term({HUE: 0.08, CHROMA: 0.11, LUMA: 0.3}, 0.3, HUED),  # The edges of such a range.
)
# An edit that leaves most colors alone has no mixer, and changes quickly from hue to hue.
SELECTIVE_TERMS = (
    Term(_cube(0.1), 0.5),
    *(Term({axis: 0.5}, 0.5) for axis in (RED, GREEN, BLUE, LUMA)),  # A range of tones.
    Term(_cube(0.2), 16, CHROMA),
    Term({HUE: 0.07}, 1000, CHROMA),  # Ranges of hues, from the plainest up.
    Term({HUE: 0.11, SATURATION: 2, VALUE: 0.5}, 1000, CHROMA),
    Term({HUE: 0.05, SATURATION: 1.2, VALUE: 0.8}, 1000, CHROMA),
    Term({HUE: 0.05, CHROMA: 0.1, LUMA: 1.2}, 100, HUED),
)


def coordinates(colors: Floats) -> Floats:
    """(n, 3) colors in levels -> (AXES, n), each axis in 0..1."""
    result = np.empty((AXES, len(colors)), np.float32)
    _coordinates(np.ascontiguousarray(colors, np.float32), result)
    return result


def add_covariance(term: Term, places: Floats, total: Doubles, rows: slice) -> None:
    """Add the term's covariance between `places` to some rows of `total`'s lower triangle."""
    axes = _three_axes(term)
    steps = np.rint(places[[axis for axis, _ in axes]] * STEPS).astype(np.int32)
    scale = places[term.scale].astype(np.float64) * np.sqrt(term.variance)
    first, second, third = (_falloff(*axis) for axis in axes)
    _add_covariance(
        steps, first, second, third, len(term.lengths), scale, rows.start, rows.stop, total
    )


def tabulate(term: Term, places: Floats, weights: Doubles) -> Floats:
    """Sum the term's bumps at `places`, with (n, 3) `weights`, on a grid of its axes."""
    coefficients = weights.T * places[term.scale] * term.variance
    precision = np.float32 if np.abs(coefficients).max() < TALL else np.float64
    factors = []
    for axis, length in _three_axes(term):
        knots = min(
            int(KNOTS_PER_LENGTH / length) + FEWEST_KNOTS, MOST_HUES if axis == HUE else MOST_KNOTS
        )
        knots = 2 if axis == ONE else CURVE_KNOTS if len(term.lengths) == 1 else knots
        grid = np.linspace(0, STEPS, knots).round().astype(np.int32)
        steps = np.rint(places[axis] * STEPS).astype(np.int32)
        factors.append(_falloff(axis, length).astype(precision).take(abs(grid[:, None] - steps)))
    first, second, third = factors
    third = (third[:, None] * coefficients.astype(precision)).reshape(-1, len(weights))
    table = np.stack([(first * row) @ third.T for row in second], axis=1)
    return table.astype(np.float32).reshape(len(first), len(second), -1, 3)


def add_values(term: Term, table: Floats, places: Floats, total: Floats) -> None:
    """Add the values of a tabulated term at `places` to `total` (n, 3)."""
    first, second, third = (places[axis] for axis, _ in _three_axes(term))
    _add_values(table, first, second, third, len(term.lengths), places[term.scale], total)


def _three_axes(term: Term) -> tuple[tuple[int, float], ...]:
    return (*term.lengths.items(), (ONE, 1.0), (ONE, 1.0))[:3]


@cache
def _falloff(axis: int, length: float) -> Doubles:
    """Matérn 3/2 correlation at each distance in steps. Hue is a circle, so it takes the chord."""
    distance = np.linspace(0, axis != ONE, STEPS + 1)
    if axis == HUE:
        distance = np.sin(np.pi * distance) / np.pi
    distance *= np.sqrt(3) / length
    return (1 + distance) * np.exp(-distance)


@inline
def _unit(level: float) -> float:
    """Tables are read without a check of bounds, so nothing may leave 0..1."""
    return min(level / 255, 1.0) if level > 0 else 0.0


@fast_kernel
def _coordinates(colors: Floats, result: Floats) -> None:
    for at in range(len(colors)):
        red, green, blue = _unit(colors[at, 0]), _unit(colors[at, 1]), _unit(colors[at, 2])
        high, low = max(red, green, blue), min(red, green, blue)
        chroma = high - low
        sixth = 1 / (6 * chroma + 1e-9)
        if high == red:
            hue = (green - blue) * sixth + (1 if green < blue else 0)
        elif high == green:
            hue = (blue - red) * sixth + 1 / 3
        else:
            hue = (red - green) * sixth + 2 / 3
        result[RED, at], result[GREEN, at], result[BLUE, at] = red, green, blue
        result[LUMA, at] = 0.299 * red + 0.587 * green + 0.114 * blue
        result[HUE, at] = hue
        result[SATURATION, at] = chroma / (high + 0.02)
        result[VALUE, at] = high
        result[CHROMA, at] = chroma
        result[VIVID, at] = chroma * np.sqrt(high * np.sqrt(high))
        result[ONE, at] = 1
        result[HUED, at] = chroma / (chroma + 0.1)


@fast_kernel
def _add_covariance(
    steps: NDArray[np.int32],
    first: Doubles,
    second: Doubles,
    third: Doubles,
    axes: int,
    scale: Doubles,
    start: int,
    stop: int,
    total: Doubles,
) -> None:
    for row in range(start, stop):
        for column in range(np.uint64(row + 1)):
            value = first[np.uint32(abs(steps[0, row] - steps[0, column]))]
            if axes > 1:
                value *= second[np.uint32(abs(steps[1, row] - steps[1, column]))]
                value *= third[np.uint32(abs(steps[2, row] - steps[2, column]))]
            total[row, column] += value * scale[row] * scale[column]


@fast_kernel
def _add_values(
    table: Floats,
    first: Floats,
    second: Floats,
    third: Floats,
    axes: int,
    scale: Floats,
    total: Floats,
) -> None:
    last_i, last_j, last_k = table.shape[0] - 1, table.shape[1] - 1, table.shape[2] - 1
    one = np.uint32(1)
    for at in range(len(total)):
        x = first[at] * np.float32(last_i)
        i = np.uint32(min(int(x), last_i - 1))
        x -= np.float32(i)
        if axes == 1:
            for channel in range(3):
                low = table[i, 0, 0, channel]
                total[at, channel] += scale[at] * (low + x * (table[i + one, 0, 0, channel] - low))
            continue
        y, z = second[at] * np.float32(last_j), third[at] * np.float32(last_k)
        j, k = np.uint32(min(int(y), last_j - 1)), np.uint32(min(int(z), last_k - 1))
        y -= np.float32(j)
        z -= np.float32(k)
        for channel in range(3):
            a, b = table[i, j, k, channel], table[i, j + one, k, channel]
            c, d = table[i + one, j, k, channel], table[i + one, j + one, k, channel]
            a += z * (table[i, j, k + one, channel] - a)
            b += z * (table[i, j + one, k + one, channel] - b)
            c += z * (table[i + one, j, k + one, channel] - c)
            d += z * (table[i + one, j + one, k + one, channel] - d)
            a += y * (b - a)
            c += y * (d - c)
            total[at, channel] += scale[at] * (a + x * (c - a))
