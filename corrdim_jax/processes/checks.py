"""The checks that every process makes before it allocates anything."""

import numbers
from typing import Any

import jax.numpy as jnp

from corrdim_jax import limits
from corrdim_jax.errors import InputError, whole_number
from corrdim_jax.keys import checked_key


def checked_steps(key: Any, steps: Any, columns: int) -> int:
    """`steps`, if `key` is a single key and that many rows of `columns` fit in memory."""
    checked_key(key, traceable=True)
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
