"""The report's row on local effects: what they add to the change of color."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from engine.color.pixels import Bytes, Pixels, to_depth
from engine.learning.subsample import LUMA
from engine.pipeline.pipeline import Pipeline
from engine.report import panels
from engine.report.sheet import Sheet, column_width
from engine.steps.protocol import Step
from engine.steps.restraint import RestraintStep
from engine.steps.spare import without_gaps

_COLUMN = column_width(4)
_DARKER, _SAME, _LIGHTER = (40, 110, 255), (24, 24, 28), (255, 200, 60)
_FULL_SCALE = 40  # Levels.


def colors_alone(steps: Sequence[Step]) -> list[Step]:
    """The steps without their local effects."""
    return without_gaps([step.color_change if _is_local(step) else step for step in steps])


def _is_local(step: Step) -> bool:
    return bool(step.words) or isinstance(step, RestraintStep)


def draw_local_effects(sheet: Sheet, steps: Sequence[Step], picture: Pixels) -> None:
    """Draw them on an sRGB picture, if the steps have any."""
    words = [word for step in steps for word in step.words]
    if not words:
        return
    picture = to_depth(picture, np.uint8)
    plain, whole = (Pipeline(each).apply(picture) for each in (colors_alone(steps), steps))
    row = [
        (panels.fitted(plain, _COLUMN), "The colors alone"),
        (panels.fitted(whole, _COLUMN), "With the local effects"),
        (panels.fitted(_change(plain, whole), _COLUMN), "Yellow: lightened. Blue: darkened"),
    ]
    row.append((_close_up(plain, whole, row[0][0].height), "At 100%: without, and with"))
    sheet.heading("Local effects", ", ".join(words))
    sheet.panels(row, 4)


def _change(plain: Bytes, whole: Bytes) -> Bytes:
    levels = (whole[..., :3].astype(np.float32) - plain[..., :3]) @ LUMA
    stops, colors = (-_FULL_SCALE, 0, _FULL_SCALE), np.transpose([_DARKER, _SAME, _LIGHTER])
    channels = [np.interp(levels, stops, channel).astype(np.uint8) for channel in colors]
    return np.dstack([*channels, plain[..., 3:]])


def _close_up(plain: Bytes, whole: Bytes, height: int) -> Image.Image:
    """The middle of both, side by side."""
    sizes = zip(plain.shape, (height, _COLUMN // 2), strict=False)
    middle = tuple(slice(max(size - part, 0) // 2, (size + part) // 2) for size, part in sizes)
    both = np.hstack([plain[middle], whole[middle]])
    return panels.fitted(both, max(both.shape[:2]))
