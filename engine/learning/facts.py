"""What the stages find out on their way, as data. `notes.py` puts each into a sentence."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Fact:
    """`pair` is the index of the pair that it concerns, or None if it concerns them all."""

    pair: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Moved(Fact):
    """What had been done to `after`, which registration undid.

    Attributes:
        angle: in degrees.
        size: its width and its height, as shares of those in `before`.
        area: how much of `before` it shows; 1 if neither cropped nor padded.
        shift: of its center, in pixels.
    """

    mirrored: bool
    angle: float
    size: tuple[float, float]
    area: float
    shift: float
    perspective: bool = False
    distorted: bool = False


@dataclass(frozen=True)
class Blended(Fact):
    """`before` is flat art, but resampling or compression has blended its colors."""


@dataclass(frozen=True)
class Chart(Fact):
    """The pair is a photographed color chart, of which so many patches taught."""

    patches: int


@dataclass(frozen=True)
class Painted(Fact):
    """Part of `after` is no function of `before`, and was ignored.

    Attributes:
        share: of the picture.
        place: (row, column) in a 3 x 3 grid, if most of it lies in one row or column.
        border: it runs along the frame.
    """

    share: float
    place: tuple[int, int] | None
    border: bool


@dataclass(frozen=True)
class Dodged(Fact):
    """Parts were lightened or darkened softly by their place, which was ignored."""


@dataclass(frozen=True)
class Redrawn(Fact):
    """So many pixels were drawn anew, and ignored."""

    pixels: int


@dataclass(frozen=True)
class Conflict(Fact):
    """Shades near `color` were edited in two ways, and `winner` is the one that was learned."""

    color: tuple[int, ...]
    winner: Literal["change", "keep", "larger"]


@dataclass(frozen=True)
class Disputed(Fact):
    """The pairs edit the same colors in different ways."""


@dataclass(frozen=True)
class Exact(Fact):
    """So many colors map exactly."""

    colors: int
    keep_unseen: bool


@dataclass(frozen=True)
class PoorFit(Fact):
    """This share of the pixels that teach comes out plainly wrong."""

    share: float


@dataclass(frozen=True)
class NoObject(Fact):
    """Objects were asked for, but no part of a pair was edited unlike the rest."""


@dataclass(frozen=True)
class NoModel(Fact):
    """The edit is one of objects, but the feature model could not be had."""


@dataclass(frozen=True)
class NoFeatures(NoModel):
    """Pictures are matched by statistics, because the feature model could not be had."""


@dataclass(frozen=True)
class LeftOutWhole(Fact):
    """The findings' error comes from pairs that were left out whole."""


@dataclass(frozen=True)
class FromFolders(Fact):
    """So many pairs of two folders taught, and so many were passed over."""

    used: int
    passed_over: int
