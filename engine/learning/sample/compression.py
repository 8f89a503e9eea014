"""Take the bias of JPEG compression out of an "after".

JPEG drops faint differences of color, so a fit to it desaturates every small thing toward its
surroundings. Compressing a pilot fit's result in the same way shows what was lost, to be added
back. The quality is the one at which compressing again changes least (Farid 2009, JPEG ghosts).
"""

from dataclasses import replace
from io import BytesIO

import numpy as np
from PIL import Image

from engine.color.icc import is_srgb
from engine.color.pixels import Bytes
from engine.learning.pair import Pair
from engine.learning.sample.samples import ChangeOf
from engine.learning.subsample import JPEG_BLOCK, bands, crop, dilate, distance, luma

BLOCK = 16  # Pixels. Whole blocks compress alike wherever they lie.
PROBED_PIXELS, RESTORED_PIXELS = 30_000, 1_000_000
QUALITIES = range(30, 99)
GHOST = 0.6  # At the true quality, the error is at most this share of that a few steps away.
STEPS_AWAY = 3
LEAST_UNCLIPPED = 0.05
SUBSAMPLINGS = ("4:2:0", "4:2:2", "4:4:4")


def jpeg_quality(pair: Pair) -> int | None:
    """The quality of `after`, if it is a JPEG on its own grid with the usual tables."""
    plain = pair.before.dtype == pair.after.dtype == np.uint8 and pair.mask is None
    if not (plain and is_srgb(pair.before_profile) and is_srgb(pair.after_profile)):
        return None
    probe = crop(pair, *bands(pair, PROBED_PIXELS, BLOCK)).after
    gray = np.rint(luma(np.moveaxis(probe, 2, 0))).astype(np.uint8)
    # Where a channel was clipped on decoding, this is no longer the luma that the file held.
    whole = ~dilate(((probe[..., :3] == 0) | (probe[..., :3] == 255)).any(axis=2), JPEG_BLOCK // 2)
    whole |= whole.mean() < LEAST_UNCLIPPED
    trials = (compressed(gray, quality) for quality in QUALITIES)
    errors = np.array([_error(trial[whole], gray[whole]) for trial in trials]) + 0.02
    padded = np.pad(errors, STEPS_AWAY)
    depth = errors / np.minimum(padded[: -2 * STEPS_AWAY], padded[2 * STEPS_AWAY :]).clip(1e-9)
    return QUALITIES[int(depth.argmin())] if depth.min() < GHOST else None


def restored(pair: Pair, quality: int, pilot: ChangeOf) -> Pair:
    """Whole blocks of the pair, with what compression takes from the pilot's result added back."""
    pair = crop(pair, *bands(pair, RESTORED_PIXELS, 2 * BLOCK))
    colors = pair.before[..., :3].astype(np.float32)
    exact = colors + pilot(colors.reshape(-1, 3)).reshape(colors.shape)
    result = np.rint(exact).clip(0, 255).astype(np.uint8)
    after = pair.after.copy()
    trials = (compressed(result, quality, subsampling) for subsampling in SUBSAMPLINGS)
    lost = result.astype(np.int16) - min(trials, key=lambda trial: _error(trial, after[..., :3]))
    if not np.ptp(after[::4, ::4, :3], axis=2).any():  # A gray picture lost no color.
        return pair
    after[..., :3] = (after[..., :3] + lost).clip(0, 255)
    return replace(pair, after=after)


def compressed(pixels: Bytes, quality: int, subsampling: str = "4:4:4") -> Bytes:
    """The pixels as they come back from a JPEG."""
    file = BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return np.asarray(Image.open(file))


def _error(first: Bytes, second: Bytes) -> float:
    return float(distance(first[None], second[None]).mean())
