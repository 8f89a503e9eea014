"""Let patches of one material share their coverage (label propagation, Zhu and Ghahramani 2002).

The readout knows only the taught picture. Within a new one, the parts that it is sure of show what
the object and its surroundings look like there, and so speak for the parts that it is unsure of.
"""

import numpy as np

from engine.base.blas import one_blas_thread
from engine.color.pixels import Floats

_LAYERS = 2  # The early ones, which say most about the material.
_SOFTNESS = 0.1  # The fall in cosine at which a patch counts e times less.
_INSIDE, _OUTSIDE, _RAMP = 0.6, 0.3, 0.2  # The coverage at which a patch half speaks for a side.
_SHARE = 0.4  # Of the result, which the other patches decide.
_PART = 0.3  # The coverage from which a patch counts toward the object's best.
# As shares of the best: the similarity and the coverage over which trust in a patch rises to 1.
_ALIKE, _WELL_COVERED = (0.4, 0.7), (0.6, 0.85)


def propagated(coverage: Floats, similarity: Floats, patches: Floats) -> Floats:
    """(objects, rows, columns) coverage of one view, evened out among its `patches`."""
    if coverage.max() < _PART or coverage[0].size < 2:
        return coverage
    each = [_leveled(*map(np.ravel, one)) for one in zip(coverage, similarity, strict=True)]
    own, trusted = np.array(each, np.float32).swapaxes(0, 1)
    sides = (np.r_[trusted - _INSIDE, _OUTSIDE - trusted] / _RAMP + 0.5).clip(0, 1)
    features = patches[:, :, :_LAYERS].reshape(own.shape[1], -1)
    features = features - features.mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True) * _SOFTNESS**0.5 + 1e-6
    with one_blas_thread():
        links = features @ features.T
        np.exp(links, out=links)
        np.fill_diagonal(links, 0)
        inside, outside = np.split(sides @ links, 2)
    voted = (inside + 1e-6 * own) / (inside + outside + 1e-6)
    return np.asarray(own + _SHARE * (voted - own), np.float32).reshape(coverage.shape)


def _leveled(coverage: Floats, similarity: Floats) -> tuple[Floats, Floats]:
    """One object's coverage, measured against its best patches, and as far as it is trusted.

    In a new pose or light, all of an object gets less coverage, and about half of that is given
    back. Things that teaching never showed get a middling coverage, which is not trusted where the
    object beside them is much more like its clusters.
    """
    if not (covered := coverage > _PART).any():
        return coverage, coverage
    level, best = (float(np.quantile(one[covered], 0.98)) for one in (coverage, similarity))
    level = min(max(level, 0.5), 1)
    trust = np.maximum(
        np.interp(similarity / best, _ALIKE, (0, 1)),
        np.interp(coverage / level, _WELL_COVERED, (0, 1)),
    )
    leveled = coverage * np.float32(0.5 + 0.5 / level)
    return leveled, leveled * trust.astype(np.float32)
