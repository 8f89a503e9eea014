"""The `match` step: each picture follows a reference, in its light or in its whole look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.color.pixels import Floats, Pixels, to_depth
from engine.features.model import FEATURES, PatchModel, is_available, patch_model
from engine.features.weights import weights_file
from engine.matching import frames
from engine.matching.estimate import match_exposure, match_look
from engine.matching.one_color import main_color
from engine.matching.patches import (
    BRIGHTEST,
    CLUSTERS,
    OVERVIEW,
    PATCHES,
    TONES,
    Patches,
    clustered,
    patches_of,
    together,
    visible_colors,
    within,
)
from engine.matching.response import CAMERA, HDR, Correction, Doubles
from engine.options.fields import Values, option
from engine.options.schema import COLOR, FLAG, PATH, Schema, list_of, one_of, record, whole
from engine.options.validation import InvalidValueError
from engine.steps.adjustment import Adjustment, correction_remark
from engine.steps.object_color import ObjectColorStep
from engine.steps.objects import ObjectsStep
from engine.steps.protocol import Arrays, Needs, Operator, ReadArray, Remark, Sources, Step, damaged
from engine.steps.registry import register
from engine.steps.tile import View

MAX_REFERENCES = 32
_KEY_FRAMES = 3
_SWATCH = 0.03  # A reference that varies less is one color, and has no look.
_OBJECT_OVERVIEW = 1024
_BY_STATISTICS = "by color statistics, without the feature model"


@dataclass(frozen=True)
class MatchSettings:
    """docs/matching.md explains each."""

    reference: tuple[Path | Pixels, ...] = option(
        (),
        {**list_of(PATH, MAX_REFERENCES, 1), **PATH, "type": ["string", "array"]},
        "The picture to follow, or several: each picture follows those that it resembles.",
        convert=lambda given: given if isinstance(given, tuple) else (given,),
    )
    look: bool = option(
        False,
        FLAG,
        "Take the tone curve and the colors too, beyond exposure and white balance.",
        label="Whole look",
    )
    mask: Path | Pixels | None = option(
        None, PATH, "White on one object in the reference, which then gets that color everywhere."
    )
    color: tuple[int, ...] | None = option(
        None, COLOR, "The color for the object, in place of the one that it has in the reference."
    )
    target: str = option(
        "auto",
        one_of(("auto", "colors", "objects")),
        "Find the object by its color, or by what it looks like.",
    )

    @property
    def names_object(self) -> bool:
        return self.mask is not None or self.color is not None or self.target != "auto"


@register
@dataclass(frozen=True, eq=False)
class MatchStep(Step):
    """The clusters of each reference. Either all have features or none has."""

    kind = "match"
    summary = "Bring each picture's exposure and white balance, or its whole look, to a reference."
    options = MatchSettings

    references: tuple[Patches, ...]
    look: bool = False

    @classmethod
    def check(cls, settings: MatchSettings) -> None:
        marks = settings.mask is not None or settings.target == "objects"
        if not settings.reference and (marks or not settings.color):
            raise HuememoError("there is nothing to match. Give a reference picture.")
        if len(settings.reference) > 1 and settings.names_object:
            raise InvalidValueError("an object has one reference. Keep one.", ("reference",))

    @classmethod
    def build(cls, settings: MatchSettings, sources: Sources) -> Sequence[Step]:
        if settings.names_object:
            return [_object_step(settings, sources)]
        overviews = [sources.view(given).overview(OVERVIEW) for given in settings.reference]
        colors = visible_colors(overviews[0])
        if (
            settings.look
            and len(overviews) == 1
            and len(colors)
            and np.ptp(colors, 0).max() < _SWATCH
        ):
            return [_object_step(settings, sources)]
        return [cls.of(overviews, settings.look, sources.progress)]

    @classmethod
    def of(cls, overviews: Sequence[Floats], look: bool, progress: Progress) -> "MatchStep":
        """From the references' overviews."""
        model, references = patch_model() if is_available(progress) else None, []
        for done, overview in enumerate(overviews):
            progress("Looking at the reference", done / len(overviews))
            if not (patches := patches_of(overview, model)):
                raise HuememoError(
                    f"reference {done + 1} is wholly transparent. Give a picture that shows."
                )
            references.append(clustered(patches))
        return cls(tuple(references), look)

    @property
    def needs(self) -> Needs:
        return Needs(overview=True)

    @property
    def has_features(self) -> bool:
        return self.references[0].features is not None

    def require(self, progress: Progress) -> None:
        if self.has_features:
            weights_file(progress)

    def preload(self) -> None:
        if self.has_features:
            patch_model()

    def prepare_frames(self, views: Sequence[View]) -> Sequence[Operator]:
        """The frames are brought to one light first, and then all get one correction."""
        steadying = _steadying(views)
        keys = dict.fromkeys(np.linspace(0, len(views) - 1, _KEY_FRAMES).astype(int).tolist())
        model = patch_model() if self.has_features else None
        seen = [self._patches(views[at], steadying[at], model) for at in keys]
        if not any(seen):
            return [Adjustment()] * len(views)
        picture = together([patches for patches in seen if patches])
        if self.look:
            look = match_look(picture, self.references, masked=views[0].mask is not None)
            stops = HDR.stops(look.middle_gray.clip(0.01)) - HDR.stops(np.array(0.5))
            whole = Adjustment((look.table(),), (self._remark(stops, look.confidence),))
        else:
            correction, confidence = match_exposure(picture, self.references)
            whole = Adjustment(correction.tables(), (self._remark(correction.stops, confidence),))
        return [
            replace(whole, tables=(*own.tables(), *whole.tables)) if own.stops.any() else whole
            for own in steadying
        ]

    def describe(self) -> str:
        what = "whole look" if self.look else "exposure and white balance"
        count = len(self.references)
        to = "the reference" if count == 1 else f"those of {count} references that it resembles"
        how = "" if self.has_features else f", {_BY_STATISTICS}"
        return f"Matches each picture's {what} to {to}{how}."

    def as_table(self, every_color: bool) -> tuple[Step, str]:
        raise HuememoError(
            "it corrects each picture differently, while a table treats all alike "
            "(learn from a pair without `--match` to get one)"
        )

    @classmethod
    def stored_schema(cls) -> Schema:
        keys = {"references": whole(1, MAX_REFERENCES), "look": FLAG, "features": FLAG}
        return record(tuple(keys), **keys)

    def store(self) -> tuple[Values, Arrays]:
        arrays: Arrays = {}
        for number, reference in enumerate(self.references, 1):
            arrays |= {f"tones-{number}": reference.tones, f"sizes-{number}": reference.sizes}
            if reference.features is not None:
                arrays[f"features-{number}"] = reference.features
        count = len(self.references)
        return {"references": count, "look": self.look, "features": self.has_features}, arrays

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> "MatchStep":
        references = []
        for number in range(1, int(keys["references"]) + 1):
            sizes = read(f"sizes-{number}", "<f4", range(1, CLUSTERS + 1))
            tones = read(f"tones-{number}", "<f4", len(sizes), TONES, 3)
            if not 1e-3 <= sizes.min() <= sizes.max() <= 2 * PATCHES:
                raise damaged("a cluster of a reference has an impossible size")
            if not 0 <= tones.min() <= tones.max() <= BRIGHTEST:
                raise damaged("a cluster of a reference has an impossible color")
            name = f"features-{number}"
            features = read(name, "i1", len(sizes), FEATURES) if keys["features"] else None
            references.append(Patches(tones, sizes, features))
        return cls(tuple(references), keys["look"])

    def _patches(self, view: View, first: Correction, model: PatchModel | None) -> Patches | None:
        overview = view.overview(OVERVIEW)
        if self.look and view.mask is not None:
            overview = within(overview, view.mask)
        patches = patches_of(overview, model)
        if patches and first.stops.any():
            return replace(patches, tones=first(patches.tones.astype(float)).astype(np.float32))
        return patches

    def _remark(self, stops: Doubles, confidence: float) -> Remark:
        remark = correction_remark(stops)
        text = remark.text
        if self.look:
            text = f"took the look ({text})"
        elif not confidence:
            text = "not matched, because it has too little in common with the reference"
        elif confidence < 0.5:
            text = f"unsure of the match, so corrected only in part ({text})"
        data: dict[str, Any] = {**remark.data, "confidence": round(confidence, 2)}
        data["matched_by"] = "features" if self.has_features else "statistics"
        return Remark(
            text if self.has_features else f"{text}, {_BY_STATISTICS}",
            data,
            urgent=confidence < 0.5 and not self.look,
        )


