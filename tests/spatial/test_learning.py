from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import engine
from engine.color.icc import from_srgb, to_srgb
from engine.learning.pair import Pair
from engine.learning.register.registration import register
from engine.learning.spatial.separate import separate
from engine.pipeline.export import export_table
from engine.pipeline.pipeline import Pipeline
from engine.report.sheet import Sheet
from engine.report.show import show
from engine.report.words import describe
from engine.steps.learn import LearnSettings
from tests.learning.pairs import compressed, error, photo, warm
from tests.lut.looks import PROFILES
from tests.spatial import edits

pytestmark = pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")


def missed(look, edit, name="chelsea"):
    """The share of the edit that is missed on another picture."""
    other = photo(name)
    return error(look.apply(other), edit(other)).mean() / error(other, edit(other)).mean()


def local_steps(before, after):
    pair = Pair(before, after)
    early, late, *_ = separate([pair], [pair], LearnSettings())
    return [*early, *late]


def words(steps):
    return " ".join(step.describe() for step in steps)


def stickered(pixels):
    pixels = pixels.copy()
    pixels[200:260, 30:120] = (20, 200, 90)
    return pixels


def warm_vignette(pixels):
    return warm(edits.vignette(pixels))


@pytest.fixture(scope="module")
def vignetted():
    return engine.learn(photo(), warm_vignette(photo()))


@pytest.mark.parametrize(
    ("edit", "word"),
    [
        (edits.graduated, "darkens the top"),
        (edits.clarity, "more local contrast"),
        (edits.glow, "glow"),
        (edits.soft_glow, "glow"),
        (edits.bloom, "glow"),
        (edits.lifted, "shadows lifted"),
        (edits.sharpened, "sharpening"),
    ],
)
def test_an_effect_is_named_and_repeated_on_another_picture(edit, word):
    steps, other = local_steps(photo(), edit(photo())), photo("coffee")
    assert word in words(steps)
    left = error(Pipeline(steps).apply(other), edit(other)).mean()
    assert left < 0.4 * error(other, edit(other)).mean()


def test_several_effects_and_a_look_are_learned_from_a_stickered_jpeg():
    def edit(pixels):
        return edits.clarity(warm_vignette(pixels))

    look = engine.learn(photo(), compressed(stickered(edit(photo())), quality=92))
    assert missed(look, edit) < 0.2


@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket"])
@pytest.mark.parametrize("quality", [40, 75, 95])
def test_a_compressed_and_stickered_change_of_color_has_no_local_effect(name, quality):
    assert not local_steps(photo(name), compressed(stickered(warm(photo(name))), quality=quality))


@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket"])
def test_more_saturation_in_a_compressed_picture_of_one_hue_is_no_sharpening(name):
    gray = photo(name).mean(axis=2, keepdims=True)
    before = edits.as_bytes((gray * (0.5, 0.85, 0.35) + (photo(name) - gray) * 0.2) / 255)
    gray = before.mean(axis=2, keepdims=True)
    assert not local_steps(before, compressed(edits.as_bytes((1.4 * before - 0.4 * gray) / 255)))


def test_a_jpeg_of_a_faint_picture_is_not_taken_for_softening():
    before = photo("coffee") // 5 + 100
    assert not local_steps(before, compressed(warm(before), quality=65))


def test_a_resized_after_is_not_taken_for_softening():
    after = np.array(Image.fromarray(warm(photo())).resize((230, 230), Image.Resampling.BILINEAR))
    assert len(engine.learn(photo(), after).steps) == 1


