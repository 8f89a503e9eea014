"""How likely each region that the search proposes is to be the taught object."""

import numpy as np
from numpy.typing import NDArray

from engine.color.pixels import Floats
from engine.objects import look_alikes, views
from engine.objects.histograms import Cells, color_histogram, color_overlap
from engine.objects.memory import ObjectMemory

# Scores. From FOUND on a region is taken for the object; from DOUBTFUL to SURE, users hear.
CANDIDATE, DOUBTFUL, FOUND, SURE = 0.5, 0.56, 0.63, 0.7
COVERED = 0.35  # The coverage from which patches form a region.

_FEWEST_PATCHES, _LEAST_SIMILARITY = 2.5, 0.45
_BESIDE = 2.5  # Patches from a region, within which one of fewer patches is a part of it.
# A region's score is its similarity, moved by how its coverage and colors differ from the usual.
_BY_COVERAGE, _USUAL_COVERAGE, _BY_COLORS, _USUAL_COLORS = 0.8, 0.7, 0.22, 0.5
_FULL = 0.8  # More coverage says no more, since things that teaching never showed may get any.
_AGAIN = 0.1  # The most that a region gains because the picture surely shows the object.
# In a new pose, coverage and similarity fall together. Where coverage is less than this share of
# the similarity, the thing is one that teaching showed and spared.
_SPARED = 0.75
_WHOLE = 0.62  # The coverage below which only scraps of a region would be outlined.


def region_scores(maps: Floats, memory: ObjectMemory, patch: Floats, cells: Cells) -> Floats:
    """For each pixel, the score of its region, and 0 outside all regions.

    Args:
        maps: (4, height, width): the readout's coverage, similarity, propagated coverage, and
            similarity to the look-alikes.
        patch, cells: for each pixel, the side of the patches it was seen in, and its color cell.
    """
    count, labels = views.components(maps[2] > COVERED)
    inside = np.flatnonzero(labels)
    inside = inside[np.argsort(labels.flat[inside], kind="stable")]
    ends = np.cumsum(np.bincount(labels.ravel(), minlength=count + 1)[1:])
    scores, limits = np.zeros((2, count + 1), np.float32)
    specks = []
    for label, at in enumerate(np.split(inside, ends)[:-1], 1):
        if (patch.flat[at] ** -2).sum() < _FEWEST_PATCHES:
            specks.append(at)
            continue
        values = maps.reshape(len(maps), -1)[:, at]
        coverage, similarity, propagated = np.quantile(values[:3], 0.9, axis=1)  # Its best tenth.
        if similarity < _LEAST_SIMILARITY:
            continue
        distinct, owed = look_alikes.margins(values, cells.flat[at], memory)
        coverage += owed
        overlap = color_overlap(color_histogram(cells.flat[at], values[2] ** 3), memory.colors)
        scores[label] = similarity + _BY_COVERAGE * (min(coverage, _FULL) - _USUAL_COVERAGE)
        scores[label] += _BY_COLORS * (overlap - _USUAL_COLORS)
        margin = min(coverage / similarity - _SPARED, max(coverage, propagated) - _WHOLE, distinct)
        limits[label] = FOUND + 2 * margin
    best = np.minimum(scores, limits).max()
    scores[scores < best] += np.clip(best - SURE, 0, _AGAIN)
    result = np.asarray(np.minimum(scores, limits).clip(0)[labels], np.float32)
    for taken in np.flatnonzero(np.minimum(scores, limits) >= FOUND):
        result[look_alikes.adjoining(labels == taken, maps, memory, patch, cells)] = 0
    beside = [_best_beside(at, result, patch) for at in specks]
    for at, score in zip(specks, beside, strict=True):
        result.flat[at] = score
    return result


def _best_beside(speck: NDArray[np.intp], scores: Floats, patch: Floats) -> float:
    """A speck can't be judged, but beside a region it may be a thin part, such as a pennant."""
    reach = round(_BESIDE * float(patch.flat[speck].max()))
    rows, columns = (
        slice(max(places.min() - reach, 0), places.max() + reach + 1)
        for places in np.unravel_index(speck, scores.shape)
    )
    return float(scores[rows, columns].max())
