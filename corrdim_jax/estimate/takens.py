"""Takens' estimate: the exponent of the power law under which the distances are likeliest."""

import math
from typing import NamedTuple

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.estimate.interval import half_width
from corrdim_jax.estimate.verdict import LEAST_SPAN
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.settings import LEAST_PAIRS

EXPONENTS = (1e-4, 1e6)


class Takens(NamedTuple):
    """A maximum-likelihood dimension, its 95% interval, and the `radii` and `pairs` it rests on."""

    dimension: float
    interval: tuple[float, float]
    radii: tuple[float, float]
    pairs: int


def likeliest_exponent(edges: np.ndarray, found: np.ndarray) -> float:
    """The ν of C ∝ ε^ν, cut off at both ends, given the pairs `found` between rising edges.

    The likelihood is that of the bins themselves, so their width costs precision but adds no bias.
    """
    from scipy import optimize  # Slow to import, and every measurement loads this module.

    with np.errstate(divide="ignore"):
        logs = np.log(edges / edges[-1])
    shares, widths = found / max(found.sum(), 1), np.diff(logs)

    def surprise(log_exponent: float) -> float:
        exponent = math.exp(log_exponent)
        chances = exponent * logs[1:] + np.log(-np.expm1(-exponent * widths))
        return math.log(-math.expm1(exponent * logs[0])) - shares @ chances

    best = optimize.minimize_scalar(surprise, bounds=np.log(EXPONENTS), options={"xatol": 1e-8})
    return math.exp(best.x)


def takens(curve: Curve, between: tuple[float, float]) -> Takens:
    """From the distinct pairs between two radii, each moved inwards to one of the curve's."""
    radii = np.concatenate([[0.0], curve.radii])
    inside = (between[0] <= radii) & (radii <= between[1])
    edges = radii[inside]

    def found_in(counts: np.ndarray) -> np.ndarray:
        return np.diff(np.concatenate([[0], counts])[inside])

    found = found_in(curve.distinct()[0])
    used = edges[1:][found > 0]
    if found.sum() < LEAST_PAIRS or not used[-1] > LEAST_SPAN * used[0]:
        raise InputError(
            f"The radii from {between[0]:.4g} to {between[1]:.4g} hold {found.sum():,} distinct "
            f"pairs, and Takens' estimate needs {LEAST_PAIRS} that lie at several distances. Widen "
            f"between: the curve spans radii from {curve.radii[0]:.4g} to {curve.radii[-1]:.4g}."
        )
    dimension = likeliest_exponent(edges, found)
    error = float(half_width(curve, lambda counts, _: likeliest_exponent(edges, found_in(counts))))
    interval = dimension - error, dimension + error
    return Takens(dimension, interval, (float(edges[0]), float(edges[-1])), int(found.sum()))
