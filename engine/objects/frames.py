"""Find the objects in a picture, or in the frames of an animation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.color.pixels import Bytes, Floats
from engine.features.model import patch_model
from engine.lut.mapping import Mapping
from engine.objects import views
from engine.objects.edges import Change, change_of
from engine.objects.gate import Gate, outlines
from engine.objects.memory import ObjectMemory
from engine.objects.scoring import CANDIDATE, DOUBTFUL, FOUND, SURE
from engine.objects.search import Sighting, search
from engine.objects.views import Crop, Flags

_MOTION = 0.05  # How far a thing may move between frames, as a share of the longer side.


@dataclass(frozen=True, eq=False)
class Found:
    """What was found in one picture.

    Attributes:
        changes: each taught object's, found or not.
        likeliest: a map of the picture: the index of the object that each place is most like.
        unsure: a region was only just taken, or only just passed over.
    """

    gates: tuple[Gate, ...]
    changes: tuple[Change, ...]
    likeliest: Bytes
    unsure: bool


def find_in_frames(
    memories: Sequence[ObjectMemory], network: Floats, rest: Mapping | None, frames: Sequence[Any]
) -> list[Found]:
    """One result for each `View` in `frames`."""
    patch_model()
    # A crop holds a copy of its frame, so only the last one made is kept.
    sightings = [search(memories, crop := Crop(frame), crop.look) for frame in frames]
    changes = tuple(change_of(Mapping(memory.change), rest) for memory in memories)
    return [
        _traced(memories, network, changes, sighting, regions, cropped)
        for sighting, regions, cropped in zip(
            sightings,
            accepted(sightings),
            (crop if frame is frames[-1] else Crop(frame) for frame in frames),
            strict=True,
        )
    ]


def accepted(sightings: Sequence[Sighting]) -> list[Flags]:
    """The regions that are taken for objects. One that was in the next or last frame needs less."""
    found = [sighting.score >= FOUND for sighting in sightings]
    steps = [(at, at + 1) for at in range(len(found) - 1)]
    for known, following in [*steps, *(step[::-1] for step in reversed(steps))]:
        if found[known].shape != found[following].shape:
            continue
        for there, here, score in zip(
            found[known], found[following], sightings[following].score, strict=True
        ):
            regions = views.components(score >= CANDIDATE)[1]
            near = regions[views.grown(there, _MOTION * max(there.shape))]
            here[np.isin(regions, near[near > 0])] = True
    return found


def _traced(
    memories: Sequence[ObjectMemory],
    network: Floats,
    changes: tuple[Change, ...],
    sighting: Sighting,
    regions: Flags,
    crop: Crop,
) -> Found:
    gates = tuple(
        Gate(traced.box, traced.pixels, inside, change, network)
        for traced in outlines(memories, sighting, regions, crop)
        for inside, change in zip(traced.inside, changes, strict=True)
        if inside.any()
    )
    unsure = bool(((sighting.score >= DOUBTFUL) & (sighting.score < SURE)).any())
    return Found(gates, changes, sighting.coverage.argmax(axis=0).astype(np.uint8), unsure)
