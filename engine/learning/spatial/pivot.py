"""Separate from an edit the part of its contrast that adapts to each picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.color.pixels import Floats, to_depth
from engine.learning.pair import Pair
from engine.learning.spatial.chain import Chain
from engine.learning.spatial.costs import ONLY_RAWTHERAPEE
from engine.learning.spatial.curve_models import Observed, likeliest_slider
from engine.learning.spatial.grays import gray_likelihood, knot_shares
from engine.learning.spatial.removal import FEWEST_PIXELS, PIXELS
from engine.learning.spatial.scenes import MOST_PAIRS, overview_of_pair, scene_of
from engine.learning.subsample import JPEG_BLOCK, bands, crop, in_srgb, overview
from engine.spatial.effect import Effect
from engine.spatial.light import encoded_of, linear_of, weighted_gray
from engine.spatial.maps import centers
from engine.spatial.overview import frame_of
from engine.spatial.render import rendered
from engine.steps.local import LocalStep
from engine.steps.protocol import Step

SAMPLES, HISTOGRAM_PIXELS = 2048, 20_000
# The odds that each slider is given beforehand. They are long, because one that is wrongly believed
# spoils an exact table. That is not at stake in an edit with another tool of the same editor.
ODDS, ODDS_IN_RAWTHERAPEE = 1 / 100, 1 / 4


def separate_pivot(
    pairs: Sequence[Pair], given: Sequence[Pair], chain: Chain | None
) -> tuple[tuple[Step, ...], Sequence[Pair]]:
    """The step that moves a Contrast slider's pivot, if there is one, and the pairs after it.

    Args:
        pairs: that show the change of color alone.
        chain: that the other effects were fitted in.
    """
    if not pairs or any(pair.mask is not None for pair in pairs):
        return (), pairs
    teachers = pairs[:: -(-len(pairs) // MOST_PAIRS)]
    odds = ODDS_IN_RAWTHERAPEE if chain and ONLY_RAWTHERAPEE & chain.places.keys() else ODDS
    effect = likeliest_slider([_observed(pair, given[pair.index]) for pair in teachers], odds)
    if effect is None:
        return (), pairs
    sources = (given[pair.index] for pair in pairs)
    means = [effect.context(overview_of_pair(source, source)) for source in sources]
    effect = effect.but(pivot=float(np.mean(means)))
    if len(pairs) > 1:  # The pivot of a single pair is the table's already.
        pixels = max(PIXELS // len(pairs), FEWEST_PIXELS)
        pairs = [_moved(*each, effect, pixels) for each in zip(pairs, means, strict=True)]
    return (LocalStep((effect,)),), pairs


def _observed(pair: Pair, given: Pair) -> Observed:
    unedited = _histogram(given)
    reaching = unedited if pair.before is given.before else _histogram(pair)
    return Observed(*gray_likelihood(scene_of(pair, frame_of(1, 1), SAMPLES)), unedited, reaching)


def _histogram(pair: Pair) -> Floats:
    """The share of the tones of `before` at each knot."""
    before, profile = pair.before, pair.before_profile
    view = overview(Pair(before, before, profile, profile), HISTOGRAM_PIXELS)
    colors = to_depth(view.before.reshape(3, -1).compress(view.usable.ravel(), 1), np.float32)
    tones = to_depth(encoded_of(weighted_gray(linear_of(colors))[None])[0], np.uint8)
    shares = np.bincount(tones, minlength=256) / max(len(tones), 1)
    return knot_shares(np.linspace(0, 1, 256, dtype=np.float32)) @ shares.astype(np.float32)


def _moved(pair: Pair, mean: Floats, effect: Effect, pixels: int) -> Pair:
    """About so many pixels of a pair, with `before` as the effect leaves it."""
    part = in_srgb(crop(pair, *bands(pair, pixels, JPEG_BLOCK)))
    before, after = (to_depth(side, np.float32) for side in (part.before, part.after))
    before = rendered([effect], [mean], before, *map(centers, before.shape[:2]))
    return replace(part, before=before, after=after, pointwise=False)
