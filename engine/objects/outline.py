"""From coverage by patch to a decision for each pixel, with the help of the pixels' colors.

To each pixel's own evidence comes what neighbors of a like color were judged to be, in a few
mean-field steps of a dense random field (Krähenbühl and Koltun 2011). A graph cut then moves the
outline onto the picture's edges, so that a stretch of one material is taken whole or not at all.
"""

import cv2
import numpy as np

from engine.base.c_kernel import fast_c_kernel
from engine.base.threads import in_spans
from engine.color.pixels import Bytes, Floats
from engine.objects.cut import cut
from engine.objects.evidence import pixel_odds, sigmoid
from engine.objects.histograms import Cells
from engine.objects.views import resized

_NEIGHBORS = 5.0  # The log odds that they are worth.
_BORDER = 5.0  # For each pixel of a patch's side: what it costs to part two pixels of one color.
_CUT_ODDS = (2, 3)  # The least and the most that a pixel gets for its side of the cut.
_PATCH_PIXELS = 16  # The cut is made in a copy whose patches are at most this wide.
_LIKE_COLOR = 19.0  # In CIELAB, with differences in a and b counted twice.
_FLARE = 30  # Added to L before its logarithm is taken, by which an edge in shade counts in full.
_SPACINGS = (0.7, 0.4)  # Of the neighbors in each step, in patches.
_REACH = 2  # Neighbors to each side.


def log_odds(
    lab: Bytes, cells: Cells, coverage: Floats, near: Floats, taught: Bytes, patch: float
) -> Floats:
    """Above 0 for the pixels of an object.

    Args:
        near: 1 on and around the regions that were found, and 0 elsewhere.
        taught: the histogram of the object's colors when it was taught.
        patch: the side of a patch, in pixels.
    """
    factor = min(_PATCH_PIXELS / patch, 1)
    shape = [max(round(side * factor), 1) for side in cells.shape]
    planes, width = _planes(resized(lab, shape, cv2.INTER_AREA)), patch * factor
    own = pixel_odds(lab, cells, resized(coverage, shape), resized(near, shape), taught, width)
    odds = own
    for spacing in (max(round(width * share), 1) for share in _SPACINGS):
        odds = own + _NEIGHBORS * (2 * _bilateral(sigmoid(odds), planes, spacing) - 1)
    side = np.where(cut(odds, planes, _BORDER * width, round(width) | 1) > 0, 1, -1).astype("f4")
    odds = side * (side * odds).clip(*_CUT_ODDS)
    if factor < 1:
        odds, planes = resized(odds, cells.shape), _planes(lab)
    return _bilateral(odds, planes, max(round(patch / 10), 1))


def _planes(lab: Bytes) -> Floats:
    """(3, height, width) colors, in which 1 is a plain difference."""
    levels = np.arange(256, dtype=np.float32)
    tables = ((50 + _FLARE) * np.log(levels / 2.55 + _FLARE), 2 * levels, 2 * levels)
    return np.array(list(map(cv2.LUT, cv2.split(lab), (table / _LIKE_COLOR for table in tables))))


def _bilateral(values: Floats, planes: Floats, spacing: int) -> Floats:
    """The mean of `values` over neighbors `spacing` apart, as far as their colors are alike."""
    values = np.ascontiguousarray(values, np.float32)
    sums, counts = np.zeros_like(values), np.zeros_like(values)

    def rows(span: slice) -> None:
        _bilateral_rows(values, planes, spacing, span.start, span.stop, sums, counts)

    in_spans(rows, len(values), 64)
    return sums / counts


@fast_c_kernel
def _bilateral_rows(
    values: Floats,
    planes: Floats,
    spacing: int,
    start: int,
    stop: int,
    sums: Floats,
    counts: Floats,
) -> int:
    height, width = values.shape
    for row in range(start, stop):
        totals, weights = sums[row], counts[row]
        for down in range(-_REACH, _REACH + 1):
            for across in range(-_REACH, _REACH + 1):
                other, shift = row + down * spacing, across * spacing
                if not 0 <= other < height or abs(shift) >= width:
                    continue
                here = slice(max(-shift, 0), width - max(shift, 0))
                there = slice(max(shift, 0), width - max(-shift, 0))
                l0, a0, b0 = planes[0, row, here], planes[1, row, here], planes[2, row, here]
                l1, a1 = planes[0, other, there], planes[1, other, there]
                b1, value = planes[2, other, there], values[other, there]
                total, weight = totals[here], weights[here]
                for x in range(len(value)):
                    gap = (l0[x] - l1[x]) ** 2 + (a0[x] - a1[x]) ** 2 + (b0[x] - b1[x]) ** 2
                    gap += np.float32(1)
                    likeness = np.float32(1) / (gap * gap * gap)
                    total[x] += likeness * value[x]
                    weight[x] += likeness
    return 0
