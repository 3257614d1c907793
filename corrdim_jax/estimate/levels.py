"""The levels of C at which a curve is read, and lines through them."""

import math

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.pairs.curve import Curve, spans_a_decade
from corrdim_jax.settings import DEFAULT_SHARES, LEAST_PAIRS

LEVELS = 64
FULL_SHARES = (0.0, 0.1)
# Radii closer than this ratio fix ε well enough for any level that falls between them.
NARROW_STEP = 1.02


def points_needed(top_share: float = DEFAULT_SHARES[1], theiler: int = 0) -> int:
    """The fewest consecutive points that leave one decade of C above 100 pairs."""
    return math.ceil((1 + math.sqrt(1 + 80 * LEAST_PAIRS / top_share)) / 2) + theiler


def levels_for(curve: Curve, shares: tuple[float, float]) -> np.ndarray:
    """Shares of the distinct pairs, evenly spaced in log C, never below 100 pairs."""
    counts, pairs = curve.distinct()
    low, high = max(shares[0] * pairs, LEAST_PAIRS), shares[1] * pairs
    if not spans_a_decade(0, high):
        theiler = curve.settings["theiler"]
        needed = f"at least {points_needed(shares[1], theiler):,} distinct points"
        remedy, left_out = "Give a longer or less repetitive sequence.", ""
        if shares[1] < DEFAULT_SHARES[1]:
            remedy = "Give a longer sequence, or raise the top of shares."
        if curve.duplicates:
            left_out += f" ({curve.duplicates:,} more are duplicates)"
        if theiler:
            left_out += f" outside the window of theiler={theiler}"
            remedy = "Give a longer sequence, or lower theiler."
        raise InputError(
            f"{curve.points:,} points give {pairs:,} pairs{left_out}, too few for one decade of "
            f"C. A fit needs {needed}. {remedy}"
        )
    # A curve on the user's own radii may begin or end inside the range.
    first = int(np.argmax(counts > 0))
    if first == 0 or curve.radii[first] > NARROW_STEP * curve.radii[first - 1]:
        low = max(low, counts[first])
    high = min(high, counts[-1])
    if not spans_a_decade(low, high):
        raise InputError(
            f"The range to fit runs from {low:,.0f} to {high:,.0f} pairs, less than one decade of "
            "C. Widen shares or between, or count with the default radii."
        )
    wanted = np.geomspace(low, high, LEVELS)
    # Between two radii the curve is taken to be straight, which must not be what the fit finds.
    below, above = bracket(counts, wanted)
    in_gaps = above[curve.radii[above] > NARROW_STEP * curve.radii[below]]
    if np.bincount(in_gaps, minlength=1).max() > LEVELS // 4:
        raise InputError(
            "The curve's radii are too far apart to tell whether it is straight: one step covers "
            "over a quarter of the range to fit. Count with more radii, or with the default ones."
        )
    return wanted / pairs


def covers(levels: np.ndarray, shares: tuple[float, float], pairs: int) -> bool:
    """Whether the levels span all of `shares`, as they do unless the user chose the radii."""
    return np.allclose(levels[[0, -1]], [max(shares[0], LEAST_PAIRS / pairs), shares[1]], atol=0)


def bracket(counts: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the radii just below and just above each wanted count."""
    # A level that is a whole count must not slip past it by rounding.
    above = np.minimum(np.searchsorted(counts, wanted * (1 - 1e-12)), len(counts) - 1)
    return np.maximum(above - 1, 0), above


def read_radii(radii: np.ndarray, counts: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The radius below which each `wanted` number of pairs lies, as a power law between radii."""
    below, above = bracket(counts, wanted)
    start = np.maximum(counts[below], 0.5)
    with np.errstate(all="ignore"):
        part = np.nan_to_num(np.log(wanted / start) / np.log(counts[above] / start))
    return radii[below] * (radii[above] / radii[below]) ** part.clip(0, 1)


def line(radii: np.ndarray, levels: np.ndarray) -> tuple[float, float]:
    """The least-squares slope of log C against log ε, and its R²."""
    x, y = np.log(radii / radii[0]), np.log(levels)
    x, y = x - x.mean(), y - y.mean()
    with np.errstate(all="ignore"):
        return float(x @ y / (x @ x)), float((x @ y) ** 2 / (x @ x) / (y @ y))


def thinned(curve: Curve, *level_sets: np.ndarray, step: float = 0.04) -> Curve:
    """Keeps a radius wherever ε or C has grown by `step`, and all that the levels are read from."""
    counts, pairs = curve.distinct()
    steps = np.log([curve.radii, counts + 1]) // step
    changes = np.flatnonzero(np.diff(steps).any(axis=0))
    brackets = [side for levels in level_sets for side in bracket(counts, levels * pairs)]
    first = np.argmax(counts > 0)
    ends = [0, max(first - 1, 0), first, len(counts) - 1]
    return curve.take(np.unique(np.concatenate([ends, changes, changes + 1, *brackets])))
