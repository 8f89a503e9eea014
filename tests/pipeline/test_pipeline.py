from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.base.errors import HuememoError
from engine.color.pixels import to_depth
from engine.lut.apply import apply_mapping
from engine.lut.mapping import ExactColors, Mapping, Window
from engine.lut.table import Table, unit_domain
from engine.lut.window import filter_window
from engine.palette.settings import QuantizeSettings
from engine.pipeline import fusion, tiles
from engine.pipeline.pipeline import Pipeline
from engine.steps.learn import LearnStep
from engine.steps.lut import LutStep
from engine.steps.quantize import QuantizeStep
from tests.lut.looks import (
    DEPTHS,
    PROFILES,
    WHITES,
    black_and_white,
    gap,
    mapping_of,
    noise,
    reds_to_blue,
    table_of,
    warm,
)

WARM, BLUE = LearnStep(mapping_of(warm)), LearnStep(mapping_of(reds_to_blue))
INVERT = LutStep(table_of(lambda rgb: 1 - rgb))
SOFT = np.outer([1, 2, 3, 2, 1], [1, 2, 1]).astype(np.float32) / 36
WINDOWED = LearnStep(Mapping(WARM.mapping.lattice, window=Window(SOFT, first=True)))


@pytest.mark.parametrize("dtype", DEPTHS)
def test_no_change_and_no_strength_are_the_exact_identity(dtype):
    pixels = noise(dtype, (20, 30, 4))
    for pipeline in (
        Pipeline([LearnStep(mapping_of(lambda rgb: rgb))]),
        Pipeline([WARM, INVERT], 0),
        Pipeline([]),
    ):
        result = pipeline.apply(pixels)
        assert result is not pixels
        np.testing.assert_array_equal(result, pixels)


@pytest.mark.parametrize("steps", [[WARM], [INVERT], [WARM, INVERT], [WINDOWED]])
@pytest.mark.parametrize("strength", [0.3, 2])
def test_strength_goes_that_far_toward_the_whole_recipe(steps, strength):
    pixels = noise(np.float32)
    whole = Pipeline(steps).apply(pixels)
    right = (pixels + strength * (whole - pixels)).clip(0, 1)
    assert gap(Pipeline(steps, strength).apply(pixels), right) < 1e-6


@pytest.mark.parametrize("strength", [-0.1, 2.01, float("nan"), float("inf"), "1", None])
def test_other_strengths_are_refused(strength):
    with pytest.raises(HuememoError, match="from 0 to 2"):
        Pipeline([WARM], strength)


@pytest.mark.parametrize("mask_type", DEPTHS)
@pytest.mark.parametrize("step", [WARM, WINDOWED])
def test_a_mask_scales_the_strength_of_each_pixel(step, mask_type):
    pixels, mask = noise(np.float32, (400, 401, 3)), noise(mask_type, (400, 401), seed=3)
    mask[:9], mask[-9:] = 0, WHITES[mask_type]
    whole, result = Pipeline([step]).apply(pixels), Pipeline([step]).apply(pixels, mask=mask)
    shares = mask[..., None] / WHITES[mask_type]
    assert gap(result, pixels + shares * (whole - pixels)) < 1e-6
    np.testing.assert_array_equal(result[:9], pixels[:9])
    np.testing.assert_array_equal(result[-9:], whole[-9:])


def test_masks_of_truth_values_and_of_stray_floats():
    pixels = noise(shape=(1, 4, 3))
    right = np.concatenate([pixels[:, :2], apply_mapping(WARM.mapping, pixels)[:, 2:]], axis=1)
    for mask in ([[False, False, True, True]], [[np.nan, -3, 1, np.inf]]):
        np.testing.assert_array_equal(Pipeline([WARM]).apply(pixels, mask=np.array(mask)), right)


@pytest.mark.parametrize("mask", [np.ones((53, 37)), np.ones((37, 53, 3)), np.ones((37, 53), int)])
def test_a_mask_that_does_not_fit_is_refused(mask):
    with pytest.raises(HuememoError, match="the mask has"):
        Pipeline([WARM]).apply(noise(), mask=mask)


@pytest.mark.parametrize("steps", [[WARM], [WINDOWED], [WARM, QuantizeStep(QuantizeSettings(k=4))]])
def test_arrays_in_any_layout(steps):
    pipeline, pixels = Pipeline(steps), noise(shape=(30, 40, 4))
    pixels.flags.writeable = False
    for view in (pixels, pixels[::-2, 3:], pixels[..., :3], pixels.transpose(1, 0, 2)):
        np.testing.assert_array_equal(pipeline.apply(view), pipeline.apply(view.copy()))
    for shape in [(0, 5, 3), (5, 0, 4)]:
        assert pipeline.apply(np.empty(shape, np.uint8)).shape == shape


def test_samples_that_lie_at_odd_addresses():
    pixels = noise(np.uint16)
    odd = np.frombuffer(bytearray(b"x" + pixels.tobytes()), np.uint16, offset=1).reshape(
        pixels.shape
    )
    np.testing.assert_array_equal(
        Pipeline([WARM]).apply(odd, out=odd), apply_mapping(WARM.mapping, pixels)
    )


