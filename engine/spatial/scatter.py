"""Effects that add or remove a blurred copy of the picture: glow, soft focus, unsharp masks."""

import numpy as np

from engine.base.jit import fast_kernel
from engine.color.pixels import Floats
from engine.spatial.effect import Kind, Parameter, Values, radius
from engine.spatial.light import (
    ONE,
    F,
    clipped,
    encoded,
    encoded_of,
    from_lab,
    linear,
    luminance,
    to_lab,
    weighted_gray,
)
from engine.spatial.overview import Overview


def _highlights(overview: Overview, values: Values) -> Floats:
    above = weighted_gray(overview.color) - values["threshold"]
    share = (above / (2 * values["softness"]) + 0.5).clip(0, 1)
    return overview.blurred(overview.color * share, 2 ** values["radius"])


@fast_kernel
def _glow(color: Floats, glow: Floats, amounts: Floats) -> Floats:
    amount, screen, saturation, veil = amounts[0], amounts[1], amounts[2], amounts[3]
    result = np.empty_like(color)
    for channel in range(3):
        for at in range(color.shape[1]):
            gray = luminance(glow[0, at], glow[1, at], glow[2, at])
            extra = amount * (gray + saturation * (glow[channel, at] - gray))
            own = clipped(color[channel, at])
            # Added to encoded values rather than to light, a glow shows less in the shadows.
            extra *= ONE - veil + veil * np.sqrt(own + F(0.25) * abs(extra))
            result[channel, at] = color[channel, at] + extra * (ONE - screen * own)
    return result


def _bright_mask(overview: Overview, values: Values) -> Floats:
    """A soft mask of what is lighter than the threshold. `rise` weighs it by that lightness."""
    own = overview.lightness[None]
    share = 0.5 + 0.5 * np.tanh((own - values["threshold"]) / (2 * values["softness"]))
    return np.asarray(share * (1 + values["rise"] * (own - 1)), np.float32)


def _bright_areas(overview: Overview, values: Values) -> Floats:
    return overview.blurred(_bright_mask(overview, values), 2 ** values["radius"])


def _boxed_bright_areas(overview: Overview, values: Values) -> Floats:
    """Blurred as darktable's bloom is, by eight boxes."""
    return overview.boxed(_bright_mask(overview, values), 2 ** values["radius"], 8)


@fast_kernel
def _screen_light(color: Floats, glow: Floats, amounts: Floats) -> Floats:
    amount = amounts[0]
    result = np.empty_like(color)
    for channel in range(3):
        for at in range(color.shape[1]):
            own = color[channel, at]
            result[channel, at] = own + amount * glow[0, at] * (ONE - clipped(own))
    return result


@fast_kernel
def _screen_lightness(color: Floats, glow: Floats, amounts: Floats) -> Floats:
    amount = amounts[0]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        own, a, b = to_lab(color[0, at], color[1, at], color[2, at])
        own += amount * glow[0, at] * (ONE - clipped(own))
        result[0, at], result[1, at], result[2, at] = from_lab(own, a, b)
    return result


def _blurred_light(overview: Overview, values: Values) -> Floats:
    return overview.blurred(overview.color, 2 ** values["radius"])


@fast_kernel
def _unsharp_light(color: Floats, blurred: Floats, amounts: Floats) -> Floats:
    amount = amounts[0]
    result = np.empty_like(color)
    for channel in range(3):
        for at in range(color.shape[1]):
            own = color[channel, at]
            result[channel, at] = own + amount * (own - blurred[channel, at])
    return result


def _blurred_color(overview: Overview, values: Values) -> Floats:
    return overview.blurred(encoded_of(overview.color), 2 ** values["radius"])


@fast_kernel
def _unsharp_color(color: Floats, blurred: Floats, amounts: Floats) -> Floats:
    amount, balance = amounts[0], amounts[1]
    result = np.empty_like(color)
    for channel in range(3):
        for at in range(color.shape[1]):
            own = encoded(color[channel, at])
            detail = own - blurred[channel, at]
            result[channel, at] = linear(own + amount * (detail + balance * abs(detail)))
    return result


def _glow_words(values: Values) -> str:
    return "a glow around highlights"


def _unsharp_words(values: Values) -> str:
    return "more local contrast (clarity)" if values["amount"] > 0 else "a soft focus"


GLOW = Kind(
    "glow",
    {
        "radius": radius(-5.5),
        "threshold": Parameter(0.5, 0, 1.2, 0.4),
        "softness": Parameter(0.25, 0.03, 1, 0.2),
    },
    {
        "amount": Parameter(0, 0, 4, 1),
        "screen": Parameter(0, 0, 1, 0.5),
        "saturation": Parameter(1, 0, 1.5, 0.3, True),
        "veil": Parameter(0, 0, 1, 0.3, True),
    },
    _highlights,
    _glow,
    _glow_words,
)
SOFT_GLOW = Kind(
    "soft_glow",
    {
        "radius": radius(-7),
        "threshold": Parameter(0.53, 0, 1, 0.05, True),
        "softness": Parameter(0.06, 0.02, 0.5, 0.05),
        "rise": Parameter(0, 0, 1, 0.2, True),
    },
    {"amount": Parameter(0, 0, 1, 0.5)},
    _bright_areas,
    _screen_light,
    _glow_words,
)
BLOOM = Kind(
    "bloom",
    {
        "radius": radius(-3.5),
        "threshold": Parameter(0.72, 0, 1, 0.2),
        "softness": Parameter(0.015, 0.015, 0.5, 0.03, True),
        "rise": Parameter(1, 0, 1, 0.2, True),
    },
    {"amount": Parameter(0, 0, 2, 1.5)},
    _bright_areas,
    _screen_lightness,
    _glow_words,
)
BOX_BLOOM = Kind(
    "box_bloom",
    BLOOM.shape | {"radius": radius(-3.2), "softness": Parameter(0.01, 0.005, 0.5, 0.02, True)},
    {"amount": Parameter(1.2, 0, 2, 0.4)},
    _boxed_bright_areas,
    _screen_lightness,
    _glow_words,
)
UNSHARP_LIGHT = Kind(
    "unsharp_light",
    {"radius": radius(-5.5)},
    {"amount": Parameter(0, -1, 4, 1)},
    _blurred_light,
    _unsharp_light,
    _unsharp_words,
)
UNSHARP = Kind(
    "unsharp",
    {"radius": radius(-5.5)},
    {"amount": Parameter(0, -1, 4, 1), "balance": Parameter(0, -1, 1, 0.1, True)},
    _blurred_color,
    _unsharp_color,
    _unsharp_words,
)
