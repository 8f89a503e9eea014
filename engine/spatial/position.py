"""Effects that depend on the place in the frame: vignettes and graduated filters."""

import numpy as np

from engine.base.jit import fast_kernel
from engine.color.pixels import Floats, Pixels
from engine.spatial.effect import Effect, Kind, Parameter, Values
from engine.spatial.light import ONE, luminance
from engine.spatial.maps import centers
from engine.spatial.overview import Overview

_CELLS_PER_PIXEL, _FEWEST_CELLS = 3 / 8, 32  # Of a map, to those of the overview.


def _frame(overview: Overview) -> tuple[Floats, Floats, float, float]:
    """Rows and columns from -1 to 1, and the height and width as shares of the diagonal."""
    height, width = (side / float(np.hypot(*overview.shape)) for side in overview.shape)
    places = 2 * centers(max(round(max(overview.shape) * _CELLS_PER_PIXEL), _FEWEST_CELLS)) - 1
    return places[:, None], places, height, width


def _ramp(distance: Pixels, values: Values) -> Floats:
    """From 0 to 1 as Kumaraswamy's distribution does, whose two exponents round either end.

    It is half way at a distance of 0, whatever they are.
    """
    onset, finish = values["onset"], values["finish"]
    half_way = (1 - 0.5 ** (1 / finish)) ** (1 / onset)
    share = (distance / values["width"] + half_way).clip(1e-6, 1)
    return (1 - (1 - share**onset).clip(1e-7) ** finish)[None]


def _vignette(overview: Overview, values: Values) -> Floats:
    """The corners lie at 1. A roundness of 0 follows the frame's sides, and 1 is a circle."""
    rows, columns, height, width = _frame(overview)
    tall, wide = (1 / (1 + values["roundness"] * (0.5**0.5 / side - 1)) for side in (height, width))
    power = 2 + values["squareness"]
    total = abs((rows - values["y"]) * tall) ** power + abs((columns - values["x"]) * wide) ** power
    return _ramp((total / 2) ** (1 / power) - values["middle"], values)


def _fade(overview: Overview, values: Values) -> Floats:
    """GIMP's vignette: a power curve, on an ellipse that it makes smaller in an upright picture."""
    rows, columns, height, width = _frame(overview)
    aspect = 1 + values["proportion"] * (width / height - 1)
    distance = np.hypot((columns - values["x"]) / aspect, (rows - values["y"]) * (height / width))
    inside = 1 - distance * max(aspect, 1) / values["radius"]
    return (1 - inside / values["softness"]).clip(1e-6, 1)[None] ** values["gamma"]


def _graduated(overview: Overview, values: Values) -> Floats:
    """At an angle of 0 it is strongest at the top, and at a quarter turn on the right."""
    rows, columns, height, width = _frame(overview)
    up, right = float(np.cos(values["angle"])), float(np.sin(values["angle"]))
    middle = values["middle"] * (abs(up) * height + abs(right) * width)
    return _ramp(columns * (width * right) - rows * (height * up) - middle, values)


@fast_kernel
def _expose(color: Floats, mask: Floats, amounts: Floats) -> Floats:
    gain, lift, saturation, warmth = amounts[0], amounts[1], amounts[2], amounts[3]
    result = np.empty_like(color)
    for at in range(color.shape[1]):
        share = mask[0, at]
        red = color[0, at] * (ONE + share * gain) * (ONE + share * warmth)
        green = color[1, at] * (ONE + share * gain)
        blue = color[2, at] * (ONE + share * gain) * (ONE - share * warmth)
        gray = luminance(red, green, blue)
        result[0, at] = red + share * (lift + saturation * (red - gray))
        result[1, at] = green + share * (lift + saturation * (green - gray))
        result[2, at] = blue + share * (lift + saturation * (blue - gray))
    return result


def _darkens(values: Values) -> bool:
    return values["gain"] + 4 * values["lift"] < 0  # As seen on a middle tone.


