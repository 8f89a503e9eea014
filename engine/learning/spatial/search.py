"""Find the few large-scale effects that a pair shows, and their order, by stepwise selection."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.learning.spatial.chain import Chain
from engine.learning.spatial.costs import (
    NOISE_COST,
    STRUCTURE_COST,
    cheapest,
    faintness,
    is_backward,
    is_misplaced,
)
from engine.learning.spatial.descent import Linearized, refined
from engine.learning.spatial.loss import LEVEL, SLIGHT_CURVE, Loss
from engine.learning.spatial.signs import shows_signs
from engine.learning.spatial.sketch import Sketch
from engine.learning.spatial.starts import candidates, siblings, twin_of, with_effect
from engine.spatial.effect import Effect, Kind
from engine.spatial.position import VIGNETTE, as_fade, as_vignette
from engine.spatial.recovery import RECOVERY

MOST_EFFECTS = 6
LEAST_PROMISE = 0.003
LARGE_CURVE = 6 * LEVEL  # A sketch that changes luma by this much may have taken up an effect.
RIVAL_CURVE_PRIOR = 0.2  # What that curve then costs, against a start without it.
STIFF = 0.03  # The share of its freedom that a sketch has while effects get the first try.
MARGIN = 0.03  # A trial goes on while it may yet come this close to the best.
SOFTEST_FADE = 0.92  # A softer one has no flat center, and is the falloff of any lens or editor.
LITTLE_STRUCTURE = 0.15  # In what a chain misses, if no other effect could do much better.


def with_effects(chain: Chain) -> Chain:
    """A fitted chain that is a sketch alone, with the effects that are worth their cost."""
    if not shows_signs(chain):
        return chain
    # Which effects there are is settled on half the samples, and on overviews of half the size.
    scenes = chain.scenes
    chain = _grown(chain.on([scene.halved() for scene in scenes]))
    if (rival := _restarted(chain)) is not chain:
        chain = _grown(rival)
    if not chain.effects:
        return chain.on(scenes)
    trials = _Trials.cautious(refined(chain, Loss(chain, cautious=True), 3, rare=True))
    for kind in list(chain.places):
        if (chain := _reconsidered(trials, kind)) is not trials.chain:
            trials = _Trials.cautious(chain)
    chain = chain.on(scenes)
    chain = _pruned(refined(chain, Loss(chain, cautious=True), 4, rare=True, enough=0.002))
    return _with_gimps_vignette(chain)


def _grown(chain: Chain) -> Chain:
    """With one effect after another, while they are worth their cost."""
    while len(chain.effects) < MOST_EFFECTS:
        trials = _Trials(chain)
        if (chain := cheapest(trials.loss, chain, _extended(trials, 3))) is trials.chain:
            break
    return chain


def _restarted(chain: Chain) -> Chain:
    """The chain, or a better one that began with an effect and only then got its sketch.

    A glow over most of a picture is mostly a curve. Once the sketch holds that curve, no small step
    leads from there to the glow.
    """
    if chain.curve_size < LARGE_CURVE:
        return chain
    loss = Loss(chain)
    stiff = _Trials(chain.fixed_part().with_sketch(chain.sketch.cleared(STIFF)))
    found = sorted(candidates(stiff.chain, stiff.near, None), key=lambda each: -each[0])
    rivals = []
    for effect in [each for _, each in found if not is_backward(each)][:2]:
        start = with_effect(stiff.chain, effect)
        start = refined(start, Loss(start), 2)
        start = start.with_sketch(Sketch(chain.sketch.terms, start.sketch.coefficients))
        start = refined(start, Loss(start), 2)
        rivals.append(refined(start, loss, 3, enough=0.008, rival=loss.total(chain) + MARGIN))
    # An effect and a large curve that nearly cancel can fit an even picture better than the truth.
    plain = [rival for rival in rivals if rival.curve_size < SLIGHT_CURVE]
    return cheapest(
        Loss(chain, curve_prior=RIVAL_CURVE_PRIOR), cheapest(loss, chain, *rivals), *plain
    )


def _pruned(chain: Chain) -> Chain:
    """Without the effects that the others can stand in for, now that all are closely fitted."""
    if len(chain.effects) < 2:
        return chain
    trials = _Trials.cautious(chain)
    steps = 4 if trials.loss.structure(chain) > LITTLE_STRUCTURE else 0
    shorter = [trials.fitted(chain.without(at), steps, [chain], rare=True) for at in chain.effects]
    best = cheapest(trials.loss, chain, *shorter)
    return chain if best is chain else _pruned(refined(best, trials.loss, 2, rare=True))


def _with_gimps_vignette(chain: Chain) -> Chain:
    """With a fade for its vignette, if that fits as closely with its fewer numbers.

    The two can be alike in the taught frame, and then a fade blackens the corners of upright
    pictures. So the vignette gets a last try from wherever the fade has settled.
    """
    if (at := chain.places.get(VIGNETTE)) is None:
        return chain
    loss, shape = Loss(chain), chain.scenes[0].overview.shape
    if (fade := as_fade(chain.effects[at].values, shape)) is None:
        return chain

    def fitted(start: Chain, effect: Effect) -> Chain:
        start = start.without(at).inserted(at, effect)
        return refined(start, loss, 6, enough=0.0005, rival=loss.total(chain) + MARGIN)

    faded = fitted(chain, fade)
    if cheapest(loss, chain, faded) is chain:
        return chain
    values = faded.effects[at].values
    plain = cheapest(loss, chain, fitted(faded, as_vignette(values, shape)))
    return plain if values["softness"] > SOFTEST_FADE else cheapest(loss, plain, faded)


class _Trials:
    """Variations on one chain, which are judged by the loss at its scale."""

    def __init__(self, chain: Chain, loss: Loss | None = None) -> None:
        self.chain, self.loss = chain, loss or Loss(chain)

    @classmethod
    def cautious(cls, chain: Chain) -> "_Trials":
        return cls(chain, Loss(chain, cautious=True))

    @cached_property
    def near(self) -> Linearized:
        return Linearized(self.chain, self.loss, False, self.chain.result)

    def fitted(
        self, start: Chain, steps: int, rivals: Sequence[Chain], rare: bool = False
    ) -> Chain:
        """A variation after some steps, or fewer if it stays far behind the best of `rivals`."""
        rival = min(map(self.loss.total, rivals), default=np.inf) + MARGIN
        return refined(
            self.near.settled(start, self.loss),
            self.loss,
            steps,
            rare=rare,
            enough=0.008,
            rival=rival,
        )

    def flipped(self, chain: Chain, kind: Kind) -> Chain:
        """With that effect on the other side of the sketch."""
        at = chain.places[kind]
        plain = {name: each.usual for name, each in kind.amounts.items() if each.rare}
        effect = chain.effects[at].but(**plain)
        return self.fitted(with_effect(chain.without(at), effect, at > chain.middle), 3, [chain])


def _reconsidered(trials: _Trials, kind: Kind) -> Chain:
    """With that effect as it is, moved, replaced or left out.

    An early choice may have stood in for several effects, and be outdone once they are known.
    """
    chain, loss = trials.chain, trials.loss
    effect, bare = chain.effects[chain.places[kind]], chain.without(chain.places[kind])
    faint = faintness(chain, chain.places[kind])
    doubtful, options = loss.structure(chain) > LITTLE_STRUCTURE, []
    if doubtful or is_misplaced(chain, chain.places[kind]):
        options.append(trials.flipped(chain, kind))
    twin = twin_of(effect) if doubtful or kind is RECOVERY else None
    if twin and twin.kind not in chain.places:
        early = chain.places[kind] < chain.middle if kind.looks else None
        options.append(trials.fitted(with_effect(bare, twin, early), 4, [chain], rare=doubtful))
    if doubtful or kind.looks or faint:
        options.append(shorter := trials.fitted(bare, 4, [chain], rare=True))
        if doubtful or faint:
            options.append(_extended(_Trials(shorter, loss), 2, kind, [chain]))
    return cheapest(loss, chain, *options)


def _extended(
    trials: _Trials, tries: int, barred: Kind | None = None, rivals: Sequence[Chain] = ()
) -> Chain:
    """With the best of the most promising effects, if any is promising."""
    chain, loss = trials.chain, trials.loss
    found = sorted(candidates(chain, trials.near, barred), key=lambda each: -each[0])
    promising = [each for promise, each in found if promise > max(found[0][0] / 3, LEAST_PROMISE)]
    if not promising:
        return chain

    def added(longer: Chain) -> Kind:
        (kind,) = longer.places.keys() - chain.places.keys()
        return kind

    fitted: list[Chain] = []
    for effect in promising[:tries]:
        fitted.append(trials.fitted(with_effect(chain, effect), 5, [*fitted, *rivals]))
    best = cheapest(loss, *fitted)
    place = best.places[added(best)]
    for sibling in siblings(best.effects[place]):
        if sibling.kind not in (*best.places, barred):
            start = with_effect(best.without(place), sibling)
            fitted.append(trials.fitted(start, 2, [*fitted, *rivals]))
    best = cheapest(loss, *fitted)
    behind = any(loss.total(best) > loss.total(rival) + STRUCTURE_COST for rival in rivals)
    # One that promised much and gained little may only be slow to settle, or on the wrong side.
    if behind or max(loss.total(chain) - loss.total(best), found[0][0] / 5) < NOISE_COST / 2:
        return best
    best = refined(best, loss, 3, enough=0.01)
    return cheapest(loss, best, trials.flipped(best, added(best)))
