"""The picture that a dialog previews, kept at full size, and views of any part of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.color.hexcodes import format_hex
from engine.color.pixels import Bytes
from engine.hosts.shipped import common
from engine.hosts.worker import previews
from engine.hosts.worker.canvas import Canvas
from engine.hosts.worker.previews import shown
from engine.hosts.worker.recolor import recolor
from engine.hosts.worker.scene import Scene
from engine.hosts.worker.transfer import HostPicture
from engine.pipeline.masks import found_at
from engine.pipeline.pipeline import Pipeline

_BAND_PIXELS = 1 << 20  # Between two bands, a plugin can cancel.


class Frame(NamedTuple):
    """As the client's `Frame`."""

    box: Sequence[int]
    size: Sequence[int]
    split: int = 0
    outline: bool = False
    source: str = "layers"


class _Window:
    """The pixels of a picture that a frame shows. `exact` ones are mixed rather than picked."""

    def __init__(self, frame: Frame, whole: Sequence[int], exact: bool) -> None:
        left, top, width, height = frame.box
        left, top = min(left, whole[0] - 1), min(top, whole[1] - 1)
        width, height = min(width, whole[0] - left), min(height, whole[1] - top)
        self.corner, self.size, self.scale = (left, top), frame.size, frame.size[0] / width
        self.rows = top + previews.spread(frame.size[1], height)
        self.columns = left + previews.spread(frame.size[0], width)
        self.unscaled = (width, height) == tuple(frame.size)
        self.mixes = exact and not self.unscaled
        self._box = slice(top, top + height), slice(left, left + width)

    def of(self, rgba: Bytes) -> Bytes:
        if self.mixes:
            return previews.resized(rgba[self._box], self.size)
        return rgba[self.rows].take(self.columns, axis=1)


class _View(NamedTuple):
    rgba: Bytes
    palette: list[str]
    exact: bool


class _Result(NamedTuple):
    """A look on the whole picture, in the screen's colors."""

    pipeline: Pipeline
    keep_alpha: bool
    rgba: Bytes
    palette: list[str]


