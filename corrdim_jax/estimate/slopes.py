"""Local slopes: how the steepness of a curve changes with the scale."""

import math
import numbers
from typing import NamedTuple

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.estimate.interval import half_width
from corrdim_jax.estimate.levels import read_radii
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.settings import LEAST_PAIRS

DEFAULT_SPAN = 2.0
SPANS = (1.1, 10.0)  # A stored curve has steps of 4%, and may cover as little as a decade.
SCALES = 200


class LocalSlopes(NamedTuple):
    """The slope of log C against log ε around each of `radii`, where C is `shares`.

    `low` and `high` bound each slope's own 95% interval.
    """

    radii: np.ndarray
    shares: np.ndarray
    slopes: np.ndarray
    low: np.ndarray
    high: np.ndarray


def local_slopes(curve: Curve, span: float = DEFAULT_SPAN) -> LocalSlopes:
    """Slopes over windows in which C grows by the factor `span`, from about 100 pairs up."""
    counts, pairs = curve.distinct()
    if not (isinstance(span, numbers.Real) and SPANS[0] <= float(span) <= SPANS[1]):
        raise InputError(
            f"span={span!r} is out of range. Give the factor by which C grows within a window, "
            f"from {SPANS[0]:g} to {SPANS[1]:g}."
        )
    highest = counts[-1] / span
    lowest = min(max(LEAST_PAIRS / span, counts[counts > 0][0]), highest)
    starts = np.geomspace(lowest, highest, SCALES) / pairs

    def ends(counts: np.ndarray, pairs: int) -> list[np.ndarray]:
        return [read_radii(curve.radii, counts, starts * pairs * k) for k in (1, span)]

    def slopes_of(counts: np.ndarray, pairs: int) -> np.ndarray:
        inner, outer = ends(counts, pairs)
        with np.errstate(divide="ignore"):
            return np.log(span) / np.log(outer / inner)

    inner, outer = ends(counts, pairs)
    slopes, errors = slopes_of(counts, pairs), half_width(curve, slopes_of)
    middles = inner * np.sqrt(outer / inner)
    return LocalSlopes(middles, starts * math.sqrt(span), slopes, slopes - errors, slopes + errors)
