"""What is remembered of an object. A `.huememo` stores these arrays; none holds a position."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.color.pixels import Bytes, Floats
from engine.features.model import FEATURES
from engine.lut.mapping import Lattice

LAYERS = (3, 6, 9, 12)  # Of the patch model.
READOUT = len(LAYERS) * FEATURES + 1
MOST_OBJECTS, MOST_CLUSTERS = 6, 64
COLOR_CELLS = (16, 64, 64)  # Along CIELAB's L, a and b.
CLUSTER_UNIT = 1 / 256
EDGE_REACH = 16  # Pixels, on which the result of a pixel on an edge may depend.
EDGE_LAYERS = ((20, 48), (48, 32), (32, 8))  # The inputs and outputs of each.
EDGE_WEIGHTS = sum((inputs + 1) * outputs for inputs, outputs in EDGE_LAYERS)


@dataclass(frozen=True, eq=False)
class Spared:
    """The things like an object that the artist left alone: `clusters` and `colors`, as its own."""

    clusters: NDArray[np.int8]
    colors: Bytes


@dataclass(frozen=True, eq=False)
class ObjectMemory:
    """One kind of thing, and what becomes of its colors.

    Attributes:
        readout: (READOUT,) weights and a bias, which estimate how much of a patch it covers.
        small: (READOUT - 1,) weights that score it higher than its surroundings when it is small.
        clusters: (n, FEATURES) unit vectors in CLUSTER_UNITs: centers of its patches' last layer.
        colors: COLOR_CELLS: how common each color is in it, on a logarithmic scale.
        spared: its look-alikes, if teaching showed any.
    """

    readout: Floats
    small: Floats
    clusters: NDArray[np.int8]
    colors: Bytes
    change: Lattice
    spared: Spared | None = None

    def coverage(self, patches: Floats) -> Floats:
        """Near 1 on the object and 0 on its taught surroundings, but arbitrary on other things."""
        flat = patches.reshape(*patches.shape[:2], -1)
        return np.asarray(np.einsum("rcf,f->rc", flat, self.readout[:-1]) + self.readout[-1])

    def small_score(self, patches: Floats) -> Floats:
        """About 1 more on an object that is only a few patches wide than around it."""
        return np.asarray(
            np.einsum("rcf,f->rc", patches.reshape(*patches.shape[:2], -1), self.small)
        )

    def similarity(self, patches: Floats) -> Floats:
        """Each patch's cosine to the nearest cluster, which tells the object from other things."""
        return _nearest(self.clusters, patches)

    def spared_similarity(self, patches: Floats) -> Floats:
        """Each patch's cosine to the nearest cluster of the look-alikes, or 0 without any."""
        if self.spared is None:
            return np.zeros(patches.shape[:2], np.float32)
        return _nearest(self.spared.clusters, patches)


def _nearest(clusters: NDArray[np.int8], patches: Floats) -> Floats:
    centers = clusters * np.float32(CLUSTER_UNIT)
    return np.asarray(np.einsum("rcf,kf->rck", patches[:, :, -1], centers).max(axis=2))
