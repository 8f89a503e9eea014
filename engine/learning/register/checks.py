"""What a glance at each picture of a pair tells, before they are compared."""

from dataclasses import replace

import numpy as np

from engine.base.errors import HuememoError
from engine.color.pixels import Bytes, Pixels, require_pixels, to_depth
from engine.learning.pair import Pair
from engine.learning.subsample import cells, planes, take, visible

STRIP_PIXELS = 1 << 20
GLANCE = 96  # Rows, and as many columns.
BRIGHTEST_MEDIAN = 8  # Three stops above white. HDR highlights go further, but not half a picture.
MOST_FILLED_COLORS = 64  # A few flats may all be meant to become one color.
SMALLEST_HALD = 16  # Nodes a side.
# Levels: the median second difference between nodes. Rounding makes up to 2, and a look makes more
# where the nodes are few. Subsampled chroma shows at both ends of a run of reds, which adjoin.
ROUGHEST_HALD, LOOK_BEND, ROUGHEST_ENDS = 2.5, 112, 12
FLAT_ART_COLORS = 256
BLENDED_COLORS = 4  # Times as many colors: more than any redrawing adds.


def checked(pair: Pair) -> Pair:
    """The pair with its mask at the size of `before`, unless it can teach nothing sensible."""
    before, after = require_pixels("before", pair.before), require_pixels("after", pair.after)
    for role, side in (("before", before), ("after", after)):
        if side.size == 0:
            raise HuememoError(f"the {role} picture has no pixels. Give a picture with content.")
        step = max(1, STRIP_PIXELS // side.shape[1])
        if not any(visible(side[top : top + step]).any() for top in range(0, len(side), step)):
            raise HuememoError(
                f"the {role} picture is fully transparent, or all NaN, so it shows no colors. "
                "Give a picture with visible pixels."
            )
        _require_unit_range(role, side)
    if _is_blank(after) and _color_count(before) > MOST_FILLED_COLORS:
        raise HuememoError(
            "the after picture is blank: it has one color all over. "
            "Give the edited picture, and check that its layers were visible when it was saved."
        )
    _require_lossless_hald(before, after)
    mask = None if pair.mask is None else _checked_mask(pair.mask, before)
    return replace(pair, before=before, after=after, mask=mask)


def _checked_mask(mask: Pixels, before: Pixels) -> Bytes:
    """255 inside, 0 outside and 128 on a feathered edge, at the size of `before`."""
    (height, width), (wanted_height, wanted_width) = mask.shape[:2], before.shape[:2]
    if mask.ndim != 2 or abs(height * wanted_width / wanted_height - width) > 1 + width / 100:
        raise HuememoError(
            f"the mask is {width} x {height}, but the before picture is {wanted_width} x "
            f"{wanted_height}. Give a gray mask of that shape."
        )
    if not (full := float(np.fmax.reduce(mask, None))) > 0:
        raise HuememoError(
            "the mask is all black, so it marks no edit. "
            "Paint it white where the picture was edited."
        )
    levels = (mask > 0.05 * full) * np.uint8(128) + (mask >= 0.9 * full) * np.uint8(127)
    rows = np.arange(wanted_height) * height // wanted_height
    return take(levels, rows, np.arange(wanted_width) * width // wanted_width)


def is_drawn(pixels: Pixels) -> bool:
    """Whether most pixels repeat their neighbor, as those of pixel art do."""
    rows = pixels[:: max(1, len(pixels) // 32)]
    repeats = (rows[:, 1:] == rows[:, :-1]).all(axis=2)
    return bool(2 * np.count_nonzero(repeats) > repeats.size)


def lost_flat_colors(pair: Pair, *, resampled: bool) -> bool:
    """Whether `before` is flat art, and resampling or compression has blended its colors."""
    if not is_drawn(pair.before) or (count := _color_count(pair.before)) > FLAT_ART_COLORS:
        return False
    return resampled or _color_count(pair.after) > BLENDED_COLORS * count


def _require_unit_range(role: str, pixels: Pixels) -> None:
    if pixels.dtype != np.float32:
        return
    values = _glance(pixels)[..., :3]
    values = values[values > 0]
    if not len(values):
        return
    # A dark picture that was cast from integers has a low median, but only whole numbers.
    cast = values.max() > 2 * BRIGHTEST_MEDIAN and (values == np.rint(values)).all()
    if cast or np.median(values) > BRIGHTEST_MEDIAN:
        white = "65535" if np.median(values) > 2 * 255 else "255"
        raise HuememoError(
            f"the {role} picture is float32 with values up to {values.max():.0f}, but white is 1. "
            f"Divide it by {white}, or by whatever its white is."
        )


def _require_lossless_hald(before: Pixels, after: Pixels) -> None:
    """Neighbors in a Hald image are far apart in color, so compression mixes unrelated colors."""
    side = round((before.shape[0] * before.shape[1]) ** (1 / 3))
    if (
        side < SMALLEST_HALD
        or side**3 != before[..., 0].size
        or before.shape[:2] != after.shape[:2]
    ):
        return
    step = -(-side // 16)  # Some slices of blue will do.
    identity, table = (
        255 * to_depth(one.reshape(side, side, side, -1)[::step, ..., :3], np.float32)
        for one in (before, after)
    )
    nodes = np.indices((side,) * 3, sparse=True)[::-1]
    nodes = (*nodes[:2], nodes[2][::step])
    if any(np.abs(identity[..., at] - nodes[at] * 255 / (side - 1)).max() > 1 for at in range(3)):
        return
    greens, reds = (np.abs(np.diff(table - identity, 2, axis=axis)).max(axis=3) for axis in (1, 2))
    rough = max(np.median(greens), np.median(reds)) > max(ROUGHEST_HALD, LOOK_BEND / side)
    if rough or min(np.median(reds[..., 0]), np.median(reds[..., -1])) > ROUGHEST_ENDS:
        raise HuememoError(
            "the before picture is a Hald image, and the after picture was compressed, blurred or "
            "given grain, which mixes its colors. Export it as a PNG or TIFF, with only color "
            "edits on it."
        )


def _is_blank(pixels: Pixels) -> bool:
    """Whether every pixel is the same. A silhouette, which has transparent ones too, is not."""
    first = pixels[0, 0]
    return bool((_glance(pixels) == first).all()) and all((row == first).all() for row in pixels)


def _color_count(pixels: Pixels) -> int:
    return len(np.unique(cells(planes(_glance(pixels)), 1)))


def _glance(pixels: Pixels) -> Pixels:
    """The visible pixels of a coarse grid, as one row."""
    height, width = pixels.shape[:2]
    grid = pixels[:: max(1, height // GLANCE), :: max(1, width // GLANCE)]
    return grid[visible(grid)][None]
