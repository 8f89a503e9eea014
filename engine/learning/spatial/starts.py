"""Where the search begins for each kind of effect, and where in a chain that kind belongs."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.learning.spatial.chain import Chain
from engine.learning.spatial.descent import Linearized, slope
from engine.spatial.bilateral import BILATERAL
from engine.spatial.compression import COMPRESSION
from engine.spatial.effect import Effect, Kind
from engine.spatial.haze import HAZE, PATCH_HAZE
from engine.spatial.laplacian import LAPLACIAN
from engine.spatial.position import FADE, GRADUATED, VIGNETTE
from engine.spatial.recovery import RECOVERY, RECOVERY_LAB
from engine.spatial.scatter import BLOOM, BOX_BLOOM, GLOW, SOFT_GLOW, UNSHARP, UNSHARP_LIGHT
from engine.spatial.tones import CLARITY, CONTRAST, OVERLAY, TONE_MAP


class Start(NamedTuple):
    """Where to look for one kind.

    Attributes:
        amounts: the parameters that switch it on.
        grid: values to try of other parameters; None if it is only tried as a sibling.
        faint: their sum, below which it is hardly to be seen.
        early: editors commonly apply it before their changes of color.
        rarity: scales its cost. Of two kinds that look alike, the commoner is believed.
        one_way: its amounts are seldom negative.
    """

    amounts: tuple[str, ...]
    grid: dict[str, Sequence[float]] | None
    faint: float
    early: bool = False
    rarity: float = 1
    one_way: bool = False


_ANGLES = [turn * np.pi / 4 for turn in range(8)]
_OFF = {"shadows": (0,), "highlights": (0,)}
# In the order in which editors commonly apply them.
STARTS = {
    HAZE: Start(("amount",), {}, 0.1, early=True, one_way=True),
    PATCH_HAZE: Start(("amount",), {}, 0.07, early=True, one_way=True),
    COMPRESSION: Start(("amount",), {}, 0.02, early=True),
    GRADUATED: Start(("gain",), {"angle": _ANGLES, "middle": (0.15,)}, 0.22, early=True),
    VIGNETTE: Start(("gain",), {"middle": (0.6, 0.85)}, 0.15, early=True),
    GLOW: Start(("amount",), {"radius": (-6.3, -4.7), "threshold": (0.3, 0.65)}, 0.1),
    SOFT_GLOW: Start(("amount",), {"radius": (-7.3, -6)}, 0.05, rarity=1.3),
    BILATERAL: Start(
        ("shadows", "highlights"), {"radius": (-3.1,), **_OFF}, 0.3, early=True, one_way=True
    ),
    LAPLACIAN: Start(("amount",), {"cell": (0.5, 0.33), **_OFF}, 0.1, early=True, one_way=True),
    BOX_BLOOM: Start(
        ("amount",), {"threshold": (0.55, 0.66, 0.77), "amount": (0,)}, 0.15, early=True
    ),
    BLOOM: Start(("amount",), None, 0.15, early=True, rarity=1.5),
    TONE_MAP: Start(
        ("overall", "shadows"), {"radius": (-5.5, -3.5)}, 0.4, early=True, rarity=2.5, one_way=True
    ),
    OVERLAY: Start(
        ("shadows", "highlights"),
        {"radius": (-5.5, -3.7), "edges": (0, 2.5), **_OFF},
        0.3,
        one_way=True,
    ),
    RECOVERY: Start(
        ("shadows", "highlights"),
        {"radius": (-2.7, -1.65), "light_above": (0.62,), **_OFF},
        0.25,
    ),
    RECOVERY_LAB: Start(("shadows", "highlights"), None, 0.25, rarity=1.2),
    CONTRAST: Start(("amount",), {"radius": (-7, -5.8, -4.7, -3.7, -2.7)}, 0.12),
    CLARITY: Start(("amount",), {}, 0.15, rarity=2, one_way=True),
    UNSHARP_LIGHT: Start(("amount",), {"radius": (-6.3, -4.7)}, 0.15),
    UNSHARP: Start(("amount",), None, 0.15, rarity=2),
    FADE: Start((), None, 0, early=True),
}
UNSHARP_MASKS = (CONTRAST, UNSHARP_LIGHT, UNSHARP)


def candidates(
    chain: Chain, near: Linearized, barred: Kind | None
) -> Iterator[tuple[float, Effect]]:
    """The best start of each kind that is not yet in use, and what it promises for its cost."""
    for kind, start in STARTS.items():
        if kind in chain.places or kind is barred or start.grid is None:
            continue
        place, found = _place(chain, kind, start.early), []
        for shape in product(*start.grid.values()):
            effect = kind(**dict(zip(start.grid, shape, strict=True)))
            part = chain.up_to(place).then(effect)
            promise, moves = near.promise(
                [slope(chain, part, name, place) for name in start.amounts]
            )
            amounts = {}
            for name, move in zip(start.amounts, moves.tolist(), strict=True):
                each = kind.parameters[name]
                amount = min(max(move * each.spread, 0.8 * each.low), 0.8 * each.high)
                # What recovery does is too far from linear for its slopes to tell how much.
                amounts[name] = each.usual if kind is RECOVERY and amount else amount
            # To lighten one side is to darken the other and expose more, which is the commoner way.
            if any(amounts.values()) and not (kind is GRADUATED and amounts["gain"] > 0):
                found.append((promise / start.rarity, effect.but(**amounts)))
        if found:
            yield max(found, key=lambda each: each[0])


def siblings(effect: Effect) -> list[Effect]:
    """Effects of other kinds that look much like it."""
    values = effect.values
    if effect.kind in (CONTRAST, UNSHARP_LIGHT):
        return [kind(radius=values["radius"], amount=values["amount"]) for kind in UNSHARP_MASKS]
    return []


def twin_of(effect: Effect) -> Effect | None:
    """The same tool as another editor has it, which only a close fit tells apart."""
    values = effect.values
    if effect.kind is RECOVERY:
        return RECOVERY_LAB(**values)
    if effect.kind is UNSHARP_LIGHT and -0.8 < (amount := values["amount"]) < 0:
        # In a bright picture, a glow is a soft focus with more exposure.
        return GLOW(radius=values["radius"], threshold=0.25, amount=-amount / (1 + amount))
    if effect.kind is BOX_BLOOM:
        return BLOOM(**{name: values[name] for name in ("radius", "threshold", "amount")})
    return None


def with_effect(chain: Chain, effect: Effect, early: bool | None = None) -> Chain:
    """With it at its usual place, on the usual side of the sketch unless `early` says which."""
    early = STARTS[effect.kind].early if early is None else early
    return chain.inserted(_place(chain, effect.kind, early), effect)


def _place(chain: Chain, kind: Kind, early: bool) -> int:
    def rank(kind: Kind) -> tuple[bool, int]:  # A vignette that follows the colors comes last.
        return not (early or kind.looks), list(STARTS).index(kind)

    side = range(chain.middle) if early else range(chain.middle + 1, len(chain.links))
    return side.start + sum(rank(chain.effects[at].kind) <= rank(kind) for at in side)
