"""Effects that depend on the lightness around a pixel: local contrast and tone mapping."""

import numpy as np

from engine.base.jit import fast_kernel, inline
from engine.color.pixels import Floats
from engine.spatial.effect import Kind, Parameter, Values, radius
from engine.spatial.light import (
    ONE,
    TWO,
    ZERO,
    F,
    clipped,
    from_lab,
    luminance,
    to_lab,
    to_lightness,
    weighted_gray,
)
from engine.spatial.maps import centers, enlarged
from engine.spatial.overview import Overview


def _base(overview: Overview, values: Values) -> Floats:
    """The base layer: lightness under a Gaussian, which `edges` makes stop at edges.

    With `light` at 1, it is luminance that is blurred.
    """
    source = overview.lightness
    if light := values.get("light"):
        source = source + F(light) * (weighted_gray(overview.color) - source)
    if not values["edges"]:
        blurred = overview.blurred(source[None], 2 ** values["radius"])
        return np.concatenate([np.zeros_like(blurred), blurred])
    # A guided filter blurs twice.
    return overview.guided(
        source, overview.lightness, 2 ** (values["radius"] - 0.5), 4 ** values["edges"] - 1
    )


def _layers(overview: Overview, values: Values) -> Floats:
    """The mean of base layers of three sizes, which acts much like a local Laplacian filter."""
    own, edges = overview.lightness, 4 ** values["edges"] - 1
    sizes = (2 ** (values["radius"] + octaves) for octaves in (-2, 0, 2))
    fine, *others = (overview.guided(own, own, size, edges) for size in sizes)
    places = [centers(size) for size in fine.shape[1:]]
    middle, coarse = (enlarged(each, *places).reshape(fine.shape) for each in others)
    return ((1 - values["coarse"]) * fine + middle + (1 + values["coarse"]) * coarse) / 3


@fast_kernel
def _contrast(color: Floats, base: Floats, amounts: Floats) -> Floats:
    amount, balance, tilt, midtones = amounts[0], amounts[1], amounts[2], amounts[3]
    limit, saturation = amounts[4], amounts[5]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        own, a, b = to_lab(color[0, at], color[1, at], color[2, at])
        detail = own - (base[0, at] * own + base[1, at])
        tone = TWO * clipped(own) - ONE
        change = amount * (detail + balance * abs(detail)) / (ONE + limit * abs(detail))
        change *= ONE + tone * (tilt - midtones * tone)
        chroma = max(ONE + saturation * change / (abs(own) + F(0.16)), ZERO)
        result[0, at], result[1, at], result[2, at] = from_lab(
            max(own + change, ZERO), a * chroma, b * chroma
        )
    return result


@inline
def _overlaid(lightness: float, layer: float, opacity: float, color: float) -> tuple[float, float]:
    """Lightness under a gray `layer` in overlay mode, and the factor for its chroma."""
    change = opacity * (TWO * layer - ONE) * max(min(lightness, ONE - lightness), ZERO)
    from_black, from_white = max(lightness, F(0.01)), max(ONE - lightness, F(0.01))
    chroma = ONE + opacity * change * (color / from_black - (ONE - color) / from_white)
    return lightness + change, chroma


@fast_kernel
def _overlay(color: Floats, base: Floats, amounts: Floats) -> Floats:
    """Blend the inverted base layer into the shadows and the highlights. Past 1, blend it again."""
    shadows, highlights, reach = amounts[0], amounts[1], amounts[2]
    shadow_color, highlight_color, light = amounts[3], amounts[4], amounts[5]
    count = color.shape[1]
    lab, layer = np.empty_like(color), np.empty(count, np.float32)
    for at in range(count):
        own, lab[1, at], lab[2, at] = to_lab(color[0, at], color[1, at], color[2, at])
        around = base[0, at] * own + base[1, at]
        lab[0, at], layer[at] = own, ONE - clipped(around + light * (to_lightness(around) - around))
    for amount, end, colorful in (
        (highlights, ZERO, highlight_color),
        (shadows, ONE, shadow_color),
    ):
        for done in range(int(np.ceil(abs(amount)))):
            share = F(np.copysign(min(abs(amount) - done, 1), amount))
            for at in range(count):
                opacity = share * clipped(ONE - abs(layer[at] - end) / reach)
                lab[0, at], chroma = _overlaid(lab[0, at], layer[at], opacity, colorful)
                lab[1, at] *= chroma
                lab[2, at] *= chroma
    result = np.empty_like(color)
    for at in range(count):
        result[0, at], result[1, at], result[2, at] = from_lab(lab[0, at], lab[1, at], lab[2, at])
    return result


