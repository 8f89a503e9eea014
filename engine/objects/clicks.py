"""From a few clicks to the outlines of the things that were clicked.

Patches that look alike and lie close together are linked in a graph. A click spreads through it as
a personalized PageRank, and the thing ends at the cut of least conductance along that ranking
(Andersen, Chung and Lang 2006). The pixels' colors then decide the outline, as for a taught object.
"""

from collections.abc import Sequence
from copy import copy

import cv2
import numpy as np

from engine.base.blas import one_blas_thread
from engine.color.pixels import Bytes, Floats
from engine.objects import outline, views
from engine.objects.histograms import color_cells, color_histogram
from engine.objects.views import Crop, Flags, resized

# Across and down as shares of the picture, and a factor for the area that it takes.
Click = Sequence[float]

PATCHES = 1200
_LAYER_SHARES = np.array([0.1, 0.2, 0.3, 0.4], np.float32)  # Of the likeness of two patches.
_LAB_SCALE = np.array([0.002, 0.005, 0.005], np.float32)  # Cosine distance for a unit of CIELAB.
_SOFTNESS = 0.08  # The distance at which a link has lost a factor of e.
_NEIGHBORHOOD, _FAR = 3.0, 0.003  # Its radius in patches, and the weight of a link beyond it.
_RESTART = 0.03
_COHERENCE = 1.3  # A cut's cost falls with this power of the mean cosine among its patches.
_LARGEST = 0.7  # Of the picture.
_LEEWAY = 1.25  # The factor by which a cut may miss the size that was asked for.
# The coverage of the patches just inside and just outside a cut, at which pixels' colors decide.
_RIM, _BEYOND = 0.5, 0.3
_CLOSE, _LIKE_COLOR = 1.5, (30, 8, 8)  # In patches, and in levels of 8-bit CIELAB.
_NEAR = 3  # Patches around a thing, whose colors are its surroundings.


