"""Separate an edit into its local effects and pairs that show its change of color alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.base.blas import one_blas_thread
from engine.color.pixels import Floats, to_depth
from engine.learning.backdrop import has_flat_subject
from engine.learning.pair import Pair
from engine.learning.register.checks import is_drawn
from engine.learning.sample.compression import compressed, jpeg_quality
from engine.learning.spatial.chain import Chain
from engine.learning.spatial.descent import refined
from engine.learning.spatial.dodging import without_dodging
from engine.learning.spatial.edit import Edit
from engine.learning.spatial.grain import grain_of
from engine.learning.spatial.loss import Loss
from engine.learning.spatial.mosaic import mosaic_of
from engine.learning.spatial.removal import colors_alone
from engine.learning.spatial.scenes import MOST_PAIRS, overview_of_pair, scene_of
from engine.learning.spatial.search import with_effects
from engine.learning.spatial.sketch import extra_terms, unchanged
from engine.learning.spatial.starts import UNSHARP_MASKS
from engine.learning.spatial.texture import BLOCK, Texture
from engine.steps.grain import MAX_SIZE
from engine.steps.learn import LearnSettings
from engine.steps.local import LocalStep
from engine.steps.protocol import Step

SAMPLES, FEWEST_SAMPLES = 4096, 300
DETAIL_PIXELS, DETAIL_BAND = 160_000, 96
TEXTURE_PIXELS = 50_000
# How much steeper or flatter edges must be for a window to be tried. Compression flattens them too.
SHARPER, SOFTER = 0.05, -0.12
FINEST_RADIUS = 5  # Pixels. What is finer is left to the window.
COARSEST_SCALE = 2.05  # A pair that was shrunk more no longer shows what was done to fine detail.


class Separated(NamedTuple):
    """The steps that go before and after the color table, and the pairs to learn that from."""

    early: tuple[Step, ...]
    late: tuple[Step, ...]
    color_pairs: Sequence[Pair]
    chain: Chain | None = None  # That the large effects were fitted in.


def separate(pairs: Sequence[Pair], given: Sequence[Pair], settings: LearnSettings) -> Separated:
    """Without any large-scale effect or sharpening, the registered pairs come back as they are."""
    window = None if settings.window == (1, 1) else settings.window
    teachers = [pair for pair in pairs if window or _may_be_local(pair)]
    if 2 * len(teachers) <= len(pairs) or settings.target == "objects":
        return Separated((), (), pairs)
    teachers = teachers[:: -(-len(teachers) // MOST_PAIRS)]
    overview = cache(lambda pair: overview_of_pair(pair, given[pair.index]))
    scenes = [scene_of(pair, overview(pair), SAMPLES // len(teachers)) for pair in teachers]
    count = sum(len(scene.rows) for scene in scenes)
    if count < (1 if window else FEWEST_SAMPLES):
        return Separated((), (), pairs)
    with one_blas_thread():
        chain = Chain(scenes)
        chain = chain.then(unchanged(chain.result, extra_terms(scenes)))
        for _ in range(3):
            chain = refined(chain, Loss(chain), 1)
        dodged = {}
        if count >= FEWEST_SAMPLES and all(map(_may_be_local, teachers)):
            chain, found = without_dodging(with_effects(chain))
            dodged = {pair: one for pair, one in zip(teachers, found, strict=True) if one}
        mosaics = [mosaic_of(pair, TEXTURE_PIXELS // len(teachers), 4 * BLOCK) for pair in teachers]

        def results_of(edit: Edit) -> list[Floats]:
            return [
                edit.on(*each)[1] for each in zip(mosaics, map(overview, teachers), strict=True)
            ]

        edit = Edit.of(chain)
        results = results_of(edit)
        texture = Texture(mosaics, results)
        in_textures, at_edges = texture.steepness
        if at_edges < SOFTER:  # Where all edges are faint, JPEG alone flattens them as much.
            at_edges = Texture(mosaics, list(map(_saved_alike, teachers, results))).steepness[1]
        if detailed := _with_detail(chain, teachers, (in_textures, at_edges), window):
            edit, texture = detailed, Texture(mosaics, results_of(detailed))
        scale = max(pair.scale for pair in teachers)
        early, late = _steps(edit, scale)
        if early or late or dodged:
            pairs = colors_alone(pairs, edit, overview, dodged)
    if grain := grain_of(texture):
        late += (replace(grain, size=min(grain.size * scale, MAX_SIZE)),)
    return Separated(early, late, pairs, chain)


def _may_be_local(pair: Pair) -> bool:
    """A mask marks an edit as selective, and no effect turns a photo into flat art.

    A strong vignette turns much of it black, though, and more exposure turns a backdrop white.
    """
    flattened = is_drawn(pair.after) and has_flat_subject(pair.after) and not is_drawn(pair.before)
    return not (pair.pointwise or pair.mask is not None or flattened)


def _saved_alike(pair: Pair, result: Floats) -> Floats:
    """The result, compressed as the pair's `after` was if that is a JPEG."""
    if pair.resampled or not (quality := jpeg_quality(pair)):
        return result
    return to_depth(compressed(to_depth(result[..., :3], np.uint8), quality), np.float32)


def _with_detail(
    chain: Chain,
    pairs: Sequence[Pair],
    steepness: tuple[float, float],
    window: tuple[int, int] | None,
) -> Edit | None:
    if not window and max(pair.scale for pair in pairs) > COARSEST_SCALE:
        return None
    longest = max(max(pair.before.shape[:2]) for pair in pairs)
    coarse = chain
    for at, effect in reversed(chain.effects.items()):
        if effect.kind in UNSHARP_MASKS and 2 ** effect.values["radius"] * longest < FINEST_RADIUS:
            coarse = coarse.without(at)
    # A window must do what the signs say. Resizing softens by itself.
    asked = window is not None or coarse is not chain
    sharper = asked or max(steepness) > SHARPER
    resized = not window and any(pair.resampled for pair in pairs)
    softer = (asked or steepness[1] < SOFTER) and not resized
    if not (sharper or softer):
        return None

    from engine.learning.spatial.detail import with_detail

    mosaics = [mosaic_of(pair, DETAIL_PIXELS // len(pairs), DETAIL_BAND) for pair in pairs]
    edit = with_detail(coarse, mosaics, window, steepness[0] > max(2 * steepness[1], SHARPER))
    return edit if edit and edit.detail and (sharper if edit.detail.sharpens else softer) else None


def _steps(edit: Edit, scale: float) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
    early, late = ((LocalStep(tuple(side)),) if side else () for side in (edit.early, edit.late))
    if not (detail := edit.detail):
        return early, late
    if scale > 1.05:
        from engine.spatial.detail import scaled

        detail = replace(detail, weights=scaled(detail.weights, min(scale, COARSEST_SCALE)))
    return ((detail, *early), late) if edit.detail_first else (early, (*late, detail))
