"""Dimensions from each point's own counts: pointwise ones, and the generalised D_q."""

import math
import numbers

import numpy as np
from scipy import special

from corrdim_jax.errors import InputError
from corrdim_jax.estimate.levels import line
from corrdim_jax.settings import LEAST_PAIRS

LEAST_NEIGHBOURS = 10
LEAST_GROWTH = 3  # Of a count, over the radii that a slope is taken from.
ORDERS = (-20, 20)
MOST_EMPTY = 0.01


def pointwise_dimensions(radii: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each row's least-squares slope of log count against log ε, or NaN with too few neighbours."""
    used = counts >= LEAST_NEIGHBOURS
    logs = np.log(radii / radii[0])
    with np.errstate(invalid="ignore"):
        x = used * (logs - (used * logs).sum(axis=1, keepdims=True) / used.sum(1, keepdims=True))
        slopes = (x * np.log(np.maximum(counts, 1))).sum(axis=1) / (x * x).sum(axis=1)
    lowest = counts[np.arange(len(counts)), used.argmax(axis=1)]
    return np.where(used.any(axis=1) & (counts[:, -1] >= LEAST_GROWTH * lowest), slopes, np.nan)


def _falling_power(counts: np.ndarray, power: float) -> np.ndarray:
    """n(n − 1)…(n − power + 1), for any power: it estimates a power of a mass without bias."""
    start = counts + 1 - power
    return np.where(start > 0, special.poch(np.where(start > 0, start, 1), power), 0)


def generalised_sums(counts: np.ndarray, partners: np.ndarray, q: float) -> np.ndarray:
    """C_q(ε), which grows as ε^D_q, or NaN at the radii where too few neighbours leave it unsure.

    Point i has `counts[i]` neighbours among its `partners[i]` distinct points.
    """
    if not (isinstance(q, numbers.Real) and ORDERS[0] <= float(q) <= ORDERS[1]):
        raise InputError(f"q={q!r} is out of range. Give a number from {ORDERS[0]} to {ORDERS[1]}.")
    counts, partners = counts[partners > 0], partners[partners > 0]
    values = np.arange(partners.max(initial=0) + 1)
    # The digamma function is the limit of falling powers, as the logarithm is of plain ones.
    terms = special.digamma(values + 1) if q == 1 else _falling_power(values, q - 1)
    with np.errstate(all="ignore"):
        moments, whole = (terms[x].sum(axis=0) / len(x) for x in (counts, partners))
        sums = np.exp(moments - whole) if q == 1 else (moments / whole) ** (1 / (q - 1))
    sure = (counts >= max(q - 1, 1)).sum(axis=0) >= LEAST_PAIRS
    if q < 2 or q % 1:
        # Only whole powers are unbiased where neighbourhoods are empty. Under q = 1 the emptiest
        # would outweigh all others.
        allowed = 0 if q < 1 else MOST_EMPTY * (1 if q == 1 else moments)
        sure &= (counts == 0).sum(axis=0) <= allowed * len(counts)
    return np.where(sure, sums, math.nan)


def generalised_dimension(radii: np.ndarray, sums: np.ndarray, q: float) -> float:
    """The least-squares slope of log C_q against log ε, over the radii where C_q is known."""
    known = np.isfinite(sums)
    if known.sum() < 2 or not sums[known][-1] >= LEAST_GROWTH * sums[known][0]:
        raise InputError(
            f"At q={q:g}, only {known.sum()} of {len(radii)} radii leave enough points with "
            f"neighbours, and the sum must grow {LEAST_GROWTH}-fold over them. Give more points, "
            "or count at larger radii, such as shares=(0.01, 0.9)."
        )
    return line(radii[known], sums[known])[0]
