"""A document as one picture."""

from dataclasses import replace

import numpy as np

from engine.base.errors import HuememoError
from engine.color.icc import in_profile
from engine.color.pixels import Floats, Pixels, largest_channel, to_depth
from engine.images.color_models import as_rgb, rgb_profile_of
from engine.images.layers.composite import composite
from engine.images.layers.document import Blending, Document, undrawn
from engine.images.layers.patterns import matching_layers
from engine.images.metadata.record import Metadata
from engine.images.picture import Frame, Picture, with_alpha

_ROUNDING = 1.6 / 255


def flat_picture(document: Document, merged: Picture | None, *, roughly: bool = False) -> Picture:
    """Its `merged` picture, or the layers composited where that is missing or has fewer bits.

    With `roughly`, what the compositor can't draw may be left out.
    """
    missing = undrawn(document.layers)
    if merged is None:
        if missing and not roughly:
            return document.rendered_elsewhere(missing[0])
        return _composited(document)
    stored = merged.frames[0]
    if stored.samples.itemsize >= document.dtype.itemsize or document.model == "cmyk":
        return merged
    pixels, stored = composite(document), as_rgb(stored)
    if missing:  # The stored colors serve wherever they show something more.
        shown, profile = with_alpha(stored.samples), rgb_profile_of(stored)
        other = distance(in_profile(pixels, document.profile, profile), shown) > _ROUNDING
        colors = in_profile(shown[other][None], profile, document.profile)
        pixels[other] = to_depth(colors, pixels.dtype)[0]
    return Picture((Frame(pixels, profile=document.profile, metadata=stored.metadata),))


def layer_picture(document: Document, pattern: str) -> Frame:
    """The layers that match, alone on the canvas: shown, opaque and in Normal mode."""
    plain = {"visible": True, "opacity": 1, "blending": Blending(), "clipped": False}
    layers = [replace(layer, **plain) for layer in matching_layers(document, pattern)]  # type: ignore[arg-type]
    # A paint layer's own pixels are what it teaches, whatever style or filter it has.
    if missing := undrawn(layer for layer in layers if not layer.paint):
        raise HuememoError(f"Huememo can't draw {missing[0]}. Name a paint layer.")
    return Frame(composite(document, layers=layers), profile=document.profile)


def distance(first: Pixels, second: Pixels) -> Floats:
    """The largest difference in a channel of RGBA pixels, in 0..1, as far as it shows."""
    one, other = (to_depth(pixels, np.float32).clip(0, 1) for pixels in (first, second))
    gaps = np.abs(one - other)
    colors = largest_channel(gaps[..., :3]) * np.minimum(one[..., 3], other[..., 3])
    return np.maximum(colors, gaps[..., 3])


def _composited(document: Document) -> Picture:
    still = Frame(np.empty(0), profile=document.profile, metadata=Metadata(dpi=document.dpi))
    if len(document.durations) < 2:
        return Picture((replace(still, samples=composite(document)),))
    frames = tuple(
        replace(still, samples=composite(document, time=time), duration=duration)
        for time, duration in zip(document.times, document.durations, strict=True)
    )
    return Picture(frames, canvas=frames[0].size)
