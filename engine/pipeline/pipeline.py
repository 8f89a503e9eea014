"""A filter's steps on pixels or on a file's picture. Every interface runs them through here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.base import buffers
from engine.base.errors import HuememoError
from engine.color.pixels import Bytes, Pixels, require_pixels, to_depth, white_of
from engine.pipeline.fusion import Fused
from engine.pipeline.masks import Retouched, edit_mask, found_mask, is_retouched
from engine.pipeline.strength import require_strength
from engine.steps.lut import assumed_space_remarks
from engine.steps.protocol import Remark, Step, joint_needs
from engine.steps.quantize import ahead_of_quantize, quantize_steps
from engine.steps.tile import Place

if TYPE_CHECKING:
    from engine.images.picture import Picture
    from engine.pipeline.overview import PictureView


class Result(NamedTuple):
    """What became of a file's picture.

    Attributes:
        palette_error: the mean CIEDE2000 that quantizing cost, if it was quantized.
        remarks: what the steps had to say about it, frame after frame.
    """

    picture: "Picture"
    palette_error: float | None
    remarks: tuple[Remark, ...]


class Pipeline:
    """Ready steps at one strength. Cheap to make, and safe to share between threads.

    Attributes:
        quantize: the quantize step, if there is one. Color steps after it recolor its palette.
        needs: what the steps ahead of that need, together.
        has_exact_colors: whether a step maps some colors exactly, as pixel art needs.
    """

    def __init__(self, steps: Sequence[Step], strength: float = 1.0) -> None:
        self.steps = tuple(steps)
        self.strength = require_strength(strength)
        self.quantize = next(iter(quantize_steps(steps)), None)
        split = len(ahead_of_quantize(steps))
        self._first = self.steps[:split] if self.strength else ()
        self._fused = Fused(self._first, self.strength)
        self._last = Fused(self.steps[split + 1 :], self.strength)
        self.needs = joint_needs(self._first)
        self.has_exact_colors = any(step.exact_colors for step in self._first)

    def prepare(
        self,
        frames: Sequence[Pixels],
        profile: bytes | None = None,
        mask: Pixels | None = None,
        scale: float = 1.0,
        *,
        saved_mask: bool = False,
    ) -> list[Fused]:
        """The steps ahead of any quantizing, made ready for a picture or for an animation's frames.

        Each can then be applied to other pixels too, such as a layer or a part of that frame.
        A mask that was made from the objects' own takes their place; `saved_mask` says that it was.
        """
        if not (self.needs.overview and all(frame.size for frame in frames)):
            return [self._fused] * len(frames)
        from engine.pipeline.overview import PictureView

        views = [PictureView(frame, profile, mask, scale) for frame in frames]
        return self.prepare_views(views, saved_mask=saved_mask)

    def prepare_views(
        self, views: Sequence["PictureView"], *, saved_mask: bool = False
    ) -> list[Fused]:
        """The same for views, which may already have the operators of the first steps."""
        mask = views[0].mask
        for step in self._first[len(views[0].operators) :]:
            operators = step.prepare_frames(views) if step.needs.overview else [step] * len(views)
            for view, operator in zip(views, operators, strict=True):
                view.operators.append(operator)
        prepared = [Fused(view.operators, self.strength) for view in views]
        if mask is not None:
            found = found_mask(prepared, *mask.shape)
            if found is not None and (saved_mask or is_retouched(mask, found)):
                return [Retouched(fused, self.strength, mask, found) for fused in prepared]
        return prepared

    def apply(
        self,
        pixels: Pixels,
        profile: bytes | None = None,
        mask: Pixels | None = None,
        *,
        out: Pixels | None = None,
        scale: float = 1.0,
    ) -> Pixels:
        """Run every step.

        Args:
            pixels: (height, width, 3 or 4) uint8, uint16, or float32 with white at 1.
            profile: their ICC profile; sRGB if None.
            mask: (height, width), of any of those types. It scales the strength of the color
                steps ahead of any quantizing.
            out: where to put the result, in the same shape and type. It may be `pixels`.
            scale: below 1 if `pixels` are a preview of a larger picture.
        """
        pixels = require_pixels("pixels", pixels)
        if out is not None and (out.shape, out.dtype) != (pixels.shape, pixels.dtype):
            raise HuememoError(f"out must be {pixels.shape} {pixels.dtype}, like the pixels.")
        result = out
        if result is None or not _can_fill(result, pixels):
            result = buffers.empty(pixels.shape, pixels.dtype)
        mask = _checked_mask(mask, pixels)
        if pixels.size:
            (fused,) = self.prepare([pixels], profile, mask, scale)
            fused.apply(
                pixels, profile, mask, result, Place(0, 0, len(pixels), pixels.shape[1], scale)
            )
        if self.quantize and pixels.size:
            palette, (indices,), _ = self.quantized([result], profile)
            np.take(to_depth(palette, pixels.dtype), indices, axis=0, out=result, mode="clip")
        if out is None or out is result:
            return result
        np.copyto(out, result)
        return out

    def run(
        self,
        picture: "Picture",
        mask: Pixels | None = None,
        *,
        soft_alpha: bool = True,
        saved_mask: bool = False,
        on_mask: Callable[[Bytes], None] | None = None,
    ) -> Result:
        """Run every step on a file's picture, which is used up.

        Without `soft_alpha`, as for a GIF, a palette spends no entry on translucent colors.
        `saved_mask` is as for `prepare`. `on_mask` is given the mask of where the edit goes.
        """
        from engine.images.color_models import rgb_profile_of
        from engine.images.recolor import recolor, rgb_frames, with_palette

        remarks: tuple[Remark, ...] = ()
        prepared = self._prepare_picture(picture, mask, saved_mask)
        if on_mask:
            on_mask(edit_mask(prepared, *rgb_frames(picture), mask))
        if self._first:
            changes = {fused: partial(_recolor, fused) for fused in prepared}
            spatial = not all(fused.pointwise for fused in changes)
            picture = recolor(
                picture, [changes[fused] for fused in prepared], mask=mask, spatial=spatial
            )
            remarks = tuple(remark for fused in changes for remark in fused.remarks)
            remarks += assumed_space_remarks(self._first, rgb_profile_of(picture.frames[0]))
        if not self.quantize:
            return Result(picture, None, remarks)
        frames, profile = rgb_frames(picture, sdr=True)
        if not soft_alpha:
            frames = list(map(_hard_edged, frames))
        palette, indices, error = self.quantized(frames, profile)
        return Result(with_palette(picture, palette, indices), error, remarks)

    def quantized(
        self, frames: list[Pixels], profile: bytes | None
    ) -> tuple[Bytes, list[Bytes], float]:
        """One palette for `frames`, recolored by the later steps; their indices; the error."""
        from engine.palette.quantize import quantize_frames

        assert self.quantize
        palette, indices, error = quantize_frames(frames, self.quantize.settings, profile)
        swatches = palette[None].copy()
        self._last.apply(swatches, profile, None, swatches)
        return swatches[0], indices, error

    def before_quantize(self) -> "Pipeline":
        """Only the steps ahead of the quantize step."""
        return Pipeline(self._first, self.strength) if self.quantize else self

    def unseen_colors(self, pixels: Pixels, profile: bytes | None = None) -> Bytes:
        """The visible colors that the first step with exact colors meets and was not taught.

        Returns:
            (n, 3) 8-bit colors in that step's space, each once, the most frequent first.
        """
        from engine.pipeline.unseen import unseen_colors

        for at, step in enumerate(self._first):
            if step.exact_colors:
                earlier = Pipeline(self._first[:at]).apply(pixels, profile)
                return unseen_colors(step, earlier, profile)
        return np.empty((0, 3), np.uint8)

    def _prepare_picture(self, picture: "Picture", mask: Pixels | None, saved: bool) -> list[Fused]:
        """One for each frame. The pages of a document are prepared each by itself."""
        from engine.images.recolor import require_mask_size, rgb_frames

        if not self.needs.overview:
            return [self._fused] * len(picture.frames)
        frames, profile = rgb_frames(picture)
        for frame in frames:
            require_mask_size(mask, *frame.shape[:2])
        if picture.canvas:
            return self.prepare(frames, profile, mask, saved_mask=saved)
        return [self.prepare([page], profile, mask, saved_mask=saved)[0] for page in frames]


def _recolor(fused: Fused, pixels: Pixels, profile: bytes | None, mask: Pixels | None) -> Pixels:
    pixels = require_pixels("pixels", pixels)
    out = pixels if pixels.flags.writeable else np.empty_like(pixels)
    fused.apply(pixels, profile, _checked_mask(mask, pixels), out)
    return out


def _hard_edged(pixels: Pixels) -> Pixels:
    white = pixels.dtype.type(white_of(pixels))
    return np.dstack([pixels[..., :3], (pixels[..., 3:] >= white / 2) * white])


def _can_fill(out: Pixels, pixels: Pixels) -> bool:
    """Kernels write to contiguous memory, which is either the input's own or apart from it."""
    return out.flags.carray and (out is pixels or not np.may_share_memory(out, pixels))


def _checked_mask(mask: Pixels | None, pixels: Pixels) -> Pixels | None:
    """A mask in one of the pixel types, from black to white."""
    if mask is None:
        return None
    mask = np.asarray(mask)
    if mask.shape != pixels.shape[:2]:
        raise HuememoError(
            f"the mask has shape {mask.shape}, but the picture's height and width are "
            f"{pixels.shape[:2]}. Give a one-channel mask of that size."
        )
    if mask.dtype in (np.uint8, np.uint16):
        return mask
    if mask.dtype.kind not in "bf":
        raise HuememoError(
            f"the mask has type {mask.dtype}. Convert it to uint8, uint16, or float in 0..1."
        )
    shares = np.fmax(mask, 0, dtype=np.float32)  # fmax, because it turns NaN into 0.
    return np.minimum(shares, 1, out=shares)
