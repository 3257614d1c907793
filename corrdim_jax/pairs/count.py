"""Counting from the host: cuts points into blocks, and deals their tiles to streams and hosts."""

import functools
import hashlib
import math
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils

from corrdim_jax import limits, streams
from corrdim_jax.errors import InputError
from corrdim_jax.pairs import strategy, zoom
from corrdim_jax.pairs.backends import Backend, choose_backend
from corrdim_jax.pairs.blocks import Block
from corrdim_jax.pairs.curve import HALF_BIN, Curve, curve_from_bins
from corrdim_jax.pairs.grid import Grid
from corrdim_jax.pairs.source import Source
from corrdim_jax.pairs.stretches import CELLS
from corrdim_jax.pairs.tally import Tally
from corrdim_jax.pairs.tile import tile_slots

CELL_CAPACITY = 2**32 - 1
# A stream's own histogram takes about as long to clear and read as a few tiles take to count.
LEAST_TILES_PER_STREAM = 3


def count(
    points: np.ndarray,
    positions: np.ndarray,
    metric: str,
    theiler: int,
    *,
    radii: np.ndarray | None = None,
    backend: str | None = None,
    tile: int | None = None,
    distributed: bool = False,
    progress: bool = False,
) -> Curve:
    """The curve of checked float32 or float64 points, which lie at rising `positions`."""
    platform = streams.platform()
    histogram = choose_backend(backend, platform)
    if distributed:
        _check_hosts_agree(points, positions, metric, theiler, tile)
    side = tile or strategy.tile_side(points.shape[1], platform)
    source = Source(points, positions, metric, side, platform)
    count_all = functools.partial(_tally, source, theiler, histogram, distributed, progress)

    def curve_of(tally: Tally, offset: float = 0.0) -> Curve:
        settings = {"metric": metric, "theiler": theiler}
        return curve_from_bins(
            tally.bins, tally.counts, tally.grid, source.exponent, len(points), settings, offset
        )

    tally, in_16_bits = count_all(offset=0.0), source.product == jnp.bfloat16
    if radii is not None:
        # The edge below a radius keeps ties out exactly. The nearest edge leaves 16-bit products
        # the whole of their tolerance.
        return curve_of(tally).at(radii, slack=HALF_BIN if in_16_bits else 0.0)
    if offset := zoom.zoom_offset(tally):
        if in_16_bits:
            source.product = jnp.dtype(jnp.float32)
        return zoom.spliced(curve_of(tally), curve_of(count_all(offset=offset), offset))
    return curve_of(tally)


def _tally(
    source: Source,
    theiler: int,
    histogram: Backend,
    distributed: bool,
    progress: bool,
    offset: float,
) -> Tally:
    """One pass over all tiles."""
    grid = Grid.for_dtype(source.points.dtype)
    tally, side = Tally(grid), source.side

    # Tile n of the upper triangle, numbered column by column. No list of them is ever held.
    tiles = range(source.blocks * (source.blocks + 1) // 2)
    if distributed:
        tiles = tiles[jax.process_index() :: jax.process_count()]
    devices = streams.stream_devices(len(tiles) // LEAST_TILES_PER_STREAM)
    limits.require_device_memory(
        source.bytes_on_a_device(), devices, f"{len(source.points):,} points"
    )
    blocks: dict[Any, dict[int, Block]] = {device: {} for device in devices}

    def prepare(device: Any, indices: Iterator[int]) -> None:
        for index in indices:
            block = source.block(index, device)
            for holder, held in blocks.items():
                held[index] = jax.device_put(block, holder)

    def work(device: Any, tiles: Iterator[int]) -> None:
        counts, room = None, 0
        for tile in tiles:
            if room < side * side:
                if counts is not None:
                    tally.add(counts)
                counts = jax.device_put(histogram.zeros(CELLS * grid.size), device)
                room = CELL_CAPACITY
            right = (math.isqrt(8 * tile + 1) - 1) // 2
            left = tile - right * (right + 1) // 2
            pair = blocks[device][left], blocks[device][right]
            slots = tile_slots(*pair, theiler, source.metric, grid, offset)
            counts = histogram.add(counts, slots).block_until_ready()
            room -= side * side
        if counts is not None:
            tally.add(counts)

    in_64_bits = any(
        x is not None and x == np.float64 for x in (source.points.dtype, source.product)
    )
    with jax.enable_x64(in_64_bits):
        streams.deal(range(source.blocks), prepare, streams.stream_devices(source.blocks))
        streams.deal(tiles, work, devices, "Counting pairs" if progress else None)
    if distributed:
        tally.sum_over_hosts()
    return tally


def _check_hosts_agree(points: np.ndarray, positions: np.ndarray, *settings: Any) -> None:
    digest = hashlib.sha256(repr((points.shape, settings)).encode())
    for array in (points, positions):
        digest.update(np.ascontiguousarray(array).data)
    digests = multihost_utils.process_allgather(np.frombuffer(digest.digest(), np.uint8))
    if (digests != digests[0]).any():
        raise InputError(
            "With distributed=True, every process must pass the same points and settings, and "
            "these differ. Load one saved trajectory in all of them, or leave distributed off."
        )
