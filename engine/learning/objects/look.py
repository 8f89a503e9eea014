"""The edit of a picture as a whole, fitted so that a recolored thing has no part in it.

A fit to the colors themselves bends to follow a thing whose colors are mostly its own. So the first
fit is to the differences between nearby pixels. Those hardly show that a thing is offset from the
look, except across its outline, where they are few enough for a robust fit to drop.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.base.blas import one_blas_thread
from engine.color.pixels import Bytes, Floats, largest_channel
from engine.learning.algebra import ridge_regression
from engine.learning.pair import Pair
from engine.learning.subsample import Flags, cells, overview
from engine.lut.apply import apply_mapping
from engine.lut.mapping import CHANGE_UNIT, Lattice, Mapping

SAMPLES, FITTED = 16_000, 6000  # Pixels that are looked at, and the most rows of one fit.
APART = 2  # Samples between the two ends of a difference.
BUMPS, BUMP_WIDTH = 48, 40  # Gaussians in color space, and their width in levels.
RIDGE = 0.03
STEP = 20  # Levels. Differences count less, and may miss by more, as they exceed this.
NODES = 17
AMID = 25  # Samples.
EXTREME = 115  # Levels from middle gray.
GENTLE = 1.5  # Levels, by which compression seldom moves the mean of many pixels.
UNTOUCHED = 0.25  # The share of a picture that is taken to have nothing but the look.
LEAST_AROUND = 0.05  # The share that is enough, if objects were asked for.
SAME = 0.6  # The share of the rest that must be unchanged, if there is to be no look.
FAINT = 0.3  # Of the typical departure.
NOISE, MISFIT = 3.0, 3  # Levels, and residuals of that share, by which a look may be missed.


@dataclass(frozen=True, eq=False)
class Look:
    """A smooth change of colors, and a vignette.

    Attributes:
        misfit: the levels by which the mean of some pixels that have this look may depart from it.
        prominence: the departure of the patch that departs most, over the noise of a pair of twins.
        model: (n, 3) colors that each have a Gaussian, and (terms, 3) weights of the change in
            levels. None if the picture as a whole was left alone.
    """

    misfit: float
    prominence: float
    model: tuple[Floats, Floats] | None = None

    def on(self, before: Bytes) -> Bytes:
        """What it makes of a picture, which is `before` itself if there is no model."""
        if not self.model:
            return before
        centers, weights = self.model
        nodes = np.mgrid[0 : 255 : NODES * 1j, 0 : 255 : NODES * 1j, 0 : 255 : NODES * 1j]
        terms = _color_terms(nodes.reshape(3, -1).astype(np.float32), centers)
        change = np.einsum("in,ic->nc", terms, weights[: len(terms)]).clip(-999, 999)
        steps = np.rint(change / 255 / CHANGE_UNIT).astype(np.int16).reshape(*nodes.shape[1:], 3)
        result = apply_mapping(Mapping(Lattice(steps)), before).astype(np.float32)
        for ring, matrix in zip(
            _rings(before.shape[:2]), np.split(weights[len(terms) :], 2), strict=True
        ):
            result += cv2.transform(before / np.float32(255), matrix.T) * ring[..., None]
        return np.asarray(cv2.convertScaleAbs(np.maximum(result, 0)), np.uint8)


def fit_look(pair: Pair, expect_objects: bool) -> Look:
    """The look of a weighed pair. One with a mask has none."""
    view = overview(pair, SAMPLES)
    shape, usable = view.usable.shape, view.usable.ravel()
    if not usable.any():
        return Look(NOISE, 0)
    colors = view.before.reshape(3, -1).astype(np.float32)
    change = view.after.reshape(3, -1).T - colors.T
    cell = cells(view.before, 8).ravel()
    # A blank background is one color, which says little about the look.
    weight = (usable * np.bincount(cell)[cell] ** -0.5).astype(np.float32)
    size = _pooled(change, view.usable)
    misfit = _misfit(size[usable])
    same = _pooled(change, view.usable, 7) < GENTLE
    # A backdrop that was left alone speaks against a look, but most looks keep white and black.
    is_midtone = np.abs(colors - 127.5).min(axis=0) < EXTREME
    backdrop = (size < NOISE) & (expect_objects | is_midtone)
    untouched = np.average(same, weights=weight) > UNTOUCHED or backdrop[usable].mean() > 0.5
    # A thing that is known to be there may fill most of the picture.
    untouched |= expect_objects and (same & is_midtone)[usable].mean() > LEAST_AROUND
    rest = same[usable & (_amid(size, shape) < misfit)]
    if pair.mask is not None or (untouched and rest.sum() >= SAME * len(rest)):
        return Look(misfit, _prominence(size, view.usable))

    centers = _spread(colors.T[usable][::8])
    vignette = [ring.ravel() * colors / 255 for ring in _rings(shape)]
    terms = np.vstack([_color_terms(colors, centers), *vignette])
    some = slice(None, None, len(weight) // FITTED | 1)
    with one_blas_thread():
        residual = change - terms.T @ _by_differences(terms, colors, change, weight, shape)
        for share in (1, 0.6):  # Toward the offset that most pixels have.
            size = _pooled(residual, view.usable)[usable]
            residual -= np.median(residual[usable][size <= np.quantile(size, share)], axis=0)
        for _ in range(4):
            size = _pooled(residual, view.usable)
            trust = weight / (1 + (_amid(size, shape) / _misfit(size[usable])) ** 4) ** 2
            weights = ridge_regression(terms[:, some], change[some], trust[some], RIDGE)
            residual = change - terms.T @ weights
    size = _pooled(residual, view.usable)
    return Look(_misfit(size[usable]), _prominence(size, view.usable), (centers, weights))


def _prominence(sizes: Floats, usable: Flags) -> float:
    patches = cv2.erode(sizes.reshape(usable.shape), np.ones((3, 3), np.uint8))
    return float(patches.max() / (2 * np.median(sizes[usable.ravel()]) + 1))


def _amid(sizes: Floats, shape: tuple[int, ...]) -> Floats:
    """The sizes, raised beside and between larger ones, which are likely of the same thing."""
    grown = cv2.dilate(sizes.reshape(shape), np.ones((AMID + 2,) * 2, np.uint8))
    return np.asarray(cv2.erode(grown, np.ones((AMID,) * 2, np.uint8)).ravel(), np.float32)


def _misfit(sizes: Floats) -> float:
    """What parts the residuals of the look from those of a thing: noise, or a share of theirs."""
    noise = NOISE + MISFIT * float(np.quantile(sizes, UNTOUCHED))
    large = sizes[sizes > noise]
    return max(noise, FAINT * float(np.square(large).sum() / max(large.sum(), 1)))


def _by_differences(
    terms: Floats, colors: Floats, change: Floats, weight: Floats, shape: tuple[int, ...]
) -> Floats:
    """The weights of the terms but for an offset, by iteratively reweighted least squares."""
    places = np.arange(len(weight)).reshape(shape)
    step = 2 * len(weight) // FITTED | 1
    first = np.r_[places[:, :-APART].ravel(), places[:-APART].ravel()][::step]
    second = np.r_[places[:, APART:].ravel(), places[APART:].ravel()][::step]
    design = terms.take(first, axis=1) - terms.take(second, axis=1)
    targets = change[first] - change[second]
    spread = 1 + np.abs(colors[:, first] - colors[:, second]).max(axis=0) / STEP
    trust = prior = np.sqrt(weight[first] * weight[second]) / spread**2
    for power in (0.5, 0.5, 0.5, 2, 2, 2, 2):
        weights = ridge_regression(design, targets, trust, RIDGE)
        size = largest_channel(np.abs(design.T @ weights - targets))
        usual = np.median(size / spread) if len(size) else 0
        trust = prior / (1 + (size / (2 * usual * spread + 0.5)) ** 2) ** power
    return weights


def _pooled(residual: Floats, usable: Flags, width: int = 3) -> Floats:
    """The size of the residual's mean around each sample, in which noise and sharpening cancel."""
    planes = residual.reshape(*usable.shape, 3) * usable[..., None]
    return np.asarray(largest_channel(np.abs(cv2.blur(planes, (width, width)))).ravel())


def _spread(colors: Floats) -> Floats:
    """Up to BUMPS of the (n, 3) colors, each the farthest from those before it."""
    chosen: list[int] = []
    gaps = np.full(len(colors), np.inf)
    while len(chosen) < BUMPS and gaps.max(initial=0) > (BUMP_WIDTH / 3) ** 2:
        chosen.append(int(gaps.argmax()))
        offsets = colors - colors[chosen[-1]]
        gaps = np.minimum(gaps, np.einsum("nc,nc->n", offsets, offsets))
    return colors[chosen]


def _color_terms(colors: Floats, centers: Floats) -> Floats:
    """Of (3, n) colors: an affine map, scaled so that the ridge spares it, and the Gaussians."""
    squares = sum(
        (plane - center[:, None]) ** 2 for plane, center in zip(colors, centers.T, strict=True)
    )
    bumps = np.exp(squares * np.float32(-0.5 / BUMP_WIDTH**2))
    return np.vstack([np.full_like(colors[:1], 4), colors / 32 - 4, bumps])


def _rings(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The second and fourth power of the distance from the center."""
    down, across = (np.linspace(-1, 1, length, dtype=np.float32) ** 2 for length in shape)
    square = down[:, None] + across
    return square, square * square