class Held:
    """`small` fits in `box`, and serves thumbnails. Steps look at the composite if `sees_it`."""

    def __init__(
        self,
        picture: HostPicture,
        box: Sequence[int],
        composite: HostPicture | None = None,
        sees_it: bool = True,
    ) -> None:
        self.picture, self.size = picture, picture.size
        self.scene = Scene(composite if composite and sees_it else picture)
        self.canvas = Canvas(composite, picture) if composite else None
        self.small = previews.shrunk(picture, (box[0], box[1]))
        self.whole = Frame((0, 0, *self.size), common("pictures").fitted(*self.size, box))
        self._result: _Result | None = None

    def view(
        self, pipeline: Pipeline, keep_alpha: bool, frame: Frame, exact: bool, progress: Progress
    ) -> tuple[Bytes, dict[str, Any]]:
        """The pixels of a view, and the rest of its fields."""
        canvas = None if frame.source == "layers" else self.canvas
        window = _Window(frame, canvas.size if canvas else self.size, exact)
        if not canvas:
            rgba, palette, exact = self._alone(pipeline, keep_alpha, window, exact, progress)
        elif not pipeline.steps:
            rgba, palette, exact = window.of(canvas.original), [], exact or window.unscaled
        elif frame.source == "drawn" and canvas.result is not None:
            rgba, palette, exact = (
                window.of(canvas.result),
                canvas.palette,
                exact or window.unscaled,
            )
        else:
            rgba, palette, exact = self._draft_on(canvas, pipeline, keep_alpha, window)
        rgba, (x, y) = np.ascontiguousarray(rgba), canvas.corner if canvas else (0, 0)
        mask = self._found(pipeline, window.rows + y, window.columns + x)
        if mask is not None and frame.outline:
            previews.draw_outline(rgba, mask)
        if frame.split:
            original = window.of(canvas.original) if canvas else self._original(window)
            rgba[:, : frame.split] = original[:, : frame.split]
        remarks = [one.text for one in self.scene.prepared(pipeline).remarks if one.text]
        found = mask is not None
        return rgba, {"palette": palette, "exact": exact, "found": found, "remarks": remarks}

    def _original(self, window: _Window) -> Bytes:
        if window.mixes:
            return window.of(shown(self.picture))
        return shown(self.picture.sampled(window.rows, window.columns))

    def _alone(
        self, pipeline: Pipeline, keep_alpha: bool, window: _Window, exact: bool, progress: Progress
    ) -> _View:
        if exact or tuple(window.size) == self.size or self._has_result(pipeline, keep_alpha):
            result = self._full_result(pipeline, keep_alpha, progress)
            return _View(window.of(result.rgba), result.palette, exact or window.unscaled)
        draft = self._part(window.rows, window.columns, window.corner, window.scale)
        palette = recolor(pipeline, [draft], keep_alpha=keep_alpha, scene=self.scene)
        return _View(shown(draft), palette, False)

    def _draft_on(
        self, canvas: Canvas, pipeline: Pipeline, keep_alpha: bool, window: _Window
    ) -> _View:
        rgba, palette = window.of(canvas.original), []
        columns, rows = window.columns + canvas.corner[0], window.rows + canvas.corner[1]
        across, down = (
            slice(*np.searchsorted(places, [0, length]).tolist())
            for places, length in zip((columns, rows), self.size, strict=True)
        )
        if rgba[down, across].size:
            corner = int(columns[across.start]), int(rows[down.start])
            draft = self._part(rows[down], columns[across], corner, window.scale)
            old = shown(draft).copy()
            palette = recolor(pipeline, [draft], keep_alpha=keep_alpha, scene=self.scene)
            places = window.rows[down], window.columns[across]
            canvas.add_change(rgba[down, across], *places, old, shown(draft))
        return _View(rgba, palette, False)

    def pick(self, column: int, row: int, pipeline: Pipeline) -> str:
        """The hex code of one pixel, once the steps have run. None of them may quantize."""
        inside = 0 <= column < self.size[0] and 0 <= row < self.size[1]
        if not inside or not self.picture.pixels[row, column, 3:].all():
            raise HuememoError(
                "The selected layer is empty there. Click its paint, or select another layer."
            )
        halo = pipeline.needs.halo
        left, top = max(column - halo, 0), max(row - halo, 0)
        rows = np.arange(top, min(row + halo + 1, self.size[1]))
        columns = np.arange(left, min(column + halo + 1, self.size[0]))
        part = replace(self._part(rows, columns, (left, top), 1), mask=None)
        recolor(pipeline, [part], scene=self.scene)
        return format_hex(shown(part)[row - top, column - left, :3].tolist())

    def _part(self, rows: Any, columns: Any, corner: tuple[int, int], scale: float) -> HostPicture:
        x, y = self.picture.origin or (0, 0)
        part = self.picture.sampled(rows, columns)
        return replace(part, origin=(x + corner[0], y + corner[1]), scale=scale)

    def _has_result(self, pipeline: Pipeline, keep_alpha: bool) -> bool:
        def key(one: Pipeline) -> tuple[Any, ...]:
            return one.strength, *map(id, one.steps)

        kept = self._result
        return bool(kept and kept.keep_alpha == keep_alpha and key(kept.pipeline) == key(pipeline))

    def _full_result(self, pipeline: Pipeline, keep_alpha: bool, progress: Progress) -> _Result:
        if self._result and self._has_result(pipeline, keep_alpha):
            return self._result
        self._result = None
        (width, height), halo, picture = self.size, pipeline.needs.halo, self.picture
        x, y = picture.origin or (0, 0)
        rgba, palette = np.empty((height, width, 4), np.uint8), []
        step = height if pipeline.quantize else max(_BAND_PIXELS // width, 8 * halo, 1)
        for top in range(0, height, step):
            progress("", 0)
            above = min(halo, top)
            rows = slice(top - above, top + step + halo)
            mask = None if picture.mask is None else picture.mask[rows]
            pixels = picture.pixels[rows].copy()
            band = replace(picture, pixels=pixels, mask=mask, origin=(x, y + rows.start))
            palette = recolor(pipeline, [band], keep_alpha=keep_alpha, scene=self.scene)
            rgba[top : top + step] = shown(band)[above : above + step]
        self._result = _Result(pipeline, keep_alpha, rgba, palette)
        return self._result

    def _found(self, pipeline: Pipeline, rows: Any, columns: Any) -> Bytes | None:
        """Where objects were found, at these rows and columns. None if there are none."""
        place = self.scene.place_of(self.picture)
        down = ((rows + place.top + 0.5) / place.height).astype(np.float32)
        across = ((columns + place.left + 0.5) / place.width).astype(np.float32)
        union = found_at([self.scene.prepared(pipeline)], down, across)
        return union if union is not None and union.any() else None
