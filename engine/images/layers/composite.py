"""Draws a document's layers into one picture, in bands, so that no layer is held whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.threads import in_spans
from engine.color.icc import in_profile
from engine.color.pixels import Bytes, Floats, Pixels, to_depth
from engine.images.color_models import as_rgb, rgb_profile_of
from engine.images.layers.blending import blend, store
from engine.images.layers.document import Blending, Box, Cel, Document, Edit, Layer
from engine.images.picture import Frame, with_alpha

_BAND_ROWS = 128


def composite(
    document: Document,
    edit: Edit | None = None,
    time: int | None = None,
    layers: Sequence[Layer] | None = None,
    stride: int = 1,
) -> Pixels:
    """RGBA pixels in the document's depth and profile. `layers` are drawn on nothing.

    With a `stride`, only one row in so many is drawn.
    """
    height, width = document.canvas.shape
    out = np.empty((-(-height // stride), width, 4), document.dtype)

    def draw(rows: slice) -> None:
        box = document.canvas._replace(top=rows.start, bottom=rows.stop)
        band = _Band(document, edit or Edit(), document.time if time is None else time, box, stride)
        canvas = band.empty()
        if layers is None and document.backdrop[3]:
            canvas[...] = document.backdrop
        band.draw_all(document.layers if layers is None else layers, canvas)
        store(canvas, out[-(-rows.start // stride) :][: len(canvas)])

    in_spans(draw, height, _BAND_ROWS)
    return out


def colors_of(cel: Cel, samples: Pixels, palette: Bytes | None) -> Frame:
    """A cel's samples as a frame; in RGBA, if they are indices."""
    if cel.model != "indexed":
        return Frame(samples, cel.model, profile=cel.profile)
    assert palette is not None
    pixels = palette.take(samples[..., 0], axis=0, mode="clip")
    if samples.shape[2] == 2:
        pixels[..., 3] = np.minimum(pixels[..., 3], samples[..., 1])
    return Frame(pixels, profile=cel.profile)


@dataclass
class _Band:
    document: Document
    edit: Edit
    time: int
    box: Box
    stride: int

    def empty(self) -> Floats:
        return np.zeros((self._row(self.box.bottom), self.box.shape[1], 4), np.float32)

    def _row(self, top: int) -> int:
        """How many of the band's drawn rows lie above this row of the canvas."""
        return -self.box.top // self.stride - -top // self.stride

    def _drawn(self, samples: Pixels, box: Box) -> Pixels:
        return samples[-box.top % self.stride :: self.stride]

    def draw_all(self, layers: Sequence[Layer], canvas: Floats) -> None:
        lifts = [cel.lift if (cel := layer.cel_at(self.time)) else 0 for layer in layers]
        stacks: list[list[Layer]] = []  # Each a layer and those that are clipped to it.
        for number in sorted(range(len(layers)), key=lambda at: (at + lifts[at], lifts[at])):
            if layers[number].clipped and stacks:
                stacks[-1].append(layers[number])
            else:
                stacks.append([layers[number]])
        for base, *clipped in stacks:
            if not (base.visible and base.opacity):
                continue
            if not (clipped := [layer for layer in clipped if layer.visible]):
                self._draw(base, canvas, base.opacity, base.blending, base.pass_through)
                continue
            stack = self.empty()
            self._draw(base, stack, 1, Blending())
            for layer in clipped:
                self._draw(layer, stack, layer.opacity, layer.blending._replace(operator="atop"))
            blend(canvas, (0, 0), stack, base.opacity, None, base.blending, self.document.linear)

    def _draw(
        self, layer: Layer, canvas: Floats, opacity: float, how: Blending, through: bool = False
    ) -> None:
        box, pixels = self.box, None
        if through and opacity == 1 and not layer.masks:
            self.draw_all(layer.children or (), canvas)
        elif through:
            drawn, mask = canvas.copy(), self._mask(layer, box)
            self.draw_all(layer.children or (), drawn)
            _fade(canvas, drawn, opacity if mask is None else opacity * mask[..., None])
        elif layer.children is not None:
            self.draw_all(layer.children, pixels := self.empty())
        elif (cel := layer.cel_at(self.time)) and (box := cel.box.overlap(box)).area:
            palette = self.document.palette if self.edit.palette is None else self.edit.palette
            frame = colors_of(cel, self._drawn(cel.edited(box, self.edit), box), palette)
            pixels = with_alpha(as_rgb(frame).samples)
            if cel.profile != self.document.profile:
                pixels = in_profile(pixels, rgb_profile_of(frame), self.document.profile)
            opacity *= cel.opacity
        if pixels is not None and pixels.size:
            corner = (self._row(box.top), box.left - self.box.left)
            blend(
                canvas, corner, pixels, opacity, self._mask(layer, box), how, self.document.linear
            )

    def _mask(self, layer: Layer, box: Box) -> Floats | None:
        product = None
        for mask in layer.masks:
            shares = np.full(box.shape, mask.outside, np.float32)
            if (part := mask.box.overlap(box)).area:
                shares[part.within(box)] = to_depth(mask.read(part)[..., 0], np.float32)
            product = shares if product is None else product * shares
        return None if product is None else np.ascontiguousarray(self._drawn(product, box))


def _fade(canvas: Floats, target: Floats, share: float | Floats) -> None:
    """Move the canvas a share of the way to `target`."""
    kept, taken = canvas[..., 3:] * (1 - share), target[..., 3:] * share
    canvas[..., :3] += (target - canvas)[..., :3] * (taken / np.maximum(kept + taken, 1e-9))
    canvas[..., 3:] = kept + taken
