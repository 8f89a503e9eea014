"""From the recipes and the looks that requests name to filters, of which the latest are kept.

A kept filter has the same steps each time. So a scene need not be analyzed again, and all strips
of a layer get the recipe that the preview showed.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from engine.base.errors import HuememoError, located
from engine.base.progress import Progress
from engine.color.pixels import Floats
from engine.hosts.shipped import common
from engine.hosts.worker import clicks
from engine.hosts.worker.library import Taught, with_pairs
from engine.hosts.worker.scene import Scene
from engine.hosts.worker.swaps import swap_step
from engine.recipe.building import step
from engine.recipe.filter import Filter
from engine.recipe.loading import in_table_space, load, split_variant
from engine.recipe.variant_names import find_variant

Look = dict[str, Any]

LEARNED, BUILT = common("client").LEARNED, common("client").BUILT
_KEPT_FILTERS = 8  # A few megabytes each; others load again in milliseconds.


class Looks:
    """Several threads may ask. At worst, two of them make the same filter.

    Attributes:
        made: the recipes LEARNED and BUILT.
        references: the pictures that a look can name by their place.
        things: the scene in which clicks on things are outlined.
    """

    def __init__(self) -> None:
        self.made: dict[str, Taught] = {}
        self.references: list[Floats] = []
        self.things: clicks.Things | None = None
        self._filters: dict[tuple[str, ...], Filter] = {}

    def forget(self, recipe: str | None = None) -> None:
        """Drop all that was made from a recipe, or else the clicks."""
        kept = list(self._filters.items())
        if recipe is None:
            self._filters = {key: look for key, look in kept if key[1] != "clicks"}
        else:
            self._filters = {key: look for key, look in kept if split_variant(key[0])[0] != recipe}

    def recipe(self, name: str, progress: Progress, space: str | None = None) -> Filter:
        """`space` is for its tables that name none."""
        if name in (LEARNED, BUILT):
            return self.unkept(name, progress)
        if space:
            plain = self.recipe(name, progress)
            return self._kept((name, "space", space), lambda: in_table_space(plain, space))
        whole, variant = split_variant(name)
        if variant is not None:
            variants = self.recipe(whole, progress).variants
            with located(whole):
                return variants[find_variant(variant, variants)]
        return self._kept((name, ""), lambda: self.unkept(name, progress))

    def unkept(self, name: str, progress: Progress) -> Filter:
        """A recipe that does not push out those that are kept."""
        if name not in (LEARNED, BUILT):
            return self._filters.get((name, "")) or load(name, progress)
        if name not in self.made:
            raise HuememoError("Nothing has been learned yet. Choose a before and an after.")
        return self.made[name].look

    def taught(self, name: str, progress: Progress) -> Taught:
        """A recipe with its pairs."""
        look = self.recipe(name, progress)
        return self.made.get(name) or with_pairs(name, look)

    def filter(
        self, look: Look, progress: Progress, scene: Scene | None, draft: bool = False
    ) -> Filter:
        """A look's recipe, followed by its step or its clicks, for one scene or for any."""
        name, first = look.get("recipe", ""), Filter(())
        if name:
            first = self.recipe(name, progress, look.get("space"))
        if "clicks" in look:
            return self._clicked(look, first, progress, scene, draft)
        if "step" not in look:
            return first
        last = self._step(look, progress)
        if not first.steps:
            return last
        return replace(first, steps=first.steps + last.steps, records=first.records + last.records)

    def _step(self, look: Look, progress: Progress) -> Filter:
        options, reference = dict(look["options"]), look.get("reference")
        if reference is not None:
            is_held = isinstance(reference, int)
            options["reference"] = self.references[reference] if is_held else reference
        key = ("", look["step"], json.dumps([look["options"], reference]))
        plain = self._kept(key, lambda: step(look["step"], progress=progress, **options))
        if not (swaps := look.get("swaps")):
            return plain
        return self._kept(
            (*key, json.dumps(swaps)),
            lambda: replace(plain, steps=(*plain.steps, swap_step(swaps))),
        )

    def _clicked(
        self, look: Look, first: Filter, progress: Progress, scene: Scene | None, draft: bool
    ) -> Filter:
        things, given = self.things, look["clicks"]
        key = (look.get("recipe", ""), "clicks", json.dumps([given, look.get("space")]))
        elsewhere = things is not None and not (scene and things.serves(scene))
        if draft and not elsewhere and key not in self._filters:
            return self._kept((*key, "draft"), lambda: clicks.clicked(first, given, things, True))
        here = self._kept(key, lambda: clicks.clicked(first, given, things, False))
        if things and elsewhere:
            return self._kept((*key, "taught"), lambda: clicks.taught(here, things.scene, progress))
        return here

    def _kept(self, key: tuple[str, ...], make: Callable[[], Filter]) -> Filter:
        """`key` starts with the recipe that the filter comes from, if any."""
        look = self._filters.get(key) or make()
        others = [kept for kept in list(self._filters.items()) if kept[0] != key]
        self._filters = dict([*others, (key, look)][-_KEPT_FILTERS:])
        return look
