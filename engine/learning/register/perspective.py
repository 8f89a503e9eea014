"""Register pairs that no affine transform aligns: a photographed color card, a corrected lens.

Gauss-Newton steps on the pixels, from coarse to fine (Baker and Matthews 2004, Lucas-Kanade 20
Years On). A linear change of color is fitted anew at each. Importing this loads OpenCV.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from engine.color.pixels import Bytes, Floats, Pixels, to_depth
from engine.learning.pair import Pair
from engine.learning.register.resample import reduced_near, solid
from engine.learning.register.transform import Matrix, stretch
from engine.learning.robust import robust_least_squares

WIDTHS: tuple[int, ...] = (40, 80, 160, 320)  # Of the after picture, from coarse to fine.
STEPS = 8
FITTED_PIXELS = 12_000
SETTLED = 0.05  # Pixels. A smaller step ends the work at one width.
MOST_DISTORTION = 0.2
SEARCHED_WIDTH = 96
TILTS = (0, -15, 15)  # Degrees, besides the quarter turns.
SIZES = 0.88 ** np.arange(11)  # Of `after`, as shares of the largest that fits in `before`.


@dataclass(frozen=True, eq=False)
class Warp:
    """From `after` to `before`: radial distortion about the center, and then a homography.

    Both work on places in `after` that run from -1 to 1 along its longer side.
    """

    homography: Matrix
    distortion: float = 0.0

    def places(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where those places lie in `before`, in pixels from its top left corner."""
        bulge = 1 + self.distortion * (x * x + y * y)
        across, down, depth = (a * x * bulge + b * y * bulge + c for a, b, c in self.homography)
        return np.asarray(across / depth, np.float32), np.asarray(down / depth, np.float32)

    def affine(self, after: Pixels) -> Matrix:
        """The affine transform that agrees with it around the center."""
        homography = self.homography / self.homography[2, 2]
        homography[:2, :2] -= np.outer(homography[:2, 2], homography[2, :2])
        homography[2, :2] = 0
        return np.asarray(homography @ np.linalg.inv(_to_pixels(after)), np.float64)


def find_warps(pair: Pair, small: Pair, transform: Matrix | None) -> Iterator[Warp]:
    """Warps with perspective, each followed by the same with distortion too.

    Args:
        small: the pair reduced, in sRGB.
        transform: an affine one that is nearly right, if any is known.
    """
    before, after = (to_depth(side[..., :3], np.uint8) for side in (small.before, small.after))
    to_pair = stretch(before, pair.before)
    if transform is None:
        start, widths = _by_color(before, after), WIDTHS
    else:
        start, widths = np.linalg.inv(to_pair) @ transform @ _to_pixels(pair.after), WIDTHS[2:]
    warp: Warp | None = Warp(start)
    for bends, some in ((False, widths), (True, WIDTHS[2:])):
        for width in some:
            warp = warp and _refined(before, after, warp, width, bends=bends)
        if warp:
            yield replace(warp, homography=to_pair @ warp.homography)


def unwarped(pair: Pair, warp: Warp, pixels: int) -> Pair:
    """The pair with `before` and its mask redrawn in the frame of `after`, in about that size."""
    affine = warp.affine(pair.after)
    area = min(pixels, abs(np.linalg.det(affine)) * pair.after[..., 0].size)
    x, y = _grid(pair.after, round((area * pair.after.shape[1] / len(pair.after)) ** 0.5))
    across, down = warp.places(x, y)
    scale = (abs(np.linalg.det(affine)) * pair.after[..., 0].size / x.size) ** 0.5

    def redrawn(values: Pixels) -> Floats:
        near, to_near = reduced_near(values, np.diag([scale, scale, 1]), 1)
        columns, rows = (np.float32(to_near[0, 0] / scale) * axis - 0.5 for axis in (across, down))
        return np.asarray(
            cv2.remap(np.nan_to_num(near), columns, rows, cv2.INTER_LINEAR), np.float32
        )

    before = np.dstack([redrawn(pair.before)[..., :3], redrawn(solid(pair.before)) > 0.99])
    mask = None if pair.mask is None else to_depth(redrawn(pair.mask), np.uint8)
    return replace(pair, before=before, mask=mask, scale=scale)


def _to_pixels(after: Pixels) -> Matrix:
    height, width = after.shape[:2]
    half = max(height, width) / 2
    return np.array([[half, 0, width / 2], [0, half, height / 2], [0, 0, 1]])


