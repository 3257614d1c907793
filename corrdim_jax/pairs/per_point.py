"""The reducer that counts each point's neighbours below a few radii.

A pair becomes a word with one bit for each radius that it lies below. Many bits are then summed
at once, along the rows and the columns of a tile, which is far quicker than two scatters.
"""

import math
import threading
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Int, UInt32

from corrdim_jax.pairs.driver import Tile, sweep
from corrdim_jax.pairs.source import Source
from corrdim_jax.pairs.tile import WORD

STRIPS = 16  # A strip's words stay in a CPU's cache.
SAMPLE_ROWS = (1024, 4096)
SAMPLE_STEP = 8  # Between those bounds, a sample takes one row in 8, and so one pair in 64.


def _fold(values: UInt32[Array, "l r"], axis: int) -> Array:
    """Sums up to eight entries at a time along an axis, in the order that keeps vectors whole."""
    rows, columns = values.shape
    times = math.gcd(8, values.shape[axis])
    return values.reshape((rows, times, -1) if axis else (-1, times, columns)).sum(1, jnp.uint32)


def _sum_bits(words: UInt32[Array, "l r"], axis: int) -> UInt32[Array, "kept 32"]:
    # Eight bits add up within a nibble, eight nibbles within a byte, and the rest in a half word.
    nibbles = [_fold((words >> shift) & 0x11111111, axis) for shift in range(4)]
    octets = [_fold((x >> shift) & 0x0F0F0F0F, axis) for shift in (0, 4) for x in nibbles]
    spread = [(x >> shift) & 0x00FF00FF for shift in (0, 8) for x in octets]
    halves = jnp.stack([x.sum(axis, jnp.uint32) for x in spread])
    return jnp.concatenate([halves & 0xFFFF, halves >> 16]).T


@jax.jit
def tile_neighbours(
    slots: Int[Array, "side side"], tables: list[UInt32[Array, " bins"]], floor: Any
) -> UInt32[Array, "2 side counts"]:
    """For each row, and then each column: its pairs below bin `floor`, and those with each bit.

    Each table gives a word for every bin. A pair that goes nowhere gets the last.
    """

    def step(by_column: Array, strip: Array) -> tuple[Array, Array]:
        bins, below = jnp.minimum(strip, len(tables[0]) - 1), (strip < floor).astype(jnp.uint32)
        words = [
            x.at[bins].get(mode="promise_in_bounds", wrap_negative_indices=False) for x in tables
        ]
        words = lax.optimization_barrier(words)  # Or each sum would look them up again.

        def sums(axis: int) -> Array:
            bits = (_sum_bits(x, axis) for x in words)
            return jnp.column_stack([_fold(below, axis).sum(axis, jnp.uint32), *bits])

        return by_column + sums(axis=0), sums(axis=1)

    start = jnp.zeros((len(slots), 1 + WORD * len(tables)), jnp.uint32)
    by_column, by_row = lax.scan(step, start, slots.reshape(STRIPS, -1, len(slots)))
    return jnp.stack([by_row.reshape(start.shape), by_column])


def count_neighbours(
    source: Source, theiler: int, floor: int, tops: np.ndarray, progress: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's pairs in the bins below `floor`, and from there up to each of `tops`."""
    bins = np.arange(source.grid.size + 1)[:, None]
    inside = np.pad((floor <= bins) & (bins < tops), ((0, 0), (0, -len(tops) % WORD)))
    tables = np.packbits(inside, axis=1, bitorder="little").view("<u4").T
    counts = np.zeros((len(source.spans) * source.side, 1 + inside.shape[1]), np.int64)
    lock = threading.Lock()

    def reduce(device: Any, tiles: Iterator[Tile]) -> None:
        held = jax.device_put(list(tables), device)
        for tile in tiles:
            by_row, by_column = np.asarray(tile_neighbours(tile.slots, held, floor))
            with lock:
                counts[tile.left : tile.left + source.side] += by_row
                counts[tile.right : tile.right + source.side] += by_column

    sweep(source, theiler, reduce, label="Counting neighbours" if progress else None)
    return counts[: len(source.points), 0], counts[: len(source.points), 1 : 1 + len(tops)]


def sampled_counts(source: Source, theiler: int) -> np.ndarray:
    """The pairs in each bin, among a fixed random sample of the rows."""
    rows = len(source.points)
    size = min(rows, np.clip(rows // SAMPLE_STEP, *SAMPLE_ROWS))
    picks = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))

    def reduce(device: Any, tiles: Iterator[Tile]) -> np.ndarray:
        counts = np.zeros(source.grid.size, np.int64)
        for tile in tiles:
            slots = np.asarray(tile.slots)
            counts += np.bincount(slots[slots < len(counts)], minlength=len(counts))
        return counts

    return np.sum(sweep(source.subset(picks), theiler, reduce), axis=0)
