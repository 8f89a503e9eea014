"""Colors between an ICC profile and sRGB: relative colorimetric, and never clipped."""

from functools import lru_cache

import numpy as np

from engine.base.errors import HuememoError
from engine.color.encoding import linear_to_srgb, srgb_to_linear
from engine.color.inversion import Transform, inverse_of
from engine.color.littlecms import converted
from engine.color.pixels import Floats, Pixels, to_depth
from engine.color.profiles import linear_srgb_profile
from engine.color.spaces import SRGB, matrix_space


def is_srgb(profile: bytes | None) -> bool:
    """Whether `profile` is missing, or one of the many that describe sRGB."""
    return matrix_space(profile) is SRGB


def to_srgb(colors: Pixels, profile: bytes | None) -> Floats:
    """sRGB-encoded floats from (..., 3) colors of any depth. Wider colors leave 0..1."""
    stored = to_depth(colors, np.float32)
    if not profile or (space := matrix_space(profile)) is SRGB:
        return stored
    with np.errstate(invalid="ignore", over="ignore"):
        if space:
            return linear_to_srgb(space.to_linear_srgb(stored).astype(np.float32))
        return linear_to_srgb(_by_littlecms(stored, profile, linear_srgb_profile()))


def from_srgb(colors: Floats, profile: bytes | None) -> Floats:
    """The inverse of `to_srgb`: (..., 3) floats in the profile's own encoding, white at 1."""
    if not profile or (space := matrix_space(profile)) is SRGB:
        return colors
    with np.errstate(invalid="ignore", over="ignore"):
        linear = srgb_to_linear(colors)
        if space:
            return space.from_linear_srgb(linear).astype(np.float32)
        if inverse := _missing_inverse(bytes(profile)):
            return inverse(linear.astype(np.float32).reshape(-1, 3)).reshape(colors.shape)
        return _by_littlecms(linear, linear_srgb_profile(), profile)


def in_profile(pixels: Pixels, source: bytes | None, target: bytes | None) -> Pixels:
    """RGB(A) pixels under another profile: as floats, unless the two are alike."""
    if source == target or (is_srgb(source) and is_srgb(target)):
        return pixels
    colors = from_srgb(to_srgb(pixels[..., :3], source), target)
    return np.concatenate([colors, to_depth(pixels[..., 3:], np.float32)], axis=-1)


@lru_cache(maxsize=4)
def _missing_inverse(profile: bytes) -> Transform | None:
    """From linear sRGB to the profile's values, if the profile itself has no table for that."""
    try:
        _by_littlecms(np.zeros((1, 3), np.float32), linear_srgb_profile(), profile)
    except HuememoError:
        return inverse_of(lambda stored: _by_littlecms(stored, profile, linear_srgb_profile()))
    return None


def _by_littlecms(colors: Floats, source: bytes, target: bytes) -> Floats:
    if not colors.size:
        return colors
    row = np.nan_to_num(colors.astype(np.float32)).reshape(1, -1, 3)
    return converted(row, (source, "rgb"), (target, "rgb")).reshape(colors.shape)
