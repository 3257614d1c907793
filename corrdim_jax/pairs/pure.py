"""Counting as one pure function, for use inside `jit`, `vmap`, `pmap` and `shard_map`."""

import dataclasses
from typing import Any

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt32

from corrdim_jax import streams
from corrdim_jax.errors import InputError, one_of
from corrdim_jax.geometry import centroid
from corrdim_jax.pairs import strategy
from corrdim_jax.pairs.backends import NOWHERE, choose_backend
from corrdim_jax.pairs.blocks import Block, make_operands
from corrdim_jax.pairs.curve import Curve, curve_from_bins
from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.stretches import CELLS, stretch_of
from corrdim_jax.pairs.tile import WORD, tile_slots
from corrdim_jax.settings import EUCLIDEAN, FISHER_RAO

MOST_POINTS = 92_682  # Their pairs are the most that fit in 32 bits.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class PairHistogram:
    """Pairs by cell and bin, of `points` rows that were divided by `2**exponent`."""

    counts: UInt32[Array, "cells bins"]
    exponent: Int[Array, ""]
    points: Int[Array, ""]
    theiler: Int[Array, ""]
    metric: str = dataclasses.field(metadata={"static": True})

    def curve(self) -> Curve:
        """On the host, the curve of one histogram."""
        counts = np.asarray(self.counts)
        chex.assert_shape(counts, (CELLS, None))
        grids = map(Grid.for_dtype, (np.float32, np.float64))
        grid = next(grid for grid in grids if grid.size == counts.shape[1])
        bins = np.flatnonzero(counts.max(axis=0))
        settings = {"metric": self.metric, "theiler": int(self.theiler)}
        return curve_from_bins(
            bins, counts[:, bins], grid, int(self.exponent), int(self.points), settings
        )


def pair_histogram(
    points: Float[Array, "rows columns"],
    positions: Int[Array, " rows"] | None = None,
    *,
    metric: str = FISHER_RAO,
    theiler: Any = 0,
    backend: str | None = None,
    tile: int = 512,
) -> PairHistogram:
    """Bins all pairs of one sequence. The values are not checked, and the dtype is kept.

    `positions` rise along the rows, and −1 masks a row, which serves for padding and selection.
    `metric`, `backend` and `tile` (a multiple of 32) are static. For log-probabilities, give
    the logs as Euclidean points.
    """
    one_of("metric", metric, (FISHER_RAO, EUCLIDEAN))
    chex.assert_rank(points, 2)
    rows, columns = points.shape
    if points.dtype == np.float64 and not jax.enable_x64.value:
        raise InputError(
            "With x64 off, JAX would round these float64 points to float32. Use "
            "correlation_integral, call this under jax.enable_x64(True), or cast them yourself."
        )
    if rows > MOST_POINTS:
        raise InputError(
            f"The pairs of {rows:,} rows overflow 32 bits; pair_histogram takes {MOST_POINTS:,}. "
            "Use correlation_integral, which counts in 64 bits."
        )
    histogram = choose_backend(backend, streams.platform())
    positions = jnp.arange(rows) if positions is None else positions
    chex.assert_shape(positions, (rows,))
    side = min(tile, rows + -rows % WORD)
    positions = jnp.pad(positions.astype(jnp.int32), (0, -rows % side), constant_values=-1)
    points = jnp.pad(points, ((0, -rows % side), (0, 0)))
    present = positions >= 0
    # Masked rows may hold anything, even NaN, so they become copies of a real one.
    points = jnp.where(present[:, None], points, points[present.argmax()])
    points = points.astype(jnp.promote_types(points.dtype, jnp.float32))

    exponent = jnp.int32(0)
    if metric != FISHER_RAO:
        origin, exponent = strategy.unit_frame(points.min(axis=0), points.max(axis=0))
        points = jnp.ldexp(points - origin, -exponent)
    ranks = jnp.cumsum(present, dtype=jnp.int32)
    stretches = stretch_of(ranks - 1, jnp.maximum(ranks[-1], 1))
    whole = Block(points, positions, stretches, jnp.arange(len(points), dtype=jnp.int32))
    if columns > strategy.MOST_COLUMNS_BY_DIFFERENCES:
        centre = centroid(points, metric, where=present[:, None])
        operands, norms = make_operands(points, centre, metric, points.dtype)
        whole = whole._replace(operands=operands, norms=norms)
    grid = Grid.for_dtype(points.dtype)

    def block(index: Array) -> Block:
        return jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, index * side, side), whole)

    # Each tile is added one step late. That keeps XLA from fusing its vector arithmetic into the
    # scalar loop of the scatter.
    def step(state: tuple[Array, Array], pair: Array) -> tuple[tuple[Array, Array], None]:
        slots = tile_slots(block(pair[0]), block(pair[1]), theiler, metric, grid)
        return (histogram.add(*state), slots), None

    zero = 0 * ranks[-1] + 0 * (points[0, 0] > 0)  # Varies over a mesh as the inputs do.
    start = (
        histogram.zeros(CELLS * grid.size) + zero.astype(jnp.uint32),
        jnp.full((side, side), NOWHERE, jnp.int32) + zero.astype(jnp.int32),
    )
    tiles = jnp.asarray(np.column_stack(np.triu_indices(len(points) // side)))
    last, _ = lax.scan(step, start, tiles)
    counts = histogram.add(*last).sum(axis=0, dtype=jnp.uint32)
    cells = counts[: CELLS * grid.size].reshape(CELLS, -1)
    return PairHistogram(cells, exponent, ranks[-1], jnp.asarray(theiler), metric)
