"""The basic edit: the fewest everyday adjustments that predict regions which were left out.

It is what a look continues as, far from the taught colors. Each adjustment is a few curves over
red, green, blue and luma, so any set of them is a ridge regression, and stepwise selection by
cross-validation picks the set.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from engine.color.pixels import Floats
from engine.learning.algebra import Doubles
from engine.learning.fit.terms import BLUE, GREEN, LUMA, RED, Term, coordinates
from engine.learning.fit.trend import Trend
from engine.learning.fit.working_space import SRGB, WIDE, WorkingSpace
from engine.learning.sample.training_set import FOLDS, TrainingSet

KNOTS = 1021  # A quarter of a level apart.
MOST_POINTS = 3000
# Neighboring pixels share their errors, so a picture is worth only about this many observations.
OBSERVATIONS = 100
# The factor by which an adjustment must lower the error. Tinting grays needs stronger evidence.
NEUTRAL, TINTING = 1.04, 1.15
ROUNDING = 0.3  # Levels of error that no model removes.
# Of the change. Noise may hide this much that no adjustment explains, so the fit holds back.
HIDDEN_MISFIT = 0.2
COMPROMISE = frozenset({"gamma"})
AXES = (RED, GREEN, BLUE, LUMA)


@dataclass(frozen=True, eq=False)
class Adjustment:
    """`basis` is (functions, AXES, KNOTS, 3), in levels: each function at its usual strength."""

    basis: Doubles
    penalty: float


@cache
def adjustments() -> dict[str, Adjustment]:
    """Everything that a basic edit may be made of."""
    x = np.linspace(0, 1, KNOTS)
    log = np.log(x.clip(1e-9))
    gamma, contrast = (
        [80 * x * log, 10 * x * log**2],
        [20 / k**3 * np.sin(2 * k * np.pi * x) for k in (1, 2, 3)],
    )
    bends = [12 / k**2 * np.sin(k * np.pi * x) for k in range(1, 13)]
    bends += [x * log**3 / 2]
    own, to_all, to_each = np.eye(4, 3), np.ones(3), np.eye(3)
    luma = np.outer([0, 0, 0, 1], to_all)
    tints = [np.outer(np.eye(4)[axis] - [0, 0, 0, 1], to_all) for axis in (RED, BLUE)]

    def of(penalty: float, curves: list[Doubles], *routes: Doubles) -> Adjustment:
        """Each curve, along each route: (AXES, 3), from an axis to the channels that it moves."""
        functions = [route[:, None] * curve[:, None] for route in routes for curve in curves]
        return Adjustment(np.array(functions), penalty)

    return {
        "exposure": of(NEUTRAL, [50 * x], own),
        "gamma": of(NEUTRAL, gamma, own),
        "contrast": of(NEUTRAL, contrast, own),
        "black level": of(NEUTRAL, [25 * (1 - x)], own),
        "curve": of(NEUTRAL**2, [*gamma, *contrast, *bends], own),
        "saturation": of(NEUTRAL, [100 * x], own - luma, *(tint / 8 for tint in tints)),
        "luma curve": of(NEUTRAL**3, [*gamma, *contrast, *bends[:6]], luma),
        "mixer": of(TINTING, [25 * x], *(tint * one for tint in tints for one in to_each)),
        "white balance": of(TINTING, [25 * x], *(own * one for one in to_each)),
        "channel curves": of(TINTING, [15 * (1 - x), *bends[:5]], *(own * one for one in to_each)),
        "toning": of(TINTING, [15 * (1 - x), 15 * x, *bends[:4]], *(luma * one for one in to_each)),
    }


@dataclass(frozen=True, eq=False)
class Basic:
    """The chosen adjustments, as curves in a working space.

    Attributes:
        score: their error on regions that were left out, times their penalties.
    """

    names: frozenset[str]
    curves: Trend
    space: WorkingSpace
    score: float

    @property
    def neutral(self) -> bool:
        """Whether they all keep grays gray."""
        return self.names <= _neutral()

    def change(self, colors: Floats) -> Floats:
        """The change of (n, 3) sRGB colors, all in levels."""
        return self.space.in_srgb(colors, self.curves.change(self.space.of(colors)))


def fit_basic(training: TrainingSet) -> Basic:
    """The basic edit, in the working space in which it predicts best.

    Pairs that are `disputed` predict nothing of each other, and still get their mean COMPROMISE.
    """
    some = np.arange(0, len(training.points), len(training.points) // MOST_POINTS + 1)
    few = replace(training, points=training.points.take(some), folds=training.folds[some])
    plain = _fit_in(SRGB, few, (frozenset(), _neutral()))
    wide = _fit_in(WIDE, few, (plain.names,))
    # Tinting adjustments can imitate a change of primaries, so with them a better fit proves none.
    return wide if wide.neutral and NEUTRAL * wide.score < plain.score else plain


def _fit_in(space: WorkingSpace, training: TrainingSet, starts: Sequence[frozenset[str]]) -> Basic:
    points, folds = space.samples(training.points), training.folds
    knots = np.rint(coordinates(points.colors) * (KNOTS - 1)).astype(np.intp)
    basis = _basis()
    owner = np.repeat(list(adjustments()), [len(one.basis) for one in adjustments().values()])
    places = {name: np.flatnonzero(owner == name) for name in adjustments()}
    # The targets are the last column, so one Gram matrix for each fold holds all that is needed.
    functions = np.asarray(sum(basis[axis, knots[axis]] for axis in AXES))
    columns = np.dstack([functions, points.change])
    weight = points.weight[:, None] * (np.abs(points.clipped) < 0.5)
    columns *= np.sqrt(weight / max(weight.sum(), 1e-9))[..., None]
    parts = (columns[folds == fold].reshape(-1, len(owner) + 1) for fold in range(FOLDS))
    grams = np.array([part.T @ part for part in parts])
    observations = min(OBSERVATIONS, 3 * len(points))
    floor = ROUNDING**2 + training.noisy * HIDDEN_MISFIT**2 * grams[:, -1, -1].sum()

    def solve(gram: Doubles) -> Doubles:
        """Coefficients, with -1 for the targets. The ridge follows the error that is left."""
        noise = np.full((len(gram), 1, 1), ROUNDING**2)
        for _ in range(2):
            ridge = noise / observations * np.eye(gram.shape[1] - 1)
            found = np.linalg.solve(gram[:, :-1, :-1] + ridge, gram[:, :-1, -1:])
            found = np.concatenate([found, -np.ones_like(noise)], axis=1)
            noise = found.mT @ gram @ found + floor
        return found

    def grams_of(names: frozenset[str]) -> Doubles:
        used = np.concatenate([*(places[name] for name in places if name in names), [len(owner)]])
        return grams.take(used, axis=1).take(used, axis=2)

    def left_out(names: frozenset[str]) -> tuple[Doubles, Doubles]:
        """For each fold, its Gram matrix and the coefficients that the other folds give."""
        held = grams_of(names)
        return held, solve(held.sum(axis=0) - held)

    @cache
    def score(names: frozenset[str]) -> float:
        held, found = left_out(names)
        return _score((found.mT @ held @ found).sum(), found, names)

    def descend(names: frozenset[str]) -> frozenset[str]:
        best = min([names, *(names ^ {name} for name in adjustments())], key=score)
        return names if best == names else descend(best)

    names = min(map(descend, starts), key=score)
    names |= COMPROMISE if training.disputed else frozenset()
    used, found = np.isin(owner, list(names)), solve(grams_of(names).sum(axis=0, keepdims=True))
    curves = (basis[..., used] @ found[0, :-1, 0]).astype(np.float32)
    tables = ((Term({axis: 1}, 1), curves[axis, :, None, None]) for axis in AXES if names)
    # Errors in different spaces don't compare, so the last one is measured in sRGB.
    given, found = training.points, left_out(names)[1]
    change = (functions[..., used] @ found[folds, :-1])[..., 0].astype(np.float32)
    squares = (given.residual(space.in_srgb(given.colors, change)) ** 2).mean(axis=1)
    final = _score(np.average(squares, weights=given.weight), found, names)
    return Basic(names, Trend(tuple(tables)), space, final)


def _neutral() -> frozenset[str]:
    return frozenset(name for name, one in adjustments().items() if one.penalty < TINTING)


def _score(mean_square: float, found: Doubles, names: frozenset[str]) -> float:
    """The error of some adjustments with the coefficients `found`, times their penalties."""
    error = np.sqrt(mean_square + ROUNDING**2)
    # On few colors, many adjustments fit alike. One of its usual strength is the likelier.
    error *= np.exp((found[:, :-1] ** 2).sum(axis=1).mean() / (2 * OBSERVATIONS))
    return float(error * np.prod([adjustments()[name].penalty for name in sorted(names)]))


@cache
def _basis() -> Doubles:
    """(AXES, KNOTS, 3, functions)."""
    return (
        np.concatenate([one.basis for one in adjustments().values()]).transpose(1, 2, 3, 0).copy()
    )
