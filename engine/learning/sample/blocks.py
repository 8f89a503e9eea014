"""Learn from an "after" whose single pixels can't be believed: compressed, resized or grainy.

Such damage moves color between neighbors but keeps its local mean, so the samples become means of
blocks. Large blocks have less noise, and small ones keep the vivid colors of fine detail. Both are
used, each weighted by the noise that a pilot fit finds in blocks of its size and busyness.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.color.pixels import Floats, Pixels
from engine.learning.backdrop import surplus
from engine.learning.pair import Pair
from engine.learning.sample.pixels import Picks, Places, pick
from engine.learning.sample.samples import CELL, BlockMeans, ChangeOf, Samples, cells, pooled

DISAGREEMENT = 1.5  # Levels. Rounding and dither put less than this between two equal colors.
NOISY_SHARE = 0.2  # Of the repeated colors. A few redrawn pixels don't make a pair noisy.
FEWEST_REPEATS = 50

# A block's weights along each side. Soft edges let little color leak across them.
LARGE, SMALL = np.array([[1, 3, 4, 4, 3, 1], [0, 0, 8, 8, 0, 0]], np.float32) / np.float32(16)
SIDE, STRIDE = len(LARGE), 4
# With fewer, noisy pixels teach more than their means.
FEWEST_BLOCKS, MOST_BLOCKS = 256, 25_000
FLAT_WEIGHT = 0.2  # What a flat block is worth, in noise-free pixels.
BACKDROP_SHARE = 0.15  # Of the blocks, when noise is measured. A clear sky stays below it.
BUSY_VARIANCE = 30  # Levels squared. In the pilot fit, a block this busy counts a quarter.
ROUNDING_VARIANCE = 0.1
STEEPER, LEAST_CONTOUR, CONTOUR_SHARE = 2, 10, 0.01  # A factor, levels, and of the blocks.
NEARLY_CLIPPED, CLIPPED_SHARE = 2.5, 0.25  # Noise lifts a clipped pixel a little off its limit.


def is_noisy(picks: Picks) -> bool:
    """Whether pixels of one color often came out differently, which no color edit does."""
    red, green, blue = np.rint(picks.before.T.clip(0, 255)).astype(np.int64)
    count = len(red)
    keys = np.sort(((red << 16 | green << 8 | blue) * count + np.arange(count))[picks.weight > 0])
    colors, rows = np.divmod(keys, count)
    repeats = np.flatnonzero(colors[1:] == colors[:-1])
    if len(repeats) < FEWEST_REPEATS:
        return False
    change = picks.after - picks.before
    gap = change.take(rows[repeats], axis=0) - change.take(rows[repeats + 1], axis=0)
    differ = np.abs(gap).T > DISAGREEMENT
    # Each color has one vote, or a blank background would hide the noise in everything else.
    color = np.cumsum(np.diff(colors[repeats], prepend=colors[repeats[0]]) > 0)
    votes = np.bincount(color, differ[0] | differ[1] | differ[2]) / np.bincount(color)
    return bool(votes.mean() > NOISY_SHARE)


@dataclass(frozen=True, eq=False)
class Blocks:
    """`before` and `after` are (SIDE * SIDE, n, 3); `places` has the first pixel of each block.

    Attributes:
        busyness: the variance of each, in levels squared.
    """

    before: Floats
    after: Floats
    weight: Floats
    busyness: Floats
    places: Places

    def rough(self) -> Samples:
        """The large means, flat ones counting most: what a pilot fit learns from."""
        weight = self.weight / (1 + self.busyness / BUSY_VARIANCE) ** 2
        return replace(self._means(LARGE), weight=weight.astype(np.float32))

    def samples(self, pilot: ChangeOf) -> Samples:
        """The large means and then the small ones."""
        before = self.before.clip(0, 255)
        predicted = (before + pilot(before.reshape(-1, 3)).reshape(before.shape)).clip(0, 255)
        band, parts, noises = np.log2(1 + self.busyness).astype(np.intp), [], []
        typical = ~surplus(before[:: SIDE + 1], BACKDROP_SHARE)
        for profile in (LARGE, SMALL):
            means = self._means(profile)
            # Where an edit bends, the mean change of a block is not the change of its mean color.
            change = pilot(means.colors)
            bend = (change - _mean(predicted, profile) + means.colors) * (means.clipped == 0)
            parts.append(replace(means, change=means.change + bend))
            squares = (parts[-1].residual(change) ** 2).mean(axis=1)
            by_band = np.bincount(band, squares * typical) / np.bincount(band, typical).clip(
                FEWEST_REPEATS
            )
            noises.append(np.maximum.accumulate(by_band)[band] + ROUNDING_VARIANCE)
        # The errors along one edge go together and don't average out, hence the square.
        worth = np.minimum(np.quantile(noises[0][typical], 0.1) / np.hstack(noises), 1) ** 2
        return replace(pooled(parts), weight=(np.tile(self.weight, 2) * worth).astype(np.float32))

    @property
    def has_contours(self) -> bool:
        """Whether `after` has edges where `before` is a gentle slope, as after posterizing."""
        old, new = (np.ptp(side[:, ::4], axis=0).max(axis=1) for side in (self.before, self.after))
        return bool(((old > 0) & (new > STEEPER * old + LEAST_CONTOUR)).mean() > CONTOUR_SHARE)

    def means(self) -> BlockMeans:
        """Evenly weighted."""
        return BlockMeans(self.before.swapaxes(0, 1), self.after.mean(axis=0))

    def _means(self, profile: Floats) -> Samples:
        colors = _mean(self.before, profile)
        white, black = (
            _mean(np.abs(self.after - limit) < NEARLY_CLIPPED, profile) > CLIPPED_SHARE
            for limit in (255, 0)
        )
        change = _mean(self.after, profile) - colors
        return Samples(colors.clip(0, 255), change, white.astype(np.float32) - black, self.weight)


def pick_blocks(pair: Pair, places: Places, picks: Picks) -> Blocks | None:
    """The blocks that lie wholly on pixels that teach, if they are enough.

    Of a big pair, only those around some of the picks are taken.
    """
    within = np.arange(SIDE)[:, None] * pair.before.shape[1] + np.arange(SIDE)
    corners = _corners(pair, places, picks)
    inside = pick(pair, (within.reshape(-1, 1) + corners).ravel())
    weight = FLAT_WEIGHT * inside.weight.reshape(SIDE**2, -1).min(axis=0)
    if len(whole := np.flatnonzero(weight)) < FEWEST_BLOCKS:
        return None
    before, after = (
        side.reshape(SIDE**2, len(weight), 3).take(whole, axis=1)
        for side in (inside.before, inside.after)
    )
    variance = sum(_mean(side**2, LARGE) - _mean(side, LARGE) ** 2 for side in (before, after))
    busyness = np.mean(variance, axis=1).clip(0) / 2
    return Blocks(before, after, weight[whole], busyness, corners[whole])


def _corners(pair: Pair, places: Places, picks: Picks) -> Places:
    """The flat position of each block's first pixel."""
    width = pair.before.shape[1]
    down, across = (max((side - SIDE) // STRIDE + 1, 0) for side in pair.before.shape[:2])
    if down * across <= MOST_BLOCKS:
        return STRIDE * (np.arange(down)[:, None] * width + np.arange(across)).ravel()
    cell = cells(picks.before.clip(0, 255), 2 * CELL)
    # Rare colors go first.
    turn = np.random.default_rng(0).random(len(cell)) * np.sqrt(np.bincount(cell))[cell]
    turn[picks.weight == 0] = np.inf
    rows, columns = np.divmod(places[np.argsort(turn, kind="stable")[:MOST_BLOCKS]], width)
    rows, columns = np.minimum(rows // STRIDE, down - 1), np.minimum(columns // STRIDE, across - 1)
    return STRIDE * np.unique(rows * width + columns)


def _mean(values: Pixels, profile: Floats) -> Floats:
    return np.asarray(np.tensordot(np.outer(profile, profile).ravel(), values, 1), np.float32)
