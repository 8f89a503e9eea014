"""The things that resemble an object, and that the artist left alone."""

from collections.abc import Sequence

import cv2
import numpy as np

from engine.color.pixels import Bytes, Floats
from engine.objects import views
from engine.objects.histograms import Cells, color_cells, color_histogram
from engine.objects.memory import FEATURES, ObjectMemory
from engine.objects.views import Box, Flags, resized

ALIKE = 0.45  # The similarity from which a patch that was left alone is a look-alike's.
MOST_VIEWS = 2  # In a picture.
FEWEST_PATCHES = 2  # Of the overview, in a look-alike that gets a closer view.
PIXELS = 6  # Along a patch: those whose colors are counted.


def look_alike_boxes(memories: Sequence[ObjectMemory], overview: Floats) -> list[Box]:
    """Boxes around the things in a picture without objects that are most like any object."""
    similarity = np.max([memory.similarity(overview) for memory in memories], axis=0)
    excess = (similarity - ALIKE).clip(0)
    regions = views.components(excess > 0)[1]
    ranked = np.argsort(-np.bincount(regions.ravel(), excess.ravel()))[:MOST_VIEWS]
    parts = [regions == one for one in ranked if one]
    plain = [one for one in parts if one.sum() >= FEWEST_PATCHES]
    return views.joined([views.framed(one, least=1) for one in plain])


class LookAlikes:
    """The patches of one object's look-alikes, and their colors."""

    def __init__(self, memory: ObjectMemory) -> None:
        self._memory = memory
        self._patches: list[Floats] = [np.zeros((0, FEATURES), np.float32)]
        self._cells: list[Cells] = [np.zeros(0, np.int32)]
        self._weights: list[Floats] = [np.zeros(0, np.float32)]

    def add(self, patches: Floats, pixels: Bytes, inside: Flags) -> None:
        """Take them from a view, given its pixels and those that are the object's."""
        excess = (self._memory.similarity(patches) - ALIKE).clip(0) * _apart(inside, patches.shape)
        shape = np.array(excess.shape) * PIXELS
        weights = resized(excess, shape, cv2.INTER_NEAREST)
        self._patches.append(patches[excess > 0, -1])
        self._cells.append(color_cells(resized(pixels, shape, cv2.INTER_AREA))[1][weights > 0])
        self._weights.append(weights[weights > 0])

    def patches(self) -> Floats:
        return np.concatenate(self._patches)

    def colors(self) -> Bytes:
        return color_histogram(np.concatenate(self._cells), np.concatenate(self._weights))


def _apart(inside: Flags, grid: Sequence[int]) -> Flags:
    """The patches that hold none of an object, and lie beside none that does."""
    touched = resized(inside.astype(np.float32), grid, cv2.INTER_AREA) > 0
    return ~views.grown(touched, 1.5)
