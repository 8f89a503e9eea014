"""Runs a pipeline on a document: on the chosen layers, or so that it looks as the flat result."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.base.errors import HuememoError, located
from engine.base.threads import in_spans
from engine.color.icc import in_profile
from engine.color.pixels import Bytes, white_of
from engine.images.color_models import as_gray, as_rgb, rgb_profile_of
from engine.images.layers.composite import composite
from engine.images.layers.document import (
    Document,
    Edit,
    Layer,
    TopLayer,
    undrawn,
    unknown_colors,
    walk,
)
from engine.images.layers.flat import distance, flat_picture
from engine.images.layers.patterns import chosen_layers, listed_layers
from engine.images.picture import Damaged, Frame, Picture, with_alpha
from engine.images.reading import decoding, read_document, require_within
from engine.images.recolor import require_mask_size
from engine.layered.cels import NotInPlaceError, Recoloring, differ, too_gray
from engine.layered.preview import estimated, is_exact
from engine.pipeline.masks import edit_mask
from engine.pipeline.pipeline import Pipeline
from engine.steps.protocol import Remark

# Recoloring each layer will do if at most this share of the changed pixels is visibly off.
_VISIBLE, _MOST_OFF = 4.5 / 255, 0.02
_SPAN_ROWS = 64
_GLANCE_ROWS = 512

CHOSEN_NOTE = "The chosen layers were recolored, and the others kept."
EACH_NOTE = "Each layer was recolored."
UNCHANGED_NOTE = "The recipe changes nothing that shows, so the layers are as they were."
PALETTE_NOTE = "The palette was recolored."
TOP_NOTE = "The result is on a new top layer, as recoloring each layer would look different."
HIDDEN_NOTE = "The layers under it were hidden, or half-transparent pixels would count twice."
ESTIMATE_NOTE = "The stored preview is an estimate until the file is saved in its own program."
LIVE_NOTE = (
    "Fill, vector and text colors can't vary by place, so each changed as a whole or stayed."
)


class Recolored(NamedTuple):
    """The content of the new file, and sentences for the summary."""

    content: bytes
    palette_error: float | None
    notes: tuple[str, ...]
    remarks: tuple[Remark, ...]


class Layered:
    """An open document, on which any number of pipelines can be run.

    Attributes:
        glance: enough of its flat picture to tell it from others.
    """

    def __init__(self, path: Path, max_pixels: int) -> None:
        self._document = document = read_document(path, max_pixels)
        self._max_pixels, (height, width) = max_pixels, document.canvas.shape
        with located(path), decoding():
            self._merged = document.merged()
            if self._merged and self._merged.frames[0].size != (width, height):
                raise Damaged("its merged picture has another size than its canvas")
            if self._merged or height <= _GLANCE_ROWS or len(document.durations) > 1:
                self.glance = self._merged or self.picture
            else:
                rows = composite(document, stride=-(-height // _GLANCE_ROWS))
                self.glance = Picture((Frame(rows),))
        self._now = max(bisect_right(self._document.times, self._document.time) - 1, 0)

    def run(
        self,
        pipeline: Pipeline,
        patterns: Sequence[str],
        title: str,
        mask: Bytes | None = None,
        *,
        strip: bool = False,
        saved_mask: bool = False,
        on_mask: Callable[[Bytes], None] | None = None,
    ) -> Recolored:
        """Recolor the layers that `patterns` choose. With none, a new layer may get `title`.

        The arguments about masks are those of `Pipeline.run`.
        """
        document = self._document
        require_mask_size(mask, *document.canvas.shape)
        patterns = () if not document.layers and set(patterns) == {"*"} else patterns
        chosen = chosen_layers(document, patterns)
        with decoding():
            cels = {cel for layer in chosen for cel in layer.paint}
            require_within(sum(cel.box.area for cel in cels), self._max_pixels)
            needs_frames = pipeline.needs.overview or on_mask
            frames = [as_rgb(frame) for frame in self._frames] if needs_frames else []
            shown = [frame.samples for frame in frames] or [np.empty(0)] * len(document.times)
            profile = rgb_profile_of(frames[0]) if frames else None
            prepared = pipeline.prepare(shown, profile, mask, saved_mask=saved_mask)
            if on_mask:
                on_mask(edit_mask(prepared, shown, profile, mask))
            recoloring = Recoloring(document, pipeline, prepared, mask)
            if patterns:
                edit, notes = self._on_chosen(recoloring, chosen)
            else:
                edit, notes = self._on_all(recoloring, chosen, title)
            content = document.write(replace(edit, strip=strip))
        remarks = tuple(remark for fused in dict.fromkeys(prepared) for remark in fused.remarks)
        return Recolored(content, recoloring.palette_error, tuple(notes), remarks)

    @cached_property
    def picture(self) -> Picture:
        """Its flat picture, perhaps less what only its own program can draw."""
        return flat_picture(self._document, self._merged, roughly=True)

    @cached_property
    def _frames(self) -> list[Frame]:
        """What it looks like at each of its times."""
        document = self._document
        if len(self.picture.frames) == len(document.times):
            return list(self.picture.frames)
        return [
            Frame(composite(document, time=at), profile=document.profile) for at in document.times
        ]

    def _on_chosen(self, recoloring: Recoloring, chosen: list[Layer]) -> tuple[Edit, list[str]]:
        document = self._document
        _require_own_colors(document, chosen)
        edit, notes = recoloring.edit(chosen), [CHOSEN_NOTE]
        fixed = sorted({layer.fixed for layer in chosen if layer.fixed})
        notes += [f"In a chosen layer, {each} was left as it is." for each in fixed]
        notes += [LIVE_NOTE] * (bool(edit.live) and not recoloring.uniform)
        if document.has_preview and is_exact(document):
            edit.preview = Frame(composite(document, edit), profile=document.profile)
        elif document.has_preview:
            stored = self.picture.frames[0]
            flat_result = recoloring.frame(stored, document.times[self._now])
            edit.preview = estimated(document, edit, stored, flat_result)
            notes.append(ESTIMATE_NOTE)
        return edit, notes

    def _on_all(
        self, recoloring: Recoloring, layers: list[Layer], title: str
    ) -> tuple[Edit, list[str]]:
        document = self._document
        if document.model == "indexed":
            return self._on_palette(recoloring, layers), [PALETTE_NOTE]
        frames, missing = self._frames, undrawn(document.layers)
        if missing and (len(frames) > 1 or self._merged is None):
            frames = list(document.rendered_elsewhere(missing[0]).frames)
        results = list(map(recoloring.frame, frames, document.times))
        if document.model == "gray" and any(
            as_gray(as_rgb(one).samples) is None for one in results
        ):
            raise too_gray("the document")
        edit = Edit(preview=results[self._now])
        if not layers:
            return edit, []
        if not missing and (recoloring.uniform or not any(layer.live for layer in layers)):
            with suppress(NotInPlaceError):
                each = replace(recoloring.edit(layers), preview=edit.preview)
                if all(
                    map(self._looks_like, [each] * len(frames), document.times, frames, results)
                ):
                    return each, [EACH_NOTE]
        if not any(
            differ(old.samples, new.samples) for old, new in zip(frames, results, strict=True)
        ):
            return edit, [UNCHANGED_NOTE]
        soft = any(map(_is_soft, results))
        edit.top = TopLayer("".join(filter(str.isprintable, title)) or "Huememo", results, soft)
        return edit, [TOP_NOTE] + [HIDDEN_NOTE] * (soft and not document.keeps_alpha)

    def _on_palette(self, recoloring: Recoloring, layers: list[Layer]) -> Edit:
        stored, palette = self.picture.frames[0], self._document.palette
        if palette is not None and not recoloring.uniform:
            return recoloring.edit(layers)
        if not recoloring.uniform:
            raise unknown_colors("a palette")
        colors = stored.palette if palette is None else palette
        assert colors is not None
        swatches = Frame(colors[None], profile=self._document.profile)
        colors = recoloring.frame(swatches, 0).samples[0]
        return Edit(
            palette=colors, live=recoloring.live(layers), preview=replace(stored, palette=colors)
        )

    def _looks_like(self, edit: Edit, time: int, before: Frame, wanted: Frame) -> bool:
        """Whether the edited layers add up to the flat result."""
        drawn, profile = composite(self._document, edit, time), self._document.profile
        before, wanted = as_rgb(before), as_rgb(wanted)
        shown = (layer for _, layer in walk(self._document.layers) if layer.visible)
        plain = all((layer.blending.mode, layer.opacity) == ("normal", 1) for layer in shown)

        def count(rows: slice) -> tuple[int, int]:
            got, old, new = (
                in_profile(with_alpha(pixels[rows]), own, None)
                for pixels, own in (
                    (drawn, profile),
                    (before.samples, rgb_profile_of(before)),
                    (wanted.samples, rgb_profile_of(wanted)),
                )
            )
            off = distance(got, new) > _VISIBLE
            changed = int((off | (distance(old, new) > 0)).sum())
            if plain:  # Erode: an antialiased edge is better off mixed from the new colors.
                off = (
                    off[1:-1, 1:-1]
                    & off[:-2, 1:-1]
                    & off[2:, 1:-1]
                    & off[1:-1, :-2]
                    & off[1:-1, 2:]
                )
            return int(off.sum()), changed

        off, changed = np.sum(in_spans(count, len(drawn), _SPAN_ROWS), axis=0)
        return bool(off <= _MOST_OFF * changed)


def _require_own_colors(document: Document, chosen: list[Layer]) -> None:
    if not chosen:
        raise HuememoError(f"the patterns leave no layer to recolor. {listed_layers(document)}")
    if all(layer.fixed and not (layer.paint or layer.live) for layer in chosen):
        raise HuememoError(
            f"the layer '{chosen[0].name}' is {chosen[0].fixed}, which has no colors of its own "
            "to change. Choose another, or rasterize it."
        )
    cels, own = {cel for layer in chosen for cel in layer.paint}, set(chosen)
    for _, layer in walk(document.layers):
        if layer not in own and not cels.isdisjoint(layer.paint):
            raise HuememoError(
                f"the layer '{layer.name}' shares its pixels with a chosen one. Choose it too."
            )


def _is_soft(frame: Frame) -> bool:
    alpha = frame.samples[..., -1]
    return frame.has_alpha and bool(((alpha > 0) & (alpha < white_of(alpha))).any())
