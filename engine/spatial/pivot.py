"""RawTherapee's Contrast sliders: S-curves that pivot on the picture's mean tone.

On the taught picture that is a fixed curve, and the color table holds it. So these effects only
move the pivot: they apply the picture's own curve and undo the table's.
"""

from dataclasses import replace

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats
from engine.spatial.effect import Kind, Parameter, Values
from engine.spatial.light import (
    FROM_PROPHOTO,
    HALF,
    ONE,
    TINY,
    TO_PROPHOTO,
    TWO,
    ZERO,
    F,
    clipped,
    encoded,
    encoded_of,
    from_lab,
    lightness_of,
    linear,
    to_lab,
    transformed,
    weighted_gray,
)
from engine.spatial.overview import Overview

_TOE = F(0.6)  # How far the control points lie from the pivot to black and to white.
_SWING = F(0.4)  # How far the whole slider moves them.


@inline
def _curved(tone: float, pivot: float, amount: float) -> float:
    """Two quadratic Bézier curves that meet halfway between their control points.

    The opposite amount gives the inverse.
    """
    across, up = _TOE - _SWING * amount, _TOE + _SWING * amount
    upper = tone > pivot + across * (HALF - pivot)
    tone, pivot = (ONE - tone, ONE - pivot) if upper else (tone, pivot)
    control_x, control_y = pivot * (ONE - across), pivot * (ONE - up)
    end_x, end_y = pivot + across * (HALF - pivot), pivot + up * (HALF - pivot)
    root = np.sqrt(max(control_x * control_x + (end_x - TWO * control_x) * tone, ZERO))
    along = tone / max(control_x + root, TINY)
    result = along * (TWO * control_y + along * (end_y - TWO * control_y))
    return ONE - result if upper else result


@fast_kernel
def curves(tones: Floats, pivots: Floats, amounts: Floats) -> Floats:
    """What becomes of (rows, n) tones within 0..1, with a pivot and an amount for each row."""
    result = np.empty_like(tones)
    for row in range(len(tones)):
        for at in range(tones.shape[1]):
            result[row, at] = _curved(tones[row, at], pivots[row], amounts[row])
    return result


@inline
def _moved(tone: float, own: float, taught: float, amount: float) -> float:
    return _curved(_curved(tone, own, amount), taught, -amount)


@inline
def _channel(light: float, own: float, taught: float, amount: float, gain: float) -> float:
    tone = encoded(gain * light)
    return light + (linear(_moved(tone, own, taught, amount)) - linear(tone)) / gain


@fast_kernel
def _in_channels(color: Floats, mean: Floats, settings: Floats) -> Floats:
    amount, taught, gain = settings[0], settings[1], settings[2]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        red, green, blue = transformed(TO_PROPHOTO, color[0, at], color[1, at], color[2, at])
        result[0, at], result[1, at], result[2, at] = transformed(
            FROM_PROPHOTO,
            _channel(red, mean[0, at], taught, amount, gain),
            _channel(green, mean[0, at], taught, amount, gain),
            _channel(blue, mean[0, at], taught, amount, gain),
        )
    return result


@fast_kernel
def _in_lightness(color: Floats, mean: Floats, settings: Floats) -> Floats:
    amount, taught, gain = settings[0], settings[1], settings[2]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        tone, a, b = to_lab(gain * color[0, at], gain * color[1, at], gain * color[2, at])
        tone += _moved(clipped(tone), mean[0, at], taught, amount) - clipped(tone)
        red, green, blue = from_lab(tone, a, b)
        result[0, at], result[1, at], result[2, at] = red / gain, green / gain, blue / gain
    return result


def _mean_lightness(overview: Overview, values: Values) -> Floats:
    tones = lightness_of(overview.color * F(2 ** values["exposure"]))[overview.shown]
    return tones.clip(0, 1).mean(keepdims=True)[None, None]


def _mean_gray(overview: Overview, values: Values) -> Floats:
    light = weighted_gray(overview.color)[overview.shown] * F(2 ** values["exposure"])
    return encoded_of(light[None]).mean(keepdims=True)[None]


PIVOT = Kind(
    "pivot",
    {"exposure": Parameter(0, -2, 2, 0.35)},
    {"amount": Parameter(0, -0.9, 0.9, 0.3), "pivot": Parameter(0.5, 0, 1, 0.2)},
    _mean_gray,
    _in_channels,
    lambda values: "contrast that adapts to each picture's brightness",
    settings=lambda values: F([values["amount"], values["pivot"], 2 ** values["exposure"]]),
)
PIVOT_LAB = replace(PIVOT, name="pivot_lab", context=_mean_lightness, change=_in_lightness)
