"""The objects that were found in one picture, as a change to any of its pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.c_kernel import fast_c_kernel
from engine.color.pixels import Bytes, Floats
from engine.objects import edges, outline, views
from engine.objects.edges import Change
from engine.objects.histograms import color_cells
from engine.objects.memory import ObjectMemory
from engine.objects.scoring import COVERED
from engine.objects.search import Sighting
from engine.objects.views import Box, Crop, Flags, grown, resized

_NEAR = 3  # Patches around a region, whose colors are its surroundings.
_PLAIN = 2.5  # Log odds, from which an island counts without the patches, as between locks of hair.
_SPECK = 0.4  # Of a patch's side. The patches say nothing of a smaller island.
_FAINTEST = 0.5 / 255  # A change on an edge that is dropped.


@dataclass(frozen=True, eq=False)
class Outlines:
    """Which pixels belong to which object, in a copy of the `box` that holds a group of them."""

    box: Box
    pixels: Bytes
    inside: list[Flags]


def outlines(
    memories: Sequence[ObjectMemory], sighting: Sighting, found: Flags, crop: Crop
) -> Iterator[Outlines]:
    """Trace the regions of a sighting that are `found`, which is shaped like its maps.

    Each group of them gets a copy of its own, so that a small one is traced in full detail.
    """
    regions = found.max(axis=0)
    if not regions.any():
        return
    count, groups = views.components(grown(regions, _NEAR * float(sighting.patch[regions].max())))
    for number in range(1, count + 1):
        yield _traced(memories, sighting, found & (groups == number), crop)


def _traced(
    memories: Sequence[ObjectMemory], sighting: Sighting, found: Flags, crop: Crop
) -> Outlines:
    shape, regions = found.shape[1:], found.max(axis=0)
    patch = float(np.median(sighting.patch[regions]))
    box = crop.snapped(views.framed(grown(regions, _NEAR * patch), 0))
    rows, columns = views.slices(box, shape)
    pixels = crop(views.WORKING_SIDE, box)
    zoom = pixels.shape[1] / (columns.stop - columns.start)
    lab, cells = color_cells(pixels)
    odds = np.full((len(memories), *cells.shape), -1, np.float32)
    for index, memory in enumerate(memories):
        if not (region := found[index, rows, columns]).any():
            continue
        coverage = sighting.coverage[index, rows, columns]
        coverage = np.where(region | (coverage <= COVERED), coverage, 0) * grown(region, 2 * patch)
        near = grown(region, _NEAR * patch).astype(np.float32)
        coverage, near = resized(coverage, cells.shape), resized(near, cells.shape)
        odds[index] = outline.log_odds(lab, cells, coverage, near, memory.colors, patch * zoom)
        odds[index][near < 1] = -1
    best = odds.max(axis=0).clip(1e-6)
    fewest = (_SPECK * patch * zoom) ** 2
    regions = (resized(one[rows, columns].view(np.uint8), cells.shape) > 0 for one in found)
    inside = [
        views.anchored(one >= best, own | (one > _PLAIN), fewest)
        for one, own in zip(odds, regions, strict=True)
    ]
    return Outlines(box, pixels, inside)


class Gate:
    """One object in one picture. Places are shares of the picture, so it serves at any size.

    Attributes:
        mask: over the `box`: how much of the change each pixel gets. At 0 it gets none at all.
    """

    def __init__(
        self, box: Box, pixels: Bytes, inside: Flags, change: Change, network: Floats
    ) -> None:
        self.box, self.change, self._network = box, change, network
        edge, self._maps = edges.edge_maps(pixels, inside)
        self._wide = np.ascontiguousarray(self._maps[..., edges.WIDE])
        self.mask = (self._wide > 127) * np.uint8(255)
        if edge.any():
            found = edges.edge_pixels(edges.unit(pixels[edge]), self._maps[edge], change)
            got = np.abs(edges.edge_change(network, found)).max(axis=1)
            whole = np.abs(change(edges.unit(self._maps[edge][:, :3]))).max(axis=1)
            share = (got + _FAINTEST * found.inside) / (whole + _FAINTEST)
            self.mask[edge] = np.ceil(share.clip(0, 1) * 255) * (found.inside | (got > _FAINTEST))

    def within(self, down: Floats, across: Floats) -> tuple[slice, slice]:
        """Those of some rising rows and columns of the picture that lie in the box."""
        left, top, right, bottom = self.box
        return slice(*down.searchsorted((top, bottom))), slice(*across.searchsorted((left, right)))

    def mask_at(self, down: Floats, across: Floats) -> Bytes:
        """The mask at rows and columns `within` the box."""
        return _sampled(self.mask, *self._places(down, across))

    def add(self, colors: Floats, down: Floats, across: Floats, result: Floats) -> None:
        """Add the change of a tile's (rows, columns, 3) colors to `result`, which is contiguous."""
        rows, columns = self.within(down, across)
        y, x = self._places(down[rows], across[columns])
        reached = _sampled(self.mask, y, x) > 0
        if not (some := np.flatnonzero(reached.any(axis=0))).size:
            return
        span = slice(some[0], some[-1] + 1)
        top, left = rows.start, columns.start + some[0]
        colors, reached, x = colors[rows, columns][:, span], reached[:, span], x[span]
        wide = _sampled(self._wide, y, x)
        change = np.ascontiguousarray(self.change(colors.reshape(-1, 3)), np.float32)
        _add_inside(result, top, left, change.reshape(colors.shape), wide)
        at = np.nonzero(edges.on_edge(wide) & reached)
        if len(at[0]):
            maps = np.empty((len(at[0]), self._maps.shape[2]), np.float32)
            _interpolate(self._maps, y[at[0]], x[at[1]], maps)
            followed = edges.edge_change(
                self._network, edges.edge_pixels(colors[at], maps, self.change)
            )
            result[at[0] + top, at[1] + left, :3] += np.nan_to_num(followed)

    def _places(self, down: Floats, across: Floats) -> tuple[Floats, Floats]:
        """In the maps' own pixels, rounded so that at their own size none is interpolated."""
        left, top, right, bottom = map(float, self.box)
        y, x = (
            np.rint(((places - start) / (stop - start) * length - 0.5).clip(0, length - 1) * 32)
            / 32
            for places, start, stop, length in (
                (down, top, bottom, self.mask.shape[0]),
                (across, left, right, self.mask.shape[1]),
            )
        )
        return y, x


