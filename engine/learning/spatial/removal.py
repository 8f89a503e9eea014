"""Take an edit's local effects out of its pairs, so that the color fit sees colors alone.

Undoing the effects would amplify every error. Instead, what the whole edit misses is added to
what its table gives.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.color.pixels import Floats, largest_channel
from engine.learning.backdrop import surplus
from engine.learning.colors import quick_fit
from engine.learning.facts import Dodged
from engine.learning.pair import Pair
from engine.learning.sample.pixels import Places
from engine.learning.spatial.dodging import Dodging
from engine.learning.spatial.edit import Edit
from engine.learning.spatial.loss import LEVEL
from engine.learning.spatial.mosaic import Mosaic, mosaic_of
from engine.learning.subsample import JPEG_BLOCK, Flags
from engine.lut.mapping import Mapping
from engine.spatial.overview import Overview

PIXELS, FEWEST_PIXELS = 450_000, 110_000  # Of all pairs together, and of each.
UNUSUAL = 4  # Times the median miss.
ROUNDING_VARIANCE = LEVEL**2 / 12
CALMEST = 0.25  # The share of the pixels whose misses are taken for noise alone.
NOISE_STRIDE = 11
NUDGE = 0.02  # The share by which the table's colors are lowered to measure a slope.


def colors_alone(
    pairs: Sequence[Pair],
    edit: Edit,
    overview: Callable[[Pair], Overview],
    dodged: dict[Pair, Dodging],
) -> list[Pair]:
    """The pairs that the artist would have made without the effects, and without dodging."""
    pixels = max(PIXELS // len(pairs), FEWEST_PIXELS)

    def without(edit: Edit) -> list[Pair]:
        return [_color_alone(one, edit, overview(one), dodged.get(one), pixels) for one in pairs]

    if edit.softens_last:  # The misses of rare colors are blurred, so the table must be closer.
        edit = replace(edit, closer=Mapping(quick_fit(without(edit))))
    return without(edit)


def _color_alone(
    pair: Pair, edit: Edit, overview: Overview, dodging: Dodging | None, pixels: int
) -> Pair:
    reach = edit.detail.needs.halo if edit.detail else 0
    mosaic = mosaic_of(pair, pixels, JPEG_BLOCK * (1 + reach // 2 + bool(reach)))
    weight, given = mosaic.whole(reach) * np.uint8(255), mosaic.after
    if dodging:
        mosaic, trust = dodging.removed(mosaic)
        pair, weight = pair.noting(Dodged()), (weight * trust).astype(np.uint8)
    before, result = edit.on(mosaic, overview)
    misses = mosaic.after - result[..., :3]
    if edit.softens_last:  # One step of Van Cittert's deconvolution.
        misses += misses + 0.5 - edit.sharpened(misses + 0.5)
    elif not edit.detail_first:  # Both sides are then as sharp as `after`.
        before = edit.sharpened(before)
    colors = edit.recolored(before)[..., :3]
    if edit.late:
        # A miss of the table comes out magnified by their slope, and hidden where they clip.
        nudge = np.float32(-NUDGE) * colors.clip(LEVEL / 40)
        slopes = (edit.on(mosaic, overview, nudge)[1] - result)[..., :3] / nudge
        misses /= slopes.clip(0.5, 2)
        sides = result[..., :3], mosaic.after
        clipped = (np.minimum(*sides) < LEVEL / 4) | (np.maximum(*sides) > 1 - LEVEL / 4)
        # The other channels go too: beside a clipped one that keeps its guess, they make a tint.
        moved = np.abs(colors - mosaic.after) > 2 * LEVEL
        weight[largest_channel(clipped) & largest_channel(moved)] = 0
    effects = (result - edit.recolored(mosaic.before))[..., :3] + (given - mosaic.after)
    typical = _typical(mosaic)
    weight[_misfits(mosaic, misses, effects, typical)] = 0
    if edit.early or edit.late:  # A window is fitted to the edges, so it misses them no more.
        weight = np.ceil(weight * _precision(misses, typical)).astype(np.uint8)
    bare = replace(pair, before_profile=None, after_profile=None, mask=None, regions=None)
    after = (colors + misses).clip(0, 1)
    return replace(bare, before=before, after=after, weight=weight, pointwise=False)


def _typical(mosaic: Mosaic) -> Places:
    """Some pixels to measure noise on, which is not found on a backdrop or where nothing shows."""
    colors = mosaic.before[..., :3].reshape(-1, 3)
    places = np.flatnonzero(mosaic.usable)[::NOISE_STRIDE]
    runs = colors.take(places - np.arange(3)[:, None], axis=0, mode="clip")
    return places[~surplus(255 * runs)] if len(places) else np.arange(1)


def _precision(misses: Floats, typical: Places) -> Floats:
    """From 1 to 0, as the misses around each pixel scatter more than noise makes them.

    A miss of the table changes little from pixel to pixel. One of an effect does, along edges.
    Rounding, grain and compression scatter everywhere, so the calmest pixels measure them.
    """
    import cv2

    scatter = largest_channel(cv2.blur(np.square(misses - cv2.blur(misses, (3, 3))), (3, 3)))
    noise = max(float(np.quantile(scatter.take(typical), CALMEST)), ROUNDING_VARIANCE)
    return np.asarray(1 / np.maximum(scatter / noise, 1), np.float32)


def _misfits(mosaic: Mosaic, misses: Floats, effects: Floats, typical: Places) -> Flags:
    """The unusually large misses that an error in the `effects`, or at an edge, could explain."""
    import cv2

    size, green = largest_channel(np.abs(misses)), np.ascontiguousarray(mosaic.before[..., 1])
    edges = cv2.dilate(np.abs(green - cv2.blur(green, (3, 3))), np.ones((3, 3), np.uint8))
    usual = max(float(np.median(size.take(typical))), LEVEL)
    return (size > UNUSUAL * usual) & (size < 2 * (edges + largest_channel(np.abs(effects))))
