"""Fit the memories of objects to pictures in which their pixels are known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.base.blas import one_blas_thread
from engine.base.progress import Progress
from engine.color.pixels import Bytes, Floats
from engine.learning.objects.collage import GRID, enlarged_views, small_template, sources_of
from engine.learning.objects.regions import Example
from engine.learning.objects.spared import LookAlikes, look_alike_boxes
from engine.lut.mapping import Lattice
from engine.objects import views
from engine.objects.histograms import color_cells, color_histogram
from engine.objects.memory import CLUSTER_UNIT, MOST_CLUSTERS, READOUT, ObjectMemory, Spared
from engine.objects.search import search
from engine.objects.views import Box, resized

RIDGE = 0.6  # For each picture.
DETAIL = 0.65  # Of an object's width and height: what a view of its details shows.
LEAST_MARGIN = 0.02  # Of the picture's longer side.
MOST_CLOSE_VIEWS = 3  # In a picture.
PATCHES_PER_CLUSTER = 6  # At least, on average, so that no center is one patch of a picture.
LLOYD_STEPS = 8
LATTICE_BYTES = 700_000  # For all objects. With a look around them, a file stays under 2 MB.


def teach(
    examples: Sequence[Example], changes: Sequence[Lattice], progress: Progress
) -> tuple[ObjectMemory, ...]:
    """One memory for each change, by ridge regression on the patches of several views.

    A first fit then searches the mirrored pictures, and the views that it takes teach as well. So
    whatever it would mistake for an object is learned from close up (hard negative mining). What
    resembles an object in those views and was left alone is remembered as its look-alikes.
    """
    cells = np.concatenate([color_cells(example.before)[1].ravel() for example in examples])
    owners = np.concatenate([example.labels.ravel() for example in examples])
    colors = [
        color_histogram(cells, (owners == index + 1).astype(np.float32))
        for index in range(len(changes))
    ]
    patches, small = _Patches(len(changes)), []
    for number in range(1, len(changes) + 1):
        small.append(small_template(sources := sources_of(examples, number)))
        for pixels, cover in enlarged_views(sources):
            patches.remember(views.patches_of(pixels, GRID**2), cover, number - 1)
    for done, example in enumerate(examples):
        progress("Learning what was edited", 0.6 * done / len(examples))
        patches.look(example, list(_views(example.labels, example.crop.size)))
    first = patches.memories(RIDGE * len(examples), small, colors, changes)
    alike = list(map(LookAlikes, first))
    for done, example in enumerate(examples):
        progress("Learning what was edited", 0.6 + 0.4 * done / len(examples))
        _mine(first, example, patches, alike)
    memories = patches.memories(RIDGE * len(examples), small, colors, changes)
    return tuple(
        replace(memory, spared=_spared(own)) for memory, own in zip(memories, alike, strict=True)
    )


def _mine(
    first: Sequence[ObjectMemory], example: Example, patches: "_Patches", alike: list[LookAlikes]
) -> None:
    """Learn from the views that a search takes, and from closer ones in an unchanged picture.

    The first fit has learned to pass over that picture as the overview shows it. So the search
    would not look closer, and its look-alikes would be unknown at any other size.
    """

    def look(boxes: Sequence[tuple[Box, int]], mirrored: bool = True) -> list[Floats]:
        seen = patches.look(example, boxes, mirrored)
        for (box, _), view in zip(boxes, seen, strict=True):
            part = views.slices(box, example.labels.shape)
            for number, own in enumerate(alike, 1):
                own.add(view, example.before[part], example.labels[part] == number)
        return seen

    search(first, example.crop, look)
    if not example.labels.any():
        (overview,) = example.crop.look([(views.WHOLE, views.OVERVIEW_PATCHES)])
        closer = views.shared_out(look_alike_boxes(first, overview), example.crop.size)
        look([(box, count // 2) for box, count in closer], mirrored=False)


def _spared(alike: LookAlikes) -> Spared | None:
    if len(patches := alike.patches()) < PATCHES_PER_CLUSTER:
        return None
    with one_blas_thread():
        return Spared(_clusters(patches), alike.colors())


class _Patches:
    """The normal equations of all patches that were looked at, and those that lay on objects."""

    def __init__(self, objects: int) -> None:
        self._normal, self._moments = np.zeros((READOUT, READOUT)), np.zeros((READOUT, objects))
        self._members: list[list[Floats]] = [[] for _ in range(objects)]

    def look(
        self, example: Example, boxes: Sequence[tuple[Box, int]], mirrored: bool = False
    ) -> list[Floats]:
        seen = example.crop.look(boxes, mirrored)
        for (box, _), patches in zip(boxes, seen, strict=True):
            self._add(patches, example.labels[views.slices(box, example.labels.shape)])
        return seen

    def _add(self, patches: Floats, labels: Bytes) -> None:
        design = np.ones((patches.shape[0] * patches.shape[1], READOUT), np.float32)
        design[:, :-1] = patches.reshape(len(design), -1)
        with one_blas_thread():
            self._normal += design.T @ design
            for index in range(len(self._members)):
                covered = self.remember(patches, (labels == index + 1).astype(np.float32), index)
                self._moments[:, index] += covered.ravel() @ design

    def remember(self, patches: Floats, inside: Floats, index: int) -> Floats:
        """Keep the patches that lie on an object for its clusters; say how much it covers each."""
        covered: Floats = resized(inside, patches.shape, cv2.INTER_AREA)
        self._members[index].append(patches[covered > np.clip(0.8 * covered.max(), 0.1, 0.5), -1])
        return covered

    def memories(
        self,
        ridge: float,
        small: Sequence[Floats],
        colors: Sequence[Bytes],
        changes: Sequence[Lattice],
    ) -> tuple[ObjectMemory, ...]:
        penalty = np.diag(np.r_[np.full(READOUT - 1, ridge), 0])
        with one_blas_thread():
            solved = np.linalg.solve(self._normal + penalty, self._moments)
            clusters = [_clusters(np.concatenate(members)) for members in self._members]
        readouts = solved.T.astype(np.float32, order="C")
        return tuple(map(ObjectMemory, readouts, small, clusters, colors, changes))


def _views(labels: Bytes, size: int) -> Iterator[tuple[Box, int]]:
    """Boxes and their numbers of patches: all of it, then each object near, far and in detail."""
    yield views.WHOLE, views.OVERVIEW_PATCHES
    least = LEAST_MARGIN * max(labels.shape)
    for number in np.unique(labels[labels > 0]):
        inside = labels == number
        largest = views.largest(inside, 50)
        boxes = views.joined([views.framed(one, least=least) for one in largest])
        for box, count in views.shared_out(boxes[:MOST_CLOSE_VIEWS], size):
            yield box, count * 2 // 3
        few = views.OVERVIEW_PATCHES // 4
        yield views.framed(inside, 0.8, least), few
        left, top, right, bottom = views.framed(largest[0], 0.05)
        across, down = (right - left) * DETAIL, (bottom - top) * DETAIL
        yield (left, top, left + across, top + down), few
        yield (right - across, bottom - down, right, bottom), few


def _clusters(vectors: Floats) -> NDArray[np.int8]:
    """Spherical k-means (Dhillon and Modha 2001)."""
    if not len(vectors):
        return np.zeros((1, vectors.shape[1]), np.int8)
    count = min(max(len(vectors) // PATCHES_PER_CLUSTER, 1), MOST_CLUSTERS)
    centers = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
    for _ in range(LLOYD_STEPS):
        nearest = (vectors @ centers.T).argmax(axis=1)
        centers = (np.unique(nearest)[:, None] == nearest).astype(np.float32) @ vectors
        centers /= np.linalg.norm(centers, axis=1, keepdims=True)
    return np.asarray(np.rint(centers / CLUSTER_UNIT).clip(-127, 127), np.int8)
