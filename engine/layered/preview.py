"""What a document looks like after some of its layers changed, for the picture that it stores."""

from functools import partial

import numpy as np

from engine.base.threads import in_spans
from engine.color.icc import in_profile
from engine.color.pixels import Pixels, to_depth
from engine.images.color_models import as_rgb
from engine.images.layers.composite import composite
from engine.images.layers.document import Document, Edit, Layer, undrawn, walk
from engine.images.layers.flat import distance
from engine.images.picture import Frame, with_alpha
from engine.images.recolor import recolor_frame

_UNLIKE = 0.15  # A composite that is this far from the stored picture says nothing about it.
_SPAN_ROWS = 64


def is_exact(document: Document) -> bool:
    """Whether the compositor draws it as its own program does. It does not blend inks."""
    return not undrawn(document.layers) and document.model != "cmyk"


def estimated(document: Document, edit: Edit, stored: Frame, flat_result: Frame) -> Frame:
    """The stored picture, moved by what the edit does to the composite.

    Where the composite does not explain the stored picture, as under a vector or an adjustment,
    the flat result stands in, if a visible layer changed there.
    """
    before, after = composite(document), composite(document, edit)
    touched = np.zeros(document.canvas.shape, bool)
    _mark_changes(document, document.layers, edit, touched)
    others = [layer for _, layer in walk(document.layers) if layer.visible and layer.undrawn]
    if others and all(layer.undrawn == "vectors" and layer not in edit.live for layer in others):
        touched &= (before == after).all(axis=2)  # A vector hides a change, and keeps its color.
    result = as_rgb(flat_result).samples

    def moved(pixels: Pixels, profile: bytes | None) -> Pixels:
        out = pixels.copy()
        in_spans(partial(move, out, profile), len(out), _SPAN_ROWS)
        return out

    def move(out: Pixels, profile: bytes | None, rows: slice) -> None:
        old, new = (
            to_depth(in_profile(each[rows], document.profile, profile), np.float32)
            for each in (before, after)
        )
        shown = to_depth(with_alpha(out[rows]), np.float32)
        trust = (1 - distance(old, shown) / _UNLIKE).clip(0, 1)[..., None]
        guess = touched[rows, :, None] * (
            to_depth(result[rows, :, :3], np.float32) - shown[..., :3]
        )
        colors = shown[..., :3] + trust * (new - old)[..., :3] + (1 - trust) * guess
        out[rows, :, :3] = to_depth(colors, out.dtype)

    return recolor_frame(stored, moved)


def _mark_changes(document: Document, layers: list[Layer], edit: Edit, touched: Pixels) -> None:
    for layer in (layer for layer in layers if layer.visible):
        _mark_changes(document, layer.children or [], edit, touched)
        cel = layer.cel_at(document.time)
        if layer in edit.live and not layer.paint:
            touched[...] = True
        elif cel in edit.samples and (box := cel.box.overlap(document.canvas)).area:
            changes = cel.read(box) != cel.edited(box, edit)
            touched[box.within(document.canvas)] |= changes.any(axis=2)
