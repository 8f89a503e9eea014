"""A curve goes on to unseen hues in the working space in which the editor applied it."""

import numpy as np
import pytest

import engine
from tests.editors import rawtherapee
from tests.learning.pairs import compressed, error, photo

S_CURVE = "1;0;0;0.27;0.2;0.72;0.79;1;1;"


def missed_on_a_blue_sky(edit):
    """When taught by the JPEG of a brown picture."""
    brown, sky = photo("coffee"), photo("rocket")
    after, truth = edit([brown, sky])
    result = engine.learn(brown, compressed(after)).apply(sky)
    return error(result, truth).mean() / error(sky, truth).mean()


def test_a_raw_converters_curve_keeps_a_sky_blue(program, tmp_path):
    def edit(pictures):
        return rawtherapee(program, tmp_path, pictures, "Exposure", Curve=S_CURVE)

    assert missed_on_a_blue_sky(edit) < 0.2


@pytest.mark.parametrize("depth", [-12, 18])
def test_a_curve_of_the_srgb_channels_stays_one(depth):
    levels = np.arange(256)
    curve = np.rint(levels - depth * np.sin(levels / 255 * 2 * np.pi)).astype(np.uint8)
    assert missed_on_a_blue_sky(lambda pictures: [curve[each] for each in pictures]) < 0.2
