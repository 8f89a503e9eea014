"""Local effects in a pair that also shows objects, such as a vignette around a recolored coat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.learning.objects.regions import Example
from engine.learning.pair import Pair
from engine.learning.spatial.separate import separate
from engine.objects import edges, views
from engine.pipeline.pipeline import Pipeline
from engine.steps.grain import GrainStep
from engine.steps.learn import LearnSettings
from engine.steps.protocol import Step

ROUNDS, GAIN = 6, 0.7  # Of undoing. They converge for effects whose slope is below 2 / GAIN.

Steps = tuple[Step, ...]


def effects_around(
    examples: Sequence[Example],
    pairs: Sequence[Pair],
    given: Sequence[Pair],
    settings: LearnSettings,
) -> tuple[Steps, Steps]:
    """The steps that go before and after the change of colors, as found outside the objects."""
    spared = [
        replace(pair, weight=example.outside, pointwise=pair.pointwise or _is_untouched(example))
        for example, pair in zip(examples, pairs, strict=True)
    ]
    return separate(spared, given, replace(settings, target="auto"))[:2]


def _is_untouched(example: Example) -> bool:
    return not np.any((example.after != example.before)[example.outside > 0])


def without_effects(example: Example, pair: Pair, early: Steps, late: Steps) -> Pair:
    """The pair as its objects' step will meet and leave it, in the working size.

    Later effects are undone by Van Cittert's iteration, and grain is left as noise.
    """
    scale = len(example.before) / len(pair.before) / pair.scale
    before = Pipeline(early).apply(example.before, scale=scale)
    effects = Pipeline([step for step in late if step.kind != GrainStep.kind])
    after = wanted = edges.unit(example.after)
    for _ in range(ROUNDS):
        after = (after + np.float32(GAIN) * (wanted - effects.apply(after, scale=scale))).clip(0, 1)
    return Pair(before, views.opaque_bytes(after), weight=example.weight, resampled=pair.resampled)
