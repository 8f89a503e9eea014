import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.steps.learn import LearnSettings
from tests.learning.pairs import error, learn, learn_mapping, photo, sprite, swapped, warm

RED, BLUE = (200, 50, 50), (50, 80, 200)
colors = st.tuples(*[st.integers(0, 255)] * 3)


def row(*pixels):
    return np.uint8([pixels])


@settings(max_examples=15)
@given(st.dictionaries(colors, colors, min_size=1, max_size=4))
def test_named_colors_map_exactly(swaps):
    apply, _ = learn(None, None, colors=tuple(swaps.items()))
    np.testing.assert_array_equal(apply(row(*swaps)), row(*swaps.values()))


def test_shading_follows_and_distant_colors_stay():
    apply, findings = learn(None, None, colors=((RED, BLUE),))
    light = np.linspace(0.35, 1.15, 30)[None, :, None]
    assert error(apply(np.uint8(light * RED)), np.uint8(light * BLUE)).max() < 3
    assert error(apply(row((216, 111, 111))), row((111, 132, 216))) < 6
    others = row((0, 0, 0), (128, 128, 128), (255, 255, 255), (60, 170, 60), (240, 200, 40), BLUE)
    np.testing.assert_array_equal(apply(others), others)
    assert findings.edit_size > 10


def test_ordinary_swatches_need_no_exact_colors_and_so_export_whole():
    mapping, _ = learn_mapping([], LearnSettings(colors=((RED, BLUE),), keep=((190, 80, 70),)))
    assert mapping.exact is None


def test_keep_protects_a_neighbor():
    lips = (190, 70, 80)
    apply, _ = learn(None, None, colors=((RED, BLUE),), keep=(lips,))
    np.testing.assert_array_equal(apply(row(RED, lips)), row(BLUE, lips))
    assert error(apply(row((188, 71, 81))), row((188, 71, 81))) < 1.5


def test_swatches_correct_a_pair_and_leave_the_rest_of_its_look():
    suit, flag = (220, 100, 60), (40, 40, 110)
    apply, _ = learn(photo(), warm(photo()), colors=((flag, (30, 100, 60)),), keep=(suit,))
    np.testing.assert_array_equal(apply(row(suit, flag)), row(suit, (30, 100, 60)))
    assert error(apply(row((176, 80, 48))), row((176, 80, 48))) < 1
    grays = row((60, 60, 60), (180, 180, 180))
    assert error(apply(grays), warm(grays)).max() < 1


def test_a_swatch_overrules_an_exact_color():
    after = swapped(sprite(), {RED: BLUE, (90, 160, 70): (1, 2, 3)})
    apply, _ = learn(sprite(), after, keep=((90, 160, 70),))
    np.testing.assert_array_equal(apply(sprite()), swapped(sprite(), {RED: BLUE}))


def test_unseen_keep_changes_only_the_named_colors():
    apply, _ = learn(None, None, colors=((RED, BLUE),), unseen="keep")
    np.testing.assert_array_equal(apply(row(RED, (199, 50, 50))), row(BLUE, (199, 50, 50)))


def deepest_dip(apply, color):
    """How far brightness falls back, in levels, along the ramp from black through a color."""
    ramp = np.float32(np.linspace(0, 1, 256)[None, :, None] * color / max(color))
    light = 255 * apply(ramp)[0].clip(0, 1) @ (0.299, 0.587, 0.114)
    return (np.maximum.accumulate(light) - light).max()


@settings(max_examples=15)
@given(st.sets(st.integers(0, 255), min_size=1, max_size=3), st.data())
def test_a_gray_ramp_keeps_rising_if_the_swatches_do(levels, data):
    levels = sorted({level // 15 * 15 for level in levels})
    targets = data.draw(st.sets(st.integers(0, 255), min_size=len(levels), max_size=len(levels)))
    swaps = tuple(
        ((old,) * 3, (new,) * 3) for old, new in zip(levels, sorted(targets), strict=True)
    )
    assert deepest_dip(learn(None, None, colors=swaps)[0], (1, 1, 1)) < 1


@pytest.mark.parametrize(
    "swaps",
    [
        {(60, 50, 40): (200, 170, 140)},
        {(240, 220, 200): (60, 40, 30)},
        {RED: (40, 10, 10)},
        {(100, 25, 25): (170, 60, 60), RED: RED},
    ],
)
def test_the_shades_of_a_color_keep_their_order(swaps):
    assert deepest_dip(learn(None, None, colors=tuple(swaps.items()))[0], next(iter(swaps))) < 2


def test_lifting_black_lifts_tinted_shadows_and_no_bright_color():
    apply, _ = learn(None, None, colors=(((0, 0, 0), (64, 64, 64)),))
    assert deepest_dip(apply, (240, 190, 150)) < 1
    others = row(RED, BLUE, (240, 190, 150), (135, 135, 135), (255, 255, 255))
    np.testing.assert_array_equal(apply(others), others)


def test_the_purer_folds_of_a_pale_garment_follow():
    mint, navy = (141, 202, 188), (0, 51, 160)
    folds = np.uint8(255 * (np.array(mint) / 255) ** np.linspace(1.2, 3, 8)[None, :, None])
    result = learn(None, None, colors=((mint, navy),))[0](folds).astype(int)
    assert (result[..., 2] > result[..., 1] + 40).all()


@pytest.mark.parametrize("pale", [(141, 202, 188), (225, 170, 205), (150, 185, 230)])
def test_the_highlights_of_a_pale_garment_follow_and_light_grays_stay(pale):
    dark = np.array((60, 20, 10))
    apply, _ = learn(None, None, colors=((pale, tuple(dark.tolist())),))
    white = np.linspace(0.2, 0.7, 6)[None, :, None]
    highlights = np.uint8(pale + white * (255 - np.array(pale)))
    moved = (highlights.astype(int) - apply(highlights)).sum(axis=2)
    assert (moved > 0.75 * (1 - white[..., 0]) * (pale - dark).sum()).all()
    grays = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, -1, 3)
    np.testing.assert_array_equal(apply(grays), grays)


def test_range_says_how_far_shades_reach():
    cube = np.random.default_rng(0).integers(0, 256, (60, 60, 3), np.uint8)
    near, usual, far = (
        (learn(None, None, colors=((RED, BLUE),), range=reach)[0](cube) != cube).any(axis=2)
        for reach in (0.5, 1, 2)
    )
    assert 0 < 1.5 * near.sum() < usual.sum() < far.sum() / 1.5


def test_a_pale_color_made_dark_does_not_amplify_the_chroma_noise_of_a_jpeg():
    apply, _ = learn(None, None, colors=(((141, 202, 188), (0, 51, 160)),), range=2)
    # Two highlights, each three times with the same luma and a little more or less chroma.
    shades = np.uint8([[(164, 213, 202)], [(187, 223, 215)]]) + np.outer([-1, 0, 1], (4, -2, -1))
    assert np.ptp(apply(np.uint8(shades)).astype(int), axis=1).max() <= 10
    white = np.full((1, 1, 3), 255, np.uint8)
    np.testing.assert_array_equal(apply(white), white)


def test_a_red_swatch_spares_brown_skin():
    apply, _ = learn(None, None, colors=(((185, 47, 49), (64, 160, 240)),))
    skin = np.uint8([[(155, 88, 65), (170, 105, 85), (120, 66, 48)]])
    np.testing.assert_array_equal(apply(skin), skin)
