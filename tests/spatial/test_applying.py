import pickle

import jsonschema
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import correlate, gaussian_filter

import engine
from engine.pipeline import tiles
from engine.pipeline.overview import shrunk
from engine.pipeline.pipeline import Pipeline
from engine.spatial.catalog import KINDS
from engine.spatial.light import encoded_of, linear_of
from engine.steps.detail import DetailStep
from engine.steps.grain import GrainStep
from engine.steps.local import LocalStep
from tests.learning.pairs import photo
from tests.pictures import mean_difference
from tests.spatial import edits

AMOUNTS = {"gain": -0.6, "amount": 0.5, "shadows": 0.8, "highlights": 0.8, "overall": 0.6}
AMOUNTS |= {"threshold": 0.4}
PLAIN = {"color": 1.0, "faint": 1.0, "threshold": 0.01, "limit": 0.0}
RING = np.float32([[0, -0.2, 0], [-0.2, 0.8, -0.2], [0, -0.2, 0]])
SHARPEN, GRAIN = DetailStep(RING, PLAIN), GrainStep((0.03, 0.03), 0.7, 0.2)


def strong(name):
    kind = KINDS[name]
    known = AMOUNTS.keys() & kind.parameters
    return LocalStep(
        (kind(**{key: min(AMOUNTS[key], kind.parameters[key].high) for key in known}),)
    )


def applied(steps, pixels, **options):
    return Pipeline(steps).apply(pixels, **options)


def resized(pixels, width, height):
    return np.array(Image.fromarray(pixels).resize((width, height), Image.Resampling.BOX))


EVERYTHING = (strong("vignette"), strong("recovery"), strong("glow"), SHARPEN, GRAIN)


def test_the_quick_transfer_curves_are_those_of_srgb():
    levels = np.arange(256)[None]
    light = edits.to_light(levels).astype(np.float32)
    np.testing.assert_allclose(linear_of(levels.astype(np.float32) / 255), light, atol=5e-5)
    np.testing.assert_allclose(encoded_of(light) * 255, levels, atol=0.02)


@pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")
@pytest.mark.parametrize(
    ("effect", "oracle"),
    [
        (KINDS["contrast"](radius=np.log2(0.04), amount=0.6), edits.clarity),
        (KINDS["glow"](radius=np.log2(0.03), threshold=0.5, softness=0.2, amount=0.6), edits.glow),
    ],
)
def test_an_effect_agrees_with_the_same_at_full_size(effect, oracle):
    pixels = photo("coffee")
    assert mean_difference(applied([LocalStep((effect,))], pixels), oracle(pixels)) < 0.5


@pytest.mark.parametrize("name", KINDS)
def test_an_effect_scales_with_the_picture(name):
    small = photo("rocket")[:212]
    large = small.repeat(3, axis=0).repeat(3, axis=1)
    result = applied([strong(name)], small)
    assert mean_difference(result, small) > 1
    assert mean_difference(resized(applied([strong(name)], large), 320, 212), result) < 0.6


@pytest.mark.parametrize("name", KINDS)
def test_hidden_colors_do_not_bleed(name):
    pixels = np.dstack([photo(), np.zeros((320, 320), np.uint8)])[::2, ::2].copy()
    pixels[40:120, 30:100, 3] = 255
    other = np.where(pixels[..., 3:], pixels, np.uint8([255, 0, 255, 0]))
    first, second = (applied([strong(name), SHARPEN], each) for each in (pixels, other))
    np.testing.assert_array_equal(first[..., 3], pixels[..., 3])
    assert np.abs(first.astype(int) - second)[40:120, 30:100].max() <= 1


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.looks])
@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (90, 120)])
def test_a_flat_picture_gets_no_frame(name, shape):
    result = applied([strong(name), SHARPEN], np.full((*shape, 3), (200, 170, 120), np.uint8))
    assert np.ptp(result, axis=(0, 1)).max() <= 1


def test_any_values_within_the_limits_give_finite_pixels():
    rng = np.random.default_rng(0)
    pixels = photo()[::4, ::4].astype(np.float32) / 255
    for kind in [*KINDS.values()] * 6:
        limits = kind.parameters.items()
        values = {key: float(rng.choice([each.low, each.usual, each.high])) for key, each in limits}
        assert np.isfinite(applied([LocalStep((kind(**values),))], pixels)).all()


