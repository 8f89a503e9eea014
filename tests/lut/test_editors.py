"""Real raw converters apply our exports."""

import numpy as np

from engine.pipeline.export import export_table
from engine.steps.learn import LearnStep
from tests.editors import darktable, rawtherapee
from tests.lut.looks import mapping_of, warm
from tests.pictures import painting


def error_of(result):
    """The mean difference from the look, in levels."""
    return np.abs(result - 255 * warm(painting() / 255).clip(0, 1)).mean()


def test_rawtherapee_applies_a_hald(program, tmp_path):
    export_table([LearnStep(mapping_of(warm))], table := tmp_path / "look.png")
    keys = {"ClutFilename": table, "Strength": 100}
    assert error_of(*rawtherapee(program, tmp_path, [painting()], "Film Simulation", **keys)) < 1


def test_darktable_applies_a_cube(program, tmp_path):
    export_table([LearnStep(mapping_of(warm))], tmp_path / "look.cube")
    module = "lut3d", 1, "512s2i", b"look.cube", 0, 0
    assert error_of(*darktable(program, tmp_path, [painting()], *module)) < 1
