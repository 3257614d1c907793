"""The jackknife interval, which deletes one stretch of time at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from corrdim_jax.pairs.curve import Curve
from corrdim_jax.pairs.stretches import EARLIER, LATER, STRETCHES

CONFIDENCE = 0.95
LEAST_STRETCHES = 3  # Deleting one of two would leave only the pairs within the other.


def student_factor(freedom: float) -> float:
    """The standard errors in half a 95% interval, with so many degrees of freedom."""
    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2))


def half_width(
    curve: Curve, statistic: Callable[[np.ndarray, int], Any], stretches: int = STRETCHES
) -> Any:
    """Half the 95% interval of `statistic(counts, pairs)`, on a curve of so many `stretches`.

    Whole stretches are deleted, to respect correlation in time.
    """
    if stretches < LEAST_STRETCHES:
        return np.nan
    values = [
        statistic(*curve.distinct((deleted != EARLIER) & (deleted != LATER)))
        for deleted in range(stretches)
    ]
    with np.errstate(invalid="ignore"):
        error = np.sqrt((stretches - 1) * np.var(values, axis=0))
    return student_factor(stretches - 1) * error
