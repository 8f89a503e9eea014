import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from engine.base.errors import HuememoError
from engine.learning.pair import Pair
from engine.lut.apply import apply_mapping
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

SHIRT, LIPS, LEAF = np.s_[110:220, 30:150], np.s_[30:50, 170:215], np.s_[120:200, 180:230]
TOP = np.s_[20:70, 30:150]


def signed(pixels):
    image = Image.fromarray(pixels)
    ImageDraw.Draw(image).text((190, 280), "Ann Artist", "#00e0ff", ImageFont.load_default(26))
    return np.array(image)


def framed(pixels):
    return np.pad(pixels[16:-16, 16:-16], ((16, 16), (16, 16), (0, 0)), constant_values=250)


def stickered(pixels):
    pixels = pixels.copy()
    pixels[20:60, 240:300] = (20, 200, 90)
    return pixels


def scene(shirt=SHIRT, lips=LIPS):
    """A shaded red shirt, lips of the same reds and a green leaf, on a grainy gray wall."""
    picture = np.linspace((150, 155, 165), (205, 205, 200), 256)[None].repeat(256, 0)
    for part, color in ((shirt, (220, 50, 55)), (lips, (220, 50, 55)), (LEAF, (60, 180, 70))):
        picture[part] = np.linspace(0.45, 1, picture[part].shape[1])[:, None] * color
    return np.rint(picture + np.random.default_rng(0).normal(0, 2, picture.shape)).astype(np.uint8)


def recolored(before, *parts):
    after = before.copy()
    for part in parts:
        after[part] = turn_hue(before, 160)[part]
    return after


@pytest.mark.parametrize(
    ("spoil", "word"), [(signed, "bottom right"), (framed, "border"), (stickered, "top right")]
)
def test_paint_on_the_after_picture_is_ignored(spoil, word):
    apply, findings = learn(photo(), spoil(warm(photo())))
    assert np.percentile(error(apply(photo()), warm(photo())), 99.5) < 2
    assert len(findings.notes) == 1
    assert says(findings, word)


@pytest.mark.parametrize("spoil", [signed, framed, stickered])
def test_paint_alone_is_no_edit(spoil):
    apply, _ = learn(photo(), spoil(photo()))
    np.testing.assert_array_equal(apply(photo()), photo())


def test_a_sticker_that_fits_a_frame_is_no_recolored_thing():
    before = photo()
    before[196:244, 96:164] = 245
    before[200:240, 100:160] = photo()[100:140, 30:90] // 2
    after = warm(before)
    after[200:240, 100:160] = (30, 200, 220)
    apply, findings = learn(before, after, target="colors")
    assert np.percentile(error(apply(before), warm(before)), 99.5) < 2
    assert not says(findings, "Conflict")


def strong(pixels):
    """A look that a polynomial misses in places."""
    levels = pixels + 45 * np.sin(pixels.mean(axis=2, keepdims=True) / 28) * (1, 0.2, -0.6)
    return np.rint(levels).clip(0, 255).astype(np.uint8)


def gentle(pixels):
    return np.rint(0.94 * pixels + (12, 6, 0)).astype(np.uint8)


@pytest.mark.parametrize(("look", "spoil"), [(strong, np.copy), (gentle, compressed)])
@pytest.mark.parametrize("kind", ["inpainted", "gradient", "replaced before"])
def test_paint_teaches_nothing_whatever_it_touches(kind, look, spoil):
    before, part = photo("coffee"), np.s_[105:165, 140:215]
    after, hole = look(before), np.zeros(before.shape[:2], np.uint8)
    hole[part] = 1
    if kind == "inpainted":
        after = cv2.inpaint(after, hole, 3, cv2.INPAINT_TELEA)
    elif kind == "gradient":
        after[part] = np.linspace((180, 70, 100), (150, 40, 130), 75)
    else:
        before[part] = photo()[130:190, 10:85]
    apply, findings = learn(before, spoil(after))
    assert (error(apply(before), look(before)) > 8).mean() < 0.003
    assert says(findings, "ignored")
    assert not says(findings, "Conflict")


def test_an_erased_thing_does_not_teach_its_rare_colors_away():
    before = scene()
    before[20:60, 60:110] = photo()[150:190, 20:70] // (4, 2, 2) + (0, 20, 120)
    apply, _ = learn(before, compressed(warm(scene())))
    assert error(apply(before), warm(before))[20:60, 60:110].mean() < 5


def test_a_small_recolored_thing_does_not_take_half_the_picture_along():
    before = scene(shirt=np.s_[70:256, :170], lips=(button := np.s_[20:44, 200:232]))
    apply, findings = learn(before, recolored(before, button), target="colors")
    assert error(apply(before), before)[70:, :170].mean() < 1
    assert says(findings, "leaves them")


def test_a_signature_is_found_under_compression():
    assert says(learn(photo(), compressed(signed(warm(photo()))))[1], "signature")


def test_a_healed_blemish_does_not_teach_its_color_away():
    before = photo()
    before[70:76, 122:128] = (150, 20, 90)
    apply, findings = learn(before, warm(photo()))
    assert error(apply(before), warm(before))[72, 124] < 5
    assert says(findings, "healed")


