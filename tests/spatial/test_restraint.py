import numpy as np
import pytest

import engine
from engine.color.icc import from_srgb, to_srgb
from engine.pipeline.export import table_steps
from engine.pipeline.overview import PictureView
from engine.pipeline.pipeline import Pipeline
from engine.report.local import colors_alone
from engine.steps.learn import LearnStep
from engine.steps.restraint import RestraintStep, tones_of
from tests.learning.pairs import compressed, error, photo, warm
from tests.lut.looks import PROFILES, mapping_of
from tests.spatial import edits

LUMA = (0.2225, 0.7169, 0.0606)


def tones(pixels):
    return tones_of(PictureView(pixels, None, None, 1))[None]


def bright(pixels):
    return edits.as_bytes((pixels / 255) ** 0.35)


def equalized(pixels):
    """A tool that has no formula: each place is exposed by how busy its surroundings are."""
    values = pixels / 255
    gray = values @ LUMA
    busy = edits.blurred(np.abs(gray - edits.blurred(gray, 0.01)), 0.08)
    return edits.vignette(edits.as_bytes(values ** (0.4 + 25 * busy)[..., None]))


@pytest.fixture(scope="module")
def doubtful():
    return engine.learn(bright(photo()), equalized(bright(photo())))


def restraints(steps):
    return [step for step in steps if isinstance(step, RestraintStep)]


def test_half_the_change_of_luma_goes_at_one_over_the_doubt_and_the_color_stays():
    pixels = photo("coffee") / np.float32(255)
    table = LearnStep(mapping_of(lambda rgb: 0.1 + rgb * (0.5, 0.6, 0.8)))
    whole = Pipeline([table]).apply(pixels)
    steps = [table, RestraintStep(1, tones(pixels) + np.float32(0.1), 10, 0)]
    wanted = whole + 0.5 * ((pixels - whole) @ LUMA)[..., None]
    np.testing.assert_allclose(Pipeline(steps).apply(pixels), wanted, atol=1e-3)
    (prepared,) = Pipeline(steps).prepare([pixels])
    assert [remark.data for remark in prepared.remarks] == [{"restraint": 0.5}]


def test_hidden_pixels_do_not_count_among_the_tones():
    pixels = np.dstack([photo(), np.full((320, 320), 255, np.uint8)])
    pixels[:, 159:] = (255, 255, 255, 0)
    np.testing.assert_allclose(tones(pixels), tones(photo()[:, :159]), atol=1e-3)


def test_the_taught_picture_gets_the_whole_edit_and_an_unlike_one_is_not_harmed(doubtful):
    whole = Pipeline([step for step in doubtful.steps if step not in restraints(doubtful.steps)])
    assert np.array_equal(doubtful.apply(bright(photo())), whole.apply(bright(photo())))
    other = photo("rocket")
    with_it, untouched, without = (
        error(result, equalized(other)).mean()
        for result in (doubtful.apply(other), other, whole.apply(other))
    )
    assert without > 1.3 * untouched
    assert with_it < 1.05 * untouched


def test_it_is_saved_and_is_left_out_of_the_colors_alone(doubtful, tmp_path):
    assert restraints(doubtful.steps)
    doubtful.save(tmp_path / "a.huememo")
    other = photo("coffee")
    assert np.array_equal(engine.load(tmp_path / "a.huememo").apply(other), doubtful.apply(other))
    for steps in table_steps(doubtful.steps, every_color=False)[0], colors_alone(doubtful.steps):
        assert [step.kind for step in steps] == ["learn"]


def test_an_edit_that_is_understood_gets_none_for_noise_or_a_sticker():
    after = edits.grainy(warm(edits.vignette(photo())))
    after[200:260, 30:120] = (20, 200, 90)
    assert not restraints(engine.learn(photo(), compressed(after, quality=85)).steps)


@pytest.mark.parametrize("name", PROFILES)
def test_it_looks_alike_under_every_profile(doubtful, name):
    stored = from_srgb(photo("coffee") / np.float32(255), PROFILES[name])
    result = to_srgb(doubtful.pipeline().apply(stored, PROFILES[name]), PROFILES[name]) * 255
    assert np.abs(result - doubtful.apply(photo("coffee"))).mean() < 1


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 40, 4), (7, 2, 4)])
def test_a_tiny_or_hidden_picture_comes_out_finite(doubtful, shape):
    assert np.isfinite(doubtful.apply(np.zeros(shape, np.float32))).all()
