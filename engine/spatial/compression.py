"""Range compression in the gradient domain (Fattal, Lischinski and Werman, 2002).

The gradients of log luminance are scaled by a smooth factor, and integrated again. Because the
factor is smooth, the result is that factor times a pixel's own log luminance, plus a smooth offset.
"""

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats
from engine.spatial.effect import Kind, Parameter, Values
from engine.spatial.light import ONE, ZERO, F, fourth_root, luminance
from engine.spatial.maps import in_cosines, stretched
from engine.spatial.overview import Overview

_CELLS = 96  # Along the longer side.
_OCTAVES = 4
_DARKEST = F(1e-4)
_NOISE = 0.04  # The change of log luminance within the finest radius that counts as next to none.
_MOST = F(3)  # The logarithm of the largest gain.


@inline
def _log_luminance(red: float, green: float, blue: float) -> float:
    """Two terms of the series for the logarithm, of a sixteenth root."""
    root = fourth_root(fourth_root(max(luminance(red, green, blue), ZERO) + _DARKEST))
    ratio = (root - ONE) / (root + ONE)
    return ratio * (F(32) + F(32 / 3) * ratio * ratio)


@fast_kernel
def _logs(color: Floats) -> Floats:
    result = np.empty((1, color.shape[1]), np.float32)
    for at in range(color.shape[1]):
        result[0, at] = _log_luminance(color[0, at], color[1, at], color[2, at])
    return result


@fast_kernel
def _steepness(plane: Floats, reach: float) -> Floats:
    """The length of the difference across `reach` cells on either side."""
    height, width = plane.shape
    whole, part = int(reach), F(reach - int(reach))
    result = np.empty_like(plane)
    for y in range(height):
        for x in range(width):
            down = across = ZERO
            for away, share in ((whole, ONE - part), (whole + 1, part)):
                down += share * (plane[min(y + away, height - 1), x] - plane[max(y - away, 0), x])
                across += share * (plane[y, min(x + away, width - 1)] - plane[y, max(x - away, 0)])
            result[y, x] = np.sqrt(down * down + across * across)
    return result


def _gains(overview: Overview, values: Values) -> Floats:
    """The slope and offset that give the logarithm of a pixel's gain."""
    shrink = min(_CELLS / max(overview.shape), 1)
    shape = tuple(max(round(size * shrink), 1) for size in overview.shape)
    shown = np.ones(shape, np.float32)
    if overview.alpha is not None:
        shown = stretched(overview.alpha.reshape(1, *overview.shape), shape)[0] + F(1e-9)
    own, finest = _logs(overview.color), 2 ** values["radius"]
    base = blur = stretched(overview.blurred(own, finest), shape)
    excess = np.zeros(shape, np.float32)  # The logarithm of how much steeper than usual it is.
    for octave in range(_OCTAVES):
        radius = finest * 2**octave
        if octave:
            blur = overview.reblurred(blur, radius * 0.75**0.5)
        steepness = _steepness(blur[0], 2 * radius * max(blur.shape[1:])) / F(4 * 2**octave)
        usual = float((stretched(steepness[None], shape) * shown).sum() / shown.sum())
        ratio = (steepness / F(values["detail"]) + F(_NOISE)) / F(max(usual, _NOISE / 4))
        excess += stretched(overview.reblurred(np.log(ratio)[None], radius), shape)[0]
    slope = np.expm1((-values["amount"] * excess).clip(-2, 1)) * shown
    offset = _integrated(slope, base[0]) - slope * base[0]
    # The median stays as light as it was.
    line = np.stack([slope, offset])
    old, slopes, offsets = np.vstack([own, overview.at_pixels(line)])[:, overview.shown][:, ::3]
    line[1] += _middle(old) - _middle(old + slopes * old + offsets)
    return line


def _middle(values: Floats) -> float:
    """The mean of the middle tenth: a median that moves smoothly."""
    return float(np.sort(values)[len(values) * 9 // 20 : len(values) * 11 // 20 + 1].mean())


def _integrated(factor: Floats, plane: Floats) -> Floats:
    """What has the plane's gradients times the factor most nearly, by Poisson's equation."""
    down = np.diff(plane, axis=0) * (factor[1:] + factor[:-1]) / 2
    across = np.diff(plane, axis=1) * (factor[:, 1:] + factor[:, :-1]) / 2
    edge = F(0)
    divergence = np.diff(down, axis=0, prepend=edge, append=edge)
    divergence += np.diff(across, axis=1, prepend=edge, append=edge)
    rows, columns = (2 * np.cos(np.pi * np.arange(size) / size) - 2 for size in plane.shape)
    response = (rows[:, None] + columns).astype(np.float32)
    response[0, 0] = np.inf
    waves = in_cosines(np.asarray(divergence[None], np.float32)) / response
    return in_cosines(np.asarray(waves, np.float32), inverse=True)[0]


@fast_kernel
def _compress(color: Floats, line: Floats, amounts: Floats) -> Floats:
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        own = _log_luminance(color[0, at], color[1, at], color[2, at])
        eighth = min(max(line[0, at] * own + line[1, at], -_MOST), _MOST) * F(1 / 8)
        root = (ONE + eighth) / (ONE - eighth)  # Padé's approximant, for the gain's fourth root.
        for channel in range(3):
            result[channel, at] = color[channel, at] * (root * root) * (root * root)
    return result


COMPRESSION = Kind(
    "compression",
    {
        "radius": Parameter(-7.6, -9, -5, 0.7),
        "detail": Parameter(1.3, 0.1, 4, 0.4),
        "amount": Parameter(0, 0, 0.3, 0.2),
    },
    {},
    _gains,
    _compress,
    lambda values: "the range of light compressed",
)
