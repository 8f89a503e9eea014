"""Linear algebra that gives the same bytes on any number of threads."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.base.threads import in_spans
from engine.color.pixels import Floats

Doubles = NDArray[np.float64]

BLOCK = 64  # Wide enough for full-speed matrix products, narrow enough to invert outright.
ROWS = 512  # For one thread at a time.
MOST_ROUNDS = 24  # Each lets half as many bounds again take hold, so this is enough for thousands.
TOLERANCE = 0.2  # By how many levels a bound may be missed.


class Cholesky:
    """The factor L of a positive definite matrix L @ L.T, by blocks.

    numpy's own runs on one core here and comes with no triangular solver.
    """

    def __init__(self, matrix: Doubles) -> None:
        """Read the lower triangle of `matrix`, and overwrite it with the factor."""
        self.lower = matrix
        self._blocks: list[tuple[slice, Doubles]] = []
        for start in range(0, len(matrix), BLOCK):
            block = slice(start, start + BLOCK)
            left = matrix[block, :start]
            matrix[block, block] = np.linalg.cholesky(matrix[block, block] - left @ left.T)
            inverse = np.asarray(np.linalg.inv(matrix[block, block]), np.float64)
            self._blocks.append((block, inverse))
            below = matrix[block.stop :]
            in_spans(partial(self._eliminate, below), len(below), ROWS)

    def _eliminate(self, below: Doubles, rows: slice) -> None:
        block, inverse = self._blocks[-1]
        known = below[rows, : block.start] @ self.lower[block, : block.start].T
        below[rows, block] = (below[rows, block] - known) @ inverse.T

    def forward(self, values: Doubles) -> Doubles:
        """Solve L @ x = values."""
        result = np.empty(values.shape)
        for block, inverse in self._blocks:
            known = self.lower[block, : block.start] @ result[: block.start]
            result[block] = inverse @ (values[block] - known)
        return result

    def backward(self, values: Doubles) -> Doubles:
        """Solve L.T @ x = values."""
        result = values.copy()
        for block, inverse in reversed(self._blocks):
            result[block] = inverse.T @ result[block]
            result[: block.start] -= self.lower[block, : block.start].T @ result[block]
        return result

    def inverse(self) -> Doubles:
        """The inverse of the whole matrix."""
        root = self.forward(np.eye(len(self.lower)))
        return root.T @ root


def ridge_regression(
    design: Floats, targets: Floats, weights: Floats, ridge: Doubles | float
) -> Floats:
    """Weighted least squares for a (terms, n) design, with one `ridge` or one for each term.

    Call this under `one_blas_thread`.
    """
    weighted = design * weights
    normal = weighted @ design.T + ridge * np.eye(len(design))
    return np.linalg.solve(normal, weighted @ targets).astype(np.float32)


def bounded_weights(covariance: Doubles, targets: Doubles, side: Doubles) -> Doubles:
    """Solve covariance @ weights = targets, where some targets are only bounds.

    Where `side` is 1 the result may exceed its target, and where it is -1 fall below. Such a
    target gets a weight only if it is needed to hold the result on the right side.
    """
    exact, bound = np.flatnonzero(side == 0), np.flatnonzero(side)
    across = covariance[np.ix_(exact, bound)]
    solved = np.linalg.solve(covariance[np.ix_(exact, exact)], np.c_[targets[exact], across])
    sign = side[bound]
    remaining = covariance[np.ix_(bound, bound)] - across.T @ solved[:, 1:]
    wanted = targets[bound] - across.T @ solved[:, 0]
    weights = np.empty(len(targets))
    weights[bound] = sign * _nonnegative(remaining * sign * sign[:, None], wanted * sign)
    weights[exact] = solved[:, 0] - solved[:, 1:] @ weights[bound]
    return weights


def _nonnegative(matrix: Doubles, wanted: Doubles) -> Doubles:
    """The x >= 0 that minimizes x @ matrix @ x / 2 - x @ wanted, by an active set."""
    result = np.zeros(len(wanted))
    for _ in range(MOST_ROUNDS):
        shortfall = np.where(result > 0, 0, wanted - matrix @ result)
        worst = np.argsort(-shortfall, kind="stable")[: 8 + np.count_nonzero(result) // 2]
        if not (worst := worst[shortfall[worst] > TOLERANCE]).size:
            break
        held = np.r_[np.flatnonzero(result), worst]
        # Releasing all the negative weights at once is quick, but can go round in circles.
        quick = _solved(matrix, wanted, held, np.zeros_like(result))
        is_better = quick @ wanted > result @ wanted * (1 + 1e-9)
        result = quick if is_better else _solved(matrix, wanted, held, result)
    return result


def _solved(matrix: Doubles, wanted: Doubles, held: Any, start: Doubles) -> Doubles:
    """The minimum over `held`, less each entry that reaches 0 on the way there from `start`.

    This is the inner loop of Lawson and Hanson's non-negative least squares (1974).
    """
    current = start[held]
    while ((trial := np.linalg.solve(matrix[np.ix_(held, held)], wanted[held])) <= 0).any():
        room = np.where(trial <= 0, current / np.maximum(current - trial, 1e-300), np.inf)
        stays = room > room.min()
        current, held = (current + room.min() * (trial - current))[stays], held[stays]
    result = np.zeros(len(wanted))
    result[held] = trial
    return result
