"""How far the filter of an edit with local effects can be trusted on other pictures.

A tool that has no formula here is stood in for by other effects and by the table, which fit the
taught picture and little else. Two things give that away: they still miss whole regions of it, and
the effects explain little that the table can't.
"""

import math
from collections.abc import Sequence

import numpy as np

from engine.learning.pair import Pair
from engine.learning.spatial.chain import Chain
from engine.learning.spatial.descent import refined
from engine.learning.spatial.loss import LEVEL, Loss
from engine.learning.spatial.signs import shows_signs
from engine.learning.subsample import luma, overview, planes
from engine.pipeline.pipeline import Pipeline
from engine.steps.local import LocalStep
from engine.steps.protocol import Step
from engine.steps.restraint import MOST_DOUBT, MOST_PICTURES, RestraintStep, tones_of

PIXELS = 40_000
REGIONS = 10  # A side.
WORST_REGIONS = 0.25  # So large a share may hold a sticker or brushwork, and counts no more.
CLIPPED_NOISE = 3  # How far noise reaches, in median steps from one pixel to the next.
EXACT = 0.2 * LEVEL  # What even the right formulas miss in a region.
EXACT_TABLE = 0.5 * LEVEL  # No change of color alone is missed by this much.
CONVINCING = 0.5  # A gain of the effects, in the units of `Loss`, that divides the doubt by e.
USUAL_EDIT = 12 * LEVEL
# Where regions are missed by a level, half of a usual edit is taken back if the tones are this far.
FAR = 14 * LEVEL
LEAST_DOUBT = 1  # Less takes back too little to be worth a step.
CERTAIN_COLOR = 8  # A change of color this many times a region's miss is no stand-in.


def restrained(
    steps: Sequence[Step],
    table: Step,
    chain: Chain | None,
    pairs: Sequence[Pair],
    color_pairs: Sequence[Pair],
) -> tuple[Step, ...]:
    """The steps, with a restraint on the large effects and the table if they are in doubt.

    Args:
        chain: that the effects were fitted in.
        pairs: registered.
        color_pairs: the same without their effects, as the table was taught them.
    """
    reached = [at for at, step in enumerate(steps) if step is table or isinstance(step, LocalStep)]
    alone = len(reached) < 2  # The table may then be all there is to the edit.
    if chain is None or table not in steps or (alone and len(pairs) > 1):
        return tuple(steps)
    miss = float(np.median([_regional_miss(pair, table) for pair in color_pairs[:MOST_PICTURES]]))
    exact = EXACT_TABLE if alone else EXACT
    if miss <= exact or (alone and not shows_signs(chain)):
        return tuple(steps)
    change = np.hstack([scene.after - scene.before for scene in chain.scenes])
    tone, color = (
        float(np.sqrt(np.mean(part**2))) for part in (luma(change), change - luma(change))
    )
    # A large edit can bear a larger miss, though not in proportion: stand-ins can be large too.
    excess = math.sqrt((miss**2 - exact**2) * USUAL_EDIT / max(tone, miss))
    doubt = excess / (LEVEL * FAR) * math.exp(-_gain(chain) / CONVINCING)
    if doubt < LEAST_DOUBT:
        return tuple(steps)

    from engine.pipeline.overview import PictureView  # It loads OpenCV.

    start, stop = reached[0], reached[-1] + 1
    views = (PictureView(one.before, one.before_profile, None, 1) for one in pairs[:MOST_PICTURES])
    restraint = RestraintStep(
        stop - start,
        np.array(list(map(tones_of, views))),
        min(doubt, MOST_DOUBT),
        min(max(2 - 2 * color / (CERTAIN_COLOR * miss), 0), 1),
    )
    return (*steps[:stop], restraint, *steps[stop:])


def _gain(chain: Chain) -> float:
    """How much the loss rises without the effects that depend on the picture's colors."""
    loss, bare = Loss(chain), chain.fixed_part()
    return max(loss.total(refined(bare, loss, 3)) - loss.total(chain), 0)


def _regional_miss(pair: Pair, table: Step) -> float:
    """The root mean square of what the table misses of the mean luma of each region."""
    view = overview(pair, PIXELS)
    result = planes(Pipeline([table]).apply(np.ascontiguousarray(np.moveaxis(view.before, 0, 2))))
    gray, predicted = luma(view.after), luma(result)
    # Noise that is clipped at black or white shifts the mean, which is no miss of the filter.
    margin = 1 + CLIPPED_NOISE * float(np.median(np.abs(np.diff(gray - predicted))))
    telling = view.usable & (gray > 1) & (gray < 254)
    telling &= (predicted > margin) & (predicted < 255 - margin)
    misses = (gray - predicted)[telling] * LEVEL
    rows, columns = (
        places * 2 * REGIONS // size
        for places, size in zip(np.nonzero(telling), telling.shape, strict=True)
    )
    # A half is two opposite quarters of a region. Noise and grain drop out of the halves' product.
    half = 2 * (rows // 2 * REGIONS + columns // 2) + (rows + columns) % 2
    counts, sums = (
        np.bincount(half, each, 2 * REGIONS**2).reshape(-1, 2) for each in (None, misses)
    )
    if not (full := counts.all(axis=1)).any():
        return 0.0
    squares = (sums[full] / counts[full]).prod(axis=1)
    return math.sqrt(max(np.minimum(squares, np.quantile(squares, 1 - WORST_REGIONS)).mean(), 0))
