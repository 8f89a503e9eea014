"""A plain backdrop, such as a studio's white or a drawing's paper, is one observation repeated.

It has little noise and any model fits it. Counted in full, it sets the medians by which noise is
measured, and then the subject passes for outliers.
"""

import numpy as np

from engine.color.pixels import Floats, Pixels, to_depth
from engine.learning.subsample import Flags, cells

SHARE, FEWEST_KEPT = 0.02, 64
FLAT = 3  # Levels by which the pixels of a flat patch may differ.
CELL = 16  # Levels. Flat patches in one such cell of the color cube repeat each other.


def surplus(patches: Floats, share: float = SHARE) -> Flags:
    """Which of (pixels, n, 3) patches to drop, so no flat color is over `share` of those kept."""
    flat = (np.ptp(patches, axis=0) <= FLAT).all(axis=1)
    dropped, rows = np.zeros_like(flat), np.flatnonzero(flat)
    if len(rows) <= share * len(flat):
        return dropped
    keys = cells(np.rint(patches[0, rows].T.clip(0, 255)).astype(np.uint8), CELL)
    counts = np.bincount(keys)
    most = max(share / (1 - share) * (len(flat) - counts.max()), FEWEST_KEPT)
    dropped[rows] = np.random.default_rng(0).random(len(rows)) * counts[keys] > most
    return dropped


def has_flat_subject(pixels: Pixels) -> bool:
    """Whether most pixels repeat their neighbor, those near the commonest color aside."""
    rows = to_depth(pixels[:: max(1, len(pixels) // 32), :, :3], np.uint8).astype(np.int32)
    colors = rows.reshape(-1, 3)
    keys = cells(colors.T.astype(np.uint8), CELL)
    backdrop = colors[keys == np.bincount(keys).argmax()].mean(axis=0)
    subject = (np.abs(rows[:, 1:] - backdrop) > CELL).any(axis=2)
    repeats = (rows[:, 1:] == rows[:, :-1]).all(axis=2)[subject]
    return bool(2 * np.count_nonzero(repeats) > repeats.size)
