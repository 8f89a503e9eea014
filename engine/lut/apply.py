"""Stages, or one learned mapping, on sRGB pixels. Profiles and strength are the pipeline's."""

from weakref import WeakKeyDictionary

import numpy as np

from engine.color.pixels import Pixels, require_pixels
from engine.color.spaces import SRGB, MatrixSpace
from engine.lut.chain import run_chain
from engine.lut.gamut import in_space
from engine.lut.mapping import Mapping
from engine.lut.stages import Blend, Stages, mapping_stages
from engine.simd.native import Packed, pack

# Packing takes as long as 30,000 pixels do. Each mapping has a chain for integers and for floats.
_packed: WeakKeyDictionary[Mapping, dict[bool, Packed]] = WeakKeyDictionary()


def apply_mapping(mapping: Mapping, pixels: Pixels) -> Pixels:
    """A new array: the lattice, its dead zone and the exact colors, but not the window."""
    pixels = require_pixels("pixels", pixels)
    chains, bounded = _packed.setdefault(mapping, {}), pixels.dtype != np.float32
    if bounded not in chains:
        chains[bounded] = pack(_from_srgb(mapping_stages(mapping), mapping.space, bounded))
    return _through(chains[bounded], pixels)


def apply_stages(stages: Stages, space: MatrixSpace | None, pixels: Pixels) -> Pixels:
    """A new array, from stages that work in `space`, or if that is None on the values as given."""
    pixels = require_pixels("pixels", pixels)
    chain = _from_srgb(stages, space, pixels.dtype != np.float32) if space else stages
    return _through(chain, pixels)


def _from_srgb(stages: Stages, space: MatrixSpace, bounded: bool) -> Stages:
    """With the Blend, this is the pipeline's own chain, and one compilation serves both."""
    return in_space(space, (Blend(stages),), SRGB, bounded)


def _through(chain: Stages | Packed, pixels: Pixels) -> Pixels:
    out = np.empty_like(pixels)
    run_chain(chain, pixels, out)
    return out