@pytest.mark.parametrize("step", [WARM, WINDOWED])
def test_out_may_be_the_input_a_view_or_overlap_it(step):
    pipeline, pixels = Pipeline([step]), noise(shape=(500, 600, 3))
    right = pipeline.apply(pixels)
    same, strided, longer = (
        pixels.copy(),
        np.zeros((500, 600, 4), np.uint8)[..., :3],
        np.vstack([pixels] * 2),
    )
    for source, out in [(same, same), (pixels, strided), (longer[:500], longer[1:501])]:
        assert pipeline.apply(source, out=out) is out
        np.testing.assert_array_equal(out, right)
    with pytest.raises(HuememoError, match="out must be"):
        pipeline.apply(pixels, out=pixels[1:])


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_steps_run_in_order(dtype):
    pixels = right = noise(dtype)
    for step in (BLUE, WARM, INVERT, WARM):
        right = Pipeline([step]).apply(right)
    assert gap(Pipeline([BLUE, WARM, INVERT, WARM]).apply(pixels), right) < 1e-4 * WHITES[dtype]


def test_values_beyond_white_pass_from_one_table_to_the_next():
    up = LutStep(table_of(lambda rgb: rgb * 16, size=2))
    down = LutStep(Table(np.float32([[0] * 3, [1] * 3]), unit_domain() * 16, None, unit_domain()))
    np.testing.assert_array_equal(Pipeline([up, down]).apply(noise()), noise())


@pytest.mark.parametrize("profile", [None, PROFILES["p3"]], ids=["srgb", "p3"])
def test_a_color_gets_one_result_whatever_the_size_threads_or_memory(profile, monkeypatch):
    steps, pixels = [BLUE, WARM], noise(shape=(600, 700, 4))
    monkeypatch.setenv("HUEMEMO_THREADS", "1")
    right = Pipeline(steps, 0.8).apply(pixels, profile)
    monkeypatch.setenv("HUEMEMO_THREADS", "3")
    monkeypatch.setattr(fusion, "PIXELS_BEFORE_REMEMBERING", 500_000)
    pipeline = Pipeline(steps, 0.8)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: pipeline.apply(pixels, profile), range(6)):
            np.testing.assert_array_equal(result, right)
    np.testing.assert_array_equal(pipeline.apply(pixels[5:6, 3:4], profile), right[5:6, 3:4])
    other = PROFILES["adobe"]
    np.testing.assert_array_equal(
        pipeline.apply(pixels, other), Pipeline(steps, 0.8).apply(pixels, other)
    )


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("weights", [SOFT, np.float32([[0.25, 0.5, 0.25]])])
def test_tiles_leave_no_seams_in_a_window(weights, first, monkeypatch):
    monkeypatch.setattr(tiles, "_TILE_PIXELS", 1)
    monkeypatch.setattr(tiles, "_TILE_COLUMNS", 1)
    step, pixels = (
        LearnStep(Mapping(WARM.mapping.lattice, window=Window(weights, first))),
        noise(np.float32, (150, 140, 4)),
    )
    right = pixels
    for _ in range(2):
        right = filter_window(right, weights) if first else apply_mapping(WARM.mapping, right)
        right = apply_mapping(WARM.mapping, right) if first else filter_window(right, weights)
    pipeline = Pipeline([step, step])
    assert pipeline.needs.halo == max(weights.shape) - 1
    np.testing.assert_array_equal(pipeline.apply(pixels), right)


@pytest.mark.parametrize("dtype", DEPTHS)
def test_steps_after_quantize_recolor_its_palette(dtype):
    gray, quantize = LearnStep(mapping_of(black_and_white)), QuantizeStep(QuantizeSettings(k=5))
    pipeline, pixels = Pipeline([WARM, quantize, gray]), noise(dtype)
    poster = to_depth(
        Pipeline([quantize]).apply(pipeline.before_quantize().apply(pixels)), np.uint8
    )
    assert len(np.unique(poster.reshape(-1, 3), axis=0)) == 5
    np.testing.assert_array_equal(
        pipeline.apply(pixels), to_depth(apply_mapping(gray.mapping, poster), dtype)
    )


def test_files_take_the_same_road_as_arrays(tmp_path):
    from PIL import Image

    from engine.images.reading import read_picture
    from engine.images.writing import encode_picture

    pixels, path = noise(shape=(30, 40, 4)), tmp_path / "a.png"
    for steps in ([WARM], [WINDOWED], [WARM, QuantizeStep(QuantizeSettings(k=6))]):
        Image.fromarray(pixels).save(path, icc_profile=PROFILES["p3"])
        picture, error, _ = Pipeline(steps).run(read_picture(path))
        path.write_bytes(encode_picture(picture, ".png"))
        assert (error is None) == (len(steps) == 1)
        right = Pipeline(steps).apply(pixels, PROFILES["p3"])
        np.testing.assert_array_equal(Image.open(path).convert("RGBA"), right)


@pytest.mark.parametrize("dtype", DEPTHS)
def test_unseen_colors_are_the_visible_untaught_ones_by_frequency(dtype):
    taught = np.uint8([[1, 2, 3]])
    pipeline = Pipeline([LearnStep(Mapping(WARM.mapping.lattice, ExactColors(taught, taught)))])
    pixels = np.uint8(
        [[[1, 2, 3, 255], [4, 4, 4, 9], [9, 8, 7, 255], [9, 8, 7, 255], [5, 5, 5, 0]]]
    )
    assert pipeline.has_exact_colors
    assert pipeline.unseen_colors(to_depth(pixels, dtype)).tolist() == [[9, 8, 7], [4, 4, 4]]
    assert not Pipeline([WARM]).has_exact_colors
    assert Pipeline([WARM]).unseen_colors(pixels).shape == (0, 3)
