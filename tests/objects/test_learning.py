"""What is learned as an object, what is left to colors, and their edges."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

import engine
from engine.learning.objects.choice import explain_most
from engine.learning.objects.look import fit_look
from engine.learning.objects.regions import example_of, labelled
from engine.learning.pair import Pair
from engine.learning.weigh.weights import weigh
from engine.lut.apply import apply_mapping
from engine.report.words import describe
from engine.steps.objects import ObjectsStep
from tests.objects.scenes import missed, scene, tinted
from tests.pictures import save, warm


def jpeg(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=90)
    return np.array(Image.open(file))


def example_from(before, after):
    pair = weigh(Pair(before, after))
    return labelled([example_of(pair, fit_look(pair, False), soft=False)])[0]


def wants_the_model(look):
    return any("engine install objects" in note for note in look.findings[0].notes)


@pytest.mark.parametrize("spoil", [np.copy, jpeg])
def test_two_things_of_one_color_with_two_changes_are_two_objects(spoil):
    before, both = scene(data.chelsea(), (10, 10, 0.6), (190, 130, 0.5))
    first = both * (np.arange(360) < 180)[:, None]
    after = tinted(tinted(before, first), both - first, (0.9, 0.4, 0.9))
    example = example_from(before, spoil(after))
    truth = (both[..., 0] > 0.5) * (2 - (first[..., 0] > 0.5))
    assert (example.labels != truth).mean() < 0.015


@pytest.mark.parametrize("spoil", [np.copy, jpeg])
def test_a_thing_that_fills_most_of_the_picture_is_no_look(spoil, model):
    before, cover = scene(np.full((9, 9, 3), (110, 150, 215), np.uint8), (12, 2, 1.35))
    look = engine.learn(before, spoil(tinted(before, cover)), target="objects")
    np.testing.assert_array_equal(look.apply(data.rocket()), data.rocket())
    assert missed(look.apply(before), before, tinted(before, cover)) < 0.2


def test_auto_falls_back_to_colors_and_says_so_but_objects_stops(pair, no_model):
    assert wants_the_model(engine.learn(*pair))
    with pytest.raises(engine.HuememoError, match="HUEMEMO_MODEL"):
        engine.learn(*pair, target="objects")


def test_the_fallback_is_not_cached(pair, no_model, tmp_path, monkeypatch):
    for name, pixels in zip("ab", pair, strict=True):
        save(tmp_path / f"{name}.png", pixels)
    (tmp_path / "r.yaml").write_text("steps: [learn: {pairs: [{before: a.png, after: b.png}]}]")
    monkeypatch.setenv("HUEMEMO_CACHE", str(tmp_path / "cache"))
    assert wants_the_model(engine.load(tmp_path / "r.yaml"))
    assert not list((tmp_path / "cache").rglob("*.huememo"))


def test_a_region_that_holds_little_of_a_faint_edit_is_no_object():
    before, cover = scene(data.chelsea(), (10, 10, 0.3), (190, 130, 0.5))
    cover[150:] = 0
    after = tinted(before, cover, (0.85, 1, 1))
    example = example_from(before, after)
    assert explain_most([example])
    lift = np.linspace(-10, 14, 280).clip(0)[:, None, None]
    lifted = (after + lift).clip(0, 255).astype(np.uint8)
    assert not explain_most([replace(example, after=lifted)])


def wild(pixels):
    """A look that no quadratic follows: each channel gets a wavy curve of a mixture."""
    mixed = pixels @ np.array([[0.8, 0.3, 0], [0.2, 0.5, 0.4], [0, 0.2, 0.6]])
    return np.rint(mixed + 22 * np.sin(mixed / (28, 36, 22))).clip(0, 255).astype(np.uint8)


def vignetted(pixels, depth=0.25):
    radius = (np.mgrid[-1:1:280j, -1:1:360j] ** 2).sum(axis=0)[..., None]
    return np.rint(pixels * (1 - depth * radius)).astype(np.uint8)


@pytest.mark.parametrize("spoil", [np.copy, jpeg])
def test_an_object_is_told_from_a_strong_look(no_model, spoil):
    before, cover = scene(data.chelsea(), (110, 70, 0.9))
    after = spoil(wild(tinted(before, cover)))
    assert ((example_from(before, after).labels > 0) != (cover[..., 0] > 0.5)).mean() < 0.03
    assert wants_the_model(engine.learn(before, after))


def taught_under_a_vignette(backdrop):
    """The filter for a tinted cup and a vignette, and what it misses with the cup elsewhere."""
    before, cover = scene(backdrop, (190, 130, 0.6))
    look = engine.learn(before, vignetted(tinted(before, cover)))
    before, cover = scene(backdrop[:, ::-1], (20, 20, 0.6))
    return look, missed(look.apply(before), before, vignetted(tinted(before, cover)))


def test_a_thing_that_colors_tell_apart_is_learned_beside_a_vignette(few_patches):
    assert taught_under_a_vignette(data.chelsea())[1] < 0.15


def test_an_object_and_a_vignette_are_both_learned(few_patches):
    look, error = taught_under_a_vignette(data.astronaut())
    assert error < 0.15
    assert any(isinstance(step, ObjectsStep) for step in look.steps)
    report = " ".join(describe(look))
    assert "a vignette" in report and "No other thing is recolored" in report
    assert "stays exactly" not in report


def test_sharpening_does_not_hide_an_object(no_model):
    before, cover = scene(data.chelsea() // 2 + data.grass()[:300, :451, None] // 2, (90, 70, 0.6))
    before[:40] = before[100:140, np.arange(360) % 100 + 115]
    after = tinted(before, cover, (0.75, 0.95, 1))
    after = cv2.addWeighted(after, 2.5, cv2.GaussianBlur(after, (0, 0), 1.5), -1.5, 0)
    assert wants_the_model(engine.learn(before, jpeg(after)))


def test_a_thing_behind_a_pole_is_no_rectangular_selection(no_model):
    before = scene(data.chelsea())[0]
    lasso = cv2.ellipse(np.zeros((280, 360)), (200, 120), (110, 45), 0, 0, 360, 1, -1)
    lasso = cv2.ellipse(lasso, (130, 170), (60, 20), 60, 0, 360, 1, -1)
    lasso[:, 300:] = lasso[:, 270:280] = 0
    assert wants_the_model(engine.learn(before, tinted(before, lasso[..., None])))


def test_a_small_part_with_a_change_of_its_own_asks_for_the_model(no_model):
    before, cover = scene(np.full((9, 9, 3), (90, 140, 230), np.uint8), (20, 20, 1.1))
    before[120:140, 100:200] = before[255:275, 240:340] = data.grass()[:20, :100, None] // 4 + 80
    after = tinted(before, cover)
    after[120:140, 100:200] = before[120:140, 100:200] + 50
    assert wants_the_model(engine.learn(before, jpeg(after)))


@pytest.fixture(scope="module")
def lone_cup():
    """A pair that colors explain, compressed."""
    before, cover = scene(data.chelsea()[..., ::-1] // 2, (60, 40, 0.9))
    return before, jpeg(tinted(before, cover))


def test_an_unchanged_pair_of_nearly_the_same_colors_says_not_this(no_model, lone_cup):
    other = scene(data.chelsea()[..., ::-1] // 2, (160, 140, 0.5))[0] | 1
    before, after = lone_cup[0] & 254, lone_cup[1]
    assert not wants_the_model(engine.learn(before, after))
    assert wants_the_model(engine.learn(pairs=[(before, after), (other, other)]))


def test_an_unchanged_pair_does_not_drown_a_compressed_color_edit(no_model, lone_cup):
    other = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    other = other[other[..., 0] < other[..., 1:].max(axis=2) - 30.0][:40_000].reshape(200, 200, 3)
    look = engine.learn(pairs=[lone_cup, (other, other)], target="colors")
    before, cover = scene(data.chelsea()[..., ::-1] // 2, (60, 40, 0.9))
    assert missed(look.apply(before), before, tinted(before, cover)) < 0.07


def test_a_color_edit_of_a_speckled_thing_never_asks_for_the_model(no_model):
    before = scene(np.full((9, 9, 3), (90, 140, 230), np.uint8), (20, 20, 1.1))[0]
    before[::3, ::3] = 90, 140, 230
    after = tinted(before, before[..., :1] > before[..., 2:])
    other = np.full_like(before, (90, 140, 230))
    other[100:] = data.chelsea()[:180, :360, ::-1] // (2, 2, 1)
    assert not wants_the_model(engine.learn(pairs=[(before, after), (other, other)]))


def test_a_few_pixels_of_a_large_things_color_that_were_left_ask_for_the_model(no_model):
    before, cover = scene(np.full((9, 9, 3), (90, 140, 230), np.uint8), (20, 20, 1.1))
    before[250:259, 330:339] = before[120:129, 60:69]
    assert wants_the_model(engine.learn(before, jpeg(tinted(before, cover))))


@pytest.mark.parametrize(
    "edit",
    ["look", "sticker", "stroke", "bar", "caption", "conflicts", "frame", "margin", "vignette"],
)
def test_other_edits_never_ask_for_the_model(pair, no_model, edit):
    before, after, options = pair[0], pair[0].copy(), {}
    if edit == "bar":
        after[-40:] //= 2
    elif edit == "stroke":
        before = cv2.GaussianBlur(before, (0, 0), 6) // 2
        after = jpeg(cv2.line(wild(before), (30, 250), (300, 90), (20, 200, 40), 14))
    elif edit == "caption":
        after = wild(before)
        after[-50:] //= 2
        cv2.putText(after, "Summer 2026", (20, 266), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,) * 3, 2)
        after = jpeg(after)
    elif edit == "margin":  # A page's margin is painted over, so the frame follows an edge.
        before = np.pad(before[20:-20, 20:-20], ((20, 20), (20, 20), (0, 0)), constant_values=255)
        after = np.pad(wild(before)[24:-24, 24:-24], ((24, 24), (24, 24), (0, 0)))
    elif edit == "frame":  # It touches a color edit, and so makes one region with it.
        reds = (before[..., :1].astype(int) - before[..., 1:2] - 50).clip(0, 10) / 10
        after = np.pad(tinted(before, reds)[20:-20, 20:-20], ((20, 20), (20, 20), (0, 0)))
    elif edit == "vignette":
        radius = (np.mgrid[-1:1:280j, -1:1:360j] ** 2).sum(axis=0)[..., None]
        after = np.rint(before * (1 - 0.6 * (radius - 0.6).clip(0, 1))).astype(np.uint8)
        options = {"spatial": False}
    elif edit == "conflicts":
        after, options = pair[1], {"conflicts": "keep"}
    else:
        after = jpeg(warm(before))
        after[20:80, 30:130] = (20, 200, 90) if edit == "sticker" else after[20:80, 30:130]
    assert not wants_the_model(engine.learn(before, after, **options))


@pytest.mark.parametrize("spoil", [np.copy, jpeg])
def test_a_lasso_that_follows_no_edge_asks_for_the_model(no_model, spoil):
    before = scene(data.chelsea())[0]
    lasso = cv2.ellipse(np.zeros((280, 360)), (270, 90), (60, 35), 40, 0, 360, 1, -1)
    after = tinted(before, cv2.GaussianBlur(lasso, (0, 0), 1)[..., None])
    assert wants_the_model(engine.learn(before, spoil(after)))


def test_a_look_within_the_noise_of_a_jpeg_is_not_lost_around_an_object(pair):
    before, after = pair
    gentle = jpeg(np.minimum(after, 252) + np.uint8([3, 2, 0]))
    example = example_from(before, gentle)
    assert np.median(example.look[..., 0].astype(int) - before[..., 0]) == 3


@pytest.mark.parametrize("options", [{"window": 3}, {"conflicts": "keep"}, {"unseen": "keep"}])
def test_options_that_go_by_colors_are_refused_with_objects(pair, options):
    with pytest.raises(engine.HuememoError, match="target is objects"):
        engine.learn(*pair, target="objects", **options)


def test_a_loose_lasso_takes_the_thing_and_not_the_look_around_it(few_patches):
    before, cover = scene(data.chelsea(), (110, 70, 0.6))
    after = wild(tinted(before, cover))
    lasso = cv2.dilate(cover, np.ones((61, 61), np.uint8)) > 0
    look = engine.learn(before, after, mask=lasso, target="objects")
    truth = np.where(cover > 0.5, after, before)
    assert missed(look.apply(before), before, truth) < 0.15


def test_a_look_swatches_and_an_object_in_one_filter(few_patches):
    before, cover = scene(data.chelsea(), (190, 130, 0.6))
    after = tinted(warm(before), cover)
    look = engine.learn(before, after, target="objects", colors={"#2040e0": "#20a0e0"})
    assert missed(look.apply(before[:, ::-1]), before[:, ::-1], after[:, ::-1]) < 0.12
    assert look.apply(np.full((8, 8, 3), (32, 64, 224), np.uint8))[0, 0].tolist() == [32, 160, 224]


def test_in_flat_art_the_edge_follows_on_another_background(few_patches):
    def drawn(paper, color):
        picture = np.full((800, 1000, 3), paper, np.uint8)
        cv2.circle(
            picture, (500, 600), 90, (232, 106, 23), -1
        )  # Of the same color, and left alone.
        for left in (40, 580):
            hat = np.array([(0, 640), (150, 560), (190, 200), (250, 560), (380, 640)])
            cv2.fillPoly(picture, [hat + np.array([left, 0 if left < 100 else -150])], color)
        return cv2.resize(picture, (400, 320), interpolation=cv2.INTER_AREA)

    orange, purple, sky, cream = (232, 106, 23), (125, 80, 205), (205, 232, 242), (252, 230, 192)
    look = engine.learn(drawn(sky, orange), drawn(sky, purple), target="objects")
    before, truth = drawn(cream, orange), drawn(cream, purple)
    assert missed(look.apply(before), before, truth, np.s_[:, :150]) < 0.05


def test_by_colors_the_mixed_edge_follows_and_its_color_elsewhere_stays(no_model, tmp_path):
    def drawn(color, flip):
        cover = np.zeros((280, 360), np.uint8)
        cv2.ellipse(cover, (120, 140), (95, 70), 30, 0, 360, 255, -1, cv2.LINE_AA)
        cover = cv2.GaussianBlur(cover / 255, (0, 0), 1.2)[..., None]
        paper = np.full((280, 360, 3), 245.0)
        paper[:, 260:] = np.linspace((222, 140, 140), (245, 245, 245), 280)[:, None]  # Pinks.
        paper[:, 240:255] = 10  # Ink.
        grain = np.random.default_rng(0).normal(0, 1.5, paper.shape)
        shaded = np.linspace(0.7, 1, 360)[:, None] * color
        picture = np.rint(paper + cover * (shaded - paper) + grain).clip(0, 255).astype(np.uint8)
        return picture[::flip], (np.abs(cover[::flip, :, 0] - 0.5) < 0.49)

    red, blue = np.array([200, 35, 35]), np.array([35, 70, 200])
    look = engine.learn(drawn(red, 1)[0], drawn(blue, 1)[0], target="colors")
    look.save(tmp_path / "blue.huememo")
    (before, edge), (truth, _) = drawn(red, -1), drawn(blue, -1)
    result = engine.load(tmp_path / "blue.huememo").apply(before)
    assert missed(result, before, truth, edge) < 0.04
    assert np.abs(result[:, 270:].astype(int) - before[:, 270:]).mean() < 0.5
    for grain in (0, 3):  # With a hard edge or an ink line, nothing beside the thing is a mixture.
        lawn = np.random.default_rng(2).uniform(-grain, grain, (90, 120, 3))
        picture = np.rint(lawn + np.array([60, 150, 70])).astype(np.uint8)
        picture[19:71, 60:101], picture[20:70, 20:100] = 10, red * 0.8
        moved = (look.apply(picture) != apply_mapping(look.steps[0].mapping, picture)).any(axis=2)
        assert moved.sum() == moved[20:70, 20:100].sum()
    noise = np.random.default_rng(1).integers(0, 256, (100, 100, 3), np.uint8)
    assert (look.apply(noise) == apply_mapping(look.steps[0].mapping, noise)).all()
