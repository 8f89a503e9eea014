"""Robust fits of a pair's colors, which show the pixels that no color edit explains."""

from itertools import combinations_with_replacement

import numpy as np

from engine.color.pixels import Bytes, Floats
from engine.learning.repeats import ROUNDING, Repeats
from engine.learning.robust import robust_least_squares
from engine.learning.subsample import Flags, Integers, Subsample, cells, distance

CONTRAST_BANDS = (6, 12, 24, 48, 96)
NOISE_QUANTILE = 0.35  # Low enough to measure noise even if half of the repeats are in conflict.
NOISE_REACH = 7  # Compression has a long tail: it strays this many times its usual gap.
MISFIT_REACH = 5  # Median residuals, by which the polynomial may miss a true color edit.
UNTOUCHED_SHARE = 0.25
LOOK_GAIN = 0.8  # The share of the error of "no change" that a look leaves at most.
MOST_COVERED = 0.4  # Of the picture. More is a frame with all inside it, or a threshold.
FITTED_PIXELS = 6000
FEWEST_VOTES = 12


def tolerance(view: Subsample, repeats: Repeats) -> Floats:
    """How many levels each pixel may stray by noise alone.

    Compression, resampling and sharpening all act at edges, so it is measured by contrast.
    """
    band = np.digitize(np.arange(256), CONTRAST_BANDS).astype(np.uint8)[view.contrast]
    repeat_band = np.maximum(band.ravel()[repeats.first], band.ravel()[repeats.second])
    usual = np.full(len(CONTRAST_BANDS) + 1, np.nan, np.float32)
    for index in range(len(usual)):
        if len(gaps := repeats.gap[repeat_band == index]) >= FEWEST_VOTES:
            usual[index] = np.quantile(gaps, NOISE_QUANTILE)
    # Noise grows with contrast. A band that is noisier than a busier one is full of paint.
    usual = np.nan_to_num(np.fmin.accumulate(usual[::-1])[::-1])
    if usual.any():  # Noise below one level rounds to a usual gap of none.
        usual = np.maximum(usual, 0.5)
    return (ROUNDING + 1 + NOISE_REACH * np.maximum.accumulate(usual))[band]


def overall_look(view: Subsample, noise: Floats) -> tuple[Bytes, float]:
    """`before` under the edit of the picture as a whole, and the levels by which that may miss.

    It is no change at all, or else a polynomial. Either is too stiff to follow one recolored or
    painted thing, which therefore stands out even if its colors occur nowhere else.
    """
    from engine.learning.weigh.regions import wiped_out

    places = np.flatnonzero(view.usable)
    places = places[:: max(1, len(places) // FITTED_PIXELS)]
    before, after = (side.reshape(3, -1)[:, places] for side in (view.before, view.after))
    # A blank background is one color, which says little about the look.
    cell = cells(before, 8)
    weight = np.bincount(cell)[cell] ** -0.5
    moved = distance(before, after)
    untouched = weight * (moved <= noise.ravel()[places] / 2)
    mostly_left = untouched.sum() > UNTOUCHED_SHARE * weight.sum()
    if mostly_left and np.average(moved, weights=untouched) < ROUNDING:
        return view.before, 0.0
    terms = _polynomial(before)
    # The polynomial could reach colors that lie only under paint, which then would not stand out.
    covered = wiped_out(view).take(places)
    weight *= ~covered | (covered.mean() > MOST_COVERED)
    solution, median = robust_least_squares(terms, after, 1, weight)
    # A gentle look hides in the noise of single pixels, but still explains them better.
    missed = np.abs(np.einsum("ic,in->cn", solution, terms) - after).max(axis=0)
    if mostly_left and (untouched * missed).sum() > LOOK_GAIN * (untouched * moved).sum():
        return view.before, 0.0
    look = np.einsum("ic,ihw->chw", solution, _polynomial(view.before))
    misfit = 0.0 if mostly_left else MISFIT_REACH * (median + 0.5)
    return np.rint(look).clip(0, 255).astype(np.uint8), misfit


def _polynomial(colors: Bytes) -> Floats:
    """A quadratic in the color, and a cubic in each channel for the S of a contrast curve."""
    channels = colors / np.float32(128) - 1
    factors = [np.ones_like(channels[0]), *channels]
    products = [first * second for first, second in combinations_with_replacement(factors, 2)]
    return np.array(products + [channel * channel * channel for channel in channels])


def outvoted(view: Subsample, voters: Flags, noise: Floats) -> Flags:
    """The voters whose change is far from the median change of their color."""
    colors, room = view.before[:, voters], noise[voters]
    change = view.after[:, voters].astype(np.int32) - colors
    odd = np.zeros(len(room), np.bool_)
    for width in (16, 4):  # The finer cells decide wherever they hold enough votes.
        cell = cells(colors, width)
        votes = np.bincount(cell)
        residual = np.max([np.abs(part - _medians(part, cell, votes)) for part in change], axis=0)
        beyond = residual > room + width + 4 * _medians(residual, cell, votes)
        odd = np.where(votes[cell] >= FEWEST_VOTES, beyond, odd)
    found = np.zeros_like(voters)
    found[voters] = odd
    return found


def _medians(values: Integers, cell: Integers, votes: Integers) -> Integers:
    """For each value, between -511 and 511, the median of its cell."""
    in_order = np.sort(cell << 10 | (values + 512))
    middle = (np.cumsum(votes) - (votes + 1) // 2)[cell]
    return (in_order[middle] & 1023) - 512
