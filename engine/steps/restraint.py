"""The `restraint` step, which the learner makes: a doubtful edit is weaker on unlike pictures."""

from dataclasses import dataclass, replace

import numpy as np

from engine.color.pixels import Floats
from engine.options.fields import Values
from engine.options.schema import Schema, number, record, whole
from engine.steps.protocol import Arrays, Needs, Operator, ReadArray, Remark, Sparing, Step
from engine.steps.registry import register
from engine.steps.tile import Tile, View

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MOST_PICTURES = 64
MOST_DOUBT = 100
NOTABLE = 0.25  # The share that is taken back, from which the summary names the picture.


@register
@dataclass(frozen=True, eq=False)
class RestraintStep(Step, Sparing):
    """Takes back part of the change of luma, the more the further a picture is from those taught.

    Attributes:
        tones: (pictures, quantiles), the `tones_of` each taught picture.
        doubt: one over the distance of tones at which half is taken back.
        color: how far the rest of the change, which is that of color, goes with it.
        taken: the share for one picture, once prepared.
    """

    kind = "restraint"
    summary = (
        "Part of the edit could only be approximated, so it is weaker on pictures that are much "
        "darker, lighter or flatter than the taught ones."
    )

    reach: int
    tones: Floats
    doubt: float
    color: float
    taken: float = 0.0

    @property
    def needs(self) -> Needs:
        return Needs(overview=True)

    def prepare(self, view: View) -> Operator:
        misses = self.tones - tones_of(view.without(self.reach))
        odds = self.doubt**2 * float(np.square(misses).mean(axis=1).min())
        return replace(self, taken=odds / (1 + odds))

    @property
    def remarks(self) -> tuple[Remark, ...]:
        if self.taken < NOTABLE:
            return ()
        text = f"it is unlike the taught pictures, so its tones were changed {self.taken:.0%} less"
        return (Remark(text, {"restraint": round(self.taken, 2)}),)

    def mix(self, earlier: Floats, result: Floats, seen: Tile) -> None:
        from engine.spatial.light import weighted_gray

        unit = np.eye(3, dtype=np.float32)
        back = self.taken * (self.color * unit + (1 - self.color) * weighted_gray(unit)[:, None])
        with np.errstate(invalid="ignore"):
            change = earlier[..., :3] - result[..., :3]
        result[..., :3] += np.nan_to_num(change, copy=False, posinf=0, neginf=0) @ back

    def as_table(self, every_color: bool) -> tuple[None, str]:
        return None, ""

    @classmethod
    def stored_schema(cls) -> Schema:
        keys = {"reach": whole(1, 8), "doubt": number(0, MOST_DOUBT), "color": number(0, 1)}
        return record(tuple(keys), **keys)

    def store(self) -> tuple[Values, Arrays]:
        return {"reach": self.reach, "doubt": self.doubt, "color": self.color}, {
            "tones": self.tones
        }

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> "RestraintStep":
        tones = read("tones", "<f4", range(1, MOST_PICTURES + 1), len(QUANTILES))
        return cls(int(keys["reach"]), tones, float(keys["doubt"]), float(keys["color"]))


def tones_of(view: View) -> Floats:
    """Some quantiles of the luma of what shows."""
    from engine.spatial.light import weighted_gray
    from engine.spatial.overview import SOURCE_SIDE

    pixels = view.overview(SOURCE_SIDE)[::3, ::3]
    luma = weighted_gray(np.moveaxis(pixels[..., :3].clip(0, 1), 2, 0))
    if pixels.shape[2] == 4:
        luma = luma[pixels[..., 3] >= pixels[..., 3].max() / 2]
    return np.quantile(luma, QUANTILES).astype(np.float32)
