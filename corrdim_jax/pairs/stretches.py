"""Stretches of time. One histogram for each pair of them gives the jackknife in a single pass."""

from typing import Any

import numpy as np

STRETCHES = 16
CELLS = STRETCHES * (STRETCHES + 1) // 2
LATER, EARLIER = np.tril_indices(STRETCHES)  # The two stretches of each cell.


def cell_of(earlier: Any, later: Any) -> Any:
    """Numbers the pairs of stretches, so that those of any prefix of the sequence come first."""
    return later * (later + 1) // 2 + earlier


def stretch_of(rank: Any, points: Any) -> Any:
    """Cuts `points` rows into stretches that differ in length by at most one."""
    return rank * STRETCHES // points
