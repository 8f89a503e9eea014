"""Parts of a picture as the patch model sees them. Teaching and finding frame them alike."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.base.threads import in_parallel
from engine.color.pixels import Bytes, Floats, Pixels
from engine.features.model import PATCH, patch_grid, patch_model
from engine.objects.memory import LAYERS

Box = tuple[float, float, float, float]  # Left, top, right and bottom, as shares of the picture.
Flags = NDArray[np.bool_]

WHOLE: Box = (0, 0, 1, 1)
OVERVIEW_PATCHES = 800
CLOSE_PATCHES = 1200
WORKING_SIDE = 1280  # Pixels. Outlines are found at up to this size, and followed at full size.

_MARGIN = 0.2  # Around an object, as a share of its size.
_FEWEST_PATCHES = 200
_PATCH_PIXELS = 8**2  # A patch with fewer pixels of the picture shows nothing new.
_WORTH_JOINING = 1.3  # One box may have this many times the area of those that it replaces.


def opaque_bytes(colors: Floats) -> Bytes:
    """8-bit RGB, in which what is transparent shows white, as on paper."""
    if colors.shape[2] == 4:
        colors = 1 + (colors[..., :3] - 1) * colors[..., 3:]
    return np.asarray(cv2.convertScaleAbs(np.maximum(colors, 0), alpha=255), np.uint8)


class Crop:
    """Parts of a step's `View`. They are cut from its overview where that has enough detail."""

    def __init__(self, view: Any) -> None:
        self._view = view
        self.size = view.height * view.width
        self.whole = opaque_bytes(view.overview(WORKING_SIDE))

    def __call__(self, longest: int, box: Box) -> Bytes:
        """The box, with about `longest` pixels a side or more, if the picture has so many."""
        part = self.whole[slices(box, self.whole.shape)]
        if len(self.whole) == self._view.height or max(part.shape) >= 0.75 * longest:
            return np.ascontiguousarray(part)
        return opaque_bytes(self._view.overview(longest, box))

    def look(self, views: Sequence[tuple[Box, int]], mirrored: bool = False) -> list[Floats]:
        """`patches_of` each box, in so many patches.

        They lie as in the picture, even if the model saw it `mirrored`.
        """
        way = -1 if mirrored else 1
        parts = [(self(round(1.3 * PATCH * count**0.5), box), count) for box, count in views]
        return in_parallel(lambda part: patches_of(part[0][:, ::way], part[1])[:, ::way], parts)

    def snapped(self, box: Box) -> Box:
        """The nearest box whose sides run between the overview's pixels."""
        (height, width), (rows, columns) = self.whole.shape[:2], slices(box, self.whole.shape)
        return columns.start / width, rows.start / height, columns.stop / width, rows.stop / height


def patches_of(pixels: Bytes, count: int) -> Floats:
    """(rows, columns, len(LAYERS), FEATURES): unit vectors for about `count` patches."""
    grid = patch_grid(pixels.shape[0], pixels.shape[1], count)
    features = patch_model().layer_features(pixels, grid, LAYERS)
    return np.asarray(features / np.linalg.norm(features, axis=-1, keepdims=True))


def resized(values: Pixels, shape: Sequence[int], method: int = cv2.INTER_LINEAR) -> Any:
    """`values` stretched to the height and width that `shape` begins with."""
    return cv2.resize(values, (shape[1], shape[0]), interpolation=method)


def slices(box: Box, shape: Sequence[int]) -> tuple[slice, slice]:
    """The rows and the columns of a box: at least one of each."""
    spans = []
    for start, stop, length in ((box[1], box[3], shape[0]), (box[0], box[2], shape[1])):
        first = min(round(start * length), length - 1)
        spans.append(slice(first, max(round(stop * length), first + 1)))
    return spans[0], spans[1]


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def framed(part: Flags, margin: float = _MARGIN, least: float = 2) -> Box:
    """The box around what is set in a map of the picture, with a margin and `least` pixels more."""
    height, width = part.shape
    left, top, across, down = cv2.boundingRect(part.view(np.uint8))
    pad = margin * (across * down) ** 0.5 + least
    return (
        max((left - pad) / width, 0),
        max((top - pad) / height, 0),
        min((left + across + pad) / width, 1),
        min((top + down + pad) / height, 1),
    )


def joined(boxes: Sequence[Box]) -> list[Box]:
    """The boxes in their order, with those that lie close together made one."""
    result, needed = list(boxes), list(map(area, boxes))
    while True:
        for first, second in combinations(range(len(result)), 2):
            one, other = result[first], result[second]
            both = (*np.minimum(one, other)[:2], *np.maximum(one, other)[2:])
            if area(both) <= _WORTH_JOINING * (needed[first] + needed[second]):
                result[first] = both
                needed[first] = min(needed[first] + needed[second], area(both))
                del result[second], needed[second]
                break
        else:
            return result


def shared_out(boxes: Sequence[Box], size: int) -> list[tuple[Box, int]]:
    """The boxes from the largest down, each with its patches, in a picture of `size` pixels."""
    total, result = sum(map(area, boxes)), []
    for box in sorted(boxes, key=area, reverse=True):
        share = CLOSE_PATCHES * (area(box) / total) ** 0.75
        count = min(share, area(box) * size / _PATCH_PIXELS)
        result.append((box, max(round(count), _FEWEST_PATCHES)))
    return result


def grown(part: Flags, reach: float) -> Flags:
    """The pixels within `reach` of those that are set."""
    return np.asarray(cv2.distanceTransform((~part).view(np.uint8), cv2.DIST_L2, 3) <= reach)


def largest(part: Flags, ratio: float) -> list[Flags]:
    """Up to 12 connected regions, from the largest down to `ratio` times smaller."""
    regions = components(part)[1]
    sizes = np.bincount(regions[part])
    return [regions == one for one in np.argsort(-sizes)[:12] if sizes[one] > sizes.max() / ratio]


def anchored(part: Flags, marks: Flags, fewest: float = 0) -> Flags:
    """The connected regions of `part` that hold more than `fewest` of the `marks`."""
    count, regions = components(part)
    return np.asarray((np.bincount(regions[part & marks], minlength=count + 1) > fewest)[regions])


def components(part: Flags) -> tuple[int, NDArray[np.int32]]:
    """How many connected regions there are, and each pixel's, from 1; 0 where it is not set."""
    count, labels = cv2.connectedComponents(part.view(np.uint8))
    return count - 1, np.asarray(labels, np.int32)
