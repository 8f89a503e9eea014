"""The small copy of a picture from which its maps are made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.base.jit import fast_kernel
from engine.color.pixels import Floats, Pixels
from engine.spatial.light import ONE, ZERO, F, encoded_of, lightness_of, linear_of, weighted_gray
from engine.spatial.maps import averaged, blurred, centers, enlarged

SIDE = 256
SOURCE_SIDE = 3 * SIDE  # What `overview_of` is best given.


@dataclass(frozen=True, eq=False)
class Overview:
    """At most SIDE pixels a side.

    Attributes:
        color: (3, height * width) linear sRGB.
        shape: (height, width).
        alpha: (height * width,), or None if all of it is opaque.
    """

    color: Floats
    shape: tuple[int, int]
    alpha: Floats | None = None

    @cached_property
    def lightness(self) -> Floats:
        """Of each pixel."""
        return lightness_of(self.color)

    @cached_property
    def shown(self) -> Pixels | slice:
        """An index of the pixels that are not mostly hidden."""
        return np.s_[:] if self.alpha is None else self.alpha >= self.alpha.max() / 2

    def recolored(self, color: Floats) -> "Overview":
        """The same frame in other colors."""
        return Overview(color, self.shape, self.alpha)

    def halved(self) -> "Overview":
        """One of half the size."""
        planes = encoded_of(self.color)
        planes = planes if self.alpha is None else np.vstack([planes, self.alpha])
        return overview_of(np.moveaxis(planes.reshape(-1, *self.shape), 0, 2), SIDE // 2)

    def at_pixels(self, planes: Floats) -> Floats:
        """(planes, pixels) of a map."""
        return enlarged(planes, *map(centers, self.shape))

    def blurred(self, planes: Floats, radius: float, *, box: bool = False) -> Floats:
        """A map of (planes, pixels) under a Gaussian or a box. Hidden pixels don't count."""
        if self.alpha is None:
            return blurred(planes.reshape(-1, *self.shape), radius, box=box)
        weighted = np.vstack([planes * self.alpha, self.alpha])
        sums = blurred(weighted.reshape(-1, *self.shape), radius, box=box)
        return sums[:-1] / np.maximum(sums[-1], np.float32(1e-20))

    def reblurred(self, planes: Floats, radius: float, *, box: bool = False) -> Floats:
        """The same for what is a map already."""
        if self.alpha is None:
            return blurred(planes, radius, box=box)
        return self.blurred(self.at_pixels(planes), radius, box=box)

    def boxed(self, planes: Floats, radius: float, passes: int) -> Floats:
        """Nearly a Gaussian of that radius, but one that makes up nothing beyond the frame."""
        half_width = radius * (3 / passes) ** 0.5
        planes = self.blurred(planes, half_width, box=True)
        for _ in range(passes - 1):
            planes = self.reblurred(planes, half_width, box=True)
        return planes

    def guided(
        self, source: Floats, guide: Floats, radius: float, edges: float, *, box: bool = False
    ) -> Floats:
        """A blur of `source` that stops at the guide's edges (He, Sun and Tang, 2013).

        The map holds a slope and an offset, which give the result from a pixel's own guide value
        at any size. `edges` is one over the paper's epsilon; at 0 this blurs twice.
        """
        means = self.blurred(_moments(source, guide), radius, box=box)
        line = _regression(means.reshape(4, -1), F(edges)).reshape(2, *means.shape[1:])
        return self.reblurred(line, radius, box=box)


@fast_kernel
def _moments(source: Floats, guide: Floats) -> Floats:
    result = np.empty((4, len(guide)), np.float32)
    for at in range(len(guide)):
        result[0, at], result[1, at] = guide[at], source[at]
        result[2, at], result[3, at] = guide[at] * guide[at], guide[at] * source[at]
    return result


@fast_kernel
def _regression(means: Floats, edges: float) -> Floats:
    line = np.empty((2, means.shape[1]), np.float32)
    for at in range(means.shape[1]):
        guide, source = means[0, at], means[1, at]
        variance = max(means[2, at] - guide * guide, ZERO)
        slope = edges * (means[3, at] - guide * source) / (ONE + edges * variance)
        line[0, at], line[1, at] = slope, source - slope * guide
    return line


def overview_of(pixels: Floats, side: int = SIDE) -> Overview:
    """The overview of (height, width, 3 or 4) sRGB floats.

    Effects are not linear, so a cell's mean color would misstate what they do to a texture. The
    cells lie one standard deviation above and below their means in turn, like a checkerboard:
    under any blur, that has the texture's mean and variance. The outermost cells hold the
    picture's outermost lines, with which a blur continues it.
    """
    planes = np.nan_to_num(np.ascontiguousarray(np.moveaxis(pixels, 2, 0))).clip(0, 1)
    color, alpha = planes[:3], planes[3:]
    rows, columns = _shape(len(pixels), pixels.shape[1], side)
    moments = np.concatenate([color, color * weighted_gray(color)])
    hidden = bool((alpha < 1).any())
    sums = averaged(np.concatenate([moments * alpha, alpha]) if hidden else moments, rows, columns)
    sums = sums[:, _with_rim(rows)][:, :, _with_rim(columns)]
    if hidden:
        sums[:6] /= np.maximum(sums[6], np.float32(1e-12))
    mean = sums[:3].clip(0, 1)
    covariance, room = sums[3:6] - mean * weighted_gray(mean), np.minimum(mean, 1 - mean)
    deviation = (covariance / np.sqrt(np.maximum(weighted_gray(covariance), 1e-6))).clip(
        -room, room
    )
    sign = np.indices((rows, columns)).sum(axis=0) % 2 == 0
    color = np.ascontiguousarray(np.where(sign, mean + deviation, mean - deviation).reshape(3, -1))
    return Overview(linear_of(color), (rows, columns), sums[6].ravel() if hidden else None)


def _with_rim(cells: int) -> list[int]:
    return [0, *range(2, cells), cells + 1] if cells > 2 else list(range(1, cells + 1))


def frame_of(height: int, width: int) -> Overview:
    """An overview without colors, for effects that need only the picture's shape."""
    return Overview(np.empty((3, 0), np.float32), _shape(height, width, SIDE))


def _shape(height: int, width: int, side: int) -> tuple[int, int]:
    factor = min(1, side / max(height, width))
    return max(round(height * factor), 1), max(round(width * factor), 1)
