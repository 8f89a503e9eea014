"""RawTherapee's Contrast adapts to each picture, and a fixed S-curve is not taken for it."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import engine
from tests.editors import rawtherapee
from tests.learning.pairs import compressed, error, photo

NAMES = ("coffee", "astronaut", "rocket", "chelsea")
S_CURVE = "1;0;0.03;0.3;0.26;0.7;0.77;1;1;"


def pictures():
    """The third is dark, and the last is light."""
    *some, cat = map(photo, NAMES)
    return [*some, np.rint(255 * (cat / 255) ** 0.5).astype(np.uint8)]


def missed(look, befores, truths):
    both = list(zip(befores, truths, strict=True))
    left = sum(error(look.apply(before), truth).mean() for before, truth in both)
    return left / sum(error(*each).mean() for each in both)


@pytest.mark.parametrize(
    ("section", "keys"),
    [
        ("Exposure", {"Contrast": 30}),
        ("Exposure", {"Contrast": -25}),
        ("Exposure", {"Contrast": 35, "Compensation": -0.3}),
        ("Luminance Curve", {"Contrast": 30}),
    ],
    ids=str,
)
def test_one_pair_teaches_the_slider(program, tmp_path, section, keys):
    befores = pictures()
    truths = rawtherapee(program, tmp_path, befores, section, **keys)
    look = engine.learn(befores[3], truths[3])  # Its mean is far from middle gray.
    assert missed(look, befores[:3], truths[:3]) < 0.35
    assert error(look.apply(befores[3]), truths[3]).mean() < 0.3


def test_two_pairs_teach_it_beside_a_curve_and_from_jpegs(program, tmp_path):
    befores = pictures()
    truths = rawtherapee(program, tmp_path, befores, "Exposure", Contrast=25, Curve=S_CURVE)
    look = engine.learn(pairs=[(befores[at], compressed(truths[at])) for at in (1, 3)])
    assert missed(look, befores[:1], truths[:1]) < 0.3


def test_the_table_alone_keeps_the_taught_contrast(program, tmp_path, command):
    before = pictures()[1]
    (after,) = rawtherapee(program, tmp_path, [before], "Exposure", Contrast=30)
    assert [step.kind for step in engine.learn(before, after, spatial=False).steps] == ["learn"]
    engine.learn(before, after).save(tmp_path / "contrast.huememo")
    done = command("export", tmp_path / "contrast.huememo", "-o", tmp_path / "contrast.cube")
    assert "adapts to each picture" in done.stdout + done.stderr
    assert error(engine.load(tmp_path / "contrast.cube").apply(before), after).mean() < 0.5


@pytest.mark.parametrize("seed", range(12))
def test_a_fixed_s_curve_stays_a_table(seed):
    rng = np.random.default_rng(seed)
    places = np.array([0, rng.uniform(50, 90), rng.uniform(165, 205), 255])
    heights = places + rng.uniform(5, 25, 4) * [0, -1, 1, 0]
    curve = np.rint(CubicSpline(places, heights, bc_type="natural")(np.arange(256)).clip(0, 255))
    befores = [pictures()[at] for at in rng.permutation(4)[: 1 + seed // 8]]
    afters = (curve.astype(np.uint8)[before] for before in befores)
    pairs = zip(befores, map(compressed, afters) if seed % 2 else afters, strict=True)
    assert [step.kind for step in engine.learn(pairs=list(pairs)).steps] == ["learn"]
