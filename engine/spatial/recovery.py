"""Shadow and highlight recovery through luminosity masks, with a gamma curve under each."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats, Pixels
from engine.spatial.effect import Kind, Parameter, Values
from engine.spatial.light import (
    FROM_PROPHOTO,
    HALF,
    ONE,
    TINY,
    TO_PROPHOTO,
    TWO,
    F,
    clipped,
    fourth_root,
    from_lab,
    from_lightness,
    luminance,
    polynomial,
    to_lab,
    to_lightness,
    transformed,
)
from engine.spatial.overview import Overview
from engine.spatial.tones import recovery_words

_EDGES = 13.3
_TERMS = 8
_ROOTS = np.linspace(0.12, 1, 64)  # Fourth roots of light, at which the curves are fitted.
_LIGHTNESS = np.where(_ROOTS**4 > 0.008856, 1.16 * _ROOTS ** (4 / 3) - 0.16, 9.033 * _ROOTS**4)


@fast_kernel
def _chosen(lightness: Floats, threshold: float, dark: bool) -> Floats:
    """1 up to the threshold. Past it, the mask drops by a third and then fades."""
    result = np.empty_like(lightness)
    for at in range(len(result)):
        own = max(lightness[at], TINY)
        ratio = threshold / own if dark else own / threshold
        fading = min(F(0.9) * ratio, F(0.9)) ** 4
        result[at] = fading + (ONE - fading) * clipped((ratio - ONE) * F(12) + HALF)
    return result


def _masks(overview: Overview, values: Values) -> Floats:
    """The slope and offset of the highlights' mask, then those of the shadows'."""
    short = min(overview.shape) / max(overview.shape)
    radius, edges = min(2 ** values["radius"], 0.49 * short), _EDGES * 2 ** values["edges"]
    lightness = overview.lightness
    chosen = _chosen(lightness, F(values["light_above"]), False)
    highlights = overview.guided(chosen, lightness, radius, edges, box=True)
    if values["highlights"]:  # The shadows are chosen once the highlights are down.
        lightness = _lowered(
            lightness, overview.at_pixels(highlights), _lowering(values["highlights"])
        )
    chosen = _chosen(lightness, F(values["dark_below"]), True)
    shadows = overview.guided(chosen, lightness, radius, edges, box=True)
    return np.concatenate([highlights, shadows])


def _curves(values: Values) -> tuple[tuple[float, ...], ...]:
    return _lowering(values["highlights"]), _lifting(values["shadows"], values["toe"])


@lru_cache(maxsize=16)
def _lowering(highlights: float) -> tuple[float, ...]:
    return _fitted(_LIGHTNESS ** (2**highlights))


@lru_cache(maxsize=16)
def _lifting(shadows: float, toe: float) -> tuple[float, ...]:
    """Lifting would wash out the blacks, so they get some contrast back."""
    corners = np.array([0, 0.125, 0.25, 0.375, 1])
    heights = np.append(0.25 * (corners[:4] / 0.25) ** 2 ** (shadows * toe / 2), 1)
    return _fitted(np.interp(_LIGHTNESS ** (2**-shadows), _spline() @ corners, _spline() @ heights))


def _fitted(curve: Pixels) -> tuple[float, ...]:
    """What a curve of lightness adds to the fourth root of light, as a polynomial in that root."""
    light = np.where(curve > 0.08, ((curve + 0.16) / 1.16) ** 3, curve / 9.033)
    return tuple(((light**0.25 - _ROOTS) @ _fitter()).astype(np.float32))


@cache
def _spline() -> Floats:
    """(points, 5): the quadratic B-spline of five control points."""
    share = np.linspace(0, 1, 16, endpoint=False)[:, None]
    bezier = np.hstack([(1 - share) ** 2, 2 * share * (1 - share), share**2])
    unit = np.eye(5)
    joints = [unit[0], (unit[1] + unit[2]) / 2, (unit[2] + unit[3]) / 2, unit[4]]
    arcs = [bezier @ [joints[at], unit[at + 1], joints[at + 1]] for at in range(3)]
    return np.vstack([*arcs, unit[4]])


@cache
def _fitter() -> Floats:
    """Least squares from values at _ROOTS to a polynomial that is 0 at black and white."""
    terms = np.vander(2 * _ROOTS - 1, _TERMS, increasing=True) * (_ROOTS * (1 - _ROOTS))[:, None]
    return np.linalg.pinv(terms * _ROOTS[:, None]).T * _ROOTS[:, None]


@inline
def _curved(light: float, share: float, curve: tuple[float, ...]) -> float:
    root = fourth_root(min(light, ONE))
    moved = root + root * (ONE - root) * polynomial(curve, TWO * root - ONE)
    return light + share * ((moved * moved) * (moved * moved) - clipped(light))


@inline
def _curved_lightness(own: float, share: float, curve: tuple[float, ...]) -> float:
    return own + clipped(share) * (to_lightness(_curved(from_lightness(own), ONE, curve)) - own)


@fast_kernel
def _lowered(lightness: Floats, mask: Floats, curve: tuple[float, ...]) -> Floats:
    result = np.empty_like(lightness)
    for at in range(len(result)):
        share = clipped(mask[0, at] * lightness[at] + mask[1, at])
        result[at] = to_lightness(_curved(from_lightness(lightness[at]), share, curve))
    return result


@fast_kernel
def _recover(color: Floats, masks: Floats, curves: tuple[tuple[float, ...], ...]) -> Floats:
    """Curve each channel, in a wide gamut so that hues hold."""
    result = np.empty_like(color)
    for side in range(2):
        curve, slope, offset = curves[side], masks[2 * side], masks[2 * side + 1]
        source, result = (color, result) if side == 0 else (result, np.empty_like(color))
        for at in range(color.shape[1]):
            red, green, blue = source[0, at], source[1, at], source[2, at]
            share = clipped(slope[at] * to_lightness(luminance(red, green, blue)) + offset[at])
            red, green, blue = transformed(TO_PROPHOTO, red, green, blue)
            result[0, at], result[1, at], result[2, at] = transformed(
                FROM_PROPHOTO,
                _curved(red, share, curve),
                _curved(green, share, curve),
                _curved(blue, share, curve),
            )
    return result


@fast_kernel
def _recover_lightness(
    color: Floats, masks: Floats, curves: tuple[tuple[float, ...], ...]
) -> Floats:
    """Curve L* alone."""
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        own, a, b = to_lab(color[0, at], color[1, at], color[2, at])
        own = _curved_lightness(own, masks[0, at] * own + masks[1, at], curves[0])
        own = _curved_lightness(own, masks[2, at] * own + masks[3, at], curves[1])
        result[0, at], result[1, at], result[2, at] = from_lab(own, a, b)
    return result


RECOVERY = Kind(
    "recovery",
    {
        "radius": Parameter(-1.5, -8, 0, 1),
        "edges": Parameter(0, -5, 5, 0.5, True),
        "light_above": Parameter(0.68, 0.1, 1, 0.15),
        "dark_below": Parameter(0.33, 0.05, 1, 0.15),
        "highlights": Parameter(0.45, 0, 1.6, 0.3),
    },
    {
        "highlights": Parameter(0.45, 0, 1.6, 0.3),
        "shadows": Parameter(0.35, 0, 1.4, 0.3),
        "toe": Parameter(1, 0, 2, 0.3, True),
    },
    _masks,
    _recover,
    lambda values: recovery_words(values["shadows"], values["highlights"]),
    settings=_curves,
)
RECOVERY_LAB = replace(RECOVERY, name="recovery_lab", change=_recover_lightness)
