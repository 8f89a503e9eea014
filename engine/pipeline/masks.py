"""Where a filter's objects were found, as a mask that an artist can touch up and give back."""

from collections.abc import Sequence

import numpy as np

from engine.color.pixels import Bytes, Floats, Pixels, to_depth
from engine.pipeline.fusion import Fused
from engine.steps.protocol import Gated, Retouch
from engine.steps.tile import Place

_SOFT = range(32, 224)  # The levels of a mask's soft outline.
_SAME = 8  # Levels, by which saving the mask again may have moved them.
_FEWEST_PIXELS, _LEAST_SHARE = 16, 0.15  # Of that outline, which a retouched mask still has.


def found_mask(frames: Sequence[Fused], height: int, width: int) -> Bytes | None:
    """The union over all frames' operators; None if none of them finds objects."""
    down, across = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in (height, width))
    return found_at(frames, down, across)


def found_at(frames: Sequence[Fused], down: Floats, across: Floats) -> Bytes | None:
    """`found_mask` at some `Tile.positions`."""
    union = None
    for operator in (one for frame in frames for one in frame.operators if isinstance(one, Gated)):
        mask = operator.mask(down, across)
        union = mask if union is None else np.maximum(union, mask, out=union)
    return union


def edit_mask(
    prepared: Sequence[Fused], frames: Sequence[Pixels], profile: bytes | None, given: Pixels | None
) -> Bytes:
    """Where the objects are, or for a filter without any, the pixels that it changes."""
    shape = frames[0].shape[:2]
    limit = None if given is None or given.shape != shape else to_depth(given, np.uint8)
    if limit is not None and isinstance(prepared[0], Retouched):
        return limit
    if (mask := found_mask(prepared, *shape)) is None:
        mask = np.zeros(shape, np.uint8)
        for fused, frame in zip(prepared, map(np.ascontiguousarray, frames), strict=True):
            if frame.shape[:2] == shape:
                fused.apply(frame, profile, None, result := np.empty_like(frame))
                mask[(result != frame).any(axis=2)] = 255
    return (
        mask if limit is None else ((mask * limit.astype(np.uint16) + 254) // 255).astype(np.uint8)
    )


def is_retouched(given: Pixels, found: Bytes) -> bool:
    """Whether a mask was made from `found`: no lasso has the very grays of its outline."""
    soft = (found >= _SOFT.start) & (found < _SOFT.stop)
    same = np.abs(to_depth(given[soft], np.uint8).astype(np.int16) - found[soft]) <= _SAME
    return bool(same.sum() >= max(_FEWEST_PIXELS, _LEAST_SHARE * len(same)))


class Retouched(Fused):
    """Operators whose objects go by a retouched mask, which then limits no other step.

    What was painted in gets the change of the first step with objects.
    """

    def __init__(self, fused: Fused, strength: float, given: Pixels, found: Bytes) -> None:
        first = next(one for one in fused.operators if isinstance(one, Gated))
        operators = [
            one.retouched(Retouch(given, found, one is first)) if isinstance(one, Gated) else one
            for one in fused.operators
        ]
        super().__init__(operators, strength)

    def apply(
        self,
        pixels: Pixels,
        profile: bytes | None,
        mask: Pixels | None,
        out: Pixels,
        place: Place | None = None,
    ) -> None:
        super().apply(pixels, profile, None, out, place)
