"""Sums and matrix products of numbers that are kept as float64 logarithms."""

from typing import NamedTuple

import numpy as np

FLOOR = -340.0  # A product of two factors above it is no denormal number, which would be slow.
LEAST_TRUSTED = 1e-130  # What the floor adds to a larger sum is below its rounding.
TERMS_AT_ONCE = 2**18


class Scaled(NamedTuple):
    """Logarithms, their largest along one axis, and the numbers as shares of that largest."""

    logs: np.ndarray
    top: np.ndarray
    shares: np.ndarray


def scaled(logs: np.ndarray, axis: int = -1) -> Scaled:
    top = logs.max(axis, keepdims=True)
    shares = logs - top
    return Scaled(logs, top, np.exp(np.maximum(shares, FLOOR, out=shares), out=shares))


def log_sum(logs: np.ndarray) -> np.ndarray:
    """ln Σ exp along the last axis."""
    _, top, shares = scaled(logs)
    return top[..., 0] + np.log(shares.sum(-1))


def log_normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each `logs[a]` scaled to sum to 1, and the logarithm of the sum that it had."""
    rows = logs.reshape(len(logs), -1)
    sums = log_sum(rows)
    return (rows - sums[:, None]).reshape(logs.shape), sums


def log_product(left: np.ndarray, right: Scaled) -> np.ndarray:
    """ln(exp(left) @ exp(right)), right to rounding in every entry however small it is.

    `right` is scaled along axis -2. It is one matrix, or one for each matrix of `left`.
    """
    _, top, shares = scaled(left)
    sums = shares @ right.shares
    result = np.log(sums) + top + right.top
    if sums.min() < LEAST_TRUSTED:
        columns = right.logs.swapaxes(-1, -2)
        columns = np.broadcast_to(columns, left.shape[:-2] + columns.shape[-2:])
        doubtful = np.argwhere(sums < LEAST_TRUSTED)
        step = max(1, TERMS_AT_ONCE // left.shape[-1])
        for start in range(0, len(doubtful), step):
            *batch, row, column = doubtful[start : start + step].T
            result[*batch, row, column] = log_sum(left[*batch, row] + columns[*batch, column])
    return result