def _grid(after: Pixels, width: int) -> tuple[Floats, Floats]:
    """The places of the pixels of `after`, resized to that width."""
    sides = np.array(after.shape[1::-1])
    counts = np.maximum(np.rint(sides * width / sides[0]), 2).astype(int)
    x, y = (
        ((2 * np.arange(count) + 1) / count - 1).astype(np.float32) * np.float32(side / sides.max())
        for count, side in zip(counts, sides, strict=True)
    )
    return np.broadcast_arrays(x, y[:, None])  # type: ignore[return-value]


def _by_color(before: Bytes, after: Bytes) -> Matrix:
    """Slide `after` over `before` at several sizes. Only color tells a card's patches apart."""
    share = SEARCHED_WIDTH / max(before.shape)
    target = cv2.resize(before, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
    best, most = stretch(after, before) @ _to_pixels(after), -1.0
    height, width = target.shape[:2]
    tilts = [cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1) for tilt in TILTS]
    tilted = [
        cv2.warpAffine(target, tilt, (width, height), borderMode=cv2.BORDER_REPLICATE)
        for tilt in tilts
    ]
    for turns in range(4):
        turned = np.ascontiguousarray(np.rot90(after, turns))
        rotation = np.linalg.matrix_power(np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]), turns)
        for scale in SIZES * min(np.divide(target.shape[:2], turned.shape[:2])):
            size = (np.array(turned.shape[1::-1]) * scale).astype(int).clip(1).tolist()
            template = cv2.resize(turned, size, interpolation=cv2.INTER_AREA)
            # Blurred, it still matches a card that is seen at an angle.
            part, *wholes = (_blurred(side, max(size) / 24) for side in (template, *tilted))
            for tilt, whole in zip(tilts, wholes, strict=True):
                _, score, _, (x, y) = cv2.minMaxLoc(
                    cv2.matchTemplate(whole, part, cv2.TM_CCOEFF_NORMED)
                )
                if score > most:
                    place = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) @ _to_pixels(template)
                    upright = np.linalg.inv(np.vstack([tilt, (0, 0, 1)]))
                    best, most = stretch(target, before) @ upright @ place @ rotation, score
    return best


def _refined(before: Bytes, after: Bytes, warp: Warp, width: int, *, bends: bool) -> Warp | None:
    """None if the warp runs astray."""
    x, y = _grid(after, min(width, after.shape[1]))
    pitch = float(x[0, 1] - x[0, 0])
    wanted = _blurred(cv2.resize(after, x.shape[::-1], interpolation=cv2.INTER_AREA), 1)
    scale = abs(np.linalg.det(warp.affine(after))) ** 0.5 * after.shape[1] / x.shape[1]
    source = _blurred(before, float(np.clip(scale, 0.5, 30)))
    for _ in range(STEPS):
        across, down = warp.places(x, y)
        inside = (np.abs(across / before.shape[1] - 0.5) < 0.5) & (
            np.abs(down / len(before) - 0.5) < 0.5
        )
        if inside.mean() < 0.5 or abs(warp.distortion) > MOST_DISTORTION:
            return None
        some = np.flatnonzero(inside)[:: inside.size // FITTED_PIXELS + 1]
        seen = cv2.remap(
            source, across - 0.5, down - 0.5, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        colors = np.dstack([seen, np.ones_like(x)])
        targets = wanted.reshape(-1, 3)[some].T
        mixer = robust_least_squares(colors.reshape(-1, 4)[some].T, targets, 16, rounds=2)[0]
        predicted = np.einsum("hwi,ic->chw", colors, mixer)
        dy, dx = (
            slope.reshape(3, -1)[:, some] / pitch for slope in np.gradient(predicted, axis=(1, 2))
        )
        u, v = x.ravel()[some], y.ravel()[some]
        outward = dx * u + dy * v
        terms = [dx * u, dx * v, dx, dy * u, dy * v, dy, -outward * u, -outward * v]
        design = np.reshape([*terms, bends * outward * (u * u + v * v)], (9, -1))
        residual = (targets - predicted.reshape(3, -1)[:, some]).reshape(1, -1)
        step = robust_least_squares(design, residual, 16, rounds=2)[0][:, 0]
        nudge = np.eye(3) + np.append(step[:8], 0).reshape(3, 3)
        warp = Warp(warp.homography @ nudge, warp.distortion + float(step[8]))
        if np.abs(step).max() < SETTLED * pitch:
            break
    return warp


def _blurred(pixels: Pixels, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), sigma), np.float32)
