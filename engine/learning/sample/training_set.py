"""All that the color model learns from. Its size is bounded, and the sets of many pairs pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.base.errors import HuememoError
from engine.learning.facts import Conflict, Fact
from engine.learning.findings import SEEN_CELLS
from engine.learning.pair import Pair
from engine.learning.sample.blocks import is_noisy, pick_blocks
from engine.learning.sample.compression import jpeg_quality, restored
from engine.learning.sample.flats import Flats
from engine.learning.sample.pixels import Picks, Places, choose_places, pick
from engine.learning.sample.samples import (
    CELL,
    MOST_WEIGHT,
    BlockMeans,
    ChangeOf,
    Labels,
    Samples,
    binned,
    cells,
    clipping,
    means,
    pooled,
)
from engine.learning.subsample import Flags
from engine.learning.weigh.conflicts import changing_pixels, typical_color

PIXELS = 200_000
MOST_POINTS, MOST_BLOCK_MEANS = 25_000, 6000
ANCHOR_WEIGHT = 200  # In pixels: far more than any bin of a picture can have.
JPEG_ROUNDS = 2  # Each makes the pilot fit of the next less biased.
FOLDS, REGIONS = 4, 6  # A picture is cut into REGIONS x REGIONS parts, dealt out to the folds.
# Levels of change, up to which a sample was left alone and from which it was plainly changed.
LEFT, CHANGED = 2, 15
# Levels from the mean of the pairs, and the share of the bins that must exceed them.
DISPUTES = ((2, 0.25), (6, 0.08))
SELECTIVE_SHARE = 0.25  # Of the samples. A whole look leaves fewer alone, and those by chance.
CONFLICT_SHARE = 0.05  # Of the changed samples.

Pilot = Callable[[Samples], ChangeOf]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Colors and their changes.

    Attributes:
        bins: the mean of each small cell of the color cube. The model is fitted to these.
        points: single pixels or blocks, on which the model is chosen.
        folds: for each point, which of the FOLDS sets of whole regions it lies in.
        noisy: equal colors came out differently, so blocks were averaged.
        disputed: it pools pairs that edit the same colors in different ways.
        blocks: some of those blocks, if every pair has contours that could be steps.
    """

    bins: Samples
    points: Samples
    folds: Labels
    noisy: bool = False
    facts: tuple[Fact, ...] = ()
    disputed: bool = False
    blocks: BlockMeans | None = None

    @property
    def seen(self) -> Flags:
        """(SEEN_CELLS,) * 3, indexed [r, g, b]: the cells of the cube that were taught."""
        seen = np.zeros((SEEN_CELLS,) * 3, np.bool_)
        seen[tuple((self.bins.colors.T * (SEEN_CELLS / 256)).astype(int))] = True
        return seen


def sample(pair: Pair, pilot: Pilot | None, count: int = PIXELS) -> TrainingSet:
    """Read about `count` pixels. `pilot` makes the rough fit that a noisy pair's blocks need."""
    places = choose_places(pair, count)
    picks = pick(pair, places)
    if (pair.resampled or is_noisy(picks)) and (blocks := pick_blocks(pair, places, picks)):
        block_means = blocks.means().thinned(MOST_BLOCK_MEANS) if blocks.has_contours else None
        if pilot is None:
            return _training_set(pair, blocks.rough(), blocks.places, noisy=True)
        source, quality = pair, None if pair.resampled else jpeg_quality(pair)
        for _ in range(JPEG_ROUNDS if quality else 1):
            model = pilot(binned(blocks.rough()))
            if quality:
                source = restored(pair, quality, model)
                places = choose_places(source, count)
                blocks = pick_blocks(source, places, pick(source, places)) or blocks
        found = _training_set(source, blocks.samples(model), np.tile(blocks.places, 2), noisy=True)
        return replace(found, blocks=block_means)
    taught = np.flatnonzero(picks.weight)
    if not len(taught):
        raise HuememoError(
            f"{pair.name}: no pixel is visible on both sides, so there is nothing to learn from. "
            "Give a pair that is not transparent."
        )
    return _training_set(pair, _as_samples(picks).take(taught), places[taught], noisy=False)


def anchors(flats: Flats | None) -> TrainingSet:
    """The colors of flat art, whose outcome is certain."""
    before, after = (flats.before, flats.after) if flats else np.zeros((2, 0, 3), np.uint8)
    colors, weight = before.astype(np.float32), np.full(len(before), ANCHOR_WEIGHT, np.float32)
    samples = Samples(colors, after - colors, colors * 0, weight)
    return TrainingSet(
        samples, samples, np.arange(len(before)) % FOLDS, facts=flats.facts if flats else ()
    )


