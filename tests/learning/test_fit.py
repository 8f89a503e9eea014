"""The color model, from aligned pairs to a lattice."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import rgb2hsv
from threadpoolctl import threadpool_limits

from engine.base.errors import HuememoError
from engine.color.pixels import to_depth
from engine.learning.colors import fit_colors, quick_fit
from engine.learning.pair import Pair
from engine.lut.apply import apply_mapping
from engine.lut.mapping import Mapping
from engine.steps.learn import METHODS, LearnSettings
from tests.learning.pairs import compressed, error, learn_mapping, photo, warm

TEACHER, UNSEEN = photo()[::2, ::2].copy(), photo("coffee")[::3, ::3].copy()
CUBE = np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8)


def fit(before, after, **options):
    return fit_colors([Pair(before, after)], LearnSettings(**options))


def of_flats(before, after):
    return learn_mapping([Pair(before[None], after[None])], LearnSettings())[0].lattice


def filter_of(fitted):
    return partial(apply_mapping, Mapping(fitted))


def as_bytes(levels):
    return np.rint(levels).clip(0, 255).astype(np.uint8)


def gap(first, second):
    return np.abs(first.astype(int) - second).max()


def reds_to_purple(pixels, strength=0.6):
    hue = rgb2hsv(pixels)[..., 0]
    share = ((0.05 - np.minimum(hue, 1 - hue)) / 0.03).clip(0, 1) * np.ptp(pixels, axis=2)
    return as_bytes(pixels + (strength * share)[..., None] * [-0.4, 0, 1])


@cache
def learned(edit, **options):
    return filter_of(fit(TEACHER, edit(TEACHER), **options))


@pytest.mark.parametrize("method", METHODS)
def test_a_look_carries_over_to_another_picture(method):
    assert error(learned(warm, method=method)(UNSEEN), warm(UNSEEN)).mean() < 0.4


def test_the_networks_learn_what_the_trend_missed():
    errors = [
        error(learned(reds_to_purple, **options)(TEACHER), reds_to_purple(TEACHER)).mean()
        for options in ({}, {"k": 1, "hidden": 0})
    ]
    assert errors[0] < 0.95 * errors[1]


def test_colors_that_a_selective_edit_left_alone_come_back_exactly():
    result, truth = learned(reds_to_purple)(UNSEEN), reds_to_purple(UNSEEN)
    assert (result == truth).all(axis=2)[(truth == UNSEEN).all(axis=2)].mean() > 0.97
    assert error(result, truth).mean() < 0.4


def test_a_faint_selective_edit_is_not_taken_for_a_ripple():
    def faint(pixels):
        return as_bytes(pixels + 2 * ((pixels[..., :1] - 120.0) / 30).clip(0, 1))

    assert (learned(faint)(TEACHER) == faint(TEACHER)).all(axis=2).mean() > 0.95


def test_a_faint_edit_survives_beside_a_strong_one():
    def both(pixels):
        return as_bytes(reds_to_purple(pixels) + 2 * ((100.0 - pixels[..., :1]) / 30).clip(0, 1))

    dark = TEACHER[TEACHER.max(axis=2) < 60][None]
    assert np.abs(learned(both)(dark) - both(dark).astype(int)).mean() < 0.5


def test_clipped_channels_do_not_bend_the_rest():
    def contrast(pixels):
        return as_bytes(1.8 * (pixels - 110.0) + 128)

    assert error(learned(contrast)(CUBE), contrast(CUBE)).mean() < 0.5


@pytest.mark.parametrize("options", [*({"method": name} for name in METHODS), {"trend": False}])
def test_ramps_stay_smooth(options):
    ends = np.float32([[[0, 0, 0], [255, 255, 255]], [[50, 25, 10], [250, 215, 190]]])
    ramps = np.linspace(ends[:, 0], ends[:, 1], 256, axis=1, dtype=np.float32)
    result = learned(warm, **options)(ramps / np.float32(255)) * 255
    true_steps = np.diff(warm(as_bytes(ramps)).astype(int), axis=1)
    assert (np.maximum.accumulate(result, axis=1) - result).max() < 0.5
    assert np.diff(result, axis=1).max() < true_steps.max() + 0.5


@pytest.mark.parametrize("spoil", [np.asarray, compressed])
def test_black_and_white_gives_true_grays_for_every_color(spoil):
    gray = as_bytes(255 * (TEACHER @ [0.5, 0.4, 0.1] / 255) ** 1.3)
    result = filter_of(fit(TEACHER, spoil(np.dstack([gray] * 3))))(CUBE)
    assert not np.ptp(result, axis=2).any()


def test_a_spot_of_color_kept_in_a_black_and_white_edit_stays():
    before, after = TEACHER.copy(), TEACHER[..., [1, 1, 1]].copy()
    before[:3, :3] = after[:3, :3] = [0, 200, 60] + CUBE[:3, :3] // 16
    assert gap(filter_of(fit(before, after))(before)[:3, :3], after[:3, :3]) < 8


def test_an_edit_of_a_gray_picture_does_not_make_colors_gray():
    gray = TEACHER[..., [1, 1, 1]]
    result = filter_of(fit(gray, as_bytes(gray * 0.9)))(CUBE)
    assert np.ptp(result, axis=2).mean() > 0.8 * np.ptp(CUBE, axis=2).mean()


@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_a_compressed_after_teaches_the_look_and_not_the_artifacts(kind):
    before = photo()
    after = compressed(warm(before), kind, 75)
    missed = error(filter_of(fit(before, after))(UNSEEN), warm(UNSEEN)).mean()
    assert missed < 0.4 * error(after, warm(before)).mean()


def dithered(pixels):
    return as_bytes(pixels + np.random.default_rng(0).uniform(-0.8, 0.8, pixels.shape))


@pytest.mark.parametrize("spoil", [compressed, dithered])
def test_a_selective_edit_stays_selective_through_noise(spoil):
    before = photo()
    truth = reds_to_purple(before)
    result = filter_of(fit(before, spoil(truth)))(before)
    assert (result == before).all(axis=2)[(truth == before).all(axis=2)].mean() > 0.9
    assert error(result, truth).mean() < 0.2 * error(before, truth).mean()


def test_pairs_pool():
    def edit(pixels):
        return as_bytes(pixels + [[[0, 0.2, 0]]] * np.abs(pixels[..., :1] - 128.0))

    halves = CUBE // [2, 1, 1], CUBE // [2, 1, 1] + [128, 0, 0]
    pairs = [Pair(as_bytes(half), edit(half)) for half in halves]
    missed = error(filter_of(fit_colors(pairs, LearnSettings()))(CUBE), edit(CUBE))
    assert np.percentile(missed, 99) < 1


@pytest.mark.parametrize("options", [{}, {"trend": False}])
def test_identical_pictures_give_an_empty_lattice(options):
    assert not fit(TEACHER, TEACHER, **options).change.any()


def test_the_same_bytes_on_any_number_of_threads_and_beside_another_fit(monkeypatch):
    def lattice(spoil):
        return fit(TEACHER, spoil(warm(TEACHER))).change.tobytes()

    monkeypatch.setenv("HUEMEMO_THREADS", "1")
    with threadpool_limits(1):
        alone = list(map(lattice, [np.asarray, compressed]))
    monkeypatch.setenv("HUEMEMO_THREADS", "4")
    with threadpool_limits(4):
        assert lattice(np.asarray) == alone[0]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lattice, [np.asarray, compressed])) == alone


@pytest.mark.parametrize("depths", [(np.uint16, np.float32), (np.float32, np.uint8)])
def test_depth_makes_no_difference(depths):
    result = filter_of(fit(*map(to_depth, (TEACHER, warm(TEACHER)), depths)))(UNSEEN)
    assert np.abs(result.astype(int) - learned(warm)(UNSEEN)).mean() < 0.1


@pytest.mark.parametrize("hidden_by", ["nan", "infinity", "alpha", "faint", "weight"])
def test_hidden_pixels_teach_nothing(hidden_by):
    after, weight = to_depth(warm(TEACHER), np.float32), np.full(TEACHER.shape[:2], 255, np.uint8)
    after[::2] = {"nan": [np.nan, 0, 1], "infinity": [0, np.inf, 1]}.get(hidden_by, [0, 1, 0])
    weight[::2] = 0
    before = np.dstack([TEACHER, weight]) if hidden_by == "alpha" else TEACHER
    if hidden_by == "faint":
        after = np.dstack([after, np.where(weight, 1, 1e-40).astype(np.float32)])
    pair = Pair(before, after, weight=weight if hidden_by == "weight" else None)
    result = apply_mapping(Mapping(quick_fit([pair])), TEACHER)
    assert error(result, warm(TEACHER)).mean() < 0.4


def test_a_transparent_pair_is_refused():
    clear = np.zeros((40, 40, 4), np.uint8)
    with pytest.raises(HuememoError, match="transparent"):
        fit(clear, clear)


def test_a_big_pair_keeps_its_smallest_detail_in_little_memory():
    before = np.tile(TEACHER // 2, (20, 20, 1))
    after = before.copy()
    before[3001, 1777], after[3001, 1777] = (20, 240, 230), (240, 200, 20)
    tracemalloc.start()
    fitted = fit(before[:, ::-1], after[:, ::-1])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert gap(filter_of(fitted)(before[3001:3002]), after[3001:3002]) <= 2
    assert peak < 150e6


@pytest.mark.parametrize("method", METHODS)
def test_one_color_and_a_huge_k_just_work(method):
    before, after = (
        np.full((1, 1, 3), color, np.uint8) for color in ([200, 40, 40], [40, 90, 200])
    )
    mapping, fitted = learn_mapping([Pair(before, after)], LearnSettings(method=method, k=10**9))
    assert gap(filter_of(mapping.lattice)(before), after) == 0
    assert [(one.before, one.after, one.share) for one in fitted.clusters] == [
        ((200, 40, 40), (40, 90, 200), 1)
    ]
    assert np.argwhere(fitted.seen).tolist() == [[12, 2, 2]]


def test_shades_around_a_few_anchors_follow_calmly():
    before = np.float32([[60, 20, 20], [120, 40, 40], [124, 44, 40], [200, 70, 60], [20, 20, 20]])
    after = np.float32([[20, 30, 70], [40, 60, 140], [124, 44, 40], [70, 110, 220], [20, 20, 20]])
    look = filter_of(of_flats(as_bytes(before), as_bytes(after)))
    result = look(CUBE)
    assert gap(result, CUBE) <= gap(after, before)
    blue = CUBE[..., 2] > CUBE[..., 0] + 80.0
    assert gap(result[blue], CUBE[blue]) == 0
    assert gap(look(as_bytes(0.9 * before[None, [3]])), 0.9 * after[3]) < 25


def test_a_look_on_a_few_anchors_reaches_every_color():
    before = CUBE[0, :24]
    look = filter_of(of_flats(before, warm(before)))
    assert error(look(CUBE), warm(CUBE)).mean() < 1


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from(METHODS), st.booleans())
def test_any_small_pair_is_fitted_no_worse_than_doing_nothing(seed, side, method, trend):
    rng = np.random.default_rng(seed)
    before, after = rng.integers(0, 4, (2, side, side, 3), np.uint8) * np.uint8(85)
    fitted = fit(before, after, method=method, trend=trend, k=seed % 20 + 1)
    missed = filter_of(fitted)(before).astype(int) - after
    assert (missed**2).sum() <= ((before.astype(int) - after) ** 2).sum()
