"""A second, finer count for data whose distances are nearly all alike, such as wide white noise.

Their whole slope lies within a few bins of the fixed grid, and within reach of 16-bit rounding.
"""

import dataclasses

import numpy as np

from corrdim_jax.pairs.curve import Curve, spans_a_decade
from corrdim_jax.pairs.tally import Tally
from corrdim_jax.settings import DEFAULT_SHARES, LEAST_PAIRS

# Of the squared chord across the fitted range: from 50 to 100 bins.
NARROW_SPAN = 0.05
# Few pairs fill a bin unevenly, and cost little to count again.
FEW_PAIRS, NARROW_SPAN_FOR_FEW = 200_000, 0.2


def zoom_offset(tally: Tally) -> float | None:
    """If the default range of the fit is narrow, an edge of the grid safely below it."""
    apart = tally.bins > 0
    bins, below = tally.bins[apart], tally.counts.sum(axis=0)[apart].cumsum()
    pairs = below[-1] if len(below) else 0
    wanted = [max(LEAST_PAIRS, DEFAULT_SHARES[0] * pairs), DEFAULT_SHARES[1] * pairs]
    if not spans_a_decade(*wanted):
        return None
    first, last = bins[np.searchsorted(below, wanted)]
    low, high = tally.grid.upper_edges(np.array([first - 1, last]))
    if high > (1 + (NARROW_SPAN_FOR_FEW if pairs < FEW_PAIRS else NARROW_SPAN)) * low:
        return None
    return float(tally.grid.upper_edges(np.maximum(first - 4 - (last - first), 0)))


def spliced(whole: Curve, zoomed: Curve) -> Curve:
    """`zoomed`, continued downwards by `whole`, since it holds all that is closer in one bin."""
    lower = whole.take(np.flatnonzero(whole.radii < zoomed.radii[0]))
    # The two counts may round a pair to different sides of the seam.
    counts = np.minimum(lower.cell_counts, zoomed.cell_counts[:, :1])
    return dataclasses.replace(
        whole,
        radii=np.concatenate([lower.radii, zoomed.radii]),
        cell_counts=np.column_stack([counts, zoomed.cell_counts]),
    )
