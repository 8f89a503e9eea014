"""What `target: auto` goes by, without the feature model.

It asks two things of each object. Do twins, which are pixels of one color inside it and outside,
disagree far more than the object's change and the look leave unexplained? And is it a thing?
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from engine.color.pixels import Bytes, Floats, largest_channel
from engine.learning.objects.regions import NOISE, POOL, Example, core, fitted, pixels_at, predicted
from engine.learning.sample.samples import CELL
from engine.learning.subsample import Integers, cells
from engine.objects.views import Flags, grown

DEPTH = 2  # Pixels on either side of an outline, which are mixtures.
DOUBT = 100  # Levels, added to all that is unexplained, so that a few faint twins decide nothing.
CLEARLY = 2.5  # The error of a table on twins, over that of an object with its own change.
PROMINENT = 4.5  # The peak of a thing must stand out from a look further than its mean.
BESIDE = 4  # Pixels from an outline to the lines that it is compared with.
LEAST_OUTLINED, CLEARLY_OUTLINED = 0.55, 0.7
STRAIGHT = 0.5  # Of an object's width or height: so much outline along a row or column is straight.
MOST_STRAIGHT = 0.3  # Of a lasso's outline. A pole or a wall may hide some of a thing.
MOST_RIM = 0.3  # Of the pixels of a lasso. Lettering and the halos of sharpening are thinner.
LEAST_STEP = 0.4  # Of a lasso's change, which sets in across its outline. A vignette fades in.
WIPED = 0.25  # The share of its texture that is left where paint covers something.


def objects_in(examples: Sequence[Example], masked: bool, forced: bool) -> list[Example]:
    """The examples with only the objects that are to be learned; none if colors will do.

    A mask, or a target that is `forced`, says that the regions are meant, whatever their shape.
    """
    numbers = range(1, max((int(one.labels.max()) for one in examples), default=0) + 1)
    ratios = {number: disagreement(examples, number) for number in numbers}
    best = max((ratio or 0 for ratio in ratios.values()), default=0)
    least = min(CLEARLY, best) if forced else CLEARLY
    clear = [n for n, ratio in ratios.items() if (forced if ratio is None else ratio >= least)]
    if not clear:
        return []
    # A look is only fitted, so other regions may be no more than its errors.
    kept = clear if any(example.has_look for example in examples) else list(numbers)
    paint = [] if masked or forced else [n for n in kept if not is_thing(examples, n)]
    if set(clear) <= set(paint):
        return []
    kept = [number for number in kept if number not in paint]
    renumbered = np.zeros(len(numbers) + 1, np.uint8)
    renumbered[kept] = range(1, len(kept) + 1)
    return [
        replace(
            example,
            labels=renumbered[example.labels],
            weight=example.weight * ~grown(np.isin(example.labels, paint), DEPTH),
        )
        for example in examples
    ]


def disagreement(examples: Sequence[Example], number: int) -> float | None:
    """How many times better an object explains its twins than colors can; None without twins.

    Noise, a steep color edit and a local effect all part twins too, but by degrees. Two changes
    then explain them little better than one.
    """
    insides, outsides = (
        [core(one.labels == label, DEPTH) & (one.weight > 0) for one in examples]
        for label in (number, 0)
    )
    ratios = [_ratio(examples, number, insides, outsides, 1)]
    # A pair that was left alone says "not this" of its shades, which seldom equal another photo's.
    spared = [part & ~one.labels.any() for one, part in zip(examples, outsides, strict=True)]
    if any(part.any() for part in spared):
        ratios.append(_ratio(examples, number, insides, spared, CELL))
    return max((ratio for ratio in ratios if ratio is not None), default=None)


def _ratio(
    examples: Sequence[Example],
    number: int,
    insides: Sequence[Flags],
    outsides: Sequence[Flags],
    width: int,
) -> float | None:
    """The disagreement of twins whose colors lie in one cell, `width` levels wide."""
    own, others = (_codes(examples, parts, width) for parts in (insides, outsides))
    first, second = _twins(own, others)
    if not len(first):
        return None
    means = [example.pooled_departure for example in examples]
    one, other = (
        np.concatenate([*map(pixels_at, means, parts)])[at]
        for parts, at in ((insides, first), (outsides, second))
    )
    # The twins may be a small part with a change of its own, or too few to fit one.
    around = [~core(~part, DEPTH) for part in _among(insides, first)]
    misses = (
        one - _pooled_change(examples, number, insides, fitted(examples, parts))[first]
        for parts in (insides, around)
    )
    unexplained = min(map(_total, misses)) + _total(other) + len(first) + DOUBT
    # Under a color edit the means around twins may differ too, but the twins themselves don't.
    changed, left_alone = (
        np.concatenate([*map(Example.departure, examples, parts)])[at]
        for parts, at in ((insides, first), (outsides, second))
    )
    return min(_total(one - other), _total(changed - left_alone)) / unexplained


def _total(differences: Floats) -> float:
    return float(largest_channel(np.abs(differences)).sum())


def _pooled_change(
    examples: Sequence[Example], number: int, parts: Sequence[Flags], model: Floats
) -> Floats:
    """(n, 3) the mean change that a model gives an object, around each pixel of the parts."""
    found = []
    for example, part in zip(examples, parts, strict=True):
        change = np.zeros(example.before.shape, np.float32)
        change[example.labels == number] = predicted(model, example, example.labels == number)
        found.append(pixels_at(cv2.blur(change, POOL), part))
    return np.concatenate(found)


def _among(parts: Sequence[Flags], chosen: Integers) -> list[Flags]:
    """Those pixels of the parts whose places, counted through them all, are `chosen`."""
    counts = np.cumsum([np.count_nonzero(part) for part in parts])
    flags = np.bincount(chosen, minlength=counts[-1]) > 0
    result = [part.copy() for part in parts]
    for part, own in zip(result, np.split(flags, counts[:-1]), strict=True):
        part[part.copy()] = own
    return result


def explain_most(examples: Sequence[Example]) -> bool:
    """Whether the objects hold most of what the look misses, unlike patches of a local effect."""
    inside = outside = 0.0
    for example in examples:
        size = largest_channel(np.abs(example.pooled_departure))
        rest = size[example.outside > 0]
        noise = min(4 * np.quantile(rest, 0.25), 2 * NOISE) if len(rest) else 0
        inside += np.square(size[example.labels > 0]).sum()
        outside += np.square(rest[rest > noise] - noise).sum()
    return inside > outside


def _codes(examples: Sequence[Example], parts: Sequence[Flags], width: int) -> Integers:
    colors = [pixels_at(one.before, part) for one, part in zip(examples, parts, strict=True)]
    return cells(np.concatenate(colors).T, width)


def _twins(first: Integers, second: Integers) -> tuple[Integers, Integers]:
    """Places in each array that hold equal codes. No place is used twice."""
    keys, places = [], []
    for codes, others in ((first, second), (second, first)):
        shared = np.flatnonzero(np.isin(codes, others, kind="table"))
        shared = shared[np.argsort(codes[shared], kind="stable")]
        rank = np.arange(len(shared)) - codes[shared].searchsorted(codes[shared])
        keys.append(codes[shared].astype(np.int64) << 32 | rank)
        places.append(shared)
    one, other = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)[1:]
    return places[0][one], places[1][other]


def is_thing(examples: Sequence[Example], number: int) -> bool:
    """Whether an object's outline follows the picture's edges, or else is that of a lasso.

    A lasso is drawn freely, and has texture inside. That leaves out stickers, bars, frames,
    rectangular selections and lettering.
    """
    example = max(examples, key=lambda one: np.count_nonzero(one.labels == number))
    inside = example.labels == number
    rim = inside & ~core(inside, 1)
    if not rim.any():
        return False
    follows = float(_on_edges(example, inside, rim).mean())
    if _texture_left(example, inside) < WIPED:
        border = sum(np.rot90(inside, turn)[0].sum() for turn in range(4))
        return bool(follows * rim.sum() / (rim.sum() + border) > CLEARLY_OUTLINED)
    free = np.count_nonzero(rim & core(example.weight > 0, DEPTH))  # Paint hides the rest.
    straight = _straight_length(inside) + _straight_length(inside.T)
    if straight > MOST_STRAIGHT * free or _step(example, inside) < LEAST_STEP:
        return follows > CLEARLY_OUTLINED
    return follows > LEAST_OUTLINED or bool(rim.sum() < MOST_RIM * inside.sum())


def _step(example: Example, inside: Flags) -> float:
    """How much further from the look a region lies just inside than just outside, by its mean."""
    size = largest_channel(np.abs(example.pooled_departure))
    inner, outer = (
        size[core(side, BESIDE // 2) & ~core(side, 2 * BESIDE)] for side in (inside, ~inside)
    )
    if not (len(inner) and len(outer)):
        return 1.0
    return float((inner.mean() - outer.mean()) / (size[inside].mean() + 1e-6))


def _straight_length(inside: Flags) -> float:
    """How many pixels of the outline run along rows, give or take one."""
    lengths = (inside[2:] != inside[:-2]).sum(axis=1)
    return float(lengths[lengths > STRAIGHT * inside.any(axis=0).sum()].sum() / 2)


def _texture_left(example: Example, inside: Flags) -> float:
    """The contrast after as a share of that under the look: between neighbors, or overall if less.

    On a smooth part of the picture, compression gives paint as much fine contrast as it covers.
    """
    solid = core(inside, DEPTH + 1)
    if not solid.any():
        return 1.0

    def contrasts(side: Bytes) -> Floats:
        fine = cv2.morphologyEx(side, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        colors = pixels_at(side, solid)
        sizes = pixels_at(fine, solid), np.abs(colors - np.median(colors, axis=0))
        return np.asarray(np.quantile(sizes, 0.7, axis=(1, 2)) + 0.5)

    return float((contrasts(example.after) / contrasts(example.look)).min())


def outlined(examples: Sequence[Example]) -> float:
    """How far the objects' outlines follow edges in `before`: 0.5 by chance, and up to 1."""
    parts = [(example, example.labels > 0) for example in examples]
    found = np.concatenate([_on_edges(one, part, part & ~core(part, 1)) for one, part in parts])
    return float(found.mean()) if len(found) else 0.0


def _on_edges(example: Example, inside: Flags, rim: Flags) -> Floats:
    """At each pixel of the rim, the contrast across it as a share of that and the one beside it."""
    rows, columns = np.nonzero(rim)
    smooth = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 2)
    down, across = (cv2.Sobel(smooth, -1, 1 - dy, dy)[rows, columns] for dy in (1, 0))
    length = np.hypot(down, across) + 1e-9
    picture = cv2.GaussianBlur(example.before.astype(np.float32), (0, 0), 0.8)
    colors = [
        picture[
            np.rint(rows + depth * down / length).astype(int).clip(0, len(inside) - 1),
            np.rint(columns + depth * across / length).astype(int).clip(0, inside.shape[1] - 1),
        ]
        for depth in (np.arange(4) - 1.5) * BESIDE - 0.5
    ]
    outer, on, inner = np.abs(np.diff(colors, axis=0)).max(axis=2) + 1
    return np.asarray(on / (on + np.sqrt(outer * inner)))
