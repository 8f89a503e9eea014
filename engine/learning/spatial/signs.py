"""A quick test of whether a pair shows any large-scale effect."""

import numpy as np

from engine.color.pixels import Floats
from engine.learning.spatial.chain import Chain
from engine.learning.spatial.descent import Linearized
from engine.learning.spatial.loss import Loss
from engine.learning.spatial.scenes import Scene
from engine.spatial.maps import sampled

LEAST_SIGN = 0.035  # The share of the loss that the probes must promise for a search to begin.
CLEAN_LOSS, NOISY_LOSS = 0.1, 0.43  # That loss is taken to lie between these.


def shows_signs(chain: Chain) -> bool:
    """Whether what the sketch misses has to do with place or surroundings. This is quick."""
    probes = np.hstack(list(map(_probes, chain.scenes)))
    loss = Loss(chain)
    near = Linearized(chain, loss, False, chain.result)
    promise, _ = near.promise([np.broadcast_to(probe, chain.result.shape) for probe in probes])
    return promise > LEAST_SIGN * float(loss.each(chain.result).mean().clip(CLEAN_LOSS, NOISY_LOSS))


def _probes(scene: Scene) -> Floats:
    """(probes, samples): position and blurred lightness, alone and times each sample's tone."""
    overview, down, across = scene.overview, 2 * scene.rows - 1, 2 * scene.columns - 1
    maps = (overview.blurred(overview.lightness[None], radius) for radius in (0.012, 0.05, 0.25))
    around = [sampled(each, scene.rows, scene.columns)[0] - 0.5 for each in maps]
    probes = np.array([down, across, down**2 + across**2, *around])
    return np.vstack([probes, probes * scene.before[1], probes[3:] ** 2])
