"""Carry the change of a swatch, or of a palette swap, to its shades and to no other colors.

A shade has the hue of its swatch, and is darker, paler, duller or, in a fold, purer. Hue and purity
are the same all along a ramp from dark to light, so one curve over brightness shapes that ramp,
and the curve is never steep enough to reverse it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.color.pixels import Bytes, Floats
from engine.learning.subsample import LUMA, Lines, luma

SHADOW = 40  # Levels added to brightness, because a hue near black is mostly noise.
GRAY_CHROMA = 8
# How far a family of shades reaches. Vivid colors have many shades, and grays few.
GRAY_REACH, HUE_REACH, PURITY_REACH = 0.05, 0.26, 0.68  # In saturation; skin escapes a pure red.
GRAY_LIGHT_REACH, LIGHT_REACH = 70, 800  # Levels.
# A gray that moves far takes more nearly gray colors along, or it would blotch among them.
# Each is levels of chroma for a level of shift, and the most.
GRAY_TINT, BLACK_TINT, WHITE_TINT = (1 / 3, 24), (2, 128), (1, 64)
NEAR_END = 32  # Levels from black or white.
COARSEST = 5  # Levels. Near black, a family must stay wider than the cells of a lattice.
FLATTEST = 0.5  # The share of its contrast that a ramp keeps where a change fades out.
FOLD_PURITY = 8  # Light bounces in a fold. At half the brightness, purity reaches 5 times as far.
DULLER_HUE = 2.2
PALE_LUMAS = (128, 176)  # Levels, over which a swatch comes to count as pale.
FADING = 0.45  # The outer part of a family of shades, over which the change fades out.
ROUNDED = 0.08
TURN = ((0.25, 0.15), (0.75, 0.85))  # Shares of the way to a swatch, and of its change of hue.
CHROMA_NOISE = 12  # Levels by which the blocks of a JPEG differ.
OVERSHOOT = 1.2  # A shade that is brighter or purer than its swatch takes up to this much.


@dataclass(frozen=True, eq=False)
class Tones:
    """Colors as a (2, n) tint, whose length is the chroma; their brightest channel; luma."""

    tint: Floats
    brightness: Floats
    luma: Floats

    @classmethod
    def of(cls, planes: Floats) -> "Tones":
        """From (3, n) levels."""
        red, green, blue = planes
        tint = np.stack([red - (green + blue) / 2, (green - blue) * np.float32(0.75**0.5)])
        return cls(tint, planes.max(axis=0), luma(planes))


def shade_change(
    colors: Floats, learned: Floats, before: Bytes, after: Bytes, misses: Floats, spread: float = 1
) -> Floats:
    """The change of (n, 3) colors once `before` goes to `after`, all in levels.

    Args:
        learned: their change without the swatches.
        misses: by how much that misses each color of `after`.
        spread: scales how far shades reach.
    """
    tones, named = Tones.of(colors.T), Tones.of(before.T.astype(np.float32))
    pull = np.zeros_like(learned)
    total, reach = np.zeros((2, len(learned)), np.float32)
    swatches = [Swatch(*parts, spread) for parts in zip(before, after, misses, strict=True)]
    for swatch in swatches:
        near, remoteness, held = swatch.family(tones)
        brightness = tones.brightness[near]
        mates, remote, _ = swatch.family(named)
        ramp = swatch.ramp([swatches[mate] for mate in mates[remote < 1 - FADING]])
        moved, kept = _along_ramp(ramp, brightness)
        share = membership(remoteness)
        # Where the shades of several swatches meet, they are weighted by inverse distance.
        light = (brightness - swatch.brightness) / swatch.reach
        weight = share / (np.hypot(remoteness, light) + 0.01) ** 4
        pull[near] += (held[:, None] * moved - kept[:, None] * learned[near]) * weight[:, None]
        total[near] += weight
        reach[near] = np.maximum(reach[near], share)
    return np.asarray(learned + pull * (reach / total.clip(1e-30))[:, None], np.float32)


def membership(remoteness: Floats) -> Floats:
    """1 in the middle of a family of shades, falling smoothly to 0 at a remoteness of 1."""
    fade = ((1 - remoteness) / FADING).clip(0, 1)
    return fade * fade * (3 - 2 * fade)


class Swatch:
    """A named color; `miss` is what must be added to the learned result to give its target."""

    def __init__(self, color: Bytes, target: Bytes, miss: Floats, spread: float) -> None:
        self.spread = spread
        self.kept = bool((color == target).all())
        self.miss = miss
        self.tint = Tones.of(color[:, None].astype(np.float32)).tint[:, 0]
        self.brightness = float(color.max())
        self.chroma = float(np.hypot(*self.tint))
        self.is_gray = self.chroma < GRAY_CHROMA
        self.saturation = self.chroma / (self.brightness + SHADOW)
        self.luma = float(color @ LUMA)
        self.paleness = float(np.interp(self.luma, PALE_LUMAS, (0, 1)))
        self.shift = float(miss @ LUMA)
        # A level of brightness is less than one of luma in a colored ramp.
        self.luma_slope = 1.0 if self.is_gray else self.luma / self.brightness
        self.reach = max(
            spread * (GRAY_LIGHT_REACH + LIGHT_REACH * self.saturation),
            abs(self.shift) / self.luma_slope / (1 - FLATTEST),
        )

    def family(self, tones: Tones) -> tuple[Lines, Floats, Floats]:
        """Its shades among `tones`, how remote each is (0 to 1), and how much of it each holds."""
        if self.is_gray:
            return self._gray_family(tones)
        # Each color is judged as it would be at the brightness of the swatch.
        scale = self.saturation / self.chroma**2 * self.brightness / np.maximum(tones.brightness, 1)
        (x, y), (first, second) = self.tint, tones.tint
        along, across = (first * x + second * y) * scale, (second * x - first * y) * scale
        least = np.maximum(GRAY_REACH, COARSEST * self.chroma * scale)
        width = self.spread * (least + HUE_REACH * np.maximum(along, 0))
        near = np.flatnonzero(np.abs(across) < width)
        along, across, least = along[near], across[near], least[near]
        fold = 1 + FOLD_PURITY * (1 - tones.brightness[near] / self.brightness).clip(0)
        hue = across / (least + HUE_REACH * along.clip(0, 1.5 * fold * self.saturation))
        purity = (along - self.saturation) / (least + PURITY_REACH * self.saturation)
        # More light takes a pale thing to white, so its highlights are no duller than they must be.
        lit = ((tones.luma[near] - self.luma) / (256 - self.luma)).clip(0, 1) * self.paleness
        lit *= (along / least * 3 - 1).clip(0, 1)  # A light gray is no highlight.
        purity *= np.where(purity < 0, 1 - lit, 1)
        hue, purity = (
            hue / self.spread,
            purity / np.where(purity > 0, fold * self.spread, min(self.spread, 1.3)),
        )
        # Purity counts little until near its limit, because highlights and shadows lose much of it.
        # What is both duller and of another hue is another thing, such as skin beside a red shirt.
        other = DULLER_HUE * np.abs(hue) * np.maximum(-purity, 0)
        remoteness = np.sqrt(hue**2 + other + 0.1 * purity**2 + 0.9 * (purity**2) ** 2)
        within = remoteness < 1
        near, purity = near[within], along[within] / self.saturation
        return (
            near,
            remoteness[within],
            self._held(tones.luma[near], tones.brightness[near], purity),
        )

    def _held(self, luma: Floats, brightness: Floats, purity: Floats) -> Floats:
        """How much of the swatch its shades hold: their purity, less what may be noise.

        Purity alone would turn the faint blocks of a JPEG into blotches. Luma tells better how
        far a highlight is mixed with white, but would reverse the ramp of a color made lighter.
        """
        unmixed = ((255 - luma) / (255 - self.luma)).clip(0, 1)
        unmixed *= np.minimum(self.brightness / np.maximum(brightness, 1), 1)
        unmixed += (1 - unmixed) * np.exp((unmixed - 1) / ROUNDED)  # A lattice would cut a corner.
        noise = CHROMA_NOISE / self.chroma
        held = purity - noise * np.tanh((purity - (unmixed if self.shift < 0 else 1)) / noise)
        return np.asarray(np.minimum(held, 2 * purity).clip(0, OVERSHOOT))

    def _gray_family(self, tones: Tones) -> tuple[Lines, Floats, Floats]:
        # Every ramp starts at black and ends at white, so those two take tinted colors along.
        lifted = self.brightness < NEAR_END and self.shift > 0
        dimmed = self.brightness > 255 - NEAR_END and self.shift < 0
        per_shift, most = BLACK_TINT if lifted else WHITE_TINT if dimmed else GRAY_TINT
        room = GRAY_REACH * (tones.brightness + SHADOW) + min(per_shift * abs(self.shift), most)
        remoteness = np.hypot(*(tones.tint - self.tint[:, None])) / (self.spread * room)
        near = np.flatnonzero(remoteness < 1)
        remoteness = remoteness[near]
        return near, remoteness, 1 - remoteness * dimmed

    def ramp(self, shades: Sequence["Swatch"]) -> list["Swatch"]:
        """Itself and those of its named shades that differ mainly in light, from dark to light."""
        steps = {
            other.brightness: other
            for other in shades
            if other.is_gray == self.is_gray
            and abs(other.brightness - self.brightness) > abs(other.chroma - self.chroma) / 2
        }
        return [step for _, step in sorted((steps | {self.brightness: self}).items())]


def _along_ramp(ramp: Sequence[Swatch], brightness: Floats) -> tuple[Floats, Floats]:
    """For shades of that brightness: their (n, 3) change, and how far each is to be kept."""
    darkest, lightest = ramp[0], ramp[-1]
    knots = [_knot(swatch, swatch.brightness) for swatch in ramp]
    for lower, upper in pairwise(ramp):
        if lower.brightness + lower.reach < upper.brightness - upper.reach:
            knots += _fading(lower, lower.reach) + _fading(upper, -upper.reach)
        elif lower.kept != upper.kept:
            knots += _turning(*sorted((lower, upper), key=lambda swatch: swatch.kept))
    # Black and white stay, unless they are named or there is room for them to follow a gray.
    if darkest.brightness > 0:
        follows = darkest.kept or (darkest.is_gray and darkest.shift > 0)
        knots += _fading(darkest, -min(darkest.reach, np.inf if follows else darkest.brightness))
    if lightest.brightness < 255:
        clips = lightest.is_gray and lightest.shift > 0 and not lightest.kept
        knots += _fading(
            lightest, min(lightest.reach, 255 - lightest.brightness if clips else np.inf)
        )
        if not (lightest.is_gray or lightest.kept):
            beyond = min((OVERSHOOT - 1) * lightest.brightness, lightest.reach / 4)
            share = 1 + beyond / lightest.brightness
            knots.append(_knot(lightest, lightest.brightness + beyond, share))
    places, *columns = np.array(sorted(knots)).T
    curves = np.array([np.interp(np.arange(256), places, column) for column in columns], np.float32)
    values = curves.T[np.rint(brightness).astype(np.intp)]
    return values[:, :3], values[:, 3]


def _knot(swatch: Swatch, place: float, share: float = 1) -> tuple[float, ...]:
    """A brightness, the change there, and how far the color is kept."""
    return (place, 0, 0, 0, share) if swatch.kept else (place, *(share * swatch.miss), 0)


def _turning(moved: Swatch, kept: Swatch) -> list[tuple[float, ...]]:
    """The knots between two swatches. Hues between theirs are muddy, so the hue turns midway.

    Luma changes evenly, which keeps the order of the shades.
    """
    return [
        (
            kept.brightness + way * (moved.brightness - kept.brightness),
            *(way * moved.shift + turned * (moved.miss - moved.shift)),
            1 - way,
        )
        for way, turned in TURN
    ]


def _fading(swatch: Swatch, span: float) -> list[tuple[float, ...]]:
    """The knots that end a swatch's effect, `span` levels away. Keeping holds halfway."""
    plateau = [_knot(swatch, swatch.brightness + span / 2)] if swatch.kept else []
    return [*plateau, _knot(swatch, swatch.brightness + span, 0)]
