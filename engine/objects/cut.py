"""Divide pixels in two, so that the border runs along the picture's edges.

This is the contrast-sensitive Potts model of graph-cut segmentation (Boykov and Jolly 2001), on
eight neighbors. It is solved by sequential tree-reweighted message passing (Kolmogorov 2006), which
comes close to the minimum cut in a fixed time.
"""

import cv2
import numpy as np

from engine.base.c_kernel import fast_c_kernel
from engine.color.pixels import Floats

_EDGE = 0.24  # The step in color, from which a border gets cheap.
_TEXTURE = 0.2  # The share of the mean squared step nearby that is added to that step's square.
_LEAST = 0.013  # What a border costs along the strongest edge, as a share of its cost on no edge.
_SWEEPS = 8


def cut(odds: Floats, planes: Floats, cost: float, reach: int) -> Floats:
    """Above 0 for the pixels on one side, and the higher the surer.

    Args:
        odds: each pixel's own log odds for that side.
        planes: (3, height, width) colors, in which 1 is a plain difference.
        cost: the log odds that parting two neighbors of one color costs.
        reach: the width in pixels over which texture is measured.
    """
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)), "edge")
    links = np.zeros((4, *padded.shape[1:]), np.float32)
    _steps(padded, links)
    usual = _EDGE**2 + _TEXTURE * cv2.blur(links.mean(axis=0), (reach, reach))
    _costs(links, usual, np.array([cost, cost / 2**0.5] * 2, np.float32))
    # The padding is linked to nothing.
    links[1:, 1] = links[:2, :, 1] = links[3, :, -2] = 0
    sums = np.pad(odds.astype(np.float32), 1)
    _pass_messages(sums, links, np.zeros_like(links), np.zeros_like(links))
    return sums[1:-1, 1:-1]


@fast_c_kernel
def _steps(planes: Floats, links: Floats) -> int:
    """The squared slope of color toward the left, upper left, upper and upper right neighbor."""
    for row in range(1, planes.shape[1] - 1):
        for way in range(4):
            above, start = row - min(way, 1), max(way - 1, 0)
            link, scale = links[way, row, 1:-1], np.float32(0.5 if way % 2 else 1)
            for plane in range(len(planes)):
                here, there = planes[plane, row, 1:-1], planes[plane, above, start:]
                for x in range(len(link)):
                    link[x] += (here[x] - there[x]) ** 2 * scale
    return 0


@fast_c_kernel
def _costs(links: Floats, usual: Floats, costs: Floats) -> int:
    """Turn each of the `_steps` into the cost of cutting there."""
    for way in range(4):
        for row in range(1, len(usual) - 1):
            link, scale, cost = links[way, row, 1:-1], usual[row, 1:-1], costs[way]
            for x in range(len(link)):
                link[x] = cost * (np.float32(_LEAST) + (scale[x] / (scale[x] + link[x])) ** 2)
    return 0


@fast_c_kernel
def _pass_messages(sums: Floats, links: Floats, forth: Floats, back: Floats) -> int:
    """Add to each pixel's odds the messages from its neighbors. They are stored like `links`."""
    height, width = sums.shape
    for _ in range(_SWEEPS):
        for row in range(1, height - 1):
            _along(sums[row], links[0, row], forth[0, row], back[0, row], 1)
            for way in range(1, 4):
                to = slice(3 - way, width + 1 - way)
                link, sent, got = links[way, row + 1], forth[way, row + 1], back[way, row + 1]
                _send(sums[row, 1:-1], sums[row + 1, to], link[to], sent[to], got[to])
        for row in range(height - 2, 0, -1):
            _along(sums[row], links[0, row], back[0, row], forth[0, row], -1)
            for way in range(1, 4):
                link, sent, got = links[way, row], back[way, row], forth[way, row]
                _send(sums[row, 1:-1], sums[row - 1, way - 1 :], link[1:], sent[1:], got[1:])
    return 0


def _along(sums: Floats, links: Floats, sent: Floats, got: Floats, step: int) -> None:
    """Pass messages from pixel to pixel of a row, to the right or the left."""
    source = 1 if step > 0 else len(sums) - 2
    total = sums[source]
    for _ in range(len(sums) - 3):
        at = max(source, source + step)
        message = min(max(total * np.float32(0.25) - got[at], -links[at]), links[at])
        source += step
        total = sums[source] - sent[at] + message
        sums[source], sent[at] = total, message


def _send(sources: Floats, targets: Floats, links: Floats, sent: Floats, got: Floats) -> None:
    """Pass messages from a row to the next. A pixel lies on four lines, which share its sum."""
    for x in range(len(sources)):
        message = min(max(sources[x] * np.float32(0.25) - got[x], -links[x]), links[x])
        targets[x] += message - sent[x]
        sent[x] = message
