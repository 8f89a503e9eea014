"""A filter that was taught one object, on other pictures."""

import pickle

import cv2
import numpy as np
import pytest
from skimage import data

import engine
from engine.base import c_kernel
from engine.objects.frames import accepted
from engine.objects.scoring import CANDIDATE, FOUND
from engine.objects.search import Sighting
from tests.objects.scenes import missed, scene, tinted
from tests.pictures import opened


@pytest.fixture(scope="module")
def exam(look):
    picture, cover = scene(data.chelsea()[:, ::-1], (20, 20, 0.75), (250, 180, 0.35))
    return picture, cover, look.apply(picture)


def test_it_is_found_twice_at_other_sizes_and_all_else_is_bit_exact(exam):
    picture, cover, result = exam
    for half in (np.s_[:, :230], np.s_[:, 230:]):
        assert missed(result, picture, tinted(picture, cover), half) < 0.2
    away = cv2.dilate(cover, np.ones((25, 25))) == 0
    assert (result == picture)[away].all()


def test_it_is_found_when_it_is_smaller_than_two_patches_of_the_overview(look):
    picture = cv2.resize(data.rocket(), (1440, 1120))
    near, cover = scene(picture[700:980, 200:560], (100, 100, 0.45))
    picture[700:980, 200:560] = near
    result = look.apply(picture)
    assert missed(result[700:980, 200:560], near, tinted(near, cover)) < 0.2
    assert (result != picture).any(axis=2).sum() < 1.5 * cover.sum()


def test_its_outline_holds_still_while_it_moves_through_noise(look):
    random, found = np.random.default_rng(0), []
    for x in (60, 65, 71):
        picture, cover = scene(data.rocket(), (x, 80, 0.6))
        picture = (picture + random.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)
        change = np.abs(look.apply(picture).astype(int) - picture).max(axis=2)
        found.append(np.roll(change > 8, -x, axis=1))
    assert (np.any(found, axis=0) & ~np.all(found, axis=0)).sum() < 0.1 * cover.sum()
    assert np.all(found, axis=0).sum() > 0.8 * cover.sum()


def test_a_close_up_of_cloth_is_recolored_whole(few_patches, data):
    before, after, detail = (
        opened(data / "colorways" / "mj07" / f"{name}.jpg")[::3, ::3].copy()
        for name in ("before", "after", "detail")
    )
    result = engine.learn(before, after, target="objects").apply(detail)
    change = np.abs(result.astype(int) - detail).max(axis=2)
    red = detail[..., 0] > 2 * detail[..., 1].astype(int) + 30
    assert (change[red] > 30).mean() > 0.98


def test_a_picture_without_it_comes_back_bit_exact(look):
    picture = scene(data.astronaut())[0].astype(np.uint16) * 257 + 0
    assert (look.apply(picture) == picture).all()


def test_saving_keeps_the_pixels_and_holds_no_picture(look, exam, tmp_path):
    look.save(path := tmp_path / "cup.huememo")
    assert path.stat().st_size < 2_000_000
    loaded = pickle.loads(pickle.dumps(engine.load(path)))
    assert loaded.fingerprint == look.fingerprint
    assert (loaded.apply(exam[0]) == exam[2]).all()


def test_a_large_float_picture_with_alpha_gets_the_same_edit(look, exam):
    picture, cover, _ = exam
    large, cover = (cv2.resize(one, (1800, 1400)) for one in (picture, cover))
    floats = np.dstack([large / np.float32(255), np.ones(cover.shape, np.float32)])
    floats[300, 500, 0] = np.nan
    result = look.apply(floats)
    assert np.isnan(result).sum() == 1 and (result[..., 3] == 1).all()
    levels = np.rint(np.nan_to_num(result[::5, ::5, :3]).clip(0, 1) * 255).astype(np.uint8)
    few = large[::5, ::5]
    assert missed(levels, few, tinted(few, cover[::5, ::5, None])) < 0.2


def test_no_kernel_needs_numba_again_in_a_later_run(exam):
    assert not c_kernel._unsaved


def test_a_doubtful_frame_follows_its_neighbors_but_only_where_they_found_it():
    def frame(similarity, far=0.0):
        regions = np.zeros((1, 100, 100), np.float32)
        regions[0, 10:30, 10:30], regions[0, 70:90, 70:90] = similarity, far
        return Sighting(regions, regions, np.full((100, 100), 5.0))

    doubtful = (CANDIDATE + FOUND) / 2
    found = accepted([frame(doubtful), frame(0.9), frame(doubtful, far=doubtful), frame(doubtful)])
    assert all(one[0, 20, 20] and not one[0, 80, 80] for one in found)
    assert not accepted([frame(doubtful)])[0].any()


def test_without_the_model_a_saved_filter_says_what_to_do(look, pair, no_model):
    with pytest.raises(engine.HuememoError, match="HUEMEMO_MODEL"):
        look.apply(pair[0])
