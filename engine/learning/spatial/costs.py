"""What each effect must gain to be believed, by how likely an artist is to have used it."""

import numpy as np

from engine.learning.spatial.chain import Chain
from engine.learning.spatial.loss import LEVEL, Loss
from engine.learning.spatial.starts import STARTS
from engine.spatial.bilateral import BILATERAL
from engine.spatial.compression import COMPRESSION
from engine.spatial.effect import Effect
from engine.spatial.haze import HAZE, PATCH_HAZE
from engine.spatial.laplacian import LAPLACIAN
from engine.spatial.position import FADE, GRADUATED, VIGNETTE
from engine.spatial.recovery import RECOVERY, RECOVERY_LAB
from engine.spatial.scatter import BLOOM, BOX_BLOOM, GLOW, SOFT_GLOW, UNSHARP, UNSHARP_LIGHT
from engine.spatial.tones import CLARITY, CONTRAST, OVERLAY, TONE_MAP

# What an effect must gain, in the units of `Loss`, if what remains is noise or is all structure.
NOISE_COST, STRUCTURE_COST = 0.008, 0.06
ORDER_COST = 0.4  # The share that is added for one on the unusual side of the color change.
BACKWARD_COST = 2  # For one that is turned the way that artists seldom turn it.
FAINT_COST = 0.06  # Added for one that is next to nothing, which an artist would not bother with.
FAINT = 2 * LEVEL  # The root mean square change below which one counts as such.
MIXING_COST = 0.04  # Added for one that is no tool of the editor that has most of the others.

_ANYWHERE = {GRADUATED, VIGNETTE, BLOOM, TONE_MAP, UNSHARP}
ONLY_RAWTHERAPEE = {HAZE, COMPRESSION, RECOVERY, RECOVERY_LAB, CONTRAST, CLARITY}
# The tools of RawTherapee, darktable and GIMP.
EDITORS = (
    _ANYWHERE | ONLY_RAWTHERAPEE,
    _ANYWHERE | {PATCH_HAZE, BILATERAL, OVERLAY, LAPLACIAN, BOX_BLOOM, UNSHARP_LIGHT},
    _ANYWHERE | {GLOW, SOFT_GLOW, OVERLAY, UNSHARP_LIGHT, FADE},
)


def cheapest(loss: Loss, *chains: Chain) -> Chain:
    """The one whose loss is least, once each has paid for its effects. Ties go to the first.

    Any effect explains a little of what is wrong with the model, but next to nothing of noise.
    """
    structure = loss.structure(min(chains, key=loss.total))
    unit = NOISE_COST + (STRUCTURE_COST - NOISE_COST) * structure

    def cost(chain: Chain, at: int) -> float:
        effect = chain.effects[at]
        share = STARTS[effect.kind].rarity + ORDER_COST * is_misplaced(chain, at)
        share += BACKWARD_COST * is_backward(effect)
        return unit * share + (unit + FAINT_COST) * faintness(chain, at)

    def total(chain: Chain) -> float:
        foreign = min(len(chain.places.keys() - tools) for tools in EDITORS)
        costs = sum(cost(chain, at) for at in chain.effects) + MIXING_COST * foreign
        return loss.total(chain) + costs

    return min(chains, key=total)


def is_backward(effect: Effect) -> bool:
    """Whether it is turned the way that artists seldom turn it."""
    start = STARTS[effect.kind]
    return start.one_way and any(effect.values[name] < -start.faint for name in start.amounts)


def is_misplaced(chain: Chain, at: int) -> bool:
    """Whether an effect is on the side of the color change where editors seldom have it."""
    return (at < chain.middle) != STARTS[chain.effects[at].kind].early


def faintness(chain: Chain, at: int) -> float:
    """From 1 for an effect that does nothing to 0 for one that is plain to see.

    Large amounts prove nothing if the picture lacks the tones that they work on.
    """
    effect, start = chain.effects[at], STARTS[chain.effects[at].kind]
    amount = sum(abs(effect.values[name]) for name in start.amounts)
    change = np.square(chain.up_to(at + 1).result - chain.up_to(at).result).mean()
    return max(1 - (amount / start.faint) ** 2 if start.faint else 0, 1 - change / FAINT**2, 0)
