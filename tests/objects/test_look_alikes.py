"""What the artist left alone stays alone in other frames and poses."""

import cv2
import numpy as np
import pytest

import engine
from engine.objects.histograms import color_cells, color_histogram
from engine.objects.memory import ObjectMemory, Spared
from engine.objects.scoring import CANDIDATE, FOUND, region_scores
from engine.objects.views import CLOSE_PATCHES, OVERVIEW_PATCHES
from tests.objects.scenes import missed, tinted
from tests.pictures import opened


@pytest.fixture
def frame(model, data, monkeypatch):
    """A frame of a clip, and how much of each pixel the clip's subject covers."""
    # In full, whatever `few_patches` has set for the tests before.
    monkeypatch.setattr("engine.objects.views.OVERVIEW_PATCHES", OVERVIEW_PATCHES)
    monkeypatch.setattr("engine.objects.views.CLOSE_PATCHES", CLOSE_PATCHES)

    def read(clip, number):
        picture, mask = (
            cv2.resize(
                opened(data / "objects" / clip / name), (854, 480), None, 0, 0, cv2.INTER_AREA
            )
            for name in (f"{number}.jpg", f"{number}.png")
        )
        return picture, mask[..., :3].any(axis=2, keepdims=True).astype(np.float32)

    return read


def test_an_unchanged_pair_spares_a_car_in_another_pose_even_after_saving(frame, tmp_path):
    before, cover = frame("car-roundabout", 0)
    other = frame("drift-straight", 1)[0]
    pairs = [(before, tinted(before, cover)), (other, other)]
    engine.learn(pairs=pairs, target="objects").save(path := tmp_path / "car.huememo")
    look = engine.load(path)
    close = frame("drift-straight", 2)[0]
    assert (look.apply(close) == close).all()
    picture, cover = frame("car-roundabout", 2)
    assert missed(look.apply(picture), picture, tinted(picture, cover)) < 0.2


def test_parked_scooters_are_spared_even_where_they_touch_the_taught_one(frame):
    before, cover = frame("scooter-black", 2)
    look = engine.learn(before, tinted(before, cover), target="objects")
    for number in (0, 1):
        picture, cover = frame("scooter-black", number)
        assert missed(look.apply(picture), picture, tinted(picture, cover)) < 0.5


def test_where_the_features_favor_neither_only_the_objects_colors_are_taken():
    red, green, blue = (
        color_cells(np.full((40, 40, 3), color, np.uint8))[1] for color in 200 * np.eye(3)
    )
    own, other = (color_histogram(one, np.ones(one.shape, np.float32)) for one in (red, green))
    memory = ObjectMemory(None, None, None, own, None, Spared(None, other))

    def score(cells, like_the_spared):
        maps = (
            np.float32([0.9, 0.8, 0.9, like_the_spared])[:, None, None].repeat(40, 1).repeat(40, 2)
        )
        return region_scores(maps, memory, np.full((40, 40), 5, np.float32), cells).max()

    assert score(blue, 0.8) < CANDIDATE
    assert min(score(red, 0.8), score(blue, 0.6)) > FOUND
