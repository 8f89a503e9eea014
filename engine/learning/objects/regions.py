"""Which pixels of a pair were recolored, and which of them alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement

import cv2
import numpy as np

from engine.color.pixels import Bytes, Floats, Pixels, largest_channel
from engine.learning.objects.look import Look
from engine.learning.pair import Pair
from engine.learning.robust import robust_least_squares
from engine.learning.subsample import overview
from engine.objects import views
from engine.objects.memory import MOST_OBJECTS
from engine.objects.views import Crop, Flags, components, resized
from engine.pipeline.overview import PictureView

FEWEST_PIXELS = 24
LEAST_SHARE = 0.01  # Of all that was recolored: a smaller region is no object of its own.
LEAST_BESIDE = 0.15  # Of an object that it touches, likewise.
EXPLAINED = 0.4  # A model explains a change that it misses by less than this share.
FITTED_PIXELS = 4000
NOISE = 3.0  # Levels.
SHARP = 0.4  # Of all that changed.
POOL = (5, 5)
DETAIL_WIDTHS = (3, 9)
MARGIN = 4  # Pixels around an object, into which compression smears its change.
REACH = 12  # Pixels from a certain change, within which a faint one may belong to the object.


@dataclass(frozen=True, eq=False)
class Example:
    """A pair in the working size and in 8-bit sRGB.

    Attributes:
        crop, crop_after: give parts of both sides in more detail.
        look: `before` under the edit of the picture as a whole; `before` itself if there is none.
        seeds: the pixels that certainly depart from the look, and are not paint.
        weight: 0 on paint, which teaches nothing.
        labels: each pixel's object, from 1, or 0 for none.
        is_sharp: there is no look, and the change mostly ends at sharp outlines.
    """

    before: Bytes
    after: Bytes
    look: Bytes
    seeds: Flags
    weight: Bytes
    crop: Crop
    crop_after: Crop
    labels: Bytes = field(default_factory=lambda: np.zeros((1, 1), np.uint8))
    is_sharp: bool = True

    @property
    def has_look(self) -> bool:
        return self.look is not self.before

    @property
    def outside(self) -> Bytes:
        """The weight, with none on or beside the objects."""
        return np.asarray(self.weight * ~views.grown(self.labels > 0, MARGIN))

    @cached_property
    def pooled_departure(self) -> Floats:
        """The mean departure from the look around each pixel, which has less noise."""
        return _pooled(self.after, self.look)

    def departure(self, part: Flags) -> Floats:
        """(n, 3) how far `after` lies from the look at some pixels, in levels."""
        return pixels_at(self.after, part).astype(np.float32) - pixels_at(self.look, part)


def example_of(pair: Pair, look: Look, soft: bool) -> Example:
    """From a weighed pair. With `soft`, departures that fade out count beside sharp ones."""
    sides = (pair.before, pair.before_profile), (pair.after, pair.after_profile)
    crop, crop_after = (Crop(PictureView(*side, None, 1)) for side in sides)
    before, after = crop.whole, crop_after.whole
    if pair.mask is not None:
        after = np.where(resized(pair.mask, before.shape)[..., None] > 0, after, before)

    def fitting(part: Flags) -> Flags:
        return np.asarray(resized(part.view(np.uint8), before.shape, cv2.INTER_NEAREST_EXACT) > 0)

    usable, shown = fitting(overview(pair).usable), look.on(before)
    seeds = _opened(usable & (largest_channel(np.abs(_pooled(after, shown))) > look.misfit))
    is_sharp = False
    if not look.model:  # Weighing has found the regions with sharp outlines, however faint.
        sharp = (
            largest_channel(cv2.absdiff(after, before)) > NOISE
            if pair.regions is None
            else fitting(pair.regions > 0)
        )
        is_sharp = bool(np.count_nonzero(sharp & seeds) >= SHARP * np.count_nonzero(seeds))
        seeds = _opened(usable & sharp) | (
            views.anchored(seeds, sharp) if is_sharp and not soft else seeds
        )
    weight = usable * np.uint8(255)
    return Example(before, after, shown, seeds, weight, crop, crop_after, is_sharp=is_sharp)


def _pooled(after: Bytes, look: Bytes) -> Floats:
    """The mean departure around each pixel, less what sharpening or a blur explains of it."""
    departure = cv2.blur(cv2.subtract(after, look, dtype=cv2.CV_32F), POOL)
    levels = cv2.boxFilter(look, cv2.CV_32F, POOL)
    details = [levels - cv2.blur(levels, (width, width)) for width in DETAIL_WIDTHS]
    some = slice(None, None, departure.size // FITTED_PIXELS // 6 * 6 + 1)
    terms = np.array([detail.ravel()[some] for detail in details])
    gains = robust_least_squares(terms, departure.ravel()[None, some], 1, rounds=3, ridge=1)[0]
    for detail, gain in zip(details, gains[:, 0], strict=True):
        departure = cv2.scaleAdd(detail, -float(gain), departure)
    return np.asarray(departure, np.float32)


def labelled(examples: Sequence[Example]) -> list[Example]:
    """The examples with their labels. Regions that changed alike are one object."""
    models = _models(examples)
    return [replace(example, labels=_labels(example, models)) for example in examples]


def _models(examples: Sequence[Example]) -> list[Floats]:
    """One polynomial for each change, fitted to the largest region that none explains yet."""
    least = max(FEWEST_PIXELS, LEAST_SHARE * sum(example.seeds.sum() for example in examples))
    left = [_opened(core(example.seeds, 1)) for example in examples]
    models: list[Floats] = []
    while len(models) < MOST_OBJECTS:
        regions = [components(part)[1] for part in left]
        sizes = [np.bincount(labels[labels > 0], minlength=1) for labels in regions]
        largest = int(np.argmax([size.max() for size in sizes]))
        if sizes[largest].max() < (least if models else FEWEST_PIXELS / 4):
            break
        members = [np.zeros_like(part) for part in left]
        members[largest] = regions[largest] == sizes[largest].argmax()
        for _ in range(3):
            model = fitted(examples, members)
            fits = [_explained(*both, model) for both in zip(examples, left, strict=True)]
            fits[largest] |= members[largest] & (not fits[largest].any())
            members = fits
        models.append(model)
        left = [_rest(*both) for both in zip(left, members, strict=True)]
    return models


def _explained(example: Example, part: Flags, model: Floats) -> Flags:
    departure = example.departure(part)
    miss = largest_channel(np.abs(predicted(model, example, part) - departure))
    votes = np.zeros(part.shape, np.float32)
    votes[part] = np.sign(EXPLAINED * largest_channel(np.abs(departure)) + NOISE - miss)
    return part & (cv2.blur(votes, (7, 7)) > 0)


def _rest(part: Flags, explained: Flags) -> Flags:
    """What is left of `part`, without the crumbs of regions that were mostly explained."""
    count, wholes = components(part)
    taken = np.bincount(wholes[explained], minlength=count + 1)
    rest = _opened(part & ~explained)
    pieces = components(rest)[1]
    return np.asarray(rest & (np.bincount(pieces.ravel())[pieces] > LEAST_BESIDE * taken[wholes]))


def _labels(example: Example, models: Sequence[Floats]) -> Bytes:
    """The object whose change a pixel got most of; where none would show, its neighbors'."""
    labels = np.zeros(example.seeds.shape, np.uint8)
    if not (models and example.seeds.any()):
        return labels
    near = views.grown(example.seeds, REACH)
    departure = example.departure(near)
    evidence, misses = np.zeros((2, len(models), *labels.shape), np.float32)
    for index, model in enumerate(models):
        change = predicted(model, example, near)
        miss = _squared(departure - change)
        gain = (_squared(departure) - miss) / (_squared(change) + NOISE**2)
        evidence[index][near], misses[index][near] = gain.clip(-1, 1), np.sqrt(miss)
    best = evidence.max(axis=0) - 0.3 * ~near
    smooth = cv2.GaussianBlur(best, (0, 0), 0.6) + 0.3 * cv2.GaussianBlur(best, (0, 0), 4)
    inside = (near & (smooth > 0.02)) | core(example.seeds, 3)
    inside = views.anchored(inside, example.seeds)
    owner = np.argmin([cv2.GaussianBlur(miss * inside, (0, 0), 2) for miss in misses], axis=0)
    return np.asarray(inside * (owner + 1), np.uint8)


