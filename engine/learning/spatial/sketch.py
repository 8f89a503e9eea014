"""A rough color table that is linear in some ninety terms, so it can be refitted in a moment.

It stands in for the color fit while effects are searched for, and is then thrown away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats, Pixels
from engine.learning.algebra import Doubles
from engine.learning.spatial.scenes import Scene
from engine.spatial.light import ONE, F, clipped, encoded_of, linear_of, weighted_gray

NODES = 21  # Evenly spaced in 2x / (1 + x), and so closest in the shadows, where curves bend most.
BUMPS = 20
TONE_TERMS = slice(3)  # A parabola in luma.
_LEVELS = np.arange(NODES) / (2 * (NODES - 1) - np.arange(NODES))
_KNOTS = _LEVELS[[0, 1, 2, 4, 6, 8, 11, 14, 16, 18, 19, 20]]


@dataclass(frozen=True, eq=False)
class Terms:
    """What a sketch is linear in.

    Attributes:
        nodes: (NODES**3, terms) of color.
        extra: (samples, terms) that take up what no effect is to be blamed for; see `extra_terms`.
        spread: the size that the coefficient of each of both commonly has.
    """

    nodes: Floats
    extra: Floats
    spread: Floats

    def at(self, color: Floats) -> Floats:
        """(samples, terms) for their (3, samples) linear colors."""
        result = np.empty((color.shape[1], len(self.spread)), np.float32)
        _interpolated(self.nodes, *_corners(encoded_of(color)), result)
        result[:, self.nodes.shape[1] :] = self.extra
        return result


@dataclass(frozen=True, eq=False)
class Sketch:
    """The change of an encoded color is its `terms` times (terms, 3) `coefficients`."""

    terms: Terms
    coefficients: Floats

    def change(self, color: Floats) -> Floats:
        """What becomes of (3, n) linear colors."""
        return linear_of(_looked_up(self._table, encoded_of(color)))

    def on_samples(self, color: Floats) -> Floats:
        """The same, with the extra terms."""
        return linear_of(_looked_up(self._table, encoded_of(color)) + self.extra)

    def on_pixels(self, pixels: Floats) -> Floats:
        """What becomes of (height, width, 3 or 4) sRGB floats."""
        result = pixels.copy()
        color = result.reshape(-1, pixels.shape[2]).T[:3]
        color[:] = _looked_up(self._table, np.ascontiguousarray(color)).clip(0, 1)
        return result

    def moved(self, change: Doubles) -> "Sketch":
        """With that added to the coefficients."""
        return Sketch(self.terms, (self.coefficients + change).astype(np.float32, order="C"))

    def nudged(self, term: int, amount: float) -> "Sketch":
        """With that added to one term in all three channels. This is quicker than `moved`."""
        other = self.moved(amount * (np.arange(len(self.coefficients)) == term)[:, None])
        vars(other)["_table"] = self._table + F(amount) * self.terms.nodes[:, term, None].copy()
        return other

    def cleared(self, freedom: float = 1) -> "Sketch":
        """One that does nothing yet. Its terms of color have that share of their usual spread."""
        spread = self.terms.spread.copy()
        spread[: self.terms.nodes.shape[1]] *= freedom
        return Sketch(replace(self.terms, spread=spread), np.zeros_like(self.coefficients))

    def with_extra(self, extra: Floats) -> "Sketch":
        """For other samples of the same scenes."""
        return Sketch(replace(self.terms, extra=extra), self.coefficients)

    @cached_property
    def _table(self) -> Floats:
        return self.terms.nodes @ self.coefficients[: self.terms.nodes.shape[1]]

    @cached_property
    def extra(self) -> Floats:
        """(3, samples): what the extra terms add."""
        return self.coefficients[self.terms.nodes.shape[1] :].T @ self.terms.extra.T


def extra_terms(scenes: Sequence[Scene]) -> Floats:
    """An affine change of color for each of several pairs, which may disagree; then fine detail.

    The pairs' changes sum to nothing. Otherwise they and the sketch could scale an early effect.
    """
    detail = np.hstack([scene.detail for scene in scenes])
    gray = weighted_gray(detail)  # Sharpening treats faint and strong detail unlike the rest.
    detail = np.vstack([detail, *(gray / (1 + (gray / size) ** 2) for size in (0.004, 0.02))])
    if len(scenes) == 1:
        return detail.T.copy()
    before = np.hstack([scene.before for scene in scenes])
    affine = 0.1 * np.vstack([np.ones_like(before[0]), before, before[1] ** 2])
    owner = np.repeat(np.arange(len(scenes)), [len(scene.rows) for scene in scenes])
    shares = (owner == np.arange(len(scenes))[:, None]).astype(np.float32)
    return np.vstack(
        [*(affine * (shares[at] - shares.mean(axis=0)) for at in range(len(scenes))), detail]
    ).T.copy()


def unchanged(color: Floats, extra: Floats) -> Sketch:
    """A sketch that does nothing yet, with its finest terms where (3, n) encoded colors lie."""
    grid, smooth, spread = _smooth_terms()
    centers = color.T[np.linspace(0, color.shape[1] - 1, BUMPS, dtype=int)]
    few = np.ascontiguousarray(color.T[:: max(color.shape[1] // 512, 1)])
    for _ in range(3):  # k-means.
        nearest = _distances(few, centers).argmin(axis=1)[:, None] == np.arange(BUMPS)
        centers = (centers + nearest.T.astype(np.float32) @ few) / (1 + nearest.sum(0)[:, None])
        centers = centers.astype(np.float32)
    width = np.sort(_distances(centers, centers), axis=1)[:, 3].clip(0.01)
    bumps = np.exp(-(_distances(grid, centers) / width).clip(0, 30))
    spread = np.r_[spread, np.full(BUMPS, 0.015), np.ones(extra.shape[1])].astype(np.float32)
    terms = Terms(np.hstack([smooth, bumps]), extra, spread)
    return Sketch(terms, np.zeros((len(spread), 3), np.float32))


def _distances(colors: Floats, centers: Floats) -> Floats:
    """Squared, and with differences of lightness counting for less than those of hue."""
    colors, centers = (2 * each - 1.2 * each.mean(1, keepdims=True) for each in (colors, centers))
    return (colors**2).sum(1)[:, None] - 2 * colors @ centers.T + (centers**2).sum(1)


@cache
def _smooth_terms() -> tuple[Floats, Floats, Floats]:
    """The nodes' colors, a cubic polynomial and curves of each channel and of luma, and spreads."""
    grid = _LEVELS[np.indices((NODES,) * 3).reshape(3, -1).T].astype(np.float32)
    gray = weighted_gray(grid.T)
    axes = np.c_[2 * gray - 1, 2 * (grid[:, 0] - gray), 2 * (grid[:, 2] - gray)]
    powers = [power[::-1] for power in product(range(4), repeat=3) if sum(power) <= 3]
    terms = [(axes ** np.array(power)).prod(axis=1) for power in powers]
    spread = [0.3 if sum(power) <= 1 else 0.08 for power in powers]
    for values in grid.T:
        terms += _peaks(values, _KNOTS)[1:]
    terms += _peaks(gray, _KNOTS[[0, 2, 3, 4, 5, 6, 7, 9, 11]])[1:]
    for chroma in axes.T[1:]:
        terms += [chroma * peak for peak in _peaks(gray, _KNOTS[[0, 3, 5, 7, 11]])[:-1]]
    spread += [0.03] * (len(terms) - len(spread))
    return grid, np.array(terms, np.float32).T.copy(), np.array(spread, np.float32)


