"""Bake a model of the change into a lattice, keeping grays gray and untouched colors untouched."""

import numpy as np

from engine.color.pixels import Floats
from engine.learning.bake.selective import clear_ripples, confine, softened
from engine.learning.fit.model import Model
from engine.learning.sample.samples import Samples
from engine.learning.sample.training_set import TrainingSet
from engine.lut.mapping import CHANGE_UNIT, Lattice

# One less than each divides the lattice's units of white, so that a gray can be stored exactly.
NODES, QUICK_NODES, STEPPED_NODES = 69, 35, 121
UNCHANGED = Lattice(np.zeros((2, 2, 2, 3), np.int16))
UNITS_PER_LEVEL = round(1 / (255 * CHANGE_UNIT))
LARGEST = np.iinfo(np.int16).max
FEWEST_PINNING = 1  # Noise-free pixels.
LARGEST_PIN = 12  # Levels. A larger one would be a spike among its neighbors.
COLORFUL, GRAY = 8, 1.0  # Levels of chroma.
# Noise may tint a few samples of a black-and-white edit, but a spot of color is kept on purpose.
FEWEST_COLORS, MOST_TINTED, MOST_VIVID = 3, 0.02, 0.0003


def bake(model: Model, training: TrainingSet, size: int) -> Lattice:
    """Tabulate a model on `size` nodes a side."""
    samples, noisy = training.bins, training.noisy
    if not samples.change.any() or not model.parts:
        return UNCHANGED
    size = STEPPED_NODES if model.stepped else size
    levels = np.linspace(0, 255, size, dtype=np.float32)
    nodes = np.stack(np.meshgrid(levels, levels, levels, indexing="ij", copy=False), axis=-1)
    change = model.change(nodes.reshape(-1, 3)).reshape(nodes.shape)
    _pin_ends(change, training.points)
    if _is_black_and_white(samples):
        gray = np.rint((nodes + change) @ np.full(3, UNITS_PER_LEVEL / 3, np.float32))
        gray = gray.clip(-LARGEST // 2, LARGEST - 1)
        # Odd nodes never interpolate to just half a level, where channels could round apart.
        gray += (1 - gray % 2) * np.sign(gray - 127.9 * UNITS_PER_LEVEL)
        units = gray[..., None] - np.rint(nodes * UNITS_PER_LEVEL)
        return Lattice(units.astype(np.int16))
    if model.selective:
        change = confine(softened(change, samples) if noisy else change, samples, noisy=noisy)
    change, dead_zone = clear_ripples(change, samples, noisy=noisy, sure=model.selective)
    return rounded(change, dead_zone)


def rounded(change: Floats, dead_zone: float) -> Lattice:
    """The lattice for an (n, n, n, 3) change in levels."""
    units = np.rint(change * UNITS_PER_LEVEL).clip(-LARGEST, LARGEST)
    return Lattice(units.astype(np.int16), dead_zone)


def _pin_ends(change: Floats, points: Samples) -> None:
    """Make black and white come out just as they were taught. Whole backdrops have those colors."""
    for node, level in (((0, 0, 0), 0), ((-1, -1, -1), 255)):
        rows = np.flatnonzero(np.abs(points.colors - level).max(axis=1) < 0.25)
        if points.weight[rows].sum() >= FEWEST_PINNING:
            miss = np.median(points.take(rows).residual(change[node]), axis=0)
            change[node] += miss * (np.abs(miss).max() < LARGEST_PIN)


def _is_black_and_white(samples: Samples) -> bool:
    colorful = samples.take(np.flatnonzero(np.ptp(samples.colors, axis=1) > COLORFUL))
    if len(colorful) < FEWEST_COLORS:
        return False
    chroma = np.ptp(colorful.colors + colorful.change, axis=1)
    tinted, vivid = (
        np.average(chroma > limit, weights=colorful.weight) for limit in (GRAY, COLORFUL)
    )
    return bool(tinted < MOST_TINTED and vivid < MOST_VIVID)
