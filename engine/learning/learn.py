"""From pairs as an artist gives them to the steps of a filter, and to what was found on the way.

The stages run in a straight line: register, weigh, separate local effects, sample, fit, bake,
evaluate.
"""

from collections.abc import Sequence
from dataclasses import replace

from engine.base.blas import one_blas_thread
from engine.base.errors import HuememoError
from engine.base.progress import Progress, silent
from engine.color.spaces import SRGB
from engine.learning.bake.mapping import bake_mapping
from engine.learning.evaluate import evaluate
from engine.learning.facts import Conflict, Fact
from engine.learning.findings import Findings
from engine.learning.fit.model import fit, pilot_fit
from engine.learning.objects.trigger import may_show_objects
from engine.learning.pair import Pair
from engine.learning.register.registration import register
from engine.learning.sample.charts import split_charts
from engine.learning.sample.flats import split_flats
from engine.learning.sample.own_space import own_space
from engine.learning.sample.training_set import anchors, pool, sample
from engine.learning.spatial.doubt import restrained
from engine.learning.spatial.pivot import separate_pivot
from engine.learning.spatial.separate import separate
from engine.learning.weigh.weights import resolve_conflicts, weigh
from engine.steps.grain import GrainStep
from engine.steps.learn import LearnSettings, LearnStep
from engine.steps.protocol import Step


def learn_steps(
    given: Sequence[Pair], settings: LearnSettings, progress: Progress = silent
) -> tuple[tuple[Step, ...], Findings]:
    """Learn the edit that the pairs and the settings' swatches show."""
    if not (given or settings.colors or settings.keep):
        raise HuememoError("there is nothing to learn from. Give a pair, or colors.")
    by_object = settings.target == "objects"
    space = None if by_object else own_space(given)
    registered = []
    for index, pair in enumerate(given):
        progress("Comparing the pictures", index / len(given))
        stored = replace(pair, before_profile=None, after_profile=None)
        registered.append(register(stored if space else pair, index))
    flats, exact_pairs, pairs = (
        (None, [], registered) if by_object else split_flats(registered, settings)
    )
    patches, charts, pairs = ([], [], pairs) if by_object else split_charts(pairs)

    # From here on, `color_pairs` show only what a color table is to learn.
    # Objects come first, because a recolored thing can pass for a local effect.
    pairs, regions = [weigh(pair) for pair in pairs], None
    notes: tuple[Fact, ...] = ()
    if not flats and may_show_objects(pairs, settings):
        from engine.learning.objects.learn import find_regions

        regions, notes = find_regions(pairs, given, settings, progress)
    early: Sequence[Step]
    late: Sequence[Step]
    color_pairs: Sequence[Pair] = pairs
    only_regions = regions is not None and regions.are_the_edit
    if regions and only_regions:
        early, late, chain = regions.early, regions.late, None
    else:
        progress("Looking for local effects", 0)
        early, late, color_pairs, chain = separate(pairs, given, settings)
    separated = early or late or color_pairs is not pairs  # Or dodging was taken out.
    if separated and not (regions and regions.as_objects):
        color_pairs, regions = [weigh(pair) for pair in color_pairs], None
        pairs = [replace(one, facts=own.facts) for one, own in zip(pairs, color_pairs, strict=True)]
    else:
        color_pairs, settings = regions.rest(pairs) if regions else (pairs, settings)

    with one_blas_thread():
        progress("Reading the colors", 0)
        pivot: Sequence[Step] = ()
        if settings.spatial and not (flats or charts or space or only_regions):
            pivot, color_pairs = separate_pivot(color_pairs, given, chain)
        sets = [
            sample(resolve_conflicts(pair, settings.conflicts), pilot_fit) for pair in color_pairs
        ]
        training = pool([*sets, *patches, *([anchors(flats)] if flats else [])], settings.conflicts)
        progress("Learning the colors", 0.2)
        model = fit(training, settings)
        progress("Baking the table", 0.8)
        mapping = bake_mapping(model, training, flats, settings, only_flats=not (pairs or charts))
    colors = LearnStep(replace(mapping, space=space or SRGB))
    overruled = any(isinstance(f, Conflict) and f.winner == "larger" for f in training.facts)
    if overruled and regions and not regions.as_objects:
        regions = None  # The edges of a region that lost would teach the change that lost.
    steps: tuple[Step, ...] = (regions.step(colors, progress) if regions else colors,)
    if model.stepped:  # To the smooth model that effects are found with, steps look like grain.
        late = [step for step in late if step.kind != GrainStep.kind]
    if settings.spatial:
        steps = (*pivot, *restrained((*early, *steps, *late), colors, chain, pairs, color_pairs))

    pairs = [pair.noting(*notes) for pair in pairs[:1]] + pairs[1:]
    taught = [*exact_pairs, *charts, *pairs]
    if space:
        profile = given[0].before_profile
        taught = [replace(pair, before_profile=profile, after_profile=profile) for pair in taught]
    return steps, evaluate(steps, taught, training, model, settings)
