"""What a filter has learned, in a few plain lines."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from engine.color.difference import delta_e
from engine.color.pixels import Bytes
from engine.learning.findings import Findings, changes_nothing
from engine.learning.notes import LEFT_OUT_WHOLE
from engine.pipeline.pipeline import Pipeline
from engine.recipe.about import About
from engine.recipe.filter import Filter
from engine.recipe.training import TrainingRecord
from engine.report.adjustments import adjustments
from engine.steps.protocol import Needs, Sparing, Step

VISIBLE = 1.0  # The CIEDE2000 difference that can just be seen side by side.
_VERDICTS = ((VISIBLE, "too small to see"), (2.0, "hard to see"), (4.0, "visible side by side"))
WELL_CAPTURED = 0.7
OVERSHOT = 1.2  # The error, over the size of the edit.
_AMOUNTS = (
    (0.995, "all of"),
    (0.9, "nearly all of"),
    (WELL_CAPTURED, "most of"),
    (0.3, "part of"),
    (0, "little of"),
)
FAINTEST_MEASURED = 0.05  # A smaller edit covers too few of the scored pixels to take a share of.
_PAIR = re.compile(r"^Pair ([1-9]\d{0,5}): ")


def describe(look: Filter) -> list[str]:
    """Whole sentences. They may hold a stranger's text: show them as text."""
    lines, parts = [], look.parts()
    for number, part in enumerate(parts, 1):
        first, *rest = (
            _record_lines(part) if isinstance(part, TrainingRecord) else _step_lines(look, part)
        )
        lines += [f"Step {number}: {first}" if len(parts) > 1 else first, *rest]
    return lines


def credits_of(about: About) -> list[str]:
    """The name with its author and license, then the description."""
    title = about.name + (f", by {about.author}" if about.author else "")
    return list(
        filter(None, [title + (f" ({about.license})" if about.license else ""), about.description])
    )


def percent(share: float) -> str:
    """Never rounds something to nothing, nor nearly all to all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _record_lines(record: TrainingRecord) -> list[str]:
    """How much was captured, what it consists of, the figures, and then what was not learned."""
    findings = record.findings
    if all(map(changes_nothing, record.steps)):
        return [
            "Found no change of color: this filter leaves every pixel as it is.",
            *_notes(record),
        ]
    colors = list(filter(None, (step.color_change for step in record.steps)))
    words = adjustments(Pipeline(colors).apply, findings.clusters) if colors else []
    words += [word for step in record.steps for word in step.words]
    others = [step.describe() for step in record.steps if not (step.color_change or step.words)]
    lines = [_headline(findings)]
    lines += [f"It consists of: {', '.join(dict.fromkeys(words))}."] if words else []
    lines += [*others, *_error_lines(record)]
    if colors and not any(step.exact_colors and step.exact_colors.keep_unseen for step in colors):
        if (share := _changed_share(*colors)) or not any(step.words for step in record.steps):
            lines.append(_changes(share))
        else:
            lines.append("It has no visible change of color besides its local effects.")
    return [*lines, *_notes(record)]


def _captured(findings: Findings) -> float | None:
    """The share of the edit that the filter repeats on the taught pictures."""
    if findings.held_out_error is None or findings.edit_size < FAINTEST_MEASURED:
        return None
    if findings.captured is not None and LEFT_OUT_WHOLE not in findings.notes:
        return findings.captured
    return max(0.0, 1 - findings.held_out_error / findings.edit_size)


def _headline(findings: Findings) -> str:
    captured = _captured(findings)
    if captured is None:
        return "Learned the edit."
    amount = next(words for least, words in _AMOUNTS if captured >= least)
    return f"Learned {amount} the edit ({percent(captured)})."


def _error_lines(record: TrainingRecord) -> list[str]:
    findings = record.findings
    if (error := findings.held_out_error) is None:
        return []
    verdict = next((words for most, words in _VERDICTS if error < most), "plain to see")
    left_out = LEFT_OUT_WHOLE in findings.notes
    where = "new pictures" if left_out else "the taught picture"
    lines = [
        f"On {where} it is off by {error:.2f} on average (CIEDE2000), which is "
        f"{verdict}. The edit itself measures {findings.edit_size:.1f}."
    ]
    if left_out or error < VISIBLE:
        return lines
    if record.options.get("spatial") is False:
        lines.append("Local effects were switched off, so any that the edit has count as missed.")
    if findings.captured is not None:
        lines.append(
            "Part of that is compression, resizing or grain in the after picture, which is not "
            "counted as missed."
        )
    if error > OVERSHOT * findings.edit_size:
        lines.append(
            "The filter changes more than you did. If you edited one thing, set the target to "
            "'objects', or mark the thing with a mask."
        )
    elif (captured := _captured(findings)) is not None and captured < WELL_CAPTURED:
        lines.append(
            "To see what was missed, draw the report ('engine learn --report'). A lossless after "
            "picture, or one without brushwork, teaches more."
        )
    return lines


def _notes(record: TrainingRecord) -> list[str]:
    """The notes, with each pair named by its file if that is at hand. Saved notes only number."""

    def named(found: re.Match[str]) -> str:
        files = record.pairs[int(found[1]) - 1 :][:1]
        after = files[0]["after"] if files else None
        return f"{after.name}: " if isinstance(after, Path) else found[0]

    return [_PAIR.sub(named, note) for note in record.findings.notes]


def _step_lines(look: Filter, step: Step) -> list[str]:
    if step is look.quantize or step.needs != Needs() or isinstance(step, Sparing):
        return [step.describe()]
    return [f"{step.describe()} {_changes(_changed_share(step))}"]


def _changes(share: float) -> str:
    return f"It visibly changes {percent(share)} of all colors."


def _changed_share(*steps: Step) -> float:
    colors = _color_range()
    changed = Pipeline(steps).apply(colors)
    return float((delta_e(colors / 255, changed / 255) > VISIBLE).mean())


@cache
def _color_range() -> Bytes:
    levels = np.linspace(0, 255, 18).astype(np.uint8)
    return np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
