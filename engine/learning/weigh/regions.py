"""What kind of work each outlying region is. Importing this loads OpenCV.

A region that a robust fit rejects was recolored if its after is still a function of its before:
its texture survives, or it had little and both pictures show its outline. Otherwise it is paint.
Paint may touch colors that the fit merely missed, so regions are also cut where texture survives.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.color.pixels import Bytes, Pixels
from engine.learning.algebra import Doubles
from engine.learning.subsample import Flags, Subsample, contrast_of, dilate, luma

SHARP = 2.5  # The residual just inside the edge of a region, over that just outside.
OUTLINED = 1.6  # The contrast along the edge of a region, over that beside it.
SURVIVING = 0.5  # The share of the texture in `after` that `before` must explain.
WIPED = 0.15  # The share of its texture that is left where paint covers something.
TILE = 8  # Pixels a side, in which texture is judged apart from the rest of a region.
FOREIGN_SHARE, FEWEST_FOREIGN = 0.35, 2 * TILE**2  # Of a piece of paint, and in pixels.
CLEAR = 5  # Levels across two pixels: a texture that is more than noise.
MOST_FILLED = 2.5  # Times its area. The convex hull of a frame would be the whole picture.
NOISE = 1.0  # Levels, added to contrasts so that rounding is neither an outline nor a texture.

Labels = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Regions:
    """Pixels by the kind of their region. One that fades out softly is of neither kind.

    Attributes:
        objects: those of the recolored ones whose edge follows an outline, such as a coat.
        foreign: those of paint whose texture was plainly wiped out or replaced.
    """

    paint: Flags
    recolored: Flags
    objects: Flags
    foreign: Flags


def classify(view: Subsample, outliers: Flags, residual: Bytes, grain: float) -> Regions:
    """Sort the connected regions of `outliers`, which `residual` sets apart from the rest.

    A texture of up to `grain` levels may have been added to the whole picture.
    """
    inside = closed(outliers, 2) & view.usable
    foreign = _foreign(view, inside, max(CLEAR, grain))
    if foreign.any():
        pieces = _Rims(foreign, view.usable)
        foreign &= pieces.are_sharp(outliers, residual)[pieces.label]
    rest = view.usable & ~filled(foreign)
    inside &= rest
    rims = _Rims(inside, rest)
    label, sharp = rims.label, rims.are_sharp(outliers, residual)
    outlined = rims.are_outlined(view.before) & rims.are_outlined(view.after)
    texture = _Texture.of(view, inside, label)
    outlined &= ~texture.wiped | texture.survives  # A sticker may happen to fit a window's frame.
    recolored = outlined | texture.survives
    kinds = sharp & ~recolored, sharp & recolored, sharp & outlined
    paint, changed, objects = (kind[label] & inside for kind in kinds)
    return Regions(paint | foreign, changed, objects, foreign)


def _foreign(view: Subsample, inside: Flags, levels: float) -> Flags:
    """The pieces of `inside`, cut where texture survives, in which much of it is lost."""
    height, width = inside.shape
    tile = (np.arange(height) // TILE * (width // TILE + 1))[:, None] + np.arange(width) // TILE
    texture = _Texture.of(view, inside, tile.astype(np.int32))
    if np.count_nonzero(lost := texture.lost(levels)) * TILE**2 < FEWEST_FOREIGN:
        return np.zeros_like(inside)
    return regions_with(inside & ~texture.survives[tile], lost[tile], FEWEST_FOREIGN, FOREIGN_SHARE)


class _Rims:
    """The connected regions of `inside`, each with its edge and a ring of pixels around it."""

    def __init__(self, inside: Flags, usable: Flags) -> None:
        self.label = labels_of(inside)
        self._count = int(self.label.max()) + 1
        nearest = cv2.dilate(self.label.astype(np.float32), np.ones((9, 9), np.uint8))
        self._owner = np.where(inside, self.label, nearest.astype(np.int32))
        outside = usable & ~inside
        self._edge = dilate(inside, 1) & dilate(outside, 1) & usable
        self._ring = dilate(inside, 4) & ~dilate(inside, 2) & outside
        self._rim = inside & dilate(outside, 4)

    def are_sharp(self, outliers: Flags, residual: Bytes) -> Flags:
        """For each region, whether the residual ends abruptly at its edge."""
        return self._mean(residual, outliers & self._rim) > SHARP * self._mean(residual, self._ring)

    def are_outlined(self, picture: Bytes) -> Flags:
        """For each region, whether the picture shows its edge."""
        # Geometric means, or a short stretch of strong contrast would speak for the whole edge.
        contrast = np.log(np.arange(256, dtype=np.float32) + 2 * NOISE)[contrast_of(picture, 1)]
        excess = self._mean(contrast, self._edge) - self._mean(contrast, self._ring)
        return np.asarray(excess > np.log(OUTLINED))

    def _mean(self, values: Pixels, pixels: Flags) -> Doubles:
        owner = self._owner[pixels]
        totals = np.bincount(owner, values[pixels], self._count)
        return totals / np.maximum(np.bincount(owner, minlength=self._count), 1)


@dataclass(frozen=True, eq=False)
class _Texture:
    """For each label, sums of squared gradients.

    Attributes:
        old, new: of a channel before, and of the brightness after.
        explained: the part of `new` that a regression on the gradients before explains.
        noise: the part of `new` that is put down to rounding.
    """

    old: Doubles
    new: Doubles
    explained: Doubles
    noise: Doubles

    @classmethod
    def of(cls, view: Subsample, inside: Flags, label: Labels) -> "_Texture":
        count, width = int(label.max()) + 1, inside.shape[1]
        places = np.flatnonzero(np.pad(~dilate(~inside, 2)[1:-1, 1:-1], 1))
        steps = np.array([[width], [1]])
        before, after = (
            side.reshape(3, -1).take(places + steps, axis=1).astype(np.float32)
            - side.reshape(3, -1).take(places - steps, axis=1)
            for side in (view.before, view.after)
        )
        gradients, owner = [*before, luma(after)], label.take(places).astype(np.intp)
        moments = np.empty((count, 4, 4))
        for i, j in combinations_with_replacement(range(4), 2):
            products = (gradients[i] * gradients[j]).sum(axis=0)
            moments[:, i, j] = moments[:, j, i] = np.bincount(owner, products, count)
        noise = NOISE**2 * (2 * np.bincount(owner, minlength=count) + 32)
        normal, cross = moments[:, :3, :3] + noise[:, None, None] * np.eye(3), moments[:, :3, 3:]
        explained = (cross * np.linalg.solve(normal, cross)).sum(axis=(1, 2))
        old = np.trace(moments[:, :3, :3], axis1=1, axis2=2) / 3
        return cls(old, moments[:, 3, 3] + noise, explained, noise.astype(np.float64))

    @property
    def survives(self) -> Flags:
        return self.explained > SURVIVING * self.new

    @property
    def wiped(self) -> Flags:
        """There was a clear texture, and now it is flat."""
        return self.new < WIPED**2 * self.old

    def lost(self, levels: float) -> Flags:
        """One side has a texture of more than so many levels, which the other lacks."""
        clear = np.maximum(self.old, self.new) > levels**2 * self.noise
        return clear & (self.explained < SURVIVING / 2 * self.new)


def wiped_out(view: Subsample) -> Flags:
    """Where an edge of `before` is gone from `after`, and all that such edges enclose."""
    gone = dilate(contrast_of(view.after) < WIPED * (view.contrast - np.float32(CLEAR)), 2)
    result = gone.astype(np.uint8)
    outlines = cv2.findContours(result, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(result, outlines, -1, 1, cv2.FILLED)
    return result.view(np.bool_)


def filled(paint: Flags) -> Flags:
    """With the convex hull of each compact region. In places, paint matches what it covers."""
    result = paint.astype(np.uint8)
    for outline in cv2.findContours(result, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull, (left, top, width, height) = cv2.convexHull(outline), cv2.boundingRect(outline)
        area = np.count_nonzero(paint[top : top + height, left : left + width])
        if cv2.contourArea(hull) < MOST_FILLED * area:
            cv2.fillConvexPoly(result, hull, 1)
    return result.view(np.bool_)


def labels_of(pixels: Flags) -> Labels:
    """The number of each pixel's connected region, from 1; 0 where it is not set."""
    return np.asarray(cv2.connectedComponents(pixels.view(np.uint8))[1], np.int32)


def regions_with(pixels: Flags, marks: Pixels, fewest: int, share: float = 0) -> Flags:
    """The connected regions of `pixels` whose `marks` add up to `fewest`, and to such a share."""
    label = labels_of(pixels)
    area = np.bincount(label.ravel())
    marked = np.bincount(label[pixels], marks[pixels], len(area))
    return np.asarray((marked >= np.maximum(fewest, share * area))[label] & pixels)


def closed(pixels: Flags, reach: int) -> Flags:
    """With gaps of up to twice `reach` filled."""
    return ~dilate(~dilate(pixels, reach), reach)
