"""The stage that learns what was edited, where colors alone don't say it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.base.progress import Progress
from engine.color.pixels import Bytes
from engine.features.model import patch_model
from engine.features.weights import ModelError
from engine.learning import facts
from engine.learning.bake.swatches import bend, named_colors
from engine.learning.colors import fit_colors
from engine.learning.objects.choice import (
    LEAST_OUTLINED,
    PROMINENT,
    explain_most,
    objects_in,
    outlined,
)
from engine.learning.objects.edges import edged, fit_object_edges
from engine.learning.objects.effects import Steps, effects_around, without_effects
from engine.learning.objects.lasso import tightened
from engine.learning.objects.look import fit_look
from engine.learning.objects.regions import Example, core, example_of, labelled
from engine.learning.objects.teach import LATTICE_BYTES, teach
from engine.learning.pair import Pair
from engine.learning.spatial.separate import separate
from engine.learning.weigh.weights import weigh
from engine.lut.compact import storable
from engine.lut.mapping import Lattice
from engine.steps.grain import GrainStep
from engine.steps.learn import LearnSettings, LearnStep
from engine.steps.objects import ObjectsStep
from engine.steps.protocol import Step

MOST_PAIRS = 32  # Of more, an even selection teaches the objects.
LEAST_COVERED = 0.02  # Of the picture. Sharpening leaves smaller regions too.
OWN_COLOR = 12  # Levels. A swatch this near to colors of an object speaks of that object.
OWN_SHARE = 0.01  # Of the object's pixels.


@dataclass(frozen=True, eq=False)
class Regions:
    """The recolored regions of the pairs, and whether they are to be learned as objects.

    Attributes:
        early, late: the local effects around objects, which the examples are then without.
    """

    examples: Sequence[Example]
    as_objects: bool
    settings: LearnSettings
    early: Steps = ()
    late: Steps = ()

    @property
    def are_the_edit(self) -> bool:
        """Whether things were recolored, so that no further local effect is to be looked for."""
        if self.as_objects or not (self.examples and all(one.is_sharp for one in self.examples)):
            return self.as_objects
        covered = np.mean([(example.labels > 0).mean() for example in self.examples])
        return bool(covered > LEAST_COVERED and outlined(self.examples) > LEAST_OUTLINED)

    def rest(self, pairs: Sequence[Pair]) -> tuple[list[Pair], LearnSettings]:
        """What is left for a color table to learn: all but the objects and their swatches."""
        if not self.as_objects:
            return list(pairs), self.settings
        own = {color for number in self._numbers() for color in self._swatches(number)}
        colors = tuple(swatch for swatch in self.settings.colors if swatch not in own)
        keep = self.settings.keep if colors or self._has_look() else ()
        left = [
            Pair(
                example.before,
                example.after if self._has_look() else example.before,
                weight=example.outside,
            )
            for example in self.examples
        ]
        return left, replace(self.settings, colors=colors, keep=keep)

    def step(self, colors: LearnStep, progress: Progress) -> Step:
        """The finished step, given the one that was learned from `rest`."""
        if not self.as_objects:
            return edged(colors, self.examples)
        rest = colors.mapping if colors.mapping.lattice.change.any() else None
        memories = teach(self.examples, list(map(self._change, self._numbers())), progress)
        progress("Learning the edges", 0)
        return ObjectsStep(memories, fit_object_edges(self.examples, memories, rest), rest)

    def _numbers(self) -> range:
        return range(1, max(int(example.labels.max()) for example in self.examples) + 1)

    def _has_look(self) -> bool:
        return any(example.has_look for example in self.examples)

    def _pixels(self, number: int) -> tuple[Bytes, Bytes]:
        """(n, 3) colors before and after, without an object's mixed edge if it is thick enough."""
        parts = [example.labels == number for example in self.examples]
        for depth in (2, 1):
            if sum(core(part, depth).sum() for part in parts) > sum(map(np.sum, parts)) / 3:
                parts = [core(part, depth) for part in parts]
                break
        both = list(zip(self.examples, parts, strict=True))
        before = np.concatenate([example.before[part] for example, part in both])
        return before, np.concatenate([example.after[part] for example, part in both])

    def _swatches(self, number: int) -> tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]:
        colors = self._pixels(number)[0].astype(np.int16) if self.settings.colors else np.zeros(0)
        return tuple(
            (old, new)
            for old, new in self.settings.colors
            if (np.abs(colors - old[:3]).max(axis=1) <= OWN_COLOR).mean() > OWN_SHARE
        )

    def _change(self, number: int) -> Lattice:
        before, after = self._pixels(number)
        lattice = fit_colors([Pair(before[None], after[None])], self.settings)
        if self.settings.colors or self.settings.keep:
            lattice = bend(lattice, *named_colors(self.settings), self.settings.range)
        return storable(Lattice(lattice.change), LATTICE_BYTES // len(self._numbers()))


def find_regions(
    pairs: list[Pair], given: Sequence[Pair], settings: LearnSettings, progress: Progress
) -> tuple[Regions, tuple[facts.Fact, ...]]:
    """The regions of weighed pairs, and what there is to say of this stage."""
    forced = settings.target == "objects"
    if forced:
        patch_model(progress)
    some = pairs[:: math.ceil(len(pairs) / MOST_PAIRS)]
    some = some if _goes_by_colors(settings) else [tightened(pair, forced) for pair in some]
    examples = _examples(some, settings)
    notes: tuple[facts.Fact, ...] = (facts.NoObject(),) if forced else ()
    if regions := _as_objects(examples, some, given, settings):
        try:
            patch_model(progress)
            return regions, ()
        except ModelError:
            notes = (facts.NoModel(),)
    return Regions(
        () if any(pair.resampled for pair in pairs) else examples, False, settings
    ), notes


def _examples(pairs: Sequence[Pair], settings: LearnSettings) -> list[Example]:
    """The weighed pairs with their labels, or none if no region was recolored."""
    soft = settings.target == "objects"
    looks = [fit_look(pair, soft) for pair in pairs]
    if _goes_by_colors(settings) and any(look.model for look in looks):
        return []
    if not soft and all(look.model and look.prominence < PROMINENT for look in looks):
        return []
    examples = labelled([example_of(*both, soft) for both in zip(pairs, looks, strict=True)])
    return examples if any(example.labels.any() for example in examples) else []


def _goes_by_colors(settings: LearnSettings) -> bool:
    return bool(settings.target == "colors" or settings.conflicts or settings.unseen == "keep")


def _as_objects(
    examples: Sequence[Example],
    pairs: Sequence[Pair],
    given: Sequence[Pair],
    settings: LearnSettings,
) -> Regions | None:
    """The objects, if colors and local effects can't explain the examples without them."""
    masked, forced = any(pair.mask is not None for pair in pairs), settings.target == "objects"
    if _goes_by_colors(settings) or not (examples := objects_in(examples, masked, forced)):
        return None
    certain = masked or forced or all(example.is_sharp for example in examples)
    early, late = effects_around(examples, pairs, given, settings)
    if any(step.kind != GrainStep.kind for step in (*early, *late)):
        plain = [without_effects(*both, early, late) for both in zip(examples, pairs, strict=True)]
        examples = objects_in(_examples(list(map(weigh, plain)), settings), masked, forced)
    if not (examples and (forced or explain_most(examples))):
        return None
    if not certain and _are_dodging(pairs, given, settings):
        return None
    return Regions(examples, True, settings, early, late)


def _are_dodging(pairs: Sequence[Pair], given: Sequence[Pair], settings: LearnSettings) -> bool:
    """Whether no object is left once dodging and burning are taken out."""
    plain = separate(pairs, given, settings).color_pairs
    if not any(isinstance(fact, facts.Dodged) for pair in plain for fact in pair.facts):
        return False
    return not objects_in(_examples(list(map(weigh, plain)), settings), False, False)
