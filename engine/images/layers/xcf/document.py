"""An .xcf as a tree of layers."""

import struct

import numpy as np

from engine.base.errors import HuememoError
from engine.base.threads import in_parallel
from engine.color.icc import in_profile, is_srgb
from engine.color.pixels import to_depth, white_of
from engine.images.color_models import as_rgb, rgb_profile_of
from engine.images.layers.binary import Cursor
from engine.images.layers.document import (
    Blending,
    Box,
    Document,
    Edit,
    Layer,
    TopLayer,
    require_few,
    unknown_colors,
    walk,
)
from engine.images.layers.xcf import text
from engine.images.layers.xcf.rendering import rendered_by_gimp
from engine.images.layers.xcf.structure import (
    COLORMAP,
    FLOATING,
    PARASITES,
    Change,
    Drawable,
    Structure,
    read_parasites,
    write_parasites,
)
from engine.images.layers.xcf.tiles import RAW, Coding, Tiles
from engine.images.picture import Damaged, Frame, Model, Picture, with_alpha
from engine.images.profiles import SRGB, chromaticity_profile

_OPACITY, _MODE, _VISIBLE, _APPLY_MASK, _OFFSETS, _COMPRESSION, _RESOLUTION = (
    6,
    7,
    8,
    11,
    15,
    17,
    19,
)
_GROUP, _PATH, _FLOAT_OPACITY, _OPERATOR, _COMPOSITE_SPACE, _BLEND_SPACE = 29, 30, 33, 35, 36, 37
_MODELS: tuple[Model, ...] = ("rgb", "gray", "indexed")
_CHANNELS = (3, 4, 1, 2, 1, 2)  # By a layer's type, which is twice its model's number, plus alpha.
_PRECISIONS = {1: "u1", 2: "u2", 3: "u4", 5: "f2", 6: "f4", 7: "f8"}  # By hundreds.
_LEGACY_MODES = {
    0: "normal", 3: "multiply", 4: "screen", 5: "soft-light-gimp", 6: "difference", 7: "add",
    8: "subtract", 9: "darken", 10: "lighten", 15: "divide", 16: "dodge", 17: "burn",
    18: "hard-light", 19: "soft-light-gimp", 20: "grain-extract", 21: "grain-merge",
}  # fmt: skip
_NORMAL, _ERASE, _PASS_THROUGH = 28, 58, 61
_MODES = {
    _NORMAL: "normal", _ERASE: "normal", _PASS_THROUGH: "normal", 23: "overlay", 30: "multiply",
    31: "screen", 32: "difference", 33: "add", 34: "subtract", 35: "darken", 36: "lighten",
    41: "divide", 42: "dodge", 43: "burn", 44: "hard-light", 45: "soft-light-gimp",
    46: "grain-extract", 47: "grain-merge", 48: "vivid-light", 49: "pin-light",
    50: "linear-light", 52: "exclusion", 53: "linear-burn",
}  # fmt: skip
_UNION, _CLIP_TO_BACKDROP = 1, 2
_LINEAR, _LAB = 1, 3
_PRIVATE = (b"gimp-image-metadata", b"gimp-metadata", b"exif-data", b"gimp-comment")


