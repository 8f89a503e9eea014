"""Pairs on which a learner is tempted to ruin other pictures."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.interpolate import PchipInterpolator

from engine.base.errors import HuememoError
from engine.learning.learn import learn_steps
from engine.learning.pair import Pair
from engine.lut.apply import apply_mapping
from engine.pipeline.pipeline import Pipeline
from engine.steps.learn import LearnSettings
from tests.learning.pairs import (
    compressed,
    error,
    learn,
    learn_mapping,
    photo,
    says,
    turn_hue,
    warm,
)

NAMES = ("astronaut", "coffee", "chelsea", "rocket")
GRAYS = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, -1, 3)
CUBE = np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8)


def as_bytes(levels):
    return np.rint(levels).clip(0, 255).astype(np.uint8)


def gray(pixels):
    return (pixels @ (0.2126, 0.7152, 0.0722))[..., None]


def random_edit(rng):
    low, high = rng.uniform(10, 25, 2) * rng.choice((-1, 1))
    curve = PchipInterpolator((0, 70, 185, 255), (0, 70 - low, 185 + high, 255))
    gains, power, turn = rng.uniform(0.8, 1.15, 3), rng.uniform(1.15, 1.4), rng.integers(20, 60)
    saturation, power = rng.choice((0.4, 1.5)), power ** rng.choice((-1, 1))
    edits = (
        curve,
        lambda p: 255 * (p / 255) ** power,
        lambda p: gray(p) + saturation * (p - gray(p)),
        lambda p: 255 * (p / 255) ** power * gains,
        lambda p: curve(turn_hue(p, turn)),
        warm,
    )
    edit = edits[rng.integers(len(edits))]
    return lambda pixels: as_bytes(edit(pixels))


SCENES = (
    lambda p: p,
    lambda p: p * (0.25, 0.28, 0.4),  # Night.
    lambda p: 160 + 0.3 * gray(p) + 0.15 * (p - gray(p)),  # Snow.
    lambda p: gray(p) * (0.55, 0.8, 1) + 0.2 * (p - gray(p)),  # Under water.
)


def randomly_spoiled(pixels, rng):
    image, (x, y) = Image.fromarray(pixels), rng.integers(5, 120, 2).tolist()
    kind, color = rng.integers(4), tuple(rng.integers(0, 256, 3).tolist())
    if kind == 1:
        ImageDraw.Draw(image).ellipse((x, y, x + 60, y + 45), color)
    if kind == 2:
        ImageDraw.Draw(image).text((x, y), "Draft 7", color, font_size=30, stroke_width=1)
    if kind == 3:
        image.paste(Image.fromarray(photo("rocket")[100:150, 120:180]), (x, y))
    pixels = np.array(image)
    return compressed(pixels, quality=int(rng.integers(75, 96))) if rng.random() < 0.5 else pixels


def random_case(seed):
    """The share of the edit that is missed on other pictures."""
    rng = np.random.default_rng(seed)
    edit, teacher = random_edit(rng), NAMES[rng.integers(3)]
    before = as_bytes(SCENES[rng.integers(len(SCENES))](photo(teacher)))
    apply, _ = learn(before, randomly_spoiled(edit(before), rng))
    unseen = np.hstack([photo(name)[:200:4, :300:4] for name in NAMES if name != teacher])
    return error(apply(unseen), edit(unseen)).mean() / error(unseen, edit(unseen)).mean()


@pytest.mark.parametrize("seed", range(8))
def test_the_result_is_never_further_from_the_truth_than_doing_nothing(seed):
    assert random_case(seed) < 1


@pytest.mark.parametrize("spoil", [np.copy, compressed])
def test_a_curve_taught_at_night_keeps_grays_gray_and_rising(spoil):
    before = as_bytes(SCENES[1](photo()))
    curve = PchipInterpolator((0, 60, 190, 255), (0, 42, 205, 255))
    result = learn(before, spoil(as_bytes(curve(before))))[0](GRAYS)[0].astype(int)
    assert np.ptp(result, axis=1).max() <= 3
    assert np.diff(result, axis=0).min() >= -1


@pytest.mark.parametrize("spoil", [np.copy, compressed])
def test_a_lassoed_recolor_leaves_distant_hues_bit_exact(spoil):
    before = photo()
    after, suit = before.copy(), before[..., 0] > before[..., 1] + 60.0
    suit[:150] = False
    after[suit] = before[suit][:, ::-1]
    mapping, _ = learn_mapping([Pair(before, spoil(after))], LearnSettings(target="colors"))
    result = apply_mapping(mapping, CUBE)
    cool = CUBE[..., 0] + 90.0 < CUBE[..., 1]
    np.testing.assert_array_equal(result[cool], CUBE[cool])


@pytest.mark.parametrize("spoil", [np.copy, compressed])
def test_a_recolored_shirt_takes_only_its_shades_along(spoil):
    rng = np.random.default_rng(0)
    before = as_bytes(gray(photo()) * (0.9, 0.95, 1))
    before[100:260, 60:240] = rng.normal(0, 2, (160, 180, 3)) + np.outer(
        np.linspace(0.4, 1, 180), (200, 40, 50)
    )
    after = before.copy()
    after[100:260, 60:240] = before[100:260, 60:240, ::-1]
    mapping, _ = learn_mapping([Pair(before, spoil(after))], LearnSettings(target="colors"))
    assert np.percentile(error(apply_mapping(mapping, before), after), 90) < 1.5
    moved = (apply_mapping(mapping, CUBE) != CUBE).any(axis=2)
    assert moved.mean() < 0.15
    assert not moved[CUBE[..., 0] < CUBE[..., 1:].max(axis=2) - 15.0].any()


def test_a_pale_thing_recolored_in_a_jpeg_gets_its_whole_change():
    before, thing = as_bytes(gray(photo()).repeat(3, axis=2)), np.s_[96:256, 64:240]
    folds = np.outer(np.linspace(0.8, 1, 176), (170, 215, 205))
    before[thing] = folds + np.random.default_rng(0).normal(0, 1, (160, 176, 3))
    after = before.copy()
    after[thing] = as_bytes(before[thing] * (1.3, 1, 0.6))
    mapping, _ = learn_mapping([Pair(before, compressed(after))], LearnSettings(target="colors"))
    missed = apply_mapping(mapping, before).astype(int) - after
    assert np.abs(missed[thing].mean(axis=(0, 1))).max() < 1


def test_a_thing_recolored_on_white_leaves_the_black_that_it_never_showed():
    before = np.full((200, 200, 3), 250, np.uint8)
    before[:30] = np.linspace(120, 250, 200)[:, None]
    noise = np.random.default_rng(0).normal(0, 2, (120, 120, 3))
    before[50:170, 40:160] = noise + np.outer(np.linspace(0.7, 1, 120), (200, 35, 35))
    after = before.copy()
    after[50:170, 40:160] = before[50:170, 40:160, ::-1]
    mapping, _ = learn_mapping([Pair(before, after)], LearnSettings(target="colors"))
    assert np.abs(apply_mapping(mapping, GRAYS).astype(int) - GRAYS).max() <= 6


@pytest.mark.parametrize("quality", [80, 85, 90])
def test_a_look_on_one_large_hue_beside_black_and_white_is_not_selective(quality):
    suit = photo()[144:]
    apply, _ = learn(suit, compressed(warm(suit), quality=quality))
    sky = photo("rocket")
    assert error(apply(sky), warm(sky)).mean() < 0.2 * error(sky, warm(sky)).mean()


def test_a_black_backdrop_stays_black_under_a_steep_curve():
    before = photo()
    before[:, :60], before[:, -60:] = 0, 255
    after = as_bytes(255 * ((before + gray(before)) / 510) ** (1.5, 1.05, 0.6))
    ends = GRAYS[:, [0, -1]]
    np.testing.assert_array_equal(learn(before, after)[0](ends), ends)


def test_a_gentle_look_survives_resizing():
    before = photo("rocket")
    truth = as_bytes(gray(before) + 1.12 * (before - gray(before)))
    apply, _ = learn(before, np.array(Image.fromarray(truth).resize((256, 171))))
    assert error(apply(before), truth).mean() < 0.4 * error(before, truth).mean()


@pytest.mark.parametrize("spoil", [np.copy, compressed])
def test_two_retouches_that_disagree_give_a_smooth_compromise(spoil):
    powers = {"astronaut": 1.6, "coffee": 1.1}
    pairs = [Pair(photo(n), as_bytes(255 * (photo(n) / 255) ** p)) for n, p in powers.items()]
    pairs[1] = Pair(pairs[1].before, spoil(pairs[1].after))
    steps, findings = learn_steps(pairs, LearnSettings())
    ramps = np.linspace(np.full((9, 3), 0.3), CUBE[0, :9] / 512 + 0.5, 200, axis=1, dtype="f4")
    result = Pipeline(steps).apply(ramps)
    assert (ramps**1.6 < result + 0.01).all()
    assert (result < ramps**1.1 + 0.01).all()
    assert np.abs(np.diff(result, 2, axis=1)).max() < 0.001
    assert says(findings, "compromise")


@pytest.mark.parametrize(
    "edit",
    [lambda p: p // 64 * 85, lambda p: np.uint8(255 * (gray(p) > 110)).repeat(3, axis=2)],
    ids=["posterize", "threshold"],
)
def test_steps_do_not_ring(edit):
    result = learn(photo(), edit(photo()))[0](CUBE)
    darker, lighter = (edit(as_bytes(CUBE + shift)) for shift in (-4.0, 4.0))
    assert ((darker <= result) & (result <= lighter)).mean() > 0.999


@pytest.mark.parametrize(
    "edit",
    [
        lambda p: p // 43 * 51,
        lambda p: np.uint8(255 * (gray(p) > 110)).repeat(3, axis=2),
        lambda p: np.uint8(gray(p) // 52 * 63).repeat(3, axis=2),
    ],
    ids=["posterize", "threshold", "gray steps"],
)
def test_steps_from_a_jpeg_do_not_ring_and_are_not_taken_for_paint(edit):
    apply, findings = learn(photo(), compressed(edit(photo())))
    result = apply(CUBE).astype(int)
    darker, lighter = (edit(as_bytes(CUBE + shift)) for shift in (-4.0, 4.0))
    assert ((darker <= result + 5) & (result - 5 <= lighter)).mean() > 0.999
    assert findings.notes == ()


def test_a_hald_image_is_learned_unless_it_was_compressed():
    levels = np.indices((36,) * 3).reshape(3, 216, 216)[::-1]
    hald = as_bytes(np.moveaxis(levels, 0, 2) * 255 / 35)
    assert error(learn(hald, warm(hald))[0](CUBE), warm(CUBE)).mean() < 0.3
    with pytest.raises(HuememoError, match=r"Hald image.*compressed.*PNG"):
        learn(hald, compressed(warm(hald)))


def test_a_large_hald_image_with_subsampled_chroma_is_refused():
    levels = np.indices((100,) * 3).reshape(3, 1000, 1000)[::-1]
    hald = as_bytes(np.moveaxis(levels, 0, 2) * 255 / 99)
    with pytest.raises(HuememoError, match="Hald image"):
        learn(hald, compressed(warm(hald), quality=100))


def test_a_few_changed_pixels_of_common_colors_are_reported():
    before = np.tile(photo() // 2, (8, 8, 1))
    after = before.copy()
    after[1001:1003, 777:792] += 60
    assert says(learn(before, after)[1], "30 pixels were redrawn")


def test_thirty_pixels_in_twenty_million_are_learned():
    before = np.tile(photo() // 2, (14, 14, 1))
    after = before.copy()
    before[2001:2006, 1777:1783], after[2001:2006, 1777:1783] = (20, 240, 230), (240, 200, 20)
    apply, findings = learn(before, after)
    assert findings.edit_size > 0
    assert error(apply(before[2001:2002]), after[2001:2002]).max() < 2
