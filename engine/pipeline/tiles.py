"""Runs the operators that don't fit one kernel, and any under a profile made of look-up tables.

The picture is cut into tiles, so that its float copies stay small and in the cache.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from engine.base.threads import in_parallel
from engine.color.icc import from_srgb, is_srgb, to_srgb
from engine.color.pixels import Floats, Pixels, to_depth
from engine.color.spaces import SRGB, matrix_space
from engine.lut.apply import apply_stages
from engine.lut.chain import WHOLE, Amount, run_chain
from engine.lut.gamut import linear_stages
from engine.lut.stages import Blend, Clip, Given, frozen
from engine.steps.protocol import Operator, Sparing, joint_needs
from engine.steps.tile import Place, Tile

_TILE_PIXELS = 1 << 17  # Smaller tiles would have the threads wait for the GIL.
_TILE_COLUMNS = 1 << 9
_LINES_PER_HALO = 16  # So that the overlap, which is worked out twice, stays a small share.


def run_in_tiles(
    operators: Sequence[Operator],
    profile: bytes | None,
    amount: Amount,
    place: Place,
    pixels: Pixels,
    out: Pixels,
) -> None:
    """Fill `out`, which may be `pixels`, going `amount` of the way to the operators' result."""
    if not pixels.size:
        return
    height, width = pixels.shape[:2]
    halo = joint_needs(operators).halo
    if halo and np.may_share_memory(pixels, out):
        pixels = pixels.copy()  # A tile needs its neighbors' pixels as they were.

    def run_tile(spans: tuple[_Span, _Span]) -> None:
        down, across = spans
        area = down.padded, across.padded
        here = place._replace(top=place.top + area[0].start, left=place.left + area[1].start)
        result = _applied(
            operators, np.ascontiguousarray(pixels[area]), profile, amount.part(area), here
        )
        out[down.own, across.own] = result[down.within, across.within]

    columns = _spans(width, _TILE_COLUMNS, halo)
    rows = _spans(height, _TILE_PIXELS // columns[0].own.stop, halo)
    in_parallel(run_tile, list(product(rows, columns)))


class _Span(NamedTuple):
    """A tile's rows or columns: its own, those with the halo, and its own among the latter."""

    own: slice
    padded: slice
    within: slice


def _spans(length: int, longest: int, halo: int) -> list[_Span]:
    """The fewest equal parts of a side that are no longer than that, or than the halo calls for."""
    count = -(-length // max(longest, _LINES_PER_HALO * halo, 1))
    spans = []
    for start, stop in pairwise(length * at // count for at in range(count + 1)):
        first = max(start - halo, 0)
        padded, within = slice(first, stop + halo), slice(start - first, stop - first)
        spans.append(_Span(slice(start, stop), padded, within))
    return spans


def to_working(pixels: Pixels, profile: bytes | None) -> Floats:
    """A new array in a tile's colors: sRGB floats, which may leave 0..1."""
    floats = to_depth(pixels, np.float32)
    if is_srgb(profile):
        return floats.copy() if floats is pixels else floats
    if space := matrix_space(profile):
        return apply_stages(linear_stages(space)[0] + linear_stages(SRGB)[1], None, floats)
    return np.dstack([to_srgb(floats[..., :3], profile), floats[..., 3:]])


def from_working(colors: Floats, profile: bytes | None) -> Floats:
    """The reverse of `to_working`, in floats."""
    if is_srgb(profile):
        return colors
    if space := matrix_space(profile):
        return apply_stages(linear_stages(SRGB)[0] + linear_stages(space)[1], None, colors)
    return np.dstack([from_srgb(colors[..., :3], profile), colors[..., 3:]])


def _applied(
    operators: Sequence[Operator],
    pixels: Pixels,
    profile: bytes | None,
    amount: Amount,
    place: Place,
) -> Pixels:
    floats = to_depth(pixels, np.float32)
    if not is_srgb(profile) and all(operator.space for operator in operators):
        # Blending in sRGB makes half strength look the same under every profile.
        return _blended(pixels, _by_way_of_srgb(operators, floats, profile, amount, place), WHOLE)
    for at, operator in reversed(list(enumerate(operators))):
        if isinstance(operator, Sparing):
            floats = _spared(operator, operators[:at], floats, profile, place)
            operators = operators[at + 1 :]
            break
    for managed, group in groupby(operators, lambda operator: operator.space is not None):
        if managed and not is_srgb(profile):
            floats = _by_way_of_srgb(list(group), floats, profile, WHOLE, place)
            continue
        for operator in group:
            floats = operator.apply(Tile(floats, place))
    return _blended(pixels, floats, amount)


def _spared(
    spare: Sparing,
    operators: Sequence[Operator],
    stored: Floats,
    profile: bytes | None,
    place: Place,
) -> Floats:
    """The result of the operators ahead of `spare`, less what that takes back."""
    start = max(len(operators) - spare.reach, 0)
    earlier = _applied(operators[:start], stored, profile, WHOLE, place) if start else stored
    result = _applied(operators[start:], earlier, profile, WHOLE, place)
    spare.mix(earlier, result, Tile(to_working(earlier, profile), place))
    return result


def _by_way_of_srgb(
    operators: Sequence[Operator],
    stored: Floats,
    profile: bytes | None,
    amount: Amount,
    place: Place,
) -> Floats:
    srgb = to_working(stored, profile)
    changed = _applied(operators, srgb, None, amount, place)
    result = from_working(changed, profile)
    # The way there and back is not exact, so a color that the steps left alone skips it.
    same = changed == srgb
    np.copyto(result, stored, where=(same[..., 0] & same[..., 1] & same[..., 2])[..., None])
    return result


def _blended(pixels: Pixels, changed: Floats, amount: Amount) -> Pixels:
    if changed.shape != pixels.shape:  # The kernel checks no index.
        raise ValueError(f"a step made {changed.shape} of a tile of {pixels.shape}")
    colors, out = frozen(changed, np.float32), np.empty_like(pixels)
    clip = () if pixels.dtype == np.float32 else (Clip(),)
    run_chain(lambda samples: (Blend((Given(colors[samples]), *clip)),), pixels, out, amount)
    return out
