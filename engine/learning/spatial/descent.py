"""Fit all the numbers of a chain at once, by reweighted Levenberg-Marquardt steps."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.color.pixels import Floats
from engine.learning.algebra import Doubles
from engine.learning.spatial.chain import Chain, HeldEffect
from engine.learning.spatial.loss import (
    LEVEL,
    PRIOR,
    SKETCH_PRIOR,
    SLIGHT_CURVE,
    Loss,
    standard,
    stiffness,
)
from engine.learning.spatial.sketch import TONE_TERMS
from engine.spatial.light import linear_of, weighted_gray

_NUDGE = 0.01  # Spreads, for finite differences.
_DAMPING = 0.003
_CURVE_STRIDE = 4  # Every so many samples are enough to measure the sketch's curve.
_SHARE_COST, _WORTH_MIXING = 1e-4, 0.002
_FAR = 0.1  # A chain whose loss is this much above the reference's has yet to find its footing.


def refined(
    chain: Chain,
    loss: Loss,
    steps: int,
    *,
    rare: bool = False,
    enough: float = 0.003,
    rival: float = np.inf,
) -> Chain:
    """The chain after at most `steps` steps, or after the first that gains less than `enough`.

    Args:
        rare: also move the rare parameters that are still near their usual values.
        rival: the loss to beat. The steps end once they gain too little to come near it.
    """
    damping = _DAMPING
    earlier: list[Chain] = []
    # What a newly changed chain misses says nothing yet about which samples are outliers.
    far = loss.total(chain) > loss.each(loss.reference).mean() + _FAR
    for step in range(steps):
        near = Linearized(chain, loss, rare, loss.reference if far and not step else chain.result)
        for share in (1, 0.5, 0.2):
            trial, expected = near.stepped(damping, share)
            trials = [trial]
            if loss.total(chain) - loss.total(trial) < expected / 2:
                trials.append(near.corrected(trial))
            if mixture := near.mixed([*trials, *earlier[-2:]], loss):
                trials.append(mixture)
            trial = min(trials, key=loss.total)
            if (gain := loss.total(chain) - loss.total(trial)) > 0:
                break
            damping *= 10
        else:
            break
        earlier.append(chain)
        chain, damping = trial, damping / 4
        if gain < max(enough, loss.total(chain) - rival):
            break
    return chain


def slope(chain: Chain, part: Chain, name: str, resume: int) -> Floats:
    """How the result moves for one spread of a parameter of the effect that ends `part`.

    Its colors go on through the chain's links from `resume`, whose maps are held still.
    """
    last = len(part.links) - 1
    effect, earlier = part.effects[last], part.up_to(last)
    value, parameter = effect.values[name], effect.kind.parameters[name]
    nudge = _NUDGE if value + _NUDGE * parameter.spread <= parameter.high else -_NUDGE
    moved = effect.but(**{name: value + nudge * parameter.spread})
    if name in effect.kind.shape:
        color = earlier.then(moved).color
    else:
        color = moved.change(earlier.color, part.context)
    return (chain.continued(resume, color) - chain.result) / np.float32(nudge)


class Linearized:
    """The weighted least-squares problem near a chain, with the sketch's terms eliminated."""

    def __init__(self, chain: Chain, loss: Loss, rare: bool, weighed_by: Floats) -> None:
        self._chain, self._after, sketch = chain, loss.after, chain.sketch
        # A value that is clipped on both sides says nothing of how far beyond it lies.
        lower, higher = np.minimum(chain.result, loss.after), np.maximum(chain.result, loss.after)
        telling = (higher > LEVEL / 2) & (lower < 1 - LEVEL / 2)
        roots = loss.roots(weighed_by) * telling.any(axis=0)
        self._roots = roots * telling
        self._terms = sketch.terms.at(chain.up_to(chain.middle).color)
        some_terms = self._terms[::_CURVE_STRIDE, : sketch.terms.nodes.shape[1]].copy()
        self._terms *= (roots * _gain(chain, chain.middle + 1))[:, None]
        self._ridge = SKETCH_PRIOR / sketch.terms.spread.astype(np.float64) ** 2
        exact = self._terms.astype(np.float64)  # The terms are nearly dependent.
        gram = exact.T @ exact + np.diag(self._ridge)
        self._inverse = np.linalg.inv(gram)

        self._free = [
            (at, name, each, effect.values[name])
            for at, effect in chain.effects.items()
            for name, each in effect.kind.parameters.items()
            if not isinstance(effect, HeldEffect)
            and (rare or not each.rare or abs(standard(each, effect.values[name])) > 1)
        ]
        slopes = (slope(chain, chain.up_to(at + 1), name, at + 1) for at, name, *_ in self._free)
        self._columns = np.array([loss.after - chain.result, *slopes]) * self._roots
        self._across = self._with_terms(self._columns)
        self._across[:, :, 0] -= self._ridge * sketch.coefficients.T
        if chain.maps_follow_sketch:
            self._allow_for_maps(gram)
        self._solved = self._inverse @ self._across
        products = _products(self._columns, self._columns, self._across, self._solved)
        if loss.curve_prior:
            products += loss.curve_prior * self._curve_products(some_terms)
        self._stiff = stiff = np.array([stiffness(*free[2:]) for free in self._free])
        self._normal = products[1:, 1:] + np.diag(stiff)
        self._gradient = products[1:, 0] - stiff * [standard(*free[2:]) for free in self._free]

    def stepped(self, damping: float, share: float) -> tuple[Chain, float]:
        """The chain after that share of a step, and what the effects' part of it should gain."""
        room = [
            (np.array([each.low, each.high]) - value) / each.spread
            for *_, each, value in self._free
        ]
        low, high = np.reshape(room, (-1, 2)).T
        normal = self._normal + damping * np.eye(len(low))
        step, loose = np.zeros(len(low)), np.ones(len(low), bool)
        while loose.any():  # Those that pass a limit are held there.
            wanted = self._gradient[loose] - normal[loose][:, ~loose] @ step[~loose]
            step[loose] = np.linalg.solve(normal[loose][:, loose], wanted)
            if not (beyond := (step < low) | (step > high)).any():
                break
            step, loose = step.clip(low, high), loose & ~beyond
        step = share * step
        expected = float(step @ (2 * self._gradient - self._normal @ step))
        return _recolored(self._moved(step), self._solved @ np.r_[share, -step]), expected

    def mixed(self, others: Sequence[Chain], loss: Loss) -> Chain | None:
        """The best linear mixture with chains nearby, if it promises to beat them all.

        The slopes leave out most of what the sketch does through the maps of late effects, so
        steps overshoot in some directions and creep in others. As in Anderson's acceleration,
        the results that are at hand tell by how much.
        """
        chain, spread = self._chain, self._chain.sketch.terms.spread

        def misses(other: Chain) -> Floats:  # Of the samples, and of the priors.
            values = (other.effects[at].values[name] for at, name, *_ in self._free)
            away = [
                standard(free[2], value) for free, value in zip(self._free, values, strict=True)
            ]
            sketch = other.sketch.coefficients.T * (SKETCH_PRIOR**0.5 / spread)
            samples = (other.result - self._after) * self._roots
            return np.r_[samples.ravel(), sketch.ravel(), self._stiff**0.5 * away]

        own = misses(chain)
        changes = np.array(list(map(misses, others))) - own
        normal, gradient = changes @ changes.T, -changes @ own
        shares = np.linalg.solve(normal + _SHARE_COST * np.eye(len(others)), gradient)
        if shares @ gradient - max(0, *(2 * gradient - normal.diagonal())) < _WORTH_MIXING:
            return None
        steps = [
            [
                (other.effects[at].values[name] - value) / each.spread
                for at, name, each, value in self._free
            ]
            for other in others
        ]
        moves = [(other.sketch.coefficients - chain.sketch.coefficients).T for other in others]
        return _recolored(self._moved(shares @ np.array(steps)), np.tensordot(shares, moves, 1))

    def _moved(self, step: Doubles) -> Chain:
        """With the free parameters moved by so many spreads."""
        effects = dict(self._chain.effects)
        for (at, name, each, value), move in zip(self._free, step.tolist(), strict=True):
            moved = float(min(max(value + move * each.spread, each.low), each.high))
            effects[at] = effects[at].but(**{name: moved})
        return self._chain.with_links([effects.get(*each) for each in enumerate(self._chain.links)])

    def corrected(self, chain: Chain) -> Chain:
        """A chain close to this one, with its sketch fitted again."""
        across = self._with_terms(((self._after - chain.result) * self._roots)[None])[..., 0]
        return _recolored(
            chain, (across - self._ridge * chain.sketch.coefficients.T) @ self._inverse
        )

    def settled(self, chain: Chain, loss: Loss) -> Chain:
        """A chain with other effects, once its sketch has made up for their overall change."""
        for _ in range(5):
            earlier, chain = chain, min(chain, self.corrected(chain), key=loss.total)
            if loss.total(earlier) - loss.total(chain) < _FAR / 2:
                break
        return chain

    def promise(self, slopes: Sequence[Floats]) -> tuple[float, Doubles]:
        """The least that parameters with these slopes would gain, and their moves in spreads."""
        new = np.array(slopes) * self._roots
        across = self._with_terms(new)
        own = _products(new, new, across, self._inverse @ across) + PRIOR * np.eye(len(new))
        shared = _products(new, self._columns, across, self._solved)
        taken = shared[:, 1:] @ self._normal_inverse
        gradient = shared[:, 0] - taken @ self._gradient
        moves = np.linalg.solve(own - taken @ shared[:, 1:].T, gradient)
        return float(moves @ gradient), moves

    def _curve_products(self, terms: Floats) -> Doubles:
        """The columns' products for the curve's prior. The sketch itself is still fitted freely."""
        chain = self._chain
        curves = terms @ weighted_gray(self._solved[:, : terms.shape[1]].astype(np.float32))
        curves[:, 0] += chain.tone_change[::_CURVE_STRIDE]
        return curves.T @ curves / (len(curves) * (SLIGHT_CURVE**2 + chain.curve_size**2))

    def _allow_for_maps(self, gram: Doubles) -> None:
        """Add to each column what its refit of the sketch does through the maps of late effects.

        Those follow the sketch's tone curve, so that is all of the refit that is looked at.
        """
        chain = self._chain
        sketches = (chain.sketch.nudged(term, _NUDGE) for term in range(TONE_TERMS.stop))
        moved = np.array([chain.with_sketch(sketch).result for sketch in sketches])
        direct = self._terms.T[TONE_TERMS, None] * (self._roots > 0)
        indirect = (moved - chain.result) * (self._roots / np.float32(_NUDGE)) - direct
        across = self._with_terms(indirect)
        to_curve = np.linalg.solve(gram[TONE_TERMS][:, TONE_TERMS], gram[TONE_TERMS])
        by_column, by_itself = (
            weighted_gray((to_curve @ self._inverse @ each).astype(np.float32))
            for each in (self._across, across)
        )
        curves = np.linalg.solve(np.eye(len(moved)) + by_itself, by_column)
        self._columns -= np.tensordot(curves.T.astype(np.float32), indirect, 1)
        self._across -= across @ curves

    @cached_property
    def _normal_inverse(self) -> Doubles:
        return np.linalg.inv(self._normal + 0.01 * np.eye(len(self._normal)))

    def _with_terms(self, columns: Floats) -> Doubles:
        """(3, terms, columns): the inner products of each channel."""
        flat = columns.reshape(-1, len(self._terms)) @ self._terms
        return flat.reshape(len(columns), 3, -1).transpose(1, 2, 0).astype(np.float64)


def _recolored(chain: Chain, change: Doubles) -> Chain:
    return chain.with_sketch(chain.sketch.moved(change.T))


def _products(left: Floats, right: Floats, across: Doubles, solved: Doubles) -> Doubles:
    """Inner products of columns, without the part of them that the sketch can explain."""
    whole = left.reshape(len(left), -1) @ right.reshape(len(right), -1).T
    return whole - (across.transpose(0, 2, 1) @ solved).sum(axis=0)


def _gain(chain: Chain, place: int) -> Floats | float:
    """For each sample, how far the result follows a change of the colors that reach `place`."""
    if place == len(chain.links):
        return 1.0
    color = chain.up_to(place).result
    nudge = np.where(color.mean(axis=0) > 0.5, -_NUDGE, _NUDGE).astype(np.float32)
    moved = chain.continued(place, linear_of(color + nudge)) - chain.result
    return (moved.mean(axis=0) / nudge).clip(0.3, 2)
