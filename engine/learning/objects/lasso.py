"""A loose mask around a recolored thing, in a picture that also got a look."""

from dataclasses import replace

import numpy as np

from engine.learning.objects.choice import PROMINENT, objects_in
from engine.learning.objects.look import fit_look
from engine.learning.objects.regions import example_of, labelled
from engine.learning.pair import Pair
from engine.learning.weigh.weights import weigh
from engine.objects.views import resized


def tightened(pair: Pair, forced: bool) -> Pair:
    """The weighed pair, with its mask drawn in to the things in it that depart from the look.

    The look changes every pixel in the mask, so the thing's surroundings would be taught as well.
    """
    if pair.mask is None:
        return pair
    whole = replace(pair, mask=None, regions=None)
    if not (look := fit_look(whole, expect_objects=False)).model:
        return pair
    if look.prominence < PROMINENT:
        return pair
    example = example_of(whole, look, soft=False)
    seeds = example.seeds & (resized(pair.mask, example.seeds.shape) > 0)
    found = objects_in(labelled([replace(example, seeds=seeds)]), masked=False, forced=forced)
    if not found:
        return pair
    things = resized((found[0].labels > 0).view(np.uint8), pair.mask.shape)
    return weigh(replace(pair, mask=pair.mask * things))