def _object_step(settings: MatchSettings, sources: Sources) -> ObjectColorStep:
    wanted = to_depth(np.array(settings.color, np.uint8), np.float32) if settings.color else None
    if wanted is not None and not settings.reference:
        return ObjectColorStep(wanted, wanted)
    picture = sources.view(settings.reference[0]).overview(_OBJECT_OVERVIEW)
    marked = picture if settings.mask is None else _marked(picture, settings.mask, sources)
    mask = marked[..., 3:].prod(-1) > 0.5
    own = main_color(visible_colors(marked), wanted if mask.all() else None)
    if own is None:
        raise HuememoError("the mask marks nothing that shows. Paint it white on the object.")
    forced, finder = settings.target == "objects", None
    if forced and mask.all():
        raise HuememoError(
            "target is objects, but nothing tells which. Give a mask that is white on the object "
            "alone, or a reference that is transparent around it."
        )
    if forced or (settings.target == "auto" and not mask.all() and is_available(sources.progress)):
        learned = sources.finder(to_depth(picture[..., :3], np.uint8), mask)
        if not isinstance(learned, ObjectsStep):
            raise HuememoError("the mask marks too little to find again. Mark the whole object.")
        finder = learned
    return ObjectColorStep(own, own if wanted is None else wanted, finder)


def _marked(picture: Floats, given: Path | Pixels, sources: Sources) -> Floats:
    mask = sources.mask(given)
    if (
        not mask.size
        or abs(np.log(mask.shape[1] / len(mask) * len(picture) / picture.shape[1])) > 0.02
    ):
        raise HuememoError("the mask has another shape than the reference. Give one of its size.")
    return within(picture, mask)


def _steadying(views: Sequence[View]) -> list[Correction]:
    """What brings each frame to the light that most of them have."""
    if len(views) == 1:
        return [Correction(np.zeros(3), CAMERA)]
    stops, response = frames.drift([view.overview(frames.OVERVIEW) for view in views])
    return [Correction(own, response) for own in stops]