def core(part: Flags, depth: int) -> Flags:
    """The pixels that lie more than `depth` inside."""
    return np.asarray(cv2.erode(part.view(np.uint8), np.ones((2 * depth + 1,) * 2, np.uint8)) > 0)


def _opened(part: Flags) -> Flags:
    return ~core(~core(part, 1), 1)


def _squared(colors: Floats) -> Floats:
    return np.asarray(np.einsum("nc,nc->n", colors, colors))


def _terms(before: Bytes, look: Bytes) -> Floats:
    """A quadratic in the color, whose higher terms a ridge holds back, and the look's change."""
    channels = before.T / np.float32(128) - 1
    products = [0.3 * one * other for one, other in combinations_with_replacement(channels, 2)]
    looks = look.T / np.float32(128) - 1 - channels
    return np.array([np.full_like(channels[0], 30), *channels, *products, *looks])


def fitted(examples: Sequence[Example], parts: Sequence[Flags]) -> Floats:
    """A model of how some pixels depart from the look."""
    step = max(sum(map(np.count_nonzero, parts)) // FITTED_PIXELS, 1)
    places = [np.flatnonzero(part)[::step] for part in parts]
    before, look, after = (
        np.concatenate([side.reshape(-1, 3)[at] for side, at in zip(sides, places, strict=True)])
        for sides in zip(*((one.before, one.look, one.after) for one in examples), strict=True)
    )
    departure = after.T.astype(np.float32) - look.T
    return robust_least_squares(_terms(before, look), departure, NOISE, rounds=6, ridge=0.3)[0]


def predicted(model: Floats, example: Example, part: Flags) -> Floats:
    """(n, 3) how far some pixels would lie from the look, if they had the model's change."""
    look = pixels_at(example.look, part)
    change = np.einsum("ic,in->cn", model, _terms(pixels_at(example.before, part), look)).T
    return np.asarray((look + change).clip(0, 255) - look)


def pixels_at(picture: Pixels, part: Flags) -> Pixels:
    """`picture[part]`, several times as fast."""
    return picture.reshape(-1, 3).take(np.flatnonzero(part), axis=0)
