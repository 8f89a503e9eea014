"""The `objects` step, which the learner makes: color changes that are confined to things."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.base.text import counted
from engine.color.pixels import Bytes, Floats, Pixels, to_depth
from engine.color.spaces import SRGB
from engine.features.weights import weights_file
from engine.lut.compact import from_planes, to_planes
from engine.lut.mapping import Lattice, Mapping
from engine.objects.memory import (
    COLOR_CELLS,
    EDGE_WEIGHTS,
    FEATURES,
    MOST_CLUSTERS,
    MOST_OBJECTS,
    READOUT,
    ObjectMemory,
    Spared,
)
from engine.options.fields import Values
from engine.options.schema import Schema, list_of, record, whole
from engine.steps.learn import LearnStep
from engine.steps.protocol import (
    Arrays,
    Gated,
    Needs,
    Operator,
    ReadArray,
    Remark,
    Retouch,
    Step,
    damaged,
)
from engine.steps.registry import register
from engine.steps.tile import Tile, View

if TYPE_CHECKING:
    from engine.objects.frames import Found


@register
@dataclass(frozen=True, eq=False)
class ObjectsStep(Step):
    """Objects, each with its own change.

    Attributes:
        network: the weights of the edge network.
        rest: what becomes of everything else, if anything does.
    """

    kind = "objects"
    finds_objects = True
    summary = "Recolor taught objects wherever they are found."

    memories: tuple[ObjectMemory, ...]
    network: Floats
    rest: Mapping | None = None

    @property
    def needs(self) -> Needs:
        return Needs(position=True, overview=True)

    def require(self, progress: Progress) -> None:
        weights_file(progress)

    def preload(self) -> None:
        from engine.features.model import patch_model

        patch_model()

    def prepare_frames(self, views: Sequence[View]) -> Sequence[Operator]:
        from engine.objects.frames import find_in_frames

        found = find_in_frames(self.memories, self.network, self.rest, views)
        return [ObjectsOperator(one, self.rest) for one in found]

    def describe(self) -> str:
        rest = (
            "The rest of a picture has an edit of its own"
            if self.rest
            else "No other thing is recolored"
        )
        return (
            f"Learned to find {counted(len(self.memories), 'object')} and recolor "
            f"{'it' if len(self.memories) == 1 else 'each'}. {rest}."
        )

    def as_table(self, every_color: bool) -> tuple[Step, str]:
        raise HuememoError(
            "it recolors an object and spares other things of the same color, while a table "
            "sees one color at a time (learn with `--target colors` to get one)"
        )

    @classmethod
    def stored_schema(cls) -> Schema:
        number = whole(1, MOST_OBJECTS)
        spared = list_of(number, MOST_OBJECTS)
        return record(("count",), count=number, spared=spared, rest=LearnStep.stored_schema())

    def store(self) -> tuple[Values, Arrays]:
        keys: dict[str, Any] = {"count": len(self.memories)}
        arrays: Arrays = {}
        if self.rest:
            keys["rest"], arrays = LearnStep(self.rest).store()
        arrays["edges"] = self.network
        for number, memory in enumerate(self.memories, 1):
            arrays[f"readout-{number}"] = memory.readout
            arrays[f"small-{number}"] = memory.small
            arrays[f"clusters-{number}"] = memory.clusters
            arrays[f"colors-{number}"] = memory.colors
            arrays[f"lattice-{number}"] = to_planes(memory.change.change)
            if memory.spared:
                keys.setdefault("spared", []).append(number)
                arrays[f"spared-clusters-{number}"] = memory.spared.clusters
                arrays[f"spared-colors-{number}"] = memory.spared.colors
        return keys, arrays

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> "ObjectsStep":
        def appearance(number: int, prefix: str = "") -> tuple[NDArray[np.int8], Bytes]:
            return (
                read(f"{prefix}clusters-{number}", "i1", range(1, MOST_CLUSTERS + 1), FEATURES),
                read(f"{prefix}colors-{number}", "u1", *COLOR_CELLS),
            )

        spared = keys.get("spared", ())
        memories = tuple(
            ObjectMemory(
                read(f"readout-{number}", "<f4", READOUT),
                read(f"small-{number}", "<f4", READOUT - 1),
                *appearance(number),
                Lattice(from_planes(read(f"lattice-{number}", "u1", 2, 3, *[range(2, 130)] * 3))),
                Spared(*appearance(number, "spared-")) if number in spared else None,
            )
            for number in range(1, int(keys["count"]) + 1)
        )
        rest = LearnStep.restore(keys["rest"], read).mapping if "rest" in keys else None
        if rest and (rest.window or rest.space is not SRGB):
            raise damaged("the edit around its objects is not a change of sRGB colors")
        return cls(memories, np.asarray(read("edges", "<f4", EDGE_WEIGHTS)), rest)


@dataclass(frozen=True, eq=False)
class ObjectsOperator(Gated):
    """The step, once it has looked at a picture."""

    found: "Found"
    rest: Mapping | None
    retouch: Retouch | None = None

    @property
    def needs(self) -> Needs:
        return Needs(position=True)

    @property
    def remarks(self) -> tuple[Remark, ...]:
        if self.retouch:
            return (Remark(data={"objects": "mask"}),)
        if self.found.unsure:
            done = "recolored" if self.found.gates else "left alone"
            return (Remark(f"unsure of the object, which was {done}", {"objects": "unsure"}),)
        if not self.found.gates:
            return (Remark("the object was not found", {"objects": "none"}),)
        return (Remark(data={"objects": "found"}),)

    def mask(self, down: Floats, across: Floats) -> Bytes:
        result = np.zeros((len(down), len(across)), np.uint8)
        for gate in self.found.gates:
            rows, columns = gate.within(down, across)
            part = result[rows, columns]
            np.maximum(part, gate.mask_at(down[rows], across[columns]), out=part)
        return result

    def retouched(self, retouch: Retouch) -> "ObjectsOperator":
        return replace(self, retouch=retouch)

    def apply(self, tile: Tile) -> Floats:
        from engine.lut.apply import apply_mapping

        (down, across), colors = tile.positions(), tile.pixels[..., :3]
        start = apply_mapping(self.rest, tile.pixels) if self.rest else tile.pixels
        result = start.copy()
        for gate in self.found.gates:
            gate.add(colors, down, across, result)
        if self.retouch:
            self._follow(self.retouch, tile, start[..., :3], result[..., :3])
        return result

    def _follow(self, retouch: Retouch, tile: Tile, start: Floats, result: Floats) -> None:
        """Take the change back where the mask was painted out, and add it where painted in."""
        given, own = (to_depth(_at(mask, tile), np.float32) for mask in retouch[:2])
        less = given < own
        result[less] = (
            start[less] + (result[less] - start[less]) * (given / own.clip(1e-6))[less, None]
        )
        for index, change in enumerate(self.found.changes if retouch.paints else ()):
            if (more := (given > own) & (_at(self.found.likeliest, tile) == index)).any():
                whole = start[more] + change(tile.pixels[more][:, :3])
                share = (given[more] - own[more]) / (1 - own[more])
                result[more] += (whole - result[more]) * share[:, None]


def _at(values: Pixels, tile: Tile) -> Pixels:
    """A map of the whole picture, at a tile's pixels."""
    rows, columns = (
        (places * length).astype(np.intp).clip(0, length - 1)
        for places, length in zip(tile.positions(), values.shape, strict=True)
    )
    return values[rows][:, columns]
