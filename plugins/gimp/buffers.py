"""A layer's pixels as the engine takes them: unconverted, with the profile that describes them."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Callable, Iterator, NamedTuple

from gi.repository import Babl, Gegl, Gimp

from ..common.jobs import EngineError
from ..common.layers import Layer
from ..common.pictures import Layout

_DEPTHS = {"u8": "u8", "u16": "u16", "half": "f16", "float": "f32"}


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def overlap(self, other: Box) -> Box | None:
        x, y = max(self.x, other.x), max(self.y, other.y)
        width = min(self.x + self.width, other.x + other.width) - x
        height = min(self.y + self.height, other.y + other.height) - y
        return Box(x, y, width, height) if width > 0 and height > 0 else None

    def grown(self, margin: int) -> Box:
        return Box(self.x - margin, self.y - margin, *(side + 2 * margin for side in self[2:]))

    def union(self, other: Box) -> Box:
        x, y = min(self.x, other.x), min(self.y, other.y)
        width = max(self.x + self.width, other.x + other.width) - x
        return Box(x, y, width, max(self.y + self.height, other.y + other.height) - y)


def bounds(drawable: Gimp.Drawable) -> Box:
    """Where a layer lies on the canvas, which it may overhang."""
    _, x, y = drawable.get_offsets()
    return Box(x, y, drawable.get_width(), drawable.get_height())


def encoding(layer: Gimp.Layer) -> tuple[str, Layout]:
    """The name of the Babl format to read and write a layer in, and the Layout of those bytes."""
    profile = layer.get_image().get_effective_color_profile()
    order = "RGBA" if layer.has_alpha() else "RGB"
    model = order if profile.is_linear() else order.replace("RGB", "R'G'B'")
    stored_model, _, sample = Babl.format_get_encoding(layer.get_format()).rpartition(" ")
    if layer.is_indexed():
        sample = "u8"
    elif stored_model != model or sample not in _DEPTHS:
        sample = "float"  # GIMP stores another curve than the profile's; integers would lose steps.
    # A bare name would mean sRGB, and GIMP would clip wider gamuts to it.
    name = Babl.get_name(Babl.format_with_space(f"{model} {sample}", layer.get_format()))
    return name, Layout(_DEPTHS[sample], order, bytes(profile.get_icc_profile()))


def rows_of(layer: Gimp.Layer, box: Box) -> Layer:
    """The part of a layer that lies in a box of the canvas, for reading."""
    name, layout = encoding(layer)
    return Layer(box.width, box.height, layout, Rows(layer, box, name).read, origin=box[:2])


def selection_reader(image: Gimp.Image, box: Box) -> Callable[[int, int], bytes] | None:
    """Reads how far each pixel in a box of the canvas is selected. None without a selection."""
    if Gimp.Selection.is_empty(image):
        return None
    return Rows(image.get_selection(), box, "Y u8").read


class Rows:
    """Reads a drawable, and writes to its shadow: a copy that counts only once it is merged."""

    def __init__(self, drawable: Gimp.Drawable, box: Box, format_name: str) -> None:
        origin = bounds(drawable)
        self._drawable, self._format = drawable, format_name
        self._box = box._replace(x=box.x - origin.x, y=box.y - origin.y)
        self._buffer = drawable.get_buffer()
        self._shadow: Gegl.Buffer | None = None

    def read(self, top: int, rows: int) -> bytes:
        return self._buffer.get(self._strip(top, rows), 1.0, self._format, Gegl.AbyssPolicy.NONE)

    def write(self, top: int, rows: int, pixels: bytes) -> None:
        if self._shadow is None:
            self._shadow = self._drawable.get_shadow_buffer()
        self._shadow.set(self._strip(top, rows), self._format, pixels)
        self._shadow.flush()

    def merge(self) -> None:
        """GIMP itself applies the selection and the alpha lock here."""
        if not self._drawable.merge_shadow(True):
            name = self._drawable.get_name()
            raise EngineError(f"GIMP won't change “{name}”. Unlock or rasterize it, and try again.")
        self._drawable.update(*self._box)

    def discard(self) -> None:
        if self._shadow is not None and self._drawable.is_valid():
            self._drawable.free_shadow()

    def _strip(self, top: int, rows: int) -> Gegl.Rectangle:
        return Gegl.Rectangle.new(self._box.x, self._box.y + top, self._box.width, rows)


class Cover(Rows):
    """Reads a group, and writes to a new layer at its top, which keeps the group's own alpha."""

    def __init__(self, group: Gimp.Layer, box: Box, format_name: str, name: str) -> None:
        super().__init__(group, box, format_name)
        self._place, self._name = box, name or "Huememo"
        self._strips: list[tuple[int, int, bytes]] = []

    def write(self, top: int, rows: int, pixels: bytes) -> None:
        self._strips.append((top, rows, pixels))

    def merge(self) -> None:
        image, (x, y, width, height) = self._drawable.get_image(), self._place
        opaque, selected = Gimp.ImageType.RGB_IMAGE, image.get_selected_layers()
        layer = Gimp.Layer.new(image, self._name, width, height, opaque, 100, Gimp.LayerMode.NORMAL)
        buffer = layer.get_buffer()
        for top, rows, pixels in self._strips:
            buffer.set(Gegl.Rectangle.new(0, top, width, rows), self._format, pixels)
        buffer.flush()
        layer.set_offsets(x, y)
        layer.set_composite_mode(Gimp.LayerCompositeMode.CLIP_TO_BACKDROP)
        image.insert_layer(layer, self._drawable, 0)
        if not Gimp.Selection.is_empty(image):
            layer.add_mask(layer.create_mask(Gimp.AddMaskType.SELECTION))
            layer.set_edit_mask(False)
        image.set_selected_layers(selected)


@contextmanager
def scratch_copy(image: Gimp.Image) -> Iterator[Gimp.Image]:
    """A hidden twin of an image, to change freely. It is cheap: the two share their tiles."""
    copy = image.duplicate()
    try:
        copy.undo_disable()
        if floating := copy.get_floating_sel():
            Gimp.floating_sel_to_layer(floating)  # Or it would go with the layer under it.
        yield copy
    finally:
        copy.delete()
