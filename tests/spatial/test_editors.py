"""The tools of real editors are learned from one picture and repeated on others."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import engine
from tests.editors import darktable, gegl, rawtherapee
from tests.learning.pairs import compressed, error, photo
from tests.pictures import opened

RECOVERY = {"Highlights": 45, "Shadows": 35, "Radius": 25, "HighlightTonalWidth": 70}
TOOLS = {
    "bloom": (darktable, ("bloom", 1, "3f", 12, 78, 20), {}),
    "local Laplacian": (darktable, ("bilat", 3, "i4f", 1, 0.5, 0.5, 0.8, 0.5), {}),
    "bilateral shadows": (
        darktable,
        ("shadhi", 5, "i8fIfi", 0, 50, 50, 0, -50, 0, 50, 100, 50, 127, 1e-6, 1),
        {},
    ),
    "haze removal": (darktable, ("hazeremoval", 1, "2f", 0.3, 0.25), {}),
    "range compression": (rawtherapee, ("FattalToneMapping",), {"Amount": 35, "Threshold": 30}),
    "recovery": (rawtherapee, ("Shadows & Highlights",), RECOVERY | {"Lab": "false"}),
    "recovery of L*": (rawtherapee, ("Shadows & Highlights",), RECOVERY | {"Lab": "true"}),
    # The engine has no formula for this one.
    "equalization": (darktable, ("clahe", 1, "2d", 30, 1.2), {}),
}
# These two also work at scales that are finer than the overview, and are met less closely.
ROUGH = {"local Laplacian": 0.65, "range compression": 0.7}


def sized(name):
    return np.array(Image.fromarray(photo(name)).resize((384, 256), Image.Resampling.LANCZOS))


def high_key(pixels):
    return np.rint(255 * (pixels / 255) ** 0.3).astype(np.uint8)


def missed(program, folder, tool, teacher):
    """The share of the edit that is missed on other pictures."""
    editor, arguments, keys = TOOLS[tool]
    others = list(map(sized, ("coffee", "chelsea", "rocket")))
    after, *truths = editor(program, folder, [teacher, *others], *arguments, **keys)
    results = map(engine.learn(teacher, after).apply, others)
    left, whole = (
        sum(error(*both).mean() for both in zip(side, truths, strict=True))
        for side in (results, others)
    )
    return left / whole


@pytest.mark.parametrize("tool", list(TOOLS)[:-1])
def test_a_tool_is_repeated_on_other_pictures(program, tmp_path, tool):
    assert missed(program, tmp_path, tool, sized("astronaut")) < ROUGH.get(tool, 0.4)


@pytest.mark.parametrize("tool", ["bloom", "range compression", "recovery"])
def test_a_high_key_picture_teaches_the_tool_and_not_a_curve(program, tmp_path, tool):
    assert missed(program, tmp_path, tool, high_key(sized("astronaut"))) < ROUGH.get(tool, 0.4)


def test_a_tool_without_a_formula_does_no_harm(program, tmp_path):
    assert missed(program, tmp_path, "equalization", high_key(sized("astronaut"))) < 1.02


def test_clarity_on_a_pale_portrait_is_not_two_other_effects_and_a_curve(program, data, tmp_path):
    names = "cid22_pexels-photo-3155588.png", "kodim21.png"  # A pale portrait, and a blue sky.
    portrait, sky = (opened(data / "pictures" / name) for name in names)
    portrait = np.array(ImageOps.fit(Image.fromarray(portrait), (768, 512)))
    keys = {"Radius": 60, "Amount": 0.55, "Darkness": 1, "Lightness": 0.8}
    after, truth = rawtherapee(program, tmp_path, [portrait, sky], "Local Contrast", **keys)
    result = engine.learn(portrait, after).apply(sky)
    assert error(result, truth).mean() < 0.3 * error(sky, truth).mean()


@pytest.mark.parametrize("teacher", ["wide", "upright"])
@pytest.mark.parametrize("settings", [(), ("radius=1.6", "softness=0.6")])
def test_gimps_vignette_has_its_own_size_in_an_upright_picture(
    program, tmp_path, teacher, settings
):
    pictures = [sized("coffee"), np.rot90(sized("chelsea")).copy()][
        :: 1 if teacher == "wide" else -1
    ]
    after, truth = gegl(program, tmp_path, pictures, "gegl:vignette", *settings)
    result = engine.learn(pictures[0], compressed(after)).apply(pictures[1])
    assert error(result, truth).mean() < 0.3 * error(pictures[1], truth).mean()
