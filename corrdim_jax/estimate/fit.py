"""The fit: the slope of log C against log ε, with its verdict and its interval."""

import dataclasses
import math
from typing import Any

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.estimate import verdict
from corrdim_jax.estimate.interval import half_width
from corrdim_jax.estimate.levels import (
    FULL_SHARES,
    covers,
    levels_for,
    line,
    read_radii,
    thinned,
)
from corrdim_jax.pairs.curve import Curve, spans_a_decade
from corrdim_jax.pairs.stretches import STRETCHES


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A line through a curve.

    Attributes:
        dimension: The correlation dimension ν: `slope` if the curve is straight, otherwise NaN.
        interval: The 95% jackknife interval of `slope`, as (low, high).
        slope: The least-squares slope over the fitted range, straight or not.
        r2: The R² of that line.
        reason: Why there is no dimension, or None if there is one.
        full_slope: The slope from 100 pairs up to C = 0.1, to set beside the paper's figures.
        full_r2: The R² of that line.
        notes: Cautions about the input.
        fitted_radii: The lowest and highest ε of the fitted range.
        fitted_shares: The lowest and highest C of the fitted range.
        curve: The counts, thinned to steps of 4% and to the radii that the fit read.
    """

    dimension: float
    interval: tuple[float, float]
    slope: float
    r2: float
    reason: str | None
    full_slope: float
    full_r2: float
    notes: list[str]
    fitted_radii: tuple[float, float]
    fitted_shares: tuple[float, float]
    curve: Curve

    @property
    def points(self) -> int:
        """The number of points that were counted, after selection."""
        return self.curve.points

    def rounded(self) -> tuple[str, str, str]:
        """The slope and the ends of its interval, with enough digits to tell them apart."""
        low, high = self.interval
        digits = 2 + sum(high - low < width for width in (0.04, 0.004))
        return f"{self.slope:.{digits}f}", f"{low:.{digits}f}", f"{high:.{digits}f}"


def checked_range(name: str, value: Any, most: float) -> tuple[float, float]:
    try:
        low, high = map(float, value)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 <= low < high <= most:
        raise InputError(f"{name}={value!r} must be (low, high), with 0 <= low < high <= {most:g}.")
    return low, high


def _shares_between(curve: Curve, between: tuple[float, float]) -> tuple[float, float]:
    counts, pairs = curve.distinct()
    ends = np.log(np.clip(between, curve.radii[0], curve.radii[-1]))
    low, high = np.expm1(np.interp(ends, np.log(curve.radii), np.log1p(counts)))
    if not spans_a_decade(low, high):
        raise InputError(
            f"between={between} runs from {low:,.0f} to {high:,.0f} pairs, and a fit needs one "
            f"decade above 100 pairs. Widen it: the curve spans radii from {curve.radii[0]:.4g} "
            f"to {curve.radii[-1]:.4g}."
        )
    return low / pairs, high / pairs


def estimate(
    curve: Curve,
    shares: tuple[float, float],
    between: tuple[float, float] | None,
    plateau: bool,
    stretches: int = STRETCHES,
) -> Estimate:
    """Fits a curve over `shares` of its pairs or, if given, `between` two radii."""
    radii, order = np.unique(curve.radii, return_index=True)
    usable = order[(radii > 0) & (radii < np.inf)]
    if len(usable) == 0:
        raise InputError("The curve has no finite radius above 0. Count with the default radii.")
    if not np.array_equal(usable, np.arange(len(curve.radii))):
        curve = curve.take(usable)
    levels = levels_for(curve, _shares_between(curve, between) if between else shares)
    try:
        full_levels = levels_for(curve, FULL_SHARES)
    except InputError:  # A wider range than the paper's can be fitted on fewer points.
        full_levels = levels[:0]
    # Fitting what is stored means that a saved result gives the same numbers again.
    curve = thinned(curve, levels, full_levels)
    counts, pairs = curve.distinct()
    radii = read_radii(curve.radii, counts, levels * pairs)

    notes = curve.notes + verdict.cautions(curve, radii[0])
    if between is None:
        whole = covers(levels, shares, pairs)
    else:
        whole = (counts[0] == 0 or between[0] >= curve.radii[0]) and (
            counts[-1] == pairs or between[1] <= curve.radii[-1]
        )
    if not whole:
        notes.append(
            f"The curve's radii cover only C from {levels[0]:.3g} to {levels[-1]:.3g}, so that is "
            "the fitted range."
        )
    if not plateau:
        reason = verdict.why_not_straight(radii, levels)
    elif run := verdict.longest_plateau(radii, levels):
        radii, levels, reason = radii[run], levels[run], None
    else:
        reason = verdict.NO_PLATEAU
    slope, r2 = line(radii, levels)
    full_slope = full_r2 = math.nan
    if len(full_levels) and covers(full_levels, FULL_SHARES, pairs):
        full_slope, full_r2 = line(
            read_radii(curve.radii, counts, full_levels * pairs), full_levels
        )

    def slope_of(counts: np.ndarray, pairs: int) -> float:
        return line(read_radii(curve.radii, counts, levels * pairs), levels)[0]

    error = float(half_width(curve, slope_of, stretches))
    return Estimate(
        dimension=math.nan if reason else slope,
        interval=(slope - error, slope + error),
        slope=slope,
        r2=r2,
        reason=reason,
        full_slope=full_slope,
        full_r2=full_r2,
        notes=notes,
        fitted_radii=(float(radii[0]), float(radii[-1])),
        fitted_shares=(float(levels[0]), float(levels[-1])),
        curve=curve,
    )
