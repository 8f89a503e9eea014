"""Choose the trend: the simplest first, and more freedom only if it predicts left-out regions."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.cluster.nearest import nearest
from engine.color.pixels import Floats
from engine.learning.fit.basic import ROUNDING, fit_basic
from engine.learning.fit.lookup import fit_lookups
from engine.learning.fit.shades import Tones, shade_change
from engine.learning.fit.stairs import CLEAR_WIN, fit_stairs
from engine.learning.fit.terms import LOOK_TERMS, SELECTIVE_TERMS
from engine.learning.fit.trend import USUAL_SIZE, WHITE, refine_trend, sketch_trend
from engine.learning.fit.validation import held_out_errors
from engine.learning.sample.samples import CELL, ChangeOf, Samples
from engine.learning.sample.training_set import TrainingSet

# Levels within which a model explains a point, in a clean pair and in a noisy one.
CLEAN_TOLERANCE, NOISY_TOLERANCE = 0.75, 2.0
SELECTIVE_SHARE = 0.1  # Of the points, which a selective edit leaves alone at least.
FEWEST_LEFT, GRAY_RANGE = 0.02, 32  # A share of the points, and levels between their quartiles.
GRAY_SATURATION = 0.15
ONE_HUE = 0.97  # The mean resultant length of hues that spread about 15 degrees.
LOOKUP_GAIN = 0.25  # A table must leave at most this share of the basic edit's error.
LOOKUP_POINTS = 6000
# A palette swap has few colors, and they don't predict each other or are partly unchanged.
FEWEST_FOR_A_RULE, MOST_SWAPPED = 6, 256
MOST_LOO_ERROR, MOST_UNCHANGED = 0.3, 0.25
NOISE_FACTORS = (1, 4, 16, 64, 256)
# Compression shifts colors by a fraction of a level in ways that can be predicted, and by a few
# levels at most. To be worth tinting grays, a fit must lower the error by more, or find more.
LEAST_GAIN, COMPRESSION_BIAS, COMPRESSION_PEAK = 1.15, 0.2, 7
# Unless it lowers the error by this factor, it holds only NEAR the taught colors, in levels.
FAR_GAIN, NEAR = 2, 10


@dataclass(frozen=True, eq=False)
class Choice:
    """The parts of the trend, which add up.

    Attributes:
        noise: the factor on the noise of the samples that predicted best; infinite if the trend
            leaves nothing that can be predicted.
        selective: the edit leaves some colors alone, so it must not reach unknown ones.
        stepped: the change jumps between neighboring colors.
    """

    parts: tuple[ChangeOf, ...] = ()
    noise: float = 1.0
    selective: bool = False
    stepped: bool = False


def choose_trend(training: TrainingSet) -> Choice:
    """Try no change, a basic edit, a table with steps, and last a Gaussian process on the rest."""
    points, tolerance = training.points, NOISY_TOLERANCE if training.noisy else CLEAN_TOLERANCE
    basic = fit_basic(training)
    neutral = basic.neutral
    errors = _errors(points, basic.change(points.colors))
    untouched, explained = (
        np.average(each < tolerance, weights=points.weight)
        for each in (_errors(points, 0 * points.colors), errors)
    )
    if lookup := _stairs(training) or _lookup(training, errors):
        return Choice((lookup,), np.inf, stepped=True)

    selective = bool(untouched >= max(SELECTIVE_SHARE, explained)) or not basic.names
    # A mixer explains one recolored thing among grays, and would recolor everything else too.
    alone = not neutral and _is_one_hue_among_grays(points, tolerance)
    selective |= alone
    parts = () if selective else (basic.change,)
    bins, points = (_less(samples, parts) for samples in (training.bins, points))
    if _errors(bins, 0 * bins.change).max() < CLEAN_TOLERANCE and len(bins) > MOST_SWAPPED:
        return Choice(parts, np.inf)

    selective_edit = alone or (selective and bool(untouched >= SELECTIVE_SHARE))
    terms = SELECTIVE_TERMS if selective_edit else LOOK_TERMS
    sketch = sketch_trend(bins, _size(bins) if parts or training.noisy else USUAL_SIZE, terms)
    loo_error = sketch.loo_error * _size(bins) / _size(training.bins)
    if not training.noisy and _is_swap(training.bins, loo_error):
        return Choice((partial(_swapped, training.bins),))
    white = WHITE + basic.change(WHITE) if parts else None
    if not training.noisy:
        rest: ChangeOf = refine_trend(sketch, bins, None, white).change
        if parts and neutral and _size(bins) < ROUNDING:
            rest = partial(_near, sketch.centers, rest)
        return Choice((*parts, rest), selective=selective_edit)

    without, *fitted = held_out_errors(sketch, points, training.folds, NOISE_FACTORS)
    factor, best = NOISE_FACTORS[int(np.argmin(fitted))], min(fitted)
    faint = np.abs(sketch.trend.change(sketch.centers)).max() < COMPRESSION_PEAK
    only_noise = (neutral or selective) and faint and without < LEAST_GAIN * best + COMPRESSION_BIAS
    if without <= best if training.disputed else only_noise:
        return Choice(parts, np.inf)
    rest = refine_trend(sketch, bins, factor, white).change
    if neutral and without < FAR_GAIN * best:
        rest = partial(_near, sketch.centers, rest)
    # Networks would learn which of the disputing pairs happens to show each color.
    return Choice((*parts, rest), np.inf if training.disputed else factor, selective_edit)


def _is_one_hue_among_grays(points: Samples, tolerance: float) -> bool:
    """Whether all that changed has one hue, and a range of lighter and darker colors did not."""
    size = _errors(points, 0 * points.colors)
    left = points.colors[size < tolerance].mean(axis=1)
    if (
        len(left) < FEWEST_LEFT * len(points)
        or np.ptp(np.quantile(left, (0.25, 0.75))) < GRAY_RANGE
    ):
        return False
    tones = Tones.of(points.colors.T)
    tint = tones.tint
    # Most looks keep black and white, and tint the grays between them.
    is_gray = np.hypot(*tint) < GRAY_SATURATION * tones.brightness
    if np.count_nonzero(is_gray & (size > 2 * tolerance)) > len(left):
        return False
    weight = points.weight * size * (size >= tolerance)
    return bool(np.hypot(*(tint @ weight)) > ONE_HUE * (np.hypot(*tint) @ weight))


def _near(taught: Floats, change: ChangeOf, colors: Floats) -> Floats:
    """`change`, fading out away from the taught colors."""
    distance = np.linalg.norm(colors - taught[nearest(colors, taught)], axis=1, keepdims=True)
    return np.asarray(change(colors) * (2 - distance / NEAR).clip(0, 1), np.float32)


def _is_swap(samples: Samples, loo_error: float) -> bool:
    """Regression would invent a rule for a swap, and turn the sky orange for a shirt made blue."""
    unchanged = np.mean(np.abs(samples.change).max(axis=1) < 0.5)
    return len(samples) <= MOST_SWAPPED and bool(
        len(samples) < FEWEST_FOR_A_RULE or loo_error > MOST_LOO_ERROR or unchanged > MOST_UNCHANGED
    )


def _swapped(samples: Samples, colors: Floats) -> Floats:
    before, after = samples.rounded()
    change = shade_change(colors, np.zeros_like(colors), before, after, samples.change)
    # No shade moves further than a taught color did. Only the nodes around one may, since the
    # lattice interpolates it from them.
    gap = np.abs(colors - samples.colors[nearest(colors, samples.colors)]).max(axis=1)
    most = np.abs(samples.change).max() + np.float32(CELL) * (gap[:, None] < CELL) + 1e-6
    return change * (most / np.maximum(np.abs(change).max(axis=1, keepdims=True), most))


def _stairs(training: TrainingSet) -> ChangeOf | None:
    """The steps of a noisy pair, if they explain its blocks clearly better than a trend does."""
    if not (training.blocks and (stairs := fit_stairs(training.blocks))):
        return None
    blocks, trend = training.blocks.thinned(LOOKUP_POINTS // 4), sketch_trend(training.bins).trend
    ours, theirs = blocks.error(stairs.change), blocks.error(trend.change)
    return stairs.change if CLEAR_WIN * ours < theirs else None


def _lookup(training: TrainingSet, basic_errors: Floats) -> ChangeOf | None:
    """The table that predicts one half of the regions from the other, if any does it well."""
    points = training.points
    some = np.arange(0, len(points), len(points) // LOOKUP_POINTS + 1)
    fitted, held = (some[training.folds[some] % 2 == half] for half in range(2))
    if min(len(fitted), len(held)) < 256:
        return None
    tested = points.take(held)
    errors = [
        np.average(_errors(tested, lookup.change(tested.colors)), weights=tested.weight)
        for lookup in fit_lookups(points.take(fitted))
    ]
    if min(errors) + CLEAN_TOLERANCE / 3 > LOOKUP_GAIN * np.average(
        basic_errors, weights=points.weight
    ):
        return None
    return list(fit_lookups(points))[int(np.argmin(errors))].change


def _errors(samples: Samples, change: Floats) -> Floats:
    return np.asarray(np.abs(samples.residual(change)).max(axis=1))


def _less(samples: Samples, parts: tuple[ChangeOf, ...]) -> Samples:
    """The samples without what the parts explain. A clipped channel stays a bound."""
    return replace(samples, change=samples.change - sum(part(samples.colors) for part in parts))


def _size(samples: Samples) -> float:
    """The root mean square of the change."""
    squares = (samples.residual(0 * samples.change) ** 2).mean(axis=1)
    return float(np.sqrt(np.average(squares, weights=samples.weight))) + 1e-3
