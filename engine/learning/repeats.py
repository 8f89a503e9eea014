"""Repeated colors: two pixels, far apart, that have one color in `before`.

A pure color edit treats the two alike. So their gap in `after` measures everything else, such as
noise, misalignment and local work, without any model of the edit.
"""

from dataclasses import dataclass

import numpy as np

from engine.color.pixels import Bytes
from engine.learning.subsample import Lines, Subsample, cells, distance

ROUNDING = 2  # Levels by which twins may differ after a change of depth or profile, or dither.
STRAYS = 5  # So few differing repeats teach nothing wrong.
DRIFT = 0.1  # The share of the gaps' variance that position may explain, if they are rounding.
DRIFT_SAMPLES = 2000
PLACE_BITS = 20  # Enough for the pixels of an overview.
SCRAMBLE = np.uint64(0x9E3779B1)  # Knuth's multiplicative hash.


@dataclass(frozen=True, eq=False)
class Repeats:
    """Flat positions of both pixels of each repeat, and how many levels they differ in `after`.

    Attributes:
        coverage: the share of usable pixels whose color is repeated.
    """

    first: Lines
    second: Lines
    gap: Bytes
    coverage: float

    @property
    def differing(self) -> int:
        """How many differ by more than rounding."""
        return int(np.count_nonzero(self.gap > ROUNDING))

    @property
    def differing_share(self) -> float:
        """The share of them that do; 1 if there are no repeats."""
        return self.differing / len(self.gap) if len(self.gap) else 1.0

    @property
    def agree(self) -> bool:
        """Whether they prove `after` to be `before`, pixel for pixel, with only colors changed."""
        return self.coverage > 0.3 and self.differing <= min(STRAYS, len(self.gap) // 1000)


def find_repeats(view: Subsample) -> Repeats:
    """Match each usable pixel with one other of its color, where there is one."""
    places = np.flatnonzero(view.usable).astype(np.uint64)
    low = np.uint64((1 << PLACE_BITS) - 1)
    colors = cells(view.before, 1)[view.usable].astype(np.uint64)
    order = colors << 2 * PLACE_BITS | (places * SCRAMBLE >> 12 & low) << PLACE_BITS | places
    order.sort()
    same = (order[1:] ^ order[:-1]) < 1 << 2 * PLACE_BITS
    in_order = (order & low).astype(np.intp)
    after = view.after.reshape(3, -1).take(in_order, axis=1)
    gap = distance(after[:, 1:], after[:, :-1])[same]
    return Repeats(in_order[:-1][same], in_order[1:][same], gap, len(gap) / max(1, len(places)))


def drifts(repeats: Repeats, view: Subsample) -> bool:
    """Whether the gaps depend on where the pixels lie. Rounding doesn't; a wide, soft mask does."""
    if not (stride := len(repeats.gap) // DRIFT_SAMPLES) or not repeats.gap[::stride].any():
        return False
    height, width = view.usable.shape
    rows, columns = np.divmod([repeats.first[::stride], repeats.second[::stride]], width)
    down, across = rows / height, columns / width
    terms = np.diff([down, across, down**2, across**2, down * across], axis=1)[:, 0].T
    gaps = np.diff(view.after[:, rows, columns].sum(axis=0, dtype=float), axis=0)[0]
    explained = terms @ np.linalg.lstsq(terms, gaps)[0]
    return bool(explained @ explained > DRIFT * (gaps @ gaps))
