"""Add pairs to a recipe and take pairs from it, whether or not its own pairs are at hand."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.hosts.worker.library import Taught, pair_files
from engine.learning.pair import Pair
from engine.pipeline.pipeline import Pipeline
from engine.recipe.filter import Filter
from engine.recipe.folder_pairs import pair_folders
from engine.recipe.learning import learn
from engine.recipe.training import read_pair
from engine.steps.protocol import Step
from engine.steps.quantize import ahead_of_quantize
from engine.steps.spare import SpareStep


def from_folders(
    originals: Path, finished: Path, options: dict[str, Any], progress: Progress
) -> tuple[Taught, Pair]:
    """A new recipe, whose pairs stay where they are, and one of those that can be read."""
    look, failure = learn(originals, finished, progress=progress, **options), None
    for before, after in pair_folders(originals, finished).pairs:
        try:
            return Taught(look), read_pair({"before": before, "after": after})
        except HuememoError as error:
            failure = error
    raise failure or HuememoError("The folders changed while they were read. Try again.")


def teach(
    recipe: Taught,
    new: Sequence[Pair],
    without: Sequence[int],
    options: dict[str, Any],
    progress: Progress,
) -> tuple[Taught, Pair]:
    """The recipe after learning again, and the latest pair that it has or had.

    What its pairs taught is replaced, and its other steps stay. Without pairs of its own, it
    gets a step that corrects its result.

    Args:
        without: the places of the pairs to leave out.
    """
    look, earlier = recipe.look, [*(read_pair(pair_files(one)) for one in recipe.kept), *recipe.new]
    if earlier:
        old = look.records[recipe.record]
        start = next(at for at, step in enumerate(look.steps) if step is old.steps[0])
        stop, records = start + len(old.steps), slice(recipe.record, recipe.record + 1)
        options = {**{key: old.options[key] for key in old.options.keys() & {"colors"}}, **options}
    else:
        start = stop = len(ahead_of_quantize(look.steps))
        ahead = sum(any(r.steps[0] is one for one in look.steps[:start]) for r in look.records)
        records = slice(ahead, ahead)
    pairs = [*(pair for at, pair in enumerate(earlier) if at not in without), *new]
    others = (*look.steps[:start], *look.steps[stop:])
    if not pairs and (not earlier or all(isinstance(one, SpareStep) for one in others)):
        raise HuememoError("No pair is left to learn from. Add one, or delete the whole recipe.")
    latest = (pairs or earlier)[-1]
    if start:
        progress("Applying the recipe", 0)
        first = Pipeline(look.steps[:start])
        pairs = [replace(one, before=first.apply(one.before, one.before_profile)) for one in pairs]
    learned = learn(pairs=pairs, progress=progress, **options) if pairs else Filter(())
    later: list[Step] = []
    for at, step in enumerate(look.steps[stop:], stop):
        if isinstance(step, SpareStep) and at - step.reach <= start:
            reach = step.reach + len(learned.steps) - stop + start
            later += [replace(step, reach=reach)] if reach > 0 else []
        else:
            later.append(step)
    look = replace(
        look,
        steps=(*look.steps[:start], *learned.steps, *later),
        records=(*look.records[: records.start], *learned.records, *look.records[records.stop :]),
    )
    kept = [folder for at, folder in enumerate(recipe.kept) if at not in without]
    unstored = [pair for at, pair in enumerate(recipe.new, len(recipe.kept)) if at not in without]
    return Taught(look, records.start, kept, [*unstored, *new]), latest
