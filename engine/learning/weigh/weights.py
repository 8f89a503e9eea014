"""Weigh a registered pair: first against paint, and later against its own contradictions."""

from dataclasses import replace

import numpy as np

from engine.color.pixels import Floats
from engine.learning.facts import Conflict, Fact, Painted
from engine.learning.pair import OBJECT, SELECTION, Pair
from engine.learning.repeats import STRAYS, Repeats, find_repeats
from engine.learning.subsample import (
    Flags,
    Subsample,
    crop,
    dilate,
    distance,
    inside_mask,
    luma,
    overview,
)
from engine.learning.weigh.conflicts import changing_pixels, typical_color
from engine.learning.weigh.outliers import outvoted, overall_look, tolerance

FEWEST_PIXELS = 20  # Less is not worth a note, and decides no conflict.
CONFLICT_SHARE = 0.01  # Of a region's pixels. Fewer are the soft edge of a selection.
OUTVOTED_SHARE = 0.3  # A region with so many outvoted pixels is dropped whole.
RIVAL_SHARE = 0.03  # Of the picture. A smaller region that is outvoted is a detail.
MOST_OVERRULED = 20  # Unasked, a recolored thing takes along at most so many times its area.
CONTRADICTION = 20  # One contradicted pixel outweighs this many that a repeat confirms.
FAR = 0.25  # Of the side of the picture. Nearer repeats may lie under the same paint.
SPECKS = 0.003  # Of the picture.
SOFT_RIM = 2  # Pixels. The rim of a stroke is too faint to be found, and still wrong.


def weigh(pair: Pair) -> Pair:
    """The pair with no `weight` on paint, and with the `regions` that were recolored apart.

    Soft departures from the overall look, such as a vignette, keep their weight.
    """
    if pair.pointwise and pair.mask is None:
        return pair
    view = overview(pair)
    repeats = find_repeats(view)
    noise = tolerance(view, repeats)

    from engine.learning.weigh.regions import classify, filled

    look, misfit = overall_look(view, noise) if pair.mask is None else (view.before, 0)
    residual = distance(view.after, look)
    outliers = view.usable & (residual > noise + misfit)
    if pair.mask is not None:  # All that was edited inside a mask was meant.
        return replace(pair, regions=outliers * np.uint8(OBJECT))
    regions = classify(view, outliers, residual, float(noise.min()) / 2)
    kinds = np.where(regions.objects, OBJECT, SELECTION * regions.recolored).astype(np.uint8)
    paint = _unexplained(regions.paint, regions.foreign, view, repeats, noise)
    # Compression smears specks of color. They are better left out, but are not worth a note.
    plain = paint & (np.abs(luma(view.after) - luma(look)) > noise / 2)
    facts = painted(paint) if plain.sum() >= FEWEST_PIXELS or paint.mean() > SPECKS else ()
    pair = replace(pair, regions=kinds * outliers).noting(*facts)
    return _without(pair, view, dilate(filled(paint), SOFT_RIM))


def resolve_conflicts(pair: Pair, conflicts: str | None) -> Pair:
    """The weighed pair with one outcome for each color, so that a color table can repeat it."""
    if pair.regions is None:
        return pair

    from engine.learning.weigh.regions import closed, regions_with

    view = overview(pair)
    repeats = find_repeats(view)
    noise = tolerance(view, repeats)
    kinds = crop(pair, view.rows, view.columns).regions
    assert kinds is not None
    recolored = (kinds > 0) & view.usable
    left = view.usable & ~dilate(recolored, SOFT_RIM)
    contested = _contradicted(view, repeats, noise, left) & recolored
    changed = regions_with(recolored, contested, FEWEST_PIXELS, CONFLICT_SHARE)
    changed |= recolored & inside_mask(pair, view) & (conflicts != "keep")
    dropped, facts = np.zeros_like(changed), list[Fact]()
    if changed.any():
        moved = distance(view.before, view.after)
        # The overall look may have followed a big shirt, and then it is the lips that stand out.
        rivals = _contradicted(view, repeats, noise, changed) & left
        if rivals.any() and moved[rivals].mean() > moved[changed].mean():
            changed, left = left, changed
        objects = np.count_nonzero(contested & (kinds == OBJECT)) >= np.count_nonzero(contested) / 2
        favored = conflicts or ("change" if objects else None)
        changes = changing_pixels(view.before, changed, left & (pair.mask is None), favored)
        overruled = np.count_nonzero(changes & left)
        if not (conflicts or pair.mask is not None) and overruled > MOST_OVERRULED * changed.sum():
            changes = changing_pixels(view.before, changed, left, None)
        changes &= (favored != "keep") | ~recolored
        dropped = np.where(changes, dilate(left, SOFT_RIM) & ~changed, changed)
        if np.count_nonzero(contested) >= FEWEST_PIXELS:
            color = typical_color(view.before[:, contested])
            facts.append(Conflict(color, "change" if changes[contested].mean() > 0.5 else "keep"))
        if conflicts == "keep" and np.median((moved / noise)[left]) < 1:
            # Merely dropped, the shades that only these pixels have would be guessed at.
            pair, recolored = _undone(pair, view, changed), recolored & ~changed
            view, dropped = overview(pair), np.zeros_like(changed)

    odd = outvoted(view, view.usable & ~dropped, noise)
    rivals = regions_with(recolored & ~dropped, odd, FEWEST_PIXELS, OUTVOTED_SHARE)
    if np.count_nonzero(rivals) > RIVAL_SHARE * np.count_nonzero(view.usable):
        facts.append(Conflict(typical_color(view.before[:, rivals]), "larger"))
    odd = rivals | closed(odd, SOFT_RIM)
    if not (facts or any(isinstance(fact, Painted) for fact in pair.facts)):
        solid = ~dilate(~odd, 2 * SOFT_RIM)
        facts += painted(regions_with(odd, solid, FEWEST_PIXELS, OUTVOTED_SHARE))
    return _without(pair.noting(*facts), view, dropped | odd)


