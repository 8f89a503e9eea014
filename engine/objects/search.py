"""Where in a picture the objects are, patch by patch: one overview, then closer views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from engine.color.pixels import Floats
from engine.objects import views
from engine.objects.histograms import color_cells
from engine.objects.memory import ObjectMemory
from engine.objects.propagation import propagated
from engine.objects.scoring import region_scores
from engine.objects.spots import narrowed, small_spots
from engine.objects.views import Box, Crop, resized

# The features of some boxes, each in about so many patches.
Look = Callable[[Sequence[tuple[Box, int]]], list[Floats]]

UNRELATED = 0.2  # A patch this unlike the object is no part of it, whatever the readout says.

_MAP_SIDE = 640
_HINT = 0.25  # The coverage from which a region is worth a closer view.
_MOST_CANDIDATES, _MOST_VIEWS = 16, 8
_SPOT_PATCHES = 144
_SPOT_BLUR = 2  # A spot's view may cut an object, so later views count it as this much coarser.
# For each round of closer views: the similarity that a region needs, and the least magnification.
_ROUNDS = ((0.5, 1.2), (0.56, 2.0))


@dataclass(frozen=True, eq=False)
class Sighting:
    """Maps of the whole picture.

    Attributes:
        coverage: (objects, height, width), near 1 where each seems to be.
        score: likewise: that of the region which a pixel is in, and 0 outside all regions.
        patch: (height, width): the side of the finest patches that each place was seen in.
    """

    coverage: Floats
    score: Floats
    patch: Floats


def search(memories: Sequence[ObjectMemory], crop: Crop, look: Look) -> Sighting:
    """Look for each object in a picture."""
    factor = _MAP_SIDE / max(crop.whole.shape[:2])
    shape = tuple(max(round(side * factor), 1) for side in crop.whole.shape[:2])
    if (crop.whole == crop.whole[0, 0]).all():
        nothing = np.zeros((len(memories), *shape), np.float32)
        return Sighting(nothing, nothing, nothing[0] + 1)
    (overview,) = look([(views.WHOLE, views.OVERVIEW_PATCHES)])
    maps = _stretched(scores := _scores(memories, overview), shape)
    patch = np.full(shape, _MAP_SIDE / max(overview.shape[:2]), np.float32)

    def look_closer(boxes: Sequence[tuple[Box, int]], least_zoom: float, blur: float = 1) -> None:
        boxes = [(box, count) for box, count in boxes if _zoom(patch, box, count) >= least_zoom]
        for (box, count), patches in zip(boxes, look(boxes), strict=True):
            rows, columns = views.slices(box, shape)
            part, coarse = maps[:, :, rows, columns], patch[rows, columns]
            fine = (coarse.size / count) ** 0.5
            # Each view counts by its patches along a side, cubed.
            weight = _feathered(box, coarse.shape) / (1 + (fine / coarse) ** 3)
            part += (_stretched(_scores(memories, patches), coarse.shape) - part) * weight
            np.minimum(coarse, fine * blur, out=coarse)

    plain = ((scores[0] > _HINT) & (scores[1] > _ROUNDS[0][0])).any(axis=0)
    spots = small_spots(memories, overview, crop.whole, views.grown(plain, 1.5))
    look_closer([(box, _SPOT_PATCHES) for box in spots], 2, _SPOT_BLUR)
    look_closer(
        [(box, _SPOT_PATCHES) for box in narrowed(spots, maps[0] + maps[1])], 1.2, _SPOT_BLUR
    )
    for least_similarity, least_zoom in _ROUNDS:
        boxes = _candidates(maps, patch, least_similarity)
        look_closer(views.shared_out(boxes, crop.size), least_zoom)
    cells = color_cells(resized(crop.whole, shape, cv2.INTER_AREA))[1]
    each = zip(maps.swapaxes(0, 1), memories, strict=True)
    score = np.array([region_scores(own, memory, patch, cells) for own, memory in each])
    return Sighting(maps[2], score, patch)


def _zoom(patch: Floats, box: Box, count: int) -> float:
    """How much finer a view would be than those that its box was seen in."""
    coarse = patch[views.slices(box, patch.shape)]
    return float(np.median(coarse) / (coarse.size / count) ** 0.5)


def _scores(memories: Sequence[ObjectMemory], patches: Floats) -> Floats:
    """(4, objects, rows, columns): the maps that `region_scores` takes."""
    similarity = np.array([memory.similarity(patches) for memory in memories])
    coverage = np.array([memory.coverage(patches) for memory in memories])
    coverage *= (similarity / UNRELATED - 1).clip(0, 1)
    spared = np.array([memory.spared_similarity(patches) for memory in memories])
    return np.array([coverage, similarity, propagated(coverage, similarity, patches), spared])


def _stretched(scores: Floats, shape: Sequence[int]) -> Floats:
    return np.array([[resized(one, shape, cv2.INTER_CUBIC) for one in kind] for kind in scores])


def _candidates(maps: Floats, patch: Floats, least_similarity: float) -> list[Box]:
    """Boxes around the regions that are worth a closer view, the likeliest first."""
    ranked = []
    for coverage, similarity in zip(*maps[:2], strict=True):
        count, labels = views.components((coverage > _HINT) & (similarity > UNRELATED * 2))
        for label in range(1, count + 1):
            region = labels == label
            if (best := similarity[region].max()) > least_similarity:
                box = views.framed(region, least=1.2 * float(patch[region].mean()))
                ranked.append((-best - coverage[region].max() / 2, box))
    boxes = [box for _, box in sorted(ranked)[:_MOST_CANDIDATES]]
    return views.joined(boxes)[:_MOST_VIEWS]


def _feathered(box: Box, shape: Sequence[int]) -> Floats:
    """A close view's weight, which fades toward those of its sides that lie inside the picture."""
    fade = 0.06 * min(shape)
    ramps = []
    for length, start, stop in ((shape[0], box[1], box[3]), (shape[1], box[0], box[2])):
        ramp = ((np.arange(length, dtype=np.float32) + 0.5) / fade).clip(0, 1)
        ramps.append(np.minimum(np.maximum(ramp, start == 0), np.maximum(ramp[::-1], stop == 1)))
    return np.asarray(np.outer(*ramps), np.float32)