class Gimp(Document):
    program = "GIMP"
    has_preview = False
    keeps_alpha = True

    def __init__(self, content: bytes) -> None:
        self._file = file = Structure(content)
        self.canvas, self.model = Box(0, 0, file.width, file.height), _MODELS[file.base_type]
        precision = 150 if file.precision is None or file.version == 4 else file.precision
        if precision // 100 not in _PRECISIONS or (
            file.version < 7 and file.precision and precision > 175
        ):
            raise unknown_colors("a precision of a trial release of GIMP")
        properties = file.properties
        compression = properties[_COMPRESSION].payload[0] if _COMPRESSION in properties else RAW
        order = ">" if file.version >= 12 else "<"
        self._coding = Coding(order + _PRECISIONS[precision // 100], compression)
        self.dtype, self.linear = self._coding.dtype, precision % 100 == 0
        self._parasites = read_parasites(properties)
        profile = self._parasites.get(b"icc-profile", (0, None))[1]
        self.profile = rgb_profile_of(Frame(np.empty((0, 0, 1)), self.model, None, profile))
        if self.linear and is_srgb(self.profile):
            self.profile = chromaticity_profile(SRGB, 1.0)
        if _RESOLUTION in properties:
            self.dpi = Cursor(properties[_RESOLUTION].payload).fields("2f")
        if self.model == "indexed":
            colors = np.frombuffer(properties[COLORMAP].payload, np.uint8, offset=4)
            self.palette = with_alpha(colors.reshape(-1, 3))
        self.layers = []
        for slot in file.layers:
            layer, siblings = self._layer(file.drawable(slot, layer=True)), self.layers
            path = layer.details.properties.get(_PATH)
            # Parents come first, and each list is filled from the top down.
            for index in np.frombuffer(path.payload, ">u4")[:-1].tolist() if path else ():
                if index >= len(siblings) or (children := siblings[-1 - index].children) is None:
                    raise Damaged("a layer lies in a group that is not there")
                siblings = children
            siblings.insert(0, layer)
        self._unblend_lowest(self.layers, 0)

    def rendered_elsewhere(self, missing: str) -> Picture:
        if picture := rendered_by_gimp(self._file.content):
            stored = as_rgb(picture.frames[0])
            pixels = in_profile(stored.samples, rgb_profile_of(stored), self.profile)
            return Picture((Frame(to_depth(pixels, self.dtype), profile=self.profile),))
        raise HuememoError(
            f"it has {missing}, which takes GIMP 3 to draw, and gimp-console-3.0 is missing from "
            "the PATH or failed. Install it, or choose the layers to recolor with --layers."
        )

    def write(self, edit: Edit) -> bytes:
        file, layers = self._file, [layer for _, layer in walk(self.layers)]
        cels = [cel for layer in layers for cel in layer.paint if cel in edit.samples]
        changes: list[Change] = []
        for more in in_parallel(lambda cel: cel.changes(edit.samples[cel]), cels):  # type: ignore[attr-defined]
            changes += more
        for layer, recolor in edit.live.items():
            parasites = read_parasites(layer.details.properties)
            flags, settings = parasites[text.PARASITE]
            parasites[text.PARASITE] = (flags, text.recolored_text(settings, recolor))
            changes.append(layer.details.properties[PARASITES].replaced(write_parasites(parasites)))
        if edit.palette is not None:
            colors = struct.pack(">I", len(edit.palette)) + edit.palette[:, :3].tobytes()
            changes.append(file.properties[COLORMAP].replaced(colors))
        if edit.strip and self._parasites:
            kept = {name: each for name, each in self._parasites.items() if name not in _PRIVATE}
            changes.append(file.properties[PARASITES].replaced(write_parasites(kept)))
        if not edit.top:
            return bytes(file.changed(changes))
        for layer in layers:  # Every group moves down a place.
            if (path := layer.details.properties.get(_PATH)) and len(path.payload) >= 4:
                first = int.from_bytes(path.payload[:4]) + 1
                changes.append(path.replaced(first.to_bytes(4) + path.payload[4:]))
        slot = file.first_slot
        slot += sum(len(new) - stop + start for start, stop, new in changes if stop <= slot)
        out = file.changed(
            [*changes, (file.first_slot, file.first_slot, bytes(file.pointer_bytes))]
        )
        struct.pack_into(">" + file.pointer, out, slot, len(out))
        return bytes(out + self._top_layer(edit.top, len(out)))

    def _layer(self, drawable: Drawable) -> Layer:
        properties = drawable.properties

        def value(number: int, default: float, layout: str = "i") -> int:
            found = properties.get(number)
            return int(default) if found is None else Cursor(found.payload).number(layout)

        opacity = (
            value(_FLOAT_OPACITY, 1, "f")
            if _FLOAT_OPACITY in properties
            else value(_OPACITY, 255) / 255
        )
        layer = Layer(
            drawable.name, bool(value(_VISIBLE, 1)), min(max(opacity, 0), 1), details=drawable
        )
        # A negative setting is what "Auto" stood for when the file was saved.
        mode, operator = value(_MODE, 0), abs(value(_OPERATOR, _UNION))
        spaces = abs(value(_BLEND_SPACE, _LINEAR)), abs(value(_COMPOSITE_SPACE, _LINEAR))
        if mode in _LEGACY_MODES:
            layer.blending = Blending(
                _LEGACY_MODES[mode], "legacy" if mode else "over", False, False
            )
        elif mode in _MODES and operator <= _CLIP_TO_BACKDROP and _LAB not in spaces:
            over = "atop" if operator == _CLIP_TO_BACKDROP else "over"
            linear = (space == _LINEAR for space in spaces)
            layer.blending = Blending(_MODES[mode], "erase" if mode == _ERASE else over, *linear)  # type: ignore[arg-type]
            layer.pass_through = mode == _PASS_THROUGH
        else:
            layer.undrawn = "an uncommon blend mode"
        if len(drawable.slots) > 2 or FLOATING in properties:
            layer.undrawn = "a floating selection" if FLOATING in properties else "a filter"
        offsets = (
            Cursor(properties[_OFFSETS].payload).fields("2i") if _OFFSETS in properties else (0, 0)
        )
        box = Box.at(offsets[0], offsets[1], drawable.width, drawable.height)
        if _GROUP in properties:
            layer.children = []
        else:
            cel = Tiles(self._file, drawable, box, _CHANNELS[drawable.kind], self._coding)
            cel.model, cel.profile = _MODELS[drawable.kind // 2], self.profile
            if cel.model != self.model:
                raise Damaged("a layer has another color mode than the image")
            layer.hold(cel)
        if self._file.follow(drawable.slots[1]) and value(_APPLY_MASK, 1):
            mask = self._file.drawable(drawable.slots[1], layer=False)
            box = Box.at(box.left, box.top, mask.width, mask.height)
            layer.masks.append(Tiles(self._file, mask, box, 1, self._coding))
        layer.live = text.PARASITE in read_parasites(properties)
        return layer

    def _unblend_lowest(self, layers: list[Layer], depth: int) -> None:
        """GIMP draws the lowest visible layer of a stack as it is, whatever its mode."""
        require_few(depth=depth)
        if lowest := next((layer for layer in layers if layer.visible), None):
            lowest.blending, lowest.pass_through = Blending(), False
        for layer in layers:
            if layer.children and not layer.pass_through:
                self._unblend_lowest(layer.children, depth + 1)

    def _top_layer(self, top: TopLayer, at: int) -> bytes:
        """A layer and its pixels, to stand at this offset."""
        pixels, pointer = with_alpha(top.frames[0].samples).copy(), self._file.pointer
        settings = {_OPACITY: 255, _VISIBLE: 1, _MODE: 0}
        if top.soft:
            pixels[..., 3][pixels[..., 3] > 0] = white_of(pixels)
            settings |= {_MODE: _NORMAL, _OPERATOR: _CLIP_TO_BACKDROP}
        pixels = pixels[..., 1::2] if self.model == "gray" else pixels
        tiles, name = list(self._coding.encoded(pixels)), top.name.encode() + b"\0"
        size, step = self.canvas[2:], self._file.pointer_bytes
        head = struct.pack(">4I", *size, 2 * _MODELS.index(self.model) + 1, len(name)) + name
        head += b"".join(struct.pack(">3I", key, 4, value) for key, value in settings.items())
        head += bytes(8)
        hierarchy = at + len(head) + 3 * step
        level = hierarchy + 12 + 2 * step
        starts = np.cumsum([level + 8 + (len(tiles) + 1) * step, *map(len, tiles)]).tolist()
        self._file.require_room(starts.pop())
        pixel_bytes = pixels.shape[2] * self._coding.stored.itemsize
        layout = f">3{pointer}3I2{pointer}2I{len(tiles) + 1}{pointer}"
        tables = struct.pack(
            layout, hierarchy, 0, 0, *size, pixel_bytes, level, 0, *size, *starts, 0
        )
        return b"".join([head, tables, *tiles])
