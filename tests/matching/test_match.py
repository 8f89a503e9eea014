"""The `match` step. Each pass of the feature model is slow, so most tests go by statistics."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from skimage import data as samples

import engine
from engine.cli.main import main
from engine.matching.correspondence import Matches
from engine.matching.exposure import estimate_exposure
from engine.matching.patches import CLUSTERS, TONES
from engine.matching.response import CAMERA, LEVELS, LINEAR, Correction
from engine.recipe.archive import pack
from engine.recipe.ready import from_bytes
from engine.steps.adjustment import Adjustment
from engine.steps.tile import Place, Tile
from tests.matching.scenes import missed, relit, views
from tests.pictures import mean_difference, painting, save, warm

HERO, OTHER_VIEW = views()
RAMP = np.linspace(0, 1, 256, dtype=np.float32)[None, :, None].repeat(3, 2)


@pytest.fixture(scope="module")
def shoot(model):
    return engine.match(HERO)


def prepared(look, pixels, mask=None):
    return look.pipeline().prepare([pixels], mask=mask)[0]


def test_another_view_in_other_light_is_matched_and_told_in_stops(shoot):
    given = relit(OTHER_VIEW, -0.8, 0.25)
    fused, result = prepared(shoot, given), np.empty_like(given)
    fused.apply(given, None, None, result)
    assert missed(result, OTHER_VIEW, given) < 0.2
    assert fused.remarks[0].data["stops"] == pytest.approx(0.8, abs=0.12)
    assert fused.remarks[0].data["warmth"] == pytest.approx(-0.25, abs=0.05)


def test_a_frame_that_is_right_barely_moves(shoot):
    assert mean_difference(shoot.apply(OTHER_VIEW), OTHER_VIEW) < 1


def test_another_scene_is_left_alone_and_named(shoot):
    fused = prepared(shoot, relit(samples.chelsea(), -1))
    assert fused.operators[0].stages == ()
    assert fused.remarks[0].urgent
    assert "not matched" in fused.remarks[0].text


def test_each_picture_follows_the_reference_that_it_resembles(model):
    cat = samples.chelsea()
    look = engine.match([relit(HERO, -1.5), cat[:, :350]])
    given = relit(cat[:, 100:], -0.7)
    assert missed(look.apply(given), cat[:, 100:], given) < 0.2


def test_a_darker_face_keeps_its_tone(model):
    portrait = samples.astronaut()[40:210, 140:310]
    rows, columns = np.indices(portrait.shape[:2])
    face = (((rows - 85) / 62) ** 2 + ((columns - 85) / 48) ** 2 < 1)[..., None]
    darker = np.where(face, relit(portrait, -1.5, 0.1), portrait)
    assert mean_difference(engine.match(portrait).apply(darker), darker) < 3


def test_a_look_is_taken_from_another_view_and_is_smooth(model):
    def graded(pixels):
        return warm((pixels + pixels.mean(-1, keepdims=True)) / 2)

    fused = prepared(engine.match(graded(HERO), look=True), OTHER_VIEW)
    result, grays = np.empty_like(OTHER_VIEW), np.empty_like(RAMP)
    fused.apply(OTHER_VIEW, None, None, result)
    fused.apply(RAMP, None, None, grays)
    assert missed(result, graded(OTHER_VIEW), OTHER_VIEW) < 0.35
    steps = np.diff(grays[0].mean(-1)) * 255
    assert 0 <= steps.min() <= steps.max() < 2.5


def test_a_look_shows_in_another_scene(model):
    def faded(pixels):
        """Teal shadows and cream highlights."""
        return np.rint([10, 40, 55] + pixels * np.array([0.96, 0.8, 0.62])).astype(np.uint8)

    given = samples.astronaut()[::2, ::2]
    result = engine.match(faded(HERO), look=True).apply(given)
    assert missed(result, faded(given), given) < 0.55


def test_a_backdrop_near_white_does_not_mislead(model):
    def on_white(pixels):
        return np.pad(pixels, ((0, 0), (200, 200), (0, 0)), constant_values=250)

    given = relit(on_white(HERO), 0.3, 0.4)
    result = engine.match(on_white(HERO)).apply(given)
    assert missed(result[:, 200:-200], HERO, given[:, 200:-200]) < 0.25


def test_a_filter_with_features_needs_the_model_and_holds_only_clusters(shoot, no_model):
    again = from_bytes(pack(shoot.steps, (), shoot.about))
    (reference,) = again.steps[0].references
    assert len(reference.tones) <= CLUSTERS
    assert again.fingerprint == shoot.fingerprint
    with pytest.raises(engine.HuememoError, match="feature model"):
        shoot.apply(HERO)


def test_a_black_and_white_look_carries_over_to_any_scene(no_model):
    gray = samples.camera()[..., None].repeat(3, 2)
    assert np.ptp(engine.match(gray, look=True).apply(OTHER_VIEW), axis=-1).mean() < 2


def test_a_black_and_white_picture_is_not_tinted(no_model):
    gray = relit(HERO, -1)[..., [1, 1, 1]]
    assert not np.ptp(engine.match(warm(HERO)).apply(gray), axis=-1).any()


def test_hdr_highlights_follow_the_exposure(no_model):
    bright = HERO.astype(np.float32) / 128
    result = engine.match(bright).apply((bright + 0.055) * 0.8 - 0.055)
    np.testing.assert_allclose(result[bright > 1.3], bright[bright > 1.3], rtol=0.02)


@pytest.mark.parametrize("look", [False, True])
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 700, 3), (40, 30, 4)])
@pytest.mark.parametrize("value", [0, 1, np.nan])
def test_blank_and_odd_pictures_pass(no_model, look, shape, value):
    pixels = np.full(shape, value, np.float32)
    result = engine.match(painting(), look=look).apply(pixels)
    assert np.isnan(value) or np.isfinite(result).all()


def test_what_is_transparent_does_not_count(no_model):
    sprite = np.dstack([HERO, np.full(HERO.shape[:2], 255, np.uint8)])
    given = np.vstack([np.dstack([relit(HERO, -1), sprite[..., 3]]), np.full_like(sprite, 255)])
    given[len(HERO) :, :, 3] = 0
    assert mean_difference(engine.match(sprite).apply(given)[: len(HERO)], sprite) < 2
    with pytest.raises(engine.HuememoError, match="transparent"):
        engine.match(sprite * np.uint8([1, 1, 1, 0]))


@given(st.tuples(*[st.floats(-4, 4).filter(bool)] * 3), st.sampled_from([CAMERA, LEVELS, LINEAR]))
def test_white_stays_white_and_nothing_else_clips(stops, response):
    curves = Correction(np.array(stops), response).tables()[-1].curves
    assert curves[[0, -1]].tolist() == [[0, 0, 0], [1, 1, 1]]
    assert (np.diff(curves, axis=0) > 0).all()


def test_a_sky_with_one_clipped_channel_darkens_without_turning_violet():
    darken = Adjustment(Correction(np.full(3, -1.4), CAMERA).tables())
    sky, white = darken.apply(Tile(np.float32([[[0.9, 0.93, 1], [1, 1, 1]]]), Place(0, 0, 1, 2)))[0]
    assert np.ptp(sky) < 0.15
    assert white.tolist() == [1, 1, 1]


def test_a_wall_whose_red_just_clipped_darkens_without_turning_pink():
    stops = np.array([-0.8, -0.45, 0.1])
    wall = np.float32([[[1, 0.9, 0.76]]])
    result = Adjustment(Correction(stops, LEVELS).tables()).apply(Tile(wall, Place(0, 0, 1, 1)))
    np.testing.assert_allclose(result, wall * 2 ** (stops / 2.2), atol=0.03)


@pytest.mark.parametrize("flicker", [0, 0.4])
def test_the_frames_of_a_pan_come_out_in_one_light(no_model, tmp_path, flicker):
    truths = [HERO[:160, 6 * at : 6 * at + 200] for at in range(6)]
    frames = [relit(each, -0.5 - flicker * (at % 2)) for at, each in enumerate(truths)]
    first, *rest = map(Image.fromarray, frames)
    first.save(tmp_path / "pan.png", save_all=True, append_images=rest)
    engine.match(truths[2]).save(tmp_path / "a.huememo")
    main(["run", *(str(tmp_path / n) for n in ("a.huememo", "pan.png")), "-o", f"{tmp_path}/out"])
    with Image.open(tmp_path / "out" / "pan.png") as result:
        means = [np.mean(frame.convert("RGB")) for frame in ImageSequence.Iterator(result)]
    errors = np.array(means) - np.mean(truths, axis=(1, 2, 3))
    assert np.ptp(errors) < 1
    assert np.abs(errors).max() < 3


def test_the_command_and_a_recipe_agree_and_say_what_they_did(
    no_model, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "hero.png", HERO)
    save(tmp_path / "shoot" / "dark.png", relit(HERO, -1))
    (tmp_path / "r.yaml").write_text("steps: [match: {reference: hero.png}]")
    assert main(["match", "hero.png", "-o", "m.huememo"]) == 0
    assert "color statistics" in capsys.readouterr().out
    assert engine.load("r.yaml").fingerprint == engine.load("m.huememo").fingerprint
    assert main(["run", "m.huememo", "shoot", "-o", "out", "--json"]) == 0
    (picture,) = json.loads(capsys.readouterr().out)["pictures"]
    assert (picture["stops"], picture["warmth"]) == pytest.approx((1, 0), abs=0.05)
    assert picture["matched_by"] == "statistics"


def test_a_damaged_reference_is_refused(no_model):
    look = engine.match(painting())
    (reference,) = look.steps[0].references
    broken = replace(look.steps[0], references=(replace(reference, sizes=reference.sizes * 0),))
    with pytest.raises(engine.HuememoError, match="not a sound"):
        from_bytes(pack([broken], (), look.about))


def ball(color, left=20):
    """A shaded ball with a white label, on a green ground."""
    rows, columns = np.indices((120, 160))
    away = np.hypot(rows - 60, columns - left - 35) / 35
    picture = painting(3) // 8 + np.uint8([50, 110, 60])
    picture[away < 1] = np.outer(1.1 - 0.4 * away[away < 1] ** 2, color)
    picture[56:64, left + 25 : left + 45] = 255
    return picture, away < 1


@pytest.mark.parametrize("how", ["color", "swatch and mask", "marked reference"])
def test_an_object_gets_the_given_color_and_keeps_its_shading(no_model, how):
    (right, _), (given, mask) = ball((200, 30, 45), 70), ball((180, 50, 35), 70)
    if how == "color":
        result = engine.match(color="#b41b28").apply(given)
    elif how == "swatch and mask":
        swatch = np.full((8, 8, 3), (180, 27, 40), np.uint8)
        result = engine.match(swatch, look=True).apply(given, mask=mask)
    else:
        reference, marked = ball((200, 30, 45))
        look = engine.match(reference, look=True, mask=marked)
        result = from_bytes(look.to_bytes()).apply(given)
    assert missed(result[mask], right[mask], given[mask]) < 0.15
    assert np.abs(result[~mask] - given[~mask].astype(int)).max() <= 1


def test_a_marked_object_is_found_again_and_nothing_else_changes(model):
    reference, marked = ball((200, 30, 45))
    (right, _), (given, mask) = ball((40, 60, 190), 70), ball((180, 50, 35), 70)
    look = engine.match(reference, look=True, mask=marked, color="#2436ab")
    result = from_bytes(pack(look.steps, (), look.about)).apply(given)
    assert missed(result[mask], right[mask], given[mask]) < 0.2
    assert (result[:, :60] == given[:, :60]).all()


def test_the_correction_changes_smoothly_from_one_camera_response_to_another():
    own = np.random.default_rng(0).uniform(0.05, 0.7, (60, TONES, 3)).astype(np.float32)
    ends = [Correction(np.full(3, 0.9), response)(own) for response in (CAMERA, LINEAR)]
    ones, things, ramps = np.ones(60, np.float32), np.eye(10, dtype=np.float32).repeat(6, 0), []
    for share in np.linspace(0, 1, 400):
        wanted = ((1 - share) * ends[0] + share * ends[1]).astype(np.float32)
        found = estimate_exposure(
            Matches(own, wanted, ones, ones / 20, things), hdr=False, gray=False
        )
        ramps.append(found.correction(RAMP[0].astype(float)))
    assert np.abs(np.diff(ramps, axis=0)).max() < 0.35 * np.abs(ramps[0] - ramps[-1]).max()