@fast_c_kernel
def _add_inside(result: Floats, top: int, left: int, change: Floats, wide: Bytes) -> int:
    for row in range(wide.shape[0]):
        for column in range(wide.shape[1]):
            for channel in range(3 if wide[row, column] >= 254 else 0):
                if np.isfinite(change[row, column, channel]):
                    result[top + row, left + column, channel] += change[row, column, channel]
    return 0


def _sampled(values: Bytes, y: Floats, x: Floats) -> Bytes:
    """Bilinear, at rows `y` and columns `x`, which lie within `values`."""
    result = np.empty((len(y), len(x)), np.uint8)
    _sample(values, y, x, np.zeros(values.shape[1] + 1, np.float32), result)
    return result


@fast_c_kernel
def _sample(values: Bytes, y: Floats, x: Floats, line: Floats, result: Bytes) -> int:
    for row in range(len(y)):
        top = int(y[row])
        upper, lower, down = values[top], values[min(top + 1, len(values) - 1)], y[row] - top
        for column in range(len(upper)):
            line[column] = upper[column] * (1 - down) + lower[column] * down
        for column in range(len(x)):
            left = int(x[column])
            step = (line[left + 1] - line[left]) * (x[column] - left)
            result[row, column] = np.uint8(line[left] + step + 0.5)
    return 0


@fast_c_kernel
def _interpolate(maps: Bytes, y: Floats, x: Floats, result: Floats) -> int:
    """Bilinear: (n, channels) at n places within `maps`."""
    for at in range(len(y)):
        top, left = int(y[at]), int(x[at])
        bottom, right = min(top + 1, maps.shape[0] - 1), min(left + 1, maps.shape[1] - 1)
        down, across = y[at] - top, x[at] - left
        for channel in range(maps.shape[2]):
            upper = maps[top, left, channel] * (1 - across) + maps[top, right, channel] * across
            lower = (
                maps[bottom, left, channel] * (1 - across) + maps[bottom, right, channel] * across
            )
            result[at, channel] = upper * (1 - down) + lower * down
    return 0