def _peaks(values: Floats, knots: Doubles) -> list[Doubles]:
    return [np.interp(values, knots, peak) for peak in np.eye(len(knots))]


@inline
def _position(value: float) -> float:
    return F(2 * (NODES - 1.001)) * clipped(value) / (ONE + clipped(value))


@fast_kernel
def _corners(color: Floats) -> tuple[Pixels, Floats]:
    """(4, n) each: the nodes and the weights of tetrahedral interpolation."""
    count, word = color.shape[1], np.int32
    corners, weights = np.empty((4, count), np.uint32), np.empty((4, count), np.float32)
    plane, row, diagonal = word(NODES * NODES), word(NODES), word(NODES * NODES + NODES + 1)
    for at in range(count):
        r, g, b = _position(color[0, at]), _position(color[1, at]), _position(color[2, at])
        first = word((np.floor(r) * F(NODES) + np.floor(g)) * F(NODES) + np.floor(b))
        r, g, b = r - np.floor(r), g - np.floor(g), b - np.floor(b)
        most, least = max(r, g, b), min(r, g, b)
        middle = r + g + b - most - least
        corners[0, at], corners[3, at] = first, first + diagonal
        corners[1, at] = first + (plane if r == most else row if g == most else 1)
        corners[2, at] = first + diagonal - (1 if b == least else row if g == least else plane)
        weights[0, at], weights[1, at] = ONE - most, most - middle
        weights[2, at], weights[3, at] = middle - least, least
    return corners, weights


@fast_kernel
def _interpolated(nodes: Floats, corners: Pixels, weights: Floats, result: Floats) -> None:
    """Fill the first columns of (n, terms)."""
    for at in range(len(result)):
        a, b, c, d = corners[0, at], corners[1, at], corners[2, at], corners[3, at]
        p, q, r, s = weights[0, at], weights[1, at], weights[2, at], weights[3, at]
        for k in range(nodes.shape[1]):
            result[at, k] = p * nodes[a, k] + q * nodes[b, k] + r * nodes[c, k] + s * nodes[d, k]


@fast_kernel
def _looked_up(table: Floats, color: Floats) -> Floats:
    corners, weights = _corners(color)
    result, flat, three = np.empty_like(color), table.reshape(-1), np.uint64(3)
    for at in range(color.shape[1]):
        red, green, blue = color[0, at], color[1, at], color[2, at]
        for corner in range(4):
            node, weight = three * corners[corner, at], weights[corner, at]
            red += weight * flat[node]
            green += weight * flat[node + np.uint64(1)]
            blue += weight * flat[node + np.uint64(2)]
        result[0, at], result[1, at], result[2, at] = red, green, blue
    return result
