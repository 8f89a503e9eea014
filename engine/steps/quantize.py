"""The `quantize` step. It alone makes an indexed picture, so the pipeline runs it by itself."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from engine.base.errors import HuememoError
from engine.base.text import counted
from engine.palette.settings import DIFFUSIONS, QuantizeSettings, check
from engine.steps.protocol import SettingsStep, Sources, Step
from engine.steps.registry import register


@register
class QuantizeStep(SettingsStep):
    kind = "quantize"
    summary = "Reduce the picture to a palette."
    options = QuantizeSettings

    settings: QuantizeSettings

    @classmethod
    def check(cls, settings: QuantizeSettings) -> None:
        if not isinstance(settings.palette, Path):
            check(settings)

    @classmethod
    def build(cls, settings: QuantizeSettings, sources: Sources) -> Sequence[Step]:
        from engine.palette.files import with_colors

        settings = with_colors(settings)
        check(settings)
        return [cls(settings)]

    @property
    def content(self) -> Any:
        # Ledgers must not take the results of 0.1's error diffusion for up to date.
        diffuses = self.settings.dither in DIFFUSIONS and self.settings.dither_strength
        return (self.settings, "on the palette's hull") if diffuses else self.settings

    def describe(self) -> str:
        settings = self.settings
        dither = "" if settings.dither == "none" else f", with {settings.dither} dithering"
        if settings.palette:
            return (
                f"Maps onto a fixed palette of {counted(len(settings.palette), 'color')}{dither}."
            )
        return f"Reduces to {settings.size} colors by {settings.method}{dither}."

    def as_table(self, every_color: bool) -> NoReturn:
        raise HuememoError(
            "a table blends between its colors, so it can't hold a picture to a palette, "
            "choose one, or dither"
        )


def quantize_steps(steps: Iterable[Step]) -> list[QuantizeStep]:
    """Those among `steps`. A filter has at most one."""
    return [step for step in steps if isinstance(step, QuantizeStep)]


def ahead_of_quantize(steps: Iterable[Step]) -> tuple[Step, ...]:
    """All the steps, if none quantizes."""
    return tuple(takewhile(lambda step: not isinstance(step, QuantizeStep), steps))
