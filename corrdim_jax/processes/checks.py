"""The checks that every process makes before it allocates anything."""

import numbers
from typing import Any

import jax
import jax.numpy as jnp

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number


def checked_steps(key: Any, steps: Any, columns: int) -> int:
    """`steps`, if `key` is a single key and that many rows of `columns` fit in memory."""
    dtype, rank = getattr(key, "dtype", jnp.dtype(object)), getattr(key, "ndim", None)
    is_typed = jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key)
    if not (rank == 0 if is_typed else rank == 1 and dtype == jnp.uint32):
        found = f"has shape {key.shape}" if is_typed else f"is of type {type(key).__name__}"
        raise InputError(
            f"A process takes one random key first, and this one {found}. Give "
            "jax.random.key(seed), and use jax.vmap for several."
        )
    steps = whole_number("steps", steps, 1, limits.MOST_POINTS)
    limits.require_shape(steps, columns)
    size = steps * columns * jnp.result_type(float).itemsize
    limits.require_memory(size, f"{steps:,} rows of {columns:,} columns")
    return steps


def number_between(name: str, value: Any, least: float, most: float) -> float:
    """`value` as a Python float, if it is within the bounds."""
    if not (isinstance(value, numbers.Real) and least <= float(value) <= most):
        raise InputError(
            f"{name}={value!r} is out of range. Give a plain number from {least:g} to {most:g}."
        )
    return float(value)


def columns_for(vocabulary: int, buckets: Any) -> int:
    """The width of a row, once it is summed into buckets."""
    return min(vocabulary, limits.checked_buckets(buckets) or vocabulary)
