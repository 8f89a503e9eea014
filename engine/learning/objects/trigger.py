"""Whether to look for objects at all. Most lossless pairs are spared that, and OpenCV's import."""

from collections.abc import Sequence

import numpy as np

from engine.learning.pair import Pair
from engine.learning.subsample import distance, overview
from engine.steps.learn import LearnSettings

GLANCE_PIXELS = 2000
UNCHANGED = 3  # Levels, which most pixels of an unchanged pair stay within even as a JPEG.


def may_show_objects(pairs: Sequence[Pair], settings: LearnSettings) -> bool:
    """Whether a weighed pair may be more than a color edit, or be contradicted by another."""
    if settings.window != (1, 1) or not pairs:
        return False
    if settings.target == "objects" or any(pair.regions is not None for pair in pairs):
        return True
    return len(pairs) > 1 and all(map(_is_mostly_unchanged, pairs))


def _is_mostly_unchanged(pair: Pair) -> bool:
    view = overview(pair, GLANCE_PIXELS)
    return bool(np.median(distance(view.before, view.after)) <= UNCHANGED)
