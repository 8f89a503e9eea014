"""What a change of exposure and white balance does to the values of a finished picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.color.encoding import linear_to_srgb, srgb_to_linear
from engine.lut.table import Table, unit_domain
from engine.matching.patches import lattice_colors

Doubles = NDArray[np.float64]

GAMMA = 2.2
_NODES = 1021  # Four to each 8-bit level.
_CLIPPED_SOFTLY, _CLIPPED_HARD = 0.05, 0.09  # The most that a clipped channel is taken down.
_STEEPEST, _FLATTEST = 3, 1 / 6  # The curve's slope on its way into white.


class Response(NamedTuple):
    """How values follow the light: as its power 1 / GAMMA, rolling off toward white.

    Attributes:
        shoulder: the p of v / (1 + v**p) ** (1 / p). The lower, the softer; 0 for no white at all.
        toe: shadows follow sRGB's own curve instead of the power.
    """

    shoulder: float
    toe: bool

    def stops(self, values: Doubles) -> Doubles:
        """The light behind sRGB values, as its logarithm to the base 2."""
        values = values.clip(1e-9, 1 - 1e-9 if self.shoulder else None)
        powers = srgb_to_linear(values) ** (1 / GAMMA) if self.toe else values
        if self.shoulder:
            powers = powers / (1 - powers**self.shoulder) ** (1 / self.shoulder)
        return GAMMA * np.log2(powers)

    def values(self, stops: Doubles) -> Doubles:
        """The inverse of `stops`."""
        powers = np.exp2(stops / GAMMA)
        if self.shoulder:
            powers = powers / (1 + powers**self.shoulder) ** (1 / self.shoulder)
        return linear_to_srgb(powers**GAMMA) if self.toe else powers


CAMERA = Response(3, toe=False)
LEVELS = Response(16, toe=False)  # An editor's gain on the stored values.
LINEAR = Response(16, toe=True)  # A gain in linear light.
HDR = Response(0, toe=True)


@dataclass(frozen=True, eq=False)
class Correction:
    """Exposure and white balance, as (3,) `stops` to add to red, green and blue.

    Attributes:
        rival: one that fits about as well, and its share of the result.
    """

    stops: Doubles
    response: Response
    rival: "tuple[Correction, float] | None" = None

    def __call__(self, colors: Doubles) -> Doubles:
        """sRGB colors, corrected. White stays white, and nothing below it becomes white."""
        result = self.response.values(self.response.stops(colors) + self.stops)
        if self.rival:
            other, share = self.rival
            result += share * (other(colors) - result)
        if not self.response.shoulder:
            return result
        headroom = 1 - colors
        return result.clip(1 - headroom * _STEEPEST, 1 - headroom * _FLATTEST)

    def tables(self) -> tuple[Table, ...]:
        """The curves, if they do anything. Ahead of any that darken, one more table.

        A channel that clipped alone is taken for a little less than white. Else it would stay
        there while the others fall, and a pale sky would turn violet.
        """
        if not self.stops.any():
            return ()
        if self.stops.min() >= 0 or not self.response.shoulder:
            return (curves_table(self),)
        colors = lattice_colors(9)
        most = _CLIPPED_SOFTLY if self.response == CAMERA else _CLIPPED_HARD
        # From there, the steep end of the curve takes it as far down as a plain gain would.
        less = ((1 - np.exp2(self.stops / GAMMA)) / _STEEPEST).clip(0, most)
        cube = colors - (colors == 1) * np.minimum((1 - colors.min(-1, keepdims=True)) / 2, less)
        return Table(None, unit_domain(), cube.astype("f4"), unit_domain()), curves_table(self)


def curves_table(curves: Callable[[Doubles], Doubles]) -> Table:
    """A function that treats each channel by itself and keeps black, as a table."""
    nodes = curves(np.linspace(0, 1, _NODES)[:, None]).astype(np.float32)
    nodes[0] = 0
    return Table(nodes, unit_domain(), None, unit_domain())


def photographic(stops: Doubles) -> tuple[float, float, float]:
    """Each channel's stops as exposure, warmth (red up, blue down) and tint (green down)."""
    red, green, blue = map(float, stops)
    return (red + 2 * green + blue) / 4, (red - blue) / 2, (red + blue) / 2 - green