def _vignette_words(values: Values) -> str:
    return "a vignette" if _darkens(values) else "a light vignette"


def _graduated_words(values: Values) -> str:
    sides = (
        "top",
        "top right",
        "right",
        "bottom right",
        "bottom",
        "bottom left",
        "left",
        "top left",
    )
    side = sides[round(values["angle"] / (np.pi / 4)) % 8]
    return f"a graduated filter that {'darkens' if _darkens(values) else 'lightens'} the {side}"


_AMOUNTS = {
    "gain": Parameter(0, -1, 4, 1),
    "lift": Parameter(0, -1, 1, 0.01, True),
    "saturation": Parameter(0, -1, 1, 0.1, True),
    "warmth": Parameter(0, -1, 1, 0.03, True),
}
_ENDS = {"onset": Parameter(2, 1, 6, 1), "finish": Parameter(3, 1, 8, 2)}

VIGNETTE = Kind(
    "vignette",
    {
        "x": Parameter(0, -1, 1, 0.03, True),
        "y": Parameter(0, -1, 1, 0.03, True),
        "roundness": Parameter(0, 0, 1, 0.5),
        "squareness": Parameter(0, 0, 6, 1),
        "middle": Parameter(0.65, 0.2, 1.3, 0.3),
        "width": Parameter(0.8, 0.1, 2, 0.4),
        **_ENDS,
    },
    _AMOUNTS,
    _vignette,
    _expose,
    _vignette_words,
    looks=False,
)
FADE = Kind(
    "fade",
    {
        "x": Parameter(0, -1, 1, 0.03, True),
        "y": Parameter(0, -1, 1, 0.03, True),
        "proportion": Parameter(1, 0, 1, 0.2, True),
        "radius": Parameter(1.5, 0.3, 4, 1.2),
        "softness": Parameter(0.8, 0.05, 1, 0.4),
        "gamma": Parameter(2, 0.5, 6, 0.5, True),
    },
    _AMOUNTS | {"gain": Parameter(-1, -1, 0, 0.05, True)},
    _fade,
    _expose,
    _vignette_words,
    looks=False,
)
GRADUATED = Kind(
    "graduated",
    {
        "angle": Parameter(0, -10, 10, 6),
        "middle": Parameter(0, -1, 1, 0.5),
        "width": Parameter(1, 0.1, 3, 0.7),
        **_ENDS,
    },
    _AMOUNTS,
    _graduated,
    _expose,
    _graduated_words,
    looks=False,
)


def as_fade(vignette: Values, shape: tuple[int, int]) -> Effect | None:
    """The fade that is nearest to a dark vignette in a frame of that shape."""
    distance = np.linspace(0, 1, 32)
    root = np.sqrt((-vignette["gain"] * _ramp(distance - vignette["middle"], vignette)[0]).clip(0))
    if np.count_nonzero(sloping := (root > 0.15) & (root < 0.95)) < 3:
        return None
    slope, offset = np.polyfit(distance[sloping], root[sloping], 1).tolist()
    radius = min((1 - offset) / max(slope, 0.1) * _corner(shape), 4)
    softness = min(1 / max(1 - offset, 1), 1)
    return FADE(x=vignette["x"], y=vignette["y"], radius=radius, softness=max(softness, 0.05))


def as_vignette(fade: Values, shape: tuple[int, int]) -> Effect:
    """The vignette that equals a fade of the usual gamma in a frame of that shape."""
    end = fade["radius"] / _corner(shape)
    start = min(end * (1 - fade["softness"]), 0.9)
    width = max(min(end, 1) - start, 0.1)
    gain = fade["gain"] * (width / max(end - start, width)) ** 2
    middle = max(start + width * 0.5**0.5, 0.2)
    return VIGNETTE(x=fade["x"], y=fade["y"], middle=middle, width=width, finish=1, gain=gain)


def _corner(shape: tuple[int, int]) -> float:
    """The radius of a fade that ends in the corners."""
    return float(2**0.5 * max(shape[0] / shape[1], 1))
