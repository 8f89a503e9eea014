"""The RGB spaces in which editors apply their curves. Colors are (n, 3) and in levels."""

import numpy as np

from engine.color.pixels import Floats
from engine.learning.sample.samples import Samples
from engine.spatial.light import FROM_PROPHOTO, TO_PROPHOTO, encoded_of, linear_of


class WorkingSpace:
    """sRGB itself, as in painting programs."""

    def of(self, colors: Floats) -> Floats:
        """sRGB colors in this space."""
        return colors

    def in_srgb(self, colors: Floats, change: Floats) -> Floats:
        """The change of sRGB colors that change by so much in this space."""
        return change

    def samples(self, samples: Samples) -> Samples:
        """sRGB samples in this space."""
        return samples


class _Wide(WorkingSpace):
    """ProPhoto's primaries with sRGB's transfer curve, as in raw converters."""

    def of(self, colors: Floats) -> Floats:
        return _converted(TO_PROPHOTO, colors)

    def in_srgb(self, colors: Floats, change: Floats) -> Floats:
        wide = self.of(colors)  # The way there and back is not exact, and must not count.
        return _converted(FROM_PROPHOTO, wide + change) - _converted(FROM_PROPHOTO, wide)

    def samples(self, samples: Samples) -> Samples:
        colors, after = self.of(samples.colors), self.of(samples.colors + samples.change)
        # One clipped channel leaves all three of another space unknown.
        clipped = np.abs(samples.clipped).max(axis=1, keepdims=True).repeat(3, axis=1)
        return Samples(colors, after - colors, clipped, samples.weight)


def _converted(matrix: tuple[float, ...], colors: Floats) -> Floats:
    light = linear_of(np.ascontiguousarray(colors.T / 255, np.float32))
    return 255 * encoded_of(np.array(matrix).reshape(3, 3) @ light).T


SRGB, WIDE = WorkingSpace(), _Wide()
