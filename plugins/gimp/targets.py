"""What Apply Recipe and Reduce Colors change: the selected layers, or an indexed colormap."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator, Sequence

from gi.repository import Babl, Gegl, Gimp, GLib

from ..common import layers
from ..common.client import Engine, Look
from ..common.jobs import EngineError, Task
from ..common.pictures import Picture
from .buffers import Box, Cover, Rows, bounds, encoding, selection_reader
from .stack import is_blended, is_locked, lineage, set_visible, walk

_TO_RGB = "Convert the image with Image > Mode > RGB"


def require_color(image: Gimp.Image) -> None:
    if not image.is_valid():
        raise EngineError("The image was closed.")
    if image.get_base_type() == Gimp.ImageBaseType.GRAY:
        raise EngineError(f"Huememo works on color, and this image is grayscale. {_TO_RGB}.")


def choose(image: Gimp.Image, drawables: Sequence[Gimp.Drawable]) -> Layers:
    """The target, or an EngineError that says why there is none."""
    require_color(image)
    if not all(drawable.is_valid() for drawable in drawables):
        raise EngineError("A selected layer was deleted. Open the dialog again.")
    floats_on = image.get_floating_sel() and image.floating_sel_attached_to()
    if not drawables or not all(item.is_layer() for item in (*drawables, floats_on) if item):
        raise EngineError("Select one or more layers, rather than a layer mask or a channel.")
    if image.get_base_type() == Gimp.ImageBaseType.INDEXED:
        return Colormap(image, image.get_layers())
    return Layers(image, drawables)


class Layers:
    """The unlocked layers that the selection touches.

    A group stands for all that it holds. But a look would count twice on a layer that is blended
    in, as with Multiply. Such a group is recolored as it shows, onto a new layer at its top. Where
    it can't be read alone or holds a locked layer, the blended layers are left out.
    """

    can_dither = heeds_blending = True

    def __init__(self, image: Gimp.Image, chosen: Sequence[Gimp.Layer]) -> None:
        self.image = image
        self.blended: list[Gimp.Layer] = []
        wanted: set[int] = set()
        for top in chosen:
            if any(group in chosen for group in lineage(top)[1:]):
                continue
            inside = list(walk([top]))
            blended = [one for one in inside[1:] if self.heeds_blending and is_blended(one)]
            stands_alone = top.get_mode() != Gimp.LayerMode.PASS_THROUGH
            if blended and stands_alone and not any(map(is_locked, inside)):
                wanted.add(top.get_id())
                continue
            self.blended += blended
            left_out = list(walk(blended))
            wanted |= {one.get_id() for one in inside if not (one.is_group() or one in left_out)}
        found = [layer for layer in walk(image.get_layers()) if layer.get_id() in wanted]
        if not found:
            raise EngineError("The selected group is empty, or only blends. Select a layer.")
        self.locked = [layer.get_name() for layer in found if is_locked(layer)]
        if len(self.locked) == len(found):
            raise EngineError(
                f"The pixels of “{self.locked[0]}” are locked. "
                "Unlock the layer and its groups in the Layers dialog."
            )
        boxes = [(layer, _selected_box(layer)) for layer in found if not is_locked(layer)]
        self.parts = [(layer, box) for layer, box in boxes if box]
        if not self.parts:
            raise EngineError("The selection misses the layer. Move it, or use Select > None.")

    def describe(self) -> str:
        """A line for the dialog on what will change."""
        count = len(self.parts)
        what = f"“{self.parts[0][0].get_name()}”" if count == 1 else f"{count} layers"
        where = "" if Gimp.Selection.is_empty(self.image) else ", inside the selection"
        changed = [layer for layer, _ in self.parts]
        notes = {
            "Locked layers stay as they are.": self.locked,
            "Layers with a blend mode stay as they are.": self.blended,
            "A group with blend modes gets its result on a new layer at its top.": any(
                layer.is_group() for layer in changed
            ),
            "Text becomes pixels, and a hidden copy stays editable.": any(
                layer.is_text_layer() for layer in changed
            ),
        }
        return " ".join([f"Changes {what}{where}.", *(note for note in notes if notes[note])])

    def limits(self) -> Look:
        """Under an alpha lock, a palette must not spend entries on shades of transparency."""
        return {"keep_alpha": any(layer.get_lock_alpha() for layer, _ in self.parts)}

    def recolor(self, engine: Engine, look: Look, label: str) -> Task[list[str]]:
        """Change the document in one undo step at the very end, or not at all."""
        needs = yield from engine.needs(look).steps()
        self._require_unmoved()
        shadows, streams = [], []
        for layer, selected in self.parts:
            box = selected.grown(needs.reach).overlap(bounds(layer)) or selected
            name, layout = encoding(layer)
            rows = Cover(layer, box, name, label) if layer.is_group() else Rows(layer, box, name)
            mask = selection_reader(self.image, box)
            shadows.append(rows)
            streams.append(
                layers.Layer(*box[2:], layout, rows.read, rows.write, mask, True, box[:2])
            )
        try:
            palette = yield from layers.recolor(engine, {**look, **self.limits()}, streams)
            self._require_unmoved()
            with one_undo_step(self.image):
                for (layer, _), rows in zip(self.parts, shadows):
                    if layer.is_text_layer():
                        _keep_hidden_copy(layer)
                    rows.merge()
        finally:
            for rows in shadows:
                rows.discard()
        return palette

    def _require_unmoved(self) -> None:
        """GIMP's window stays usable meanwhile, and a shadow is blank where it was not written."""
        for layer, box in self.parts:
            if not layer.is_valid() or is_locked(layer) or _selected_box(layer) != box:
                raise EngineError("The layers or the selection changed meanwhile. Try again.")


