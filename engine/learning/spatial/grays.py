"""What a pair's samples say of the curve that its edit applies to grays."""

from itertools import combinations_with_replacement

import numpy as np

from engine.color.pixels import Floats
from engine.learning.algebra import Doubles
from engine.learning.spatial.loss import LEVEL, MIXING
from engine.learning.spatial.scenes import Scene
from engine.spatial.light import TO_PROPHOTO, encoded_of, linear_of

KNOTS = np.linspace(0, 1, 33, dtype=np.float32)
INDEPENDENT = 300  # Samples share their errors, so all of them count as no more than so many.
ROUNDING = 0.3 * LEVEL
CHROMA_SPREAD = 0.3  # Of the coefficient of a term of chroma.


def gray_likelihood(scene: Scene) -> tuple[Doubles, Doubles]:
    """The `precision` and the `pull` of the `change` that the edit adds to the gray at each knot.

    The log likelihood is `change @ pull - change @ precision @ change / 2`, plus a constant. It is
    from a robust regression of ProPhoto's green, which warming and toning commonly leave alone.
    Terms of chroma take up changes of saturation and hue, and are then integrated out.
    """
    unclipped = (scene.after.max(axis=0) < 1 - LEVEL) & (scene.after.min(axis=0) > LEVEL / 2)
    if not unclipped.any():
        return np.zeros((len(KNOTS), len(KNOTS))), np.zeros(len(KNOTS))
    before, after = (_in_prophoto(side[:, unclipped]) for side in (scene.before, scene.after))
    design = np.vstack([knot_shares(before[1]), _chroma_terms(before)]).astype(np.float64)
    change, mixing = after[1] - before[1], MIXING**2 * scene.variance[unclipped]
    weighted, ridge = design, 1e-4 * np.eye(len(design))
    for _ in range(3):
        misses = change - np.linalg.solve(weighted @ design.T + ridge, weighted @ change) @ design
        noise = max(1.5 * float(np.median(np.abs(misses))), ROUNDING) ** 2
        weighted = design * (noise / (noise + (misses**2 + mixing) / 4))
    normal = weighted @ np.c_[design.T, change] * (min(INDEPENDENT / len(change), 1) / noise)
    gray, chroma = np.s_[: len(KNOTS)], np.s_[len(KNOTS) : len(design)]
    prior = np.eye(len(design) - len(KNOTS)) / CHROMA_SPREAD**2
    taken = normal[gray, chroma] @ np.linalg.solve(normal[chroma, chroma] + prior, normal[chroma])
    rest = normal[gray] - taken
    return rest[:, gray], rest[:, -1]


def knot_shares(tones: Floats) -> Floats:
    """(knots, n): the weights that interpolate linearly at those tones."""
    return np.asarray(np.maximum(1 - np.abs(tones - KNOTS[:, None]) * (len(KNOTS) - 1), 0))


def _in_prophoto(colors: Floats) -> Floats:
    matrix = np.array(TO_PROPHOTO).reshape(3, 3)
    return encoded_of(matrix @ linear_of(np.ascontiguousarray(colors)))


def _chroma_terms(colors: Floats) -> Floats:
    """(terms, n), which are all 0 for a gray."""
    chromas = np.array([colors[0], colors[2], colors.max(axis=0), colors.min(axis=0)]) - colors[1]
    tone = 2 * colors[1] - 1
    products = [3 * one * other for one, other in combinations_with_replacement(chromas[:3], 2)]
    return np.vstack([chromas, chromas * tone, chromas * tone**2, products])