def pool(sets: Sequence[TrainingSet], conflicts: str | None = None) -> TrainingSet:
    """One set of no greater size than any may have. Here a fold is made of whole pairs, if all
    were edited.
    """
    if len(sets) <= 1:
        return sets[0] if sets else anchors(None)
    sets, found = _resolved(sets, conflicts)
    folds = [np.full_like(one.folds, at % FOLDS) for at, one in enumerate(sets)]
    edited = [one for one in sets if not _is_unchanged(one)]
    if 0 < len(edited) < len(sets):  # An unchanged pair can't predict the edit of another.
        sets, folds = _tempered(sets, edited), [one.folds for one in sets]
    points, bins = pooled([one.points for one in sets]), pooled([one.bins for one in sets])
    certain = bins.weight > MOST_WEIGHT
    some = np.arange(0, len(points), len(points) // MOST_POINTS + 1)
    facts = (*(fact for one in sets for fact in one.facts), *found)
    disputed = any(one.disputed for one in sets) or _is_disputed(
        bins.take(np.flatnonzero(~certain))
    )
    if disputed:  # Each pair has one vote, however many colors it shows.
        votes = [one.points.weight / one.points.weight.sum() for one in sets]
        points = replace(points, weight=np.hstack(votes) * (points.weight.sum() / len(sets)))
        votes = [one.bins.weight / one.bins.weight.sum() for one in sets]
        even = np.hstack(votes) * (bins.weight[~certain].sum() / len(sets))
        bins = replace(bins, weight=np.where(certain, bins.weight, even))
    parts = [bins.take(np.flatnonzero(certain))]
    parts += [] if certain.all() else [binned(bins.take(np.flatnonzero(~certain)))]
    noisy = disputed or any(one.noisy for one in sets)
    block_means = [one.blocks.thinned(MOST_BLOCK_MEANS // len(sets)) for one in sets if one.blocks]
    blocks = None
    if len(block_means) == len(sets):
        blocks = BlockMeans(
            np.vstack([one.before for one in block_means]),
            np.vstack([one.after for one in block_means]),
        )
    return TrainingSet(
        pooled(parts), points.take(some), np.hstack(folds)[some], noisy, facts, disputed, blocks
    )


def _is_unchanged(training: TrainingSet) -> bool:
    return not (np.abs(training.bins.change) > CHANGED).any() and bool(
        np.median(np.abs(training.bins.change)) < LEFT / 4
    )


def _tempered(sets: Sequence[TrainingSet], edited: Sequence[TrainingSet]) -> Sequence[TrainingSet]:
    """The sets, with the bins of unchanged pairs worth no more than changed bins usually are.

    An unchanged pair has no noise, so its weights would drown a compressed pair's edit.
    """
    bins = pooled([one.bins for one in edited])
    if not (changed := np.abs(bins.change).max(axis=1) > CHANGED).any():
        return sets
    most = np.median(bins.weight[changed])
    return [
        one
        if one in edited
        else replace(one, bins=replace(one.bins, weight=one.bins.weight.clip(0, most)))
        for one in sets
    ]


def _is_disputed(bins: Samples) -> bool:
    """Whether the bins that several pairs have in one cell differ by more than noise.

    A noisy pair's bins weigh little, but it may disagree all the same. So the plain mean is taken,
    and each cell counts as much as its least certain bin.
    """
    if not len(bins):
        return False
    cell = cells(bins.colors, CELL)
    if not (shared := np.bincount(cell)[cell] > 1).any():
        return False
    gaps = np.abs(bins.change - means(bins.change, np.ones_like(bins.weight), cell)[cell]).max(
        axis=1
    )
    least = np.full(len(bins), np.inf)
    np.minimum.at(least, cell, bins.weight)
    return any(
        np.average(gaps[shared] > levels, weights=least[cell][shared]) > share
        for levels, share in DISPUTES
    )


def _resolved(
    sets: Sequence[TrainingSet], conflicts: str | None
) -> tuple[Sequence[TrainingSet], list[Fact]]:
    """Settle colors that one pair changed and another left. Two whole looks are averaged."""
    parts = [part for one in sets for part in (one.bins, one.points)]
    samples, owner = pooled(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
    size = np.abs(samples.change).max(axis=1)
    changed, left = size > CHANGED, size < LEFT
    left &= (np.bincount(owner, left) > SELECTIVE_SHARE * np.bincount(owner))[owner]
    cell, contested = cells(samples.colors, 2 * CELL), changed.copy()
    if not (left.any() and changed.any()):
        return sets, []
    # Only a cell on which a pair agrees with itself can be in conflict with another pair.
    group = np.unique(owner // 2 * len(cell) + cell, return_inverse=True)[1]
    for side in (changed, left):
        unanimous = (np.bincount(group, side) == np.bincount(group))[group]
        contested &= (np.bincount(cell, unanimous) > 0)[cell]
    if contested.sum() <= CONFLICT_SHARE * changed.sum():
        return sets, []
    colors = samples.colors.T.astype(np.uint8)
    votes = changed * samples.weight, left * samples.weight
    changes = changing_pixels(colors, *votes, conflicts or "change")
    kept = ~np.where(changes, left, changed)
    resolved = []
    for at, one in enumerate(sets):
        bins, points = (np.flatnonzero(kept[owner == 2 * at + part]) for part in range(2))
        resolved.append(
            replace(
                one,
                bins=one.bins.take(bins),
                points=one.points.take(points),
                folds=one.folds[points],
            )
        )
    color = typical_color(colors[:, contested])
    return resolved, [Conflict(color, "change" if changes[contested].mean() > 0.5 else "keep")]


def _training_set(pair: Pair, points: Samples, places: Places, *, noisy: bool) -> TrainingSet:
    """Each cell's points are together worth as much as its bin, and common colors are thinned."""
    cell = cells(points.colors, CELL)
    share = np.minimum(1, MOST_WEIGHT / np.bincount(cell, points.weight))[cell]
    chance = np.minimum(1, share * MOST_POINTS / share.sum())
    some = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    weighted = replace(points, weight=(points.weight * share / chance).astype(np.float32))
    return TrainingSet(
        binned(points), weighted.take(some), _folds(pair, places[some]), noisy, pair.facts
    )


def _folds(pair: Pair, places: Places) -> Labels:
    height, width = pair.before.shape[:2]
    rows, columns = np.divmod(places, width)
    return (2 * (rows * REGIONS // height) + columns * REGIONS // width) % FOLDS


def _as_samples(picks: Picks) -> Samples:
    colors = picks.before.clip(0, 255)
    # A color beyond the cube shows only roughly what becomes of the nearest one within it.
    beyond = (picks.before - colors) ** 2 @ np.ones(3, np.float32)
    weight = picks.weight / (1 + beyond)
    return Samples(colors, picks.after - picks.before, clipping(picks.after), weight)
