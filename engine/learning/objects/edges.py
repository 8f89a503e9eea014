"""Fit the edge network to the outline that the artist left."""

from collections.abc import Sequence

import cv2
import numpy as np

from engine.base.blas import one_blas_thread
from engine.color.pixels import Bytes, Floats
from engine.features.model import patch_grid
from engine.learning.objects.regions import Example, core
from engine.lut.apply import apply_mapping
from engine.lut.mapping import Mapping
from engine.objects import edges, outline, views
from engine.objects.color_edges import color_edges
from engine.objects.edges import TO_YCC, EdgePixels, layers_of, mixed
from engine.objects.histograms import color_cells
from engine.objects.memory import EDGE_WEIGHTS, ObjectMemory
from engine.objects.views import Flags
from engine.steps.edged import EdgedStep
from engine.steps.learn import LearnStep

STEPS, BATCH, RATE = (600, 2500), 256, 0.01
PIXELS_PER_STEP = 10
CHANNEL_WEIGHTS = np.array([0.5, 1, 1], np.float32)  # An error in chroma shows more.
NOISE = 0.7 / 255
FAINT = 4 / 255  # A change that says little of how a pixel is mixed.
DECAY = 2e-5
JITTER = 0.12  # By how much the coverage of a patch is usually off.
ASTRAY = 6  # Pixels, by which an outline may be off.
MADE_STRIDE = 3  # Of the rows with made-up surroundings, so that the artist's own edge counts more.
LEAST_SHARE = 0.2  # Of the typical change: a pixel that changes less is no part of the thing.
DETAILED_SIDE = 2048
FEWEST_PIXELS = 2000
WORTHWHILE = 0.9  # The error on the edges with the network, as a share of that without it.


def fit_object_edges(
    examples: Sequence[Example], memories: Sequence[ObjectMemory], rest: Mapping | None
) -> Floats:
    """The network for outlines that are a little off, as those that are found will be."""
    pixels, wanted = [], []
    for example in examples:
        if not example.labels.any():
            continue
        box = example.crop.snapped(views.framed(example.labels > 0, 0.1, 8))
        before, after = (one(views.WORKING_SIDE, box) for one in (example.crop, example.crop_after))
        start = apply_mapping(rest, before) if rest else before
        is_same = (example.after == example.before).all(axis=2).view(np.uint8)
        labels, weight, same = (
            views.resized(one[views.slices(box, one.shape)], before.shape, cv2.INTER_NEAREST_EXACT)
            for one in (example.labels, example.weight, is_same)
        )
        after = np.where(same[..., None], before, after)  # Only `example.after` heeds a mask.
        for number, memory in enumerate(memories, 1):
            found = _as_found(before, labels == number, memory)
            usable = ~views.grown((labels > 0) & (labels != number), 2) & (weight > 0)
            change = edges.change_of(Mapping(memory.change), rest)
            departure = edges.unit(after) - edges.unit(start)
            moved = _elsewhere(edges.unit(before), departure, labels == number, _any_colors())
            for picture, stride in ((before, 1), (views.opaque_bytes(moved), MADE_STRIDE)):
                edge, maps = edges.edge_maps(picture, found)
                edge &= usable & (np.arange(len(edge)) % stride == 0)[:, None]
                if edge.any():
                    pixels.append(edges.edge_pixels(edges.unit(picture[edge]), maps[edge], change))
                    wanted.append(departure[edge])
    return fit_edges(pixels, wanted)


def _any_colors() -> Floats:
    return np.random.default_rng(0).beta(0.7, 0.7, (500, 3)).astype(np.float32)


