"""Recolors chosen layers, cel by cel, with steps that were made ready for the composite."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.base.errors import HuememoError
from engine.base.jit import kernel
from engine.color.icc import in_profile
from engine.color.pixels import Bytes, Floats, Pixels, to_depth, white_of
from engine.images.color_models import as_rgb, rgb_profile_of
from engine.images.layers.composite import colors_of
from engine.images.layers.document import Box, Cel, Document, Edit, Layer, Recolor
from engine.images.picture import Frame, with_alpha
from engine.images.recolor import recolor_frame
from engine.layered.indexed import reindexed
from engine.pipeline.fusion import Fused
from engine.pipeline.pipeline import Pipeline
from engine.steps.tile import Place

_PROBE_SIDE = 32


class NotInPlaceError(HuememoError):
    """A layer can't hold its new colors."""


def too_gray(what: str) -> NotInPlaceError:
    return NotInPlaceError(
        f"{what} is grayscale, and can't hold the recipe's colors. "
        "Convert it to RGB, or add --format png for a flat picture."
    )


def differ(first: Pixels, second: Pixels) -> bool:
    """Row by row, since most that differ do so early."""
    return first.shape != second.shape or not all(map(np.array_equal, first, second))


class Recoloring:
    """A pipeline, ready for one document, with its color steps `prepared` for each of its times.

    Attributes:
        uniform: a color's result is the same everywhere and in every frame.
        palette_error: the mean CIEDE2000 that quantizing cost, once `edit` has done so.
    """

    def __init__(
        self, document: Document, pipeline: Pipeline, prepared: Sequence[Fused], mask: Bytes | None
    ) -> None:
        self._prepared = dict(zip(document.times, prepared, strict=True))
        self.uniform = mask is None and len(set(prepared)) == 1 and prepared[0].pointwise
        self.palette_error: float | None = None
        self._document, self._pipeline, self._mask = document, pipeline, mask
        self._palette: Floats | None = None

    def edit(self, layers: Sequence[Layer]) -> Edit:
        """New samples for every cel of these layers that changes, and their live colors."""
        document, frames = self._document, {}
        for layer in layers:
            first_times = {cel: time for time, cel in reversed(layer.cels.items())}
            for cel in (cel for cel in layer.paint if cel.box.area and cel not in frames):
                if cel not in first_times and not self.uniform:
                    raise NotInPlaceError(
                        f"the layer '{layer.name}' is made of tiles, which can't change by their "
                        "place. Convert it to a plain layer, or leave it out."
                    )
                old = colors_of(cel, cel.read(cel.box), document.palette)
                new = self.frame(old, first_times.get(cel, 0), cel.box)
                if new.model != old.model:
                    raise too_gray(f"the layer '{layer.name}'")
                if self._pipeline.quantize or differ(new.samples, old.samples):
                    frames[cel] = new
        if self._pipeline.quantize and frames:
            frames = self._quantized(frames)
        edit = Edit({cel: frame.samples for cel, frame in frames.items()})
        if document.palette is not None:
            edit = reindexed(document, edit.samples)
        return replace(edit, live=self.live(layers))

    def live(self, layers: Sequence[Layer]) -> dict[Layer, Recolor]:
        return {layer: self._live_color for layer in layers if layer.live}

    def frame(self, frame: Frame, time: int, box: Box | None = None) -> Frame:
        """A copy of a frame after the color steps. It lies at `box`, or covers the canvas."""
        return recolor_frame(frame, partial(self._apply, self._prepared[time], box))

    def _apply(
        self, fused: Fused, box: Box | None, pixels: Pixels, profile: bytes | None
    ) -> Pixels:
        canvas, mask, out = self._document.canvas, self._mask, np.empty_like(pixels)
        box = box or canvas
        if self._mask is not None and box != canvas:
            mask = np.zeros(box.shape, np.uint8)
            if (shared := box.overlap(canvas)).area:
                mask[shared.within(box)] = self._mask[shared.within(canvas)]
        fused.apply(pixels, profile, mask, out, Place(box.top, box.left, *canvas.shape))
        if pixels.shape[2] == 4:
            _restore_transparent(pixels.reshape(-1), out.reshape(-1))
        return out

    def _live_color(self, color: Sequence[float], profile: bytes | None) -> Floats:
        """A color that is stored as numbers gets the result that it has on most of the canvas."""
        (height, width), side = self._document.canvas.shape, _PROBE_SIDE
        pixels = np.tile(np.array(color, np.float32), (side, side, 1))
        rows, columns = ((np.arange(side) * 2 + 1) * size // (2 * side) for size in (height, width))
        mask = None if self._mask is None else self._mask[rows[:, None], columns]
        out, place = np.empty_like(pixels), Place(0, 0, side, side, min(side / width, 1))
        next(iter(self._prepared.values())).apply(pixels, profile, mask, out, place)
        new = np.median(out, axis=(0, 1))
        if self._palette is not None:
            palette = in_profile(self._palette[None], self._document.profile, profile)[0]
            new = palette[np.square(palette - new).sum(axis=1).argmin()]
        return np.asarray(new.clip(0, max(1, *color)), np.float32)

    def _quantized(self, frames: dict[Cel, Frame]) -> dict[Cel, Frame]:
        """One palette for them all. Each keeps its alpha."""
        profile, shown = self._document.profile, []
        for frame in frames.values():
            pixels = in_profile(with_alpha(as_rgb(frame).samples), rgb_profile_of(frame), profile)
            pixels = to_depth(pixels, self._document.dtype).copy()
            pixels[..., 3] = (pixels[..., 3] > 0) * white_of(pixels)
            shown.append(pixels)
        palette, indices, self.palette_error = self._pipeline.quantized(shown, profile)
        self._palette = to_depth(palette[palette[:, 3] > 0, :3], np.float32)

        def looked_up(numbers: Bytes, pixels: Pixels, own: bytes | None) -> Pixels:
            colors = to_depth(in_profile(palette[None], profile, own)[0], pixels.dtype)
            new = np.dstack([colors[numbers, :3], pixels[..., 3:]])
            return np.where(pixels[..., 3:] == 0, pixels, new) if pixels.shape[2] == 4 else new

        reduced = {
            cel: recolor_frame(frame, partial(looked_up, numbers))
            for (cel, frame), numbers in zip(frames.items(), indices, strict=True)
        }
        if any(reduced[cel].model != frame.model for cel, frame in frames.items()):
            raise too_gray("a chosen layer")
        return reduced


@kernel
def _restore_transparent(before: Pixels, after: Pixels) -> None:
    """New colors where nothing shows would only make empty tiles count as painted."""
    for pixel in range(len(before) // 4):
        hidden = before[4 * pixel + 3] == 0
        for at in range(4 * pixel, 4 * pixel + 3):
            after[at] = before[at] if hidden else after[at]
