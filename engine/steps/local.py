"""The `local` step, which the learner makes: effects whose size is a share of the picture's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.base.text import listed
from engine.color.pixels import Floats
from engine.options.fields import Values
from engine.options.schema import Schema, list_of, record, text
from engine.steps.protocol import Arrays, Needs, Operator, ReadArray, Step, damaged
from engine.steps.registry import register
from engine.steps.tile import Tile, View

if TYPE_CHECKING:
    from engine.spatial.effect import Effect

MAX_EFFECTS = 12


class SpatialStep(Step):
    """A learned step that is no change of color alone, and that a table therefore leaves out."""

    @property
    def words(self) -> list[str]:
        """What an artist would call each thing that it does."""
        raise NotImplementedError

    def preload(self) -> None:
        from engine.spatial.light import linear_of

        linear_of(np.zeros((1, 1), np.float32))  # The first kernel brings in numba.

    def describe(self) -> str:
        return f"It has {listed(self.words)}."

    def as_table(self, every_color: bool) -> tuple[None, str]:
        return None, f"A table holds colors alone, so it leaves out: {listed(self.words)}."


@register
@dataclass(frozen=True, eq=False)
class LocalStep(SpatialStep):
    """Effects, one after the other."""

    kind = "local"
    summary = "Local effects, such as a vignette, clarity or a glow."

    effects: tuple["Effect", ...]

    @property
    def needs(self) -> Needs:
        return Needs(position=True, overview=True)

    def prepare(self, view: View) -> Operator:
        from engine.spatial.overview import SOURCE_SIDE, frame_of, overview_of
        from engine.spatial.render import maps_of

        if any(effect.kind.looks for effect in self.effects):
            overview = overview_of(view.overview(SOURCE_SIDE))
        else:
            overview = frame_of(view.height, view.width)
        return _Mapped(self.effects, maps_of(self.effects, overview))

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(effect.kind.words(effect.values) for effect in self.effects))

    @property
    def content(self) -> Any:
        return tuple((effect.kind.name, *sorted(effect.values.items())) for effect in self.effects)

    @classmethod
    def stored_schema(cls) -> Schema:
        values = {"type": "object", "additionalProperties": {"type": "number"}, "maxProperties": 32}
        effect = record(("effect", "values"), effect=text(32), values=values)
        return record(("effects",), effects=list_of(effect, MAX_EFFECTS, 1))

    def store(self) -> tuple[Values, Arrays]:
        effects = [{"effect": each.kind.name, "values": each.values} for each in self.effects]
        return {"effects": effects}, {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Kernels can't be pickled, so a worker process is sent what a file would hold."""
        return LocalStep.restore, (self.store()[0], None)

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> "LocalStep":
        return cls(tuple(_restored(each["effect"], each["values"]) for each in keys["effects"]))


def _restored(name: str, values: Values) -> "Effect":
    from engine.spatial.catalog import KINDS

    if name not in KINDS:
        raise damaged(f"there is no local effect called {name!r}")
    parameters = KINDS[name].parameters
    for key, value in values.items():
        if key not in parameters or not parameters[key].low <= value <= parameters[key].high:
            raise damaged(f"the local effect {name!r} can't have {key!r} at {value}")
    return KINDS[name](**{key: float(value) for key, value in values.items()})


@dataclass(frozen=True, eq=False)
class _Mapped(Operator):
    """Effects with their maps for one picture."""

    effects: Sequence["Effect"]
    maps: Sequence[Floats]

    @property
    def needs(self) -> Needs:
        return Needs(position=True)

    def apply(self, tile: Tile) -> Floats:
        from engine.spatial.render import rendered

        return rendered(self.effects, self.maps, tile.pixels, *tile.positions())
