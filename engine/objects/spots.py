"""Places where an object may be that is too small for the overview to show.

A place stands out from its surroundings by its features, or by holding the object's colors where
the picture has few of them (histogram backprojection, Swain and Ballard 1991).
"""

from collections.abc import Sequence

import cv2
import numpy as np

from engine.color.pixels import Bytes, Floats
from engine.objects.histograms import Cells, color_cells, color_ratios
from engine.objects.memory import ObjectMemory
from engine.objects.views import Box, Flags, components, framed, resized, slices

_COLORS = 0.46  # What the colors count for, beside a `small_score`.
_LEAST = 0.4  # Their sum, from which a place is worth a glance.
_MOST_SPOTS = 4
_REACH = 1.5  # The overview's patches to each side of a spot, which its box holds.
_PROMISING, _MARGIN = 0.7, 0.3  # The likeness that earns a second view, and the margin of that.
_STEPS, _PIXELS = 2, 12  # Along a patch: the places that are scored, and the pixels that are read.


def small_spots(
    memories: Sequence[ObjectMemory], patches: Floats, pixels: Bytes, known: Flags
) -> list[Box]:
    """Boxes around the likeliest places, from the overview's `patches` that are not `known`."""
    grid = np.array(patches.shape[:2])
    cells = color_cells(resized(pixels, grid * _PIXELS, cv2.INTER_AREA))[1]
    peaks = np.max([_standing_out(memory, patches, cells) for memory in memories], axis=0)
    peaks[peaks < cv2.dilate(peaks, np.ones((3, 3)))] = 0
    peaks[resized(known.view(np.uint8), peaks.shape, cv2.INTER_NEAREST) > 0] = 0
    boxes: list[Box] = []
    while len(boxes) < _MOST_SPOTS and peaks.max() > _LEAST:
        center = (np.array(np.unravel_index(peaks.argmax(), peaks.shape)) + 0.5) / _STEPS
        corners = (center + np.array([[-_REACH], [_REACH]])) / grid
        top, left, bottom, right = corners.clip(0, 1).ravel().tolist()
        boxes.append((left, top, right, bottom))
        peaks[slices(boxes[-1], peaks.shape)] = 0
    return boxes


def narrowed(spots: Sequence[Box], likeness: Floats) -> list[Box]:
    """A tight box around the best place in any of the `spots`, if one is promising.

    Args:
        likeness: (objects, height, width): coverage plus similarity, once the spots were seen.
    """
    looked = np.zeros(likeness.shape[1:], np.float32)
    for box in spots:
        looked[slices(box, looked.shape)] = 1
    values = likeness.max(axis=0) * looked
    if (best := values.max()) <= _PROMISING:
        return []
    labels = components(values >= (best + np.median(values[looked > 0])) / 2)[1]
    side = min(looked[slices(spots[0], looked.shape)].shape)
    return [framed(labels == labels.flat[values.argmax()], _MARGIN, side / 10)]


def _standing_out(memory: ObjectMemory, patches: Floats, cells: Cells) -> Floats:
    shape = np.array(patches.shape[:2]) * _STEPS
    small = memory.small_score(patches)
    small = resized(small - cv2.GaussianBlur(small, (0, 0), 2), shape, cv2.INTER_CUBIC)
    # The root, as in the Bhattacharyya coefficient, so that no one rare color decides.
    roots = np.exp(color_ratios(cells, memory.colors).clip(max=5) / 2)
    colors = resized(roots, shape, cv2.INTER_AREA)
    center, around = (cv2.GaussianBlur(colors, (0, 0), sigma * _STEPS) for sigma in (0.4, 1.5))
    return np.asarray(small + _COLORS * (center - around))
