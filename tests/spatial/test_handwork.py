"""Work by hand belongs to one picture: it must not bend the look, nor pass for an effect."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from engine.learning.learn import learn_steps
from engine.learning.pair import Pair
from engine.pipeline.pipeline import Pipeline
from engine.steps.learn import LearnSettings
from tests.learning.pairs import compressed, error, learn, photo, says, warm
from tests.spatial.edits import vignette

NOTE = "dodging and burning"


def dodged(pixels, seed):
    """With a few strokes of a large, soft brush."""
    rng, shape = np.random.default_rng(seed), pixels.shape[:2]
    (rows, columns), gain, side = np.indices(shape), np.ones(shape), min(shape)
    for amount in (0.2, -0.25, 0.15):
        path = rng.uniform(0.15, 0.85, 2) * shape + rng.normal(0, side / 16, (4, 2)).cumsum(axis=0)
        stroke = np.any([np.hypot(rows - y, columns - x) < side / 12 for y, x in path], axis=0)
        gain += amount * gaussian_filter(stroke.astype(float), side / 24)
    return np.rint(pixels * gain[..., None]).clip(0, 255).astype(np.uint8)


def missed(apply, edit, shot):
    return error(apply(shot), edit(shot)).mean() / error(shot, edit(shot)).mean()


@pytest.mark.parametrize(("seed", "name"), list(enumerate(("astronaut", "coffee", "chelsea"))))
@pytest.mark.parametrize("save", [np.copy, compressed])
def test_the_look_under_dodging_is_learned(seed, name, save):
    apply, findings = learn(photo(name), save(dodged(warm(photo(name)), seed)))
    assert missed(apply, warm, photo(name)) < 0.15
    assert missed(apply, warm, photo("rocket")) < 0.3
    assert says(findings, NOTE)
    assert not says(findings, "Conflict")


@pytest.mark.parametrize("seed", range(3))
def test_dodging_alone_teaches_no_visible_change(seed):
    apply, _ = learn(photo(), dodged(photo(), seed))
    assert error(apply(photo("coffee")), photo("coffee")).mean() < 0.2


def test_a_vignette_is_learned_beside_dodging():
    apply, findings = learn(photo(), dodged(vignette(photo()), 1))
    assert missed(apply, vignette, photo("coffee")) < 0.2
    assert says(findings, NOTE)


def test_each_pair_has_its_own_dodging():
    pairs = [
        Pair(photo(), compressed(warm(photo()))),
        Pair(photo("coffee"), compressed(dodged(warm(photo("coffee")), 4))),
    ]
    steps, findings = learn_steps(pairs, LearnSettings())
    assert missed(Pipeline(steps).apply, warm, photo("chelsea")) < 0.1
    assert [note[:6] for note in findings.notes if NOTE in note] == ["Pair 2"]


@pytest.mark.parametrize("edit", [warm, vignette])
def test_no_dodging_is_reported_where_there_is_none(edit):
    assert not says(learn(photo(), compressed(edit(photo())))[1], NOTE)


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea"])
@pytest.mark.parametrize("save", [np.copy, compressed])
def test_a_replaced_sky_is_no_graduated_filter(name, save):
    before = photo(name)
    after, (rows, columns) = warm(before), np.indices(before.shape[:2])
    sky = rows < len(before) * (0.33 + 0.05 * np.sin(columns / 20))
    after[sky] = cv2.resize(photo("rocket"), before.shape[1::-1])[sky]
    steps, findings = learn_steps([Pair(before, save(after))], LearnSettings())
    assert [step.kind for step in steps] == ["learn"]
    below = np.s_[len(before) * 2 // 5 // 16 * 16 + 16 :]
    cropped, _ = learn(before[below], save(after[below]))
    ours, best = (missed(one, warm, photo("rocket")) for one in (Pipeline(steps).apply, cropped))
    assert ours < best + 0.1
    assert says(findings, "Local work at the top")
    assert not says(findings, "The fit is poor")
