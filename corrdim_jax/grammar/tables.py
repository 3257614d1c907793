"""Drawing from rows of weights by integer bisection, which every device does alike."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, UInt32

from corrdim_jax.grammar.logs import scaled
from corrdim_jax.grammar.passes import at

BITS = 31  # One short of a word, so that a threshold can lie above every draw.


class Table(NamedTuple):
    """Each row's cumulative probabilities, in units of 2⁻³¹, and the log of its weights' sum."""

    thresholds: UInt32[Any, "rows outcomes"]
    log_sums: Float[Any, " rows"]


def tabulate(log_weights: Float[np.ndarray, " rows *outcomes"]) -> Table:
    _, top, shares = scaled(log_weights.reshape(len(log_weights), -1))
    running = np.cumsum(shares, axis=1, out=shares)
    totals = running[:, -1:].copy()
    running *= 2**BITS / totals
    running += 0.5
    return Table(running.astype(np.uint32), (top + np.log(totals))[:, 0].astype(np.float32))


def look_up(table: Table, rows: Int[Array, " k"], bits: UInt32[Array, " k"]) -> Int[Array, " k"]:
    """An outcome of each of `rows`, chosen by 32 random bits."""
    remaining = table.thresholds.shape[1]
    flat, draws = jnp.ravel(table.thresholds), bits >> (32 - BITS)
    first = place = rows * remaining
    while remaining > 1:
        half = remaining // 2
        place = jnp.where(at(flat, place + (half - 1)) <= draws, place + half, place)
        remaining -= half
    return place - first
