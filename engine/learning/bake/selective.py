"""Keep a selective edit selective: where it changes nothing, the change must be exactly zero.

A fit spreads to colors far from any that were changed, and it ripples a little everywhere. The
first is cut off beyond their shades. Ripples are small changes with no large one beside them.
"""

from dataclasses import dataclass

import numpy as np

from engine.color.pixels import Floats, largest_channel
from engine.learning.fit.shades import Swatch, Tones, membership
from engine.learning.sample.samples import Labels, Samples, cells, merge


@dataclass(frozen=True)
class Limits:
    """What counts as untouched, in levels or as shares.

    Attributes:
        none, share: an edit is selective if this share of the samples changes less than this.
            In a noisy pair, a gentle look would pass for that.
        real: a change this large is surely part of the edit.
        lonely: the share of real changes that may be lost for having no large neighbor.
        dead_zone: the widest that is used.
        spread: how far the shades of each changed color reach, as the `range` of a swatch.
    """

    none: float
    share: float
    real: float
    lonely: float
    dead_zone: float
    spread: float


CLEAN = Limits(none=0.2, share=0.02, real=1.4, lonely=0.01, dead_zone=1.6, spread=1.0)
NOISY = Limits(none=2.0, share=np.inf, real=5.0, lonely=0.05, dead_zone=2.0, spread=0.8)
NEIGHBOR = 2.3  # In dead zones: a change with no neighbor larger than this is a ripple.
# A gentle edit must not vanish with the ripples, so the dead zone is at most this share of the
# largest change, and narrows further until few real changes are lost.
PEAK_SHARE = 0.07
HEADROOM = 1.25  # How much larger than that of a taught color the change of its shades may be.
BLEEDING, BLED_WEIGHT = 0.15, 12  # Of the largest change, and in noise-free pixels.
PALE, FAINT = 0.5, 2  # Of the chroma of a changed color, and the levels that any shade may take.
SOFTENING = 1.2  # Nodes.
LEAST_RESTORED = np.float32(0.05)  # Noise-free pixels for each node, at which half is put back.
ENVELOPE_NODES, SOURCE_CELL = 30, 22
NARROWINGS = 0.8 ** np.arange(11)
# A dead zone also weakens the faint end of the edit, so in a clean pair it narrows while no more
# than this share of the untouched samples moves, down to so many levels.
LEAK, NARROWEST = 0.002, 0.6


def confine(change: Floats, samples: Samples, *, noisy: bool) -> Floats:
    """A lattice's (n, n, n, 3) change, fading to nothing beyond the shades of what was changed."""
    limits = NOISY if noisy else CLEAN
    groups = merge(samples, cells(samples.colors, SOURCE_CELL))
    size = np.minimum(_largest(change[_nodes(groups.colors, len(change))]), _largest(groups.change))
    # Compression bleeds a little of a strong change into the few pixels that lie beside it.
    bled = np.where(groups.weight < BLED_WEIGHT, BLEEDING * size.max(), 0)
    least = (
        np.minimum(np.maximum(bled, NOISY.real), BLEEDING * size.max()) if noisy else CLEAN.real / 2
    )
    levels = np.linspace(0, 255, ENVELOPE_NODES, dtype=np.float32)
    tones = Tones.of(np.stack(np.meshgrid(levels, levels, levels, indexing="ij")).reshape(3, -1))
    chroma = np.hypot(*tones.tint)
    limit = np.zeros(ENVELOPE_NODES**3, np.float32)
    colors, targets = groups.rounded()
    for at in np.flatnonzero(size > least):
        swatch = Swatch(colors[at], targets[at], groups.change[at], limits.spread)
        near, remoteness, _ = swatch.family(tones)
        light = np.abs(tones.brightness[near] - swatch.brightness) / swatch.reach
        share = membership(remoteness) * membership(light)
        if not swatch.is_gray:  # A shade with much less of the color takes less of its change.
            share *= np.minimum(chroma[near] / (PALE * swatch.chroma) + FAINT / size[at], 1)
        limit[near] = np.maximum(limit[near], HEADROOM * size[at] * share)
    limit = limit.reshape((ENVELOPE_NODES,) * 3)
    places = np.linspace(0, ENVELOPE_NODES - 1, len(change), dtype=np.float32)
    blend = (1 - np.abs(places[:, None] - np.arange(ENVELOPE_NODES, dtype=np.float32))).clip(0)
    for _ in range(3):
        limit = np.tensordot(limit, blend, (0, 1))
    return change * np.minimum(1, limit / (_largest(change) + 1e-6))[..., None]


