"""Blocks of rows, in the form that the tile kernel reads."""

import functools
import math
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from corrdim_jax.geometry import gaps
from corrdim_jax.products import product, sum_dtype


class Block(NamedTuple):
    """Consecutive rows of a sequence.

    Attributes:
        points: The rows as given. Pairs that a product cannot resolve are measured from these.
        positions: Rising places in the sequence. −1 masks a row.
        stretches: The stretch of time of each row.
        labels: Rows that share a label are equal.
        operands: The centred, rotated and rounded rows, or None where no product is used.
        norms: The squared norms of the operands.
    """

    points: Float[Array, "rows columns"]
    positions: Int[Array, " rows"]
    stretches: Int[Array, " rows"]
    labels: Int[Array, " rows"]
    operands: Float[Array, "rows padded_columns"] | None = None
    norms: Float[Array, " rows"] | None = None


@functools.cache
def _rotation(columns: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Random signs and a rotation for each axis in turn, twice, for rows laid out as a square."""
    width = math.isqrt(columns - 1) + 1
    height = -(-columns // width)
    random = np.random.default_rng(0)
    return [
        (random.choice([-1.0, 1.0], shape), np.linalg.qr(random.normal(size=shape[1:] * 2))[0])
        for shape in [(height, width), (width, height)] * 2
    ]


def rotate(rows: Float[Array, "rows columns"]) -> Float[Array, "rows padded_columns"]:
    """A fixed random isometry, which spreads each row evenly over the columns.

    Rounding errors are then many, small and independent, whatever the data, so they average out.
    """
    stages = _rotation(rows.shape[1])
    shape = stages[0][0].shape
    squares = jnp.pad(rows, ((0, 0), (0, math.prod(shape) - rows.shape[1]))).reshape(-1, *shape)
    for i, (signs, turn) in enumerate(stages):
        squares = (squares.swapaxes(1, 2) if i else squares) * signs.astype(rows.dtype)
        squares = product("rhw,wx->rhx", squares, turn.astype(rows.dtype))
    return squares.reshape(len(rows), -1)


@functools.partial(jax.jit, static_argnames=("metric", "dtype"))
def make_operands(
    points: Float[Array, "rows columns"], centre: Float[Array, " columns"], metric: str, dtype: Any
) -> tuple[Float[Array, "rows padded_columns"], Float[Array, " rows"]]:
    """Rows in `dtype` whose products give squared chords, and their squared norms."""
    chex.assert_shape(points, (None, len(centre)))
    wide = sum_dtype(dtype)
    exact = jnp.promote_types(wide, points.dtype)
    rotated = rotate(gaps(points.astype(exact), centre.astype(exact), metric).astype(wide))
    # The norms must be those of the rounded rows. XLA may skip a cast down and up, but not this.
    limits = jnp.finfo(dtype)
    rounded = jax.lax.reduce_precision(rotated, limits.nexp, limits.nmant)
    return rounded.astype(dtype), jnp.square(rounded).sum(axis=1)
