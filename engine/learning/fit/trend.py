"""The trend: Gaussian-process regression of the change, which carries an edit to unseen colors.

A sketch on a few hundred groups of samples finds how much of each term the pair needs. The groups
are then split where the sketch misses most, and fitted again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.base.threads import in_parallel, in_spans
from engine.color.pixels import Floats
from engine.learning.algebra import Cholesky, Doubles, bounded_weights
from engine.learning.fit.terms import (
    LOOK_TERMS,
    Term,
    add_covariance,
    add_values,
    coordinates,
    tabulate,
)
from engine.learning.sample.samples import (
    Labels,
    Samples,
    cells,
    clipping,
    grouping_space,
    means,
    merge,
    pooled,
    subdivide,
)

SKETCH_GROUPS, GROUPS = 450, 2300  # The time grows with the cube of these.
NOISY_GROUPS = 800  # Noise hides whatever more groups could show.
SEARCH_STEPS = 4  # More make the samples likelier, but unseen colors no better.
PRIOR_SAMPLES = 0.5  # The pull of a term's usual variance, which decides when samples are few.
# Variances in levels squared: of one pixel's rounding, and of what a group's mean can't express.
PIXEL_NOISE, GROUP_NOISE, SKETCH_NOISE = 1 / 12, 0.01, 0.03
SKETCH_PIXEL_NOISE = 0.15  # More than rounding, since the sketch also judges compressed pairs.
USUAL_SIZE = 5  # Levels: the size of the change that the variances of the terms are meant for.
WHITE = np.full((1, 3), 255, np.float32)
WHITE_TINT = 4  # Levels by which an edit commonly tints pure white.
WHOLLY_CLIPPED = 0.9
COLORS_AT_ONCE, ROWS_AT_ONCE = 8192, 128


@dataclass(frozen=True, eq=False)
class Trend:
    """Each term with its table. With none, no color changes."""

    tables: tuple[tuple[Term, Floats], ...] = ()

    def change(self, colors: Floats) -> Floats:
        """The change of (n, 3) colors, all in levels."""
        total = np.zeros((len(colors), 3), np.float32)

        def add(span: slice) -> None:
            places = coordinates(colors[span])
            for term, table in self.tables:
                add_values(term, table, places, total[span])

        in_spans(add, len(colors), COLORS_AT_ONCE)
        return total


@dataclass(frozen=True, eq=False)
class Sketch:
    """A rough trend, and what the search for it found.

    Attributes:
        groups: each sample's group.
        centers: (groups, 3), the mean color of each.
        noise: its variance in levels squared, per pixel and per group.
        loo_error: the leave-one-out error of the groups, as a share of the change.
    """

    trend: Trend
    groups: Labels
    noise: tuple[float, float]
    loo_error: float
    centers: Floats


def sketch_trend(
    samples: Samples, size: float = USUAL_SIZE, terms: Sequence[Term] = LOOK_TERMS
) -> Sketch:
    """Fit the samples roughly. The priors scale with `size`, that of the changes in levels."""
    start = cells(samples.colors, 64)
    groups = subdivide(grouping_space(samples.colors), samples.weight**0.25, start, SKETCH_GROUPS)
    merged = merge(samples, groups)
    # The corner where a channel clips would pass for fine detail in the edit.
    unclipped = np.flatnonzero(np.abs(merged.clipped).max(axis=1) < 1 - WHOLLY_CLIPPED)
    searched = merged.take(unclipped) if len(unclipped) > 0.4 * len(merged) else merged
    terms, noise, loo_error = _search(searched, size, terms)
    assumed = SKETCH_PIXEL_NOISE / merged.weight + SKETCH_NOISE
    trend = _solve(merged, terms, assumed, clipped_share=0.5)
    return Sketch(trend, groups, noise, loo_error, merged.colors)


def refine_trend(
    sketch: Sketch, samples: Samples, factor: float | None, white: Floats | None
) -> Trend:
    """Fit the sketch's samples closely.

    Args:
        factor: scales the noise that the sketch found, if the samples are noisy.
        white: what the earlier parts of a whole look make of WHITE. Few looks tint pure white,
            however they tint the highlights, so one uncertain sample says that it stays neutral.
    """
    residual = samples.residual(sketch.trend.change(samples.colors))
    error = (residual**2).sum(axis=1) * np.minimum(samples.weight, 1)
    # Rare colors come first: they say the most about those that the pair lacks.
    need = (error + 2 * PIXEL_NOISE) ** 0.75 / np.sqrt(np.maximum(samples.weight, 1))
    count = NOISY_GROUPS if factor else GROUPS
    groups = subdivide(grouping_space(samples.colors), need, sketch.groups, count)
    merged = merge(samples, groups)
    # Where an edit bends, a group's mean change is not the change of its mean color.
    unbent = sketch.trend.change(merged.colors) + means(residual, samples.weight, groups)
    change = np.where(np.abs(merged.clipped) > WHOLLY_CLIPPED, merged.change, unbent)
    noise = PIXEL_NOISE / merged.weight + GROUP_NOISE
    if factor:
        per_pixel, per_group = sketch.noise
        noise = np.maximum(noise, factor * (per_pixel / merged.weight + per_group))
    terms = [term for term, _ in sketch.trend.tables]
    merged = replace(merged, change=change)
    if white is not None:
        gray = np.full_like(WHITE, min((white + sketch.trend.change(WHITE)).max(), 255))
        neutral = Samples(WHITE, gray - white, clipping(gray), np.ones(1, np.float32))
        merged, noise = pooled([merged, neutral]), np.append(noise, WHITE_TINT**2)
    return _solve(merged, terms, noise, WHOLLY_CLIPPED)


def _search(
    samples: Samples, size: float, terms: Sequence[Term]
) -> tuple[list[Term], tuple[float, float], float]:
    """The terms and the noise whose variances make the samples most likely, and the loo_error.

    Each step scales a variance by how much of its term the fit uses, over how much it would use if
    the variance were right (MacKay's fixed point for the marginal likelihood).
    """
    places, count = coordinates(samples.colors), len(samples)
    lower = np.flatnonzero(np.tri(count))

    def triangle(term: Term) -> Doubles:
        covariance = np.zeros((count, count))
        add_covariance(replace(term, variance=1), places, covariance, slice(0, count))
        return covariance.take(lower)

    shapes = np.stack(in_parallel(triangle, terms))
    mirrored = (2 - np.eye(count)).take(lower)
    noises = np.stack([1 / samples.weight, np.ones(count)])
    scale = (size / USUAL_SIZE) ** 2
    variances = usual = np.array(
        [*(term.variance * scale for term in terms), PIXEL_NOISE, SKETCH_NOISE]
    )
    for _ in range(SEARCH_STEPS):
        covariance = np.diag(variances[-2:] @ noises + GROUP_NOISE / 10)
        covariance.reshape(-1)[lower] += variances[:-2] @ shapes
        inverse = Cholesky(covariance).inverse()
        coefficients = inverse @ samples.change
        used, expected = (
            np.r_[shapes @ (matrix.take(lower) * mirrored), noises @ matrix.diagonal()] * variances
            for matrix in (coefficients @ coefficients.T / 3, inverse)
        )
        variances = (variances * used + PRIOR_SAMPLES * usual) / (expected + PRIOR_SAMPLES)
    *found, per_pixel, per_group = variances.tolist()
    fitted = [replace(term, variance=value) for term, value in zip(terms, found, strict=True)]
    left_out = coefficients / inverse.diagonal()[:, None]
    loo_error = np.linalg.norm(left_out) / (np.linalg.norm(samples.change) + 1e-9)
    return fitted, (per_pixel, per_group), float(loo_error)


def _solve(samples: Samples, terms: Sequence[Term], noise: Floats, clipped_share: float) -> Trend:
    """The likeliest trend. A channel clipped in more than `clipped_share` gives only a bound."""
    side = np.sign(samples.clipped) * (np.abs(samples.clipped) > clipped_share)
    order = np.argsort(side.any(axis=1), kind="stable")
    places, count = coordinates(samples.colors[order]), len(samples)
    covariance = np.diag(noise[order].astype(np.float64))

    def fill(rows: slice) -> None:
        for term in terms:
            add_covariance(term, places, covariance, rows)

    in_spans(fill, count, ROWS_AT_ONCE)
    factor = Cholesky(covariance)
    whitened = factor.forward(samples.change[order].astype(np.float64))
    # Clipped samples come last, so the factor's corner is their covariance given all the others.
    first = count - side.any(axis=1).sum()
    corner, sides = np.tril(factor.lower[first:, first:]), side[order[first:]]
    remaining, targets = corner @ corner.T, corner @ whitened[first:]

    def release(channel: int) -> None:
        weights = bounded_weights(remaining, targets[:, channel], sides[:, channel])
        whitened[first:, channel] = weights @ corner

    in_parallel(release, np.flatnonzero(sides.any(axis=0)).tolist())
    coefficients = factor.backward(whitened)
    return Trend(
        tuple(in_parallel(lambda term: (term, tabulate(term, places, coefficients)), terms))
    )
