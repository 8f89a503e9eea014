"""What speaks for each pixel by itself being the object's: coverage, color and texture.

Each is given as log odds, and they are summed. Color and texture are compared between the pixels
that the coverage puts inside the object and those that it puts around it.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.color.pixels import Bytes, Floats
from engine.objects.histograms import Cells, cells_of, color_histogram, nats, with_shade
from engine.objects.views import resized

# The log odds that each kind of evidence is worth.
_COVERAGE, _TAUGHT_COLORS, _OWN_COLORS, _TELLING_COLORS = 11.0, 0.35, 0.2, 1.2
_TEXTURE, _CONTRAST, _UNEXPLAINED = 0.8, 1.2, 8.5
_EVEN_COVERAGE = 0.44
_BARE, _BARE_ODDS = 0.25, 4.0  # Coverage that falls from the first to 0 loses the second as well.
_FOREIGN, _RARE = 1.5, 3.5  # What a color loses for each nat that it is more than _RARE nats rare.
_PLAIN_COLOR = 5.0  # The log odds up to which colors count in their contrast.
_PATCH_RADIUS = 0.8  # Of the Gaussian that stands for a patch, as a share of its side.
_INSIDE, _OUTSIDE, _SHARP = 0.5, 0.18, 22  # The coverage at which pixels show the colors of each.
_SHADES, _GRAINS = 8, 16  # The bins of lightness, and of texture within each.


def pixel_odds(
    lab: Bytes, cells: Cells, coverage: Floats, near: Floats, taught: Bytes, patch: float
) -> Floats:
    """Log odds in the size of `coverage` and `near`, which `lab` and its `cells` may exceed.

    Coverage says how much of a patch is the object, not which part. So a pixel also gains or loses
    by how its color compares with the rest of its patch, which tells a zip from its cloth, and by
    the coverage that the pixels taken so far leave unexplained, which finds thin parts.
    """

    def over_patch(values: Floats) -> Floats:
        return np.asarray(cv2.GaussianBlur(values, (0, 0), _PATCH_RADIUS * patch), np.float32)

    few = np.s_[::2, ::2]
    inside = sigmoid((coverage[few] - _INSIDE) * _SHARP) * near[few]
    around = sigmoid((_OUTSIDE - coverage[few]) * _SHARP) * near[few]
    sample = resized(cells, coverage.shape, cv2.INTER_NEAREST)[few]
    by_color = _color_odds(sample, inside, around, taught)
    odds = by_color[cells_of(resized(lab, coverage.shape, cv2.INTER_AREA))]
    bounded = odds.clip(-_PLAIN_COLOR, _PLAIN_COLOR)
    odds += _CONTRAST * (bounded - over_patch(bounded))
    odds += _COVERAGE * (coverage - _EVEN_COVERAGE) - _BARE_ODDS * (1 - coverage / _BARE).clip(0, 1)
    textures = _textures(lab, coverage.shape)
    odds += _TEXTURE * _texture_odds(textures[few], inside, around)[textures]
    return np.asarray(odds + _UNEXPLAINED * (coverage.clip(0, 1) - over_patch(sigmoid(odds))))


def sigmoid(odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


def _color_odds(cells: Cells, inside: Floats, around: Floats, colors: Bytes) -> Floats:
    """For each color cell, the log odds that it belongs to the object."""
    own, other = (nats(color_histogram(cells, weights)) for weights in (inside, around))
    taught = with_shade(nats(colors))
    # Where the taught colors alone tell this picture's object from the rest, they count for more.
    telling = max(_mean(taught > other, own) + _mean(taught < other, other) - 1, 0) ** 6
    odds = (_TAUGHT_COLORS + _TELLING_COLORS * telling) * (taught - other)
    odds += _OWN_COLORS * (own - other)
    # And there, a color that the object never had is foreign even if little around it has it.
    rarity = _mean(taught, own) - _RARE - np.maximum(taught, other)
    return np.asarray(odds - _FOREIGN * telling * rarity.clip(0), np.float32)


def _mean(values: NDArray[Any], levels: Floats) -> float:
    """Of a value for each color cell, over the pixels of a histogram in `nats`."""
    counts = np.expm1(levels)
    return float((counts * values).sum() / max(counts.sum(), 1e-9))


def _textures(lab: Bytes, shape: Sequence[int]) -> Cells:
    """Each pixel's bin of lightness and of grain for that lightness. Medians pass over edges."""
    lightness = np.ascontiguousarray(lab[..., 0])
    smooth = cv2.medianBlur(lightness, 5)
    grain = cv2.blur(cv2.medianBlur(cv2.absdiff(lightness, smooth), 5).astype(np.float32), (3, 3))
    grain, smooth = (resized(one, shape, cv2.INTER_AREA) for one in (grain, smooth))
    half_octaves = 2 * np.log2((grain + 0.3) / (smooth + np.float32(20))) + 19
    bins = half_octaves.clip(0, _GRAINS - 1).astype(np.int32)
    return np.asarray(smooth // (256 // _SHADES) * _GRAINS + bins, np.int32)


def _texture_odds(textures: Cells, inside: Floats, around: Floats) -> Floats:
    """For each bin, the log odds of its grain. Lightness itself was counted with the colors."""
    likelihoods = []
    for weights in (inside, around):
        sums = np.bincount(textures.ravel(), weights.ravel(), _SHADES * _GRAINS)
        counts = np.asarray(cv2.GaussianBlur(sums.reshape(_SHADES, _GRAINS), (0, 0), 0.6), float)
        counts += 0.02 * counts.sum(axis=0) + 1e-6  # A rare lightness has the grain of them all.
        likelihoods.append(np.log(counts / counts.sum(axis=1, keepdims=True) + 0.01))
    return np.asarray((likelihoods[0] - likelihoods[1]).ravel(), np.float32)
