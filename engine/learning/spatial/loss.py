"""What a chain is judged by: how far it misses the samples, and how unusual its numbers are."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from engine.color.pixels import Floats
from engine.learning.spatial.chain import Chain
from engine.spatial.effect import Parameter

LEVEL = 1 / 255
FLOOR = 0.6 * LEVEL  # No fit is expected to come closer than this.
MIXING = 0.5  # The mean of several colors misses by about this share of their deviation.
PRIOR = 0.002  # What a parameter costs at one spread from its usual value.
SKETCH_PRIOR = 0.00005
CURVE_PRIOR = 0.3  # What a large curve costs, for each unit of misfit.
SLIGHT_CURVE = 4 * LEVEL  # Past this change of luma, its cost grows only as a logarithm.
RARITY = 4  # How much more a rare parameter's first departure costs.


class Loss:
    """Cauchy's loss, at the scale of what one chain misses. A sticker costs it little.

    A fall of 0.1 means about a tenth less squared error, whatever the noise.

    Attributes:
        after: the samples that are to be met.
        reference: the result of that chain.
        curve_prior: what the sketch's change of luma costs. An effect and a curve can often make
            up for each other, and then any misfit decides how far both go. A `cautious` loss
            prefers the smaller curve, the more so the greater the misfit.
    """

    def __init__(self, chain: Chain, *, cautious: bool = False, curve_prior: float = 0) -> None:
        self.after = np.hstack([scene.after for scene in chain.scenes])
        self.reference = chain.result
        scale = max(FLOOR, 1.5 * float(np.sqrt(np.median(self._squares(chain.result)))))
        self._variance = scale**2 + MIXING**2 * np.hstack([each.variance for each in chain.scenes])
        self._totals: WeakKeyDictionary[Chain, float] = WeakKeyDictionary()
        self.curve_prior = CURVE_PRIOR * self.misfit(chain) if cautious else curve_prior

    def each(self, result: Floats) -> Floats:
        """For each sample."""
        return np.log1p(self._squares(result) / self._variance)

    def total(self, chain: Chain) -> float:
        """The mean over the samples, and the priors."""
        if chain not in self._totals:
            sketch = chain.sketch
            cost = SKETCH_PRIOR * np.square(sketch.coefficients.T / sketch.terms.spread).sum()
            if self.curve_prior:
                cost += self.curve_prior * math.log1p((chain.curve_size / SLIGHT_CURVE) ** 2)
            for effect in chain.effects.values():
                for name, each in effect.kind.parameters.items():
                    square = standard(each, effect.values[name]) ** 2
                    cost += PRIOR * (math.log1p(RARITY * square) if each.rare else square)
            self._totals[chain] = float(self.each(chain.result).mean() + cost)
        return self._totals[chain]

    def structure(self, chain: Chain) -> float:
        """How alike the misses of neighboring samples are, from 0 for noise to 1."""
        misses = (self.after - chain.result) * self.roots(chain.result)
        shared = float((misses[:, 1:] * misses[:, :-1]).sum())
        return max(shared / max(float(np.square(misses).sum()), 1e-20), 0)

    def misfit(self, chain: Chain) -> float:
        """The part of the loss that is no noise."""
        return float(self.each(chain.result).mean()) * self.structure(chain)

    def roots(self, result: Floats) -> Floats:
        """For each sample, the root of the weight that makes least squares lower this loss."""
        return (result.size * (self._variance + self._squares(result))) ** -0.5

    def _squares(self, result: Floats) -> Floats:
        misses = self.after - result
        return np.einsum("ij,ij->j", misses, misses) * np.float32(1 / 3)


def standard(parameter: Parameter, value: float) -> float:
    """In spreads from the usual value."""
    return (value - parameter.usual) / parameter.spread


def stiffness(parameter: Parameter, value: float) -> float:
    """The weight that makes least squares lower a parameter's prior."""
    if not parameter.rare:
        return PRIOR
    return PRIOR * RARITY / (1 + RARITY * standard(parameter, value) ** 2)
