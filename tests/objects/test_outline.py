"""From coverage by patch to pixels, and the scores of regions. None of this needs the model."""

from itertools import product

import cv2
import numpy as np
import pytest

from engine.objects.cut import _pass_messages
from engine.objects.histograms import color_cells, color_histogram
from engine.objects.memory import ObjectMemory
from engine.objects.outline import log_odds
from engine.objects.propagation import propagated
from engine.objects.scoring import CANDIDATE, FOUND, region_scores

PATCH, SIDE = 24, 480
RED, SKIN, WHITE = (215, 45, 85), (205, 135, 115), (245, 245, 245)


def traced(picture, truth, taught, seen=None):
    """The outline, from the coverage by patch of `seen`, and a `taught` color."""
    random = np.random.default_rng(0)

    def noisy(pixels):
        return color_cells((pixels + random.normal(0, 2, pixels.shape)).clip(0, 255).astype("u1"))

    grid = cv2.resize(
        np.float32(truth if seen is None else seen), (SIDE // PATCH,) * 2, None, 0, 0, 3
    )
    coverage = cv2.resize(grid, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    colors = color_histogram(noisy(np.full((99, 99, 3), taught))[1], np.ones((99, 99), "f4"))
    return log_odds(*noisy(picture), coverage, np.ones_like(coverage), colors, PATCH) > 0


def cloth(color):
    truth = np.zeros((SIDE, SIDE), bool)
    truth[100:380, 90:330] = True
    return np.where(truth[..., None], color, WHITE).astype(float), truth


def test_a_zip_and_a_finger_on_the_cloth_are_spared():
    picture, truth = cloth(RED)
    zip_, finger = np.s_[100:380, 200:208], np.s_[250:268, 90:170]
    seen = truth * 1.0
    picture[zip_], picture[finger], seen[zip_], seen[finger] = (25, 25, 30), SKIN, 0, 0.7
    found = traced(picture, truth, RED, seen)
    assert found[zip_].mean() < 0.05 and found[finger].mean() < 0.05
    truth[zip_] = truth[finger] = False
    assert found[truth].mean() > 0.99


def test_a_thin_part_is_taken_to_its_tip():
    picture, truth = cloth(RED)
    pennant = np.s_[150:156, 330:440]
    picture[pennant], truth[pennant] = RED, True
    found = traced(picture, truth, RED)
    assert found[pennant].mean() > 0.9 and found[~truth].mean() < 0.002


def test_cloth_in_shade_is_taken_up_to_its_dark_neighbor():
    picture, truth = cloth((120, 120, 120))
    shade = np.interp(np.arange(SIDE), (270, 310), (1, 0.55))
    picture[truth] *= np.broadcast_to(shade, truth.shape)[truth, None]
    picture[100:380, 330:420] = 30
    found = traced(picture, truth, (120, 120, 120), truth * np.interp(shade, (0.55, 1), (0.35, 1)))
    assert found[105:375, 300:328].mean() > 0.98 and not found[:, 335:].any()


def test_white_does_not_count_as_black():
    histogram = color_histogram(
        color_cells(np.full((4, 4, 3), 255, "u1"))[1], np.ones((4, 4), "f4")
    )
    assert histogram[-1].any() and not histogram[:8].any()


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_converges_on_the_cheapest_of_all_labelings(seed):
    random = np.random.default_rng(seed)
    odds = random.normal(0, 2, (3, 4)).astype(np.float32)
    labelings = np.array(list(product((0, 1), repeat=odds.size))).reshape(-1, *odds.shape)
    costs, links = -(labelings * odds).sum(axis=(1, 2), dtype=float), np.zeros((4, 5, 6), "f4")
    for way, (up, left) in enumerate(((0, 1), (1, 1), (1, 0), (1, -1))):
        for row, column in np.ndindex(odds.shape):
            if row >= up and 0 <= column - left < 4:
                link = links[way, row + 1, column + 1] = random.uniform(0, 0.8)
                costs += link * (labelings[:, row, column] != labelings[:, row - up, column - left])
    sums, forth, back = np.pad(odds, 1), np.zeros_like(links), np.zeros_like(links)
    for _ in range(3):
        _pass_messages(sums, links, forth, back)
    assert ((sums[1:-1, 1:-1] > 0) == labelings[costs.argmin()]).all()


def test_a_doubtful_patch_follows_its_material_and_unlike_ground_is_dropped():
    random = np.random.default_rng(0)
    material = np.repeat([0, 1, 2], (4, 4, 8))[:, None].repeat(16, axis=1)
    patches = random.normal(size=(3, 4, 384))[material] + random.normal(0, 0.5, (16, 16, 4, 384))
    coverage, similarity = np.float32([[0.95, 0.52, 0], [0.9, 0.4, 0.2]])[:, None, material]
    coverage[0, 1, 1] = 0.35
    (result,) = propagated(coverage, similarity, patches.astype(np.float32))
    assert result[1, 1] > 0.55 and result[4:8].max() < 0.4 and result[8:].max() < 0.05


def scores(*regions):
    """Of squares in a row, each given as its left, its side, its coverage and its similarity."""
    maps = np.zeros((4, 60, 300), np.float32)
    for left, side, coverage, similarity in regions:
        maps[:3, :side, left : left + side].T[:] = coverage, similarity, (1 + coverage) / 2
    cells = color_cells(np.full((60, 300, 3), RED, np.uint8))[1]
    colors = color_histogram(cells, np.ones(cells.shape, np.float32))
    memory = ObjectMemory(None, None, None, colors, None)
    result = region_scores(maps, memory, np.full(cells.shape, 5, np.float32), cells)
    return [result[0, region[0]] for region in regions]


def test_a_faint_instance_is_taken_only_where_a_plain_one_is():
    faint = (100, 40, 0.55, 0.6)
    assert scores(faint)[0] < FOUND < scores(faint, (0, 40, 1, 0.9))[0]


def test_a_look_alike_that_teaching_spared_is_not_taken():
    assert scores((100, 40, 0.45, 0.85), (0, 40, 1, 0.9))[0] < CANDIDATE


def test_a_speck_counts_only_beside_an_object():
    _, beside, apart = scores((0, 40, 1, 0.9), (48, 5, 1, 0.9), (200, 5, 1, 0.9))
    assert beside > FOUND and apart == 0