def test_a_nan_stays_where_it_is():
    pixels = photo().astype(np.float32) / 255
    pixels[50, 60, 1] = np.nan
    assert np.isnan(applied(EVERYTHING, pixels)).any(axis=2).sum() == 1


def test_tiles_leave_no_seams(monkeypatch):
    whole = applied(EVERYTHING, photo())
    monkeypatch.setattr(tiles, "_TILE_PIXELS", 1)
    monkeypatch.setattr(tiles, "_TILE_COLUMNS", 1)
    assert np.abs(applied(EVERYTHING, photo()).astype(int) - whole).max() <= 1


def test_every_depth_looks_alike():
    bytes_ = applied(EVERYTHING, photo())
    words = applied(EVERYTHING, photo().astype(np.uint16) * 257) / 257
    floats = applied(EVERYTHING, photo().astype(np.float32) / 255) * 255
    assert max(np.abs(words - bytes_).max(), np.abs(floats - bytes_).max()) < 0.6


def test_a_vignette_dims_highlights_above_white_without_clipping_them():
    result = applied([strong("vignette")], np.full((60, 60, 3), 3, np.float32))
    assert result[30, 30, 0] == pytest.approx(3, abs=0.01)
    assert 1.5 < result[0, 0, 0] < 2.3


@pytest.mark.parametrize("side", [3, 13])
def test_sharpening_agrees_with_scipy(side):
    unit = np.pad(np.ones((1, 1), np.float32), side // 2)
    weights = unit - gaussian_filter(unit, side / 6, mode="wrap")
    expected = (photo() + correlate(photo() / 1, weights[..., None], mode="nearest")).clip(0, 255)
    assert np.abs(applied([DetailStep(weights, PLAIN)], photo()) - expected).max() < 0.6


def test_a_preview_is_sharpened_as_much_as_the_shrunk_result():
    wave = 0.5 + 0.2 * np.sin(np.arange(400, dtype=np.float32) * 0.3)
    large = np.tile(wave[None, :, None], (8, 1, 3))
    expected = applied([SHARPEN], large)[::2, ::2]
    preview = applied([SHARPEN], large[::2, ::2].copy(), scale=0.5)
    np.testing.assert_allclose(preview[:, 2:-2], expected[:, 2:-2], atol=3e-4)


def test_grain_repeats_and_has_the_strength_that_it_says():
    gray = np.full((200, 200, 3), 0.5, np.float32)
    noise = applied([GRAIN], gray) - gray
    np.testing.assert_array_equal(applied([GRAIN], gray) - gray, noise)
    assert noise.std() == pytest.approx(0.03, rel=0.05)
    assert abs(noise.mean()) < 0.002


def test_a_saved_filter_gives_the_same_pixels(tmp_path):
    engine.Filter(EVERYTHING).save(tmp_path / "a.huememo")
    result = engine.load(tmp_path / "a.huememo").apply(photo())
    np.testing.assert_array_equal(result, applied(EVERYTHING, photo()))


def test_steps_can_be_sent_to_a_worker_process():
    sent = pickle.loads(pickle.dumps(EVERYTHING))
    np.testing.assert_array_equal(applied(sent, photo()), applied(EVERYTHING, photo()))


@pytest.mark.parametrize(
    "step",
    [
        LocalStep((KINDS["glow"](radius=40.0),)),
        LocalStep((KINDS["glow"](sparkle=1.0),)),
        DetailStep(np.ones((3, 3), np.float32), PLAIN),
        GrainStep((0.1, 0.1), 1e6, 0),
    ],
)
def test_stored_values_that_make_no_sense_are_refused(step):
    keys, arrays = step.store()
    with pytest.raises((engine.HuememoError, jsonschema.ValidationError)):
        jsonschema.validate(keys, step.stored_schema())
        step.restore(keys, lambda name, *_: arrays[name])


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_the_overview_of_a_large_picture_is_its_area_average(depth):
    large = resized(photo(), 1601, 1281)
    expected = large[:-1, :-1].reshape(160, 8, 200, 8, 3).mean(axis=(1, 3)) / 255
    pixels = large.astype(depth) * depth(np.iinfo(depth).max // 255)
    assert np.abs(shrunk(pixels, None, 200) - expected).mean() < 1 / 255
