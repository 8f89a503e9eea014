"""Pairs in another perspective or through a lens. scikit-image makes the warps."""

import numpy as np
import pytest
from PIL import Image
from skimage.transform import ProjectiveTransform, warp

from engine.learning.pair import Pair
from engine.learning.register.registration import register
from engine.lut.apply import apply_mapping
from engine.steps.learn import LearnSettings
from tests.learning.pairs import error, learn, learn_mapping, photo, says, warm


def photographed(pixels, corners, distortion, size=(300, 400)):
    """`pixels` with their corners at those (x, y), on a gray ground, through a lens."""
    height, width = pixels.shape[:2]
    own = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    homography = ProjectiveTransform.from_estimate(np.array(corners), own)
    center = np.array(size[::-1]) / 2

    def source(places):
        offsets = (places - center) / center.max()
        bulge = 1 + distortion * (offsets**2).sum(axis=1, keepdims=True)
        return homography(center + offsets * bulge * center.max())

    return warp(pixels, source, output_shape=size, order=3, cval=110, preserve_range=True)


def card(gap=10, ground=25):
    colors = np.random.default_rng(4).integers(40, 225, (4, 6, 3))
    colors[3] = np.linspace(238, 50, 6)[:, None]
    lines = [np.arange(count * 60 + 10) for count in (4, 6)]
    pixels = colors[(lines[0] // 60).clip(0, 3)[:, None], (lines[1] // 60).clip(0, 5)]
    pixels[(lines[0] % 60 < gap)[:, None] | (lines[1] % 60 < gap)] = ground
    return pixels.astype(np.uint8)


def camera(pixels):
    """Dull, dark and bluish."""
    return 255 * ((0.8 * pixels + 0.2 * pixels.mean(axis=2, keepdims=True)) / 255) ** (
        1.25,
        1.15,
        1.05,
    )


@pytest.mark.parametrize(
    "corners",
    [[(70, 60), (340, 45), (355, 255), (55, 230)], [(330, 250), (90, 240), (100, 85), (320, 70)]],
    ids=["at an angle", "upside down"],
)
def test_a_noisy_photo_of_a_color_card_teaches_a_smooth_correction(corners):
    shot = photographed(camera(card()), corners, 0.04)
    shot = (shot + np.random.default_rng(0).normal(0, 4, shot.shape)).clip(0, 255)
    apply, findings = learn(np.rint(shot).astype(np.uint8), card())
    assert says(findings, "perspective")
    scene = np.rint(camera(photo())).astype(np.uint8)
    assert error(apply(scene), photo()).mean() < 0.25 * error(scene, photo()).mean()
    ramp = np.repeat(np.linspace(0.1, 0.9, 200, dtype=np.float32), 3).reshape(1, -1, 3)
    slopes = np.diff(apply(ramp), axis=1) / np.diff(ramp, axis=1)
    assert 0.6 < slopes.min() < slopes.max() < 1.6


@pytest.mark.parametrize(
    ("printed", "reference"),
    [
        (card(gap=17), card()),
        (card(), card(ground=255)),
        (card(ground=250), card()),
        (card(ground=250), np.pad(card(ground=255), ((70, 70), (70, 70), (0, 0)), "maximum")),
    ],
    ids=["wider", "white in the reference", "white in the photo", "on a page"],
)
def test_a_card_whose_gaps_differ_from_its_reference_teaches_colors_alone(printed, reference):
    shot = photographed(camera(printed), [(50, 50), (350, 45), (355, 255), (45, 250)], 0)
    shot = (shot + np.random.default_rng(0).normal(0, 3, shot.shape)).clip(0, 255)
    mapping, findings = learn_mapping(
        [Pair(np.rint(shot).astype(np.uint8), reference)], LearnSettings()
    )
    assert says(findings, "24 patches")
    assert not says(findings, "poor")
    scene = np.rint(camera(photo())).astype(np.uint8)
    assert (
        error(apply_mapping(mapping, scene), photo()).mean() < 0.25 * error(scene, photo()).mean()
    )


def test_lens_distortion_is_undone():
    whole = [(0, 0), (320, 0), (320, 320), (0, 320)]
    after = photographed(warm(photo()), whole, -0.04, (320, 320)).clip(0, 255).astype(np.uint8)
    pair = register(Pair(photo(), after))
    assert pair.facts[0].distorted
    shown = (pair.before[..., 3] > 0) & (pair.after[..., 3] > 0)
    assert error(warm(pair.before[..., :3] * 255) / 255, pair.after)[shown].mean() < 2


def test_the_plainest_alignment_that_fits_is_preferred():
    after = Image.fromarray(warm(photo())).resize((250, 250), box=(10, 20, 300, 310))
    (moved,) = register(Pair(photo(), np.array(after))).facts
    assert not moved.perspective
