"""The difference between two means: its interval, its effect size and a permutation test."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from corrdim_jax.estimate.interval import CONFIDENCE, student_factor

LEAST_TEXTS = 2
PERMUTATIONS = 9999
VALUES_AT_ONCE = 1 << 18


class Contrast(NamedTuple):
    """See `Comparison`."""

    difference: float
    interval: tuple[float, float]
    effect_size: float
    p_value: float


def contrast(
    first: np.ndarray, second: np.ndarray, paired: bool, seed: int, notes: list[str]
) -> Contrast:
    """Student's interval for pairs and Welch's otherwise, Hedges' g, and a two-sided test."""
    samples = [first - second] if paired else [first, second]
    sizes = np.array([len(sample) for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples])
    difference = float(first.mean() - second.mean())
    half_width, effect_size = 0.0, math.nan
    if variances.any():
        errors = variances / sizes
        freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
        half_width = student_factor(freedom) * math.sqrt(errors.sum())
        pooled = np.sqrt(np.average(variances, weights=sizes - 1))
        effect_size = float(difference / pooled * (1 - 3 / (4 * (sizes - 1).sum() - 1)))

    arrangements = 2 ** len(first) if paired else math.comb(sizes.sum(), len(first))
    if (least := 2 / arrangements) >= 1 - CONFIDENCE - 1e-12:
        notes.append(f"With so few texts, p cannot fall below {least:.2g}. Give more.")
    test = stats.permutation_test(
        samples,
        np.mean if paired else _welch,  # Under changes of sign, the mean ranks as t does.
        permutation_type="samples" if paired else "independent",
        vectorized=True,
        n_resamples=PERMUTATIONS,
        batch=max(1, VALUES_AT_ONCE // sizes.sum()),
        random_state=np.random.default_rng(seed),
    )
    interval = difference - half_width, difference + half_width
    return Contrast(difference, interval, effect_size, float(test.pvalue))


def _welch(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
    """Welch's t. Permuting the bare difference finds too much when sizes and spreads differ."""
    variance = sum(sample.var(axis, ddof=1) / sample.shape[axis] for sample in (first, second))
    return (first.mean(axis) - second.mean(axis)) / np.sqrt(variance + np.finfo(float).tiny)
