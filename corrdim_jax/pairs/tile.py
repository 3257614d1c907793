"""The tile kernel: bins every pair between two blocks. It knows no thread, device or host."""

import functools
import math
from collections.abc import Callable
from typing import Any

import chex
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from corrdim_jax.geometry import gaps
from corrdim_jax.pairs.backends import NOWHERE
from corrdim_jax.pairs.blocks import Block
from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.stretches import cell_of
from corrdim_jax.products import product, sum_dtype

# The contract allows 0.2% in the squared chord, of which reading a radius off the grid takes 0.05%.
TOLERANCE = 0.0015
SIGMAS = 5  # At the floor itself. The margin grows in step with the distance.
WORD = 32
TOO_CLOSE = -1


def trust_floor(dtype: Any, columns: int) -> float:
    """The squared chord, over the sum of the two norms, below which a product is not trusted."""
    # Rounding moves each coordinate by 0.21 epsilon of itself (rms), and only the part of that
    # along the chord counts.
    rounding = (SIGMAS * 2 * 0.21 * float(jnp.finfo(dtype).eps) / TOLERANCE) ** 2 / columns
    # Errors of the sums add up as a random walk, or in a line on units that truncate.
    epsilon = float(jnp.finfo(sum_dtype(dtype)).eps)
    return rounding + 2 * epsilon * (math.sqrt(columns) + columns / 64) / TOLERANCE


def _by_product(left: Block, right: Block) -> tuple[Float[Array, "l r"], Bool[Array, "l r"]]:
    assert left.operands is not None and left.norms is not None and right.norms is not None
    norms = left.norms[:, None] + right.norms
    squares = norms - 2 * product("lc,rc->lr", left.operands, right.operands)
    return squares, squares > trust_floor(left.operands.dtype, left.operands.shape[1]) * norms


def _by_differences(left: Block, right: Block, metric: str) -> Float[Array, "l r"]:
    # Column by column, so that the whole tile is one loop along its rows.
    columns = zip(left.points.T, right.points.T, strict=True)
    return functools.reduce(jnp.add, (gaps(p[:, None], q, metric) ** 2 for p, q in columns))


def _measure_close_pairs(
    slots: Int[Array, "l r"], left: Block, right: Block, metric: str, slot_of: Callable[..., Array]
) -> Int[Array, "l r"]:
    """Fills in the slots marked TOO_CLOSE from differences, a chunk of pairs at a time."""
    chunk = max(WORD, slots.size >> 15)
    bit = jnp.arange(WORD, dtype=jnp.uint32)
    # Packed into words, the marks are found far faster than by jnp.nonzero.
    marks = (slots == TOO_CLOSE).reshape(WORD, -1).astype(jnp.uint32)
    words = (marks << bit[:, None]).sum(0, jnp.uint32)
    ends = jnp.cumsum(lax.population_count(words).astype(jnp.int32), dtype=jnp.int32)

    def measure(step: Array, slots: Array) -> Array:
        # The last chunk repeats the last pair.
        ranks = jnp.minimum(step * chunk + jnp.arange(chunk, dtype=jnp.int32), ends[-1] - 1)
        word = jnp.searchsorted(ends, ranks, side="right")
        from_bit_up = lax.population_count(words[word][:, None] >> bit).astype(jnp.int32)
        which = (from_bit_up >= (ends[word] - ranks)[:, None]).sum(1, jnp.int32) - 1
        i, j = jnp.divmod(which * len(words) + word, slots.shape[1])
        squares = jnp.square(gaps(left.points[i], right.points[j], metric)).sum(axis=1)
        return slots.at[i, j].set(slot_of(squares, left.stretches[i], right.stretches[j]))

    return lax.fori_loop(jnp.int32(0), -(-ends[-1] // chunk), measure, slots)


@functools.partial(jax.jit, static_argnames=("metric", "grid", "crossed"))
def tile_slots(
    left: Block,
    right: Block,
    theiler: Any,
    metric: str,
    grid: Grid,
    offset: Any = 0.0,
    crossed: bool = False,
) -> Int[Array, "l r"]:
    """Each pair's slot in the histogram: `cell_of(its stretches) * grid.size + its bin`.

    A pair goes NOWHERE unless its right row comes more than `theiler` steps after its left one.
    `offset` is taken from each squared chord first, which makes the bins just above it finer.
    If `crossed`, the blocks are of two sequences: either row may come first, and a `theiler` of 0
    leaves no pair out.
    """
    chex.assert_trees_all_equal_shapes_and_dtypes(left, right)
    chex.assert_is_divisible(len(left.points), WORD)
    if crossed:
        apart = (abs(right.positions - left.positions[:, None]) > theiler) | (theiler == 0)
        wanted = apart & (left.positions[:, None] >= 0) & (right.positions >= 0)
    else:
        earlier = jnp.where(left.positions < 0, NOWHERE, left.positions)
        wanted = right.positions - earlier[:, None] > theiler
    stretches = left.stretches[:, None], right.stretches

    def slot_of(squares: Array, earlier: Array, later: Array) -> Array:
        if crossed:
            earlier, later = jnp.minimum(earlier, later), jnp.maximum(earlier, later)
        bins = grid.bins(jnp.where(squares > offset, squares - offset, 0))
        return cell_of(0, later) * grid.size + earlier * grid.size + bins

    if left.operands is None:
        squares = _by_differences(left, right, metric)
        return jnp.where(wanted, slot_of(squares, *stretches), NOWHERE)
    squares, trusted = _by_product(left, right)
    equal = left.labels[:, None] == right.labels
    slots = slot_of(jnp.where(equal, 0, squares), *stretches)
    slots = jnp.where(wanted, jnp.where(trusted | equal, slots, TOO_CLOSE), NOWHERE)
    return _measure_close_pairs(slots, left, right, metric, slot_of)
