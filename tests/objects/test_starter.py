import numpy as np
import pytest
from skimage import data as samples

import engine
from tests.pictures import opened


def test_skin_only_spares_hair_wood_and_the_suit(few_patches):
    picture = np.hstack([samples.astronaut()[:400, ::-1], samples.coffee()[:, :300]])
    changed = (engine.load("skin-only").apply(picture) != picture).any(axis=2)
    cheeks, hair, suit, table = np.s_[115:135, 262:315], np.s_[25:55, 260:310], np.s_[260:], 512
    assert changed[cheeks].mean() > 0.9
    assert not (changed[hair].any() or changed[suit].any() or changed[:, table:].any())


def test_skin_only_finds_people_that_it_was_not_taught(few_patches, data):
    picture = opened(data / "pictures" / "cid22_1428647.png")
    changed = (engine.load("skin-only").apply(picture) != picture).any(axis=2)
    cheek, hair = np.s_[180:230, 250:300], np.s_[50:70, 290:340]
    assert changed[cheek].mean() > 0.9 and not changed[hair].any()


@pytest.mark.parametrize(
    ("garment", "face", "hand", "cloth"),
    [
        ("ms12", (270, 690), (1420, 410), (800, 650)),
        ("mh07", (260, 690), (1200, 470), (950, 650)),
    ],
)
def test_skin_only_takes_faces_and_hands_dark_and_light(
    few_patches, data, garment, face, hand, cloth
):
    picture = opened(data / "colorways" / garment / "before.jpg")
    changed = (engine.load("skin-only").apply(picture) != picture).any(axis=2)
    shares = [changed[y - 12 : y + 12, x - 12 : x + 12].mean() for y, x in (face, hand, cloth)]
    assert min(shares[:2]) > 0.9 and shares[2] == 0
