"""The `spare` step, which mending a recipe makes: some colors or objects get back what they had."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.base.progress import Progress
from engine.color.pixels import Bytes, Floats, to_depth
from engine.lut.table import Table, unit_domain
from engine.options.fields import Values
from engine.options.schema import FLAG, Schema, record, whole
from engine.steps.adjustment import Adjustment
from engine.steps.objects import ObjectsStep
from engine.steps.protocol import Arrays, Needs, Operator, ReadArray, Remark, Sparing, Step
from engine.steps.registry import register
from engine.steps.tile import Tile, View

_MOST_STEPS = 1000


@register
@dataclass(frozen=True, eq=False)
class SpareStep(Step, Sparing):
    """The pipeline mixes the pixels from ahead of the earlier steps back in, each by its `share`.

    Attributes:
        colors: (n, n, n) indexed [r, g, b]: how far each sRGB color is spared, up to 255.
        finder: a step that finds the objects to spare. `found` is its operator, once prepared.
    """

    kind = "spare"
    summary = "Leave some colors or objects as they were before the earlier steps."

    reach: int
    colors: Bytes | None = None
    finder: Step | None = None
    found: Any = None

    @property
    def needs(self) -> Needs:
        return self.finder.needs if self.finder else Needs()

    @property
    def remarks(self) -> tuple[Remark, ...]:
        if self.found and not self.found.found.gates:
            return (Remark("the object to keep was not found", {"kept": "none"}, urgent=True),)
        return ()

    def require(self, progress: Progress) -> None:
        if self.finder:
            self.finder.require(progress)

    def prepare_frames(self, views: Sequence[View]) -> Sequence[Operator]:
        assert self.finder
        found = self.finder.prepare_frames([view.without(self.reach) for view in views])
        return [replace(self, found=one) for one in found]

    def mix(self, earlier: Floats, result: Floats, seen: Tile) -> None:
        share = self.share(seen)[..., None]
        with np.errstate(invalid="ignore"):
            np.add(result, (earlier - result) * share, out=result, where=share > 0)
        np.copyto(result, earlier, where=share > 1 - 1e-4)

    def share(self, earlier: Tile) -> Floats:
        """(rows, columns): how far the pixels of a tile, as they were `reach` steps ago, stay."""
        share = np.zeros(earlier.pixels.shape[:2], np.float32)
        if self.colors is not None:
            share = self._table.apply(earlier._replace(pixels=earlier.pixels.clip(0, 1)))[..., 0]
        if self.found:
            share = np.maximum(share, to_depth(self.found.mask(*earlier.positions()), np.float32))
        return share

    @cached_property
    def _table(self) -> Operator:
        assert self.colors is not None
        cube = np.repeat(to_depth(self.colors, np.float32)[..., None], 3, axis=3)
        return Adjustment((Table(None, unit_domain(), cube, unit_domain()),))

    def describe(self) -> str:
        kept = {"some colors": self.colors is not None, "an object": self.finder is not None}
        return (
            f"Keeps the earlier steps off {' and '.join(w for w in kept if kept[w]) or 'nothing'}."
        )

    @classmethod
    def stored_schema(cls) -> Schema:
        keys = {"reach": whole(1, _MOST_STEPS), "colors": FLAG}
        return record(tuple(keys), **keys, finder=ObjectsStep.stored_schema())

    def store(self) -> tuple[Values, Arrays]:
        keys: dict[str, Any] = {"reach": self.reach, "colors": self.colors is not None}
        arrays: Arrays = {} if self.colors is None else {"spared": self.colors}
        if self.finder:
            keys["finder"], own = self.finder.store()
            arrays |= own
        return keys, arrays

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> "SpareStep":
        colors = read("spared", "u1", *[range(2, 130)] * 3) if keys["colors"] else None
        finder = ObjectsStep.restore(keys["finder"], read) if "finder" in keys else None
        return cls(int(keys["reach"]), colors, finder)


def without_gaps(steps: Sequence[Step | None]) -> list[Step]:
    """A filter's steps less those that became None. Each spare still reaches as far back."""
    left: list[Step] = []
    for at, step in enumerate(steps):
        if isinstance(step, SpareStep):
            reach = sum(one is not None for one in steps[max(at - step.reach, 0) : at])
            left.append(replace(step, reach=reach))
        elif step:
            left.append(step)
    return left
