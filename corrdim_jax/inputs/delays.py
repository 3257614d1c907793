"""Delay embedding: from a scalar series to points."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.inputs.points import as_matrix


def checked_delays(embedding: Any, delay: Any) -> dict[str, int]:
    """The settings of an embedding, as plain values."""
    return {
        "embedding": whole_number("embedding", embedding, 1, limits.MOST_COLUMNS),
        "delay": whole_number("delay", delay, 1),
    }


def delay_embedding(series: Any, embedding: int, delay: int = 1) -> Any:
    """Points whose row t is (x[t], x[t + delay], …), with `embedding` columns.

    Measure them with the Euclidean metric, and with a `theiler` window of at least
    (embedding − 1) × delay, since closer rows overlap. A JAX array gives a JAX array and can be
    traced. Anything else gives a read-only NumPy view, which keeps float64 and copies nothing.
    """
    embedding, delay = checked_delays(embedding, delay).values()
    series = series if isinstance(series, jax.Array) else as_matrix(series)
    if series.ndim == 0 or series.shape[1:] not in ((), (1,)):
        raise InputError(
            f"A delay embedding needs one number for each step, and the series has shape "
            f"{series.shape}. Choose one column."
        )
    series, span = series.reshape(-1), (embedding - 1) * delay + 1
    if len(series) < span:
        raise InputError(
            f"A point of embedding={embedding} and delay={delay} spans {span:,} steps, and the "
            f"series has {len(series):,}. Give a longer series, or lower either."
        )
    if isinstance(series, np.ndarray):
        return np.lib.stride_tricks.sliding_window_view(series, span)[:, ::delay]
    rows = len(series) - span + 1
    limits.require_memory(rows * embedding * (4 + series.dtype.itemsize), f"{rows:,} points")
    return series[jnp.arange(rows)[:, None] + delay * jnp.arange(embedding)]
