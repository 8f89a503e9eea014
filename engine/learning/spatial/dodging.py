"""Find dodging and burning by hand, which belongs to one picture and is not to be learned.

It is modelled as a smooth gain that depends on place alone, fitted together with the colors. The
gain is a grid of Gaussian bumps under a sparse prior, because most of a picture is never brushed.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.color.pixels import Floats, largest_channel
from engine.learning.algebra import ridge_regression
from engine.learning.spatial.chain import Chain
from engine.learning.spatial.descent import refined
from engine.learning.spatial.loss import FLOOR, LEVEL, MIXING, Loss
from engine.learning.spatial.mosaic import Mosaic
from engine.learning.spatial.scenes import Scene
from engine.spatial.light import weighted_gray

SAMPLES_PER_BUMP, FEWEST_BUMPS = 14, 50
ROUNDS = 8
VISIBLE, USUAL, STRONGEST = 0.02, 0.05, 0.6  # Changes of an encoded color, as shares of it.
# Where the gain is visible, Cauchy's loss must fall by so much: to half the squared error.
WORTH = 0.7
OVERHEAD = 0.02  # The share of the picture that is paid for besides, which rules out a speck.
BRUSH_COST = 0.3  # The weight of the gain's prior, where it competes with an effect.
LEAST_TRUST = 0.05
CLIPPED_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Dodging:
    """The (rows, columns) `heights` of the bumps, which span the picture."""

    heights: Floats

    def at(self, scene: Scene) -> Floats:
        """The gain at each sample, less 1."""
        down, across = map(_bumps, (scene.rows, scene.columns), self.heights.shape)
        return (down @ self.heights * across).sum(axis=1).clip(-STRONGEST, STRONGEST)

    def removed(self, mosaic: Mosaic) -> tuple[Mosaic, Floats]:
        """The mosaic without it, and how far each pixel can then be trusted, from 0 to 1."""
        down, across = map(_bumps, mosaic.places, self.heights.shape)
        gain = (down @ self.heights @ across.T).clip(-STRONGEST, STRONGEST)
        gain *= gain**4 / (gain**4 + (VISIBLE / 4) ** 4)  # What was never brushed stays exact.
        trust = (1 / (1 + (gain / VISIBLE) ** 2)).clip(LEAST_TRUST)
        trust[(gain > VISIBLE) & (largest_channel(mosaic.after) > 1 - LEVEL)] = 0
        return replace(mosaic, after=mosaic.after / (1 + gain[..., None])), trust


def without_dodging(chain: Chain) -> tuple[Chain, list[Dodging | None]]:
    """A fitted chain, fitted again to its scenes without dodging, and what each of them had."""
    fits = _fits(chain)
    if not any(fit.dodging for fit in fits):
        return chain, [None] * len(fits)
    for kind in list(chain.places):  # An effect may only have stood in for the dodging.
        shorter = chain.without(chain.places[kind])
        others = _fits(shorter := refined(shorter, Loss(shorter), 2))
        if sum(fit.cost for fit in others) < sum(fit.cost for fit in fits):
            chain, fits = shorter, others
    chain = chain.on([fit.undodged for fit in fits])
    return refined(chain, Loss(chain), 3), [fit.dodging for fit in fits]


def _fits(chain: Chain) -> list["_Fit"]:
    terms = chain.sketch.terms
    design = terms.at(chain.up_to(chain.middle).color) * terms.spread
    ends = np.cumsum([0, *(len(scene.rows) for scene in chain.scenes)])
    return [
        _Fit(scene, chain.result[:, start:stop], design[start:stop])
        for scene, (start, stop) in zip(chain.scenes, pairwise(ends), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class _Fit:
    """A scene, the (3, samples) `result` of the chain, and the (samples, terms) of its colors."""

    scene: Scene
    result: Floats
    terms: Floats

    @cached_property
    def dodging(self) -> Dodging | None:
        """None unless it explains much that no change of the colors can."""
        scene, count = self.scene, len(self.terms) / SAMPLES_PER_BUMP
        if count < FEWEST_BUMPS:
            return None
        height, width = scene.overview.shape
        shape = [max(round(side * (count / height / width) ** 0.5), 2) for side in (height, width)]
        down, across = map(_bumps, (scene.rows, scene.columns), shape)
        if not self._shows_signs(down, across):
            return None
        bumps = (down[:, :, None] * across[:, None]).reshape(len(down), -1)
        found = Dodging(self._heights(bumps, shape).reshape(shape))
        if not (brushed := np.abs(gain := found.at(scene)) > VISIBLE).any():
            return None
        without, within = self._squares(gain * 0), self._squares(gain)
        variance = self._variance(within)
        fall = np.log((variance + without) / (variance + within))
        return found if (fall * brushed).mean() > WORTH * (brushed.mean() + OVERHEAD) else None

    @property
    def undodged(self) -> Scene:
        return replace(self.scene, after=(self.scene.after / (1 + self._gain)).clip(0, 1))

    @cached_property
    def cost(self) -> float:
        """Cauchy's loss, and the prior of the gain."""
        variance = self._variance(squares := self._squares(self._gain))
        prior = BRUSH_COST * np.log1p((self._gain / VISIBLE) ** 2)
        return float((np.log(variance + squares) + prior).mean())

    @cached_property
    def _gain(self) -> Floats:
        return self.dodging.at(self.scene) if self.dodging else np.zeros_like(self.scene.rows)

    def _shows_signs(self, down: Floats, across: Floats) -> bool:
        """Whether any one bump would have a height that is near to visible. This is quick."""
        misses, tone = weighted_gray(self.scene.after - self.result), weighted_gray(self.result)
        weights = tone / (self._variance(misses**2) + misses**2)
        pull, mass = ((down.T * weights * each) @ across for each in (misses, tone))
        return bool(np.abs(pull / (mass + USUAL**-2)).max() > VISIBLE / 2)

    def _heights(self, bumps: Floats, shape: list[int]) -> Floats:
        """By Gauss-Newton steps on the grays. Each bump's prior follows the heights around it."""
        import cv2

        start, after = weighted_gray(self.result), weighted_gray(self.scene.after)
        prior = (self.scene.after.max(axis=0) < 1 - LEVEL) + np.float32(CLIPPED_WEIGHT)
        count = self.terms.shape[1]
        spreads = np.r_[np.ones(count), np.full(bumps.shape[1], USUAL)]
        tone, gain = start, np.zeros_like(start)
        for round_ in range(ROUNDS):
            squares = (after - tone * (1 + gain)) ** 2
            # The first round is plain least squares: a robust one would take a stroke for outliers.
            weights = prior / (self._variance(squares) + squares * bool(round_))
            design = np.hstack([self.terms * (1 + gain[:, None]), bumps * tone[:, None]])
            targets = after - start * (1 + gain) + tone * gain
            solution = ridge_regression(design.T, targets, weights, 1 / np.square(spreads))
            heights = solution[count:]
            tone = start + self.terms @ solution[:count]
            gain = (bumps @ heights).clip(-STRONGEST, STRONGEST)
            around = cv2.GaussianBlur(heights.reshape(shape) ** 2, (3, 3), 0.5)
            spreads[count:] = np.sqrt(around).ravel() / 2 + 1e-4
        return heights

    def _squares(self, gain: Floats) -> Floats:
        """Each sample's squared miss under a gain, once the colors are fitted again."""
        change = self.scene.after / (1 + gain) - self.result
        squares = np.square(change).mean(axis=0)
        for _ in range(3):
            weights = 1 / (self._variance(squares) + squares)
            solution = ridge_regression(self.terms.T, change.T, weights, 1)
            squares = np.square((change - (self.terms @ solution).T) * (1 + gain)).mean(axis=0)
        return squares

    def _variance(self, squares: Floats) -> Floats:
        scale = max(FLOOR, 1.5 * float(np.sqrt(np.median(squares))))
        return scale**2 + MIXING**2 * self.scene.variance


def _bumps(places: Floats, count: int) -> Floats:
    """(places, count): Gaussians that are evenly spaced from 0 to 1, and sum to about 1."""
    apart = places[:, None] * (count - 1) - np.arange(count, dtype=np.float32)
    return np.exp(-(apart**2).clip(0, 30)) / np.float32(np.pi**0.5)
