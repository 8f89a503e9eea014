"""Make the results in a hidden copy of the document, for the preview to show or Apply to take."""

from __future__ import annotations

import struct
import time
from collections import defaultdict
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from krita import InfoObject

from ..common import layers
from ..common.client import Engine, Look, Needs
from ..common.jobs import EngineError, Task
from ..common.pictures import Picture
from . import live, nodes
from .nodes import Document, Node
from .qt import QtCore
from .reading import whole_picture
from .targets import Plan, Route, Target

_DRAWING_SECONDS = 30
_ALPHA_FORMS = {"u8": ("B", 255), "u16": ("H", 65535), "f16": ("e", 1.0), "f32": ("f", 1.0)}


class Result(NamedTuple):
    """`layer` is in the copy. `area` is what changed of a paint layer."""

    target: Target
    layer: Node
    area: QtCore.QRect


class Stage:
    """The copy shares the document's pixels, and what is done in it enters no history."""

    def __init__(self, document: Document, plan: Plan) -> None:
        self.copy: Document = document.clone()
        self.results: list[Result] = []
        self._document, self._plan = document, plan
        self._now = document.currentTime()
        self._texts: dict[str, str] = {}  # The new colors of live layers.

    def __enter__(self) -> Stage:
        return self

    def __exit__(self, *_: object) -> None:
        self.copy.waitForDone()
        self.results.clear()
        self.copy.close()

    def recolor(self, engine: Engine, look: Look, all_frames: bool = False) -> Task[list[str]]:
        needs = yield from engine.needs(look).steps()
        parts = {self._now: [self._part(target, needs) for target in self._plan.targets]}
        if all_frames:
            parts.update((yield from self._other_frames(needs.reach)))
        parts = {at: [one for one in some if one.width > 0] for at, some in parts.items()}
        if not needs.placed:  # All frames go together, and so get one palette.
            parts = {self._now: [*chain(*parts.values())]}
        palette: list[str] = []
        for at in filter(parts.get, parts):
            # A match to a reference is one correction, which must not flicker.
            has_own_scene = at != self._now and "reference" not in look
            scene = (yield from self._picture_at(at)) if has_own_scene else None
            palette += yield from layers.recolor(engine, look, parts[at], scene)
        for number, result in enumerate(self.results):
            if result.target.route is Route.LIVE:
                self.results[number] = result._replace(layer=(yield from self._live(result)))
        return list(dict.fromkeys(palette))

    def _part(self, target: Target, needs: Needs) -> layers.Layer:
        """Make the layer that takes a target's result, and give what fills it."""
        if target.route is Route.LIVE and (needs.whole or needs.reach):
            target = target._replace(route=Route.FLATTENED)
        layer, area = self.twin(target.layer), target.surface.bounds
        if target.route is Route.FLATTENED:
            layer = self._stand_in(layer, self._paint_layer(layer, layer.parentNode(), layer))
        elif target.route is Route.COVER:
            layer = self._paint_layer(layer, layer, None)
            layer.setInheritAlpha(True)
        if target.route is not Route.FLATTENED:
            area = self._plan.selected_part(area, needs.reach)
        self.results.append(Result(target, layer, area))
        if target.route is Route.LIVE:
            keep = partial(self._texts.__setitem__, nodes.key(layer))
            return live.as_row(live.colors_of(target.layer) or "", keep)
        part = target.surface.part(area, self._plan.selection)
        write = partial(self._write, layer, area, self._now)
        if target.route is not Route.COVER:
            return part._replace(write=write)
        return part._replace(
            write=lambda top, rows, pixels: write(top, rows, _covering(part, top, rows, pixels)),
            host_blends=True,
        )

    def twin(self, node: Node) -> Node:
        """The copy's own object for a node, which sends its steps to the copy's history."""
        return nodes.find(self.copy, node.uniqueId())

    def _other_frames(self, reach: int) -> Task[dict[int, list[layers.Layer]]]:
        """The parts of the keyframes that don't show now, by their time."""
        results = defaultdict(list)
        for result in self.results:
            times = nodes.keyframes(self._document, result.target.layer)
            showing = max((at for at in times if at <= self._now), default=None)
            for at in set(times) - {showing}:
                results[at].append(result)
        parts = defaultdict(list)
        for number, at in enumerate(sorted(results)):
            _go_to(self.copy, at)
            for target, layer, _ in results[at]:
                area = self._plan.selected_part(layer.bounds(), reach)
                read = partial(_read_at, target.layer, at)
                part = target.surface._replace(read=read).part(area, self._plan.selection)
                parts[at].append(part._replace(write=partial(self._write, layer, area, at)))
            yield "Reading the frames", number / len(results)
        return parts

    def _write(
        self, layer: Node, area: QtCore.QRect, at: int, top: int, rows: int, pixels: bytes
    ) -> None:
        _go_to(self.copy, at)
        layer.setPixelData(pixels, area.x(), area.y() + top, area.width(), rows)

    def _picture_at(self, at: int) -> Task[Picture]:
        copy = self._document.clone()
        try:
            _go_to(copy, at)
            surface = whole_picture(copy)
            return (yield from layers.read_whole(surface.part(surface.bounds)))
        finally:
            copy.close()

    def _paint_layer(self, like: Node, parent: Node, below: Node) -> Node:
        layer = self.copy.createNode("", "paintlayer")
        parent.addChildNode(layer, below)
        if (space := _color_space(like)) != _color_space(layer):
            layer.setColorSpace(*space)
        return layer

    def _stand_in(self, source: Node, layer: Node) -> Node:
        """Have a new layer blend as `source` did, in its place."""
        layer.setBlendingMode(source.blendingMode())
        if style := source.layerStyleToAsl():
            layer.setLayerStyleFromAsl(style)
        layer.setOpacity(source.opacity())
        layer.setInheritAlpha(source.inheritAlpha())
        layer.setColorLabel(source.colorLabel())
        layer.setVisible(source.visible())
        source.setVisible(False)
        return layer

    def _live(self, result: Result) -> Task[Node]:
        source, text = result.layer, self._texts[nodes.key(result.layer)]
        if source.type() == "filllayer":
            settings = InfoObject()
            settings.setProperty("color", text)
            source.setGenerator("color", settings)
            return source
        # The document makes it, as shapes belong to their maker for good. Its steps go to the copy.
        self.copy.rootNode().addChildNode(made := self._document.createVectorLayer(""), None)
        drawn = self.twin(made)
        drawn.addShapesFromSvg(text)
        deadline = time.monotonic() + _DRAWING_SECONDS
        while drawn.bounds().isEmpty():  # Krita draws shapes on a timer, and only visible ones.
            if time.monotonic() > deadline:
                raise EngineError(f"Krita did not draw “{source.name()}”. Try again.")
            time.sleep(0.01)
            yield "Drawing the shapes", 1.0
            self.copy.waitForDone()
        source.parentNode().addChildNode(copy := drawn.duplicate(), source)
        drawn.remove()
        layer = self.twin(copy)
        for mask in nodes.masks(source):
            layer.addChildNode(mask.duplicate(), None)
        return self._stand_in(source, layer)


def _go_to(document: Document, at: int) -> None:
    if document.currentTime() != at:
        document.setCurrentTime(at)
        document.waitForDone()


def _read_at(layer: Node, at: int, *box: int) -> Any:
    return layer.pixelDataAtTime(*box, at)


def _color_space(layer: Node) -> tuple[str, str, str]:
    return layer.colorModel(), layer.colorDepth(), layer.colorProfile()


def _covering(part: layers.Layer, top: int, rows: int, pixels: bytes) -> bytes:
    """With the selection as their alpha, wherever the group shows anything."""
    (form, white), step = _ALPHA_FORMS[part.layout.depth], part.layout.pixel_bytes
    covering = bytearray(pixels)
    alpha = covering[step - 1 :: step].translate(b"\0" + b"\xff" * 255)  # By its highest byte.
    if part.read_mask:
        selected = int.from_bytes(bytes(part.read_mask(top, rows)), "big")
        alpha = bytearray((int.from_bytes(alpha, "big") & selected).to_bytes(len(alpha), "big"))
    samples = b"".join(struct.pack(form, type(white)(white * level / 255)) for level in range(256))
    for byte in range(size := step // 4):
        covering[3 * size + byte :: step] = alpha.translate(samples[byte::size])
    return bytes(covering)
