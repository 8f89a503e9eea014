"""Choose between a fixed tone curve and a Contrast slider that pivots on each picture's mean.

Both fit one picture equally well, so they are compared by their marginal likelihood. The slider
wins if its few numbers predict the curve, pivot and all, or if they explain how pairs differ.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.color.pixels import Floats
from engine.learning.algebra import Doubles
from engine.learning.spatial.grays import KNOTS
from engine.learning.spatial.loss import LEVEL
from engine.spatial.effect import Effect
from engine.spatial.light import encoded_of, lightness_of, linear_of
from engine.spatial.pivot import PIVOT, PIVOT_LAB, curves

SYMMETRIC = 0.25  # The odds of a fixed S-curve about middle gray.
SLIGHT, LARGE = (0.1, 0.3, 1, 3), (10, 30)  # Sizes of the rest of the curve, in levels.
UNLIKE = (0.3, 3)  # Levels by which several pairs may depart from the rest that they share.
BESIDE_LARGE = 0.1  # Scales the odds of an S-curve if the rest is large.
SMOOTH, ROUGH = 3, 1.5  # The power by which the harmonics of the rest fall off.
HARMONICS = 12
STEPS, NUDGE = 4, 0.02
_FREE = (PIVOT.parameters["amount"], PIVOT.parameters["exposure"])


class Observed(NamedTuple):
    """What one pair shows.

    Attributes:
        precision, pull: its `gray_likelihood`.
        unedited, reaching: the histograms of the picture as it was given, and as it reaches the
            table. The editor takes the mean of the first, but in Lab that of the second.
    """

    precision: Doubles
    pull: Doubles
    unedited: Floats
    reaching: Floats


class _Model(NamedTuple):
    """An exposure, then an S-curve, plus a Gaussian process for the rest of the curve.

    Attributes:
        adapts: the S-curve pivots on each picture's mean, and not on middle gray.
        in_lab: it bends CIE lightness, and not each channel.
        amount, exposure: their spreads, which are 0 for one that is left out.
        shared, own: the size of the rest that all pairs have, and of each pair's own.
    """

    odds: float
    adapts: bool
    in_lab: bool
    amount: float
    exposure: float
    falloff: float
    shared: float
    own: float


def likeliest_slider(pairs: Sequence[Observed], odds: float) -> Effect | None:
    """Its effect, with the pivot yet to be set. None if a fixed curve is the likelier."""
    models = list(_models(odds, several=len(pairs) > 1))
    evidence, (amounts, exposures) = _fitted(models, pairs)
    posterior = np.exp(evidence - evidence.max()) * [model.odds for model in models]
    adapting = posterior * [model.adapts for model in models]
    if not adapting.sum() > posterior.sum() / 2:
        return None
    best = adapting.argmax()
    kind = PIVOT_LAB if models[best].in_lab else PIVOT
    return kind(amount=float(amounts[best]), exposure=float(exposures[best]))


def _models(odds: float, *, several: bool) -> Iterator[_Model]:
    sizes = SLIGHT + LARGE
    rests = [(0, size) for size in sizes] + list(product(sizes, UNLIKE if several else ()))
    for exposure, (shared, own) in product((0, _FREE[1].spread), rests):
        for falloff in (SMOOTH, ROUGH):
            yield _Model(1, False, False, 0, exposure, falloff, shared, own)
        if own in SLIGHT:  # Beside a large curve, only how pairs differ can show a slider.
            share = BESIDE_LARGE if shared in LARGE else 1
            for adapts, in_lab in product((False, True), repeat=2):
                prior = share * (odds if adapts else SYMMETRIC)
                yield _Model(prior, adapts, in_lab, _FREE[0].spread, exposure, SMOOTH, shared, own)


def _fitted(models: Sequence[_Model], pairs: Sequence[Observed]) -> tuple[Doubles, Doubles]:
    """Each model's log marginal likelihood by Laplace's method, and its amount and exposure."""
    table = np.array(models, np.float64)
    adapts, lab, spreads = table[:, 1] > 0, table[:, 2] > 0, table[:, 3:5].T
    precisions, pulls, unedited, reaching = map(np.array, zip(*pairs, strict=True))
    rests, which = np.unique(table[:, 5:], axis=0, return_inverse=True)
    precision, pull, constant = (each[which] for each in _without_rest(precisions, pulls, rests))
    grays = np.linspace(0, 1, 256, dtype=np.float32)
    lightness = lightness_of(linear_of(np.tile(grays, (3, 1))))

    def change(values: Doubles) -> Floats:
        """(models, knots of all pairs): what the exposure and the S-curve add."""
        amounts, stops = values.astype(np.float32)
        tones = encoded_of(linear_of(KNOTS[None]) * 2 ** stops[:, None])
        tones[lab] = np.interp(tones[lab], grays, lightness)
        pivots = np.where(adapts, np.where(lab, reaching @ tones.T, unedited @ tones.T), 0.5)
        result = np.hstack([curves(tones, each.astype(np.float32), amounts) for each in pivots])
        result[lab] = np.interp(result[lab], lightness, grays)
        return result - np.tile(KNOTS, len(pairs))

    values = np.zeros_like(spreads)
    limits = np.array([[each.low, each.high] for each in _FREE]).T[..., None]
    for _ in range(STEPS):  # Of Gauss and Newton.
        here = change(values)
        slopes = np.array([change(values + NUDGE * unit[:, None]) - here for unit in np.eye(2)])
        base = here - np.einsum("pmk,pm->mk", slopes, values / NUDGE)
        terms = np.einsum("pmk,pm->mpk", slopes, spreads / NUDGE)
        left = pull - (precision @ base[..., None])[..., 0]
        normal, gradient = terms @ precision @ terms.mT + np.eye(2), terms @ left[..., None]
        solved = np.linalg.solve(normal, gradient)
        values = (solved[..., 0].T * spreads).clip(*limits)
    return constant + (base * (pull + left)).sum(axis=1) / 2 + _gain(normal, gradient), values


def _without_rest(
    precisions: Doubles, pulls: Doubles, rests: Doubles
) -> tuple[Doubles, Doubles, Doubles]:
    """The precision, pull and constant of all pairs' likelihood, with each rest integrated out."""
    count, pull = len(pulls), pulls.ravel()
    precision = np.einsum("pq,pij->piqj", np.eye(count), precisions).reshape(len(pull), -1)
    falloff, shared, own = rests.T[..., None, None]
    orders = np.arange(1, HARMONICS + 1)[:, None]
    waves = np.sin(np.pi * orders * KNOTS) * np.minimum(2 / orders, 1) ** falloff
    ends = np.broadcast_to([KNOTS / 2, (1 - KNOTS) / 2], (len(rests), 2, len(KNOTS)))
    sharing = LEVEL * np.linalg.cholesky(shared**2 + own**2 * np.eye(count))
    terms = np.einsum("mqp,mtk->mptqk", sharing, np.hstack([waves, ends]))
    terms = terms.reshape(len(rests), -1, len(pull))
    across, gradient = terms @ precision, terms @ pull[:, None]
    normal = across @ terms.mT + np.eye(terms.shape[1])
    taken = np.linalg.solve(normal, across).mT
    return precision - taken @ across, pull - (taken @ gradient)[..., 0], _gain(normal, gradient)


def _gain(normal: Doubles, gradient: Doubles) -> Doubles:
    """What terms with standard normal coefficients add to the log marginal likelihood."""
    explained = (gradient * np.linalg.solve(normal, gradient)).sum(axis=(1, 2))
    return np.asarray(explained - np.linalg.slogdet(normal)[1]) / 2