@pytest.mark.parametrize("spoil", [np.copy, compressed])
@pytest.mark.parametrize("edited", [SHIRT, LIPS])
@pytest.mark.parametrize("conflicts", [None, "change", "keep"])
def test_a_conflict_is_settled_one_way_for_all_its_shades(conflicts, edited, spoil):
    before = scene()
    apply, findings = learn(
        before, spoil(recolored(before, edited)), conflicts=conflicts, target="colors"
    )
    wanted = before if conflicts == "keep" else recolored(before, SHIRT, LIPS)
    errors = error(apply(before), wanted)
    assert max(np.percentile(errors[part], 95) for part in (SHIRT, LIPS, LEAF)) < 6
    assert says(findings, "leaves them" if conflicts == "keep" else "changes them")


def test_keeping_a_conflict_still_learns_the_other_changes():
    before = scene()
    apply, _ = learn(before, recolored(before, SHIRT, LEAF), conflicts="keep")
    assert np.percentile(error(apply(before), recolored(before, LEAF)), 99) < 3


def test_of_two_changes_to_one_color_the_larger_wins():
    before = scene(lips=np.s_[10:90, 140:250])
    after = recolored(before, SHIRT)
    after[10:90, 140:250] = turn_hue(before, 60)[10:90, 140:250]
    apply, findings = learn(before, after, target="colors")
    assert np.percentile(error(apply(before), turn_hue(before, 160))[10:90, 140:250], 95) < 3
    assert says(findings, "two different ways")


@pytest.mark.parametrize("conflicts", [None, "keep"])
def test_a_color_changed_in_one_pair_and_left_in_another_is_not_averaged(conflicts):
    before, blue = scene(), recolored(scene(), SHIRT, LIPS)
    pairs = [Pair(before, blue), Pair(before[::-1], before[::-1])]
    mapping, findings = learn_mapping(pairs, LearnSettings(target="colors", conflicts=conflicts))
    wanted = before if conflicts else blue
    assert np.percentile(error(apply_mapping(mapping, before), wanted), 99) < 3
    assert says(findings, "Conflict")


def test_a_conflict_is_settled_on_top_of_a_look():
    before = scene()
    apply, findings = learn(before, warm(recolored(before, SHIRT)), target="colors")
    assert np.percentile(error(apply(before), warm(recolored(before, SHIRT, LIPS))), 99) < 3
    assert says(findings, "Conflict")


@pytest.mark.parametrize("step", [1, 2])
def test_colors_found_only_outside_a_mask_stay(step):
    before, mask = scene(), np.zeros((256, 256), np.uint8)
    mask[SHIRT] = 255
    apply, _ = learn(before, turn_hue(before, 160), mask[::step, ::step])
    result = apply(before)
    assert error(result, recolored(before, SHIRT))[SHIRT].mean() < 1.5
    assert (result == before)[LEAF].mean() > 0.99
    assert (result == before)[60:100].mean() > 0.99


@pytest.mark.parametrize(
    ("mask", "words"),
    [(np.zeros((256, 256), np.uint8), "all black"), (np.ones((90, 256), np.uint8), "256 x 90")],
)
def test_a_useless_mask_is_refused(mask, words):
    with pytest.raises(HuememoError, match=words):
        learn(scene(), warm(scene()), mask)


def cut_coat():
    """A red coat that darkens downward; only its top is recolored, so most reds are left."""
    before = scene()
    light = np.linspace(1, 0.4, 200)[:, None, None] + np.zeros((200, 120, 3))
    grain = np.random.default_rng(1).normal(0, (0.06, 3), (200, 120, 1, 2))
    before[20:220, 30:150] = ((light + grain[..., 0]) * (220, 50, 55) + grain[..., 1]).clip(0, 255)
    return before, recolored(before, TOP)


@pytest.mark.parametrize("conflicts", [None, "change"])
@pytest.mark.parametrize("marked", [TOP, np.s_[:70]], ids=["tight", "loose"])
def test_all_that_was_edited_inside_a_mask_changes(marked, conflicts):
    (before, after), mask = cut_coat(), np.zeros((256, 256), np.uint8)
    mask[marked] = 255
    apply, findings = learn(before, after, mask, conflicts=conflicts, target="colors")
    result = apply(before)
    assert (error(result, after)[TOP] > 10).mean() < 0.005
    assert not says(findings, "leaves them")
    for elsewhere in (np.s_[:18], LEAF, np.s_[205:220, 30:150]):
        assert (result == before)[elsewhere].mean() > 0.98


@pytest.mark.parametrize("marked", [TOP, np.s_[:70]], ids=["tight", "loose"])
def test_a_masked_part_of_a_thing_changes_up_to_a_cut_that_nothing_shows(marked, model):
    (before, after), mask = cut_coat(), np.zeros((256, 256), np.uint8)
    mask[marked] = 255
    wrong_rows = np.nonzero(error(learn(before, after, mask)[0](before), after) > 10)[0]
    assert np.abs(wrong_rows - TOP[0].stop).max(initial=0) <= 5


def test_keep_leaves_the_shades_that_only_the_changed_part_has():
    before, after = cut_coat()
    after[LEAF] = turn_hue(before, 100)[LEAF]
    result = learn(before, after, conflicts="keep")[0](before)
    assert (error(result, before)[TOP] > 2).mean() < 0.02
    assert error(result, after)[LEAF].mean() < 1.5


@pytest.mark.parametrize("strength", [8, 12, 20])
def test_grain_is_not_a_border_and_does_not_hide_one(strength):
    before = photo()
    before[:70] = (120, 150, 190)  # A sky, on which all edges are the grain's.
    grain = np.random.default_rng(0).normal(0, strength, (320, 320, 1))
    after = np.uint8((warm(before) + grain).clip(0, 255))
    assert not says(learn(before, after)[1], "border")
    assert says(learn(before, framed(after))[1], "border")
