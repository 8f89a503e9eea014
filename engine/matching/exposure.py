"""The exposure and white balance that bring matched colors together, as far as they are sure."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.color.pixels import Floats
from engine.matching.correspondence import Matches, unless_skin
from engine.matching.response import (
    CAMERA,
    GAMMA,
    HDR,
    LEVELS,
    LINEAR,
    Correction,
    Doubles,
    Response,
)

_ROUNDS = 7
# How far two views of one thing differ under equal settings, in values: a constant and a share.
_SHADING = (0.02, 0.05)  # Of the color's level.
_COLOR = (0.012, 0.03)  # Of its chroma.
_OUTLYING = 6.0  # A squared distance, in units of those.
_CLIPPED = (0.93, 0.99), (0, 0.3)  # Values at which a channel may have clipped, and its deviation.
_EQUALITY = 0.5  # At 1, each thing counts the same whatever its size.
# The variance of a whole estimate at an evidence of 1, beyond what its things disagree by.
_EXPOSURE_VARIANCE, _BALANCE_VARIANCE = 0.6, 0.003
_CAMERA_PRIOR = 1.025  # Where matches can't tell the responses apart, the light has changed.
_NEAR_TIE = 0.025  # Of the score.
_EVIDENCE = (1.5, 5.5)  # From another scene to surely the same one.
_NEGLIGIBLE_STOPS = 0.01
_USUAL_STOPS, _MOST_STOPS = 1.5, 6


class Estimate(NamedTuple):
    """A correction, and how sure it is, from 0 to 1, that picture and reference show one scene."""

    correction: Correction
    confidence: float


class _Fit(NamedTuple):
    correction: Correction
    score: float
    distances: Floats  # (n, TONES): squared, in standard deviations.
    influence: Floats  # (n, 3): how many stops each match pulls the estimate by.


def estimate_exposure(matches: Matches, *, hdr: bool, gray: bool) -> Estimate:
    """A robust fit under each response, of which the best is shrunk by its uncertainty.

    Args:
        hdr: there are values above white.
        gray: a side is black and white, so there is no white balance to match.
    """
    own, wanted = (side.clip(0.004, None if hdr else 0.996) for side in matches[:2])
    if gray:
        own, wanted = (side.mean(-1, keepdims=True).repeat(3, -1) for side in (own, wanted))
    sizes = matches.things @ (matches.weights @ matches.things) + 1e-9
    weights = (matches.weights / sizes**_EQUALITY)[:, None] * unless_skin(matches.wanted)
    precisions = _precisions(own, wanted, matches.unlikeness, hdr)
    fits = [
        _fit(own, wanted, weights / weights.sum(), precisions, response)
        for response in ([HDR] if hdr else [CAMERA, LEVELS, LINEAR])
    ]
    # As a response catches up with those before it, it is phased in. A sudden switch would let
    # noise set two like frames apart.
    estimate, best = _estimate(fits[0], matches, gray), fits[0].score
    for fit in fits[1:]:
        if share := float(np.interp(fit.score, ((1 - _NEAR_TIE) * best, best), (0, 1))):
            estimate = _mixed(estimate, _estimate(fit, matches, gray), share)
        best = max(best, fit.score)
    return estimate


def _mixed(first: Estimate, second: Estimate, share: float) -> Estimate:
    """With that share of the second."""
    if share == 1:
        return second
    correction = replace(second.correction, rival=(first.correction, 1 - share))
    return Estimate(correction, first.confidence + share * (second.confidence - first.confidence))


def _estimate(fit: _Fit, matches: Matches, gray: bool) -> Estimate:
    correction, _, distances, influence = fit
    evidence = float(matches.evidence @ (1 + distances.mean(1) / (4 * _OUTLYING)) ** -2) + 1e-9
    # The larger a correction, the likelier it is that the scene is another one.
    plausible = evidence / (1 + (correction.stops**2).mean() / _USUAL_STOPS**2)
    confidence = float(np.interp(np.log(plausible), np.log(_EVIDENCE), (0, 1)))
    by_thing = matches.things.T @ influence  # The cluster-robust variance (Liang and Zeger, 1986).
    exposure = np.full(3, correction.stops.mean())
    stops = confidence * (
        _shrunk(exposure, (by_thing.mean(1) ** 2).sum() + _EXPOSURE_VARIANCE / evidence)
        + _shrunk(correction.stops - exposure, by_thing.var(1).sum() + _BALANCE_VARIANCE / evidence)
    )
    if gray:
        stops[:] = stops.mean()
    stops = stops.clip(-_MOST_STOPS, _MOST_STOPS) * (np.abs(stops).max() > _NEGLIGIBLE_STOPS)
    return Estimate(Correction(stops, correction.response), confidence)


def _shrunk(estimate: Doubles, variance: float) -> Doubles:
    """Little of what lies within its own error, and all of what lies far beyond."""
    return estimate / (1 + (variance / ((estimate**2).mean() + 1e-9)) ** 1.5)


def _precisions(own: Floats, wanted: Floats, unlikeness: Floats, hdr: bool) -> Floats:
    """(n, TONES, 3, 3): the inverse covariance of a match. Shading moves a color toward black."""
    colors, axes = (own + wanted) / 2, np.eye(3, dtype=np.float32)
    shade = (colors + 0.05) / np.linalg.norm(colors + 0.05, axis=-1, keepdims=True)
    along = shade[..., None] * shade[..., None, :]
    shading = 3 * (_SHADING[0] + _SHADING[1] * colors.mean(-1)[..., None, None]) ** 2
    color = (_COLOR[0] + _COLOR[1] * np.ptp(colors, axis=-1)[..., None, None]) ** 2
    doubt = (unlikeness.clip(0.02)[:, None, None, None] / 0.2) ** 0.6
    clipping = np.interp(np.maximum(own, wanted), *_CLIPPED)[..., None] * (not hdr)
    covariance = (along * shading + (axes - along) * color) * doubt + axes * clipping**2
    return np.linalg.inv(covariance).astype(np.float32)


def _fit(
    own: Floats, wanted: Floats, weights: Floats, precisions: Floats, response: Response
) -> _Fit:
    """Gauss-Newton on the error in values, there and back, under a robust loss that narrows.

    In stops, an error near white would be huge, and differently so for each response.
    """
    sides: Any = own, wanted  # Single precision is enough here.
    lights = [response.stops(side) for side in sides]

    def gaps(stops: Any) -> Any:
        there, back = response.values(lights[0] + stops), response.values(lights[1] - stops)
        return (wanted - there + back - own) / 2

    stops = np.tensordot(weights, GAMMA * np.log2((wanted + 0.03) / (own + 0.03)), 2)
    for number in range(_ROUNDS):
        residuals = gaps(stops)
        slopes = (residuals - gaps(stops + 0.01)) / 0.01
        pulls = np.einsum("ntij,ntj->nti", precisions, residuals)
        distances = (pulls * residuals).sum(-1)
        distances += distances.mean(1, keepdims=True)  # A tone counts if its whole patch fits.
        agreement = 1 / (1 + distances / (_OUTLYING * 2 ** max(3 - number, 0)))
        weighted = slopes * (weights * agreement**3)[..., None]
        normal = (weighted[..., None] * precisions * slopes[..., None, :]).sum((0, 1))
        influence = (weighted * pulls).sum(1) @ np.linalg.inv(normal + np.eye(3, dtype="f4") / 100)
        stops = stops + (1.3 * influence.sum(0)).clip(-0.7, 0.7)
    score = float((weights * agreement**2).sum()) * (_CAMERA_PRIOR if response is CAMERA else 1)
    return _Fit(Correction(stops.astype(float), response), score, distances, influence)
