"""The last stage: measure the finished filter on all of the pairs that taught it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.base.errors import HuememoError
from engine.color.difference import delta_e
from engine.learning import facts
from engine.learning.bake.swatches import named_colors
from engine.learning.colors import quick_fit
from engine.learning.findings import SEEN_CELLS, ClusterSummary, Findings, changes_nothing
from engine.learning.fit.model import Model
from engine.learning.notes import notes_on
from engine.learning.pair import Pair
from engine.learning.repeats import ROUNDING
from engine.learning.sample.pixels import STRIP
from engine.learning.sample.training_set import TrainingSet
from engine.learning.subsample import distance, subsample
from engine.learning.trial import Scores, Trial
from engine.learning.weigh.weights import FEWEST_PIXELS, painted
from engine.lut.mapping import Mapping
from engine.pipeline.pipeline import Pipeline
from engine.steps.learn import LearnSettings, LearnStep
from engine.steps.protocol import Step

NOTABLY_LESS = 0.8  # The share that patches miss, over that of pixels, if noise is to blame.
POOR_SHARE, HOPELESS_SHARE = 0.08, 0.25  # Of the patches.
FAINTEST_EDIT = 1e-3  # What `edit_size` says of an edit too small for a scatter of pixels to meet.


def evaluate(
    steps: Sequence[Step],
    pairs: Sequence[Pair],
    training: TrainingSet,
    model: Model,
    settings: LearnSettings,
) -> Findings:
    """The findings of a filter. Refuses a pair whose registration turns out to be a fluke."""
    found = [*(fact for pair in pairs for fact in pair.facts), *training.facts]
    scores, coarse = [], []
    for pair in pairs:
        trial = Trial(pair, Pipeline(steps))
        scores.append(trial.scores())
        coarse += [trial.scores(coarse=True)] if training.noisy else []
        if (wrong := scores[-1].wrong) > POOR_SHARE:
            _require_same_picture(pair)
            found += [] if training.disputed else [facts.PoorFit(wrong, pair=pair.index)]
        found = _confirmed(found, trial)
    error, size, _ = np.mean(scores or [Scores()], axis=0).tolist()
    coarse_error, coarse_size, _ = np.mean(coarse or [Scores()], axis=0).tolist()
    captured = None
    if coarse_error * size < NOTABLY_LESS * error * coarse_size:
        captured = max(0.0, 1 - coarse_error / coarse_size)
    found += [facts.Disputed()] if training.disputed else []
    for exact in filter(None, (step.exact_colors for step in steps if pairs)):
        found.append(facts.Exact(len(exact.before), exact.keep_unseen))

    before, after = named_colors(settings)
    seen, clusters = training.seen, model.clusters
    seen[tuple(before.T // (256 // SEEN_CELLS))] = True
    if not pairs:
        named = zip(map(tuple, before.tolist()), map(tuple, after.tolist()), strict=True)
        clusters = tuple(ClusterSummary(old, new, 1 / len(before)) for old, new in named)
        size = float(delta_e(before / 255, after / 255).mean())
    changes = not all(map(changes_nothing, steps))
    if not changes:
        found = [fact for fact in found if not isinstance(fact, facts.Blended)]
    if not (changes or found or training.noisy):
        found = [fact for pair in pairs for fact in _overlooked(pair)]
    found = sorted(dict.fromkeys(found), key=lambda fact: (fact.pair is None, fact.pair))
    return Findings(
        settings.method,
        clusters,
        error if pairs else None,
        max(size, FAINTEST_EDIT) if changes else 0.0,
        seen,
        notes_on(found, [f"Pair {index + 1}" for index in range(len(pairs))]),
        tuple(found),
        captured,
    )


def _confirmed(found: Sequence[facts.Fact], trial: Trial) -> list[facts.Fact]:
    """The facts without paint or conflicts that the finished filter repeats after all.

    They were found by models of color alone, to which clarity or a threshold can look like either.
    """
    result: list[facts.Fact] = []
    for fact in found:
        if fact.pair != trial.pair.index or not isinstance(fact, facts.Painted | facts.Conflict):
            result.append(fact)
        elif isinstance(fact, facts.Painted) and not fact.border:
            result += [replace(one, pair=fact.pair) for one in painted(trial.missed)]
        elif np.count_nonzero(trial.missed) >= FEWEST_PIXELS:
            result.append(fact)
    return result


def _overlooked(pair: Pair) -> list[facts.Fact]:
    """The changed pixels of a lossless pair that no stage saw: few, and of colors that stayed."""
    height, width = pair.before.shape[:2]
    count = 0
    for rows in np.array_split(np.arange(height), min(height, height * width // STRIP + 1)):
        strip = subsample(pair, rows, np.arange(width))
        changed = strip.usable & (distance(strip.before, strip.after) > ROUNDING)
        count += int(np.count_nonzero(changed))
    return [facts.Redrawn(count, pair=pair.index)] if count else []


def _require_same_picture(pair: Pair) -> None:
    kinds = {type(fact) for fact in pair.facts}
    if facts.Moved not in kinds or pair.pointwise:
        return
    # The error may be the fault of the settings or of another pair, so this one is tried alone.
    alone = replace(pair, weight=None)
    wrong = Trial(alone, Pipeline([LearnStep(Mapping(quick_fit([alone])))])).scores().wrong
    # A photo may have been dodged and burned all over. Flat art has no such excuse.
    if wrong > (POOR_SHARE if facts.Blended in kinds else HOPELESS_SHARE):
        raise HuememoError(
            f"{pair.name}: the two pictures don't match: even where they fit best, no change "
            f"of color turns one into the other, and {wrong:.0%} would come out plainly wrong. "
            "Give the same picture, or the same frame, before and after the edit."
        )
