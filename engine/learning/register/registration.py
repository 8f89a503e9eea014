"""Lay the two pictures of a pair pixel on pixel, or refuse them.

Cheap checks come first, and OpenCV is loaded only when they fail. Wherever whole pixels can be
matched they are, because resampling blends colors.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from engine.base.errors import HuememoError, located
from engine.learning.facts import Blended
from engine.learning.pair import Pair
from engine.learning.register.checks import checked, is_drawn, lost_flat_colors
from engine.learning.register.similarity import (
    explained_share,
    has_room_for_edges,
    lies_aligned,
    similarity,
    tiled,
)
from engine.learning.register.transform import (
    Matrix,
    is_whole,
    moves_of,
    plain_transforms,
    squared_transform,
    stretch,
)
from engine.learning.repeats import Repeats, drifts, find_repeats
from engine.learning.sample.charts import is_chart, redrawn_charts
from engine.learning.subsample import (
    Subsample,
    contrast_of,
    crop,
    overview,
    take,
)

RESAMPLED_PIXELS = 700_000
TINY_PIXELS = 256  # Too few to tell an edit from another picture, so they are taken on trust.
FOUND_SIMILARITY = 0.5  # A search tries so many transforms that it needs more proof.
EXACT_SIMILARITY = 0.97  # No warp could fit better.
WARP_GAIN = 0.75  # A warp must leave at most this much of the dissimilarity of a plainer one.
SMALLEST_WARPED = 32  # Pixels a side.
FAIR_SIMILARITY = 0.3
FEW_EDGES = 0.25
FAIR_SHARE, THIN_SHARE = 0.8, 0.5  # Of the variance in `after` that color must explain.
SOFT_CONTRAST = 30  # Levels within five pixels: a gradient, and not yet an edge.
WHOLE_PIXEL_DOUBTS = 0.03  # The share of repeats that may differ in resized pixel art.
MOST_NUDGES = 20


@dataclass(frozen=True, eq=False)
class _Candidate:
    """The pair under one transform, with what it is judged by."""

    pair: Pair
    view: Subsample
    repeats: Repeats


def register(pair: Pair, index: int = 0) -> Pair:
    """Check a pair and give it sides of one size. They are views, not copies, where they can be."""
    with located(pair.name):
        given = checked(replace(pair, index=index))
        best = _best_candidate(given)
    agree = best.repeats.agree and not best.pair.resampled
    pair = replace(best.pair, pointwise=agree and not drifts(best.repeats, best.view))
    if not pair.pointwise and lost_flat_colors(given, resampled=pair.resampled):
        return pair.noting(Blended())
    return pair


def _best_candidate(pair: Pair) -> _Candidate:
    drawn, best = is_drawn(pair.after), None
    for transform in plain_transforms(pair):
        best = _better(best, _by_whole_pixels(pair, transform))
        # Drawings are often nearly symmetric, so there a fair fit may not be the best.
        if best and (best.repeats.agree or not drawn):
            return best
    if drawn and (best is None or best.pair.facts):
        from engine.learning.register.search import slid_transforms

        for transform in slid_transforms(pair):
            best = _better(best, _by_whole_pixels(pair, squared_transform(pair, transform)))
    return best or (_as_chart(pair) if drawn else None) or _by_search(pair)


def _as_chart(pair: Pair) -> _Candidate | None:
    """A photo of a color card, laid on its reference by the colors of the patches."""
    if is_drawn(pair.before):
        return None
    trials = (_by_warp(redrawn, None, 0) for redrawn in redrawn_charts(pair))
    cards = [card for card in trials if card and is_chart(card.pair)]
    return max(cards, key=lambda card: similarity(card.view), default=None)


def _better(best: _Candidate | None, rival: _Candidate | None) -> _Candidate | None:
    """Transforms come simplest first, so a rival must fit clearly better."""
    if best is None or rival is None:
        return best or rival
    return rival if rival.repeats.differing_share < best.repeats.differing_share / 2 else best


def _by_whole_pixels(pair: Pair, transform: Matrix) -> _Candidate | None:
    """The pair under a transform that is square to its axes, if picking pixels aligns it."""
    if not (candidate := _picked(pair, transform)):
        return None
    resized = abs(abs(np.linalg.det(transform)) - 1) > 1e-6
    if candidate.repeats.agree or (
        candidate.view.usable.size <= TINY_PIXELS and not candidate.pair.facts
    ):
        return candidate
    if resized and candidate.repeats.differing_share >= WHOLE_PIXEL_DOUBTS:
        return None
    # The strong edges of a painted border can pass for a shift, so the middle is tried too.
    middle = (np.arange(side // 4, side - side // 4) for side in candidate.pair.before.shape[:2])
    parts = candidate.pair, crop(candidate.pair, *middle)
    return candidate if any(map(lies_aligned, parts)) else None


def _picked(pair: Pair, transform: Matrix) -> _Candidate | None:
    """Each pixel of the coarser side with the one under its center, in the frame of `before`."""
    turned = abs(transform[0, 1]) > abs(transform[0, 0])
    after = pair.after.swapaxes(0, 1) if turned else pair.after
    upright = transform[:, [1, 0, 2]] if turned else transform
    ours, theirs = [], []
    for axis, (scale, offset) in enumerate((upright[1, 1:], upright[0, ::2])):
        if scale == 0:
            return None
        lengths = pair.before.shape[axis], after.shape[axis]
        if abs(scale) > 1:
            far = np.arange(lengths[1])
            near = np.floor((far + 0.5) * scale + offset).astype(np.intp)
        else:
            near = np.arange(lengths[0])
            far = np.floor((near + 0.5 - offset) / scale).astype(np.intp)
        inside = (near >= 0) & (near < lengths[0]) & (far >= 0) & (far < lengths[1])
        if not inside.any():
            return None
        ours.append(near[inside])
        theirs.append(far[inside])
    candidate = replace(
        pair,
        before=take(pair.before, *ours),
        after=take(after, *theirs),
        mask=None if pair.mask is None else take(pair.mask, *ours),
    )
    scale = max(1.0, float(abs(np.linalg.det(transform))) ** 0.5)
    return _candidate(replace(candidate, scale=scale).noting(*moves_of(pair, transform)))


def _candidate(pair: Pair) -> _Candidate:
    view = overview(replace(pair, mask=None))
    return _Candidate(pair, view, find_repeats(view))


def _by_search(pair: Pair) -> _Candidate:
    from engine.learning.register.resample import resample_pair
    from engine.learning.register.search import find_transform, no_worse, polish_transform

    transform, found = find_transform(pair)
    plain = stretch(pair.after, pair.before)
    if matched := found > FOUND_SIMILARITY:
        transform = polish_transform(pair, transform)
        squared = squared_transform(pair, transform)
        if is_whole(squared) and pair.before[..., 0].size > RESAMPLED_PIXELS:
            squared = _nudged(pair, squared)
        if candidate := _by_whole_pixels(pair, squared):
            return candidate
        if no_worse(pair, plain, transform):
            transform = plain
        elif is_whole(squared) and no_worse(pair, squared, transform):
            transform = squared
    else:
        transform = plain
    if not (is_whole(transform) and (candidate := _picked(pair, transform))):
        resampled = resample_pair(pair, transform, RESAMPLED_PIXELS)[0]
        candidate = _candidate(resampled.noting(*moves_of(pair, transform)))
    if found < EXACT_SIMILARITY and (
        warped := _by_warp(pair, transform if matched else None, similarity(candidate.view))
    ):
        return warped
    if matched or _related(tiled(candidate.pair)):
        return candidate
    if (picked := _picked(pair, plain)) and _related_by_color(tiled(picked.pair)):
        return picked
    raise HuememoError(
        "the two pictures don't match: their shapes and edges differ, and no resizing, cropping, "
        "shifting, mirroring or turning lays one on the other. "
        "Give the same picture before and after the edit."
    )


def _by_warp(pair: Pair, transform: Matrix | None, to_beat: float) -> _Candidate | None:
    """The pair under perspective, and then lens distortion, as far as each fits clearly better.

    `to_beat` is the similarity without either.
    """
    from engine.learning.register.perspective import find_warps, unwarped
    from engine.learning.register.resample import resample_pair
    from engine.learning.register.search import reduced

    if min(*pair.before.shape[:2], *pair.after.shape[:2]) < SMALLEST_WARPED:
        return None
    best, least = None, min(1 - FOUND_SIMILARITY, WARP_GAIN * (1 - to_beat))
    small, chart = reduced(pair), None
    # A grid of patches matches itself in the wrong places too, so `transform` may mislead.
    for start in (
        [transform, None] if transform is not None and is_drawn(pair.after) else [transform]
    ):
        for warp in find_warps(pair, small, start):
            flat = unwarped(pair, warp, RESAMPLED_PIXELS)
            flat = resample_pair(flat, stretch(flat.after, flat.before), RESAMPLED_PIXELS)[0]
            moves = moves_of(pair, warp.affine(pair.after))
            bent = bool(warp.distortion)
            trial = _candidate(
                flat.noting(*(replace(m, perspective=True, distorted=bent) for m in moves))
            )
            if (error := 1 - similarity(trial.view)) < least:
                best, least = trial, WARP_GAIN * error
            # The edges of a card's patches never quite meet those of its reference.
            if transform is None and not chart and is_chart(trial.pair):
                chart = trial
    return best or chart


def _nudged(pair: Pair, transform: Matrix) -> Matrix:
    """Step to the whole pixel where repeats agree best. A reduced copy can't show the last few."""

    @cache
    def moved(across: int, down: int) -> tuple[float, Matrix]:
        trial = transform + np.array([[0, 0, across], [0, 0, down], [0, 0, 0]])
        candidate = _picked(pair, trial)
        return (
            candidate.repeats.gap.mean() if candidate and len(candidate.repeats.gap) else np.inf
        ), trial

    x = y = 0
    for _ in range(MOST_NUDGES):
        steps = [(x, y), (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
        x, y = min(steps, key=lambda step: moved(*step)[0])
    return moved(x, y)[1]


def _related_by_color(view: Subsample) -> bool:
    """Whether a pair too thin to have edges, such as a palette strip, is one picture."""
    if has_room_for_edges(view) or not view.usable.any():
        return False
    return view.usable.size <= TINY_PIXELS or explained_share(view) > THIN_SHARE


def _related(view: Subsample) -> bool:
    """Whether a pair with too few edges to be matched, such as a sky, is one picture after all."""
    if not view.usable.any():
        return False
    if similarity(view) > FAIR_SIMILARITY:
        return True
    contrast = view.contrast[view.usable]
    edgeless = np.mean(contrast > SOFT_CONTRAST) < 0.002
    if edgeless and explained_share(view) > FAIR_SHARE:
        return True
    # One flat color that was changed in one part only.
    flat = not contrast.any()
    return bool(flat and np.mean(contrast_of(view.after)[view.usable] > 0) < FEW_EDGES)
