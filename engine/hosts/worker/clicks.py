"""The steps that the clicks of the Recolor dialog stand for, alone or on top of a recipe."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.color.hexcodes import parse_hex
from engine.color.pixels import Bytes
from engine.hosts.worker.scene import Scene
from engine.lut.mapping import CHANGE_UNIT, Lattice, Mapping
from engine.objects.memory import MOST_OBJECTS
from engine.recipe.building import step
from engine.recipe.filter import Filter
from engine.steps.learn import LearnStep
from engine.steps.quantize import ahead_of_quantize
from engine.steps.spare import SpareStep

if TYPE_CHECKING:
    from engine.learning.objects.clicked import Outlines

Swatches = dict[str, str]  # Hex codes: each color, and what it becomes.

_NODES = 52  # Five levels apart, which takes some 10 ms for a swatch.
_DRAFT_SIDE = 560  # Pixels, at which a draft's outlines are decided.
_THING_RANGE = 1.3  # Within a thing, shades reach further: there is less that they could spoil.
_ANY_CHANGE = Lattice(np.full((3, 3, 3, 3), round(0.1 / CHANGE_UNIT), np.int16))  # For a finder.


@dataclass(frozen=True)
class Mark:
    """A click, as the client's `Mark`."""

    original: str
    result: str
    new: str | None
    places: Sequence[Sequence[float]]


class Things:
    """A scene that has been analyzed, in which clicks can be outlined."""

    def __init__(self, scene: Scene, progress: Progress) -> None:
        from engine.features.model import patch_model
        from engine.objects.clicks import PatchGraph
        from engine.objects.views import Crop

        patch_model(progress)
        progress("Looking at the picture", 0.3)
        self.scene = scene
        graph = PatchGraph(Crop(scene.view()))
        self._graphs = {False: graph, True: graph.shrunk(_DRAFT_SIDE)}
        self._latest: dict[bool, tuple[str, Any]] = {}

    def serves(self, scene: Scene) -> bool:
        """Whether a scene is the one that was analyzed, or the same picture given again."""
        own, other = self.scene.picture.pixels, scene.picture.pixels
        return scene is self.scene or np.array_equal(own, other)

    def outlined(
        self, marks: Sequence[Mark], draft: bool
    ) -> tuple[list[int], "Outlines | None", "Outlines | None"]:
        """Which marks took any pixels to change; their outlines; and one for all that is kept."""
        from engine.learning.objects.clicked import Outlines

        key = json.dumps([(mark.places, mark.new is None) for mark in marks])
        graph, latest = self._graphs[draft], self._latest.get(draft)
        if not latest or latest[0] != key:
            labels = graph.labels([mark.places for mark in marks])
            has_pixels = np.bincount(labels.ravel(), minlength=len(marks) + 1)[1:] > 0
            changed = [at for at, mark in enumerate(marks) if mark.new and has_pixels[at]]
            numbers = np.zeros((2, len(marks) + 1), np.uint8)
            numbers[0, 1:][changed] = range(1, len(changed) + 1)
            numbers[1, 1:] = [mark.new is None for mark in marks] & has_pixels
            both = (Outlines(graph.pixels, row[labels]) if row.any() else None for row in numbers)
            latest = self._latest[draft] = key, (changed, *both)
        return latest[1]


def clicked(base: Filter, clicks: dict[str, Any], things: Things | None, draft: bool) -> Filter:
    """`base` with the clicks' steps, which go ahead of any quantizing.

    Things are changed by their outlines in the analyzed scene alone; see `taught`. A `draft` is
    quicker to make, and coarser.
    """
    marks, spread = [Mark(*mark) for mark in clicks["marks"]], clicks["range"]
    first = ahead_of_quantize(base.steps)
    changed = {mark.result: mark.new for mark in marks if mark.new and not mark.places}
    kept = {mark.original: mark.original for mark in marks if not (mark.new or mark.places)}
    # A recipe's steps are taken back from a kept color further on.
    named = {**changed, **({} if first else kept)}
    added, colors = Filter(()), None
    if changed and draft:
        added = Filter((LearnStep(Mapping(_bent(named, spread))),))
    elif changed:
        added = step("learn", colors=named, range=spread)
    if first and kept:
        others = [mark.original for mark in marks if mark.new and not mark.places]
        colors = _spared(list(kept), others, spread)
    finder = None
    if on_things := [mark for mark in marks if mark.places]:
        from engine.learning.objects.clicked import OutlinedStep

        if not things:
            raise HuememoError("These clicks belong to another picture. Click on this one.")
        if sum(bool(mark.new) for mark in on_things) > MOST_OBJECTS:
            raise HuememoError(
                f"Up to {MOST_OBJECTS} things can be changed at once. Remove one, or apply these."
            )
        taking, outlines, staying = things.outlined(on_things, draft)
        if staying and (first or changed):
            finder = OutlinedStep(staying, [_ANY_CHANGE])
        if outlines:
            own = [{on_things[at].result: str(on_things[at].new)} for at in taking]
            changes = [_bent(named | swatch, spread * _THING_RANGE) for swatch in own]
            rest = next((one.mapping for one in added.steps if isinstance(one, LearnStep)), None)
            added = Filter((OutlinedStep(outlines, changes, rest),))
    steps = (*first, *added.steps)
    if finder or colors is not None:
        steps = (*steps, SpareStep(len(steps), colors, finder))
    return replace(
        base, steps=steps + base.steps[len(first) :], records=base.records + added.records
    )


def taught(look: Filter, scene: Scene, progress: Progress) -> Filter:
    """The same filter for any picture. `scene` is the one whose things were outlined."""
    from engine.learning.objects.clicked import OutlinedStep
    from engine.objects.views import Crop

    steps = list(look.steps)
    for at, one in enumerate(steps):
        if isinstance(one, OutlinedStep):  # It will see pictures as the earlier steps leave them.
            steps[at] = one.taught(Crop(scene.view(look.steps[:at])), progress)
        elif isinstance(one, SpareStep) and isinstance(one.finder, OutlinedStep):
            steps[at] = replace(one, finder=one.finder.taught(Crop(scene.view()), progress))
    return replace(look, steps=tuple(steps))


def _levels(codes: Sequence[str]) -> Bytes:
    return np.array([parse_hex(code)[:3] for code in codes], np.uint8).reshape(-1, 3)


def _bent(swatches: Swatches, spread: float) -> Lattice:
    from engine.learning.bake.swatches import bend

    plain = Lattice(np.zeros((_NODES,) * 3 + (3,), np.int16))
    return bend(plain, _levels(list(swatches)), _levels(list(swatches.values())), spread)


def _spared(kept: Sequence[str], changed: Sequence[str], spread: float) -> Bytes:
    """How far each color is a shade of one that is `kept`, and of none that is `changed`."""
    from engine.learning.bake.swatches import node_colors
    from engine.learning.fit.shades import shade_change

    before = _levels([*kept, *changed])
    after = np.where(np.arange(len(before))[:, None] < len(kept), before, ~before)
    nodes = node_colors(_NODES)
    left = shade_change(
        nodes, np.ones_like(nodes), before, after, np.zeros_like(before, np.float32), spread
    )
    shares = np.rint((1 - left[:, 0]).clip(0, 1) * 255).astype(np.uint8).reshape((_NODES,) * 3)
    cells = np.minimum(before.astype(int) * (_NODES - 1) // 255, _NODES - 2)
    for at, (red, green, blue) in reversed(list(enumerate(cells))):
        shares[red : red + 2, green : green + 2, blue : blue + 2] = 255 * (at < len(kept))
    return shares
