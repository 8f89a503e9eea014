"""What an object looks like when it is only a few patches wide.

Such a patch holds the whole object and some of its surroundings, so its features are unlike those
of any close view. They are learned from shrunken cut-outs, pasted on varied backdrops (Dwibedi et
al. 2017, Cut, Paste and Learn).
"""

from collections.abc import Iterator, Sequence
from itertools import cycle

import cv2
import numpy as np

from engine.color.pixels import Bytes, Floats
from engine.features.model import PATCH
from engine.learning.objects.regions import Example
from engine.objects import views
from engine.objects.memory import READOUT
from engine.objects.views import Flags, resized

COLLAGES = 6
GRID = 12  # Patches along a side of one.
WIDTHS = (1.4, 4.2)  # Of a cut-out, in patches.
COVERED = 0.3  # Of a patch that counts as the object's.
ENLARGED = (
    (4, 32),
    (6, 64),
    (8, 44),
)  # A cut-out's width in a closer view's patches, and in pixels.

Source = tuple[Floats, list[Floats]]  # A backdrop, and cut-outs with alpha.


def sources_of(examples: Sequence[Example], number: int) -> list[Source]:
    """What collages of one object are made of, from some of the examples that show it."""
    showing = [example for example in examples if (example.labels == number).any()]
    step = max(len(showing) // COLLAGES, 1)
    return [_parts(example, number) for example in showing[::step][:COLLAGES]]


def enlarged_views(sources: Sequence[Source]) -> Iterator[tuple[Bytes, Floats]]:
    """A small object as a closer view shows it, which is blurred; and how much it covers."""
    random, side = np.random.default_rng(0), GRID * PATCH
    for (width, pixels), (backdrop, cut_outs) in zip(ENLARGED, cycle(sources)):
        picture, cover = _varied(backdrop, random), np.zeros((side, side), np.float32)
        small = _shrunk(cut_outs, width, random)
        _paste(small, picture, cover, (side - np.array(small.shape[:2])) // 2)
        few = resized(picture, [round(pixels * GRID / width)] * 2, cv2.INTER_AREA)
        yield np.rint(few).astype(np.uint8), cover


def small_template(sources: Sequence[Source]) -> Floats:
    """Weights of a patch's features, whose sum is about 1 more on a small object than around it."""
    random = np.random.default_rng(1)
    features, covers = [], []
    for index in range(COLLAGES if sources else 0):
        pixels, cover = _collage(*sources[index % len(sources)], random)
        features.append(views.patches_of(pixels, GRID**2).reshape(GRID**2, -1))
        covers.append(resized(cover, (GRID, GRID), cv2.INTER_AREA).ravel())
    if not (sources and np.max(covers)):
        return np.zeros(READOUT - 1, np.float32)
    patches, cover = np.concatenate(features), np.concatenate(covers)
    on = cover >= min(COVERED, cover.max() / 2)
    difference = patches[on].mean(axis=0) - patches[cover == 0].mean(axis=0)
    return np.asarray(difference / max(np.square(difference).sum(), 1e-6), np.float32)


def _parts(example: Example, number: int) -> Source:
    """The picture with the objects painted out, and cut-outs of one of them, with alpha."""
    side, pixels = GRID * PATCH, example.before.astype(np.float32)
    rest = np.dstack([pixels, np.ones(pixels.shape[:2], np.float32)])
    rest[views.grown(example.labels > 0, 4)] = 0
    rest = resized(rest, (side, side), cv2.INTER_AREA)
    smeared = cv2.GaussianBlur(rest, (0, 0), PATCH) + np.array([128, 128, 128, 1], "f4") / 1e4
    backdrop = rest[..., :3] + (1 - rest[..., 3:]) * smeared[..., :3] / smeared[..., 3:]
    return backdrop, [_cut_out(pixels, part) for part in views.largest(example.labels == number, 4)]


def _cut_out(pixels: Floats, part: Flags) -> Floats:
    box = views.slices(views.framed(part, 0, 0), part.shape)
    return np.dstack([pixels[box], part[box].astype(np.float32)])


def _collage(
    backdrop: Floats, cut_outs: Sequence[Floats], random: np.random.Generator
) -> tuple[Bytes, Floats]:
    """Two cut-outs on the backdrop, turned and in other colors; and how much they cover."""
    pixels = _varied(backdrop, random)
    cover, half = np.zeros(pixels.shape[:2], np.float32), len(pixels) // 2
    for quarter in random.permutation(4)[:2]:
        small = _shrunk(cut_outs, random.uniform(*WIDTHS), random)
        within = random.integers(half - np.array(small.shape[:2]))
        _paste(small, pixels, cover, np.multiply(divmod(quarter, 2), half) + within)
    return np.rint(pixels).astype(np.uint8), cover


def _varied(backdrop: Floats, random: np.random.Generator) -> Floats:
    turned = np.rot90(backdrop[..., random.permutation(3)], int(random.integers(4)))
    return np.asarray((turned * random.uniform(0.5, 1.6)).clip(0, 255), np.float32)


def _shrunk(cut_outs: Sequence[Floats], width: float, random: np.random.Generator) -> Floats:
    """One of the cut-outs, perhaps mirrored, whose longer side is `width` patches."""
    whole = cut_outs[int(random.integers(len(cut_outs)))][:, :: random.choice((-1, 1))]
    shape = np.array(whole.shape[:2]) * PATCH * width / max(whole.shape[:2])
    return np.asarray(resized(whole, shape.clip(1).astype(int).tolist(), cv2.INTER_AREA))


def _paste(cut_out: Floats, pixels: Floats, cover: Floats, corner: Sequence[int]) -> None:
    top, left = corner
    place = np.s_[top : top + cut_out.shape[0], left : left + cut_out.shape[1]]
    pixels[place] += cut_out[..., 3:] * (cut_out[..., :3] - pixels[place])
    cover[place] = cut_out[..., 3]