@fast_kernel
def _tone_map(color: Floats, base: Floats, amounts: Floats) -> Floats:
    """Expose each pixel by its base layer, as Durand and Dorsey (2002) do. Middle gray stays."""
    overall, shadows, highlights, shoulder = amounts[0], amounts[1], amounts[2], amounts[3]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        own = to_lightness(luminance(color[0, at], color[1, at], color[2, at]))
        tone = TWO * clipped(base[0, at] * own + base[1, at]) - ONE
        dark, light = min(tone, ZERO), max(tone, ZERO)
        exposure = -overall * tone - shadows * dark * dark * dark - highlights * light * light
        exposure *= ONE - shoulder * clipped(own)
        root = max(ONE + F(0.25) * exposure, ZERO)
        for channel in range(3):
            result[channel, at] = color[channel, at] * (root * root) * (root * root)
    return result


def _contrast_words(values: Values) -> str:
    return f"{'more' if values['amount'] > 0 else 'less'} local contrast (clarity)"


def recovery_words(shadows: float, highlights: float) -> str:
    """For amounts that are positive where they pull toward the middle tones."""
    least = max(abs(shadows), abs(highlights)) / 5
    done = {
        f"shadows {'lifted' if shadows > 0 else 'deepened'}": shadows,
        f"highlights {'recovered' if highlights > 0 else 'brightened'}": highlights,
    }
    return " with ".join(words for words, amount in done.items() if abs(amount) >= least)


_BASE = {"radius": radius(-4.5), "edges": Parameter(0, 0, 5, 1.5)}

CONTRAST = Kind(
    "contrast",
    _BASE | {"edges": Parameter(0, 0, 5, 0.5, True)},
    {
        "amount": Parameter(0, -1, 4, 1),
        "balance": Parameter(0, -1, 1, 0.3),
        "tilt": Parameter(0, -1, 1, 0.1, True),
        "midtones": Parameter(0, -0.5, 1, 0.2, True),
        "limit": Parameter(0, 0, 30, 1, True),
        "saturation": Parameter(0, -1, 2, 0.2, True),
    },
    _base,
    _contrast,
    _contrast_words,
)
CLARITY = Kind(
    "clarity",
    {
        "radius": Parameter(-4.7, -5.5, -2, 1),
        "edges": Parameter(2.5, 0, 5, 1.5),
        "coarse": Parameter(0, -1, 1, 0.7),
    },
    CONTRAST.amounts | {"midtones": Parameter(0, -0.5, 1, 0.5), "limit": Parameter(0, 0, 30, 5)},
    _layers,
    _contrast,
    _contrast_words,
)
OVERLAY = Kind(
    "overlay",
    {**_BASE, "light": Parameter(1, 0, 1, 0.5)},
    {
        "shadows": Parameter(1, -4, 4, 0.8),
        "highlights": Parameter(1, -4, 4, 0.8),
        "reach": Parameter(0.5, 0.05, 1, 0.1),
        "shadow_color": Parameter(1, 0, 1, 0.3, True),
        "highlight_color": Parameter(0.5, 0, 1, 0.3, True),
        "light": Parameter(1, 0, 1, 0.5),
    },
    _base,
    _overlay,
    lambda values: recovery_words(values["shadows"], values["highlights"]),
)
TONE_MAP = Kind(
    "tone_map",
    {"radius": radius(-4.5), "edges": Parameter(2, 0, 3.5, 2)},
    {
        "overall": Parameter(0, -3, 3, 0.7),
        "shadows": Parameter(0, -3, 6, 1),
        "highlights": Parameter(0, -3, 3, 0.5),
        "shoulder": Parameter(0, 0, 1, 0.5),
    },
    _base,
    _tone_map,
    lambda values: recovery_words(
        values["overall"] + values["shadows"] / 2, values["overall"] + values["highlights"]
    ),
)
