"""Teach the `skin-only` starter: `python docs/figures/skin_only.py`. It needs matplotlib.

The outlines below are model-labelled. Each portrait teaches in several complexions, and the change
is that of the `skin` starter, a little warmer. Drawn figures teach arms and legs. Wood, fur, sand
and brick teach what skin is not.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import cv2
import numpy as np
from mannequins import mannequin
from matplotlib.cbook import get_sample_data
from PIL import Image
from scipy.ndimage import maximum_filter
from skimage import data
from skimage.color import lab2rgb, rgb2lab
from starters import RECIPES

import engine
from engine.base.progress import silent
from engine.learning.objects.edges import fit_edges
from engine.learning.objects.regions import Example
from engine.learning.objects.teach import teach
from engine.lut.mapping import CHANGE_UNIT, Lattice
from engine.matching.patches import lattice_colors
from engine.objects.views import Crop
from engine.pipeline.overview import PictureView
from engine.steps.objects import ObjectsStep

# Polygons as x, y, x, y ..., in thousandths of the picture: skin, then the holes in it.
COLLINS = (
    "357 172 385 160 410 152 450 153 490 168 520 185 528 225 534 262 517 290 500 325 492 362 "
    "455 369 405 365 367 352 364 300 350 262 336 250 335 228 350 225",
    "377 192 398 186 418 198 398 205",
    "462 200 484 193 502 207 482 212",
    "402 276 436 279 470 283 455 298 432 299 412 291",
)
HOPPER = (
    "357 245 420 226 500 220 590 230 660 252 690 310 728 308 728 370 712 430 672 465 660 500 "
    "640 560 605 612 550 662 505 690 440 655 405 600 392 520 385 470 345 452 315 410 303 330 "
    "335 320 350 300",
    "345 297 440 293 505 308 570 290 690 282 690 312 640 308 570 305 505 322 440 306 350 322",
    "410 330 440 322 465 334 440 342",
    "555 328 585 318 615 328 585 338",
)
WARMTH = np.float32([1.035, 1.01, 0.975])
LENIENCE = 1.12  # Real limbs are less like drawn ones than like each other.
# CIELAB's mean lightness, a and b.
COMPLEXIONS = ((80, 10, 13), (62, 14, 24), (45, 16, 22), (28, 11, 12))
SLEEVES = (0.5, 0, 2, 0, 2, 0.3, 0, 2, 0, 1.5)
CLOTH = (
    (235, 235, 232),
    (30, 30, 36),
    (60, 84, 130),
    (196, 176, 140),
    (214, 160, 150),
    (170, 40, 50),
    (90, 110, 80),
)


def skin_of(picture, polygons):
    mask = np.zeros(picture.shape[:2], np.uint8)
    for number, polygon in enumerate(polygons):
        points = np.array(polygon.split(), float).reshape(-1, 2) * mask.shape[::-1] / 1000
        cv2.fillPoly(mask, [points.round().astype(np.int32)], int(number == 0))
    return mask


def with_complexion(picture, mask, complexion):
    lab = rgb2lab(picture)
    changed = lab * (complexion / lab[mask > 0].mean(axis=0))
    share = cv2.GaussianBlur(mask.astype(float), (0, 0), 1.2)[..., None]
    return np.rint(255 * lab2rgb(lab + share * (changed - lab))).astype(np.uint8)


def tinted(gray, color):
    return (gray[..., None] / gray.mean() * color).clip(0, 255).astype(np.uint8)


def pictures() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sand = tinted(cv2.resize(np.tile(data.gravel(), (4, 4)), (512, 512)) / 2 + 110, (214, 180, 146))
    others = [data.coffee(), sand, data.chelsea(), tinted(data.brick(), (176, 124, 98))]
    hopper = np.array(Image.open(get_sample_data("grace_hopper.jpg")))
    collins = data.astronaut()
    for picture, polygons, complexions in (
        (collins, COLLINS, COMPLEXIONS[1::2]),
        (hopper, HOPPER, COMPLEXIONS[::2]),
    ):
        mask = skin_of(picture, polygons)
        yield picture, mask
        for complexion in complexions:
            yield with_complexion(picture, mask, complexion), mask
    random, mask = np.random.default_rng(0), skin_of(collins, COLLINS)
    cover = cv2.ellipse(np.zeros_like(mask), (227, 75), (70, 58), 0, 0, 360, 255, -1) | mask * 255
    backdrops = [*others, data.rocket(), tinted(data.brick(), (150, 150, 155))]
    for number, (backdrop, sleeve) in enumerate(zip(cycle(backdrops), SLEEVES)):
        complexion = COMPLEXIONS[number % len(COMPLEXIONS)]
        head = np.dstack([with_complexion(collins, mask, complexion), cover, mask * 255])
        cloth = np.array(CLOTH)[random.permutation(len(CLOTH))]
        color = 255 * lab2rgb(np.array(complexion, float))
        yield mannequin(backdrop, head[12:182, 156:294], color, cloth, sleeve, random)
    for picture in others:
        yield picture, np.zeros(picture.shape[:2], np.uint8)


def retouch():
    nodes = lattice_colors(33)
    evened = engine.load("skin").apply(nodes.reshape(1, -1, 3)).reshape(nodes.shape)
    change = (evened * WARMTH).clip(0, 1) - nodes
    return Lattice(np.rint(change / CHANGE_UNIT).astype(np.int16))


def main():
    examples = []
    for picture, mask in pictures():
        crop = Crop(PictureView(picture, None, None, 1))
        examples.append(Example(picture, picture, picture, mask > 0, mask, crop, crop, mask))
    (memory,) = teach(examples, [retouch()], silent)
    memory = replace(
        memory,
        clusters=np.rint(memory.clusters * LENIENCE).clip(-127, 127).astype(np.int8),
        colors=maximum_filter(memory.colors, (3, 5, 5)),  # Real skin and light vary more.
    )
    step = ObjectsStep((memory,), fit_edges([], []))
    target = RECIPES / "skin-only" / "taught.huememo"
    target.unlink(missing_ok=True)
    engine.Filter((step,)).save(target)


if __name__ == "__main__":
    main()
