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
from jaxtyping import Array, Int, UInt32

from corrdim_jax.pairs.driver import Tile, sweep
from corrdim_jax.pairs.source import Source
from corrdim_jax.pairs.tile import WORD

SAMPLE_ROWS = (1024, 4096)
SAMPLE_STEP = 8  # Between those bounds, a sample takes one row in 8, and so one pair in 64.


@jax.jit
def pair_words(slots: Int[Array, "l r"], table: UInt32[Array, " bins"]) -> UInt32[Array, "l r"]:
    """Looks up each pair's word. A pair that goes nowhere gets the last."""
    inside = jnp.minimum(slots, len(table) - 1)
    return table.at[inside].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _sum_bits(words: UInt32[Array, "l r"], axis: int) -> UInt32[Array, "side 32"]:
    def fold(fields: Array, times: int) -> Array:
        shape = (*fields.shape[:axis], times, -1, *fields.shape[axis + 1 :])
        return fields.reshape(shape).sum(axis, jnp.uint32)

    # Eight bits add up within a nibble, and sixteen such sums within a byte.
    nibbles = [fold((words >> shift) & 0x11111111, 8) for shift in range(4)]
    times = math.gcd(16, nibbles[0].shape[axis])
    octets = [fold((x >> shift) & 0x0F0F0F0F, times) for shift in (0, 4) for x in nibbles]
    sums = [((x >> shift) & 0xFF).sum(axis, jnp.uint32) for shift in (0, 8, 16, 24) for x in octets]
    return jnp.stack(sums, axis=1)


@jax.jit
def bit_counts(words: UInt32[Array, "side side"]) -> UInt32[Array, "2 side 32"]:
    """How often each bit is set in each row, and in each column."""
    return jnp.stack([_sum_bits(words, axis=1), _sum_bits(words, axis=0)])


def count_neighbours(
    source: Source, theiler: int, bins_below: np.ndarray, progress: bool
) -> np.ndarray:
    """`counts[i, k]` points lie within the lowest `bins_below[k]` bins of point i."""
    inside = np.arange(source.grid.size + 1)[:, None] < bins_below
    inside = np.pad(inside, ((0, 0), (0, -len(bins_below) % WORD)))
    tables = np.packbits(inside, axis=1, bitorder="little").view("<u4").T
    counts = np.zeros((len(tables), len(source.spans) * source.side, WORD), np.uint32)
    lock = threading.Lock()

    def reduce(device: Any, tiles: Iterator[Tile]) -> None:
        held = jax.device_put(list(tables), device)
        for tile in tiles:
            for table, total in zip(held, counts, strict=True):
                by_row, by_column = np.asarray(bit_counts(pair_words(tile.slots, table)))
                with lock:
                    total[tile.left : tile.left + source.side] += by_row
                    total[tile.right : tile.right + source.side] += by_column

    sweep(source, theiler, reduce, label="Counting neighbours" if progress else None)
    return np.concatenate(counts, axis=1, dtype=np.int64)[: len(source.points), : len(bins_below)]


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