class Colormap(Layers):
    """An indexed image's colors, which all of its layers share."""

    can_dither = heeds_blending = False

    def __init__(self, image: Gimp.Image, chosen: Sequence[Gimp.Layer]) -> None:
        if not Gimp.Selection.is_empty(image):
            raise EngineError(
                "An indexed image has one colormap, so a selection can't limit the change. "
                f"{_TO_RGB}, or use Select > None."
            )
        super().__init__(image, chosen)
        if self.locked:
            raise EngineError(
                f"“{self.locked[0]}” is locked, and all layers of an indexed image share one "
                f"colormap. {_TO_RGB}, or unlock the layer."
            )

    def describe(self) -> str:
        return "Changes the colormap, and so every layer."

    def recolor(self, engine: Engine, look: Look, label: str) -> Task[list[str]]:
        needs = yield from engine.needs(look).steps()
        first = self.parts[0][0]
        triple = Babl.format_with_space("R'G'B' u8", first.get_format())
        colors = self.image.get_palette().get_colors()
        stored = b"".join(color.get_bytes(triple).get_data() for color in colors)
        pictures = [Picture(len(colors), 1, encoding(first)[1]._replace(order="RGB"), stored)]
        if needs.whole:
            # A palette is chosen for the visible pixels; unused entries get no vote.
            for layer, box in self.parts:
                rows, alpha = Rows(layer, box, Babl.get_name(triple)), Rows(layer, box, "A u8")
                part = layers.Layer(*box[2:], pictures[0].layout, rows.read, read_mask=alpha.read)
                pictures.append((yield from layers.read_whole(part)))
        result = yield from engine.recolor({**look, "colormap": True}, pictures).steps()
        with one_undo_step(self.image):
            _set_colormap(self.image, triple, result.pixels[0])
        return result.palette


def save_palette(name: str, codes: Sequence[str]) -> Gimp.Palette:
    """A new entry in GIMP's Palettes dialog. Those hold no transparency."""
    palette = Gimp.Palette.new(name)
    for code in dict.fromkeys(code[:7] for code in codes if code[7:] != "00"):
        palette.add_entry(code, Gegl.Color.new(code))
    return palette


def _set_colormap(image: Gimp.Image, triple: Babl.Object, stored: bytes) -> None:
    palette = Gimp.Palette.new("Huememo colormap")
    try:
        for start in range(0, len(stored), 3):
            color = Gegl.Color.new("black")
            color.set_bytes(triple, GLib.Bytes.new(stored[start : start + 3]))
            palette.add_entry("", color)
        image.set_palette(palette)
    finally:
        palette.delete()


def _selected_box(layer: Gimp.Layer) -> Box | None:
    touched, x, y, width, height = layer.mask_intersect()
    origin = bounds(layer)
    return Box(origin.x + x, origin.y + y, width, height) if touched else None


def _keep_hidden_copy(layer: Gimp.Layer) -> None:
    image, copy = layer.get_image(), layer.copy()
    selected = image.get_selected_layers()
    image.insert_layer(copy, layer.get_parent(), image.get_item_position(layer) + 1)
    set_visible(copy, False)
    image.set_selected_layers(selected)


@contextmanager
def one_undo_step(image: Gimp.Image) -> Iterator[None]:
    image.undo_group_start()
    try:
        yield
    finally:
        image.undo_group_end()
        Gimp.displays_flush()
