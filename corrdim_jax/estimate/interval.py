"""The jackknife interval, which deletes one stretch of time at a time."""

import numpy as np
from scipy import special

from corrdim_jax.estimate.levels import line, read_radii
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.pairs.stretches import EARLIER, LATER, STRETCHES

CONFIDENCE = 0.95


def jackknife_interval(curve: Curve, levels: np.ndarray, slope: float) -> tuple[float, float]:
    """The 95% interval of `slope`. Whole stretches are deleted, to respect correlation in time."""
    slopes = []
    for deleted in range(STRETCHES):
        counts, pairs = curve.distinct((deleted != EARLIER) & (deleted != LATER))
        slopes.append(line(read_radii(curve.radii, counts, levels * pairs), levels)[0])
    error = np.sqrt((STRETCHES - 1) * np.var(slopes))
    half_width = float(special.stdtrit(STRETCHES - 1, (1 + CONFIDENCE) / 2) * error)
    return slope - half_width, slope + half_width