def _unexplained(
    paint: Flags, foreign: Flags, view: Subsample, repeats: Repeats, noise: Floats
) -> Flags:
    """The regions of `paint` that no color edit could have made.

    A steep one, such as a threshold, wipes texture too, but treats equal colors alike. Where
    no repeat speaks either way, as for an erased thing of rare colors, `foreign` texture decides.
    """
    from engine.learning.weigh.regions import regions_with

    contradicted = _contradicted(view, repeats, noise)
    ends = np.stack([repeats.first, repeats.second])
    rows, columns = np.divmod(ends, paint.shape[1])
    apart = np.maximum(np.ptp(rows, axis=0) / len(paint), np.ptp(columns, axis=0) / paint.shape[1])
    confirmed = np.zeros_like(paint)
    confirmed.put(ends[:, apart > FAR], True)
    proof = np.where(contradicted, CONTRADICTION, np.where(confirmed, -1, foreign))
    return regions_with(paint, proof, STRAYS * CONTRADICTION)


def _contradicted(
    view: Subsample, repeats: Repeats, noise: Floats, others: Flags | None = None
) -> Flags:
    """The pixels whose color came out differently at another pixel, or at one of `others`."""
    room = np.maximum(noise.ravel()[repeats.first], noise.ravel()[repeats.second])
    ends = np.stack([end[repeats.gap > room] for end in (repeats.first, repeats.second)])
    found = np.zeros(view.usable.size, np.bool_)
    found[ends if others is None else ends[others.ravel()[ends[::-1]]]] = True
    return found.reshape(view.usable.shape)


def _without(pair: Pair, view: Subsample, dropped: Flags) -> Pair:
    """The pair with no weight on some pixels of its overview."""
    if not dropped.any():
        return pair
    if dropped.size < pair.before[..., 0].size:
        dropped = dilate(dropped, 1)  # The pixels between those of the overview are in doubt too.
    weight = crop(pair, view.rows, view.columns).weight
    return replace(pair, weight=~dropped * (np.uint8(255) if weight is None else weight))


def _undone(pair: Pair, view: Subsample, changed: Flags) -> Pair:
    """The pair with some pixels of its overview masked out, so that they teach "no change"."""
    mask = crop(pair, view.rows, view.columns).mask
    return replace(pair, mask=~dilate(changed, 1) * (np.uint8(255) if mask is None else mask))


def painted(paint: Flags) -> tuple[Painted, ...]:
    """Where the paint lies, unless there is too little to mention."""
    if np.count_nonzero(paint) < FEWEST_PIXELS:
        return ()
    rows, columns = np.nonzero(paint)
    row, column = (
        np.flatnonzero(np.bincount(lines * 3 // length) > len(lines) / 2).tolist()
        for lines, length in zip((rows, columns), paint.shape, strict=True)
    )
    place = ([*row, 1][0], [*column, 1][0])
    sides = sum(np.rot90(paint, turn)[0].mean() > 0.5 for turn in range(4))
    has_place = place != (1, 1) or (row and column)
    return (Painted(float(paint.mean()), place if has_place else None, border=bool(sides >= 3)),)
