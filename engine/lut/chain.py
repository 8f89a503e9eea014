"""The one kernel: read a group of pixels, pass them through a chain of stages, and write them.

It is compiled once for each kind of chain and pixel. Every pixel takes the same instructions
wherever it lies, so its result depends on neither the picture's size nor the number of threads.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.base.threads import in_spans
from engine.color.pixels import Pixels, to_depth
from engine.lut.gamut import FoldOutliers
from engine.lut.stages import Group, Remembered, Stages, frozen, through
from engine.simd.lanes import FLOAT, if_finite
from engine.simd.memory import Memory
from engine.simd.native import Layout, Packed, address_of, compiled, memory_at, pack, unpack
from engine.simd.sweep import WIDTH, Sweep

_SPAN = 1 << 17  # Pixels for one thread at a time: far more work than handing it over.
# Longer spans for a large picture, or threads would wait while one clears a huge page of `out`.
_MOST_SPANS = 32
_ALL = np.ones(WIDTH, np.float32)


class Amount(NamedTuple):
    """How far `Blend` stages go: `strength`, times a mask of any pixel depth if there is one."""

    strength: float = 1.0
    mask: Pixels | None = None

    def part(self, area: tuple[slice, slice]) -> "Amount":
        """The amount for some rows and columns of the picture."""
        return self if self.mask is None else Amount(self.strength, self.mask[area])


WHOLE = Amount()


def run_chain(
    stages: Stages | Packed | Callable[[slice], Stages],
    pixels: Pixels,
    out: Pixels,
    amount: Amount = WHOLE,
) -> None:
    """Fill `out` with what `stages` make of `pixels`.

    Both are contiguous and of one shape, (..., 3 or 4); they may be one array, or differ in depth.
    Alpha is carried over, and so is a color that is not finite. Stages that hold something for
    each pixel come as a function that makes them for a slice of the flattened samples. Those that
    run often on few pixels may come packed.
    """
    channels = pixels.shape[-1]
    count = pixels.size // channels
    source, target = frozen(pixels, pixels.dtype), out.reshape(-1)
    mask = None if amount.mask is None else amount.mask.reshape(-1)
    if out.shape != pixels.shape or (mask is not None and len(mask) != count):
        raise ValueError("the kernel checks no index, so all the arrays must agree in size")
    if not target.flags.writeable:
        raise ValueError("the array for the result is read-only")
    source_at, target_at = address_of(source), address_of(target)
    even = _ALL * np.float32(amount.strength)

    def bound(chain: Stages | Packed) -> tuple[Callable[..., None], Packed]:
        packed = chain if isinstance(chain, Packed) else pack(chain)
        return compiled(
            _chain, 5, packed.layout, channels, source.dtype.char, target.dtype.char
        ), packed

    fixed = None if callable(stages) or not count else bound(stages)

    def run_span(span: slice) -> None:
        first, amounts = span.start * channels, even
        if mask is not None:
            amounts = to_depth(mask[span], np.float32) * np.float32(amount.strength)
        run, packed = fixed or bound(stages(slice(first, span.stop * channels)))  # type: ignore[operator]
        starts = source_at + first * source.itemsize, target_at + first * target.itemsize
        run(packed.buffer, *starts, address_of(amounts), mask is not None, span.stop - span.start)

    if count >= 2 * _SPAN:
        in_spans(
            run_span, count, max(_SPAN, count // _MOST_SPANS) if fixed and mask is None else _SPAN
        )
    elif count:
        run_span(slice(0, count))


def _chain(builder: Any, arguments: Any, layout: Layout, channels: int, *types: str) -> None:
    """Writes the kernel's instructions."""
    sweep = Sweep(builder)
    buffer, *addresses, step, count = arguments
    stages = unpack(layout, sweep, buffer)
    arrays = zip(addresses, (*types, "f"), strict=True)
    source, target, amounts = (memory_at(sweep, *each) for each in arrays)
    with sweep.over(count):
        (amount,) = amounts.read(1, step)
        _pass(stages, source, target, Group(channels, amount))


def _pass(stages: Stages, source: Memory, target: Memory, group: Group) -> None:
    values = stored = source.read(group.channels)
    if list(map(type, stages)) == [Remembered]:
        source.prefetch(group.channels)
        target.write([*stages[0].look_up(stored[:3], group), *stored[3:]])
        return
    if source.element != FLOAT:
        values = [level.floats() * (1 / _white(source)) for level in stored]
    group.amount.sweep.next_lap()
    source.prefetch(group.channels)
    target.prefetch(group.channels)
    color = through(stages, values[:3], group)
    # FoldOutliers sees to this by itself, and only among its few outliers, which is quicker.
    if source.element == FLOAT and list(map(type, stages)) != [FoldOutliers]:
        color = if_finite(color, values[:3])
    values = [*color, *values[3:]]
    if target.element != FLOAT:
        values = [value.levels(_white(target)) for value in values]
    target.write([*values[:3], *stored[3:]] if source.element == target.element else values)


def _white(memory: Memory) -> int:
    return (1 << memory.element.width) - 1
