"""A photograph of a color card, paired with the card's flat reference.

Pixel by pixel, the photo's grain would all map to one color, which posterizes, and the gaps between
the patches are never quite as wide as in the reference. So only each patch's middle teaches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.color.pixels import Bytes, Floats, white_of
from engine.learning import facts
from engine.learning.pair import Pair
from engine.learning.sample.samples import Samples, clipping
from engine.learning.sample.training_set import FOLDS, TrainingSet
from engine.learning.subsample import Flags, Subsample, contrast_of, overview, take

PIXELS, GLANCE_PIXELS = 160_000, 10_000
FLAT = 1  # Levels.
FEWEST_PATCHES = 6
COVERED = 0.25  # Of the picture, by all patches together.
LEAST_PATCH = 0.2  # Of the area of a large one.
COMPACT = 0.7  # The share of its bounding box that a patch fills; a disk fills 0.79.
MOST_SPREAD = 12  # Levels by which grain and uneven light move the pixels of a patch.
LEAST_CORRELATION = 0.9
PATCH_WEIGHT = 0.02  # In noise-free pixels: printing and lighting leave a patch a few levels off.

Box = tuple[slice, slice]


def split_charts(pairs: Sequence[Pair]) -> tuple[list[TrainingSet], list[Pair], list[Pair]]:
    """The patches of registered charts, those pairs with all else transparent, and the others."""
    sets, charts, others = [], [], []
    for pair in pairs:
        view = overview(pair, PIXELS) if _is_flattened(pair) else None
        if view is None or not (middles := _middles(view)):
            others.append(pair)
            continue
        before, after = _medians(view, middles)
        weight = np.full(len(before), PATCH_WEIGHT, np.float32)
        patches = Samples(before, after - before, clipping(after), weight)
        sets.append(TrainingSet(patches, patches, np.arange(len(weight)) % FOLDS, noisy=True))
        alpha = np.zeros_like(view.before[:1])
        for box in middles:
            alpha[:, *box] = 255
        old, new = (np.dstack([*side, *alpha]) for side in (view.before, view.after))
        bare = replace(pair, before=old, after=new, before_profile=None, after_profile=None)
        charts.append(bare.noting(facts.Chart(len(middles))))
    return sets, charts, others


def is_chart(pair: Pair) -> bool:
    """Whether `after` has patches that lie on patches of much the same colors in `before`."""
    view = overview(pair, PIXELS)
    if not (middles := _middles(view)):
        return False
    before, after = (side - side.mean(axis=0) for side in _medians(view, middles))
    spreads = np.sqrt((before**2).sum(axis=0) * (after**2).sum(axis=0))
    return bool(((before * after).sum(axis=0) > LEAST_CORRELATION * spreads).all())


def redrawn_charts(pair: Pair) -> Iterator[Pair]:
    """If `after` has patches, the pair with them alone, on a dark ground and then on a light one.

    A reference often has other gaps than the card, or lies on a page, which misleads registration.
    """
    view = overview(Pair(pair.after, pair.after), PIXELS)
    if len(patches := _patches(view.after, view.usable)) < FEWEST_PATCHES:
        return
    shown = np.zeros_like(view.usable)
    for patch in patches:
        shown[patch] = True
    rows, columns = (np.flatnonzero(shown.any(axis=axis)) for axis in (1, 0))
    card = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if shown[card].mean() > COVERED:
        colors = take(pair.after, view.rows, view.columns)[card][..., :3]
        for ground in (0, white_of(colors)):
            after = np.where(shown[card][..., None], colors, ground).astype(colors.dtype)
            yield replace(pair, after=after)


def _medians(view: Subsample, boxes: Sequence[Box]) -> Floats:
    """(2, n, 3): the color of each box, before and after."""
    sides = np.stack([view.before, view.after])
    return np.stack(
        [np.median(sides[..., *box], axis=(2, 3)) for box in boxes], 1, dtype=np.float32
    )


def _is_flattened(pair: Pair) -> bool:
    """Whether much of `after` is flat where `before` is not."""
    if pair.pointwise or pair.mask is not None:
        return False
    view = overview(pair, GLANCE_PIXELS)
    flat = _is_flat(view.after, FLAT) & view.usable
    return bool(flat.mean() > COVERED and _is_flat(view.before, 0)[flat].mean() < 0.5)


def _is_flat(colors: Bytes, levels: int) -> Flags:
    return contrast_of(colors, 1) <= levels


def _middles(view: Subsample) -> list[Box]:
    """The middle half of each patch that is even in `before`, if there are enough for a chart."""
    middles, covered = [], 0
    for patch in _patches(view.after, view.usable):
        colors = view.before[:, *_middle(patch)].reshape(3, -1)
        if np.median(np.abs(colors - np.median(colors, axis=1, keepdims=True))) < MOST_SPREAD:
            middles.append(_middle(patch))
            covered += view.usable[patch].size
    enough = len(middles) >= FEWEST_PATCHES and covered > COVERED * view.usable.size
    return middles if enough else []


def _patches(colors: Bytes, usable: Flags) -> list[Box]:
    """The box around each large, compact area of one color."""
    import cv2

    flat = _is_flat(colors, FLAT) & usable
    regions = cv2.connectedComponentsWithStats(flat.view(np.uint8), connectivity=4)[2][1:]
    # Compression breaks the gaps into flat specks, which are much smaller than the patches.
    areas = regions[:, cv2.CC_STAT_AREA]
    large = areas > LEAST_PATCH * np.sort(areas)[-FEWEST_PATCHES:].min(initial=flat.size)
    boxes = [
        (slice(top, top + height), slice(left, left + width))
        for left, top, width, height, area in regions[large].tolist()
        if area > COMPACT * width * height
    ]
    # The page around a card is compact too, but its middle is another area.
    return [box for box in boxes if flat[_middle(box)].all()]


def _middle(box: Box) -> Box:
    rows, columns = (
        slice(side.start + (side.stop - side.start) // 4, side.stop - (side.stop - side.start) // 4)
        for side in box
    )
    return rows, columns
