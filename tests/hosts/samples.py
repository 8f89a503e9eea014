"""Pictures and recipes for the tests of the worker and the GIMP plugin."""

import numpy as np
import skimage.data

from engine.color.profiles import rgb_profile
from engine.recipe.filter import Filter
from engine.spatial.detail import Response
from engine.steps.detail import DetailStep

ADOBE_RGB = rgb_profile(
    np.array([[0.64, 0.33], [0.21, 0.71], [0.15, 0.06]]), np.array([0.3127, 0.329]), 563 / 256
)


def photo(step=3):
    """A public-domain portrait, 171 pixels a side by default."""
    return np.ascontiguousarray(skimage.data.astronaut()[::step, ::step])


def with_alpha(pixels):
    """Transparent at the left edge, opaque in the right half."""
    ramp = np.linspace(0, 510, pixels.shape[1]).clip(0, 255).astype(np.uint8)
    return np.dstack([pixels, np.broadcast_to(ramp, pixels.shape[:2])])


def warmed(pixels):
    """The edit that the tests teach."""
    return np.rint(255 * (pixels / 255) ** np.array([0.7, 1.0, 1.4])).astype(np.uint8)


def write_negative(path):
    """A table that turns each value v into 255 - v: a recipe whose result is known exactly."""
    corners = [f"{r} {g} {b}" for b in (1, 0) for g in (1, 0) for r in (1, 0)]
    path.write_text("\n".join(["LUT_3D_SIZE 2", *corners]))
    return str(path)


def write_double_exposure(path):
    """Two windows in a row, which together mix in the pixels 40 rows and columns away."""
    weights = np.zeros((41, 41), np.float32)
    weights[::40, ::40], weights[20, 20] = 0.25, -1
    look = Filter([DetailStep(weights, Response()._asdict()) for _ in range(2)])
    look.save(path)
    return look


def distance(a, b):
    return np.abs(np.asarray(a, float) - b)


def colors_in(pixels):
    return {tuple(color) for color in pixels.reshape(-1, pixels.shape[-1]).tolist()}
