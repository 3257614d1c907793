"""ν against length: the same fit on each prefix of a sequence that ends with a stretch."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from corrdim_jax.errors import InputError
from corrdim_jax.estimate.fit import estimate
from corrdim_jax.pairs.curve import Curve
from corrdim_jax.pairs.stretches import LATER, STRETCHES


class ByLength(NamedTuple):
    """One entry for each prefix that is long enough to fit.

    Attributes:
        points: The points in the prefix, after selection.
        rows: Its length before selection (tokens, for a text), if rows were kept at an even rate.
        dimensions: ν, or NaN where the prefix's curve is not straight.
        slopes: The slope, straight or not.
        low: The lower end of the slope's 95% interval. The first two sixteenths have none.
        high: Its upper end.
    """

    points: np.ndarray
    rows: np.ndarray
    dimensions: np.ndarray
    slopes: np.ndarray
    low: np.ndarray
    high: np.ndarray


def prefix(curve: Curve, stretches: int) -> Curve:
    """The curve of the first few stretches alone."""
    inside = stretches > LATER
    return dataclasses.replace(
        curve,
        cell_counts=curve.cell_counts * inside[:, None],
        cell_pairs=curve.cell_pairs * inside,
        cell_duplicates=curve.cell_duplicates * inside,
        points=-(-stretches * curve.points // STRETCHES),
    )


def by_length(curve: Curve, kept_share: float, **fitting: Any) -> ByLength:
    """Fits each prefix with the settings in `fitting`, which must suit the whole curve."""
    entries = []
    for stretches in range(1, STRETCHES + 1):
        try:
            found = estimate(prefix(curve, stretches), stretches=stretches, **fitting)
        except InputError:
            if stretches == STRETCHES:
                raise
            continue
        rows = round(found.points / kept_share)
        entries.append((found.points, rows, found.dimension, found.slope, *found.interval))
    return ByLength(*map(np.array, zip(*entries, strict=True)))