@pytest.mark.parametrize(("size", "channels"), [(0.1, 3), (1.2, 1)])
def test_grain_is_measured(size, channels):
    before = photo("rocket")
    (grain,) = local_steps(before, edits.grainy(warm(before), 6, size, channels))
    assert np.median(grain.strengths) * 255 == pytest.approx(6, rel=0.2)
    assert max(grain.size, 0.3) == pytest.approx(max(size, 0.3), abs=0.2)
    assert grain.color == pytest.approx(channels // 3, abs=0.2)


def test_highlights_that_an_effect_clipped_do_not_tint_white():
    def edit(pixels):
        return edits.clarity(edits.as_bytes((pixels / 255) ** 0.7 * (0.98, 0.96, 0.92)), 1)

    white = np.full((64, 64, 3), 250, np.uint8)
    result = engine.learn(photo("coffee"), edit(photo("coffee"))).apply(white)
    assert np.ptp(result, axis=2).max() <= np.ptp(edit(white), axis=2).max() + 3


def test_without_spatial_the_table_holds_the_true_colors():
    look = engine.learn(photo(), warm_vignette(photo()), spatial=False)
    assert [step.kind for step in look.steps] == ["learn"]
    assert missed(look, warm) < 0.12


def test_without_spatial_the_report_says_why_the_edit_is_missed(vignetted, tmp_path):
    engine.learn(photo(), warm_vignette(photo()), spatial=False).save(tmp_path / "a.huememo")
    assert "switched off" in " ".join(describe(engine.load(tmp_path / "a.huememo")))
    assert "switched off" not in " ".join(describe(vignetted))


def test_an_exported_table_holds_the_true_colors_and_says_what_it_left_out(vignetted, tmp_path):
    notes = export_table(vignetted.steps, tmp_path / "a.cube", size=33)
    assert any("leaves out: a vignette" in note for note in notes)
    assert missed(vignetted, warm_vignette) < 0.12
    assert missed(engine.load(tmp_path / "a.cube"), warm) < 0.12


def test_the_report_names_and_draws_the_effects(vignetted, tmp_path, monkeypatch):
    headings = []
    monkeypatch.setattr(Sheet, "heading", lambda self, *words: headings.append(words))
    lines, _ = show(vignetted, [], tmp_path / "report.png")
    assert "a vignette" in " ".join(lines)
    assert ("Local effects", "a vignette") in headings


def test_a_window_contradicts_spatial_false():
    with pytest.raises(engine.HuememoError, match="spatial is false"):
        engine.learn(photo(), photo(), window=3, spatial=False)


def test_effects_are_learned_from_cut_outs_of_any_depth_pooled():
    def cut_out(pixels):
        alpha = np.zeros(pixels.shape[:2], np.uint8)
        alpha[:, 25:] = 255
        return np.dstack([pixels, alpha])

    first, second = photo(), photo("coffee")
    pairs = [
        (cut_out(first).astype(np.uint16) * 257, cut_out(warm_vignette(first))),
        (second.astype(np.float32) / 255, warm_vignette(second)),
    ]
    assert missed(engine.learn(pairs=pairs), warm_vignette) < 0.15


@pytest.mark.parametrize("name", PROFILES)
def test_a_vignette_looks_alike_under_every_profile(vignetted, name):
    stored = from_srgb(photo("coffee") / np.float32(255), PROFILES[name])
    result = to_srgb(vignetted.pipeline().apply(stored, PROFILES[name]), PROFILES[name]) * 255
    assert np.abs(result - vignetted.apply(photo("coffee"))).mean() < 0.5


def test_a_faint_wide_mask_does_not_pass_for_rounding():
    before = photo("rocket")
    dither = np.random.default_rng(0).uniform(-0.5, 0.5, before.shape)
    slope = 0.7 * edits.frame(before)[1][..., None]
    for added, pointwise in ((dither, True), (slope, False)):
        after = edits.as_bytes((0.9 * before + added) / 255)
        assert register(Pair(before, after)).pointwise == pointwise


def test_several_pairs_give_an_early_effect_its_own_strength():
    def edit(pixels):
        return warm(edits.bloom(pixels))

    pairs = [Pair(photo(name), edit(photo(name))) for name in ("astronaut", "coffee", "chelsea")]
    pairs = [replace(pair, index=at) for at, pair in enumerate(pairs)]
    (step,) = separate(pairs, pairs, LearnSettings()).early
    assert [effect.values["amount"] for effect in step.effects] == [pytest.approx(0.8, abs=0.06)]


@pytest.mark.parametrize("power", [2, 3])
def test_a_vignette_from_a_wide_picture_fits_the_frame_of_an_upright_one(power):
    def edit(pixels):
        distance = np.hypot(*edits.frame(pixels))[..., None] / 2**0.5
        return edits.from_light(edits.to_light(pixels) * (1 - 0.7 * distance**power))

    upright = np.rot90(photo("chelsea")).copy()
    result = engine.learn(photo("coffee"), edit(photo("coffee"))).apply(upright)
    assert error(result, edit(upright)).mean() < 0.2 * error(upright, edit(upright)).mean()


def on_backdrop(pixels, level):
    outside = np.hypot(*edits.frame(pixels)) > 0.65
    paper = np.random.default_rng(0).normal(240, 0.6, pixels.shape).round()[outside]
    pixels[outside] = paper if level == "paper" else level
    return pixels


@pytest.mark.parametrize("level", [0, 255, "paper"])
@pytest.mark.parametrize("effect", [edits.clarity, edits.soft_glow, edits.vignette])
def test_a_subject_on_a_plain_backdrop_teaches_the_whole_edit(effect, level):
    def edit(pixels):
        return warm(effect(pixels))

    before = on_backdrop(photo(), level)
    assert missed(engine.learn(before, compressed(edit(before), quality=90)), edit) < 0.2