def softened(change: Floats, samples: Samples) -> Floats:
    """A lattice's change, blurred by about a node.

    A noisy pair can't show anything sharper, and a steeper change would turn the faint blocks of
    every JPEG into blotches. Blurring also weakens the edit and spreads it to the colors beside
    it, so what the taught colors lose on average is put back, blurred too (Tukey's twicing).
    """
    smooth = _blurred(change)
    weight = np.zeros((*change.shape[:3], 1), np.float32)
    np.add.at(weight, _nodes(samples.colors, len(change)), samples.weight[:, None])
    return smooth + _blurred(weight * (change - smooth)) / (_blurred(weight) + LEAST_RESTORED)


def _blurred(values: Floats) -> Floats:
    steps = np.subtract.outer(*[np.arange(len(values), dtype=np.float32)] * 2)
    blur = np.exp(-((steps / SOFTENING) ** 2) / 2)
    blur[blur < 1e-6] = 0  # Products with denormal numbers are slow.
    blur /= blur.sum(axis=1, keepdims=True)
    for _ in range(3):
        values = np.tensordot(values, blur, (0, 1))
    return np.ascontiguousarray(np.moveaxis(values, 0, -1))


def _nodes(colors: Floats, size: int) -> tuple[Labels, ...]:
    return tuple(np.rint(colors.T * ((size - 1) / 255)).astype(np.int64))


def clear_ripples(
    change: Floats, samples: Samples, *, noisy: bool, sure: bool
) -> tuple[Floats, float]:
    """A lattice's change without ripples, and the dead zone to apply it with.

    Unless it is `sure` that the edit is selective, enough samples must have stayed as they were.
    """
    limits = NOISY if noisy else CLEAN
    nodes = _nodes(samples.colors, len(change))
    # Noisy samples are never exactly zero, so the fit speaks for them. Clean ones may still hold
    # dither, which the fit lacks, as the fit holds ripples that they lack.
    size = _largest(change[nodes])
    size = size if noisy else np.minimum(size, _largest(samples.change))
    if not sure and np.average(size < limits.none, weights=samples.weight) < limits.share:
        return change, 0.0
    widest = min(limits.dead_zone, PEAK_SHARE * float(size.max()))
    nearby = _neighborhood_maximum(_largest(change))
    around = nearby[nodes][size > limits.real]
    zones = [
        zone
        for zone in (widest * NARROWINGS).tolist()
        if zone > 0 and (around < 1.5 * NEIGHBOR * zone).sum() <= limits.lonely * len(around)
    ]
    if not zones:
        return change, 0.0
    dead_zone = zones[0] if noisy else _narrowest(zones, change, nearby, samples)
    return change * _rise(nearby, NEIGHBOR * dead_zone)[..., None], dead_zone


def _narrowest(zones: list[float], change: Floats, nearby: Floats, samples: Samples) -> float:
    """The last of the dead zones that keeps the untouched samples as they are, or the first."""
    left = samples.take(np.flatnonzero(_largest(samples.change) < CLEAN.none))
    size = _largest(_interpolated(change, left.colors))
    around = nearby[_nodes(left.colors, len(change))]

    def holds(zone: float) -> bool:
        ripple = size * _rise(around, NEIGHBOR * zone)
        return bool(left.weight @ (ripple * _rise(ripple, zone) > 0.5) < LEAK * left.weight.sum())

    return min(filter(holds, (zone for zone in zones if zone >= NARROWEST)), default=zones[0])


def _interpolated(change: Floats, colors: Floats) -> Floats:
    places = colors * np.float32((len(change) - 1) / 255)
    low = np.minimum(places.astype(np.intp), len(change) - 2)
    corners = low + np.indices((2, 2, 2)).reshape(3, -1).T[:, None]
    shares = (1 - np.abs(places - corners)).prod(axis=2, keepdims=True, dtype=np.float32)
    return np.asarray((shares * change[*np.moveaxis(corners, 2, 0)]).sum(axis=0))


def _largest(change: Floats) -> Floats:
    """The size of the largest channel."""
    return largest_channel(np.abs(change))


def _rise(size: Floats, start: float) -> Floats:
    """0 up to `start`, rising to 1 at twice that."""
    return (size / np.float32(start) - 1).clip(0, 1)


def _neighborhood_maximum(values: Floats) -> Floats:
    for _ in range(3):
        wider = values.copy()
        np.maximum(wider[1:], values[:-1], out=wider[1:])
        np.maximum(wider[:-1], values[1:], out=wider[:-1])
        values = wider.transpose(1, 2, 0)
    return values
