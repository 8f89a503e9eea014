"""What the fit of local effects sees of a pair: an overview, and a few thousand samples."""

from dataclasses import dataclass

import numpy as np

from engine.color.pixels import Floats, Pixels, to_depth
from engine.learning.backdrop import surplus
from engine.learning.facts import Moved
from engine.learning.pair import Pair
from engine.learning.spatial.mosaic import blocks, mosaic_of
from engine.learning.subsample import as_srgb, take
from engine.spatial.overview import SOURCE_SIDE, Overview, overview_of

MOST_PAIRS = 4  # That are searched. The effects are then taken out of them all.
BLOCK = 4  # A sample is the middle 2 x 2 pixels of a block this wide.
BACKDROP_SHARE = 0.15  # Of the blocks. A vignette or a glow shows best there.
CHOICE = 3  # The flattest of so many neighboring blocks is taken.


@dataclass(frozen=True, eq=False)
class Scene:
    """Colors are (3, samples) and sRGB-encoded.

    Attributes:
        overview: of `before`.
        rows, columns: each sample's place, as shares of the picture.
        variance: of the pixels in `before` that each sample is the mean of.
        detail: by how much each sample of `before` stands out from its block.
    """

    overview: Overview
    rows: Floats
    columns: Floats
    before: Floats
    after: Floats
    variance: Floats
    detail: Floats

    def halved(self) -> "Scene":
        """With every other sample, and an overview of half the size."""
        samples = (self.rows, self.columns, self.before, self.after, self.variance, self.detail)
        return Scene(self.overview.halved(), *(each[..., ::2].copy() for each in samples))


def scene_of(pair: Pair, overview: Overview, count: int) -> Scene:
    """About `count` samples of a registered pair, which are means so that noise counts less."""
    mosaic = mosaic_of(pair, count * CHOICE * BLOCK**2, BLOCK)
    height, width = (size // BLOCK for size in mosaic.usable.shape)

    def listed(values: Pixels) -> Floats:
        split = blocks(values, BLOCK)
        return split.reshape(*split.shape[:3], height * width)

    before = listed(mosaic.before).clip(0, 1)
    variance = before[1:3, 1:3].var(axis=(0, 1)).mean(axis=0)
    usable = np.flatnonzero(listed(mosaic.usable[..., None]).all(axis=(0, 1, 2)))
    usable = usable[~surplus(255 * before.diagonal().T[:, usable], BACKDROP_SHARE)]
    choice = min(max(round(len(usable) / count), 1), CHOICE)
    groups = usable[: len(usable) // choice * choice].reshape(-1, choice)
    chosen = groups[np.arange(len(groups)), variance[groups].argmin(axis=1)]
    down, across = (
        (places[1 : size * BLOCK : BLOCK] + places[2 : size * BLOCK : BLOCK]) / 2
        for places, size in zip(mosaic.places, (height, width), strict=True)
    )
    before = before.take(chosen, axis=-1)
    middle = before[1:3, 1:3].mean(axis=(0, 1))
    return Scene(
        overview,
        down[chosen // max(width, 1)],
        across[chosen % max(width, 1)],
        middle,
        listed(mosaic.after)[1:3, 1:3].take(chosen, axis=-1).clip(0, 1).mean(axis=(0, 1)),
        variance[chosen],
        middle - before.mean(axis=(0, 1)),
    )


def overview_of_pair(pair: Pair, given: Pair) -> Overview:
    """That of `before`. If it was only resized, that is as the editor saw it: as it was `given`."""
    moves = (fact for fact in pair.facts if isinstance(fact, Moved))
    if all(move.area == 1 and not move.mirrored and abs(move.angle) < 1 for move in moves):
        pair = given
    # Evenly picked lines, the outermost among them.
    sizes = pair.before.shape[:2]
    share = min(SOURCE_SIDE / max(sizes), 1)
    lines = (np.linspace(0, size - 1, max(round(size * share), 1)).round() for size in sizes)
    some = take(pair.before, *(each.astype(np.intp) for each in lines))
    return overview_of(to_depth(as_srgb(some, pair.before_profile), np.float32))