def _elsewhere(before: Floats, change: Floats, inside: Flags, colors: Floats) -> Floats:
    """`before` with other `colors` around the thing, so that no one background is learned.

    The share of the thing's `change` that a pixel got says how much of it is the thing.
    """
    solid, clear = core(inside, 1), core(~inside, 3)
    whole, around = (
        cv2.blur(values * part[..., None], (15, 15))
        / (cv2.blur(part.astype(np.float32), (15, 15))[..., None] + 1e-6)
        for values, part in ((change, solid), (before, clear))
    )
    along, size = (np.einsum("hwc,hwc->hw", one, whole) for one in (change, whole))
    share = (along + FAINT**2 * inside) / (size + FAINT**2)
    share = np.where(solid | clear, inside, (1.15 * share - 0.05).clip(0, 1))[..., None]
    cells = np.random.default_rng(0).integers(len(colors), size=np.array(inside.shape) // 40 + 1)
    backdrop = views.resized(colors[cells], inside.shape, cv2.INTER_NEAREST)
    return np.asarray((before + (1 - share) * (backdrop - around)).clip(0, 1), np.float32)


def _as_found(pixels: Bytes, inside: Flags, memory: ObjectMemory) -> Flags:
    """The outline that would be traced from a close view, but for errors too gross to mend."""
    grid = patch_grid(pixels.shape[0], pixels.shape[1], views.CLOSE_PATCHES)
    coverage = views.resized(inside.astype(np.float32), grid, cv2.INTER_AREA)
    coverage += np.random.default_rng(0).normal(0, JITTER, grid) * (coverage > 0)
    coverage = views.resized(coverage, inside.shape, cv2.INTER_CUBIC)
    lab, cells = color_cells(pixels)
    near, patch = np.ones_like(coverage), len(pixels) / grid[0]
    found = outline.log_odds(lab, cells, coverage, near, memory.colors, patch) > 0
    return np.asarray(found & views.grown(inside, ASTRAY) | core(inside, ASTRAY))


def edged(step: LearnStep, examples: Sequence[Example]) -> LearnStep:
    """The step with an edge network, if its colors alone leave an outline that this mends."""
    mapping = step.mapping
    sizes = [np.abs(one.departure(one.labels > 0)).max(axis=1) for one in examples]
    if not sizes or not all(one.is_sharp for one in examples):
        return step
    least = LEAST_SHARE * float(np.median(np.concatenate(sizes))) / 255
    spared = _any_colors()
    spared = spared[np.abs(edges.change_of(mapping, None)(spared)).max(axis=1) < FAINT]
    taught: tuple[list[EdgePixels], list[Floats]] = [], []
    made: tuple[list[EdgePixels], list[Floats]] = [], []
    pixels, wanted = taught
    for example in (one for one in examples if one.labels.any()):
        near = views.grown(example.labels > 0, 8)
        box = example.crop.snapped(views.framed(near, 0))
        sides = example.crop, example.crop_after
        before, after = (edges.unit(side(DETAILED_SIDE, box)) for side in sides)
        near = views.resized(near[views.slices(box, near.shape)].view(np.uint8), before.shape) > 0
        labels = example.labels[views.slices(box, example.labels.shape)]
        inside = views.resized(labels, before.shape, cv2.INTER_NEAREST_EXACT) > 0
        moved = [_elsewhere(before, after - before, inside, spared)] if len(spared) else []
        for picture, (own, goals) in zip([before, *moved], (taught, made), strict=False):
            edge, found = color_edges(picture, apply_mapping(mapping, picture), mapping, least)
            if found:
                kept = (found.weight > 0.5) & near[edge]
                own.append(EdgePixels._make(part[kept] for part in found))
                goals.append((after[edge] - before[edge])[kept])
    if sum(map(len, wanted)) < FEWEST_PIXELS:
        return step
    network = fit_edges(pixels + made[0], wanted + made[1])
    found, change = EdgePixels(*map(np.concatenate, zip(*pixels, strict=True))), np.vstack(wanted)
    errors = [
        np.abs(edges.edge_change(network, one, always=True) - change).max(axis=1).mean()
        for one in (found, found._replace(weight=0 * found.weight))
    ]
    return EdgedStep(mapping, network, least) if errors[0] < WORTHWHILE * errors[1] else step


def fit_edges(pixels: Sequence[EdgePixels], wanted: Sequence[Floats]) -> Floats:
    """The network that comes nearest to the (n, 3) changes that the pixels got, by Adam."""
    random = np.random.default_rng(0)
    network = np.zeros(EDGE_WEIGHTS, np.float32)
    layers = list(layers_of(network))
    for matrix, _ in layers:
        matrix[:] = random.normal(0, len(matrix) ** -0.5, matrix.shape)
    _start_as_a_feathered_selection(layers)
    if not sum(map(len, wanted)):
        return network
    inputs = np.concatenate([part.inputs for part in pixels])
    terms = np.concatenate([part.terms for part in pixels])
    steps = int(np.clip(len(inputs) // PIXELS_PER_STEP, *STEPS))
    gradient, mean, square = (np.zeros_like(network) for _ in range(3))
    slopes = list(layers_of(gradient))
    with one_blas_thread():
        targets = np.concatenate(wanted) @ TO_YCC.T
        for step in range(1, steps + 1):
            batch = random.integers(len(inputs), size=BATCH)
            values, change = [inputs[batch]], terms[batch]
            for matrix, bias in layers[:-1]:
                values.append(np.maximum(values[-1] @ matrix + bias, 0))
            shares = values[-1] @ layers[-1][0] + layers[-1][1]
            error = (mixed(shares, change) - targets[batch]) * CHANNEL_WEIGHTS
            error *= CHANNEL_WEIGHTS / np.sqrt((error**2).sum(axis=1, keepdims=True) + NOISE**2)
            parts = error[:, None] * change
            back = np.hstack([parts[:, :2, 0], parts[..., 1] + parts[..., 2]])
            for (matrix, _), (slope, bias), value in zip(
                layers[::-1], slopes[::-1], values[::-1], strict=True
            ):
                slope[:], bias[:] = value.T @ back + DECAY * BATCH * matrix, back.sum(axis=0)
                back = back @ matrix.T * (value > 0)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            rate = RATE * min(step / 100, 1 - step / steps)
            network -= rate * mean / (np.sqrt(square) + 1e-6)
    return network


def _start_as_a_feathered_selection(layers: Sequence[tuple[Floats, Floats]]) -> None:
    """Pass the first input, the slightly blurred outline, on as the share of the own change."""
    for matrix, _ in layers[:-1]:
        matrix[:, 0] = np.arange(len(matrix)) == 0
    layers[0][1][0] = 1
    layers[-1][0][:] = 0
    layers[-1][0][0, [1, 3]] = 0.5
