"""Tell an object from the things like it that the artist left alone."""

import cv2
import numpy as np

from engine.color.pixels import Floats
from engine.objects import views
from engine.objects.histograms import Cells, color_histogram, color_overlap
from engine.objects.memory import ObjectMemory
from engine.objects.views import Flags

_DISTINCT = 0.9  # What the object has of coverage and of lead over its look-alikes, together.
_RESEMBLING = 1.2  # What a look-alike has of similarity and color overlap with them, together.
_TWIN = (0.7, 0.85)  # The similarity to them, over which colors come to be all that differs.
_CHANCE = 0.5  # The overlap of colors that unrelated things can have.
_TIE, _BY_LEAD = 0.015, 5  # The lead in features that says nothing, and the weight of any more.
_OWN_COLORS = 0.55  # The overlap with the object's colors that a tie calls for.
_CORES = (0.5, 0.6, 0.7)  # The coverages at which a region may fall into cores.
_FEWEST_PATCHES = 12  # In a core.


def margins(values: Floats, cells: Cells, memory: ObjectMemory) -> tuple[float, float]:
    """For a region: a margin that is below 0 if it is a look-alike, and the coverage it is owed.

    A region that resembles the look-alikes must lead toward the object. Colors count as much as
    features in that, because a look-alike in a new pose can have features nearer to the object's.
    Where the features favor neither, as those of mere blur do, it must have the object's colors.

    A twin in other colors teaches the readout to cover both of them less. That much is owed to a
    region in the object's colors.

    Args:
        values, cells: the search's four maps at the region's pixels, and their color cells.
    """
    if memory.spared is None:
        return np.inf, 0
    weights = values[2] ** 3
    colors = color_histogram(cells, weights)
    own, other = (color_overlap(colors, one) for one in (memory.colors, memory.spared.colors))
    coverage, spared = np.quantile(values[::3], 0.9, axis=1)
    lead = np.average(values[1] - values[3], weights=weights)
    margin = min(
        max(coverage + lead + own - other - _DISTINCT, _RESEMBLING - spared - other),
        max(_BY_LEAD * (lead - _TIE), own - _OWN_COLORS),
    )
    owed = max(own - max(other, _CHANCE), 0) * np.interp(spared, _TWIN, (0, 1))
    return float(margin), float(owed)


def adjoining(
    region: Flags, maps: Floats, memory: ObjectMemory, patch: Floats, cells: Cells
) -> Flags:
    """The parts of a region that are look-alikes, which only touch the object."""
    box = views.slices(views.framed(region, 0, 0), region.shape)
    values, result = maps[:, box[0], box[1]], np.zeros_like(region)
    for level in _CORES if memory.spared else ():
        parts = _parts(region[box], values[2] > level, patch[box])
        spared = [one for one in parts if margins(values[:, one], cells[box][one], memory)[0] < 0]
        if 0 < len(spared) < len(parts):
            result[box] = np.any(spared, axis=0)
            break
    return result


def _parts(region: Flags, covered: Flags, patch: Floats) -> list[Flags]:
    """What lies nearest to each well `covered` core of a region, if it has several."""
    cores = views.components(region & covered)[1]
    large = np.flatnonzero(np.bincount(cores[region], patch[region] ** -2)[1:] >= _FEWEST_PATCHES)
    if len(large) < 2:
        return []
    gaps = [cv2.distanceTransform((cores != one + 1).view("u1"), cv2.DIST_L2, 3) for one in large]
    nearest = np.argmin(gaps, axis=0)
    return [region & (nearest == index) for index in range(len(large))]