class PatchGraph:
    """One picture, analyzed. That takes seconds, and each outline then a fraction of one."""

    def __init__(self, crop: Crop) -> None:
        self.pixels = self._clicked = crop.whole
        (patches,) = crop.look([(views.WHOLE, PATCHES)])
        self._grid = patches.shape[:2]
        self._colors = _lab(resized(self.pixels, self._grid, cv2.INTER_AREA)).reshape(-1, 3)
        self._lab, self._cells = color_cells(self.pixels)
        features = patches.reshape(len(self._colors), *patches.shape[2:])
        features = features - features.mean(axis=0)
        features /= np.linalg.norm(features, axis=-1, keepdims=True) + 1e-6
        features = (features * np.sqrt(_LAYER_SHARES)[:, None]).reshape(len(features), -1)
        self._places = np.indices(self._grid, np.float32).reshape(2, -1).T
        with one_blas_thread():
            cosines = features @ features.T
            distances = 1 - cosines + np.sqrt(_squared_distances(self._colors))
            nearness = np.exp(-_squared_distances(self._places) / (2 * _NEIGHBORHOOD**2))
            links = np.exp(-distances / _SOFTNESS) * (nearness + _FAR) + np.float32(1e-12)
            np.fill_diagonal(links, 0)
            scales = links.sum(axis=1) ** -0.25  # Or flat areas would outweigh detailed ones.
            self._links = links * scales * scales[:, None]
            self._degrees = self._links.sum(axis=1)
            self._spread = np.linalg.inv(np.diag(self._degrees * (1 + _RESTART)) - self._links)
            self._cosines = cosines

    def shrunk(self, longest: int) -> "PatchGraph":
        """The same graph, whose `labels` are for a smaller copy of the picture, and come sooner."""
        graph, factor = copy(self), min(longest / max(self._cells.shape), 1)
        shape = [max(round(side * factor), 1) for side in self._cells.shape]
        graph.pixels = resized(self.pixels, shape, cv2.INTER_AREA)
        graph._lab, graph._cells = color_cells(graph.pixels)
        return graph

    def labels(self, things: Sequence[Sequence[Click]]) -> Bytes:
        """For each of `pixels`, the number from 1 of the thing that it is part of, or 0.

        What the clicks on several `things` take goes to the one that is nearest in the graph.
        """
        claims = np.zeros((len(things) + 1, len(self._degrees)), np.float32)
        for claim, clicks in zip(claims[1:], things, strict=True):
            for click in clicks:
                rank = self._rank(click)
                np.maximum(claim, rank * self._region(rank, click[2]), out=claim)
        owners = claims.argmax(axis=0)
        labels, best = np.zeros(self._cells.shape, np.uint8), np.zeros(self._cells.shape, "f4")
        for number in np.unique(owners[owners > 0]):
            part, odds = self._log_odds((claims[number] * (owners == number)).reshape(self._grid))
            labels[part][odds > best[part]] = number
            np.maximum(best[part], odds, out=best[part])
        for number, clicks in enumerate(things, 1):
            for click in clicks:
                self._claim(click, labels, number)
        return labels

    def _claim(self, click: Click, labels: Bytes, number: int) -> None:
        """What the patches are too coarse for: a click that missed takes its color close by."""
        row, column = _pixel(click, labels.shape)
        if labels[row, column] != number:
            reach = max(round(_CLOSE * len(labels) / self._grid[0]), 1)
            top, left = max(row - reach, 0), max(column - reach, 0)
            part = np.s_[top : row + reach + 1, left : column + reach + 1]
            gaps = np.abs(self._lab[part] - self._lab[row, column].astype(np.int16))
            regions = views.components((gaps <= _LIKE_COLOR).all(axis=2))[1]
            labels[part][regions == regions[row - top, column - left]] = number

    def _rank(self, click: Click) -> Floats:
        """A click starts in the patches around it, as far as they have the clicked color."""
        place = np.array(click[1::-1], np.float32)
        row, column = _pixel(click, self._clicked.shape)
        color = _lab(self._clicked[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2])
        remoteness = ((self._places + 0.5 - place * self._grid) ** 2).sum(axis=1)
        remoteness += np.linalg.norm(self._colors - color.mean(axis=(0, 1)), axis=1) * 4 / _SOFTNESS
        start = np.exp(remoteness.min() - remoteness).astype(np.float32)
        return np.asarray(np.einsum("ij,j->i", self._spread, start / start.sum()), np.float32)

    def _region(self, rank: Floats, size: float) -> Flags:
        order = np.argsort(-rank, kind="stable")
        position = np.argsort(order).astype(np.int16)
        earlier = position < position[:, None]
        inward, cosines = (
            2 * np.cumsum(np.einsum("ij,ij->i", pairs, earlier)[order], dtype=np.float64)
            for pairs in (self._links, self._cosines)
        )
        volume = np.cumsum(self._degrees[order], dtype=np.float64)
        conductance = (volume - inward) / np.minimum(volume, volume[-1] - volume).clip(1e-12)
        counts = np.arange(1, len(order) + 1)
        cost = conductance / ((cosines + counts) / counts**2).clip(1e-3) ** _COHERENCE
        most = max(int(_LARGEST * len(order)), 1)
        count = int(cost[:most].argmin()) + 1
        if size != 1:
            wanted = min(max(count * size, 1), len(order) / _LEEWAY)
            least, most = max(int(wanted / _LEEWAY), 1), int(wanted * _LEEWAY)
            count = least + int(cost[least - 1 : most].argmin())
        return np.asarray(position < count)

    def _log_odds(self, rank: Floats) -> tuple[tuple[slice, slice], Floats]:
        """The part of `pixels` around the ranked patches, and there the odds of their thing."""
        region = rank > 0
        core = region & (~views.grown(~region, 1) | (rank >= np.quantile(rank[region], 0.7)))
        region = views.anchored(region, core)
        coverage = np.where(region, np.where(core, 1, _RIM), views.grown(region, 1) * _BEYOND)
        near = views.grown(region, _NEAR)
        part = views.slices(views.framed(near, 0, 0), self._cells.shape)
        coverage, near = (
            resized(one.astype(np.float32), self._cells.shape)[part] for one in (coverage, near)
        )
        lab, cells = self._lab[part], self._cells[part]
        colors = color_histogram(cells[::2, ::2], coverage[::2, ::2] ** 8)
        patch = len(self._cells) / self._grid[0]
        odds = outline.log_odds(lab, cells, coverage, near, colors, patch)
        return part, odds * views.anchored((odds > 0) & (coverage > 0), coverage >= _RIM)


def _pixel(click: Click, shape: Sequence[int]) -> tuple[int, int]:
    row, column = int(click[1] * shape[0]), int(click[0] * shape[1])
    return min(max(row, 0), shape[0] - 1), min(max(column, 0), shape[1] - 1)


def _lab(pixels: Bytes) -> Floats:
    return np.asarray(cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2Lab) * _LAB_SCALE)


def _squared_distances(points: Floats) -> Floats:
    return np.asarray(sum((axis - axis[:, None]) ** 2 for axis in points.T), np.float32)
